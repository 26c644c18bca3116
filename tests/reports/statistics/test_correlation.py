"""Correlations and their intervals, against SciPy."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from sumbench.reports.statistics.coefficients import compute_correlations
from sumbench.reports.statistics.correlation import Pairs, correlate_pairs


def correlate_with_scipy(x, y):
    if len(set(x)) < 2 or len(set(y)) < 2:
        return [np.nan] * 3
    return [f(x, y).statistic for f in (stats.pearsonr, stats.spearmanr, stats.kendalltau)]


@given(st.lists(st.tuples(*[st.integers(0, 4)] * 5), min_size=1, max_size=40))
def test_weighted_groups_equal_scipy_on_the_repeated_pairs(rows):
    x, y, groups, *weights = np.array(rows).T
    x, y, groups = x / 10 - 0.2, y**2.0, np.unique(groups % 3, return_inverse=True)[1]
    actual = compute_correlations(x, y, groups, np.array(weights, float))
    for row, group in np.ndindex(actual.shape[:2]):
        repeat_counts = np.where(groups == group, weights[row], 0)
        expected = correlate_with_scipy(x.repeat(repeat_counts), y.repeat(repeat_counts))
        assert actual[row, group] == pytest.approx(expected, nan_ok=True, abs=1e-12)


def generate_ratings(examples=30, systems=8, seed=0):
    """Scores and ratings by example and system, which share both effects."""
    rng = np.random.default_rng(seed)
    quality = rng.normal(size=(examples, 1)) + rng.normal(size=systems) / 2
    scores, ratings = quality + rng.normal(size=(2, examples, systems))
    return scores, ratings.round()


def correlate_at_level(level, scores, ratings, seed=0):
    examples, systems = np.indices(scores.shape).reshape(2, -1)
    pairs = Pairs(scores.ravel(), ratings.ravel(), examples, systems)
    return correlate_pairs("metric", "human", level, pairs, seed)


ORACLES = {
    "pooled": lambda x, y: correlate_with_scipy(x.ravel(), y.ravel()),
    "example": lambda x, y: np.nanmean(list(map(correlate_with_scipy, x, y, strict=True)), axis=0),
    "system": lambda x, y: correlate_with_scipy(x.mean(axis=0), y.mean(axis=0)),
}


@pytest.mark.parametrize(("level", "n"), [("pooled", 240), ("example", 29), ("system", 8)])
def test_each_level_equals_scipy(level, n):
    scores, ratings = generate_ratings()
    ratings[3] = 1  # no correlation is defined in this example
    actual = correlate_at_level(level, scores, ratings)
    expected = ORACLES[level](scores, ratings)
    assert [actual.pearson, actual.spearman, actual.kendall] == pytest.approx(expected, abs=1e-10)
    assert actual.n == n
    assert (
        actual
        == correlate_at_level(level, scores, ratings)
        != correlate_at_level(level, scores, ratings, 1)
    )


@pytest.mark.parametrize(
    ("level", "tolerance"), [("pooled", 0.03), ("example", 0.03), ("system", 0.1)]
)
def test_intervals_match_naive_bootstrap(level, tolerance):
    (scores, ratings), rng = generate_ratings(systems=20), np.random.default_rng(5)
    by_example, draws = np.array(list(map(correlate_with_scipy, scores, ratings, strict=True))), []
    for _ in range(500):
        rows = rng.integers(30, size=30)
        indices = np.ix_(rows, rng.integers(20, size=20) if level == "system" else np.arange(20))
        if level == "example":
            draws.append(by_example[rows].mean(axis=0))
        else:
            draws.append(ORACLES[level](scores[indices], ratings[indices]))
    actual = correlate_at_level(level, scores, ratings)
    bounds = [
        [actual.pearson_low, actual.low, actual.kendall_low],
        [actual.pearson_high, actual.high, actual.kendall_high],
    ]
    assert bounds == pytest.approx(np.quantile(draws, (0.025, 0.975), axis=0), abs=tolerance)


def test_missing_values_are_dropped_pairwise():
    scores, ratings = generate_ratings()
    scores[0, :5] = ratings[:, 2] = np.nan
    is_present = ~np.isnan(scores + ratings)
    pooled = correlate_at_level("pooled", scores, ratings)
    assert pooled.n == is_present.sum()
    assert pooled.kendall == pytest.approx(
        correlate_with_scipy(scores[is_present], ratings[is_present])[2]
    )
    assert correlate_at_level("system", scores, ratings).n == 7


@pytest.mark.parametrize("level", ORACLES)
@pytest.mark.parametrize("value", [0.1, np.nan])
def test_a_constant_has_no_correlation(level, value):
    _, ratings = generate_ratings()
    actual = correlate_at_level(level, np.full(ratings.shape, value), ratings)
    assert (actual.pearson, actual.spearman, actual.kendall, actual.low, actual.high) == (None,) * 5


def test_two_systems_get_no_interval():
    actual = correlate_at_level("system", *generate_ratings(systems=2))
    assert (abs(actual.spearman), actual.low) == (pytest.approx(1), None)
