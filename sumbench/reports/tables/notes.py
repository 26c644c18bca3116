"""The legend of a report's tables, and the caveats on its data and systems."""

from collections.abc import Iterator, Sequence

from sumbench.datasets.registry import find_corpus_dataset
from sumbench.reports.baseline import find_rows
from sumbench.reports.model import SIGNIFICANCE_LEVEL, DatasetResults, SystemResult
from sumbench.reports.statistics.power import POWER
from sumbench.reports.tables.comparisons import POWER_PHRASE, VERDICT_HEADING
from sumbench.reports.tables.grid import OPTIMIZED_MARK, VERDICT_MARKS, Grid
from sumbench.reports.tables.labels import format_baseline_label, get_baseline_budgets
from sumbench.reports.tables.published import find_published_scores
from sumbench.reports.tables.scores import MEAN_RANK_LABEL
from sumbench.reports.tables.view import View
from sumbench.storage.schema import resolve_budget_labels

VERDICT_MEANINGS = {
    "better": "better than the baseline",
    "worse": "worse than the baseline",
    "different": "differs from the baseline, where neither direction is better",
    "length": "ahead, but perhaps by length: no test of the margin over random confirms it",
    "shorter": "behind, but perhaps by length: no test of the margin over random confirms it",
}
OPTIMIZED_MEANING = "optimizes the estimate that this metric scores, so it is not ranked in it"

_MIN_EXAMPLE_COUNT = 10
_MAX_ERROR_LENGTH = 300
_BOLD_NOTE = "Bold: the best of its budget, unless length may explain its lead."
_POWER_NOTE = (
    "Could detect: the smallest true difference that this many examples detect. Needs: the "
    f"examples that would detect the observed one. Both at {POWER:.0%} power, after correction."
)


def build_notes(view: View, grids: Sequence[Grid], with_bold: bool = False) -> list[str]:
    return [*build_legend(view, grids, with_bold), *build_caveats(view)]


def build_legend(view: View, grids: Sequence[Grid], with_bold: bool = False) -> list[str]:
    """Explain the columns and marks that `grids` use."""
    cells = [cell for grid in grids for row in grid.rows for cell in row]
    lines = [_BOLD_NOTE] if with_bold and any(cell.is_best for cell in cells) else []
    for heading in (heading for grid in grids for heading in grid.header):
        if heading.column is None:
            if heading.label == MEAN_RANK_LABEL and heading.description:
                lines.append(f"{heading.label}: {heading.description}")
        elif heading.column.part == "margin":
            lines.append(f"{heading.column.label}: {heading.description}")
        if heading.column and heading.label != heading.column.label:
            lines.append("↓ lower is better.")
    if any(cell.is_optimized for cell in cells):
        lines.append(f"{OPTIMIZED_MARK} {OPTIMIZED_MEANING}.")
    if description := describe_tests(view):
        lines.append(description)
        verdicts = {cell.verdict for cell in cells}
        if marks := [v for v in VERDICT_MARKS if v in verdicts]:
            lines.append(
                "; ".join(f"{VERDICT_MARKS[v]} {VERDICT_MEANINGS[v]}" for v in marks) + "."
            )
        if any(cell.verdict and cell.half_width for cell in cells):
            lines.append("Tests are paired, so they can separate means whose intervals overlap.")
        test_rows = (row for grid in grids if VERDICT_HEADING in grid.header for row in grid.rows)
        if any(POWER_PHRASE in row[-1].text for row in test_rows):
            lines.append(_POWER_NOTE)
        if any(results.slices for results in view.datasets):
            lines.append("Each slice is tested alone, with no correction for the number of slices.")
    return list(dict.fromkeys(lines))


def describe_tests(view: View) -> str | None:
    """Name the baseline, the test and the number of systems that it was corrected over."""
    tested = [data for data in view.datasets if any(row.versus_baseline for row in data.systems)]
    if not tested:
        return None
    baselines = list(map(_describe_baseline, tested))
    if len(set(baselines)) > 1:
        baselines = [f"{_describe_baseline(d)} on {view.get_dataset_label(d)}" for d in tested]
    sizes = {
        test.family_size
        for results in tested
        for system in results.systems
        for test in (system.versus_baseline or {}).values()
    }
    count = " to ".join(map(str, sorted({min(sizes), max(sizes)})))
    scope = f"{count} system" if sizes == {1} else f"{count} systems"
    if any(len(get_baseline_budgets(results.systems)) > 1 for results in tested):
        scope += " per budget"
    return (
        f"Baseline: {'; '.join(dict.fromkeys(baselines))}. Marks show p < {SIGNIFICANCE_LEVEL} in "
        f"a paired permutation test with Holm's correction over {scope}."
    )


def _describe_baseline(results: DatasetResults) -> str:
    systems = results.systems
    if len(get_baseline_budgets(systems)) < 2:
        return format_baseline_label(results)
    budgets = [system.budget for system in systems]
    resolved = dict(zip(budgets, resolve_budget_labels(systems), strict=True))
    exceptions = [
        f"{system.full_name} against {budget}"
        for system in systems
        if system.versus_baseline
        if resolved[system.budget] != resolved.get(budget := system.baseline_budget, budget)
    ]
    label = f"{results.baseline} at each row's budget"
    return f"{label} (by nearest length, {', '.join(exceptions)})" if exceptions else label


def build_caveats(view: View, with_errors: bool = True, with_cache: bool = True) -> list[str]:
    """Return the caveats of each data set, optionally without error messages or cache counts."""
    lines = []
    for results in view.datasets:
        caveats = list(_describe_dataset(view, results))
        for system in results.systems:
            caveats += [
                f"{system.full_name}: {text}"
                for text in _describe_system(system, results.examples, with_errors, with_cache)
            ]
        lines += [view.prefix_dataset(results, caveat) for caveat in caveats]
    return list(dict.fromkeys(lines))


def _describe_dataset(view: View, results: DatasetResults) -> Iterator[str]:
    if (dataset := find_corpus_dataset(results.data_name)) and dataset.note:
        yield dataset.note
    if view.show_published and find_published_scores(results) is None:
        yield "There are no published scores to show for this data."
    yield from results.notes
    if results.baseline is None and any(other.baseline for other in view.datasets):
        yield "Not tested, because the baseline was not run on it."
    if any(_may_share_references(results, other) for other in view.datasets):
        yield (
            "Scored without sources, so not known to be the data of another run. To rank its "
            "summaries with that run's, pass their files and the run to sumbench score."
        )
    if results.skipped_ids:
        yield f"Skipped as too long, and not in the means: {len(results.skipped_ids):,}."
    if results.empty_sources:
        yield f"Empty sources, kept in the means: {results.empty_sources:,}."
    if results.empty_references:
        yield _describe_missing_references(results)
    if results.failed:
        is_zero = all(column.failure == 0 for column in results.main_table.columns)
        treatment = "scored 0" if is_zero else "given each metric's worst value, if it has one"
        yield f"Failed summaries, {treatment}: {results.failed:,}."
        if results.baseline is not None:
            yield "A test gets no mark if the row or the baseline has failed examples."
    sizes = [results.examples, *(subset.examples for subset in results.slices)]
    if any(1 < size < _MIN_EXAMPLE_COUNT for size in sizes):
        yield f"Intervals on fewer than {_MIN_EXAMPLE_COUNT} examples tend to be too narrow."
    yield from _describe_partial_means(results)
    yield from _describe_untested_columns(results)


def _may_share_references(results: DatasetResults, other: DatasetResults) -> bool:
    has_sources = ["source" in data.main_table.signature_parts for data in (results, other)]
    return has_sources == [False, True] and results.examples == other.examples


def _describe_missing_references(results: DatasetResults) -> str:
    count = results.empty_references
    if count == results.examples:
        return "No example has a reference."
    scores = (score for system in results.systems for score in system.scores.values())
    if all(score.examples == results.examples for score in scores):  # as in runs of format 1
        return f"Empty references, scored 0: {count:,}."
    return f"Examples without a reference, left out of the scores that need one: {count:,}."


def _describe_partial_means(results: DatasetResults) -> Iterator[str]:
    """Name the means that lack examples for another cause than a missing reference."""
    expected_counts = (results.examples, results.examples - results.empty_references)
    labels: dict[tuple[int, str], list[str]] = {}  # by example count and affected systems
    for column in results.main_table.columns:
        names_by_count: dict[int, list[str]] = {}
        for system in results.systems:
            if (score := system.scores.get(column.name)) and score.examples not in expected_counts:
                names_by_count.setdefault(score.examples, []).append(system.full_name)
        for count, names in names_by_count.items():
            owners = "" if len(names) == len(results.systems) else f" of {', '.join(names)}"
            labels.setdefault((count, owners), []).append(column.label or column.name)
    for (count, owners), group in labels.items():
        subject = f"{', '.join(group)}{owners} {'has' if len(group) == 1 else 'have'}"
        yield f"{subject} a value on only {count:,} of {results.examples:,} examples."


def _describe_untested_columns(results: DatasetResults) -> Iterator[str]:
    if results.baseline is None:
        return
    if not results.main_table.columns:
        yield "Not tested against the baseline, because the run has no score."
    baseline_rows = find_rows(results.baseline, results.systems)
    systems = [system for row, system in enumerate(results.systems) if row not in baseline_rows]
    labels = [
        column.label or column.name
        for column in results.main_table.columns
        if column.better != "neither"
        if any(column.name in s.scores and not s.get_comparison(column.name) for s in systems)
    ]
    if labels:
        yield f"Not tested where the baseline has no value: {', '.join(labels)}."


def _describe_system(
    system: SystemResult, example_count: int, with_errors: bool, with_cache: bool
) -> Iterator[str]:
    if with_errors and system.first_error:
        error = " ".join(system.first_error.split())
        if len(error) > _MAX_ERROR_LENGTH:
            error = error[:_MAX_ERROR_LENGTH] + "..."
        yield f"{system.failed:,} failed, first on {error}"
    counts = {
        "empty summaries": system.empty_replies,
        "refused": system.refused,
        "truncated responses": system.reply_cut,
        "sources truncated to fit the model": system.input_cut,
    }
    if any(counts.values()):
        yield ", ".join(f"{label} {count:,}" for label, count in counts.items() if count) + "."
    if with_cache and system.cached:
        yield f"{system.cached:,} of {example_count:,} responses came from the cache."
    if models := system.served_models:
        warning = ", so this row mixes models" if len(models) > 1 else ""
        yield f"served by {', '.join(models)}{warning}."
