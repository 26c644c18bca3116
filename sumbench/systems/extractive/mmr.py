import numpy as np

from sumbench.systems.extractive.selection import Selection, Selector
from sumbench.systems.extractive.vectors import SentenceEncoder
from sumbench.text.cluster import Cluster
from sumbench.utils.options import Count, Proportion


def mmr(
    cluster: Cluster,
    *,
    relevance: Proportion = 0.5,
    vectors: SentenceEncoder | None = None,
    device: str = "auto",
    batch_size: Count | None = None,
) -> Selector:
    """Maximal marginal relevance: close to the centroid, far from what is selected.

    Paper: Carbonell and Goldstein 1998
    The source's tf-idf centroid serves as the query. `relevance` is the paper's λ.
    `vectors` names a model whose sentence embeddings replace tf-idf.
    `device` and `batch_size` apply to that model.
    """
    matrix = vectors.compute_matrix(cluster, device, batch_size) if vectors else cluster.unit_tfidf
    query = matrix.sum_columns() if vectors else cluster.centroid
    similarities = matrix.dot(query) / (np.linalg.norm(query) or 1)

    def select(selection: Selection) -> None:
        redundancy = np.zeros(len(cluster))
        while selection.is_open:
            index = selection.take_best(relevance * similarities - (1 - relevance) * redundancy)
            if index is not None:
                redundancy = np.maximum(redundancy, matrix.dot(matrix.get_dense_row(index)))

    return select
