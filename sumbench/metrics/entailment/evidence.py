"""Retrieves the passages of a source that are relevant to a claim, by lexical overlap."""

import math
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cache, cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from sumbench.metrics.parts.claims import extract_claims, remove_label
from sumbench.metrics.parts.dialogue import find_speaker_labels
from sumbench.text.cluster import Cluster
from sumbench.text.language import Language
from sumbench.text.tokenization.words import count_words, find_word_starts
from sumbench.utils.arrays import Floats

MAX_EVIDENCE_WORDS = 115
_MAX_PASSAGE_WORDS = 80
_BIGRAM_WEIGHT = 0.5
_NEIGHBOR_WEIGHT = 0.3  # fraction of a passage's relevance that each adjacent passage receives

type Ngram = tuple[str, ...]

_TOKEN = re.compile(r"\w+|[^\w\s]")
_QUOTATION_MARK = re.compile(r"``|''|[`'‘’“”]")


class Evidence(NamedTuple):
    text: str  # the retrieved passages, in source order
    best_passage: str
    novel_word_fraction: float  # of the claim's content words, those absent from the source


class SourceIndex:
    """An inverted index of one source, shared by all the claims about it."""

    def __init__(self, cluster: Cluster) -> None:
        self._cluster, self._language = cluster, cluster.language
        self._stem = cache(cluster.language.stem)
        self._sentences_by_key = {
            _normalize(sentence, self._language): sentence for sentence in cluster.sentences
        }

    def find_copy(self, claim: str) -> str | None:
        """Return the source sentence that `claim` repeats, if any."""
        return self._sentences_by_key.get(_normalize(claim, self._language))

    def split_claims(self, lines: Iterable[str]) -> list[str]:
        """Return a summary's claims. One that is too long for the model is split into windows."""
        claims: list[str] = []
        for claim in extract_claims(lines, self._language, lambda text: bool(self.find_copy(text))):
            claims += (
                [claim] if self.find_copy(claim) else _split_windows(claim, _MAX_PASSAGE_WORDS)
            )
        return claims

    def retrieve_evidence(self, claim: str) -> Evidence:
        """Return the passages that cover the words of `claim`, then the next most relevant."""
        unigrams, bigrams = self._extract_ngrams(claim)
        matched = [ngram for ngram in unigrams + bigrams if ngram in self._postings]
        cover = self._select_cover(matched) or [0]
        relevance = np.convolve(
            self._compute_relevance(matched), [_NEIGHBOR_WEIGHT, 1, _NEIGHBOR_WEIGHT]
        )[1:-1]
        ranking = np.argsort(-relevance, stable=True)[:MAX_EVIDENCE_WORDS].tolist()
        selected = self._fit_budget(cover + ranking)

        words, _ = self._extract_ngrams(remove_label(claim, self._language))
        return Evidence(
            " ".join(self._passages[index] for index in selected),
            self._passages[cover[0]],
            sum(word not in self._postings for word in words) / max(len(words), 1),
        )

    @cached_property
    def _passages(self) -> list[str]:
        """The distinct sentences. In a dialogue, each starts with the name of its speaker."""
        sentences = _prefix_speakers(self._cluster.sentences)
        stride = _MAX_PASSAGE_WORDS // 2
        return [
            window for text in dict.fromkeys(sentences) for window in _split_windows(text, stride)
        ]

    @cached_property
    def _word_counts(self) -> list[int]:
        return list(map(int, count_words(self._passages)))

    @cached_property
    def _postings(self) -> dict[Ngram, list[int]]:
        """The indices of the passages that contain each content word and each bigram."""
        postings = defaultdict(list)
        for index, passage in enumerate(self._passages):
            unigrams, bigrams = self._extract_ngrams(passage)
            for ngram in unigrams + bigrams:
                postings[ngram].append(index)
        return dict(postings)

    def _extract_ngrams(self, text: str) -> tuple[list[Ngram], list[Ngram]]:
        """Return the distinct content words and bigrams of `text`, stemmed."""
        words = self._language.tokenize(text)
        unigrams = [(self._stem(word),) for word in words if not self._language.is_stop_word(word)]
        return list(dict.fromkeys(unigrams)), list(dict.fromkeys(pairwise(map(self._stem, words))))

    def _compute_relevance(self, ngrams: Sequence[Ngram]) -> Floats:
        relevance = np.zeros(len(self._passages))
        for ngram in ngrams:
            indices = self._postings[ngram]
            idf = math.log(1 + len(self._passages) / len(indices))
            relevance[indices] += idf if len(ngram) == 1 else _BIGRAM_WEIGHT * idf
        return relevance

    def _select_cover(self, ngrams: Sequence[Ngram]) -> list[int]:
        """Greedy set cover: each passage adds the most of what the previous ones lack."""
        selected: list[int] = []
        while any(len(ngram) == 1 for ngram in ngrams):
            selected.append(best := int(self._compute_relevance(ngrams).argmax()))
            ngrams = [ngram for ngram in ngrams if best not in self._postings[ngram]]
        return selected

    def _fit_budget(self, indices: Iterable[int]) -> list[int]:
        selected, remaining_words = [], MAX_EVIDENCE_WORDS
        for index in dict.fromkeys(indices):
            if self._word_counts[index] <= remaining_words:
                selected.append(index)
                remaining_words -= self._word_counts[index]
        return sorted(selected)


def _normalize(sentence: str, language: Language) -> str:
    """Return a key that ignores only case, spacing, quote style and the final period."""
    tokens = _TOKEN.findall(_QUOTATION_MARK.sub('"', language.fold_case(sentence)))
    return " ".join(tokens).lstrip('" ').rstrip('". ')


def _prefix_speakers(sentences: Sequence[str]) -> list[str]:
    """Repeat the speaker before each sentence of a turn, if `sentences` are a dialogue."""
    labels = find_speaker_labels(sentences)
    prefixed, speaker = [], ""
    for index, sentence in enumerate(sentences):
        speaker = labels.get(index, speaker)
        prefixed.append(sentence if index in labels else speaker + sentence)
    return prefixed


def _split_windows(sentence: str, stride: int) -> list[str]:
    """Return `sentence` or, if it exceeds the passage length, windows `stride` words apart."""
    offsets = [*find_word_starts(sentence).tolist(), len(sentence)]
    if (word_count := len(offsets) - 1) <= _MAX_PASSAGE_WORDS:
        return [sentence]
    return [
        sentence[offsets[start] : offsets[min(start + _MAX_PASSAGE_WORDS, word_count)]].strip()
        for start in range(0, word_count - _MAX_PASSAGE_WORDS + stride, stride)
    ]
