"""Support for the methods that compare only the sentences of `Cluster.shortlist`."""

import numpy as np

from sumbench.text.cluster import Cluster
from sumbench.utils.arrays import Floats


def expand_shortlist_scores(cluster: Cluster, scores: Floats) -> Floats:
    """Return a score per sentence, in which those outside the shortlist rank last."""
    if len(scores) == len(cluster):
        return scores
    all_scores = np.full(len(cluster), min(scores.min(), 0) - 1)
    all_scores[cluster.shortlist] = scores
    return all_scores
