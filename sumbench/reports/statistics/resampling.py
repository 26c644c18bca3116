"""Means, bootstrap intervals and permutation tests. Rows are examples; NaN is a missing value."""

from collections.abc import Callable, Iterator

import numpy as np

from sumbench.utils.arrays import Floats

BOOTSTRAP_SAMPLE_COUNT = 1000
PERMUTATION_COUNT = 10_000
_RELATIVE_TOLERANCE = 1e-12
# The permutations that a seed gives depend on this size. The bootstrap samples do not.
_PERMUTATION_BATCH_ELEMENTS = 500_000
_BOOTSTRAP_BATCH_ELEMENTS = 2_000_000
_CPU_CACHE_ELEMENTS = 30_000


def compute_means(values: Floats) -> Floats:
    """Return each column's mean over its non-missing values, or NaN if it has none."""
    is_present = ~np.isnan(values)
    with np.errstate(invalid="ignore"):
        return values.sum(axis=0, where=is_present) / is_present.sum(axis=0)


def compute_paired_differences(first: Floats, second: Floats) -> Floats:
    """Return `first - second`, with exact zeros where they differ only by rounding."""
    differences = first - second
    return np.where(np.abs(differences) <= _RELATIVE_TOLERANCE * np.abs(first), 0.0, differences)


def compute_bootstrap_intervals(values: Floats, seed: int) -> Floats:
    """Return the lower and upper bounds of each column mean's 95% percentile interval."""
    return _apply_to_present_rows(lambda rows: _bootstrap_means(rows, seed), values, output_count=2)


def compute_permutation_p_values(differences: Floats, seed: int) -> Floats:
    """Return each column's p-value in a two-sided paired permutation test."""
    return _apply_to_present_rows(lambda rows: _permute_signs(rows, seed), differences, 1)[0]


def apply_holm_correction(p_values: Floats) -> Floats:
    """Return Holm's step-down adjusted p-values for one family of tests."""
    order = np.argsort(p_values, kind="stable")
    adjusted = np.empty(len(order))
    adjusted[order] = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1))
    return np.minimum(adjusted, 1)


def _apply_to_present_rows(
    statistic: Callable[[Floats], Floats], values: Floats, output_count: int
) -> Floats:
    """Apply `statistic` to each column without its missing rows.

    Random draws are the main cost, so columns that lack the same rows share their draws.
    """
    is_present = ~np.isnan(values.T)
    columns_by_mask: dict[bytes, list[int]] = {}
    for column, mask in enumerate(is_present):
        if mask.any():
            columns_by_mask.setdefault(mask.tobytes(), []).append(column)
    results = np.full((output_count, len(is_present)), np.nan)
    for columns in columns_by_mask.values():
        results[:, columns] = statistic(values[:, columns][is_present[columns[0]]])
    return results


def _split_batches(sample_count: int, example_count: int, max_elements: int) -> Iterator[slice]:
    size = max(1, max_elements // example_count)
    return (slice(start, min(start + size, sample_count)) for start in range(0, sample_count, size))


def _draw_weights(rng: np.random.Generator, sample_count: int, example_count: int) -> Floats:
    """Return how often each example is drawn, by bootstrap sample and example."""
    weights = np.empty((sample_count, example_count))
    for batch in _split_batches(sample_count, example_count, _CPU_CACHE_ELEMENTS):
        size = batch.stop - batch.start
        # Scaling 32 random bits is three times as fast as `integers`, with negligible bias.
        bits = rng.bit_generator.random_raw((size, -(-example_count // 2))).view(np.uint32)
        draws = bits[:, :example_count].astype(np.int64)
        draws *= example_count
        draws >>= 32
        draws += example_count * np.arange(size)[:, None]  # one bincount serves all the samples
        weights[batch] = np.bincount(draws.ravel(), minlength=draws.size).reshape(draws.shape)
    return weights


def _bootstrap_means(values: Floats, seed: int) -> Floats:
    rng, count = np.random.default_rng(seed), len(values)
    means = np.empty((BOOTSTRAP_SAMPLE_COUNT, values.shape[1]))
    for batch in _split_batches(BOOTSTRAP_SAMPLE_COUNT, count, _BOOTSTRAP_BATCH_ELEMENTS):
        means[batch] = _draw_weights(rng, batch.stop - batch.start, count) @ values / count
    means.sort(axis=0)
    tail_size, mean = BOOTSTRAP_SAMPLE_COUNT // 40, values.mean(axis=0)
    # For a constant column, rounding alone could leave the mean outside the interval.
    return np.stack([np.minimum(means[tail_size], mean), np.maximum(means[-1 - tail_size], mean)])


def _permute_signs(differences: Floats, seed: int) -> Floats:
    rng, count = np.random.default_rng(seed), len(differences)
    totals = differences.sum(axis=0)
    observed = np.abs(totals) - _RELATIVE_TOLERANCE * np.abs(differences).sum(axis=0)
    extreme_counts = np.zeros(len(totals))
    for batch in _split_batches(PERMUTATION_COUNT, count, _PERMUTATION_BATCH_ELEMENTS):
        shape = (batch.stop - batch.start, -(-count // 8))
        flips = np.unpackbits(rng.integers(256, size=shape, dtype=np.uint8), axis=1, count=count)
        permuted_totals = totals - 2 * (flips.astype(np.float64) @ differences)
        extreme_counts += (np.abs(permuted_totals) >= observed).sum(axis=0)
    return (extreme_counts + 1) / (PERMUTATION_COUNT + 1)
