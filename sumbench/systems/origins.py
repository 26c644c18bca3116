"""Finds the source sentences that a generated summary copies.

The summary is split into fragments, each the longest run of words that it shares with one source
sentence (after Grusky et al. 2018). Words are compared without case and punctuation.
"""

import re
from collections import defaultdict
from typing import NamedTuple

import cython
import numpy as np
from cython.cimports.sumbench.utils.views import IntView

from sumbench.systems.system import Origin, get_origins
from sumbench.text.cluster import Cluster
from sumbench.text.hash_table import factorize
from sumbench.utils.arrays import Ints

# Shorter fragments, and fewer words from one sentence in total, match by chance.
_MIN_FRAGMENT_LENGTH = cython.declare(cython.Py_ssize_t, 3)
_MIN_COPIED_WORDS = 6
# The maximum number of source positions tried for one word, which keeps the time linear.
_MAX_ATTEMPTS = cython.declare(cython.Py_ssize_t, 1000)

# A possible sentence end in the summary. False positives after abbreviations are harmless.
_SENTENCE_TERMINATOR = re.compile(r"[\n.!?。！？]")
# Penn Treebank's bracket tokens, which would otherwise be words.
_BRACKET_TOKEN = re.compile("-[lr][rsc]b-", re.IGNORECASE)


class Fragment(NamedTuple):
    """The summary's words `start:end`, which occur in `sentence` from its word `offset`."""

    start: int
    end: int
    sentence: int
    offset: int


def find_fragments(words: Ints, cluster: Cluster) -> Ints:
    """Return one `Fragment` per row. A tie goes to a full sentence, then to the earliest match."""
    ids = factorize(np.concatenate([words, cluster.word_ids]))
    summary: IntView = ids[: len(words)]
    source: IntView = ids[len(words) :]
    token_starts: IntView = cluster.token_starts
    token_sentences: IntView = cluster.token_sentences

    # A linked list of the source positions of each word.
    first_positions: IntView = np.full(len(ids), -1)
    next_positions: IntView = np.empty(len(source), np.int64)
    for position in range(len(source) - 1, -1, -1):
        next_positions[position] = first_positions[source[position]]
        first_positions[source[position]] = position

    fragments = []
    start: cython.Py_ssize_t = 0
    while start < len(summary):
        best_length: cython.Py_ssize_t = 0
        best_position: cython.Py_ssize_t = 0
        best_is_full: cython.bint = False
        position = first_positions[summary[start]]
        for _ in range(_MAX_ATTEMPTS):
            if position < 0:
                break
            sentence = token_sentences[position]
            length: cython.Py_ssize_t = 1
            max_length = min(token_starts[sentence + 1] - position, len(summary) - start)
            while length < max_length and source[position + length] == summary[start + length]:
                length += 1
            is_full: cython.bint = length == token_starts[sentence + 1] - token_starts[sentence]
            if length > best_length or (length == best_length and is_full and not best_is_full):
                best_length, best_position, best_is_full = length, position, is_full
            position = next_positions[position]
        if best_length >= _MIN_FRAGMENT_LENGTH or best_is_full:
            sentence = token_sentences[best_position]
            offset = best_position - token_starts[sentence]
            fragments.append((start, start + best_length, sentence, offset))
            start += best_length
        else:
            start += 1
    return np.array(fragments, np.int64).reshape(-1, len(Fragment._fields))


def _is_copied(fragments: list[Fragment], token_count: int, boundaries: set[int]) -> bool:
    """Whether the `fragments` from a sentence of `token_count` words amount to a copy of it.

    They must cover half of its words, or one must span a summary sentence, from one of `boundaries`
    to another. Only the latter applies to a short sentence, whose words may recur anywhere.
    """
    positions: set[int] = set()
    for start, end, _, offset in fragments:
        is_summary_sentence = start in boundaries and end in boundaries
        if is_summary_sentence and end - start >= min(token_count, _MIN_COPIED_WORDS):
            return True
        positions.update(range(offset, offset + end - start))
    return len(positions) >= max(_MIN_COPIED_WORDS, token_count / 2)


def find_origins(text: str, cluster: Cluster) -> list[Origin]:
    """Return the origin of each distinct sentence that `text` copies, in the order of `text`."""
    segments = _SENTENCE_TERMINATOR.split(_BRACKET_TOKEN.sub(" ", text))
    words, segment_starts = cluster.lexicon.encode(segments)
    token_counts, boundaries = cluster.token_counts.tolist(), set(segment_starts.tolist())
    fragments_by_sentence = defaultdict(list)
    for fragment in map(Fragment._make, find_fragments(words, cluster).tolist()):
        fragments_by_sentence[fragment.sentence].append(fragment)
        # If lines were joined, a fully copied sentence may be the only sign of a heading's end.
        if fragment.end - fragment.start == token_counts[fragment.sentence] >= _MIN_COPIED_WORDS:
            boundaries.update((fragment.start, fragment.end))
    copied = sorted(
        (max(fragments, key=lambda fragment: fragment.end - fragment.start).start, sentence)
        for sentence, fragments in fragments_by_sentence.items()
        if _is_copied(fragments, token_counts[sentence], boundaries)
    )
    return get_origins(cluster, [sentence for _, sentence in copied])
