from functools import partial

import cython
import numpy as np
from cython.cimports.sumbench.utils.views import BoolView, FloatView, IntView

from sumbench.systems.extractive.selection import Selection, Selector
from sumbench.text.cluster import Cluster


def sumbasic(cluster: Cluster) -> Selector:
    """Sentences of probable words, each word less probable once it is used.

    Paper: Nenkova and Vanderwende 2005
    Each selected sentence contains the most probable word among the allowed sentences. Selecting
    it squares its words' probabilities once, however often they occur in it.
    """
    return partial(_select_sentences, cluster)


def _select_sentences(cluster: Cluster, selection: Selection) -> None:
    matrix, frequencies = cluster.counts, cluster.term_frequencies
    counts: FloatView = matrix.data
    terms: IntView = matrix.indices
    indptr: IntView = matrix.indptr
    allowed: BoolView = selection.allowed
    score_array = np.empty(len(allowed))
    scores: FloatView = score_array
    max_probabilities: FloatView = np.empty(len(allowed))
    sentence_lengths: FloatView = cluster.sum_by_sentence(matrix.data)
    total_length = 0.0
    for sentence in range(len(allowed)):
        total_length += sentence_lengths[sentence]
    probabilities: FloatView = frequencies / max(total_length, 1.0)

    while selection.is_open:
        overall_max = 0.0
        for sentence in range(len(allowed)):
            total = sentence_max = 0.0
            if allowed[sentence]:
                for entry in range(indptr[sentence], indptr[sentence + 1]):
                    probability = probabilities[terms[entry]]
                    total += counts[entry] * probability
                    sentence_max = max(sentence_max, probability)
            scores[sentence] = total / max(sentence_lengths[sentence], 1.0)
            max_probabilities[sentence] = sentence_max
            overall_max = max(overall_max, sentence_max)
        for sentence in range(len(allowed)):
            if max_probabilities[sentence] < overall_max:
                scores[sentence] = 0.0
        selected = selection.offer_best(score_array)
        if selected is not None:
            row: cython.Py_ssize_t = selected
            for entry in range(indptr[row], indptr[row + 1]):
                probabilities[terms[entry]] *= probabilities[terms[entry]]
