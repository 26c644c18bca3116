from collections.abc import Sequence

import numpy as np

from sumbench.systems.extractive.selection import Selection, Selector
from sumbench.text.cleaning.markers import replace_sentence_markers
from sumbench.text.cluster import Cluster
from sumbench.text.hash_table import factorize
from sumbench.utils.arrays import Floats, Ints


def oracle(cluster: Cluster, references: Sequence[str]) -> Selector:
    """Reads the reference: greedily raises ROUGE-1 F + ROUGE-2 F. A ceiling, not a method.

    Paper: Nallapati et al. 2017
    It counts clipped, stemmed n-grams, excludes bigrams across sentences, averages over several
    references, and stops when no sentence adds to the score. It is not a true upper bound.
    """
    encoded = [cluster.lexicon.encode([replace_sentence_markers(text)]).ids for text in references]
    stem_ids = cluster.lexicon.get_stem_ids(cluster.language.stem)
    source = stem_ids[cluster.word_ids]
    overlaps = [
        _NgramOverlap(cluster, source, stem_ids[ids], order) for ids in encoded for order in (1, 2)
    ]

    def select(selection: Selection) -> None:
        current_score = -1.0  # the first sentence is selected even if it matches nothing
        while selection.is_open:
            scores = np.sum([overlap.score_additions(selection.indices) for overlap in overlaps], 0)
            if (index := selection.take_best(scores, above=current_score)) is None:
                return
            current_score = scores[index]

    return select


class _NgramOverlap:
    """One reference's n-grams of order 1 or 2, and their counts in each source sentence."""

    def __init__(self, cluster: Cluster, source: Ints, reference: Ints, order: int) -> None:
        is_within_sentence = np.ones(len(source), bool)
        if order == 2:
            source = source << 31 | np.roll(source, -1)
            reference = reference[:-1] << 31 | reference[1:]
            is_within_sentence[cluster.token_starts[1:] - 1] = False
        ids = factorize(np.concatenate([reference, source]))
        self._reference_counts = np.bincount(ids[: len(reference)])
        source_ids = ids[len(reference) :]
        is_match = is_within_sentence & (source_ids < len(self._reference_counts))
        self._counts = cluster.count_by_sentence(source_ids, is_match)
        self._entry_sentences = self._counts.get_entry_rows()
        self._lengths, self._reference_size = cluster.token_counts, len(reference) - (order - 1)

    def score_additions(self, selected: list[int]) -> Floats:
        """Return the F-measure of the `selected` sentences plus each sentence in turn."""
        counts, ngrams = self._counts.data, self._counts.indices
        unmatched = self._reference_counts.astype(float)
        for index in selected:
            entries = self._counts.get_row_slice(index)
            unmatched[ngrams[entries]] -= counts[entries]
        unmatched = np.maximum(unmatched, 0)
        entry_gains = np.minimum(counts, unmatched[ngrams])
        gains = np.bincount(self._entry_sentences, entry_gains, len(self._lengths))
        matches = self._reference_counts.sum() - unmatched.sum() + gains
        total_size = self._reference_size + self._lengths[selected].sum() + self._lengths
        return 2 * matches / np.maximum(total_size, 1)
