"""How much of a summary is copied from its source, and in fragments of what length."""

import math
from collections.abc import Sequence

import cython
import numpy as np
from cython.cimports.sumbench.utils.views import IntView

from sumbench.metrics.metric import Column, Metric, Scores, Summarized
from sumbench.text.hash_table import factorize
from sumbench.utils.arrays import Ints


class Copying(Metric):
    name = "copying"
    columns = (
        Column("novel1", "Novel 1", "Share of its words not in the source.", "neither", 100),
        Column("novel2", "Novel 2", "Share of its bigrams not in the source.", "neither", 100),
        Column("novel3", "Novel 3", "Share of its trigrams not in the source.", "neither", 100),
        Column("copied", "Copied", "Share of its words in copied fragments.", "neither", 100),
        Column("density", "Density", "Mean length of the fragment that a word is in.", "neither"),
        Column("compression", "Compression", "Words of source for each of its words.", "neither"),
    )
    needs = frozenset({"source"})

    def score(self, batch: Sequence[Summarized]) -> Scores:
        rows = []
        for example, outputs in batch:
            cluster = example.prepared()
            summaries = [cluster.lexicon.encode([output.text]).ids for output in outputs]
            rows += _measure_summaries(cluster.word_ids, summaries)
        return Scores({column.name: [row[column.name] for row in rows] for column in self.columns})


def copying() -> Metric:
    """How extractive a summary is: novel n-grams, copied fragments and compression.

    Paper: Grusky et al. 2018
    """
    return Copying()


def _measure_summaries(source: Ints, summaries: list[Ints]) -> list[dict[str, float]]:
    words = factorize(np.concatenate([source, *summaries]))
    unigrams = _NgramIndex(words, 1, len(source))
    bigrams = _NgramIndex(factorize(words << 32 | np.roll(words, -1)), 2, len(source))
    trigrams = _NgramIndex(factorize(bigrams.ids << 32 | np.roll(words, -2)), 3, len(source))
    rows, start = [], len(source)
    for summary in summaries:
        end = start + len(summary)
        copied_count, squared_lengths = _measure_fragments(unigrams, bigrams, start, end)
        word_count = len(summary) or math.nan
        rows.append(
            {
                "novel1": unigrams.compute_novel_fraction(start, end),
                "novel2": bigrams.compute_novel_fraction(start, end),
                "novel3": trigrams.compute_novel_fraction(start, end),
                "copied": copied_count / word_count,
                "density": squared_lengths / word_count,
                "compression": len(source) / word_count,
            }
        )
        start = end
    return rows


@cython.final
@cython.cclass
class _NgramIndex:
    """The n-grams of a source followed by its summaries, with their positions in the source."""

    ids: Ints  # of the n-gram that starts at each position
    source_length: cython.Py_ssize_t
    first_positions: IntView  # by id: its first position in the source, or -1
    next_positions: IntView  # by position in the source: the next one with the same id, or -1
    _order: cython.Py_ssize_t
    _last_summaries: IntView  # by id: the start of the last summary in which it was counted

    def __init__(
        self, ids: Ints, order: cython.Py_ssize_t, source_length: cython.Py_ssize_t
    ) -> None:
        self.ids, self._order, self.source_length = ids, order, source_length
        self.first_positions, self.next_positions, self._last_summaries = np.full((3, len(ids)), -1)
        view: IntView = ids
        for position in range(source_length - order, -1, -1):
            self.next_positions[position] = self.first_positions[view[position]]
            self.first_positions[view[position]] = position

    @cython.cfunc
    def compute_novel_fraction(self, start: cython.Py_ssize_t, end: cython.Py_ssize_t) -> float:
        """Return the fraction of the distinct n-grams in `start:end` that the source lacks."""
        ids: IntView = self.ids
        distinct_count: cython.double = 0
        novel_count: cython.double = 0
        for position in range(start, end - self._order + 1):
            if self._last_summaries[ids[position]] != start:
                self._last_summaries[ids[position]] = start
                distinct_count += 1
                novel_count += self.first_positions[ids[position]] < 0
        return novel_count / distinct_count if distinct_count else math.nan


@cython.cfunc
def _measure_fragments(
    unigrams: _NgramIndex, bigrams: _NgramIndex, start: cython.Py_ssize_t, end: cython.Py_ssize_t
) -> tuple[int, int]:
    """Return the sum of the lengths of a summary's extractive fragments, and of their squares.

    The paper scans the whole source for each fragment, but only the occurrences of the fragment's
    first bigram can affect the result.
    """
    words: IntView = unigrams.ids
    bigram_ids: IntView = bigrams.ids
    length_sum: cython.longlong = 0
    square_sum: cython.longlong = 0
    while start < end:
        best_length: cython.Py_ssize_t = unigrams.first_positions[words[start]] >= 0
        scan_position: cython.Py_ssize_t = 0  # the paper's scan resumes at the end of each match
        position = bigrams.first_positions[bigram_ids[start]] if start + 1 < end else -1
        while position >= 0:
            if position >= scan_position:
                length: cython.Py_ssize_t = 2
                max_length = min(end - start, unigrams.source_length - position)
                while length < max_length and words[start + length] == words[position + length]:
                    length += 1
                best_length, scan_position = max(best_length, length), position + length
            position = bigrams.next_positions[position]
        length_sum += best_length
        square_sum += best_length * best_length
        start += max(best_length, 1)
    return length_sum, square_sum
