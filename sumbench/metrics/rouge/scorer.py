"""Scores a batch of summaries under one protocol, encoding each reference once."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from sumbench.errors import SumbenchError
from sumbench.metrics.rouge.counting import get_text_offsets
from sumbench.metrics.rouge.ngrams import count_repeated_bigrams
from sumbench.metrics.rouge.protocols import NO_STEMMER, PROTOCOLS
from sumbench.metrics.rouge.word_limit import apply_word_limit
from sumbench.settings import Scoring
from sumbench.text.language import find_language
from sumbench.utils.arrays import Floats, Ints

# The LCS table takes one bit per pair of tokens, so the limit applies to the product of lengths.
MAX_PAIR_LENGTH = 50_000
_NON_ASCII_LETTER = re.compile(r"[^\x00-\x7f\W]")
_NON_ALPHANUMERIC_BYTES = bytes(byte for byte in range(128) if not chr(byte).isalnum())
_MAX_DROPPED_FRACTION = 0.01


class Group(NamedTuple):
    """Candidates that share their references, after marker replacement and summary extraction."""

    location: str  # identifies the group in an error message
    references: Sequence[str]  # at least one
    candidates: Sequence[str]


class BatchScores(NamedTuple):
    """One row per candidate, in the order of the groups."""

    scores: Floats  # by metric: precision, recall and F-measure
    repeated_bigrams: Floats  # the fraction of bigrams that equal an earlier one
    letter_counts: Ints  # dropped and total, in the candidate and its references


class Scorer:
    def __init__(self, protocol_name: str, scoring: Scoring, language: str) -> None:
        self.protocol_name, self._scoring = protocol_name, scoring
        self._protocol = protocol = PROTOCOLS[protocol_name]
        self.metrics = protocol.metrics
        self._breaks = "own" if protocol.breaks == "own" else scoring.breaks or protocol.breaks
        self._multi_ref = scoring.multi_ref or protocol.multi_ref
        self._language = find_language(language)
        stemmer = protocol.get_stemmer(self._language, scoring.wordnet)
        self._stemmer = stemmer if scoring.stem else NO_STEMMER

    @property
    def signature(self) -> dict[str, str]:
        word_limit = self._scoring.word_limit
        return {
            "rouge": self.protocol_name,
            "stem": self._stemmer.name,
            "breaks": self._breaks,
            "markers": "words" if self._scoring.keep_markers else "breaks",
            "multi-ref": self._multi_ref,
            **({"word-limit": str(word_limit)} if word_limit else {}),
        }

    def score_groups(self, groups: Sequence[Group]) -> BatchScores:
        texts, references, candidates = _enumerate_pairs(groups)
        if word_limit := self._scoring.word_limit:
            texts = [apply_word_limit(text, word_limit) for text in texts]
        protocol, split_sentences = self._protocol, self._breaks == "split"
        encoded = protocol.encode_texts(texts, self._language, self._stemmer, split_sentences)
        offsets = get_text_offsets(encoded)
        lengths = offsets[1:] - offsets[:-1]
        _validate_pair_lengths(groups, lengths[references], lengths[candidates])
        counts = protocol.count_matches(texts, encoded, references, candidates)

        first_pairs = np.arange(len(candidates))  # of each candidate
        if any(len(group.references) > 1 for group in groups):
            order = candidates.argsort(kind="stable")
            candidates, first_pairs = np.unique(candidates[order], return_index=True)
            references = references[order]
            counts = self._combine_references(counts[order], first_pairs)

        letter_counts = np.zeros((len(candidates), 2), np.int64)
        if protocol.is_ascii_only and len(candidates):
            by_text = np.array(list(map(_count_letters, texts)))
            letter_counts = by_text[candidates] + np.add.reduceat(by_text[references], first_pairs)
        repeat_counts = count_repeated_bigrams(encoded.ids, offsets, candidates)
        repeat_fractions = repeat_counts / np.maximum(lengths[candidates] - 1, 1)
        return BatchScores(protocol.compute_scores(counts), repeat_fractions, letter_counts)

    def _combine_references(self, counts: Ints, first_pairs: Ints) -> Ints:
        """Reduce the counts of each candidate's pairs, which start at `first_pairs`, to one row."""
        if self._multi_ref == "pooled":
            return np.add.reduceat(counts, first_pairs)
        ratings, pair_count = self._protocol.rate_references(counts), len(counts)
        max_ratings = np.maximum.reduceat(ratings, first_pairs)
        is_best = ratings == max_ratings.repeat(np.diff(first_pairs, append=pair_count), axis=0)
        pair_indices = np.where(is_best, np.arange(pair_count)[:, None], pair_count)
        return counts[np.minimum.reduceat(pair_indices, first_pairs), np.arange(len(self.metrics))]


def _enumerate_pairs(groups: Sequence[Group]) -> tuple[list[str], Ints, Ints]:
    """Return all texts, and each pair's reference and candidate index, ordered by reference."""
    texts: list[str] = []
    reference_indices: list[int] = []
    candidate_indices: list[int] = []
    for _, references, candidates in groups:
        first_candidate = len(texts) + len(references)
        for reference in range(len(texts), first_candidate):
            reference_indices += [reference] * len(candidates)
            candidate_indices += range(first_candidate, first_candidate + len(candidates))
        texts += references
        texts += candidates
    return texts, np.array(reference_indices, np.int64), np.array(candidate_indices, np.int64)


def _validate_pair_lengths(
    groups: Sequence[Group], reference_lengths: Ints, candidate_lengths: Ints
) -> None:
    for pair in (reference_lengths * candidate_lengths > MAX_PAIR_LENGTH**2).nonzero()[0]:
        pair_counts = [len(group.references) * len(group.candidates) for group in groups]
        group = groups[int(np.cumsum(pair_counts).searchsorted(pair, "right"))]
        raise SumbenchError(
            f"{group.location}: a summary of {candidate_lengths[pair]:,} tokens and a reference "
            f"of {reference_lengths[pair]:,} exceed the limit of {MAX_PAIR_LENGTH:,} by "
            f"{MAX_PAIR_LENGTH:,} tokens: check the rows, or set --word-limit."
        )


def _count_letters(text: str) -> tuple[int, int]:
    """Return the number of non-ASCII letters and digits, and the number of all of them."""
    dropped_count = 0 if text.isascii() else len(_NON_ASCII_LETTER.findall(text))
    ascii_count = len(text.encode("ascii", "ignore").translate(None, _NON_ALPHANUMERIC_BYTES))
    return dropped_count, dropped_count + ascii_count


def format_dropped_letters_note(
    protocol_name: str, dropped_count: float, letter_count: float, alternative: str
) -> str | None:
    """Return a warning if an ASCII-only protocol dropped more than 1% of the letters.

    `alternative` is how the caller's user selects the standard protocol.
    """
    if dropped_count <= _MAX_DROPPED_FRACTION * letter_count:
        return None
    return (
        f"the {protocol_name} ROUGE protocol reads only ASCII and dropped "
        f"{dropped_count / letter_count:.1%} of the letters and digits; {alternative} scores "
        "every script."
    )
