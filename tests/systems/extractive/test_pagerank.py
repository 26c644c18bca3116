import networkx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import csr_array

from sumbench.systems.extractive.graph import Graph
from sumbench.systems.extractive.pagerank import compute_pagerank
from sumbench.text.sparse import CsrMatrix


def approx_pagerank(weights):
    graph = networkx.from_numpy_array(weights, create_using=networkx.DiGraph)
    ranks = networkx.pagerank(graph, tol=1e-13, max_iter=1000)
    return pytest.approx(list(ranks.values()), abs=1e-9)


@pytest.mark.parametrize("convert", [np.array, csr_array])
def test_directed_pagerank_equals_networkx(convert):
    weights = np.random.default_rng(0).random((60, 60)).round(1) ** 8
    weights[7] = 0
    assert compute_pagerank(convert(weights)) == approx_pagerank(weights)


@given(st.integers(1, 30), st.integers(1, 30), st.integers(0, 99), st.sampled_from([0.0, 1.0, 2.5]))
def test_undirected_pagerank_equals_networkx(row_count, column_count, seed, threshold):
    generator = np.random.default_rng(seed)
    dense = generator.poisson(0.2, (row_count + 3, column_count)).astype(float)
    rows = np.sort(generator.permutation(len(dense))[:row_count])
    products = dense[rows] @ dense[rows].T
    expected = approx_pagerank(np.where(products > threshold, products, 0))
    matrix = CsrMatrix.from_scipy(csr_array(dense))
    assert Graph.from_dot_products(matrix, rows, threshold).compute_pagerank() == expected
    assert Graph.from_similarities(products, threshold).compute_pagerank() == expected
