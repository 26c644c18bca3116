import numpy as np

from sumbench.text.cluster import Cluster
from sumbench.utils.arrays import Floats


def lead(cluster: Cluster) -> Floats:
    """The source's first sentences."""
    return 1 / np.arange(1, len(cluster) + 1)
