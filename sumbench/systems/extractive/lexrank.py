from sumbench.systems.extractive.graph import Graph
from sumbench.systems.extractive.shortlist import expand_shortlist_scores
from sumbench.systems.extractive.vectors import SentenceEncoder
from sumbench.text.cluster import Cluster
from sumbench.utils.arrays import Floats
from sumbench.utils.options import Count, Proportion


def lexrank(
    cluster: Cluster,
    *,
    threshold: Proportion = 0.1,
    continuous: bool = False,
    vectors: SentenceEncoder | None = None,
    device: str = "auto",
    batch_size: Count | None = None,
) -> Floats:
    """PageRank over sentences linked by their tf-idf cosine.

    Paper: Erkan and Radev 2004
    Pairs above `threshold` are linked, including self-loops; `continuous` uses every cosine as
    a weight. The idf is computed from the cluster's sentences, not from a collection.
    `vectors` names a model whose sentence embeddings replace tf-idf.
    `device` and `batch_size` apply to that model.
    """
    min_cosine = 0.0 if continuous else threshold
    if vectors:
        graph = Graph.from_similarities(
            vectors.compute_cosines(cluster, device, batch_size), min_cosine
        )
    else:
        graph = Graph.from_dot_products(cluster.unit_tfidf, cluster.shortlist, min_cosine)
    if not continuous:
        graph.binarize_weights()
    return expand_shortlist_scores(cluster, graph.compute_pagerank())
