"""Finds systems by name, and assigns each row the baseline row that it is tested against."""

from collections.abc import Sequence

from sumbench.errors import build_unknown_name_error
from sumbench.reports.model import SystemResult
from sumbench.storage.schema import MatchedBudget, SystemRecord, resolve_budget_labels

# Two mean lengths differ if the longer exceeds the shorter by more than this fraction.
LENGTH_TOLERANCE = 0.1

type SystemRow = SystemRecord | SystemResult


def lengths_differ(first_words: float, second_words: float) -> bool:
    return max(first_words, second_words) > (1 + LENGTH_TOLERANCE) * min(first_words, second_words)


def has_matched_budget(system: SystemRow) -> bool:
    return MatchedBudget.parse(system.budget or "") is not None


def find_rows(name: str | None, systems: Sequence[SystemRow]) -> list[int]:
    """Return the row indices of the system `NAME`, or of the one row `NAME@BUDGET`."""
    return [
        row
        for row, system in enumerate(systems)
        if name in (system.name, f"{system.name}@{system.budget}")
    ]


def validate_baseline(baseline: str | None, systems: Sequence[SystemRow]) -> None:
    if baseline is not None and not find_rows(baseline, systems):
        names = dict.fromkeys(system.name for system in systems)
        raise build_unknown_name_error("--baseline", baseline, names)


def assign_baseline_rows(
    systems: Sequence[SystemRow], mean_words: Sequence[float], baseline: str | None
) -> dict[int, int]:
    """Map each other row to the baseline row with its budget, else to the nearest in length."""
    if baseline is None:
        return {}
    validate_baseline(baseline, systems)
    candidates, budgets = find_rows(baseline, systems), resolve_budget_labels(systems)

    def find_nearest(row: int) -> int:
        same_budget = [other for other in candidates if budgets[other] == budgets[row]]
        return min(
            same_budget or candidates, key=lambda other: abs(mean_words[other] - mean_words[row])
        )

    return {row: find_nearest(row) for row in range(len(systems)) if row not in candidates}
