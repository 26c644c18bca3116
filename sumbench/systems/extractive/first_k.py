import numpy as np

from sumbench.systems.extractive.selection import Selector
from sumbench.text.cluster import Cluster
from sumbench.utils.options import Count


def first_k(cluster: Cluster, *, k: Count = 3) -> Selector:
    """The first k sentences of each article.

    Paper: Fabbri et al. 2019
    Under a tight budget, every article's first sentence is selected before any second one.
    """
    scores = np.where(cluster.positions < k, 1 / (1 + cluster.positions), 0.0)
    return lambda selection: selection.fill(scores, above=0)
