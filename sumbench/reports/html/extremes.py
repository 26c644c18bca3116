"""Orders the examples by their importance to a reader who compares two systems."""

from collections.abc import Iterator

import numpy as np

from sumbench.utils.arrays import Floats, Ints

LIST_LENGTH = 10  # of the page's list of wins, and of its list of losses


def find_extreme_examples(values: Floats, initial_pair: tuple[int, int | None]) -> Ints:
    """Return the index of every example that one of the page's lists can name, by priority.

    `values` are by column, system and example. The lists of `initial_pair` come first, then the
    largest win and loss of every pair in every column, then the second largest, and so on.
    """
    column_count, _, example_count = values.shape
    unlisted_priority = LIST_LENGTH * column_count
    priorities = np.full(example_count, unlisted_priority)
    for column, scores in enumerate(values):
        for differences in _iterate_differences(scores.astype(np.float32)):
            ranks, indices = _find_largest(differences)
            np.minimum.at(priorities, indices, ranks * column_count + column)
    first, second = initial_pair
    initial = values[0, first] if second is None else values[0, first] - values[0, second]
    ranks, indices = _find_largest(np.stack([initial, -initial]))
    priorities[indices] = ranks - LIST_LENGTH
    return np.argsort(priorities, stable=True)[: np.count_nonzero(priorities < unlisted_priority)]


def _iterate_differences(scores: Floats) -> Iterator[Floats]:
    """Yield each system minus all systems, then each system's distance from its extremes."""
    for system_scores in scores:
        yield system_scores - scores
    yield scores - np.fmin.reduce(scores, axis=1, keepdims=True)
    yield np.fmax.reduce(scores, axis=1, keepdims=True) - scores


def _find_largest(differences: Floats) -> tuple[Ints, Ints]:
    """Return the ranks and indices of each row's largest positive values."""
    count = min(LIST_LENGTH, differences.shape[1])
    gains = np.fmax(differences, 0)  # which also turns NaN into 0
    gains = gains[gains.any(axis=1)]
    indices = np.argpartition(gains, -count, axis=1)[:, -count:]
    largest = np.take_along_axis(gains, indices, axis=1)
    ranks = np.argsort(-largest, axis=1).argsort(axis=1)
    return ranks[largest > 0], indices[largest > 0]
