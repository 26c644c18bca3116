"""PageRank of a directed graph. `Graph` has a faster solver for undirected ones."""

import numpy as np
lazy from scipy.sparse import csr_array

from sumbench.utils.arrays import Floats

DAMPING = 0.85
# Each iteration multiplies the error by at most DAMPING, so MAX_ITERATIONS reach TOLERANCE.
MAX_ITERATIONS, TOLERANCE = 200, 1e-12


def compute_pagerank(weights: Floats | csr_array) -> Floats:
    """Return ranks that sum to 1. `weights[i, j]` is the weight of the edge from i to j."""
    degrees = weights.sum(axis=1)
    scales = np.divide(DAMPING, degrees, out=np.zeros(len(degrees)), where=degrees > 0)
    # The rank that dangling nodes distribute evenly only scales the result, so it is omitted.
    ranks = np.ones(len(degrees))
    if isinstance(weights, np.ndarray):
        system = weights.T * -scales
        system.flat[:: len(degrees) + 1] += 1
        ranks = np.linalg.solve(system, ranks)
    else:
        incoming = weights.T.tocsr()
        for _ in range(MAX_ITERATIONS):
            ranks, previous_ranks = 1 + incoming @ (ranks * scales), ranks
            if np.abs(ranks - previous_ranks).sum() < TOLERANCE * ranks.sum():
                break
    return ranks / ranks.sum()
