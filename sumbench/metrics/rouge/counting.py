"""The match counts behind every protocol's scores, from encoded texts."""

import numpy as np

from sumbench.metrics.rouge.ngrams import count_bigram_matches, count_unigram_matches
from sumbench.metrics.rouge.subsequences import count_lcs_matches
from sumbench.text.tokenization.lexicon import EncodedTexts
from sumbench.utils.arrays import Ints

# The second and third axes of the result of `count_matches`.
UNIGRAMS, BIGRAMS, LCS, UNION_LCS, SKIP_BIGRAMS, UNION_LCS_DISTINCT = range(6)
MATCHES, REFERENCE_SIZE, CANDIDATE_SIZE = range(3)
# Perl's SU4 pairs tokens with up to four others between them.
_MAX_SKIP_DISTANCE = 5


def get_text_offsets(texts: EncodedTexts) -> Ints:
    """Return `offsets` such that text t is `texts.ids[offsets[t]:offsets[t + 1]]`."""
    return texts.line_starts[texts.text_starts]


def count_matches(
    texts: EncodedTexts, references: Ints, candidates: Ints, skip_bigrams: bool = False
) -> Ints:
    """Return the counts for each pair of text indices, along the axes named above.

    The sizes of UNION_LCS_DISTINCT are token totals. SKIP_BIGRAMS is valid only if requested.
    """
    ids, vocabulary_size, offsets = texts.ids, texts.vocabulary_size, get_text_offsets(texts)
    starts, ends = offsets[:-1], offsets[1:]
    pairs = (references, candidates, vocabulary_size)
    sizes = (ends - starts)[np.array((references, candidates)).T]

    counts = np.zeros((len(references), 6, 3), np.int64)
    counts[:, :, REFERENCE_SIZE:] = sizes[:, None]
    counts[:, BIGRAMS, REFERENCE_SIZE:] = np.maximum(sizes - 1, 0)
    matches = counts[:, :, MATCHES].T
    matches[UNIGRAMS] = count_unigram_matches(ids, starts, ends, *pairs)
    matches[BIGRAMS] = count_bigram_matches(ids, offsets, *pairs, 1)
    matches[LCS], matches[UNION_LCS], matches[UNION_LCS_DISTINCT] = count_lcs_matches(
        texts, references, candidates
    )
    if skip_bigrams:
        # Perl adds the unigram of every token except the last.
        matches[SKIP_BIGRAMS] = count_unigram_matches(ids, starts, ends - 1, *pairs)
        matches[SKIP_BIGRAMS] += count_bigram_matches(ids, offsets, *pairs, _MAX_SKIP_DISTANCE)
        distances = (1, *range(1, _MAX_SKIP_DISTANCE + 1))
        counts[:, SKIP_BIGRAMS, REFERENCE_SIZE:] = sum(
            np.maximum(sizes - distance, 0) for distance in distances
        )
    return counts
