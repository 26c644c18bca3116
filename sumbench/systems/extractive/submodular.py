import numpy as np

from sumbench.systems.extractive.selection import Selection, Selector
from sumbench.systems.extractive.shortlist import expand_shortlist_scores
from sumbench.text.cluster import Cluster
from sumbench.utils.arrays import Floats, Ints
from sumbench.utils.options import Proportion, Weight

_TOPICS_PER_SENTENCE, _MAX_KMEANS_ITERATIONS = 0.2, 10


def submodular(
    cluster: Cluster, *, alpha: Weight = 5.0, diversity: Weight = 6.0, cost: Proportion = 0.0
) -> Selector:
    """Saturating coverage of all sentences, plus a reward for drawing on many topics.

    Paper: Lin and Bilmes 2011
    Under a word budget a gain is divided by length to the power `cost`, and the best single
    sentence is returned if it scores more than the greedy set.
    Topics come from k-means with a fixed initialization, not from CLUTO.
    """
    objective = Objective(cluster.cosines, assign_topics(cluster.cosines), alpha, diversity)
    lengths = cluster.lengths[cluster.shortlist]
    rows_by_sentence = {index: row for row, index in enumerate(cluster.shortlist.tolist())}
    initial_gains = objective.compute_gains([])

    def select(selection: Selection) -> None:
        costs = 1 if selection.words_left is None else lengths**cost
        trial = selection.copy()
        selected_rows: list[int] = []
        gains, total = initial_gains, 0.0
        while (
            index := trial.take_best(expand_shortlist_scores(cluster, gains / costs))
        ) is not None:
            if (row := rows_by_sentence.get(index)) is not None:
                total += gains[row]
                selected_rows.append(row)
                gains = objective.compute_gains(selected_rows)
        single_gains = np.where(lengths <= (selection.words_left or np.inf), initial_gains, 0)
        if single_gains.max() > total * (1 + 1e-9):
            selection.take_best(expand_shortlist_scores(cluster, single_gains))
        else:
            selection.adopt(trial)

    return select


class Objective:
    def __init__(self, cosines: Floats, topics: Ints, alpha: float, diversity: float) -> None:
        self._cosines, self._topics, self._diversity = cosines, topics, diversity
        self._rewards = cosines.mean(axis=1)
        self._max_coverage = alpha * self._rewards

    def compute_gains(self, selected: list[int]) -> Floats:
        """Return each sentence's marginal gain, given the `selected` rows."""
        uncovered = self._max_coverage - self._cosines[selected].sum(axis=0)
        is_unsaturated = uncovered > 0
        coverage = np.minimum(self._cosines[is_unsaturated], uncovered[is_unsaturated, None])
        by_topic = np.bincount(self._topics[selected], self._rewards[selected], len(uncovered))
        topic_rewards = by_topic[self._topics]
        diversity = np.sqrt(topic_rewards + self._rewards) - np.sqrt(topic_rewards)
        return coverage.sum(axis=0) + self._diversity * diversity


def assign_topics(cosines: Floats) -> Ints:
    """Spherical k-means on the cosine matrix, initialized with evenly spaced sentences."""
    size = len(cosines)
    topic_count = max(1, round(_TOPICS_PER_SENTENCE * size))
    topics = cosines[np.arange(topic_count) * size // topic_count].round(10).argmax(axis=0)
    for _ in range(_MAX_KMEANS_ITERATIONS):
        membership = (topics == np.arange(topic_count)[:, None]).astype(float)
        products = membership @ cosines
        norms = np.sqrt((products * membership).sum(axis=1, keepdims=True))
        previous_topics = topics
        topics = (products / np.maximum(norms, 1e-12)).round(10).argmax(axis=0)
        if (topics == previous_topics).all():
            break
    return topics
