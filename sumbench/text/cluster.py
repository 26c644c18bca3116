"""A prepared source: split and tokenized once, with the matrices that summarizers share."""

import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass, fields
from functools import cached_property, wraps

import numpy as np

from sumbench.text.hash_table import factorize, find_first_occurrences
from sumbench.text.language import Language
from sumbench.text.segmentation.sentence_table import slice_sentences
from sumbench.text.sparse import (
    CsrMatrix,
    count_group_frequencies,
    count_items,
    expand_offsets,
    multiply_rows,
)
from sumbench.text.tokenization.lexicon import Lexicon
from sumbench.utils.arrays import Bools, Floats, Ints

SHORTLIST_SIZE = 2000


def _shared_property[Value](compute: Callable[[Cluster], Value]) -> cached_property[Value]:
    """A cached property whose time counts in `shared_seconds`, not against the first caller."""

    @wraps(compute)
    def compute_timed(cluster: Cluster) -> Value:
        start = time.perf_counter() - cluster.shared_seconds
        value = compute(cluster)
        cluster.shared_seconds = time.perf_counter() - start
        return value

    return cached_property(compute_timed)


@dataclass(eq=False)
class Cluster:
    """One example's source. It holds no reference summary, so a summarizer cannot read one.

    Arrays have one entry per sentence or one per token. All methods of a run share them:
    copy an array before modifying it.
    """

    texts: list[str]  # the strings that `spans` refers to
    spans: Ints  # three entries per sentence: an index into `texts`, a start and an end
    lengths: Ints  # per sentence: its number of words, as budgets count them
    articles: Ints  # per sentence: its article index
    positions: Ints  # per sentence: its index in its article
    article_sizes: Ints  # per sentence: the number of sentences in its article
    paragraphs: Ints  # per sentence: an id that the sentences of a paragraph share
    token_counts: Ints  # per sentence
    token_starts: Ints  # sentence i has the tokens from token_starts[i] up to token_starts[i + 1]
    word_ids: Ints  # per token: an index into lexicon.words
    lexicon: Lexicon
    language: Language
    title: str = ""
    seed: int = 0
    shared_seconds: float = 0.0

    def __len__(self) -> int:
        return len(self.lengths)

    def get_sentence(self, index: int) -> str:
        """Return `sentences[index]`, for `index` from 0, without creating the other strings."""
        return slice_sentences(self.texts, self.spans, (index,))[0]

    def get_sentences(self, indices: Iterable[int]) -> list[str]:
        return slice_sentences(self.texts, self.spans, indices)

    def words(self, sentence: int) -> list[str]:
        """Return a sentence's tokens, case-folded."""
        start, end = self.token_starts.item(sentence), self.token_starts.item(sentence + 1)
        return list(map(self.lexicon.words.__getitem__, self.word_ids[start:end].tolist()))

    def copy(self) -> Cluster:
        """Return a cluster that shares no list or array with this one."""
        values = {field.name: getattr(self, field.name) for field in fields(self)}
        for name, value in values.items():
            if isinstance(value, list | np.ndarray):
                values[name] = value.copy()
        return Cluster(**values)

    def cache_across_budgets[Key, Value](
        self, compute: Callable[[Key], Value]
    ) -> Callable[[Key], Value]:
        """Memoize `compute` for a selector. A budget that reuses a value is charged its time."""
        cache: dict[Key, tuple[Value, float]] = {}

        def compute_cached(key: Key) -> Value:
            if key in cache:
                self.shared_seconds -= cache[key][1]
            else:
                start = time.perf_counter() - self.shared_seconds
                cache[key] = compute(key), time.perf_counter() - self.shared_seconds - start
            return cache[key][0]

        return compute_cached

    def count_by_sentence(self, items: Ints, mask: Bools) -> CsrMatrix:
        """Count items per sentence. `items` and `mask` have one entry per token."""
        items, mask = np.ascontiguousarray(items, np.int64), np.ascontiguousarray(mask, np.bool_)
        return count_items(items, self.token_starts, mask)

    def compute_dot_products(self, data: Floats, other_data: Floats | None = None) -> Floats:
        """Return all products of shortlisted sentences, with `data` as the entries of `counts`."""
        other_data = data if other_data is None else other_data
        return multiply_rows(self.counts.with_data(data), other_data, self.shortlist)

    def sum_by_sentence(self, data: Floats) -> Floats:
        """Sum `data`, which has one value per entry of `counts`, over each sentence."""
        return self.counts.with_data(data).sum_rows()

    @_shared_property
    def sentences(self) -> list[str]:
        return self.get_sentences(range(len(self)))

    @_shared_property
    def token_sentences(self) -> Ints:
        """Per token: its sentence index."""
        return expand_offsets(self.token_starts)

    @_shared_property
    def terms(self) -> Ints:
        """Per token: the id of its stem, assigned in order of first occurrence."""
        return self.lexicon.encode_terms(self.word_ids, self.language.stem)

    @_shared_property
    def is_content(self) -> Bools:
        """Per token: whether it is not a stop word."""
        return self.lexicon.find_content_words(self.word_ids, self.language.stop_words)

    @_shared_property
    def bigrams(self) -> Ints:
        """Per token: the id of its term paired with the next one, or 0 at a sentence's end."""
        keys = np.zeros(len(self.terms) + 1, np.int64)
        keys[1:-1] = 1 + self.terms[:-1] * len(self.terms) + self.terms[1:]
        keys[self.token_starts] = 0
        return factorize(keys)[1:]

    @_shared_property
    def counts(self) -> CsrMatrix:
        """The sentence-by-term count matrix, without stop words."""
        return count_items(self.terms, self.token_starts, self.is_content)

    @_shared_property
    def entry_sentences(self) -> Ints:
        """Per entry of `counts`: its sentence index."""
        return self.counts.get_entry_rows()

    @_shared_property
    def term_frequencies(self) -> Floats:
        """Per term: its count in the whole source, without stop words."""
        return self.counts.sum_columns()

    @_shared_property
    def sentence_frequencies(self) -> Ints:
        """Per term: the number of sentences that contain it."""
        return self.counts.count_column_entries()

    @_shared_property
    def article_frequencies(self) -> Ints:
        """Per term: the number of articles that contain it."""
        return count_group_frequencies(self.counts, self.articles)

    @_shared_property
    def tfidf(self) -> CsrMatrix:
        """`counts` times 1 + log((1 + n) / (1 + df)), with the sentences as documents."""
        counts, size = self.counts, len(self)
        idf_by_frequency = 1 + np.log((1 + size) / np.arange(1.0, size + 2))
        idf = idf_by_frequency.take(self.sentence_frequencies)
        return counts.with_data(counts.data * idf.take(counts.indices))

    @_shared_property
    def unit_tfidf(self) -> CsrMatrix:
        """`tfidf` with rows of norm 1, so that dot products are cosines."""
        return self.tfidf.normalize_rows()

    @_shared_property
    def centroid(self) -> Floats:
        """Per term: the sum of the sentences' tf-idf values."""
        return self.tfidf.sum_columns()

    @_shared_property
    def shortlist(self) -> Ints:
        """The sentences that a method may compare pairwise, in source order.

        That is all of them up to `SHORTLIST_SIZE`. Above it, those with the highest cosine to
        the source's tf-idf centroid, with duplicates ranked last.
        """
        if len(self) <= SHORTLIST_SIZE:
            return np.arange(len(self))
        relevance = self.unit_tfidf.dot(self.centroid)
        return np.sort(np.lexsort((-relevance, self.is_duplicate))[:SHORTLIST_SIZE])

    @_shared_property
    def first_occurrences(self) -> Ints:
        """Per sentence: the index of the first with the same tokens, which may be itself."""
        return find_first_occurrences(self.word_ids, self.token_starts)

    @_shared_property
    def is_duplicate(self) -> Bools:
        return self.first_occurrences != np.arange(len(self))

    @_shared_property
    def cosines(self) -> Floats:
        """The pairwise tf-idf cosines of the shortlisted sentences."""
        return self.compute_dot_products(self.unit_tfidf.data)
