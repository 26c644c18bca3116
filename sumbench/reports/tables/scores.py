"""The tables of mean scores: for one data set, for its slices, and across data sets."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import chain, groupby

from sumbench.reports.model import DatasetResults, ResultTable, SystemResult
from sumbench.reports.tables.columns import TableColumn
from sumbench.reports.tables.comparisons import build_comparison_grids
from sumbench.reports.tables.grid import MISSING_CELL, Cell, Grid, Heading
from sumbench.reports.tables.labels import (
    BUDGET_HEADING,
    SYSTEM_HEADING,
    build_label_cells,
    build_label_headings,
    format_example_count,
    format_slice_label,
    format_system_label,
    get_dataset_titles,
    group_slices_by_field,
)
from sumbench.reports.tables.published import build_published_grid, list_published_scores
from sumbench.reports.tables.ranking import find_best_rows, find_ranking_column, rank_systems
from sumbench.reports.tables.view import View

MEAN_RANK_LABEL = "Mean rank"


def build_value_cell(
    view: View, column: TableColumn, system: SystemResult, example_count: int
) -> Cell:
    if (value := column.get_value(system, example_count)) is None:
        return MISSING_CELL
    cell = Cell(column.format_value(value), value)
    if column.score is None or column.part == "examples":
        return cell
    cell = cell._replace(is_optimized=system.is_optimized_for(column.score))
    score, low, high = system.scores[column.score], None, None
    if column.part == "margin":
        low, high = score.margin_low, score.margin_high
    elif column.part == "mean":
        low, high = score.low, score.high
        if view.shows_tests(column) and (test := system.get_comparison(column.score)):
            cell = cell._replace(verdict=test.verdict)
    if low is None or high is None or score.examples < 2:  # one example has no interval
        return cell
    low, high = low * column.scale, high * column.scale
    half_width = format((high - low) / 2, column.format_spec)
    return cell._replace(interval=(low, high), half_width=half_width)


def _build_value_rows(
    view: View,
    columns: Sequence[TableColumn],
    table: ResultTable,
    systems: Sequence[SystemResult],
    example_count: int,
) -> list[list[Cell]]:
    rows: list[list[Cell]] = [[] for _ in systems]
    for column in columns:
        best_rows = find_best_rows(column, table, systems)
        for row, system in enumerate(systems):
            cell = build_value_cell(view, column, system, example_count)
            rows[row].append(cell._replace(is_best=True) if row in best_rows else cell)
    return rows


def _concatenate_columns(*blocks: list[list[Cell]]) -> list[list[Cell]]:
    return [list(chain(*segments)) for segments in zip(*blocks, strict=True)]


def _describe_scores(table: ResultTable, columns: Sequence[TableColumn]) -> list[str]:
    """Return phrases such as "ROUGE F x 100 (standard)" and "Density"."""
    shown_names, phrases = {column.score for column in columns}, []
    for metric in table.metrics:
        scores = [column for column in metric.columns if column.name in shown_names]
        for (scale, has_parts), group in groupby(scores, lambda c: (c.scale, c.has_parts)):
            words = [metric.label or ", ".join(score.label or score.name for score in group)]
            if has_parts:
                words.append("F")
            if scale != 1:
                words.append(f"x {scale:g}")
            if metric.prefix:
                words.append(f"({metric.prefix.rstrip('/')})")
            phrases.append(" ".join(words))
    return phrases


def _format_title(phrases: Sequence[str], scope: str, rows: Sequence[Sequence[Cell]]) -> str:
    title = f"{'; '.join(dict.fromkeys(phrases)) or 'Means'} on {scope}"
    has_intervals = any(cell.half_width for row in rows for cell in row)
    return f"{title}, ± half the 95% interval" if has_intervals else title


def build_score_grid(
    view: View, results: DatasetResults, table: ResultTable, with_details: bool = False
) -> Grid:
    columns = view.select_columns(table, with_details)
    values = _build_value_rows(view, columns, table, table.systems, results.examples)
    label = view.get_dataset_label(results)
    scope = f"{format_example_count(results.examples)} of {label}"
    return Grid(
        label if table is results.main_table else f"{label} {table.protocol}",
        _format_title(_describe_scores(table, columns), scope, values),
        [*build_label_headings(table.systems), *map(Heading.from_column, columns)],
        _concatenate_columns(build_label_cells(table.systems), values),
        (table.signature,),
    )


def build_score_grids(view: View, results: DatasetResults, with_details: bool) -> list[Grid]:
    """Return a grid for each protocol. Only the first can have the detail columns."""
    return [
        build_score_grid(view, results, table, with_details and table is results.main_table)
        for table in results.tables
    ]


def build_slice_grids(view: View, results: DatasetResults) -> list[Grid]:
    """Return a grid for each `--by` field, with a row for each slice and system."""
    table, grids = results.main_table, []
    columns = view.select_columns(table)
    for field, slices in group_slices_by_field(results).items():
        rows = []
        for subset in slices:
            rows += _concatenate_columns(
                [[Cell(format_slice_label(subset))] for _ in subset.systems],
                build_label_cells(subset.systems),
                [[Cell(f"{subset.examples:,}", subset.examples)] for _ in subset.systems],
                _build_value_rows(view, columns, table, subset.systems, subset.examples),
            )
        header = [Heading(field, is_text=True), *build_label_headings(table.systems)]
        header += [Heading("Examples"), *map(Heading.from_column, columns)]
        key = f"{view.get_dataset_label(results)} by {field}"
        title = _format_title(_describe_scores(table, columns), key, rows)
        grids.append(Grid(key, title, header, rows))
    return grids


def build_overview_grid(view: View) -> Grid:
    """Return systems as rows and data sets as groups of columns, without intervals."""
    systems = rank_systems(view)
    is_sweep = any(system.budget for system in systems)
    header = [SYSTEM_HEADING, BUDGET_HEADING] if is_sweep else [SYSTEM_HEADING]
    rows = []
    for system in systems:
        pairs = zip(view.datasets, system.rows, strict=True)
        matches = [results.systems[row] for results, row in pairs if row is not None]
        combined = replace(
            matches[0],
            fitted=sum(match.fitted for match in matches),
            failed=sum(match.failed for match in matches),
        )
        labels = [Cell(format_system_label(combined)), Cell(system.budget or "-")]
        rows.append(labels[: len(header)])
    phrases: list[str] = []
    for index, title in enumerate(get_dataset_titles(view)):
        results = view.datasets[index]
        table = results.main_table
        columns = view.select_columns(table)
        if not view.column_names:
            columns = [column for column in columns if column.part != "margin"]
        phrases += _describe_scores(table, columns)
        header += [Heading.from_column(column, title) for column in columns]
        values = _build_value_rows(view, columns, table, table.systems, results.examples)
        for cells, system in zip(rows, systems, strict=True):
            row = system.rows[index]
            value_cells = [MISSING_CELL] * len(columns) if row is None else values[row]
            cells += [cell._replace(half_width="") for cell in value_cells]
    if ranking_column := find_ranking_column(view):
        description = (
            f"By {ranking_column.label} within each data set, among the systems that have it on "
            "all and do not read the reference."
        )
        header.append(Heading(MEAN_RANK_LABEL, description, better="lower"))
        for cells, system in zip(rows, systems, strict=True):
            rank = system.mean_rank
            cells.append(MISSING_CELL if rank is None else Cell(f"{rank:.2f}", rank))
    scope = ", ".join(
        f"{view.get_dataset_label(results)} ({format_example_count(results.examples)})"
        for results in view.datasets
    )
    signatures = tuple(results.signature for results in view.datasets)
    return Grid("overview", _format_title(phrases, scope, rows), header, rows, signatures)


def build_all_grids(view: View) -> list[Grid]:
    grids = [build_overview_grid(view)] if view.has_multiple_datasets else []
    for results in view.datasets:
        grids += build_score_grids(view, results, with_details=True)
        grids += build_slice_grids(view, results)
        grids += build_comparison_grids(view, results)
    return [*grids, *map(build_published_grid, list_published_scores(view))]
