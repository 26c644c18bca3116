"""Checks results against floors, ceilings and a saved report."""

import math
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from sumbench.errors import SumbenchError
from sumbench.reports.baseline import find_rows
from sumbench.reports.model import DatasetResults, ResultTable, SystemResult
from sumbench.reports.tables.columns import TableColumn, list_columns, require_column

_LIMIT_PATTERN = re.compile(
    r"(?P<system>.+):(?P<column>[^:=]+?)\s*=\s*(?P<value>[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?)%?"
)
# Without references, --against fails below this fraction of the saved mean length.
_MIN_LENGTH_FRACTION = 0.5


class Limit(NamedTuple):
    flag: str  # --min or --max
    text: str
    system: str
    column: str
    value: float


def parse_limit(flag: str, text: str) -> Limit:
    match = _LIMIT_PATTERN.fullmatch(text.strip())
    if not match or not math.isfinite(float(match["value"])):
        raise SumbenchError(f"{flag} {text}: expected SYSTEM:COLUMN=NUMBER, as in qr:words=100.")
    return Limit(flag, text, match["system"], match["column"], float(match["value"]))


def _exceeds(first: float, second: float) -> bool:
    """Whether `first` is greater by more than the rounding error of scaling and summing."""
    return first > second and not math.isclose(first, second, rel_tol=1e-10)


def _format_value(value: float) -> str:
    return f"{value:.4f}" if 0.1 <= abs(value) < 1e9 else f"{value:.5g}"


def find_failures(results: DatasetResults) -> Iterator[str]:
    for system in results.systems:
        if system.failed:
            cause = f"; first error: {system.first_error}" if system.first_error else ""
            yield f"{system.full_name}: {system.failed} failed examples{cause}"
    for metric, count in results.metric_failures.items():
        yield f"the metric {metric} failed on {count:,} summaries"


def _resolve_limit_column(table: ResultTable, limit: Limit) -> TableColumn:
    column = require_column(limit.column, list_columns(table), limit.flag)
    is_percentage = column.scale == 100 and column.part in ("mean", "p", "r")
    if limit.flag == "--min" and is_percentage and 0 < limit.value < 1:  # it could never fail
        raise SumbenchError(
            f"--min {limit.text}: {column.name} is shown x 100, and so is its floor: "
            f"write {100 * limit.value:g}."
        )
    return column


def find_limit_violations(results: DatasetResults, limits: Sequence[Limit]) -> Iterator[str]:
    """Yield each violated limit, and each limit on a mean that lacks examples.

    A floor on `SCORE_examples` replaces the requirement that the score covers every example.
    """
    checks = []
    for limit in limits:
        column = _resolve_limit_column(results.main_table, limit)
        if not (rows := find_rows(limit.system, results.systems)):
            yield f"{limit.system} is missing from the run"
        checks += [(limit, column, row) for row in rows]
    coverage_floors = {
        (row, column.score)
        for limit, column, row in checks
        if column.part == "examples" and limit.flag == "--min"
    }
    for limit, column, row in checks:
        system = results.systems[row]
        subject = f"{system.full_name}: {column.name}"
        if (value := column.get_value(system, results.examples)) is None:
            yield f"{subject} is not known"
            continue
        if limit.flag == "--min" and _exceeds(limit.value, value):
            yield f"{subject} is {_format_value(value)}, under the floor of {limit.value:g}"
        if limit.flag == "--max" and _exceeds(value, limit.value):
            yield f"{subject} is {_format_value(value)}, over the ceiling of {limit.value:g}"
        missing_count = system.missing_counts.get(column.measure)
        if missing_count and (row, column.score) not in coverage_floors:
            hint = f"; to allow that, add --min {limit.system}:{column.score}_examples=COUNT"
            yield (
                f"{subject} has no value on {missing_count:,} of {results.examples:,} examples"
                f"{hint if column.score else ''}"
            )


def find_regressions(
    results: DatasetResults, saved: DatasetResults, tolerance: float
) -> Iterator[str]:
    """Yield whatever `saved` has that is now missing or worse. Additions are not judged."""
    other_tables = {table.protocol: table for table in results.tables[1:]}
    yield from _compare_tables(results.main_table, saved.main_table, tolerance)
    if results.empty_references == results.examples:
        yield from _find_collapsed_systems(results, saved)
    for saved_table in saved.tables[1:]:
        if saved_table.protocol in other_tables:
            yield from _compare_tables(other_tables[saved_table.protocol], saved_table, tolerance)
        else:
            yield f"the protocol {saved_table.protocol} is missing from the run"


def _find_collapsed_systems(results: DatasetResults, saved: DatasetResults) -> Iterator[str]:
    """A reference-free score can rise as a summary says less, since nothing fixes its length."""
    saved_words = {system.full_name: system.words for system in saved.systems}
    for system in results.systems:
        if system.words < _MIN_LENGTH_FRACTION * (words := saved_words.get(system.full_name, 0)):
            yield (
                f"{system.full_name}: words fell from {words:.1f} to {system.words:.1f}, so its "
                "reference-free scores are not comparable; if that is intended, save a new report"
            )


def _compare_tables(table: ResultTable, saved: ResultTable, tolerance: float) -> Iterator[str]:
    saved_names = {column.name for column in saved.columns}
    added_keys = [
        key
        for metric in table.metrics
        if saved_names.isdisjoint(column.name for column in metric.columns)
        for key in metric.signature
        if key not in saved.signature_parts
    ]
    if differences := table.signature_parts.format_differences(
        saved.signature_parts, ignore=["version", *added_keys]
    ):
        yield f"the signatures differ in {differences}"
        return
    systems = {(system.name, system.budget): system for system in table.systems}
    for saved_system in saved.systems:
        if (system := systems.get((saved_system.name, saved_system.budget))) is None:
            yield f"{saved_system.full_name} is missing from the run"
        else:
            yield from _compare_systems(table, system, saved_system, tolerance)


def _compare_systems(
    table: ResultTable, system: SystemResult, saved: SystemResult, tolerance: float
) -> Iterator[str]:
    is_vacuous = True
    for name, saved_score in saved.scores.items():
        if (score := system.scores.get(name)) is None:
            is_vacuous = False
            yield f"{system.full_name}: {name} is missing from the run"
            continue
        metric, column = table.get_column(name)
        if column.better == "neither":
            continue
        is_vacuous = False
        subject = f"{system.full_name}: {name}"
        if metric.prefix:
            subject += f" ({metric.prefix.rstrip('/')})"
        if score.examples < saved_score.examples:
            yield (
                f"{subject} has a value on {score.examples:,} examples, and had one on "
                f"{saved_score.examples:,} in the saved report"
            )
        saved_value, value = column.scale * saved_score.mean, column.scale * score.mean
        has_fallen = column.better == "higher" and _exceeds(saved_value - tolerance, value)
        has_risen = column.better == "lower" and _exceeds(value, saved_value + tolerance)
        if has_fallen or has_risen:
            yield (
                f"{subject} {'fell' if has_fallen else 'rose'} from {_format_value(saved_value)} "
                f"to {_format_value(value)}, more than the tolerance of {tolerance:g}"
            )
    if is_vacuous:
        yield (
            f"{system.full_name}: --against compared nothing, because the saved report has no "
            "score in which higher or lower is better; save one with a --metric, or use only "
            "--min and --max"
        )
