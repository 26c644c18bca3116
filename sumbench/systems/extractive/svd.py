"""Singular value decomposition of a sentence-by-term matrix."""

from collections.abc import Callable
from functools import partial

import numpy as np
lazy from scipy.linalg import eigh

from sumbench.systems.extractive.lanczos import compute_top_eigenpairs
from sumbench.text.cluster import SHORTLIST_SIZE
from sumbench.text.sparse import CsrMatrix, multiply_rows
from sumbench.utils.arrays import Floats

# A matrix of more than SHORTLIST_SIZE rows gets a randomized SVD of at most this rank.
MAX_RANDOMIZED_RANK = 200
_OVERSAMPLING, _POWER_ITERATIONS = 10, 7
_MAX_LANCZOS_RANK = 64
# Singular values below this fraction of the largest count as zero.
_ZERO_TOLERANCE = 1e-6


def compute_svd(matrix: CsrMatrix, max_rank: int | None = None) -> tuple[Floats, Floats]:
    """Return the largest nonzero singular values, descending, and the left singular vectors.

    Each vector is a row with one entry per sentence. Its sign is arbitrary.
    """
    row_count = matrix.row_count
    if not len(matrix.data):
        return np.zeros(0), np.zeros((0, row_count))
    rank = min(max_rank or row_count, row_count)
    if row_count > SHORTLIST_SIZE:
        values, vectors = _compute_randomized_svd(matrix, min(rank, MAX_RANDOMIZED_RANK))
    elif not max_rank:
        # The driver matters here: it orders the sentences whose score is zero up to rounding.
        values, vectors = _compute_dense_svd(matrix, rank, partial(eigh, driver="evr"))
    elif rank <= _MAX_LANCZOS_RANK and (pairs := compute_top_eigenpairs(matrix, rank)):
        return np.sqrt(pairs[0]), pairs[1]
    else:  # too rare to justify importing SciPy
        values, vectors = _compute_dense_svd(matrix, rank, np.linalg.eigh)
    nonzero_count = np.count_nonzero(values > _ZERO_TOLERANCE * values.max())
    order = np.argsort(-values, kind="stable")[:nonzero_count]
    return values[order], vectors[order]


def _compute_dense_svd(
    matrix: CsrMatrix, rank: int, solver: Callable[[Floats], tuple[Floats, Floats]]
) -> tuple[Floats, Floats]:
    gram = multiply_rows(matrix, matrix.data, np.arange(matrix.row_count))
    eigenvalues, vectors = solver(gram.T)
    return np.sqrt(np.maximum(eigenvalues[-rank:], 0)), vectors.T[-rank:]


def _compute_randomized_svd(matrix: CsrMatrix, rank: int) -> tuple[Floats, Floats]:
    """Subspace iteration (Halko et al. 2011).

    The result equals scikit-learn's `randomized_svd(n_iter=7, random_state=0)` up to rounding.
    Importing that takes far longer than decomposing 5,000 sentences.
    """
    is_wide = matrix.row_count < matrix.column_count
    tall, wide = (matrix.transpose(), matrix) if is_wide else (matrix, matrix.transpose())
    basis = np.random.RandomState(0).normal(size=(tall.column_count, rank + _OVERSAMPLING))
    for _ in range(_POWER_ITERATIONS):
        basis = np.linalg.qr(wide.multiply_dense(tall.multiply_dense(basis))).Q
    basis = np.linalg.qr(tall.multiply_dense(basis)).Q
    left, values, right = np.linalg.svd(wide.multiply_dense(basis).T, full_matrices=False)
    return values[:rank], right[:rank] if is_wide else (basis @ left[:, :rank]).T
