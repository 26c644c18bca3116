import numpy as np

from sumbench.systems.extractive.selection import Selection, Selector
from sumbench.systems.extractive.vectors import SentenceEncoder
from sumbench.text.cluster import Cluster
from sumbench.utils.options import Count, Proportion


def centroid(
    cluster: Cluster,
    *,
    cutoff: Proportion = 0.1,
    vectors: SentenceEncoder | None = None,
    device: str = "auto",
    batch_size: Count | None = None,
) -> Selector:
    """Keeps the whole summary's tf-idf vector close to the source's centroid.

    Paper: Radev et al. 2004, as revised by Ghalandari 2017
    Centroid entries below `cutoff` times the largest are zeroed. No sentence is preselected.
    `vectors` names a model whose sentence embeddings replace tf-idf, without a cutoff.
    `device` and `batch_size` apply to that model.
    """
    matrix = vectors.compute_matrix(cluster, device, batch_size) if vectors else cluster.tfidf
    center = matrix.sum_columns()
    if not vectors:  # the small entries of an embedding are not rare terms
        center[center < cutoff * center.max()] = 0
    center /= np.linalg.norm(center) or 1
    projections = matrix.dot(center)
    squared_norms = matrix.with_data(matrix.data**2).dot(np.ones(matrix.column_count))

    def select(selection: Selection) -> None:
        summary = np.zeros(len(center))
        while selection.is_open:
            norms = np.sqrt(summary @ summary + 2 * matrix.dot(summary) + squared_norms)
            cosines = (summary @ center + projections) / np.where(norms > 0, norms, 1)
            # A sentence of stop words would keep the current cosine, and outrank real sentences.
            if (index := selection.take_best(np.where(squared_norms > 0, cosines, 0))) is not None:
                summary += matrix.get_dense_row(index)

    return select
