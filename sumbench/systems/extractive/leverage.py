import numpy as np
lazy from sklearn.feature_extraction.text import CountVectorizer

from sumbench.systems.extractive.svd import compute_svd
from sumbench.text.cluster import Cluster
from sumbench.text.sparse import CsrMatrix
from sumbench.utils.arrays import Floats
from sumbench.utils.options import Proportion


def leverage(cluster: Cluster, *, threshold: Proportion = 0.2) -> Floats:
    """The largest leverage scores: what the original notebook computes and calls QR.

    Paper: the original notebook, after Conroy and O'Leary 2001
    It keeps the singular vectors until their values' sum exceeds `threshold` of the total. Like
    the notebook, it counts terms with scikit-learn, which supports only English stop words and
    Latin letters; any other text uses `cluster.counts`.
    """
    counts = cluster.counts
    if cluster.language.code == "en":
        vectorizer = CountVectorizer(stop_words="english", strip_accents="ascii", dtype=float)
        try:
            counts = CsrMatrix.from_scipy(vectorizer.fit_transform(cluster.sentences))
        except ValueError as error:
            if "empty vocabulary" not in str(error):
                raise
    values, vectors = compute_svd(counts)
    rank = 1 + np.count_nonzero(values.cumsum() <= threshold * values.sum())
    return np.linalg.norm(vectors[:rank], axis=0)
