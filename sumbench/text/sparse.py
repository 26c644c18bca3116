"""Sparse matrices with one row per sentence.

SciPy's sparse arrays take longer to import than a small run, and longer to construct than a
cluster's whole product, so the operations that the methods need are implemented here.
"""

from typing import Any, NamedTuple

import cython
import numpy as np
from cython.cimports.libc.math import sqrt
from cython.cimports.sumbench.utils.views import BoolView, FloatView, IntView, MatrixView
from numpy.typing import ArrayLike

from sumbench.utils.arrays import Bools, Floats, Ints


class CsrMatrix(NamedTuple):
    """Compressed sparse rows: row i has the entries from `indptr[i]` up to `indptr[i + 1]`."""

    data: Floats
    indices: Ints
    indptr: Ints
    column_count: int

    @classmethod
    def from_scipy(cls, matrix: Any) -> CsrMatrix:
        indices, indptr = matrix.indices.astype(np.int64), matrix.indptr.astype(np.int64)
        return cls(to_float_array(matrix.data), indices, indptr, matrix.shape[1])

    def to_scipy(self) -> Any:
        """Return a `csr_array`. It is a copy, because SciPy sorts entries in place."""
        from scipy.sparse import csr_array

        return csr_array(self[:3], shape=(self.row_count, self.column_count), copy=True)

    @property
    def row_count(self) -> int:
        return len(self.indptr) - 1

    def with_data(self, data: Floats) -> CsrMatrix:
        """Return a matrix with the same sparsity pattern and other values."""
        if len(data) != len(self.indices):
            raise ValueError(f"expected {len(self.indices)} values in data, got {len(data)}")
        return CsrMatrix(to_float_array(data), self.indices, self.indptr, self.column_count)

    def get_row_slice(self, row: cython.Py_ssize_t) -> slice:
        return slice(self.indptr[row], self.indptr[row + 1])

    def get_entry_rows(self) -> Ints:
        """Return the row index of each entry."""
        return expand_offsets(self.indptr)

    def get_dense_row(self, row: cython.Py_ssize_t) -> Floats:
        entries, dense = self.get_row_slice(row), np.zeros(self.column_count)
        dense[self.indices[entries]] = self.data[entries]
        return dense

    def sum_columns(self) -> Floats:
        data: FloatView = self.data
        indices: IntView = self.indices
        result = np.zeros(self.column_count)
        sums: FloatView = result
        for entry in range(len(indices)):
            sums[indices[entry]] += data[entry]
        return result

    def count_column_entries(self) -> Ints:
        indices: IntView = self.indices
        result = np.zeros(self.column_count, np.int64)
        counts: IntView = result
        for entry in range(len(indices)):
            counts[indices[entry]] += 1
        return result

    def sum_rows(self) -> Floats:
        data: FloatView = self.data
        indptr: IntView = self.indptr
        result = np.empty(len(indptr) - 1)
        sums: FloatView = result
        for row in range(len(sums)):
            total = 0.0
            for entry in range(indptr[row], indptr[row + 1]):
                total += data[entry]
            sums[row] = total
        return result

    def normalize_rows(self) -> CsrMatrix:
        """Return the matrix with each row divided by its Euclidean norm."""
        result = np.array(self.data)
        data: FloatView = result
        indptr: IntView = self.indptr
        for row in range(len(indptr) - 1):
            total = 0.0
            for entry in range(indptr[row], indptr[row + 1]):
                total += data[entry] * data[entry]
            norm = sqrt(total)
            for entry in range(indptr[row], indptr[row + 1]):
                data[entry] /= norm
        return self.with_data(result)

    def transpose(self, rows: Ints | None = None) -> CsrMatrix:
        """Return the transpose of the matrix, or of its `rows`."""
        return _transpose(self, np.arange(self.row_count) if rows is None else rows)

    def dot(self, vector: Floats) -> Floats:
        if len(vector) != self.column_count:
            raise ValueError(f"expected a vector of length {self.column_count}, got {len(vector)}")
        products = np.empty(self.row_count)
        multiply_vector(self.data, self.indices, self.indptr, to_float_array(vector), products)
        return products

    def multiply_dense(self, dense: Floats) -> Floats:
        """Return the product with a dense matrix that has `column_count` rows."""
        if dense.ndim != 2 or len(dense) != self.column_count:
            raise ValueError(f"expected dense of shape ({self.column_count}, k), got {dense.shape}")
        data: FloatView = self.data
        indices: IntView = self.indices
        indptr: IntView = self.indptr
        right: MatrixView = to_float_array(dense)
        result = np.zeros((self.row_count, dense.shape[1]))
        products: MatrixView = result
        for row in range(len(indptr) - 1):
            for entry in range(indptr[row], indptr[row + 1]):
                value, column = data[entry], indices[entry]
                for index in range(right.shape[1]):
                    products[row, index] += value * right[column, index]
        return result


def to_float_array(values: ArrayLike) -> Floats:
    """Return `values` as a C-contiguous float64 array, copying only if necessary."""
    return np.ascontiguousarray(values, np.float64)


def expand_offsets(offsets: IntView) -> Ints:
    """Return, for each index below `offsets[-1]`, the segment of `offsets` that contains it."""
    result = np.empty(offsets[len(offsets) - 1], np.int64)
    segments: IntView = result
    for segment in range(len(offsets) - 1):
        for index in range(offsets[segment], offsets[segment + 1]):
            segments[index] = segment
    return result


@cython.cfunc
@cython.exceptval(-1, check=False)
def multiply_vector(
    data: FloatView, indices: IntView, indptr: IntView, vector: FloatView, products: FloatView
) -> cython.int:
    """Write the product of a CSR matrix and `vector` to `products`."""
    for row in range(len(products)):
        total = 0.0
        for entry in range(indptr[row], indptr[row + 1]):
            total += data[entry] * vector[indices[entry]]
        products[row] = total
    return 0


def _transpose(matrix: CsrMatrix, rows: IntView) -> CsrMatrix:
    """Sort the entries of `rows` by column, with a counting sort."""
    data: FloatView = matrix.data
    indices: IntView = matrix.indices
    indptr: IntView = matrix.indptr
    # Shifted by one, so that advancing a column's cursor leaves the next column's start.
    cursor_array = np.zeros(matrix.column_count + 2, np.int64)
    cursors: IntView = cursor_array
    for position in range(len(rows)):
        row = rows[position]
        if not 0 <= row < len(indptr) - 1:
            raise IndexError(f"row {row} is out of range for {len(indptr) - 1} rows")
        for entry in range(indptr[row], indptr[row + 1]):
            cursors[indices[entry] + 2] += 1
    for column in range(2, len(cursors)):
        cursors[column] += cursors[column - 1]

    entry_count = cursors[len(cursors) - 1]
    arrays = np.empty(entry_count), np.empty(entry_count, np.int64)
    new_data: FloatView = arrays[0]
    new_indices: IntView = arrays[1]
    for position in range(len(rows)):
        for entry in range(indptr[rows[position]], indptr[rows[position] + 1]):
            target = cursors[indices[entry] + 1]
            new_data[target], new_indices[target] = data[entry], position
            cursors[indices[entry] + 1] = target + 1
    return CsrMatrix(*arrays, cursor_array[: len(cursors) - 1], len(rows))


def multiply_rows(matrix: CsrMatrix, other_data: Floats, rows: Ints) -> Floats:
    """Return the dense product `A[rows] @ B[rows].T`, where B is `matrix` with `other_data`."""
    right = matrix.with_data(other_data).transpose(rows)
    data: FloatView = to_float_array(matrix.data)
    indices: IntView = matrix.indices
    indptr: IntView = matrix.indptr
    right_data: FloatView = right.data
    right_indices: IntView = right.indices
    right_indptr: IntView = right.indptr
    selected: IntView = rows
    result = np.zeros((len(selected), len(selected)))
    products: MatrixView = result
    for position in range(len(selected)):
        for entry in range(indptr[selected[position]], indptr[selected[position] + 1]):
            value, column = data[entry], indices[entry]
            for other in range(right_indptr[column], right_indptr[column + 1]):
                products[position, right_indices[other]] += value * right_data[other]
    return result


def count_items(items: Ints, offsets: Ints, mask: Bools) -> CsrMatrix:
    """Count the non-negative `items` where `mask` is true, in one row per segment of `offsets`.

    A row's entries are in order of first occurrence.
    """
    item_view: IntView = items
    offset_view: IntView = offsets
    mask_view: BoolView = mask
    item_count = len(item_view)
    if not item_count == len(mask_view) == offset_view[len(offset_view) - 1]:
        raise ValueError(
            f"expected {offset_view[len(offset_view) - 1]} items and mask values, "
            f"got {item_count} and {len(mask_view)}"
        )
    max_item: cython.ulonglong = 0
    for index in range(item_count):
        max_item = max(max_item, cython.cast(cython.ulonglong, item_view[index]))
    if max_item >> 62:
        raise ValueError("items must not be negative")

    data_array, index_array = np.empty(item_count), np.empty(item_count, np.int64)
    indptr_array = np.zeros(len(offset_view), np.int64)
    data: FloatView = data_array
    indices: IntView = index_array
    indptr: IntView = indptr_array
    last_entries: IntView = np.zeros(max_item + 1, np.int64)  # per item: its last entry plus 1
    entry_count: cython.Py_ssize_t = 0
    for row in range(len(offset_view) - 1):
        # The mask is unpredictable, so the items are compacted without a branch first.
        first_entry: cython.Py_ssize_t = entry_count
        end: cython.Py_ssize_t = entry_count
        for index in range(offset_view[row], offset_view[row + 1]):
            indices[end] = item_view[index]
            end += mask_view[index] != 0
        for index in range(first_entry, end):
            item = indices[index]
            if last_entries[item] > first_entry:
                data[last_entries[item] - 1] += 1.0
            else:
                indices[entry_count], data[entry_count] = item, 1.0
                entry_count += 1
                last_entries[item] = entry_count
        indptr[row + 1] = entry_count
    return CsrMatrix(
        data_array[:entry_count], index_array[:entry_count], indptr_array, max_item + 1
    )


def count_group_frequencies(matrix: CsrMatrix, row_groups: IntView) -> Ints:
    """Per column: the number of groups with an entry in it. `row_groups` must be sorted."""
    indices: IntView = matrix.indices
    indptr: IntView = matrix.indptr
    if len(row_groups) != len(indptr) - 1:
        raise ValueError(f"expected {len(indptr) - 1} row_groups, got {len(row_groups)}")
    result = np.zeros(matrix.column_count, np.int64)
    frequencies: IntView = result
    last_groups: IntView = np.zeros(matrix.column_count, np.int64)
    for row in range(len(row_groups)):
        group = row_groups[row] + 1
        for entry in range(indptr[row], indptr[row + 1]):
            frequencies[indices[entry]] += last_groups[indices[entry]] != group
            last_groups[indices[entry]] = group
    return result
