"""The stemmed unigrams and bigrams of a cluster, and the positions at which each occurs."""

import zlib
from collections.abc import Sequence
from functools import cache, cached_property

import cython
import numpy as np
from cython.cimports.sumbench.utils.views import BoolView, IntView

from sumbench.text.cleaning.markers import replace_sentence_markers
from sumbench.text.cluster import Cluster
from sumbench.text.language import Language
from sumbench.text.tokenization.lexicon import WordFunction
from sumbench.utils.arrays import Ints

_PAIR_MULTIPLIER = 0x1E3779B97F4A7C15


class Ngrams:
    """An inverted index. N-gram ids follow first occurrence, with all unigrams first.

    Occurrences are sorted by n-gram, then by token. The k-th occurrence of an n-gram also stands
    for the event that the reference contains it at least k times, which clipped overlap counts.
    """

    # Per token: the id of the bigram that starts there, or -1 at the end of a sentence.
    token_bigrams: Ints
    # Per n-gram. `occurrence_starts` has one more entry, as the row pointers of a CSR matrix do.
    counts: Ints
    occurrence_starts: Ints
    first_tokens: Ints
    article_counts: Ints
    content_word_counts: Ints
    # Per occurrence: its first token.
    occurrence_tokens: Ints
    # Per sentence: the token range of its article, and how often that article contains it.
    article_starts: Ints
    article_ends: Ints
    copy_counts: Ints

    def __init__(self, cluster: Cluster) -> None:
        self.cluster = cluster
        self.unigram_count = int(cluster.terms.max()) + 1
        self._index_occurrences()
        self._describe_ngrams()
        self._describe_sentences()

    def __len__(self) -> int:
        return len(self.counts)

    def _index_occurrences(self) -> None:
        """Sort the occurrences by n-gram with a counting sort."""
        unigrams: IntView = self.cluster.terms
        bigram_ranks: IntView = self.cluster.bigrams
        unigram_count: cython.Py_ssize_t = self.unigram_count
        ngram_count: cython.Py_ssize_t = unigram_count + int(self.cluster.bigrams.max())
        self.token_bigrams = np.empty(len(unigrams), np.int64)
        self.counts = np.zeros(ngram_count, np.int64)
        self.occurrence_starts = np.zeros(ngram_count + 1, np.int64)
        bigrams: IntView = self.token_bigrams
        counts: IntView = self.counts
        starts: IntView = self.occurrence_starts
        for token in range(len(unigrams)):
            counts[unigrams[token]] += 1
            bigrams[token] = unigram_count + bigram_ranks[token] - 1 if bigram_ranks[token] else -1
            if bigrams[token] >= 0:
                counts[bigrams[token]] += 1
        # starts[n + 1] is the write position of n-gram n, and ends up as the start of n + 1.
        for ngram in range(1, ngram_count):
            starts[ngram + 1] = starts[ngram] + counts[ngram - 1]
        self.occurrence_tokens = np.empty(starts[ngram_count] + counts[ngram_count - 1], np.int64)
        tokens: IntView = self.occurrence_tokens
        for token in range(len(unigrams)):
            tokens[starts[unigrams[token] + 1]] = token
            starts[unigrams[token] + 1] += 1
            if bigrams[token] >= 0:
                tokens[starts[bigrams[token] + 1]] = token
                starts[bigrams[token] + 1] += 1

    def _describe_ngrams(self) -> None:
        starts: IntView = self.occurrence_starts
        tokens: IntView = self.occurrence_tokens
        sentences: IntView = self.cluster.token_sentences
        articles: IntView = self.cluster.articles
        is_content: BoolView = self.cluster.is_content
        unigram_count: cython.Py_ssize_t = self.unigram_count
        columns = np.empty((3, len(self)), np.int64)
        self.first_tokens, self.article_counts, self.content_word_counts = columns
        first_tokens: IntView = self.first_tokens
        article_counts: IntView = self.article_counts
        content_word_counts: IntView = self.content_word_counts
        for ngram in range(len(first_tokens)):
            first = first_tokens[ngram] = tokens[starts[ngram]]
            content_word_counts[ngram] = is_content[first]
            if ngram >= unigram_count:
                content_word_counts[ngram] += is_content[first + 1]
            article_counts[ngram] = 1
            for index in range(starts[ngram] + 1, starts[ngram + 1]):
                article = articles[sentences[tokens[index]]]
                article_counts[ngram] += article != articles[sentences[tokens[index - 1]]]

    def _describe_sentences(self) -> None:
        token_starts: IntView = self.cluster.token_starts
        articles: IntView = self.cluster.articles
        originals: IntView = self.cluster.first_occurrences
        columns = np.zeros((4, len(articles)), np.int64)
        self.article_starts, self.article_ends, self.copy_counts = columns[:3]
        article_starts: IntView = self.article_starts
        article_ends: IntView = self.article_ends
        copy_counts: IntView = self.copy_counts
        counts_by_original: IntView = columns[3]
        first: cython.Py_ssize_t = 0
        for end in range(1, len(articles) + 1):
            if end < len(articles) and articles[end] == articles[first]:
                continue
            for sentence in range(first, end):
                counts_by_original[originals[sentence]] += 1
            for sentence in range(first, end):
                article_starts[sentence] = token_starts[first]
                article_ends[sentence] = token_starts[end]
                copy_counts[sentence] = counts_by_original[originals[sentence]]
            for sentence in range(first, end):
                counts_by_original[originals[sentence]] = 0
            first = end

    @cached_property
    def occurrence_ngrams(self) -> Ints:
        """Per occurrence: its n-gram."""
        return np.arange(len(self)).repeat(self.counts)

    @cached_property
    def keys(self) -> Ints:
        """Per n-gram: a 32-bit hash of its stems, equal across clusters and processes."""
        stems = _hash_stems(self.cluster, self.cluster.word_ids)
        keys = stems.take(self.first_tokens)
        second_stems = stems.take(self.first_tokens[self.unigram_count :] + 1)
        keys[self.unigram_count :] = _hash_pairs(keys[self.unigram_count :], second_stems)
        return keys


@cache
def _get_stem_hasher(language: Language) -> WordFunction:
    return lambda word: zlib.crc32(language.stem(word).encode())


def _hash_stems(cluster: Cluster, word_ids: Ints) -> Ints:
    return cluster.lexicon.map_words(_get_stem_hasher(cluster.language)).take(word_ids)


def _hash_pairs(first: Ints, second: Ints) -> Ints:
    return ((first << 31 ^ second) * _PAIR_MULTIPLIER >> 32) & 0xFFFFFFFF


def compute_reference_keys(cluster: Cluster, references: Sequence[str]) -> list[Ints]:
    """Return each reference's sorted unigram and bigram keys, duplicates included."""
    encoded = [cluster.lexicon.encode([replace_sentence_markers(text)]).ids for text in references]
    stems = [_hash_stems(cluster, word_ids) for word_ids in encoded]
    return [
        np.sort(np.concatenate([keys, _hash_pairs(keys[: len(keys) - 1], keys[1:])]))
        for keys in stems
    ]


def count_keys(sorted_keys: Ints, keys: Ints) -> Ints:
    """Return how often each of `keys` occurs in `sorted_keys`."""
    return sorted_keys.searchsorted(keys, "right") - sorted_keys.searchsorted(keys)
