"""The labels that identify a row's system, budget, slice and baseline."""

from collections.abc import Sequence

from sumbench.datasets.registry import find_corpus_dataset
from sumbench.reports.model import DatasetResults, Slice, SystemResult
from sumbench.reports.tables.grid import Cell, Heading
from sumbench.reports.tables.view import View
from sumbench.storage.schema import format_row_name

SYSTEM_HEADING = Heading("System", is_text=True)
BUDGET_HEADING = Heading("Budget", is_text=True)


def format_system_label(system: SystemResult) -> str:
    label = f"{system.name} [reads reference]" if system.oracle else system.name
    if system.fitted:
        label += f" [fitted on {system.fitted} of these]"
    if system.failed:
        label += f" [{system.failed} failed]"
    return label


def format_slice_label(subset: Slice) -> str:
    return "(missing)" if subset.value is None else subset.value


def format_example_count(count: int) -> str:
    return "1 example" if count == 1 else f"{count:,} examples"


def get_baseline_budgets(systems: Sequence[SystemResult]) -> set[str | None]:
    return {system.baseline_budget for system in systems if system.versus_baseline}


def format_baseline_label(results: DatasetResults) -> str:
    """Return the baseline's name, with its budget if all tests are against one row."""
    budgets, name = get_baseline_budgets(results.systems), results.baseline or ""
    if len(budgets) == 1 and (budget := budgets.pop()):
        return format_row_name(name.removesuffix(f"@{budget}"), budget)
    return name


def get_dataset_titles(view: View) -> list[str]:
    """Return the names that papers use, unless two splits of one data set would collide."""
    labels = list(map(view.get_dataset_label, view.datasets))
    titles = [
        dataset.title if (dataset := find_corpus_dataset(label)) else label for label in labels
    ]
    return titles if len(set(titles)) == len(titles) else labels


def has_multiple_budgets(systems: Sequence[SystemResult]) -> bool:
    return len({system.budget for system in systems}) > 1


def build_label_headings(systems: Sequence[SystemResult]) -> list[Heading]:
    return [SYSTEM_HEADING, BUDGET_HEADING] if has_multiple_budgets(systems) else [SYSTEM_HEADING]


def build_label_cells(systems: Sequence[SystemResult]) -> list[list[Cell]]:
    rows = [[Cell(format_system_label(system)), Cell(system.budget or "-")] for system in systems]
    return rows if has_multiple_budgets(systems) else [row[:1] for row in rows]


def group_slices_by_field(results: DatasetResults) -> dict[str, list[Slice]]:
    groups: dict[str, list[Slice]] = {}
    for subset in results.slices:
        groups.setdefault(subset.by, []).append(subset)
    return groups
