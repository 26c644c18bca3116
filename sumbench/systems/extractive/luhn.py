import cython
import numpy as np
from cython.cimports.sumbench.utils.views import BoolView, FloatView, IntView

from sumbench.text.cluster import Cluster
from sumbench.utils.arrays import Floats
from sumbench.utils.options import Count, CountOrZero


def luhn(cluster: Cluster, *, min_count: Count = 2, gap: CountOrZero = 4) -> Floats:
    """The densest run of frequent words in each sentence.

    Paper: Luhn 1958
    A run scores the square of its number of frequent words, divided by its length. It has at most
    `gap` other words between two frequent ones (sumy allows 3), and a run of one word scores 1
    (sumy gives it 0).
    """
    terms: IntView = cluster.terms
    is_content: BoolView = cluster.is_content
    frequencies: FloatView = cluster.term_frequencies
    token_starts: IntView = cluster.token_starts
    min_frequency: cython.double = min_count
    max_distance: cython.Py_ssize_t = gap + 1
    result = np.empty(len(cluster))
    scores: FloatView = result
    positions: IntView = np.empty(len(terms), np.int64)  # of one sentence's frequent words

    for sentence in range(len(scores)):
        count: cython.Py_ssize_t = 0
        for token in range(token_starts[sentence], token_starts[sentence + 1]):
            positions[count] = token  # kept only for a frequent word, which avoids a branch
            count += is_content[token] & (frequencies[terms[token]] >= min_frequency)
        best_score = 0.0
        first: cython.Py_ssize_t = 0
        for last in range(count):
            if last + 1 == count or positions[last + 1] - positions[last] > max_distance:
                word_count: cython.double = last - first + 1
                run_length = positions[last] - positions[first] + 1
                best_score = max(best_score, word_count * word_count / run_length)
                first = last + 1
        scores[sentence] = best_score
    return result
