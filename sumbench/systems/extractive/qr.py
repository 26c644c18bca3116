from functools import partial
from typing import Literal

import cython
import numpy as np
from cython.cimports.libc.math import exp, log1p, pow, sqrt
from cython.cimports.sumbench.text.sparse import multiply_vector
from cython.cimports.sumbench.utils.views import FloatView, IntView, MatrixView

from sumbench.systems.extractive.selection import Selection, Selector
from sumbench.systems.extractive.svd import compute_svd
from sumbench.text.cluster import Cluster
from sumbench.text.sparse import CsrMatrix
from sumbench.utils.arrays import Floats
from sumbench.utils.options import CountOrZero, Proportion, Weight

Weighting = Literal["salience", "count", "binary", "tfidf"]

# Bounds time and memory. Once R has this many entries, the residual norms are no longer updated.
_MAX_R_ENTRIES = cython.declare(cython.Py_ssize_t, 10_000_000)
# A squared residual norm below this fraction of the largest initial one is rounding error.
_ZERO_TOLERANCE = cython.declare(cython.double, 1e-10)


def qr(
    cluster: Cluster,
    *,
    weighting: Weighting = "salience",
    normalize: Proportion = 0.0,
    position: Weight = 0.3,
    rank: CountOrZero = 0,
) -> Selector:
    """Column-pivoted QR: the sentence of largest norm, then the largest in what remains.

    Paper: Conroy and O'Leary 2001
    A column is divided by its sentence's length to the power `normalize`, and multiplied by
    1 + `position` exp(-8 j / n), where j and n count within its article, not the whole text.
    `rank` first reduces the matrix by SVD. `weighting=count,normalize=0,position=0` is plain QR.
    """
    weights = _compute_weights(cluster, weighting)
    _scale_sentences(cluster, weights, normalize, position)
    matrix = cluster.counts.with_data(weights)
    if rank:
        values, vectors = compute_svd(matrix, rank)
        matrix = CsrMatrix(
            (vectors.T * values).ravel(),
            np.tile(np.arange(len(values)), len(cluster)),
            np.arange(len(cluster) + 1) * len(values),
            len(values),
        )
    return partial(_select_pivots, matrix)


def _compute_weights(cluster: Cluster, weighting: Weighting) -> Floats:
    """Return a new array with a weight for each entry of `cluster.counts`."""
    counts = cluster.counts
    if weighting == "salience":
        return _compute_salience(
            counts.indices, cluster.sentence_frequencies, cluster.article_frequencies
        )
    if weighting == "binary":
        return np.ones(len(counts.data))
    return (cluster.tfidf if weighting == "tfidf" else counts).data.copy()


@cython.cfunc
def _compute_salience(
    terms: IntView, sentence_frequencies: IntView, article_frequencies: IntView
) -> Floats:
    """A term counts once per sentence, and more if many sentences and articles contain it."""
    max_frequency: cython.longlong = 0
    for term in range(len(sentence_frequencies)):
        max_frequency = max(max_frequency, sentence_frequencies[term])
    logarithms: FloatView = np.empty(max_frequency + 1)
    for frequency in range(max_frequency + 1):
        logarithms[frequency] = log1p(frequency)
    result = np.empty(len(terms))
    weights: FloatView = result
    for entry in range(len(terms)):
        term = terms[entry]
        weights[entry] = sqrt(logarithms[sentence_frequencies[term]] * article_frequencies[term])
    return result


@cython.cfunc
def _scale_sentences(
    cluster: Cluster, weights: FloatView, normalize: cython.double, position: cython.double
) -> None:
    indptr: IntView = cluster.counts.indptr
    positions: IntView = cluster.positions
    article_sizes: IntView = cluster.article_sizes
    token_starts: IntView = cluster.token_starts
    for sentence in range(len(positions)):
        scale = 1 + position * exp(-8.0 * positions[sentence] / article_sizes[sentence])
        if normalize:
            scale /= pow(token_starts[sentence + 1] - token_starts[sentence], normalize)
        for entry in range(indptr[sentence], indptr[sentence + 1]):
            weights[entry] *= scale


def _select_pivots(matrix: CsrMatrix, selection: Selection) -> None:
    """Q is never formed: each pivot yields a row of R, which downdates the squared norms."""
    data: FloatView = matrix.data
    indices: IntView = matrix.indices
    indptr: IntView = matrix.indptr
    size = len(indptr) - 1
    residual_array = np.empty(size)
    residuals: FloatView = residual_array
    min_residual = 0.0
    for sentence in range(size):
        total = 0.0
        for entry in range(indptr[sentence], indptr[sentence + 1]):
            total += data[entry] * data[entry]
        residuals[sentence] = total
        min_residual = max(min_residual, _ZERO_TOLERANCE * total)

    max_steps: cython.Py_ssize_t = min(selection.sentences_left, (_MAX_R_ENTRIES - 1) // size + 1)
    r: MatrixView = np.empty((max_steps, size))
    pivot_vector: FloatView = np.zeros(matrix.column_count)
    step: cython.Py_ssize_t = 0
    while (selected := selection.take_best(residual_array)) is not None and selection.is_open:
        pivot: cython.Py_ssize_t = selected
        # If the residual is 0, the rank is exhausted and ties select the earliest sentences.
        if residuals[pivot] <= 0 or step == max_steps:
            continue
        row = r[step]
        for entry in range(indptr[pivot], indptr[pivot + 1]):
            pivot_vector[indices[entry]] = data[entry]
        multiply_vector(data, indices, indptr, pivot_vector, row)
        for entry in range(indptr[pivot], indptr[pivot + 1]):
            pivot_vector[indices[entry]] = 0.0
        for previous_step in range(step):
            factor = r[previous_step, pivot]
            for sentence in range(size):
                row[sentence] -= factor * r[previous_step, sentence]
        norm = sqrt(residuals[pivot])
        for sentence in range(size):
            row[sentence] /= norm
            residual = residuals[sentence] - row[sentence] * row[sentence]
            residuals[sentence] = residual if residual >= min_residual else 0.0
        step += 1
