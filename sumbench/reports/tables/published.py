"""The scores that papers report on a view's data sets."""

from typing import NamedTuple

from sumbench.datasets.dataset import Published
from sumbench.datasets.registry import find_corpus_dataset
from sumbench.reports.model import DatasetResults
from sumbench.reports.tables.columns import find_column, list_columns
from sumbench.reports.tables.grid import MISSING_CELL, Cell, Grid, Heading
from sumbench.reports.tables.view import View


class PublishedScores(NamedTuple):
    dataset_title: str
    published: Published
    results: DatasetResults


def find_published_scores(results: DatasetResults) -> PublishedScores | None:
    """Return the scores of the named data set that `results` is on. A user's file has none."""
    dataset = find_corpus_dataset(results.data_name)
    if dataset is None or dataset.published is None:
        return None
    return PublishedScores(dataset.title, dataset.published, results)


def list_published_scores(view: View) -> list[PublishedScores]:
    matches = filter(None, map(find_published_scores, view.datasets)) if view.show_published else ()
    return list({scores.dataset_title: scores for scores in matches}.values())


def build_published_grid(scores: PublishedScores) -> Grid:
    dataset_title, published, results = scores
    names = list(dict.fromkeys(name for row in published.rows for name in row.scores))
    header = [Heading(label, is_text=True) for label in ("System", "Paper", "Read")]
    for name in names:
        column = find_column(name, list_columns(results.main_table))
        header.append(Heading(column.label if column else name))
    rows = []
    for row in published.rows:
        values = map(row.scores.get, names)
        cells = [MISSING_CELL if value is None else Cell(f"{value:.2f}", value) for value in values]
        rows.append([Cell(row.system), Cell(row.paper), Cell(row.read), *cells])
    title = f"Published on the whole {dataset_title} {published.split} split, {published.caveat}"
    return Grid(f"published {dataset_title}", title, header, rows)
