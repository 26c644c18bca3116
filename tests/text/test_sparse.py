import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from numpy.testing import assert_allclose, assert_array_equal
from scipy.sparse import csr_array
from sklearn.preprocessing import normalize

from sumbench.text.sparse import CsrMatrix, count_items, multiply_rows

matrices = arrays(
    np.float64, array_shapes(min_dims=2, max_dims=2), elements=st.sampled_from([0.0, 1.0, -2.5])
)


@given(matrices, st.data())
def test_operations_match_dense_arrays(dense, data):
    matrix = CsrMatrix.from_scipy(csr_array(dense))
    rows = np.array(data.draw(st.lists(st.integers(0, len(dense) - 1))), np.int64)
    vector = np.arange(dense.shape[1])
    assert_array_equal(matrix.dot(vector), dense @ vector)
    assert_array_equal(matrix.multiply_dense(dense.T), dense @ dense.T)
    assert_array_equal(matrix.sum_rows(), dense.sum(axis=1))
    assert_array_equal(matrix.sum_columns(), dense.sum(axis=0))
    assert_array_equal(matrix.count_column_entries(), np.count_nonzero(dense, axis=0))
    assert_array_equal(matrix.get_entry_rows(), dense.nonzero()[0])
    assert_array_equal(matrix.transpose().to_scipy().toarray(), dense.T)
    assert_allclose(matrix.normalize_rows().to_scipy().toarray(), normalize(dense))
    products = multiply_rows(matrix, matrix.data**2, rows)
    assert_array_equal(products, dense[rows] @ dense[rows].T ** 2)


def test_invalid_arguments_are_rejected():
    matrix = CsrMatrix.from_scipy(csr_array(np.eye(2)))
    with pytest.raises(ValueError, match="length 2, got 3"):
        matrix.dot(np.ones(3))
    with pytest.raises(ValueError, match="2 values in data, got 1"):
        matrix.with_data(np.ones(1))
    with pytest.raises(ValueError, match=r"shape \(2, k\), got \(3, 1\)"):
        matrix.multiply_dense(np.ones((3, 1)))
    with pytest.raises(IndexError, match="row 2 is out of range"):
        matrix.transpose(np.array([2]))
    with pytest.raises(ValueError, match="expected 2 items"):
        count_items(np.array([0]), np.array([0, 2]), np.array([True]))
    with pytest.raises(ValueError, match="negative"):
        count_items(np.array([-1]), np.array([0, 1]), np.array([True]))
