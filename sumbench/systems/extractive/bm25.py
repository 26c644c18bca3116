import numpy as np

from sumbench.systems.extractive.pagerank import compute_pagerank
from sumbench.systems.extractive.shortlist import expand_shortlist_scores
from sumbench.text.cluster import Cluster
from sumbench.utils.arrays import Floats
from sumbench.utils.options import Proportion, Weight


def bm25(cluster: Cluster, *, k: Weight = 1.2, b: Proportion = 0.75) -> Floats:
    """TextRank with BM25 as the similarity, as in gensim 3.

    Paper: Barrios et al. 2016
    The graph is directed, and terms are words (gensim's are word-and-count pairs). A negative
    idf is replaced by a quarter of the mean idf, or by 0 if that is also negative.
    """
    counts, terms = cluster.counts.data, cluster.counts.indices
    if not len(counts):
        return np.zeros(len(cluster))
    frequencies = cluster.sentence_frequencies
    idf = np.log((len(cluster) - frequencies + 0.5) / (frequencies + 0.5))
    idf[idf < 0] = max(0.25 * idf[frequencies > 0].mean(), 0)
    lengths = cluster.sum_by_sentence(counts)
    saturation = k * (1 - b + b * lengths / lengths.mean())[cluster.entry_sentences]
    term_scores = idf[terms] * counts * (k + 1) / (counts + saturation)
    weights = cluster.compute_dot_products(counts, term_scores)
    np.fill_diagonal(weights, 0)
    return expand_shortlist_scores(cluster, compute_pagerank(weights))
