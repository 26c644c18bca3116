"""Arranges a report's grids for the page: by section, split to fit, and with their legends."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from html import escape
from itertools import zip_longest
from typing import NamedTuple

from sumbench.reports.html.layout import compute_font_scale, split_wide_grid
from sumbench.reports.model import DatasetResults
from sumbench.reports.tables.columns import DETAIL_COLUMN_NAMES
from sumbench.reports.tables.comparisons import METRIC_HEADING, build_comparison_grids
from sumbench.reports.tables.grid import Cell, Grid, Heading
from sumbench.reports.tables.labels import BUDGET_HEADING, SYSTEM_HEADING
from sumbench.reports.tables.notes import VERDICT_MEANINGS, build_legend
from sumbench.reports.tables.published import build_published_grid, find_published_scores
from sumbench.reports.tables.scores import build_overview_grid, build_score_grids, build_slice_grids
from sumbench.reports.tables.view import SORT_BY_NAME, SORT_BY_RANK, View

SECTIONS = ("scores", "more", "slices", "tests", "published")
# Further parts of the first table are placed after the examples, so that the charts come early.
_MAX_ROWS_BEFORE_CHARTS = 24
_MAX_TABLE_BYTES = 3_000_000  # of all tables together; the rest of the page is for examples
_CELL_MARKUP_BYTES = 70
_MIN_ROW_LIMIT = 100
# Between the numbers of a cell that has several, such as 12/0/5.
_SEPARATOR_PATTERN = re.compile("(/| to )")
_DESCRIPTIONS = {
    "Budget": "The length limit that the system was given.",
    "Examples": "The number of examples in the slice.",
    "Verdict": "The result of the test, in words.",
    "Read": "How much of each source the system read.",
}


class _PlacedGrid(NamedTuple):
    section: str
    grid: Grid
    # The Data and Metric menus show it only for these values. Empty means for any.
    dataset: str = ""
    metric: str = ""


class PageRow(NamedTuple):
    cells: list[Cell]
    # What the page's menus filter it by. An empty value passes any filter.
    system: str
    budget: str
    metric: str


class PageHeading(NamedTuple):
    heading: Heading
    is_sortable: bool
    # In characters, so that digits align: of each segment of the cells, their marks and intervals.
    segment_widths: list[int]
    mark_width: int
    interval_width: int


class PageTable(NamedTuple):
    title: str
    dataset: str
    metric: str
    groups: list[tuple[str, list[int]]]
    header: list[PageHeading]
    rows: list[PageRow]
    omitted_row_count: int
    glossary: dict[str, str]  # of its columns
    legend: list[str]  # of its marks
    font_scale: float

    @property
    def sticky_classes(self) -> list[str]:
        """By column: the class that keeps it in view when the table scrolls, if any."""
        classes = {SYSTEM_HEADING: "name", BUDGET_HEADING: "budget"}
        return [classes.get(column.heading, "") for column in self.header]

    @staticmethod
    def split_segments(cell: Cell) -> list[str]:
        return _SEPARATOR_PATTERN.split(cell.text)


def build_page_tables(view: View) -> dict[str, list[PageTable]]:
    """Return the tables by section."""
    placed_grids = list(_place_grids(view))
    max_row_count = _compute_row_limit([placed.grid for placed in placed_grids])
    names = {system.name for results in view.datasets for system in results.systems}
    tables: dict[str, list[PageTable]] = {section: [] for section in SECTIONS}
    for placed in placed_grids:
        is_published = placed.section == "published"
        system_names = [] if is_published else sorted(names, key=len, reverse=True)
        legend = [] if is_published else build_legend(view, [placed.grid], with_bold=True)
        tables[placed.section].append(_build_table(placed, system_names, legend, max_row_count))
    return tables


def _split_view_by_score(view: View, results: DatasetResults) -> dict[str, View]:
    """Return, by the label of each score shown, a view of it and the columns that are no score."""
    table = results.main_table
    columns = view.select_columns(table)
    sort = view.sort if view.sort in (None, *SORT_BY_NAME) else SORT_BY_RANK[0]
    views = {}
    for score in dict.fromkeys(filter(None, (column.score for column in columns))):
        own = [column for column in columns if column.score in (None, score)]
        label = table.get_column(score)[1].label or score
        views[label] = replace(view, column_names=[column.name for column in own], sort=sort)
    return views or {"": view}


def _place_grids(view: View) -> Iterator[_PlacedGrid]:
    if view.has_multiple_datasets:
        overview_views: dict[str, View] = {}
        for results in view.datasets:
            for metric, score_view in _split_view_by_score(view, results).items():
                overview_views.setdefault(metric, score_view)
        for metric, score_view in overview_views.items():
            for part in split_wide_grid(build_overview_grid(score_view)):
                yield _PlacedGrid("scores", part, metric=metric)
    for results in view.datasets:
        yield from _place_dataset_grids(view, results)


def _place_dataset_grids(view: View, results: DatasetResults) -> Iterator[_PlacedGrid]:
    dataset = view.get_dataset_label(results)
    main_grid, *other_grids = build_score_grids(view, results, with_details=True)
    detail_indices = [
        index
        for index, heading in enumerate(main_grid.header)
        if (column := heading.column) and not column.score and column.name in DETAIL_COLUMN_NAMES
    ]
    if detail_indices and not view.column_names:
        title = f"Repeats, positions and cost on {dataset}"
        other_grids.append(main_grid.select_columns(detail_indices)._replace(title=title))
        main_grid = main_grid.select_columns(range(main_grid.label_column_count, detail_indices[0]))
    early_count = max(1, _MAX_ROWS_BEFORE_CHARTS // len(main_grid.rows))
    for index, part in enumerate(split_wide_grid(main_grid)):
        is_early = index < early_count and not view.has_multiple_datasets
        yield _PlacedGrid("scores" if is_early else "more", part, dataset)
    for grid in other_grids:
        yield from (_PlacedGrid("more", part, dataset) for part in split_wide_grid(grid))
    for metric, score_view in _split_view_by_score(view, results).items():
        for grid in build_slice_grids(score_view, results):
            yield from (_PlacedGrid("slices", p, dataset, metric) for p in split_wide_grid(grid))
    for grid in build_comparison_grids(view, results):
        yield _PlacedGrid("tests", grid, dataset)
    if view.show_published and (scores := find_published_scores(results)):
        yield _PlacedGrid("published", build_published_grid(scores), dataset)


def _estimate_bytes(cell: Cell) -> int:
    title_length = len(VERDICT_MEANINGS[cell.verdict]) if cell.verdict else 0
    return len(escape(cell.text).encode()) + _CELL_MARKUP_BYTES + title_length


def _compute_row_limit(grids: Sequence[Grid]) -> int:
    """Return a row limit per table at which all tables together fit `_MAX_TABLE_BYTES`."""
    sizes = [[sum(map(_estimate_bytes, row)) for row in grid.rows] for grid in grids]
    limit = max(map(len, sizes), default=0)
    while limit > _MIN_ROW_LIMIT and sum(sum(rows[:limit]) for rows in sizes) > _MAX_TABLE_BYTES:
        limit = limit * 9 // 10
    return limit


def _build_table(
    placed: _PlacedGrid, system_names: Sequence[str], legend: Sequence[str], max_row_count: int
) -> PageTable:
    grid = placed.grid
    rows = grid.rows[:max_row_count]
    glossary = {
        heading.label: description.rstrip(".") + "."
        for heading in grid.header
        if (description := heading.description or _DESCRIPTIONS.get(heading.label))
    }
    return PageTable(
        grid.title,
        placed.dataset,
        placed.metric,
        grid.list_groups(),
        [
            _build_heading(heading, [row[i] for row in rows])
            for i, heading in enumerate(grid.header)
        ],
        [_build_row(row, grid.header, system_names) for row in rows],
        len(grid.rows) - len(rows),
        glossary,
        [line for line in legend if line.partition(": ")[0] not in glossary],
        compute_font_scale(grid),
    )


def _build_heading(heading: Heading, cells: Sequence[Cell]) -> PageHeading:
    segments = [] if heading.is_text else list(map(PageTable.split_segments, cells))
    return PageHeading(
        heading,
        is_sortable=len({cell.text for cell in cells}) > 1,
        segment_widths=[max(map(len, texts)) for texts in zip_longest(*segments, fillvalue="")],
        mark_width=max((len(cell.mark) for cell in cells), default=0),
        interval_width=max((len(cell.half_width) for cell in cells), default=0),
    )


def _build_row(cells: list[Cell], header: Sequence[Heading], names: Sequence[str]) -> PageRow:
    """`names` are sorted longest first, since a label is a name followed by bracketed notes."""
    texts = {heading: cell.text for heading, cell in zip(header, cells, strict=True)}
    label, budget = texts[SYSTEM_HEADING] + " [", texts.get(BUDGET_HEADING, "-")
    system = next((name for name in names if label.startswith(name + " [")), "")
    return PageRow(cells, system, "" if budget == "-" else budget, texts.get(METRIC_HEADING, ""))
