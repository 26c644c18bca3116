"""Clipped n-gram overlap: a candidate's n-gram matches at most as often as the reference has it.

Text t is `ids[offsets[t]:offsets[t + 1]]`. Pair p compares the texts `references[p]` and
`candidates[p]`. Consecutive pairs with the same reference share its preprocessing.
"""

import cython
import numpy as np
from cython.cimports.sumbench.text.hash_table import HashTable
from cython.cimports.sumbench.utils.views import BoolView, Int32View, IntView

from sumbench.utils.arrays import Ints


def count_unigram_matches(
    ids: IntView,
    starts: IntView,
    ends: IntView,
    references: IntView,
    candidates: IntView,
    vocabulary_size: int,
) -> Ints:
    """Return the overlap of each pair, where text t is `ids[starts[t]:ends[t]]`."""
    result = np.empty(len(references), np.int64)
    matches: IntView = result
    counts: Int32View = np.zeros(vocabulary_size, np.int32)
    start: cython.Py_ssize_t = 0
    end: cython.Py_ssize_t = 0
    for pair in range(len(references)):
        if pair == 0 or references[pair] != references[pair - 1]:
            for index in range(start, end):
                counts[ids[index]] = 0
            start, end = starts[references[pair]], ends[references[pair]]
            for index in range(start, end):
                counts[ids[index]] += 1
        candidate = candidates[pair]
        matches[pair] = _count_clipped(ids, starts[candidate], ends[candidate], counts)
    return result


def count_bigram_matches(
    ids: IntView,
    offsets: IntView,
    references: IntView,
    candidates: IntView,
    vocabulary_size: int,
    max_distance: cython.Py_ssize_t,
) -> Ints:
    """Return each pair's overlap of ordered token pairs that are at most `max_distance` apart."""
    result = np.empty(len(references), np.int64)
    matches: IntView = result
    capacity = max_distance * _get_max_length(offsets) + 1
    is_in_reference: BoolView = np.zeros(vocabulary_size, np.bool_)
    table = HashTable(0)
    # Indexed by a bigram's id plus 1. Entry 0 stays 0, for bigrams that are not in the table.
    counts: Int32View = np.zeros(capacity, np.int32)
    items: IntView = np.empty(capacity, np.int64)
    start: cython.Py_ssize_t = 0
    end: cython.Py_ssize_t = 0
    for pair in range(len(references)):
        if pair == 0 or references[pair] != references[pair - 1]:
            for index in range(start, end):
                is_in_reference[ids[index]] = False
            for index in range(table.size + 1):
                counts[index] = 0
            start, end = offsets[references[pair]], offsets[references[pair] + 1]
            for index in range(start, end):
                is_in_reference[ids[index]] = True
            table.clear(max_distance * (end - start))
            for distance in range(1, max_distance + 1):
                for index in range(start, end - distance):
                    counts[table.add(_pack_bigram(ids[index], ids[index + distance])) + 1] += 1

        item_count: cython.Py_ssize_t = 0
        candidate = candidates[pair]
        for distance in range(1, max_distance + 1):
            for index in range(offsets[candidate], offsets[candidate + 1] - distance):
                # Kept only if the reference has both tokens, which avoids a branch.
                left, right = ids[index], ids[index + distance]
                items[item_count] = _pack_bigram(left, right)
                item_count += is_in_reference[left] & is_in_reference[right]
        for index in range(item_count):
            items[index] = table.find(items[index]) + 1
        matches[pair] = _count_clipped(items, 0, item_count, counts)
    return result


def count_repeated_bigrams(ids: IntView, offsets: IntView, texts: IntView) -> Ints:
    """Return, for each index in `texts`, how many bigrams equal an earlier one of that text."""
    result = np.empty(len(texts), np.int64)
    repeat_counts: IntView = result
    table = HashTable(0)
    for position in range(len(texts)):
        start = offsets[texts[position]]
        bigram_count = max(offsets[texts[position] + 1] - start - 1, 0)
        table.clear(bigram_count)
        for index in range(start, start + bigram_count):
            table.add(_pack_bigram(ids[index], ids[index + 1]))
        repeat_counts[position] = bigram_count - table.size
    return result


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _pack_bigram(left: cython.longlong, right: cython.longlong) -> cython.longlong:
    return left << 32 | right


@cython.cfunc
def _get_max_length(offsets: IntView) -> cython.Py_ssize_t:
    max_length: cython.Py_ssize_t = 0
    for text in range(len(offsets) - 1):
        max_length = max(max_length, offsets[text + 1] - offsets[text])
    return max_length


@cython.cfunc
def _count_clipped(
    items: IntView, start: cython.Py_ssize_t, end: cython.Py_ssize_t, counts: Int32View
) -> cython.Py_ssize_t:
    """Count `items[start:end]`, each item at most `counts[item]` times. `counts` is restored."""
    match_count: cython.Py_ssize_t = 0
    for index in range(start, end):
        match_count += counts[items[index]] > 0
        counts[items[index]] -= 1
    for index in range(start, end):
        counts[items[index]] += 1
    return match_count
