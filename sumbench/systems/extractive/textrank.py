import math

import numpy as np

from sumbench.systems.extractive.graph import Graph
from sumbench.systems.extractive.shortlist import expand_shortlist_scores
from sumbench.text.cluster import Cluster
from sumbench.utils.arrays import Floats


def textrank(cluster: Cluster) -> Floats:
    """PageRank over sentences linked by the words that they share.

    Paper: Mihalcea and Tarau 2004
    An edge's weight is the number of distinct shared terms divided by the sum of the log
    lengths, excluding stop words. For two one-term sentences the divisor is log 2 instead of 0.
    """
    counts, shortlist = cluster.counts, cluster.shortlist
    graph = Graph.from_dot_products(counts.with_data(np.ones(len(counts.data))), shortlist, 0.0)
    graph.remove_loops()
    log_lengths = np.log(np.maximum(cluster.sum_by_sentence(counts.data)[shortlist], 1.0))
    graph.divide_weights(log_lengths, math.log(2))
    return expand_shortlist_scores(cluster, graph.compute_pagerank())
