import numpy as np
import pytest
import scipy.stats

from sumbench.reports.statistics.resampling import (
    apply_holm_correction,
    compute_bootstrap_intervals,
    compute_means,
    compute_paired_differences,
    compute_permutation_p_values,
)


def test_intervals_agree_with_scipy_and_are_seeded():
    values = np.random.default_rng(0).beta(2, 5, 301)
    expected = scipy.stats.bootstrap(
        [values], np.mean, method="percentile", rng=0
    ).confidence_interval
    actual = compute_bootstrap_intervals(values[:, None], seed=0)
    assert actual[:, 0] == pytest.approx(expected, abs=0.002)
    assert (actual == compute_bootstrap_intervals(values[:, None], seed=0)).all()
    assert (actual != compute_bootstrap_intervals(values[:, None], seed=1)).any()


@pytest.mark.parametrize(
    ("count", "low", "high", "p"),
    [
        (3, -0.7568024953079281, 0.8414709848078964, 1.0),
        (307, -0.09614233566286491, 0.05563458982435145, 0.6474352564743525),
        (5621, -0.01761759159803511, 0.018359014742292196, 0.8827117288271172),
    ],
)
def test_seed_reproduces_released_values(count, low, high, p):
    values = np.sin(np.arange(count) ** 2)[:, None]
    assert compute_bootstrap_intervals(values, 7)[:, 0] == pytest.approx([low, high], abs=1e-12)
    assert compute_permutation_p_values(values, 7)[0] == pytest.approx(p, abs=1e-12)


@pytest.mark.parametrize("shift", [0, 0.3, 0.8])
def test_p_values_match_exact_scipy_test(shift):
    differences = np.random.default_rng(1).normal(shift, 1, 13).round(1)
    expected = scipy.stats.permutation_test([differences], np.mean, permutation_type="samples")
    assert compute_permutation_p_values(differences[:, None], 0)[0] == pytest.approx(
        expected.pvalue, abs=0.015
    )


def test_false_positive_rate_equals_significance_level():
    first, second = np.random.default_rng(2).beta(2, 5, (2, 60, 2000))
    p_values = compute_permutation_p_values(first - second, 0)
    assert np.mean(p_values < 0.05) == pytest.approx(0.05, abs=0.015)
    assert (
        np.mean([apply_holm_correction(family).min() < 0.05 for family in p_values.reshape(-1, 4)])
        < 0.075
    )


def test_holm():
    assert apply_holm_correction(np.array([0.04, 0.01, 0.03, 0.6, 0.7])) == pytest.approx(
        [0.12, 0.05, 0.12, 1, 1]
    )


@pytest.mark.parametrize("statistic", [compute_bootstrap_intervals, compute_permutation_p_values])
def test_missing_value_equals_omitted_row(statistic):
    values = np.random.default_rng(3).normal(0.1, 1, (40, 4))
    values[:7, 1] = values[20:, 2] = values[:, 3] = np.nan
    actual = statistic(values, 0)
    for column in range(3):
        present = values[~np.isnan(values[:, column])][:, [column]]
        assert actual[..., column] == pytest.approx(statistic(present, 0)[..., 0])
    assert np.isnan(actual[..., 3]).all()
    assert compute_means(values)[:3] == pytest.approx(np.nanmean(values[:, :3], axis=0))


@pytest.mark.parametrize("scale", [1e-20, 1e15])
def test_p_values_are_scale_invariant(scale):
    first, second = np.random.default_rng(4).normal([[0.5], [0]], 1, (2, 12)).round(1)[:, :, None]
    scaled = compute_paired_differences(first * scale, second * scale)
    assert compute_permutation_p_values(scaled, 0) == compute_permutation_p_values(
        first - second, 0
    )


def test_rounding_error_is_a_tie():
    assert compute_paired_differences(
        np.array([0.1 + 0.2, 1e-15]), np.array([0.3, 0])
    ).tolist() == [
        0,
        1e-15,
    ]
