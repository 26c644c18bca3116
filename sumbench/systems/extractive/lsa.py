from typing import Literal

import numpy as np

from sumbench.systems.extractive.selection import Selection, Selector
from sumbench.systems.extractive.svd import compute_svd
from sumbench.text.cluster import Cluster
from sumbench.utils.arrays import Floats

_INITIAL_TOPIC_COUNT = 16


def lsa(
    cluster: Cluster, *, variant: Literal["gong-liu", "steinberger-jezek"] = "gong-liu"
) -> Floats | Selector:
    """Latent semantic analysis: the best sentence for each of the strongest topics.

    Paper: Gong and Liu 2001; Steinberger and Jezek 2004
    A singular vector's sign is arbitrary, so its absolute values are used. After the last topic,
    selection restarts from the first. `steinberger-jezek` scores a sentence by its norm in the
    topics whose singular value is at least half the largest.
    """
    if variant == "steinberger-jezek":
        values, vectors = compute_svd(cluster.counts)
        is_strong = values >= values.max(initial=0) / 2
        return np.linalg.norm(values[is_strong, None] * vectors[is_strong], axis=0)

    @cluster.cache_across_budgets
    def compute_topics(count: int) -> Floats:
        topics = compute_svd(cluster.counts, count)[1]
        return np.abs(topics).round(10) if len(topics) else np.zeros((1, len(cluster)))

    def select(selection: Selection) -> None:
        # A partial decomposition is far cheaper than a full one, and usually sufficient.
        topic_count = min(_INITIAL_TOPIC_COUNT, selection.sentences_left)
        topics, step = compute_topics(topic_count), 0
        while selection.take_best(topics[step % len(topics)]) is not None and selection.is_open:
            step += 1
            if step == topic_count == len(topics):
                topic_count *= 4
                topics = compute_topics(topic_count)

    return select
