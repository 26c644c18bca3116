"""Precision, recall and F of a source's important content, without a reference or a model."""

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple, TypedDict

import numpy as np

from sumbench.metrics.metric import Column, Metric, Scores, Summarized
from sumbench.metrics.parts.claims import extract_claims
from sumbench.metrics.parts.dialogue import find_speaker_labels
from sumbench.text.cluster import Cluster
from sumbench.utils.arrays import Bools, Ints

_VERSION = "v1"  # in the signature: increment it with any change to a score

# Chosen on UniSumEval's completeness ratings, without the held-out documents.
_HALF_WEIGHT_MENTIONS = 3.0  # a term with this many mentions has weight 0.5
_LEAD_BONUS, _LEAD_TOKENS = 0.5, 100  # the extra value of an early mention, and where it halves
_REDUNDANCY_TERMS, _REDUNDANCY_EXPONENT = 30, 0.35
# Not fitted: a length limit under which a copy of the source scores below a summary of it.
_MAX_SOURCE_FRACTION, _MAX_LENGTH_FACTOR = 0.5, 6.0
_MIN_LENGTH_LIMIT = 6  # content tokens: one short sentence is never too long

_MAX_MISSED_SENTENCES = 3
_MISSED_BELOW = 0.5

# English greetings, courtesies and discourse markers, which a stop list for prose lacks.
_FILLER_VOCABULARY = """
hi hello hey dear bye goodbye welcome thanks thank regards sorry apologize appreciate glad hear ok
okay alright yes yeah yep nope oh ah uh um hmm huh wow sure great fine nice good right just really
pretty actually maybe lot let look like know think mean got going gonna want need help moment did
does
"""
_FILLER_WORDS = frozenset(_FILLER_VOCABULARY.split())


class MissedSentence(TypedDict):
    sentence: str
    importance: float  # the fraction of the source's weight that its terms have
    score: float  # the fraction of that weight that the summary covers


class _Match(NamedTuple):
    terms: list[int]  # the source's content terms that occur in the summary
    paraphrase_count: float  # the estimated number of further terms that it rewords
    token_count: int  # its content tokens, repetitions included


def _is_filler_word(word: str) -> bool:
    return word in _FILLER_WORDS


def _mask_content_words(word_ids: Ints, cluster: Cluster) -> Bools:
    lexicon, language = cluster.lexicon, cluster.language
    is_content: Bools = lexicon.map_words(language.is_stop_word)[word_ids] == 0
    if language.code == "en":
        is_content &= lexicon.map_words(_is_filler_word)[word_ids] == 0
    return is_content


def _select_counted_tokens(cluster: Cluster) -> Ints:
    """Return the indices of the content tokens, without repeated sentences and speaker labels."""
    is_counted = _mask_content_words(cluster.word_ids, cluster)
    is_counted &= ~cluster.is_duplicate[cluster.token_sentences]
    label_lengths: dict[str, int] = {}
    for index, label in find_speaker_labels(cluster.sentences).items():
        if label in label_lengths:
            start = cluster.token_starts[index]
            is_counted[start : start + label_lengths[label]] = False
        else:
            prefix = cluster.sentences[index].partition(label)[0] + label  # with any timestamp
            label_lengths[label] = len(cluster.language.tokenize(prefix))
    return is_counted.nonzero()[0]


class _WeightedSource:
    """The importance of each content term of a source, computed once for all its summaries."""

    def __init__(self, cluster: Cluster, tokens: Ints) -> None:
        self._cluster = cluster
        terms = cluster.terms[tokens]
        article_starts = cluster.token_starts[np.arange(len(cluster)) - cluster.positions]
        depths = tokens - article_starts[cluster.token_sentences[tokens]]
        mentions = np.bincount(
            terms, 1 + _LEAD_BONUS / (1 + depths / _LEAD_TOKENS), cluster.counts.column_count
        )
        self._weights = mentions / (mentions + _HALF_WEIGHT_MENTIONS)
        stems = cluster.lexicon.get_stem_ids(cluster.language.stem)[cluster.word_ids[tokens]]
        self._terms_by_stem = dict(zip(stems.tolist(), terms.tolist(), strict=True))
        self._top_weight_sums = np.sort(self._weights)[::-1].cumsum()
        self._total_weight = self._top_weight_sums.item(-1)
        limit = min(_MAX_SOURCE_FRACTION * len(tokens), _MAX_LENGTH_FACTOR * math.sqrt(len(tokens)))
        self._max_token_count = max(limit, _MIN_LENGTH_LIMIT)

    def match(self, sentences: Sequence[str]) -> _Match:
        lexicon, language = self._cluster.lexicon, self._cluster.language
        word_ids, starts = lexicon.encode(sentences)
        stem_ids = lexicon.get_stem_ids(language.stem)[word_ids]
        is_content = _mask_content_words(word_ids, self._cluster)
        stems = (stem_ids * is_content).tolist()  # stem ids start at 1, so 0 marks a stop word
        terms: list[int] = []
        seen, paraphrase_count = {0}, 0.0
        for start, end in pairwise(starts.tolist()):
            if new_stems := set(stems[start:end]) - seen:
                seen |= new_stems
                matched = new_stems & self._terms_by_stem.keys()
                terms += map(self._terms_by_stem.__getitem__, matched)
                # A novel word counts to the extent that the rest of its sentence is grounded.
                paraphrase_count += len(matched) * (1 - len(matched) / len(new_stems))
        return _Match(sorted(terms), paraphrase_count, len(stems) - stems.count(0))

    def compute_scores(self, match: _Match) -> tuple[float, float, float]:
        """Return precision, recall and F."""
        if not match.terms:
            return 0.0, 0.0, 0.0
        term_count = len(self._terms_by_stem)
        weight = self._weights[match.terms].sum().item()
        weight += match.paraphrase_count * self._total_weight / term_count
        # A long source states its main points in a smaller fraction of its terms.
        redundancy = max(term_count / _REDUNDANCY_TERMS, 1) ** _REDUNDANCY_EXPONENT
        recall = 1 - max(1 - weight / self._total_weight, 0) ** redundancy

        top_count = min(match.token_count, term_count)
        attainable_weight = (
            match.token_count * self._top_weight_sums.item(top_count - 1) / top_count
        )
        length_penalty = min(self._max_token_count / match.token_count, 1) ** 2
        precision = min(weight / attainable_weight, 1) * length_penalty
        return precision, recall, 2 * precision * recall / (precision + recall)

    def find_missed_sentences(self, match: _Match) -> list[MissedSentence]:
        """Greedily select the mostly uncovered sentences that would add the most weight."""
        cluster, counts = self._cluster, self._cluster.counts
        uncovered = self._weights.copy()
        uncovered[match.terms] = 0
        totals = cluster.sum_by_sentence(self._weights[counts.indices])
        missing = gains = cluster.sum_by_sentence(uncovered[counts.indices])
        is_missed = missing > (1 - _MISSED_BELOW) * totals
        missed: list[MissedSentence] = []
        while len(missed) < _MAX_MISSED_SENTENCES and (gains := gains * is_missed).any():
            index = int(gains.argmax())
            missed.append(
                MissedSentence(
                    sentence=cluster.get_sentence(index),
                    importance=round(totals.item(index) / self._total_weight, 4),
                    score=round(1 - missing.item(index) / totals.item(index), 4),
                )
            )
            uncovered[counts.indices[counts.get_row_slice(index)]] = 0
            gains = cluster.sum_by_sentence(uncovered[counts.indices])
        return missed


class Content(Metric):
    name = "content"
    columns = (
        Column(
            "content",
            "Content",
            "Coverage of the source's important terms.",
            scale=100,
            failure=0,
            has_parts=True,
            optimized_by=("coverage",),
        ),
    )
    needs = frozenset({"source"})
    random_draws = 4
    has_details = True

    @property
    def signature(self) -> dict[str, str]:
        return {"content": _VERSION}

    def score(self, batch: Sequence[Summarized]) -> Scores:
        rows: list[tuple[float, float, float]] = []
        details: list[list[MissedSentence]] = []
        for example, outputs in batch:
            cluster = example.prepared()
            if not len(tokens := _select_counted_tokens(cluster)):
                rows += [(math.nan, math.nan, math.nan)] * len(outputs)
                details += [[] for _ in outputs]
                continue
            source = _WeightedSource(cluster, tokens)
            for output in outputs:
                if output.is_random_draw:
                    rows.append(source.compute_scores(source.match(output.sentences)))
                    details.append([])
                else:
                    match = source.match(extract_claims(output.sentences, cluster.language))
                    rows.append(source.compute_scores(match))
                    details.append(source.find_missed_sentences(match))
        columns = np.reshape(rows, (-1, 3)).T
        return Scores(dict(zip(self.columns[0].value_names, columns, strict=True)), details)


def content() -> Metric:
    """Precision, recall and F of the source's important terms. Needs no reference or model."""
    return Content()
