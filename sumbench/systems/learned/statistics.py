"""How often the training sources and references contain each n-gram."""

from collections.abc import Sequence
from functools import cached_property

import cython
import numpy as np
from cython.cimports.sumbench.systems.learned.views import Int32MatrixView
from cython.cimports.sumbench.utils.views import IntView
from numpy.typing import NDArray

from sumbench.systems.learned.ngrams import Ngrams, count_keys
from sumbench.utils.arrays import Floats, Ints

COLUMNS = (
    "sources",  # examples with the n-gram in the source
    "references",  # examples with it in a reference
    "both",
    "occurrences",  # in sources
    "matches",  # occurrences that a reference matches
    "expected",  # `both`, had it been matched as often as equally frequent n-grams of its source
    "salience",  # the sum over sources of its sentences' overlap, relative to the source's mean
)
EXPECTED_SCALE, SALIENCE_SCALE = 32, 4  # the last two columns are fixed-point
Counts = NDArray[np.int32]

_MAX_COUNTED_NGRAMS = 1_000_000  # per counter; past it the rarest n-grams are dropped
_MAX_PENDING_ROWS = 1_000_000
_MAX_KEPT_NGRAMS = 300_000
_MIN_DOCUMENT_FREQUENCY = 3
_MAX_SALIENCE = 8


class Statistics:
    """A row of `COLUMNS` for each of the ascending 32-bit `keys`."""

    def __init__(self, keys: Ints, counts: Counts, example_count: int) -> None:
        self.keys, self.counts, self.example_count = keys, counts, example_count

    @property
    def document_frequencies(self) -> Counts:
        return self.counts[:, 0] + self.counts[:, 1]

    @cached_property
    def _index(self) -> tuple[int, Ints]:
        """A shift, and the first row for each value of `key >> shift`. Keys are uniform hashes."""
        bits = len(self.keys).bit_length()
        bucket_sizes = np.bincount(self.keys >> (32 - bits), minlength=1 << bits)
        return 32 - bits, np.append(0, bucket_sizes.cumsum())

    def look_up(self, query_keys: Ints) -> Counts:
        """Return a row for each key, all zeros if the key is unknown."""
        queries: IntView = query_keys
        keys: IntView = self.keys
        counts: Int32MatrixView = self.counts
        shift: cython.int = self._index[0]
        bucket_starts: IntView = self._index[1]
        result = np.zeros((len(queries), len(COLUMNS)), np.int32)
        found_counts: Int32MatrixView = result
        # Separate passes let the processor overlap the cache misses of many keys.
        rows: IntView = np.empty(len(queries), np.int64)
        for index in range(len(queries)):
            rows[index] = bucket_starts[queries[index] >> shift]
        for index in range(len(queries)):
            row = rows[index]
            while row < len(keys) and keys[row] < queries[index]:
                row += 1
            rows[index] = row if row < len(keys) and keys[row] == queries[index] else -1
        for index in range(len(queries)):
            if rows[index] >= 0:
                for column in range(counts.shape[1]):
                    found_counts[index, column] = counts[rows[index], column]
        return result

    def prune(
        self, max_count: int = _MAX_KEPT_NGRAMS, min_frequency: int = _MIN_DOCUMENT_FREQUENCY
    ) -> Statistics:
        """Keep at most `max_count` n-grams, each in at least `min_frequency` documents."""
        frequencies = self.document_frequencies
        if len(frequencies) > max_count:
            cutoff = np.partition(frequencies, -max_count - 1)[-max_count - 1]
            min_frequency = max(min_frequency, int(cutoff) + 1)
        is_kept = frequencies >= min_frequency
        return Statistics(self.keys[is_kept], self.counts[is_kept], self.example_count)

    def subtract(self, part: Statistics) -> Statistics:
        """Remove `part` and prune again, so that not even an n-gram's presence leaks from it."""
        counts = self.counts - part.look_up(self.keys)
        remainder = Statistics(self.keys, counts, self.example_count - part.example_count)
        min_frequency = int(self.document_frequencies.min()) if len(self.keys) else 0
        return remainder.prune(min_frequency=min_frequency)


EMPTY_STATISTICS = Statistics(np.zeros(0, np.int64), np.zeros((0, len(COLUMNS)), np.int32), 0)


def merge_statistics(parts: Sequence[Statistics]) -> Statistics:
    """Add up `parts`, whose keys may be unsorted and may repeat."""
    all_keys = np.concatenate([part.keys for part in parts])
    # Sorting values with the row in their low bits is several times faster than `argsort`.
    entries: IntView = np.sort(all_keys << 31 | np.arange(len(all_keys)))
    counts: Int32MatrixView = np.concatenate([part.counts for part in parts])
    merged_keys = np.empty(len(entries), np.int64)
    merged_counts = np.zeros((len(entries), len(COLUMNS)), np.int32)
    keys: IntView = merged_keys
    totals: Int32MatrixView = merged_counts
    size: cython.Py_ssize_t = 0
    for index in range(len(entries)):
        if size == 0 or keys[size - 1] != entries[index] >> 31:
            keys[size] = entries[index] >> 31
            size += 1
        for column in range(counts.shape[1]):
            totals[size - 1, column] += counts[entries[index] & 0x7FFFFFFF, column]
    example_count = sum([part.example_count for part in parts])
    return Statistics(merged_keys[:size], merged_counts[:size], example_count)


def _compute_match_rates(ngrams: Ngrams, is_matched: Floats) -> Floats:
    """Per n-gram: the fraction matched among those of its order and its octave of frequency."""
    groups = 2 * np.frexp(ngrams.counts)[1] + (np.arange(len(ngrams)) >= ngrams.unigram_count)
    return np.bincount(groups, is_matched)[groups] / np.bincount(groups)[groups]


def _compute_salience(ngrams: Ngrams, is_matched: Floats) -> Floats:
    """Per n-gram: the mean bigram precision of its sentences, relative to the whole source's."""
    cluster, bigrams = ngrams.cluster, ngrams.token_bigrams
    matches = np.bincount(cluster.token_sentences, is_matched[bigrams] * (bigrams >= 0))
    expected = cluster.token_counts * (matches.sum() / len(bigrams))
    ratios = ((matches + 0.5) / (expected + 0.5)).clip(max=_MAX_SALIENCE)
    occurrence_ratios = ratios[cluster.token_sentences[ngrams.occurrence_tokens]]
    return np.bincount(ngrams.occurrence_ngrams, occurrence_ratios) / ngrams.counts


class StatisticsCounter:
    """Accumulates the statistics of examples in bounded memory."""

    def __init__(self, rng: np.random.Generator) -> None:
        self._parts, self._pending_rows, self._rng = [EMPTY_STATISTICS], 0, rng

    def add(self, ngrams: Ngrams, reference_keys: Sequence[Ints]) -> None:
        reference_counts = np.max([count_keys(keys, ngrams.keys) for keys in reference_keys], 0)
        is_matched = (reference_counts > 0).astype(float)
        distinct_keys = np.unique(np.concatenate(reference_keys))
        counts = np.zeros((len(ngrams) + len(distinct_keys), len(COLUMNS)), np.int32)
        counts[len(ngrams) :, 1] = 1
        source = counts[: len(ngrams)]
        source[:, 0], source[:, 2] = 1, is_matched
        source[:, 3], source[:, 4] = ngrams.counts, np.minimum(ngrams.counts, reference_counts)
        noise = self._rng.random(len(ngrams))  # stochastic rounding keeps small rates unbiased
        source[:, 5] = EXPECTED_SCALE * _compute_match_rates(ngrams, is_matched) + noise
        source[:, 6] = SALIENCE_SCALE * _compute_salience(ngrams, is_matched) + noise
        self._parts.append(Statistics(np.concatenate([ngrams.keys, distinct_keys]), counts, 1))
        self._pending_rows += len(counts)
        if self._pending_rows > _MAX_PENDING_ROWS:
            self.compute_total()

    def compute_total(self) -> Statistics:
        total = merge_statistics(self._parts).prune(_MAX_COUNTED_NGRAMS, 1)
        self._parts, self._pending_rows = [total], 0
        return total
