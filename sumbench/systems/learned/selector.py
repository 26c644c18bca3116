"""Turns an estimate of the reference into a summary that is readable without its source."""

from typing import NamedTuple

import numpy as np

from sumbench.systems.extractive.selection import Selection, Selector
from sumbench.systems.learned.dialogue import adjust_for_dialogue
from sumbench.systems.learned.network import Estimator
from sumbench.systems.learned.readability import find_names, find_passages
from sumbench.systems.learned.search import Constraints, Objective, Search
from sumbench.systems.learned.source import Source
from sumbench.text.cluster import Cluster
from sumbench.text.context import find_dependent_sentences, find_leading_quotations
from sumbench.utils.arrays import Bools, Floats, Ints

_UNBOUNDED_LENGTH = 1e9  # against a reference this long, every match raises F
_WORDS_PER_SENTENCE = 20  # converts a sentence budget into a word budget
_SENTENCE_COST = 15  # extra tokens under a sentence budget, which favours complete statements
# A surname without its full name costs one matched word at this budget, and less below it.
_FULL_NAME_PENALTY_WORDS = 250
# The fractions of content terms that make near-duplicates: within an article, and across articles.
_MAX_OVERLAPS = (0.7, 0.5)
_MAX_LEAD_POSITION = 2
# Below these budgets a lead sentence is not required.
_MIN_LEAD_WORDS, _MIN_LEAD_SENTENCES = 100, 2


class _Limits(NamedTuple):
    sizes: Ints  # per sentence, in the unit of the budget
    min_size: int
    max_size: int


def _get_limits(cluster: Cluster, selection: Selection) -> _Limits:
    if (max_words := selection.words_left) is None:
        sentence_count = selection.sentences_left
        return _Limits(np.ones(len(cluster), np.int64), sentence_count, sentence_count)
    # A few unused words do not justify a caption or a near-duplicate. Half of the budget does.
    available_words = int(cluster.lengths.sum(where=~cluster.is_duplicate))
    return _Limits(cluster.lengths, (min(max_words, available_words) + 1) // 2, max_words)


def _find_leads(cluster: Cluster, may_lead: Bools, limits: _Limits) -> Bools:
    """Flag each article's first possible lead sentence, if it fits in half of the budget."""
    candidates = may_lead.nonzero()[0]
    articles = cluster.articles[candidates]
    firsts = candidates[articles.searchsorted(articles) == np.arange(len(articles))]
    firsts = firsts[limits.sizes[firsts] <= (limits.max_size + 1) // 2]
    early = firsts[cluster.positions[firsts] <= _MAX_LEAD_POSITION]
    is_lead = np.zeros(len(cluster), np.bool_)
    is_lead[early if len(early) else firsts] = True
    return is_lead


def _order_articles(
    cluster: Cluster, indices: list[int], is_lead: Bools, rates: Floats
) -> list[int]:
    """Sort articles by their lead sentence's rate, then by their first selected position."""
    firsts = {cluster.articles.item(index): index for index in reversed(indices)}

    def get_sort_key(article: int) -> tuple[float, ...]:
        first = firsts[article]
        lead_key = -rates.item(first) if is_lead.item(first) else np.inf
        return lead_key, cluster.positions.item(first), article

    return sorted(firsts, key=get_sort_key)


def build_selector(
    source: Source, estimator: Estimator, bigram_weight: float, fill: bool, context: bool
) -> Selector:
    """Build a selector that maximizes expected F. The last three are the methods' options."""
    cluster, typography = source.cluster, source.typography
    is_continuation, is_readable = find_passages(source)
    needs_previous = is_continuation
    if context:
        needs_previous = needs_previous | find_dependent_sentences(cluster, typography)
    # A candidate ends a passage, and every sentence of its dependency chain is readable.
    positions = np.arange(len(cluster))
    chain_starts = np.maximum.accumulate(positions * ~needs_previous)
    is_candidate = np.maximum.accumulate(np.where(is_readable, -1, positions)) < chain_starts
    is_candidate[:-1] &= ~is_continuation[1:]
    may_lead = is_candidate & ~(needs_previous | find_leading_quotations(typography))
    if source.is_technical or source.is_dialogue:  # the first sentence is not a summary
        may_lead[:] = False
    names = find_names(source)

    def select_sentences(selection: Selection) -> None:
        limits, has_word_budget = _get_limits(cluster, selection), selection.words_left is not None
        budget_words = limits.max_size * (1 if has_word_budget else _WORDS_PER_SENTENCE)
        probabilities, reference_length = estimator(budget_words)
        if source.is_dialogue:
            probabilities = adjust_for_dialogue(source, probabilities)
        costs = cluster.token_counts
        if not has_word_budget:
            costs, reference_length = costs + _SENTENCE_COST, budget_words
        elif fill:
            reference_length = _UNBOUNDED_LENGTH
        name_penalty = min(budget_words / _FULL_NAME_PENALTY_WORDS, 1) if context else 0
        search = Search(
            source.ngrams,
            Objective(probabilities, bigram_weight, names, name_penalty, costs, reference_length),
        )
        is_lead, no_sentences = _find_leads(cluster, may_lead, limits), np.zeros_like(may_lead)
        is_short = limits.max_size < (_MIN_LEAD_WORDS if has_word_budget else _MIN_LEAD_SENTENCES)
        constraints = Constraints(
            *limits,
            is_candidate=is_candidate,
            needs_previous=needs_previous,
            is_lead=no_sentences if is_short else is_lead,
            duplicate_ids=cluster.first_occurrences,
            max_overlaps=_MAX_OVERLAPS,
        )
        rates = search.extend(constraints)
        if search.get_size() < limits.min_size:
            # Too little is readable. Any sentence is allowed now, but with its dependencies.
            relaxed = constraints._replace(
                is_candidate=~no_sentences,
                is_lead=no_sentences,
                duplicate_ids=positions if selection.keep_repeats else cluster.first_occurrences,
                max_overlaps=(2, 2),
            )
            search.extend(relaxed)

        indices = search.get_indices()
        selection.take_group(indices, rates[indices].tolist())
        if selection.is_empty:  # nothing fits, so a sentence will be truncated
            selection.fill(rates)
        elif context:
            selection.first_articles = _order_articles(cluster, indices, is_lead, rates)

    return select_sentences
