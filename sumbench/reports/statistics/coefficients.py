"""Weighted Pearson's r, Spearman's rho and Kendall's tau-b, for many groups and resamples.

A bootstrap resample is an integer weight for each pair, so the pairs are sorted only once.
"""

import cython
import numpy as np
from cython.cimports.libc.math import sqrt

from sumbench.utils.arrays import Floats, Ints

COEFFICIENTS = ("pearson", "spearman", "kendall")


@cython.cfunc
def _compute_pearson(
    x: cython.double[::1],
    y: cython.double[::1],
    weights: cython.double[::1],
    start: cython.Py_ssize_t,
    end: cython.Py_ssize_t,
) -> cython.double:
    index: cython.Py_ssize_t
    total_weight: cython.double = 0
    x_mean: cython.double = 0
    y_mean: cython.double = 0
    for index in range(start, end):
        total_weight += weights[index]
        x_mean += weights[index] * x[index]
        y_mean += weights[index] * y[index]
    x_mean /= total_weight
    y_mean /= total_weight
    x_variance: cython.double = 0
    y_variance: cython.double = 0
    covariance: cython.double = 0
    for index in range(start, end):
        x_deviation: cython.double = x[index] - x_mean
        y_deviation: cython.double = y[index] - y_mean
        x_variance += weights[index] * x_deviation * x_deviation
        y_variance += weights[index] * y_deviation * y_deviation
        covariance += weights[index] * x_deviation * y_deviation
    return covariance / sqrt(x_variance) / sqrt(y_variance)


@cython.cfunc
def _assign_average_ranks(
    dense_ranks: cython.longlong[::1],
    weights: cython.double[::1],
    start: cython.Py_ssize_t,
    end: cython.Py_ssize_t,
    buffer: cython.double[::1],
    average_ranks: cython.double[::1],
) -> cython.double:
    """Fill `average_ranks[start:end]` and return the number of pairs that are not tied."""
    index: cython.Py_ssize_t
    for index in range(end - start):
        buffer[index] = 0
    for index in range(start, end):
        buffer[dense_ranks[index]] += weights[index]
    cumulative_weight: cython.double = 0
    untied_count: cython.double = 0
    for index in range(end - start):
        tied_weight: cython.double = buffer[index]
        buffer[index] = cumulative_weight + tied_weight / 2
        untied_count += cumulative_weight * tied_weight
        cumulative_weight += tied_weight
    for index in range(start, end):
        average_ranks[index] = buffer[dense_ranks[index]]
    return untied_count


@cython.cfunc
@cython.inline
def _sum_prefix(tree: cython.double[::1], node: cython.Py_ssize_t) -> cython.double:
    total: cython.double = 0
    while node > 0:
        total += tree[node]
        node &= node - 1
    return total


@cython.cfunc
def _compute_concordance(
    x_ranks: cython.longlong[::1],
    y_ranks: cython.longlong[::1],
    weights: cython.double[::1],
    start: cython.Py_ssize_t,
    end: cython.Py_ssize_t,
    tree: cython.double[::1],
) -> cython.double:
    """Return concordant minus discordant pairs. The pairs must be sorted by x.

    `tree` is a Fenwick tree over the y ranks of the pairs with a smaller x.
    """
    index: cython.Py_ssize_t
    node: cython.Py_ssize_t
    for node in range(end - start + 1):
        tree[node] = 0
    next_index: cython.Py_ssize_t = start
    tree_weight: cython.double = 0
    concordance: cython.double = 0
    for index in range(start, end):
        while x_ranks[next_index] < x_ranks[index]:
            node = y_ranks[next_index] + 1
            weight: cython.double = weights[next_index]
            while node <= end - start:
                tree[node] += weight
                node += node & -node
            tree_weight += weight
            next_index += 1
        greater_weight: cython.double = tree_weight - _sum_prefix(tree, y_ranks[index] + 1)
        concordance += weights[index] * (_sum_prefix(tree, y_ranks[index]) - greater_weight)
    return concordance


@cython.cfunc
def _correlate_groups(
    x: cython.double[::1],
    y: cython.double[::1],
    x_ranks: cython.longlong[::1],
    y_ranks: cython.longlong[::1],
    group_offsets: cython.longlong[::1],
    resample_weights: cython.double[:, ::1],
    results: cython.double[:, :, ::1],
) -> None:
    x_average_ranks: cython.double[::1] = np.empty(len(x))
    y_average_ranks: cython.double[::1] = np.empty(len(x))
    buffer: cython.double[::1] = np.empty(len(x) + 1)
    resample: cython.Py_ssize_t
    group: cython.Py_ssize_t
    for resample in range(len(resample_weights)):
        weights: cython.double[::1] = resample_weights[resample]
        for group in range(len(group_offsets) - 1):
            start, end = group_offsets[group], group_offsets[group + 1]
            x_untied = _assign_average_ranks(x_ranks, weights, start, end, buffer, x_average_ranks)
            y_untied = _assign_average_ranks(y_ranks, weights, start, end, buffer, y_average_ranks)
            if x_untied > 0 and y_untied > 0:
                pearson = _compute_pearson(x, y, weights, start, end)
                spearman = _compute_pearson(x_average_ranks, y_average_ranks, weights, start, end)
                concordance = _compute_concordance(x_ranks, y_ranks, weights, start, end, buffer)
                results[resample, group, 0] = pearson
                results[resample, group, 1] = spearman
                results[resample, group, 2] = concordance / sqrt(x_untied * y_untied)


def _compute_dense_ranks(values: Floats, groups: Ints, group_offsets: Ints) -> Ints:
    """Return, for each value, the number of smaller distinct values in its group."""
    order = np.lexsort((values, groups))
    distinct_counts = np.cumsum(np.diff(values[order], prepend=0) != 0)
    ranks = np.empty(len(values), np.int64)
    ranks[order] = distinct_counts - distinct_counts[group_offsets[groups[order]]]
    return ranks


def compute_correlations(x: Floats, y: Floats, groups: Ints, weights: Floats) -> Floats:
    """Return coefficients by row of `weights`, group and name; NaN where x or y is constant.

    `groups` holds each pair's group index. A weight is the number of times that a pair counts.
    """
    order = np.lexsort((x, groups))
    x, y, groups = x[order], y[order], groups[order]
    offsets = groups.searchsorted(np.arange(groups.max() + 2))
    results = np.full((len(weights), len(offsets) - 1, len(COEFFICIENTS)), np.nan)
    x_ranks = _compute_dense_ranks(x, groups, offsets)
    y_ranks = _compute_dense_ranks(y, groups, offsets)
    _correlate_groups(x, y, x_ranks, y_ranks, offsets, weights.take(order, axis=1), results)
    return results.clip(-1, 1)
