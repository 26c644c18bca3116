"""Tests each system against its baseline row, and checks whether length explains a difference."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from sumbench.metrics.metric import Column
from sumbench.reports.baseline import has_matched_budget, lengths_differ
from sumbench.reports.measures import ColumnValues
from sumbench.reports.model import (
    SIGNIFICANCE_LEVEL,
    Comparison,
    LengthCheck,
    PairedTest,
    SystemResult,
    Verdict,
)
from sumbench.reports.statistics.resampling import (
    apply_holm_correction,
    compute_bootstrap_intervals,
    compute_means,
    compute_paired_differences,
    compute_permutation_p_values,
)
from sumbench.utils.arrays import Floats


class _Hypothesis(NamedTuple):
    """One test. Those that differ only in `row` form one family for Holm's correction."""

    row: int
    baseline_row: int
    column: Column
    is_margin: bool = False


def compare_with_baseline(
    columns: Sequence[ColumnValues],
    systems: Sequence[SystemResult],
    baseline_rows: Mapping[int, int],
    seed: int,
) -> dict[int, dict[str, Comparison]]:
    """Return tests by row and column, on the examples where the row and its baseline have a value.

    A comparison with failed examples on either side gets no verdict: it measures the failures.
    """
    differences: dict[_Hypothesis, Floats] = {}
    for column, _, scores, random_scores in columns:
        for row, baseline_row in baseline_rows.items():
            hypothesis = _Hypothesis(row, baseline_row, column)
            differences[hypothesis] = compute_paired_differences(
                scores[:, row], scores[:, baseline_row]
            )
            if random_scores is not None and _needs_length_check(
                systems[row], systems[baseline_row]
            ):
                differences[hypothesis._replace(is_margin=True)] = compute_paired_differences(
                    scores[:, row] - random_scores[:, row],
                    scores[:, baseline_row] - random_scores[:, baseline_row],
                )
    testable = {key: values for key, values in differences.items() if not np.isnan(values).all()}
    tests = _run_tests(testable, seed) if testable else {}
    comparisons: dict[int, dict[str, Comparison]] = {}
    for hypothesis, test in tests.items():
        if hypothesis.is_margin:
            continue
        system, baseline = systems[hypothesis.row], systems[hypothesis.baseline_row]
        margin_hypothesis = hypothesis._replace(is_margin=True)
        margin_test = tests.get(margin_hypothesis)
        length_check = None
        if margin_hypothesis in differences:
            length_check = _check_length(test, margin_test)
        has_failures = bool(system.failed or baseline.failed)
        verdict = None
        if test.is_significant and not has_failures:
            is_shorter = system.words < baseline.words
            verdict = _choose_verdict(test, hypothesis.column, length_check, is_shorter)
        comparisons.setdefault(hypothesis.row, {})[hypothesis.column.name] = Comparison(
            **vars(test),
            verdict=verdict,
            length_check=length_check,
            margin_test=margin_test,
            has_failures=has_failures,
        )
    return comparisons


def _needs_length_check(system: SystemResult, baseline: SystemResult) -> bool:
    # Whole sentences fall slightly short of a matched length on nearly every example, and a
    # paired test detects even that small a gap.
    is_one_matched = has_matched_budget(system) != has_matched_budget(baseline)
    return is_one_matched or lengths_differ(system.words, baseline.words)


def _run_tests(
    differences: Mapping[_Hypothesis, Floats], seed: int
) -> dict[_Hypothesis, PairedTest]:
    values = np.stack(list(differences.values()), axis=1)
    p_values = compute_permutation_p_values(values, seed)
    families: dict[_Hypothesis, list[int]] = {}
    for index, hypothesis in enumerate(differences):
        families.setdefault(hypothesis._replace(row=0), []).append(index)
    adjusted, levels = np.empty_like(p_values), np.empty_like(p_values)
    family_sizes = np.empty(len(p_values), np.int64)
    for indices in families.values():
        adjusted[indices] = apply_holm_correction(p_values[indices])
        family_sizes[indices] = len(indices)
        retained_count = int((adjusted[indices] >= SIGNIFICANCE_LEVEL).sum())
        levels[indices] = SIGNIFICANCE_LEVEL / max(1, retained_count)
    gains = values * [-1 if key.column.better == "lower" else 1 for key in differences]
    means, counts = compute_means(values), np.count_nonzero(~np.isnan(values), axis=0)
    low, high = compute_bootstrap_intervals(values, seed)
    fields = {
        "difference": means,
        "low": low,
        "high": high,
        "wins": (gains > 0).sum(axis=0),
        "ties": (gains == 0).sum(axis=0),
        "losses": (gains < 0).sum(axis=0),
        "p": p_values,
        "p_holm": adjusted,
        "deviation": np.sqrt(np.nansum((values - means) ** 2, axis=0) / np.maximum(counts - 1, 1)),
        "family_size": family_sizes,
        "corrected_level": levels,
    }
    return {
        hypothesis: PairedTest(**{name: column.item(index) for name, column in fields.items()})
        for index, hypothesis in enumerate(differences)
    }


def _check_length(test: PairedTest, margin_test: PairedTest | None) -> LengthCheck:
    if margin_test is None:
        return "no source"
    has_same_sign = (margin_test.difference > 0) == (test.difference > 0)
    return "confirmed" if has_same_sign and margin_test.is_significant else "unconfirmed"


def _choose_verdict(
    test: PairedTest, column: Column, length_check: LengthCheck | None, is_shorter: bool
) -> Verdict:
    if column.better == "neither":
        return "different"
    is_confirmed = length_check in (None, "confirmed")
    if (test.difference > 0) == (column.better == "higher"):
        return "better" if is_confirmed else "length"
    return "shorter" if is_shorter and not is_confirmed else "worse"
