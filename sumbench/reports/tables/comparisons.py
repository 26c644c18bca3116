"""The tables of paired tests against the baseline."""

import math
from collections.abc import Sequence

from sumbench.reports.model import (
    SIGNIFICANCE_LEVEL,
    Comparison,
    DatasetResults,
    PairedTest,
    ResultTable,
    Slice,
)
from sumbench.reports.statistics.power import analyze_power
from sumbench.reports.tables.columns import TableColumn, list_columns
from sumbench.reports.tables.grid import MISSING_CELL, Cell, Grid, Heading
from sumbench.reports.tables.labels import (
    build_label_cells,
    build_label_headings,
    format_baseline_label,
    format_slice_label,
    get_baseline_budgets,
    group_slices_by_field,
)
from sumbench.reports.tables.view import View

METRIC_HEADING = Heading("Metric", is_text=True)
VERDICT_HEADING = Heading("Verdict", is_text=True)
POWER_PHRASE = "could detect"

_MAX_STATED_EXAMPLE_COUNT = 1_000_000
_VERDICT_TEXTS = {
    "better": "better",
    "worse": "worse",
    "different": "differs",
    "length": "ahead, perhaps by length",
    "shorter": "behind, perhaps by length",
}


def describe_verdict(test: Comparison, column: TableColumn) -> str:
    """Return the verdict in words, with the reason wherever the interval suggests otherwise."""
    if test.has_failures:
        return "no verdict: failed examples"
    excludes_zero = test.low > 0 or test.high < 0
    if test.verdict is None:
        return _describe_null_result(test, column, excludes_zero)
    text = _VERDICT_TEXTS[test.verdict]
    if test.verdict in ("length", "shorter") and test.length_check == "no source":
        text += ": no source to check"
    return text if excludes_zero else f"{text} (borderline: the interval reaches 0)"


def _describe_null_result(test: Comparison, column: TableColumn, excludes_zero: bool) -> str:
    if test.ties == test.example_count:
        return "no difference on any example"
    detectable, required_count = analyze_power(
        test.difference,
        test.deviation,
        test.example_count,
        test.wins + test.losses,
        test.corrected_level,
    )
    if detectable is None:
        clauses = ["too few differences for a test"]
    else:
        reason = "no clear difference"
        if excludes_zero and test.p < SIGNIFICANCE_LEVEL:
            reason = "not significant after Holm's correction"
        elif excludes_zero:
            reason = "borderline: the test is stricter than the interval"
        size = column.format_value(column.scale * detectable)
        clauses = [f"{reason} ({POWER_PHRASE} ±{size})"]
    if required_count is not None and test.example_count > 1:
        clauses.append(f"needs {_format_estimate(required_count)} examples")
    return "; ".join(clauses)


def _format_estimate(count: int) -> str:
    """Round `count` up to two significant digits."""
    if count > _MAX_STATED_EXAMPLE_COUNT:
        return f"over {_MAX_STATED_EXAMPLE_COUNT:,}"
    step = 10 ** max(0, len(str(count)) - 2)
    return f"about {math.ceil(count / step) * step:,}"


def _build_test_cells(test: PairedTest, column: TableColumn) -> tuple[Cell, Cell, Cell]:
    """Return the cells of the difference, its interval and the corrected p-value."""
    difference, low, high = (column.scale * x for x in (test.difference, test.low, test.high))
    bounds = (column.format_value(bound, signed=True) for bound in (low, high))
    return (
        Cell(column.format_value(difference, signed=True), difference, (low, high)),
        Cell(" to ".join(bounds), low),
        Cell(f"{test.p_holm:.4f}", test.p_holm),
    )


def _build_result_cells(test: Comparison, column: TableColumn, with_margin: bool) -> list[Cell]:
    difference, interval, p_value = _build_test_cells(test, column)
    margin = margin_p_value = MISSING_CELL
    if test.has_failures:
        p_value = MISSING_CELL
    elif test.margin_test:
        margin, _, margin_p_value = _build_test_cells(test.margin_test, column)
    return [
        Cell(column.label),
        difference._replace(verdict=test.verdict),
        interval,
        Cell(f"{test.wins}/{test.ties}/{test.losses}", test.wins),
        p_value,
        *([margin, margin_p_value] if with_margin else []),
        Cell(describe_verdict(test, column)),
    ]


def _build_result_headings(with_margin: bool) -> list[Heading]:
    p_description = "Of a paired permutation test, corrected for the number of systems."
    margin_headings = [
        Heading("In margin", "The difference in margin over random, where lengths differ."),
        Heading("Its p", "The same test, of the difference in margin.", better="lower"),
    ]
    return [
        METRIC_HEADING,
        Heading("Difference", "The system's mean minus the baseline's."),
        Heading("95% interval", "Of the difference, by a paired bootstrap; not corrected."),
        Heading("Win/tie/loss", "The examples on which the system is better, equal and worse."),
        Heading("p (Holm)", p_description, better="lower"),
        *(margin_headings if with_margin else []),
        VERDICT_HEADING,
    ]


def _build_grid(
    view: View, title: str, table: ResultTable, slices: Sequence[Slice], field: str | None = None
) -> Grid:
    scores = {column.score for column in view.select_columns(table) if view.shows_tests(column)}
    columns = [c for c in list_columns(table) if c.part == "mean" and c.score in scores]
    tests = [
        (subset, labels, system, column, test)
        for subset in slices
        for labels, system in zip(build_label_cells(subset.systems), subset.systems, strict=True)
        for column in columns
        if (test := system.get_comparison(column.name))
    ]
    is_sweep = len(get_baseline_budgets(table.systems)) > 1
    with_margin = any(test.margin_test and not test.has_failures for *_, test in tests)
    header = [Heading(field, is_text=True)] if field else []
    header += build_label_headings(table.systems)
    if is_sweep:
        header.append(Heading("Baseline at", "The budget of the baseline's row.", is_text=True))
    rows = []
    for subset, labels, system, column, test in tests:
        row = [Cell(format_slice_label(subset)), *labels] if field else list(labels)
        if is_sweep:
            row.append(Cell(system.baseline_budget or "-"))
        rows.append(row + _build_result_cells(test, column, with_margin))
    return Grid(title, title, header + _build_result_headings(with_margin), rows)


def build_comparison_grids(view: View, results: DatasetResults) -> list[Grid]:
    """Return the tests under each protocol, then those within the slices of each field."""
    title, grids = f"Against {format_baseline_label(results)}", []
    if view.has_multiple_datasets:
        title += f" on {view.get_dataset_label(results)}"
    for table in results.tables:
        all_examples = Slice("", None, results.examples, table.systems)
        table_title = f"{title} ({table.protocol})" if table.protocol else title
        grids.append(_build_grid(view, table_title, table, [all_examples]))
    for field, slices in group_slices_by_field(results).items():
        grids.append(_build_grid(view, f"{title}, by {field}", results.main_table, slices, field))
    return [grid for grid in grids if grid.rows]
