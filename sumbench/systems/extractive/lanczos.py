"""The largest eigenpairs of A Aᵀ for a sparse A, by Lanczos iteration.

A cluster has about 100 sentences, and a summary needs a few vectors. At that size LAPACK's dense
solver and ARPACK's callbacks both take several times as long as the iteration itself.
"""

import cython
import numpy as np
from cython.cimports.libc.math import copysign, fabs, sqrt
from cython.cimports.sumbench.text.sparse import multiply_vector
from cython.cimports.sumbench.utils.views import FloatView, Int32View, IntView, MatrixView

from sumbench.text.sparse import CsrMatrix
from sumbench.utils.arrays import Floats

# These four are fractions of the largest eigenvalue.
_RESIDUAL_TOLERANCE = cython.declare(cython.double, 1e-12)
_ZERO_EIGENVALUE = cython.declare(cython.double, 1e-12)
_BREAKDOWN_TOLERANCE = cython.declare(cython.double, 1e-14)
_MIN_EIGENVALUE_GAP = cython.declare(cython.double, 1e-6)
# Resolves well below the minimum gap. A Rayleigh quotient then gives the remaining digits.
_BISECTION_STEPS = cython.declare(cython.Py_ssize_t, 30)
_CHECK_INTERVAL = cython.declare(cython.Py_ssize_t, 3)
_PROBE_STEPS = cython.declare(cython.Py_ssize_t, 8)
_PROBE_THRESHOLD = cython.declare(cython.double, 0.9)
# Replaces an exact zero in a divisor.
_TINY = cython.declare(cython.double, 1e-150)


def compute_top_eigenpairs(matrix: CsrMatrix, count: int) -> tuple[Floats, Floats] | None:
    """Return up to `count` largest nonzero eigenvalues of A Aᵀ, descending, and their vectors.

    Each vector is a row. Return None if the iteration does not converge, or if one of the
    eigenvalues may be repeated, in which case its vector is not unique.
    """
    size: cython.Py_ssize_t = matrix.row_count
    pair_count: cython.Py_ssize_t = count
    max_steps = min(size, 5 * pair_count + 80)
    lanczos = _Lanczos(_GramMatrix(matrix), min(size, max_steps + _PROBE_STEPS))
    ritz = _TridiagonalSolver(lanczos.diagonal, lanczos.subdiagonal, pair_count)
    step_count = 2 * pair_count + 20
    while True:
        if step_count + _PROBE_STEPS >= size:
            step_count = size
        elif step_count > max_steps:
            return None
        lanczos.extend(step_count)
        if ritz.solve(step_count):
            break
        if step_count == size:  # only for a matrix that is not finite
            return None
        step_count += _CHECK_INTERVAL + step_count // 32
    if ritz.has_close_eigenvalues():
        return None
    if step_count < size:
        # One Krylov space holds one vector of each eigenspace. A second vector would be an
        # outlier in the orthogonal complement, which a few steps from a new start detect.
        lanczos.restart()
        lanczos.extend(step_count + _PROBE_STEPS)
        threshold = _PROBE_THRESHOLD * ritz.get_cutoff()
        if ritz.count_above(threshold, step_count, step_count + _PROBE_STEPS):
            return None
    value_array, vector_array = np.empty(ritz.rank), np.zeros((ritz.rank, size))
    values: FloatView = value_array
    vectors: MatrixView = vector_array
    for index in range(ritz.rank):
        values[index] = ritz.eigenvalues[index]
        _add_rows(vectors[index], lanczos.basis, ritz.eigenvectors[index], step_count, size)
    return value_array, vector_array


@cython.final
@cython.cclass
class _GramMatrix:
    """A Aᵀ as B Bᵀ + D. B has the columns of A with several entries; the others add to D."""

    size: cython.Py_ssize_t
    _data: FloatView
    _indices: IntView
    _indptr: IntView
    _transposed_data: FloatView
    _transposed_indices: IntView
    _transposed_indptr: IntView
    _diagonal: FloatView
    _column_products: FloatView

    def __init__(self, matrix: CsrMatrix) -> None:
        data: FloatView = matrix.data
        indices: IntView = matrix.indices
        indptr: IntView = matrix.indptr
        self.size = len(indptr) - 1

        # First each column's entry count, then its index in B plus 1, or 0 if it is not in B.
        columns: Int32View = np.zeros(matrix.column_count, np.int32)
        for entry in range(len(indices)):
            columns[indices[entry]] += 1
        column_count: cython.int = 0
        for column in range(len(columns)):
            is_shared: cython.bint = columns[column] > 1
            column_count += is_shared
            columns[column] = column_count * is_shared

        arrays = np.empty(len(data)), np.empty(len(data), np.int64), np.zeros(len(indptr), np.int64)
        self._data, self._indices, self._indptr = arrays
        self._diagonal, self._column_products = np.empty(self.size), np.empty(column_count)
        entry_count: cython.Py_ssize_t = 0
        for row in range(self.size):
            total: cython.double = 0.0
            for entry in range(indptr[row], indptr[row + 1]):
                value, new_column = data[entry], columns[indices[entry]]
                self._data[entry_count], self._indices[entry_count] = value, new_column - 1
                is_shared = new_column > 0
                entry_count += is_shared
                total += value * value * (1 - is_shared)
            self._indptr[row + 1], self._diagonal[row] = entry_count, total
        shared = CsrMatrix(
            arrays[0][:entry_count], arrays[1][:entry_count], arrays[2], column_count
        )
        self._transposed_data, self._transposed_indices, self._transposed_indptr, _ = (
            shared.transpose()
        )

    @cython.cfunc
    def multiply(self, vector: FloatView, product: FloatView) -> None:
        multiply_vector(
            self._transposed_data,
            self._transposed_indices,
            self._transposed_indptr,
            vector,
            self._column_products,
        )
        multiply_vector(self._data, self._indices, self._indptr, self._column_products, product)
        for row in range(self.size):
            product[row] += self._diagonal[row] * vector[row]


@cython.final
@cython.cclass
class _Lanczos:
    """An orthonormal basis in which the Gram matrix is tridiagonal, fully reorthogonalized."""

    diagonal: FloatView
    subdiagonal: FloatView  # entry i couples basis vectors i and i + 1
    basis: MatrixView  # one vector per row
    _transposed_basis: MatrixView
    _gram: _GramMatrix
    _size: cython.Py_ssize_t
    _step_count: cython.Py_ssize_t
    _vector: FloatView  # the next basis vector
    _residual: FloatView
    _coefficients: FloatView
    _random_state: cython.ulonglong
    _max_diagonal: cython.double

    def __init__(self, gram: _GramMatrix, max_steps: cython.Py_ssize_t) -> None:
        self._gram, self._size = gram, gram.size
        self.basis = np.empty((max_steps, gram.size))
        self._transposed_basis = np.empty((gram.size, max_steps))
        self.diagonal, self.subdiagonal = np.empty(max_steps), np.empty(max_steps)
        self._vector, self._residual = np.empty(gram.size), np.empty(gram.size)
        self._coefficients = np.empty(max_steps)
        self._random_state = 1
        self.restart()

    @cython.cfunc
    def restart(self) -> None:
        """Set the next basis vector to a pseudorandom one, orthogonal to the previous vectors."""
        for row in range(self._size):
            self._random_state = self._random_state * 48271 % 2147483647  # MINSTD
            self._residual[row] = self._random_state / 2147483647.0 - 0.5
        self._orthogonalize_residual()
        self._normalize_residual(self._orthogonalize_residual())

    @cython.cfunc
    def extend(self, step_count: cython.Py_ssize_t) -> None:
        """Iterate until the tridiagonal matrix has `step_count` rows."""
        for step in range(self._step_count, step_count):
            self._gram.multiply(self._vector, self._residual)
            diagonal: cython.double = 0.0
            for row in range(self._size):
                value = self._vector[row]
                self.basis[step, row] = self._transposed_basis[row, step] = value
                diagonal += value * self._residual[row]
            previous = max(step - 1, 0)
            coupling = self.subdiagonal[previous] if step else 0.0
            for row in range(self._size):
                self._residual[row] -= (
                    diagonal * self._vector[row] + coupling * self.basis[previous, row]
                )
            self.diagonal[step], self.subdiagonal[step] = diagonal, 0.0
            self._max_diagonal = max(self._max_diagonal, diagonal)
            self._step_count = step + 1
            if step + 1 < self._size:
                norm = self._orthogonalize_residual()
                if norm > _BREAKDOWN_TOLERANCE * self._max_diagonal:
                    self.subdiagonal[step] = norm
                    self._normalize_residual(norm)
                else:
                    self.restart()

    @cython.cfunc
    def _orthogonalize_residual(self) -> cython.double:
        """Apply classical Gram-Schmidt to the residual, and return its norm."""
        count, size = self._step_count, self._size
        for step in range(count):
            self._coefficients[step] = 0.0
        _add_rows(self._coefficients, self._transposed_basis, self._residual, size, count)
        for step in range(count):
            self._coefficients[step] = -self._coefficients[step]
        _add_rows(self._residual, self.basis, self._coefficients, count, size)
        squared_norm: cython.double = 0.0
        for row in range(size):
            squared_norm += self._residual[row] * self._residual[row]
        return sqrt(squared_norm)

    @cython.cfunc
    def _normalize_residual(self, norm: cython.double) -> None:
        scale = 1 / norm
        for row in range(self._size):
            self._vector[row] = scale * self._residual[row]


@cython.cfunc
def _add_rows(
    result: FloatView,
    matrix: MatrixView,
    weights: FloatView,
    row_count: cython.Py_ssize_t,
    column_count: cython.Py_ssize_t,
) -> None:
    """Add `weights[:row_count] @ matrix[:row_count, :column_count]` to `result`.

    Unlike a dot product, this form vectorizes without reordering a sum.
    """
    for row in range(0, row_count - 3, 4):
        w0, w1, w2, w3 = weights[row], weights[row + 1], weights[row + 2], weights[row + 3]
        for column in range(column_count):
            first_pair = w0 * matrix[row, column] + w1 * matrix[row + 1, column]
            second_pair = w2 * matrix[row + 2, column] + w3 * matrix[row + 3, column]
            result[column] += first_pair + second_pair
    for row in range(row_count // 4 * 4, row_count):
        weight = weights[row]
        for column in range(column_count):
            result[column] += weight * matrix[row, column]


@cython.final
@cython.cclass
class _TridiagonalSolver:
    """The largest eigenpairs of a leading block of a positive semidefinite tridiagonal matrix."""

    rank: cython.Py_ssize_t  # the number of eigenpairs found: the nonzero ones, up to `count`
    eigenvalues: FloatView  # descending; one more than `count`, for the gap below the last
    eigenvectors: MatrixView
    _diagonal: FloatView
    _subdiagonal: FloatView
    _size: cython.Py_ssize_t
    _workspace: MatrixView

    def __init__(
        self, diagonal: FloatView, subdiagonal: FloatView, count: cython.Py_ssize_t
    ) -> None:
        self._diagonal, self._subdiagonal = diagonal, subdiagonal
        self.eigenvalues = np.empty(count + 1)
        self.eigenvectors = np.empty((count, len(diagonal)))
        self._workspace = np.empty((2, len(diagonal) + 1))

    @cython.cfunc
    def solve(self, size: cython.Py_ssize_t) -> cython.bint:
        """Solve the leading block of `size` rows. Return whether all Ritz pairs have converged."""
        self._size = size
        # The smallest pair converges last, and tracking it is far cheaper than a full bisection.
        if self._subdiagonal[size - 1]:
            if not self.rank:
                self._bisect(_BISECTION_STEPS // 3)
                self.rank = len(self.eigenvectors)
            if not self._update_pair(self.rank - 1):
                return False
        self._bisect(_BISECTION_STEPS)
        nonzero_count = self.count_above(_ZERO_EIGENVALUE * self.eigenvalues[0], 0, size)
        self.rank = min(len(self.eigenvectors), nonzero_count)
        index = self.rank - 1
        while index >= 0 and self._update_pair(index):
            index -= 1
        return index < 0

    @cython.cfunc
    def _update_pair(self, index: cython.Py_ssize_t) -> cython.bint:
        """Refine an eigenpair, and return whether it has converged as a Ritz pair."""
        self._refine(index)
        self._refine(index)
        residual = self._subdiagonal[self._size - 1] * self.eigenvectors[index, self._size - 1]
        return fabs(residual) <= _RESIDUAL_TOLERANCE * self.eigenvalues[0]

    @cython.cfunc
    def has_close_eigenvalues(self) -> cython.bint:
        for index in range(self.rank):
            gap = self.eigenvalues[index] - self.eigenvalues[index + 1]
            if not gap > _MIN_EIGENVALUE_GAP * self.eigenvalues[0]:
                return True
        return False

    @cython.cfunc
    def get_cutoff(self) -> cython.double:
        """Return the value that a further eigenvalue must reach to belong to the result."""
        if self.rank == len(self.eigenvectors):
            return self.eigenvalues[self.rank - 1]
        return _ZERO_EIGENVALUE * self.eigenvalues[0]

    @cython.cfunc
    def count_above(
        self, shift: cython.double, start: cython.Py_ssize_t, end: cython.Py_ssize_t
    ) -> cython.Py_ssize_t:
        """Count the eigenvalues above `shift` in the block of rows `start:end` (Sturm count)."""
        count: cython.Py_ssize_t = 0
        pivot, coupling = 1.0, 0.0
        for row in range(start, end):
            pivot = _compute_pivot(self._diagonal[row] - shift, coupling, pivot)
            coupling = self._subdiagonal[row]
            count += pivot > 0
        return count

    @cython.cfunc
    def _bisect(self, step_count: cython.Py_ssize_t) -> None:
        """Approximate all eigenvalues at once, so that the Sturm counts run in parallel."""
        count = len(self.eigenvalues)
        radius = coupling = 0.0
        for row in range(self._size):  # Gershgorin's bound
            radius = max(radius, (self._diagonal[row] + coupling + self._subdiagonal[row]) / 2)
            coupling = self._subdiagonal[row]
        shifts = self.eigenvalues
        shifts[:] = radius
        pivots, sign_sums = self._workspace[0], self._workspace[1]
        for _ in range(step_count):
            for index in range(count):
                pivots[index], sign_sums[index] = 1.0, 0.0
            coupling = 0.0
            for row in range(self._size):
                diagonal = self._diagonal[row]
                for index in range(count):
                    pivot = _compute_pivot(diagonal - shifts[index], coupling, pivots[index])
                    pivots[index] = pivot
                    sign_sums[index] += copysign(1.0, pivot)
                coupling = self._subdiagonal[row]
            radius /= 2
            for index in range(count):
                count_above = (self._size + sign_sums[index]) / 2
                shifts[index] += copysign(radius, count_above - index - 0.5)

    @cython.cfunc
    def _refine(self, index: cython.Py_ssize_t) -> None:
        """Take one step of Rayleigh quotient iteration, by twisted factorization (Dhillon 1997)."""
        shift, last = self.eigenvalues[index], self._size - 1
        pivots, vectors = self._workspace, self.eigenvectors  # pivots: from the top, the bottom
        pivots[0, 0] = _compute_pivot(self._diagonal[0] - shift, 0.0, 1.0)
        pivots[1, last] = _compute_pivot(self._diagonal[last] - shift, 0.0, 1.0)
        for row in range(last):
            mirror = last - 1 - row
            pivots[0, row + 1] = _compute_pivot(
                self._diagonal[row + 1] - shift, self._subdiagonal[row], pivots[0, row]
            )
            pivots[1, mirror] = _compute_pivot(
                self._diagonal[mirror] - shift, self._subdiagonal[mirror], pivots[1, mirror + 1]
            )
        twist, residual = last, pivots[0, last]
        for row in range(last):
            candidate = pivots[0, row] + pivots[1, row] - (self._diagonal[row] - shift)
            if fabs(candidate) < fabs(residual):
                twist, residual = row, candidate

        vectors[index, twist] = 1.0
        for row in range(twist - 1, -1, -1):
            ratio = self._subdiagonal[row] / pivots[0, row]
            vectors[index, row] = -ratio * vectors[index, row + 1]
        for row in range(twist, last):
            ratio = self._subdiagonal[row] / pivots[1, row + 1]
            vectors[index, row + 1] = -ratio * vectors[index, row]
        squared_norm: cython.double = 0.0
        for row in range(self._size):
            squared_norm += vectors[index, row] * vectors[index, row]
        scale = 1 / sqrt(squared_norm)
        for row in range(self._size):
            vectors[index, row] *= scale
        self.eigenvalues[index] = shift + residual / squared_norm


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _compute_pivot(
    diagonal: cython.double, coupling: cython.double, previous_pivot: cython.double
) -> cython.double:
    """Return the next pivot of an LDLᵀ factorization. `_TINY` changes only an exact zero."""
    return diagonal - coupling * coupling / previous_pivot + _TINY
