import numpy as np

from sumbench.text.cluster import Cluster
from sumbench.utils.arrays import Floats


def random(cluster: Cluster) -> Floats:
    """Random sentences, seeded by --seed and the example's id."""
    return np.random.default_rng(cluster.seed).random(len(cluster))
