"""The cards at the top of the page: which system leads, and whether the lead is reliable."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from sumbench.reports.baseline import find_rows
from sumbench.reports.model import DatasetResults
from sumbench.reports.tables.columns import TableColumn
from sumbench.reports.tables.comparisons import describe_verdict
from sumbench.reports.tables.ranking import (
    find_best_rows,
    group_competitors,
    rank_systems,
    split_leaders,
)
from sumbench.reports.tables.view import View


class Finding(NamedTuple):
    title: str  # such as "Best R-1 at 100 words"
    leaders: list[str]
    score: str
    notes: list[str]
    # What the page's menus filter it by. An empty value passes any filter.
    dataset: str
    budget: str
    metric: str


def build_findings(view: View) -> list[Finding]:
    """Return the overall leader across data sets, then the leader of each, by score and budget."""
    findings: list[Finding] = []
    if view.has_multiple_datasets:
        for column in _list_ranked_columns(view, view.datasets[0]):
            findings += _find_overall_leaders(view, column)
    for results in view.datasets:
        for column in _list_ranked_columns(view, results):
            findings += _find_dataset_leaders(view, results, column)
    return findings


def _list_ranked_columns(view: View, results: DatasetResults) -> list[TableColumn]:
    columns = view.select_columns(results.main_table)
    return [column for column in columns if column.part == "mean" and column.better != "neither"]


def _find_overall_leaders(view: View, column: TableColumn) -> Iterator[Finding]:
    first = view.datasets[0]
    systems = rank_systems(replace(view, column_names=[column.name], sort=None))
    for budget, rows in group_competitors(first.systems, column).items():
        ranks = [
            (system.mean_rank, system)
            for system in systems
            if system.mean_rank is not None and system.rows[0] in rows
        ]
        if not ranks:
            continue
        best_rank = min(rank for rank, _ in ranks)
        leaders = [system for rank, system in ranks if rank == best_rank]
        notes = [f"Its mean rank by {column.label} on {len(view.datasets)} data sets."]
        pairs = list(zip(view.datasets, leaders[0].rows, strict=True))
        if failed_count := sum(data.systems[row].failed for data, row in pairs if row is not None):
            notes.append(f"It failed on {failed_count:,} examples.")
        title = f"Best overall at {budget}" if budget else "Best overall"
        names = [system.name for system in leaders]
        yield Finding(title, names, f"{best_rank:.2f}", notes, "", budget or "", column.label)


def _find_dataset_leaders(
    view: View, results: DatasetResults, column: TableColumn
) -> Iterator[Finding]:
    groups = group_competitors(results.systems, column)
    for budget, rows in groups.items():
        leaders, others = split_leaders(column, results.systems, rows)
        if not leaders:
            continue
        title = f"Best {column.label}" if len(leaders) + len(others) > 1 else column.label
        if len(groups) > 1:
            title += f" at {budget}"
        mean = results.systems[leaders[0]].scores[column.name].mean
        yield Finding(
            view.prefix_dataset(results, title),
            [results.systems[row].name for row in leaders],
            column.format_value(column.scale * mean),
            list(_describe_leader(leaders, column, results)),
            view.get_dataset_label(results),
            budget or "",
            # With one data set and one budget, there is space for every score's card.
            column.label if len(groups) > 1 or view.has_multiple_datasets else "",
        )


def _describe_leader(
    leaders: Sequence[int], column: TableColumn, results: DatasetResults
) -> Iterator[str]:
    row = leaders[0]
    system = results.systems[row]
    if column.better == "lower":
        yield "Lower is better."
    if test := system.get_comparison(column.name):
        difference = column.format_value(column.scale * test.difference, signed=True)
        yield f"{difference} against {results.baseline}: {describe_verdict(test, column)}."
    elif row in find_rows(results.baseline, results.systems):
        yield "It is the baseline."
    if system.failed:
        yield f"It failed on {system.failed:,} examples."
    elif row not in find_best_rows(column, results.main_table, results.systems):
        yield "Length may explain its lead."
    if system.fitted:
        yield f"It was fitted on {system.fitted:,} of these examples."
    if (count := system.scores[column.name].examples) < results.examples:
        yield f"On {count:,} of {results.examples:,} examples."
