"""The fixed formula by which `coverage` estimates a reference. docs/learned.md derives it."""

import math

import cython
import numpy as np
from cython.cimports.libc.math import expf, logf
from cython.cimports.sumbench.utils.views import BoolView, FloatView, IntView

from sumbench.systems.learned.network import Estimate
from sumbench.systems.learned.source import Source

# Log-odds of: a stop word, a content word, and bigrams with zero, one and two content words.
_INTERCEPTS = np.array([2.3, 1.9, 1.7, 1.4, 1.4])
_TERSE_OFFSETS = np.array([-1.2, 0, -1.2, -0.6, 0])  # a short reference has few stop words
_TECHNICAL_OFFSETS = np.array([-0.5, -0.5, -1.2, -1.2, -1.2])  # such a reference rewords more
_TERSE_WORDS, _VERBOSE_WORDS = 70, 150  # terseness falls linearly between these budgets
_LONG_WORDS = 250  # above this budget, a reference repeats its n-grams more

_FREQUENCY_WEIGHT, _SOURCE_SIZE_WEIGHT = 1.66, -0.48
_RANK_WEIGHT, _LONG_RANK_WEIGHT = -2.7, 0.8
_MAX_RANK_WEIGHT = -1.0
# An occurrence this many tokens into its article counts half.
_HALF_DEPTH = cython.declare(cython.double, 300)
# In a single document, this fraction of the frequency's weight goes to the undiscounted count.
_UNDISCOUNTED_FRACTION = 0.4
# These apply to sources of several articles.
_QUOTATION_WEIGHT, _MULTI_DOCUMENT_OFFSET = 1.1, -0.5
_ARTICLE_COUNT_WEIGHT = cython.declare(cython.float, 0.4)


def estimate_reference(source: Source, budget_words: int) -> Estimate:
    cluster, ngrams = source.cluster, source.ngrams
    is_multi_document = cluster.articles[0] != cluster.articles[len(cluster) - 1]
    terseness = min(max((_VERBOSE_WORDS - budget_words) / (_VERBOSE_WORDS - _TERSE_WORDS), 0), 1)
    offset = _SOURCE_SIZE_WEIGHT * math.log(len(cluster.terms))
    offset += _MULTI_DOCUMENT_OFFSET if is_multi_document else 0
    base = _INTERCEPTS + _TECHNICAL_OFFSETS if source.is_technical else _INTERCEPTS
    intercepts: FloatView = base + terseness * _TERSE_OFFSETS + offset
    count_weight: cython.float = (
        0 if is_multi_document else _UNDISCOUNTED_FRACTION * _FREQUENCY_WEIGHT
    )
    early_weight: cython.float = _FREQUENCY_WEIGHT - count_weight
    quoted_weight: cython.float = (1 - terseness) * _QUOTATION_WEIGHT if is_multi_document else 0
    rank_weight = _RANK_WEIGHT + _LONG_RANK_WEIGHT * math.log(max(budget_words / _LONG_WORDS, 1))
    ranks = np.arange(1.0, ngrams.counts.max() + 1)
    rank_divisors: FloatView = ranks ** -min(rank_weight, _MAX_RANK_WEIGHT)

    starts: IntView = ngrams.occurrence_starts
    tokens: IntView = ngrams.occurrence_tokens
    content_word_counts: IntView = ngrams.content_word_counts
    article_counts: IntView = ngrams.article_counts
    article_starts: IntView = ngrams.article_starts
    copy_counts: IntView = ngrams.copy_counts
    sentences: IntView = cluster.token_sentences
    is_quoted: BoolView = source.typography.is_quoted
    unigram_count: cython.Py_ssize_t = ngrams.unigram_count
    result = np.empty(len(tokens))
    probabilities: FloatView = result
    for ngram in range(len(content_word_counts)):
        first, end = starts[ngram], starts[ngram + 1]
        count = early_count = quoted_count = 0.0
        for index in range(first, end):
            sentence = sentences[tokens[index]]
            weight = 1.0 / copy_counts[sentence]  # copies of a sentence share one occurrence
            depth = tokens[index] - article_starts[sentence]
            count += weight
            early_count += weight * _HALF_DEPTH / (_HALF_DEPTH + depth)
            quoted_count += is_quoted[tokens[index]]
        category: cython.Py_ssize_t = content_word_counts[ngram]
        logit: cython.float = intercepts[category + 2 if ngram >= unigram_count else category]
        logit += early_weight * logf(early_count) + quoted_weight * quoted_count / (end - first)
        if count != 1:
            logit += count_weight * logf(count)
            logit += _ARTICLE_COUNT_WEIGHT * logf(article_counts[ngram])
        odds: cython.double = expf(logit)
        for index in range(first, end):
            probabilities[index] = odds / (odds + rank_divisors[index - first])
    return Estimate(result, budget_words)
