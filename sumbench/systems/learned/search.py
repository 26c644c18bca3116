"""Searches for the sentences with the highest expected F: greedily, then by local exchanges.

The unit of selection is a span: a candidate sentence and the preceding ones that it depends on.
"""

from typing import NamedTuple

import cython
import numpy as np
from cython.cimports.libc.math import INFINITY
from cython.cimports.sumbench.utils.views import BoolView, FloatView, IntView

from sumbench.systems.learned.ngrams import Ngrams
from sumbench.utils.arrays import Bools, Floats, Ints

# Values are fixed-point, so that sums can be undone exactly and do not vary by machine.
_VALUE_SCALE = cython.declare(cython.double, 100_000)
_MIN_SHARED_TERMS = cython.declare(cython.int, 3)  # of near-duplicates
# These bound the running time. A longer dependency chain can still be selected in several spans.
_MAX_SPAN_SENTENCES = cython.declare(cython.int, 8)
_MAX_EXCHANGE_SENTENCES = cython.declare(cython.int, 40)
_MAX_RESTART_SENTENCES = cython.declare(cython.int, 5)
_EXCHANGE_ROUNDS = cython.declare(cython.int, 2)


class Names(NamedTuple):
    """The occurrences of names that need an introduction, in source order."""

    terms: Ints
    is_introduction: Bools  # whether the term ends a full name here, or stands alone
    starts: Ints  # per sentence, and one more: the index of its first occurrence


class Objective(NamedTuple):
    """Maximizes the expected matches, less penalties, over total cost plus `reference_length`."""

    probabilities: Floats  # per n-gram occurrence: that the reference matches it
    bigram_weight: float
    names: Names
    name_penalty: float  # in matched unigrams, for each name that is used but not introduced
    costs: Ints  # per sentence, in tokens
    reference_length: float  # expected, in tokens


class Constraints(NamedTuple):
    """Which summaries are feasible. Arrays have one entry per sentence."""

    sizes: Ints  # in the unit of the budget
    min_size: int  # the summary is filled to this size even if that lowers F
    max_size: int
    is_candidate: Bools  # whether a span may end here
    needs_previous: Bools
    is_lead: Bools  # the summary must contain one of these, if there is any
    duplicate_ids: Ints  # equal for sentences that exclude each other
    # Near-duplicates share this fraction of the shorter one's content terms: the first value
    # applies within an article, and the second across articles.
    max_overlaps: tuple[float, float]


@cython.final
@cython.cclass
class _Overlap:
    """The expected clipped overlap of a set of sentences with the reference."""

    value: cython.longlong
    is_selected: BoolView
    token_starts: IntView
    unigrams: IntView
    bigrams: IntView
    # Per token: the earlier occurrences of its unigram and of its bigram in its sentence.
    unigram_ranks: IntView
    bigram_ranks: IntView
    occurrence_values: IntView
    next_occurrences: IntView  # per n-gram: its first unmatched occurrence
    name_terms: IntView
    name_starts: IntView
    is_introduction: BoolView
    use_counts: IntView
    introduction_counts: IntView
    name_penalty: cython.longlong

    def __init__(self, ngrams: Ngrams, objective: Objective) -> None:
        self.value = 0
        self.is_selected = np.zeros(len(ngrams.cluster), np.bool_)
        self.token_starts = ngrams.cluster.token_starts
        self.unigrams, self.bigrams = ngrams.cluster.terms, ngrams.token_bigrams
        self.next_occurrences = ngrams.occurrence_starts.copy()
        self.name_terms, self.is_introduction, self.name_starts = objective.names
        self.use_counts, self.introduction_counts = np.zeros((2, ngrams.unigram_count), np.int64)
        self.name_penalty = int(objective.name_penalty * _VALUE_SCALE)

        probabilities: FloatView = objective.probabilities
        if len(probabilities) != len(ngrams.occurrence_tokens):
            raise ValueError("probabilities must have one entry per n-gram occurrence")
        self.occurrence_values = np.empty(len(probabilities), np.int64)
        bigram_weight: cython.double = objective.bigram_weight
        for index in range(len(probabilities)):
            weight = 1.0 if index < len(self.unigrams) else bigram_weight
            scaled = probabilities[index] * weight * _VALUE_SCALE
            self.occurrence_values[index] = cython.cast(cython.longlong, scaled + 0.5)

        self.unigram_ranks, self.bigram_ranks = np.empty((2, len(self.unigrams)), np.int64)
        counts: IntView = np.zeros(len(ngrams), np.int64)
        for sentence in range(len(self.is_selected)):
            first, last = self.token_starts[sentence], self.token_starts[sentence + 1] - 1
            for token in range(first, last):
                self.unigram_ranks[token] = counts[self.unigrams[token]]
                self.bigram_ranks[token] = counts[self.bigrams[token]]
                counts[self.unigrams[token]] += 1
                counts[self.bigrams[token]] += 1
            self.unigram_ranks[last] = counts[self.unigrams[last]]
            for token in range(first, last):
                counts[self.unigrams[token]] = counts[self.bigrams[token]] = 0

    @cython.cfunc
    def _update_names(self, sentence: cython.Py_ssize_t, step: cython.int) -> cython.longlong:
        """Add or remove the names of `sentence`, and return the change in the penalty."""
        change: cython.longlong = 0
        for index in range(self.name_starts[sentence], self.name_starts[sentence + 1]):
            term = self.name_terms[index]
            change -= self.use_counts[term] > 0 and self.introduction_counts[term] == 0
            if self.is_introduction[index]:
                self.introduction_counts[term] += step
            else:
                self.use_counts[term] += step
            change += self.use_counts[term] > 0 and self.introduction_counts[term] == 0
        return change * self.name_penalty

    @cython.cfunc
    def _sum_next_values(self, sentence: cython.Py_ssize_t) -> cython.longlong:
        """Return the value of the occurrences that `sentence` would match if it were added."""
        first, last = self.token_starts[sentence], self.token_starts[sentence + 1] - 1
        unigram = self.next_occurrences[self.unigrams[last]] + self.unigram_ranks[last]
        total = self.occurrence_values[unigram]
        for token in range(first, last):
            unigram = self.next_occurrences[self.unigrams[token]] + self.unigram_ranks[token]
            bigram = self.next_occurrences[self.bigrams[token]] + self.bigram_ranks[token]
            total += self.occurrence_values[unigram] + self.occurrence_values[bigram]
        return total

    @cython.cfunc
    @cython.exceptval(check=False)
    def _advance(self, sentence: cython.Py_ssize_t, step: cython.int) -> cython.void:
        first, last = self.token_starts[sentence], self.token_starts[sentence + 1] - 1
        self.next_occurrences[self.unigrams[last]] += step
        for token in range(first, last):
            self.next_occurrences[self.unigrams[token]] += step
            self.next_occurrences[self.bigrams[token]] += step
        self.is_selected[sentence] = step > 0

    @cython.cfunc
    @cython.exceptval(check=False)
    def add(self, sentence: cython.Py_ssize_t) -> cython.void:
        self.value += self._sum_next_values(sentence) - self._update_names(sentence, 1)
        self._advance(sentence, 1)

    @cython.cfunc
    @cython.exceptval(check=False)
    def remove(self, sentence: cython.Py_ssize_t) -> cython.void:
        self._advance(sentence, -1)
        self.value -= self._sum_next_values(sentence) + self._update_names(sentence, -1)

    @cython.cfunc
    def compute_gain(self, first: cython.Py_ssize_t, last: cython.Py_ssize_t) -> cython.longlong:
        """Return the value that the unselected sentences `first` to `last` would add."""
        previous_value = self.value
        for sentence in range(first, last):
            self.add(sentence)
        gain = self.value - previous_value + self._sum_next_values(last)
        gain -= self._update_names(last, 1)
        self._update_names(last, -1)
        for sentence in range(first, last):
            self._advance(sentence, -1)
            self._update_names(sentence, -1)
        self.value = previous_value
        return gain


@cython.final
@cython.cclass
class Search:
    """A summary that each call of `extend` adds to."""

    overlap: _Overlap
    is_selected: BoolView
    size: cython.longlong
    cost: cython.longlong
    reference_length: cython.double
    articles: IntView
    # Prefix sums by sentence.
    cumulative_sizes: IntView
    cumulative_costs: IntView
    # Each sentence's distinct content terms, as CSR arrays.
    terms: IntView
    term_starts: IntView
    term_marks: IntView  # per term: the last sentence that was found to contain it

    min_size: cython.longlong
    max_size: cython.longlong
    is_candidate: BoolView
    needs_previous: BoolView
    is_lead: BoolView
    duplicate_ids: IntView
    max_overlap_within: cython.double
    max_overlap_across: cython.double

    # Gains fall as the summary grows, so an earlier gain is an upper bound (lazy greedy).
    initial_gains: IntView
    cached_gains: IntView
    cached_span_starts: IntView
    open_sentences: IntView
    was_selected: BoolView

    def __init__(self, ngrams: Ngrams, objective: Objective) -> None:
        self.overlap = _Overlap(ngrams, objective)
        self.is_selected = self.overlap.is_selected
        self.reference_length = objective.reference_length
        self.articles = ngrams.cluster.articles
        self.was_selected = np.empty(len(self.articles), np.bool_)
        self.cumulative_costs = _accumulate(objective.costs)
        _, self.terms, self.term_starts, _ = ngrams.cluster.counts
        self.term_marks = np.full(ngrams.unigram_count, -1, np.int64)
        tables = np.empty((4, len(self.is_selected)), np.int64)
        self.initial_gains, self.cached_gains, self.cached_span_starts, self.open_sentences = tables

    def get_indices(self) -> list[int]:
        return [index for index in range(len(self.is_selected)) if self.is_selected[index]]

    def get_size(self) -> int:
        return self.size

    def extend(self, constraints: Constraints) -> Floats:
        """Add sentences, and return each sentence's gain per token before the call.

        Sentences that are already selected stay, so only an empty summary gets exchanges.
        """
        self.cumulative_sizes = _accumulate(constraints.sizes)
        self.min_size, self.max_size = constraints.min_size, constraints.max_size
        self.is_candidate, self.is_lead = constraints.is_candidate, constraints.is_lead
        self.needs_previous = constraints.needs_previous
        self.duplicate_ids = constraints.duplicate_ids
        self.max_overlap_within, self.max_overlap_across = constraints.max_overlaps
        result = np.empty(len(self.is_selected))
        rates: FloatView = result
        for index in range(len(rates)):
            gain = 0 if self.is_selected[index] else self.overlap.compute_gain(index, index)
            cost = self.cumulative_costs[index + 1] - self.cumulative_costs[index]
            self.initial_gains[index], rates[index] = gain, gain / (_VALUE_SCALE * cost)
        was_empty: cython.bint = self.size == 0
        self.overlap.value = 0  # F is measured on the sentences that this call adds
        self._fill(-1, False)
        if was_empty and len(self.get_indices()) <= _MAX_EXCHANGE_SENTENCES:
            self._exchange(False)
            # Ranking by gain per token overlooks a long sentence that fills a short budget.
            if len(self.get_indices()) <= _MAX_RESTART_SENTENCES:
                self._replace(0, len(rates), -1, True)
                self._exchange(True)
        return result

    @cython.cfunc
    @cython.exceptval(check=False)
    def _set_selected(self, sentence: cython.Py_ssize_t, selected: cython.bint) -> cython.void:
        if selected:
            self.overlap.add(sentence)
        else:
            self.overlap.remove(sentence)
        sign = 1 if selected else -1
        self.size += sign * (self.cumulative_sizes[sentence + 1] - self.cumulative_sizes[sentence])
        self.cost += sign * (self.cumulative_costs[sentence + 1] - self.cumulative_costs[sentence])

    @cython.cfunc
    def _compute_score(self) -> cython.double:
        """Return half of the expected F, in fixed-point units."""
        return self.overlap.value / (self.cost + self.reference_length)

    @cython.cfunc
    def _has_duplicate(self, first: cython.Py_ssize_t, last: cython.Py_ssize_t) -> cython.bint:
        """Whether a sentence of the span duplicates a selected one or an earlier one in it."""
        for sentence in range(first, last + 1):
            start, end = self.term_starts[sentence], self.term_starts[sentence + 1]
            for index in range(start, end):
                self.term_marks[self.terms[index]] = sentence
            for other in range(len(self.is_selected)):
                if not (self.is_selected[other] or first <= other < sentence):
                    continue
                if self.duplicate_ids[other] == self.duplicate_ids[sentence]:
                    return True
                shared_count: cython.int = 0
                for index in range(self.term_starts[other], self.term_starts[other + 1]):
                    shared_count += self.term_marks[self.terms[index]] == sentence
                shorter = min(self.term_starts[other + 1] - self.term_starts[other], end - start)
                fraction = self.max_overlap_across
                if self.articles[other] == self.articles[sentence]:
                    fraction = self.max_overlap_within
                if shared_count >= max(fraction * shorter, _MIN_SHARED_TERMS):
                    return True
        return False

    @cython.cfunc
    def _find_span_start(self, last: cython.Py_ssize_t) -> cython.Py_ssize_t:
        """Return the first sentence of the span that ends at `last`, or -1 if it is too long."""
        first = last
        while self.needs_previous[first] and not self.is_selected[first - 1]:
            first -= 1
            if last - first == _MAX_SPAN_SENTENCES:
                return -1
        return first

    @cython.cfunc
    def _fill(self, excluded: cython.Py_ssize_t, by_score: cython.bint) -> cython.bint:
        """Add spans without the sentence `excluded` greedily. False if no lead sentence fits.

        Spans are ranked by gain per token, or with `by_score` by the F that results.
        """
        open_count: cython.Py_ssize_t = 0
        lead_count = selected_lead_count = 0
        for index in range(len(self.is_selected)):
            lead_count += self.is_lead[index]
            selected_lead_count += self.is_lead[index] & self.is_selected[index]
            self.cached_span_starts[index] = index
            self.cached_gains[index] = self.initial_gains[index]
            self.open_sentences[open_count] = index
            open_count += self.is_candidate[index]
        needs_lead: cython.bint = lead_count > 0 and selected_lead_count == 0

        rejected: cython.Py_ssize_t = -1
        while True:
            # F is twice the overlap over both lengths, so a span of a lower rate would reduce it.
            best_rate = self._compute_score() if self.size >= self.min_size else -INFINITY
            best: cython.Py_ssize_t = -1
            base_value: cython.longlong = self.overlap.value if by_score else 0
            base_cost: cython.double = self.cost + self.reference_length if by_score else 0.0
            remaining_size = self.max_size - self.size
            previous_count, open_count = open_count, 0
            for index in range(previous_count):
                last = self.open_sentences[index]
                end_size = self.cumulative_sizes[last + 1]
                if end_size - self.cumulative_sizes[last] > remaining_size:
                    continue
                if self.is_selected[last] or last == rejected:
                    continue
                self.open_sentences[open_count] = last
                open_count += 1
                if needs_lead and not self.is_lead[last]:
                    continue
                first = self._find_span_start(last)
                if first < 0 or first <= excluded <= last:
                    continue
                if end_size - self.cumulative_sizes[first] > remaining_size:
                    continue
                cost = base_cost + self.cumulative_costs[last + 1] - self.cumulative_costs[first]
                bound = self.cached_gains[last]
                if self.cached_span_starts[last] != first:
                    bound = 0
                    for sentence in range(first, last + 1):
                        bound += self.initial_gains[sentence]
                if (base_value + bound) / cost > best_rate:
                    self.cached_span_starts[last] = first
                    self.cached_gains[last] = self.overlap.compute_gain(first, last)
                    rate: cython.double = (base_value + self.cached_gains[last]) / cost
                    if rate > best_rate:
                        best, best_rate = last, rate
            if best < 0:
                return not needs_lead
            if self._has_duplicate(self.cached_span_starts[best], best):
                rejected = best
            else:
                for sentence in range(self.cached_span_starts[best], best + 1):
                    self._set_selected(sentence, True)
                needs_lead = False

    @cython.cfunc
    def _replace(
        self,
        first: cython.Py_ssize_t,
        end: cython.Py_ssize_t,
        excluded: cython.Py_ssize_t,
        by_score: cython.bint,
    ) -> cython.bint:
        """Deselect the sentences `first` to `end` and refill. Undo that unless it improves F."""
        self.was_selected[:] = self.is_selected
        old_size, old_score = min(self.size, self.min_size), self._compute_score()
        for index in range(first, end):
            if self.is_selected[index]:
                self._set_selected(index, False)
        if self._fill(excluded, by_score):
            new_size, new_score = min(self.size, self.min_size), self._compute_score()
            if new_size > old_size or (new_size == old_size and new_score > old_score):
                return True
        for index in range(len(self.is_selected)):
            if self.is_selected[index] != self.was_selected[index]:
                self._set_selected(index, self.was_selected[index])
        return False

    @cython.cfunc
    def _exchange(self, by_score: cython.bint) -> cython.void:
        """Try to replace each selected passage and its dependents in turn."""
        count = len(self.is_selected)
        last_change: cython.Py_ssize_t = -1
        for turn in range(_EXCHANGE_ROUNDS * count):
            if turn > last_change + count:
                break  # every exchange has been tried on this summary
            first = turn % count
            if not self.is_selected[first]:
                continue
            if self.needs_previous[first] and not self.is_candidate[first - 1]:
                continue  # inside a passage
            end = first + 1
            while end < count and self.is_selected[end] and self.needs_previous[end]:
                end += 1
            if self._replace(first, end, first, by_score):
                last_change = turn


@cython.cfunc
def _accumulate(values: IntView) -> IntView:
    """Return the prefix sums of `values`, starting with 0."""
    totals: IntView = np.zeros(len(values) + 1, np.int64)
    for index in range(len(values)):
        totals[index + 1] = totals[index] + values[index]
    return totals
