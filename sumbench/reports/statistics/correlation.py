"""Correlation of a metric with human ratings: pooled, within examples and across systems."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from sumbench.reports.statistics.coefficients import COEFFICIENTS, compute_correlations
from sumbench.utils.arrays import Floats, Ints

RESAMPLE_COUNT = 1000
_MAX_BATCH_ELEMENTS = 2_000_000
_MIN_RESAMPLED_UNITS = 3  # two points are collinear in every resample


@dataclass(frozen=True)
class Correlation:
    """One column against one rating at one level. None marks an undefined value.

    `low` and `high` bound Spearman's 95% interval. `n` counts summaries, examples or systems.
    """

    metric: str
    human: str
    level: str
    n: int
    pearson: float | None
    spearman: float | None
    kendall: float | None
    low: float | None
    high: float | None
    pearson_low: float | None
    pearson_high: float | None
    kendall_low: float | None
    kendall_high: float | None


class Pairs(NamedTuple):
    """The score, rating, example index and system index of each summary."""

    scores: Floats
    ratings: Floats
    example_indices: Ints
    system_indices: Ints

    def drop_missing(self) -> Pairs:
        mask = np.isfinite(self.scores) & np.isfinite(self.ratings)
        example_indices = np.unique(self.example_indices[mask], return_inverse=True)[1]
        system_indices = np.unique(self.system_indices[mask], return_inverse=True)[1]
        return Pairs(self.scores[mask], self.ratings[mask], example_indices, system_indices)


class _Estimate(NamedTuple):
    sample_size: int
    coefficients: Floats
    resampled: Floats  # by resample and coefficient


_UNDEFINED = _Estimate(0, np.full(len(COEFFICIENTS), np.nan), np.empty((0, len(COEFFICIENTS))))


def _draw_weights(rng: np.random.Generator, unit_count: int, row_size: int) -> Iterator[Floats]:
    """Yield batches of draw counts, by resample and unit. `row_size` bounds the batch size."""
    batch_size = max(1, _MAX_BATCH_ELEMENTS // row_size)
    for start in range(0, RESAMPLE_COUNT, batch_size):
        size = min(batch_size, RESAMPLE_COUNT - start)
        draws = rng.integers(unit_count, size=(size, unit_count))
        draws += unit_count * np.arange(size)[:, None]
        counts = np.bincount(draws.ravel(), minlength=draws.size)
        yield counts.reshape(draws.shape).astype(float)


def _bootstrap_statistic(
    statistic: Callable[[Floats], Floats], unit_count: int, sample_size: int, seed: int
) -> _Estimate:
    resampled = _UNDEFINED.resampled
    if unit_count >= _MIN_RESAMPLED_UNITS:
        weights = _draw_weights(np.random.default_rng(seed), unit_count, sample_size)
        resampled = np.concatenate(list(map(statistic, weights)))
    return _Estimate(sample_size, statistic(np.ones((1, unit_count)))[0], resampled)


def _estimate_pooled(pairs: Pairs, seed: int) -> _Estimate:
    """Correlate all summaries. Those of one example are dependent, so they are drawn together."""
    scores, ratings, example_indices, _ = pairs
    groups = np.zeros_like(example_indices)

    def compute_statistic(weights: Floats) -> Floats:
        return compute_correlations(scores, ratings, groups, weights.take(example_indices, 1))[:, 0]

    example_count = int(example_indices.max()) + 1
    return _bootstrap_statistic(compute_statistic, example_count, len(scores), seed)


def _estimate_by_example(pairs: Pairs, seed: int) -> _Estimate:
    """Average over the examples in which neither the scores nor the ratings are constant."""
    scores, ratings, example_indices, _ = pairs
    values = compute_correlations(scores, ratings, example_indices, np.ones((1, len(scores))))[0]
    values = values[~np.isnan(values[:, 0])]
    if not (count := len(values)):
        return _UNDEFINED
    return _bootstrap_statistic(lambda weights: weights @ values / count, count, count, seed)


def _round_mantissas(means: Floats) -> Floats:
    """Drop the low bits, in which equal means differ by their order of summation."""
    mantissas, exponents = np.frexp(means)
    return np.ldexp(np.round(np.ldexp(mantissas, 44)), exponents - 44)


def _estimate_by_system(pairs: Pairs, seed: int) -> _Estimate:
    """Correlate the systems' means, resampling examples and systems (Deutsch et al. 2021)."""
    scores, ratings, example_indices, system_indices = pairs
    example_count, system_count = int(example_indices.max()) + 1, int(system_indices.max()) + 1
    order = system_indices.argsort(kind="stable")
    offsets = system_indices[order].searchsorted(np.arange(system_count))

    def compute_statistic(example_weights: Floats, system_weights: Floats) -> Floats:
        weights = example_weights[:, example_indices[order]]
        totals = np.add.reduceat(weights, offsets, axis=1)
        x, y = (
            _round_mantissas(np.add.reduceat(weights * values[order], offsets, 1) / totals.clip(1))
            for values in (scores, ratings)
        )
        pair_weights = np.where(totals > 0, system_weights, 0).reshape(1, -1)
        groups = np.arange(len(x)).repeat(system_count)
        return compute_correlations(x.ravel(), y.ravel(), groups, pair_weights)[0]

    coefficients = compute_statistic(np.ones((1, example_count)), np.ones((1, system_count)))[0]
    if system_count < _MIN_RESAMPLED_UNITS:
        return _Estimate(system_count, coefficients, _UNDEFINED.resampled)
    rng = np.random.default_rng(seed)
    draws = (_draw_weights(rng, count, len(scores)) for count in (example_count, system_count))
    resampled = np.concatenate(list(map(compute_statistic, *draws, strict=True)))
    return _Estimate(system_count, coefficients, resampled)


LEVELS = {
    "pooled": _estimate_pooled,
    "example": _estimate_by_example,
    "system": _estimate_by_system,
}


def correlate_pairs(metric: str, human: str, level: str, pairs: Pairs, seed: int) -> Correlation:
    pairs = pairs.drop_missing()
    estimate = LEVELS[level](pairs, seed) if len(pairs.scores) else _UNDEFINED
    resampled = estimate.resampled[~np.isnan(estimate.resampled[:, 0])]
    low = high = _UNDEFINED.coefficients
    if len(resampled):
        low, high = np.quantile(resampled, (0.025, 0.975), axis=0)
        low, high = np.minimum(low, estimate.coefficients), np.maximum(high, estimate.coefficients)
    values = dict(zip(COEFFICIENTS, estimate.coefficients, strict=True))
    for prefix, *bounds in zip(("pearson_", "", "kendall_"), low, high, strict=True):
        values[f"{prefix}low"], values[f"{prefix}high"] = bounds
    fields = {name: None if np.isnan(value) else float(value) for name, value in values.items()}
    return Correlation(metric, human, level, estimate.sample_size, **fields)
