import numpy as np

from sumbench.systems.extractive.shortlist import expand_shortlist_scores
from sumbench.systems.extractive.vectors import SentenceEncoder
from sumbench.text.cluster import Cluster
from sumbench.utils.arrays import Floats
from sumbench.utils.options import Count, Proportion, SignedWeight


def pacsum(
    cluster: Cluster,
    *,
    beta: Proportion = 0.0,
    earlier: SignedWeight = -0.3,
    later: SignedWeight = 0.7,
    vectors: SentenceEncoder | None = None,
    device: str = "auto",
    batch_size: Count | None = None,
) -> Floats:
    """Directed centrality: a sentence gains from later ones like it, and loses to earlier ones.

    Paper: Zheng and Lapata 2019
    The paper handles one document. Here sentences are ordered by their position in their own
    article, and equal positions count half in each direction. There are no self-loops.
    `vectors` names a model whose sentence embeddings replace tf-idf.
    `device` and `batch_size` apply to that model.
    """
    edges = (
        vectors.compute_cosines(cluster, device, batch_size)
        if vectors
        else cluster.compute_dot_products(cluster.tfidf.data)
    )
    off_diagonal = ~np.eye(len(edges), dtype=bool)
    if len(values := edges[off_diagonal]):
        low, high = values.min(), values.max()
        edges = np.maximum(edges - low - beta * (high - low), 0)
    positions = cluster.positions[cluster.shortlist]
    weights = (later + earlier + (later - earlier) * np.sign(positions - positions[:, None])) / 2
    return expand_shortlist_scores(cluster, (edges * weights).sum(axis=1, where=off_diagonal))
