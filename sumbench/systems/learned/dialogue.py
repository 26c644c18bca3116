"""Adjusts an estimate for a dialogue, whose summary reports in the third person who said what."""

import numpy as np

from sumbench.systems.learned.source import Source
from sumbench.utils.arrays import Floats

# First and second person, contractions and interjections.
_CONVERSATIONAL_WORDS = frozenset(
    """
    i me my you your we us our m re ll ve d t s don yeah yes no ok okay oh um uh mm hmm hi hey hello
    well thanks thank right like just know think mean
    """.split()  # noqa: SIM905
)
_CONVERSATIONAL_FACTOR = 0.1
# The summary of a short chat names its speakers: minimum probabilities of once and of twice.
_MAX_CHAT_TOKENS = 400
_MIN_SPEAKER_PROBABILITIES = (0.8, 0.35)


def _is_conversational(word: str) -> bool:
    return word in _CONVERSATIONAL_WORDS


def adjust_for_dialogue(source: Source, probabilities: Floats) -> Floats:
    """Return new match probabilities, one per n-gram occurrence."""
    cluster, ngrams = source.cluster, source.ngrams
    adjusted = probabilities.copy()
    if cluster.language.code == "en":
        is_conversational = cluster.lexicon.map_words(_is_conversational)[cluster.word_ids] > 0
        last_tokens = ngrams.first_tokens + (np.arange(len(ngrams)) >= ngrams.unigram_count)
        is_affected = is_conversational[ngrams.first_tokens] | is_conversational[last_tokens]
        adjusted[is_affected[ngrams.occurrence_ngrams]] *= _CONVERSATIONAL_FACTOR
    if len(cluster.terms) <= _MAX_CHAT_TOKENS:
        label_ends = cluster.token_starts[:-1] + source.speaker_token_counts
        is_label = np.arange(len(cluster.terms)) < label_ends[cluster.token_sentences]
        speakers = np.unique(cluster.terms[is_label])
        for rank, minimum in enumerate(_MIN_SPEAKER_PROBABILITIES):
            indices = ngrams.occurrence_starts[speakers[ngrams.counts[speakers] > rank]] + rank
            adjusted[indices] = adjusted[indices].clip(minimum)
    return adjusted
