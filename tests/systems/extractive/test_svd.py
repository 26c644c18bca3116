import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.linalg import block_diag
from scipy.sparse import csr_array
from sklearn.utils.extmath import randomized_svd

from sumbench.systems.extractive import svd
from sumbench.systems.extractive.lanczos import compute_top_eigenpairs
from sumbench.text.sparse import CsrMatrix
from tests.helpers.support import build_cluster


def to_sparse(dense):
    return CsrMatrix.from_scipy(csr_array(np.array(dense, float)))


def build_counts(row_count, column_count, seed=0, row_length=8):
    """Return term counts with Zipf-distributed terms."""
    weights = 1 / np.arange(2, column_count + 2)
    generator = np.random.default_rng(seed)
    return generator.multinomial(row_length, weights / weights.sum(), row_count).astype(float)


def assert_is_partial_svd(dense, rank):
    values, vectors = svd.compute_svd(to_sparse(dense), rank)
    expected = np.linalg.svd(dense, compute_uv=False)
    assert values == pytest.approx(expected[expected > 1e-6 * expected[0]][:rank], abs=1e-9)
    assert vectors @ vectors.T == pytest.approx(np.eye(len(values)), abs=1e-9)
    residuals = vectors @ dense @ dense.T - values[:, None] ** 2 * vectors
    assert np.abs(residuals).max(initial=0) <= 1e-10 * expected[0] ** 2


@given(
    st.integers(1, 150),
    st.integers(1, 400),
    st.integers(0, 99),
    st.integers(0, 9),
    st.integers(1, 20),
)
def test_partial_svd_equals_numpy(row_count, column_count, seed, row_length, rank):
    assert_is_partial_svd(build_counts(row_count, column_count, seed, row_length), rank)


def test_lanczos_solves_real_clusters_without_the_dense_solver(clusters):
    matrices = [build_cluster(row["document"]).counts for row in clusters[:40]]
    for matrix in (matrix for matrix in matrices if 30 < matrix.row_count < 300):
        eigenvalues, vectors = compute_top_eigenpairs(matrix, 6)
        left, values, _ = np.linalg.svd(matrix.to_scipy().toarray(), full_matrices=False)
        assert eigenvalues == pytest.approx(values[:6] ** 2, rel=1e-12)
        assert np.abs(vectors) == pytest.approx(np.abs(left.T[:6]), abs=1e-9)


@pytest.mark.parametrize("rank", [1, 2, 3, 6, 16])
@pytest.mark.parametrize(
    "dense",
    [
        block_diag(build_counts(100, 300), build_counts(100, 300)),
        block_diag(build_counts(200, 300), 12 * np.eye(3)),
        block_diag(np.eye(400), 5 * np.eye(3)),
        np.hstack([np.ones((90, 2)), np.eye(90)]),
    ],
)
def test_every_copy_of_a_repeated_singular_value_is_found(dense, rank):
    assert_is_partial_svd(dense, rank)


@pytest.mark.parametrize("shape", [(120, 300), (120, 60), (120, 5)])
def test_randomized_svd_equals_scikit_learn(shape, monkeypatch):
    monkeypatch.setattr(svd, "SHORTLIST_SIZE", 5)
    dense = build_counts(*shape)
    values, vectors = svd.compute_svd(to_sparse(dense), 6)
    left, expected_values, _ = randomized_svd(csr_array(dense), 6, n_iter=7, random_state=0)
    assert values == pytest.approx(expected_values, rel=1e-11)
    assert np.abs(vectors) == pytest.approx(np.abs(left.T), abs=1e-10)


def test_lsa_imports_neither_scipy_nor_scikit_learn():
    program = """
import sys, sumbench
for count in (50, 2500):  # a repeated singular value, and a randomized SVD
    text = " ".join(f"Boat {n} sank." for n in range(count))
    assert len(sumbench.summarize(text, "lsa", max_sentences=6).indices) == 6
assert not {"scipy", "sklearn"} & sys.modules.keys()
"""
    subprocess.run([sys.executable, "-c", program], check=True)
