"""Enforces a budget, skips duplicates, breaks ties and orders a summary, for every method."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import cython
import numpy as np
from cython.cimports.libc.math import INFINITY, fabs
from cython.cimports.sumbench.utils.views import BoolView, FloatView, IntView
from numpy.typing import ArrayLike

from sumbench.settings import Budget
from sumbench.text.cluster import Cluster
from sumbench.text.tokenization.words import truncate_words
from sumbench.utils.arrays import Bools, Floats

# After a sentence has exceeded the word budget, shorter ones than this are excluded: they would
# fill the remainder with fragments such as "Photo: AP".
MIN_FILLER_WORDS = 6
# Scores within this relative distance are tied, so machine-dependent rounding has no effect.
_TIE_TOLERANCE = cython.declare(cython.double, 1e-9)


@dataclass(frozen=True)
class Summary:
    """Selected sentences, each with its score and its index in the source.

    They are in source order, unless the method has set `Selection.first_articles`.
    """

    sentences: list[str]
    scores: list[float]
    indices: list[int]

    @property
    def text(self) -> str:
        """One sentence per line."""
        return "\n".join(self.sentences)


def compute_sentence_limit(cluster: Cluster, budget: Budget) -> int:
    """Return the maximum number of sentences of `cluster` that `budget` permits."""
    if budget.unit == "sentences":
        return min(int(budget.amount), len(cluster))
    if budget.unit == "words" or not len(cluster):
        return len(cluster)
    longest_article = np.bincount(cluster.articles, list(map(len, cluster.sentences))).argmax()
    sentence_count = np.count_nonzero(cluster.articles == longest_article)
    return max(1, int(sentence_count * budget.amount + _TIE_TOLERANCE))


@cython.final
@cython.cclass
class Selection:
    """A summary under construction. A method supplies scores, and this class selects."""

    # Per sentence: whether it can still be selected. A method may clear entries in place.
    allowed = cython.declare(object, visibility="readonly")
    # The selected sentences, in order of selection.
    indices = cython.declare(list, visibility="readonly")
    sentences_left = cython.declare(cython.Py_ssize_t, visibility="readonly")
    keep_repeats = cython.declare(cython.bint, visibility="readonly")
    # These articles come first in the summary, in this order.
    first_articles = cython.declare(object, visibility="public")

    _cluster: Cluster
    _budget: Budget
    _allowed: BoolView
    _lengths: IntView
    _first_occurrences: IntView
    _selected_scores: dict[int, float]
    _selected_first_occurrences: set[int]
    _words_left: cython.longlong  # -1 unless the budget is in words
    _first_overflow: tuple[int, float] | None  # index and score of the first sentence too long

    def __init__(self, cluster: Cluster, budget: Budget, keep_repeats: bool = False) -> None:
        self._lengths = cluster.lengths
        allowed: Bools = np.empty(len(self._lengths), np.bool_)
        self.allowed = self._allowed = allowed
        self._allowed[:] = True
        self.indices = []
        self.sentences_left = compute_sentence_limit(cluster, budget)
        self.keep_repeats = keep_repeats
        self.first_articles = ()
        self._cluster, self._budget = cluster, budget
        self._first_occurrences = cluster.first_occurrences
        self._selected_scores, self._selected_first_occurrences = {}, set()
        self._words_left = int(budget.amount) if budget.unit == "words" else -1
        self._first_overflow = None

    @property
    def words_left(self) -> int | None:
        """The remaining word budget, or None if the budget is not in words."""
        return self._words_left if self._words_left >= 0 else None

    @property
    def is_open(self) -> bool:
        """Whether another sentence may be selected."""
        return self.sentences_left > 0

    @property
    def is_empty(self) -> bool:
        return not self.indices

    def offer_best(self, scores: ArrayLike) -> int | None:
        """Try only the best allowed sentence, and return its index if it is selected.

        A duplicate or a sentence that exceeds the budget is rejected and no longer allowed.
        """
        values = self._validate_scores(scores)
        index = self._find_best(values)
        return index if index >= 0 and self._try_add(index, values[index]) else None

    def take_best(self, scores: ArrayLike, above: float | None = None) -> int | None:
        """Select the best sentence that is not rejected, and return its index.

        Return None if the summary is full, or if no allowed score is greater than `above`.
        """
        index = self._add_best(self._validate_scores(scores), above)
        return index if index >= 0 else None

    def fill(self, scores: ArrayLike, above: float | None = None) -> None:
        """Repeat `take_best` until it returns None."""
        values = self._validate_scores(scores)
        while self._add_best(values, above) >= 0:
            pass

    def take_group(self, indices: Sequence[int], scores: Sequence[float]) -> bool:
        """Select all of `indices`, or none if one is rejected. Return whether they were added."""
        trial: Selection = self.copy()
        valid_indices = range(len(self._allowed))
        for item, score in zip(indices, scores, strict=True):
            index: cython.Py_ssize_t = valid_indices[item]
            if not (trial.is_open and trial._allowed[index] and trial._try_add(index, score)):
                return False
        self.adopt(trial)
        return True

    def copy(self) -> Selection:
        """Return an independent selection in the same state."""
        trial = Selection(self._cluster, self._budget, self.keep_repeats)
        trial.adopt(self)
        return trial

    def adopt(self, other: Selection) -> None:
        """Replace the state with that of `other`, a selection from the same cluster."""
        if other._cluster is not self._cluster:
            raise ValueError("other must be a selection from the same cluster")
        self._allowed[:] = other._allowed
        self.indices = other.indices.copy()
        self.sentences_left = other.sentences_left
        self.first_articles = other.first_articles
        self._selected_scores = other._selected_scores.copy()
        self._selected_first_occurrences = other._selected_first_occurrences.copy()
        self._words_left = other._words_left
        self._first_overflow = other._first_overflow

    def summary(self) -> Summary:
        """Return the selected sentences or, if none fits, the truncated best one."""
        if not self.indices and self._first_overflow:
            index, score = self._first_overflow
            sentence = truncate_words(self._cluster.get_sentence(index), self._words_left)
            return Summary([sentence], [score], [index])
        indices = sorted(self.indices)
        if self.first_articles:
            ranks = {article: rank for rank, article in enumerate(self.first_articles)}
            articles = self._cluster.articles
            indices.sort(key=lambda index: ranks.get(articles.item(index), len(ranks)))
        scores = [self._selected_scores[index] for index in indices]
        return Summary(self._cluster.get_sentences(indices), scores, indices)

    @cython.cfunc
    def _validate_scores(self, scores: ArrayLike) -> FloatView:
        values = np.ascontiguousarray(scores, np.float64)
        if values.ndim != 1 or len(values) != len(self._allowed):
            raise ValueError(
                f"scores has shape {values.shape}, expected one score for each of "
                f"{len(self._allowed)} sentences"
            )
        return values if values.flags.writeable else values.copy()

    @cython.cfunc
    def _find_best(self, scores: FloatView) -> cython.Py_ssize_t:
        """Return the first allowed index with the maximum score, or close and return -1."""
        if self.sentences_left > 0:
            max_score = -INFINITY
            for index in range(len(scores)):
                if self._allowed[index] and scores[index] > max_score:
                    max_score = scores[index]
            margin = 0.0 if max_score == INFINITY else _TIE_TOLERANCE * fabs(max_score)
            for index in range(len(scores)):
                if self._allowed[index] and not scores[index] < max_score - margin:
                    return index
        self.sentences_left = 0
        return -1

    @cython.cfunc
    def _add_best(self, scores: FloatView, above: object) -> cython.Py_ssize_t:
        while True:
            index = self._find_best(scores)
            if index < 0 or (above is not None and scores[index] <= above):
                return -1
            if self._try_add(index, scores[index]):
                return index

    @cython.cfunc
    def _try_add(self, index: cython.Py_ssize_t, score: cython.double) -> cython.bint:
        self._allowed[index] = False
        first_occurrence = self._first_occurrences[index]
        if not self.keep_repeats and first_occurrence in self._selected_first_occurrences:
            for other in range(len(self._allowed)):
                self._allowed[other] &= self._first_occurrences[other] != first_occurrence
            return False
        if self._words_left >= 0 and not self._try_reserve_words(index, score):
            return False
        self.indices.append(index)
        self._selected_scores[index] = score
        self._selected_first_occurrences.add(first_occurrence)
        self.sentences_left -= 1
        return True

    @cython.cfunc
    def _try_reserve_words(self, index: cython.Py_ssize_t, score: cython.double) -> cython.bint:
        fits: cython.bint = self._lengths[index] <= self._words_left
        if fits:
            self._words_left -= self._lengths[index]
        elif self._first_overflow is None:
            self._first_overflow = (index, score)
        if self._first_overflow is not None:
            min_length: cython.longlong = MIN_FILLER_WORDS
            for other in range(len(self._allowed)):
                self._allowed[other] &= min_length <= self._lengths[other] <= self._words_left
        return fits


# What a method returns if its scores depend on the sentences selected so far.
Selector = Callable[[Selection], None]


def select_summary(
    cluster: Cluster, ranking: Floats | Selector, budget: Budget, keep_repeats: bool = False
) -> Summary:
    """Fill `budget` from a method's `ranking`: a score per sentence, or a selector."""
    selection = Selection(cluster, budget, keep_repeats)
    if callable(ranking):
        ranking(selection)
    else:
        selection.fill(ranking)
    return selection.summary()
