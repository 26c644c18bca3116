"""Sparse undirected sentence graphs, and their PageRank."""

import cython
import numpy as np
from cython.cimports.libc.math import fabs
from cython.cimports.sumbench.utils.views import FloatView, Int32View, IntView, MatrixView

from sumbench.systems.extractive import pagerank
from sumbench.text.sparse import CsrMatrix
from sumbench.utils.arrays import Floats, Ints


@cython.final
@cython.cclass
class Graph:
    """Node i has edges to the nodes `_targets[_indptr[i]:_indptr[i + 1]]`, all less than i."""

    _node_count: cython.Py_ssize_t
    _indptr: IntView
    _targets: Int32View
    _weights: FloatView
    _loop_weights: FloatView  # per node: the weight of its edge to itself

    def __init__(self, node_count: cython.Py_ssize_t, max_edge_count: cython.Py_ssize_t) -> None:
        self._node_count = node_count
        self._indptr, self._loop_weights = np.zeros(node_count + 1, np.int64), np.zeros(node_count)
        self._targets = np.empty(max_edge_count + 1, np.int32)
        self._weights = np.empty(max_edge_count + 1)

    @staticmethod
    def from_similarities(similarities: Floats, threshold: float) -> Graph:
        """Link the pairs whose entry in a symmetric matrix exceeds `threshold`."""
        size: cython.Py_ssize_t = len(similarities)
        graph = Graph(size, size * (size - 1) // 2)
        for node in range(size):
            graph._add_node(node, np.array(similarities[node], np.float64), threshold)
        return graph

    @staticmethod
    def from_dot_products(matrix: CsrMatrix, rows: Ints, threshold: float) -> Graph:
        """Link the pairs of `rows` whose dot product exceeds `threshold`, which is at least 0."""
        data: FloatView = matrix.data
        indices: IntView = matrix.indices
        indptr: IntView = matrix.indptr
        node_rows: IntView = rows
        size = len(node_rows)

        # An inverted index, filled node by node so that it yields only the preceding nodes.
        posting_ends: IntView = np.zeros(matrix.column_count, np.int64)
        posting_starts: IntView = np.empty(matrix.column_count, np.int64)
        posting_nodes: Int32View = np.empty(len(data), np.int32)
        posting_values: FloatView = np.empty(len(data))
        pair_count: cython.longlong = 0
        for node in range(size):
            for entry in range(indptr[node_rows[node]], indptr[node_rows[node] + 1]):
                pair_count += posting_ends[indices[entry]]
                posting_ends[indices[entry]] += 1
        offset: cython.longlong = 0
        for column in range(len(posting_ends)):
            posting_starts[column] = offset
            offset += posting_ends[column]
            posting_ends[column] = posting_starts[column]

        graph = Graph(size, min(pair_count, size * (size - 1) // 2))
        products: FloatView = np.zeros(size)
        for node in range(size):
            for entry in range(indptr[node_rows[node]], indptr[node_rows[node] + 1]):
                term, value = indices[entry], data[entry]
                end = posting_ends[term]
                posting_nodes[end], posting_values[end], posting_ends[term] = node, value, end + 1
                for posting in range(posting_starts[term], end + 1):
                    products[posting_nodes[posting]] += value * posting_values[posting]
            graph._add_node(node, products, threshold)
            for other in range(node + 1):
                products[other] = 0.0
        return graph

    @cython.cfunc
    def _add_node(
        self, node: cython.Py_ssize_t, similarities: FloatView, threshold: cython.double
    ) -> None:
        edge: cython.Py_ssize_t = self._indptr[node]
        for other in range(node):
            # Written unconditionally and kept only above the threshold, which avoids a branch.
            similarity = similarities[other]
            self._targets[edge], self._weights[edge] = other, similarity
            edge += similarity > threshold
        self._indptr[node + 1] = edge
        self._loop_weights[node] = similarities[node] if similarities[node] > threshold else 0.0

    def binarize_weights(self) -> None:
        for edge in range(self._indptr[self._node_count]):
            self._weights[edge] = 1.0
        for node in range(self._node_count):
            self._loop_weights[node] = self._loop_weights[node] > 0

    def remove_loops(self) -> None:
        self._loop_weights[:] = 0.0

    def divide_weights(self, node_values: FloatView, min_divisor: float) -> None:
        """Divide each edge between two nodes by the sum of their values, or by `min_divisor`."""
        for node in range(self._node_count):
            for edge in range(self._indptr[node], self._indptr[node + 1]):
                divisor = node_values[node] + node_values[self._targets[edge]]
                self._weights[edge] /= max(divisor, min_divisor)

    def compute_pagerank(self) -> Floats:
        """Return ranks that sum to 1, by conjugate gradients.

        With weights W and degrees D, the system (I - damping W D⁻¹) ranks = 1 is symmetric and
        positive definite in the inner product that divides each node's term by its degree.
        """
        damping: cython.double = pagerank.DAMPING
        tolerance: cython.double = pagerank.TOLERANCE
        size = self._node_count
        result = np.empty(size)
        ranks: FloatView = result
        workspace: MatrixView = np.empty((5, size))
        inverse_degrees, residual, direction = workspace[0], workspace[1], workspace[2]
        outflow, product = workspace[3], workspace[4]

        outflow[:] = 1.0
        self._multiply(outflow, product)
        linked_count: cython.double = 0.0
        degree_sum: cython.double = 0.0
        for node in range(size):
            linked_count += product[node] > 0
            degree_sum += product[node]
        # The degrees are the eigenvector that converges slowest, so that component is solved first.
        squared_error = max_residual = 0.0
        for node in range(size):
            if product[node] > 0:
                inverse_degrees[node] = 1 / product[node]
                component = product[node] * linked_count / degree_sum
                ranks[node], residual[node] = component / (1 - damping), 1 - component
            else:
                inverse_degrees[node], ranks[node], residual[node] = 0.0, 1.0, 0.0
            direction[node] = residual[node]
            squared_error += residual[node] * residual[node] * inverse_degrees[node]
            max_residual = max(fabs(residual[node]), max_residual)

        max_iterations: cython.Py_ssize_t = pagerank.MAX_ITERATIONS
        for _ in range(max_iterations):
            if max_residual < tolerance:
                break
            for node in range(size):
                outflow[node] = direction[node] * inverse_degrees[node]
            self._multiply(outflow, product)
            curvature = 0.0
            for node in range(size):
                product[node] = direction[node] - damping * product[node]
                curvature += outflow[node] * product[node]
            step, previous_error = squared_error / curvature, squared_error
            squared_error = max_residual = 0.0
            for node in range(size):
                ranks[node] += step * direction[node]
                residual[node] -= step * product[node]
                squared_error += residual[node] * residual[node] * inverse_degrees[node]
                max_residual = max(fabs(residual[node]), max_residual)
            momentum = squared_error / previous_error
            for node in range(size):
                direction[node] = residual[node] + momentum * direction[node]

        total = 0.0
        for node in range(size):
            total += ranks[node]
        for node in range(size):
            ranks[node] /= total
        return result

    @cython.cfunc
    def _multiply(self, vector: FloatView, product: FloatView) -> None:
        """Write the weight matrix times `vector` to `product`."""
        for node in range(self._node_count):
            value = vector[node]
            total = self._loop_weights[node] * value
            for edge in range(self._indptr[node], self._indptr[node + 1]):
                target, weight = self._targets[edge], self._weights[edge]
                total += weight * vector[target]
                product[target] += weight * value
            product[node] = total
