import random

import numpy as np
from scipy.optimize import Bounds, LinearConstraint, milp
from scipy.sparse import csr_array, eye_array, hstack

from sumbench.systems.extractive.selection import Selection, Selector
from sumbench.text.cluster import Cluster
from sumbench.utils.arrays import Bools, Floats, Ints
from sumbench.utils.options import Count

# Unlike a time limit, these bounds give the same result on a slow machine.
MAX_CANDIDATES, MAX_NODES = 300, 1000
# Raises the differences between tied solutions well above the solver's tolerance.
_OBJECTIVE_SCALE = 1000


def icsi(cluster: Cluster, *, min_articles: Count = 3, min_words: Count = 10) -> Selector:
    """The sentences that cover the most bigram weight, by an exact integer program.

    Paper: Gillick and Favre 2009
    A concept's weight is the number of articles that contain it, or of sentences if there is one
    article. `min_articles` is lowered to 2 if needed. A second program fills any remaining budget
    from all bigrams. Among equal optima, one with early sentences is selected.
    """
    incidence, weights = find_concepts(cluster)
    is_eligible = (cluster.lengths >= min_words) & ~cluster.is_duplicate
    cutoff = min_articles if cluster.articles[-1] + 1 > min_articles else min(min_articles, 2)

    def select(selection: Selection) -> None:
        uncovered = weights.copy()
        for min_weight in (cutoff, 1):
            if not selection.is_open:
                return
            targets = np.where(uncovered >= min_weight, uncovered, 0)
            is_selected = maximize_coverage(
                incidence,
                targets,
                selection.allowed & is_eligible,
                *_get_costs_and_budget(cluster, selection),
            )
            selection.fill(np.where(is_selected, incidence @ targets, 0), above=0)
            uncovered[incidence[is_selected].indices] = 0
        if selection.is_empty or selection.words_left is None:
            selection.fill(incidence @ uncovered)  # too few sentences have `min_words` words

    return select


def _get_costs_and_budget(cluster: Cluster, selection: Selection) -> tuple[Ints, int]:
    if selection.words_left is None:
        return np.ones(len(cluster), np.int64), selection.sentences_left
    return cluster.lengths, selection.words_left


def find_concepts(cluster: Cluster) -> tuple[csr_array, Floats]:
    """Return the sentence-by-concept incidence matrix, and the concepts' weights.

    A concept is a stemmed bigram with at least one word that is not a stop word.
    """
    is_concept = (cluster.is_content | np.roll(cluster.is_content, -1)) & (cluster.bigrams > 0)
    incidence = cluster.count_by_sentence(cluster.bigrams, is_concept).to_scipy().sign()
    is_single_article = cluster.articles[0] == cluster.articles[-1]
    documents = np.arange(len(cluster)) if is_single_article else cluster.articles
    membership = csr_array((np.ones(len(cluster)), (documents, np.arange(len(cluster)))))
    return incidence, (membership @ incidence).sign().sum(axis=0)


def _compute_tie_penalties(count: int) -> Floats:
    """Return ascending values below 1, unevenly spaced so that all subset sums differ.

    Weights are integers, so penalties that total less than 1 only choose among the optima.
    Without them, that choice would depend on SciPy's version.
    """
    generator = random.Random(0)  # unlike NumPy's, its sequence is the same in every version
    return (np.arange(count) + [generator.random() for _ in range(count)] + 1) / (count + 1)


def maximize_coverage(
    incidence: csr_array, weights: Floats, is_allowed: Bools, costs: Ints, budget: int
) -> Bools:
    """Return a mask of allowed sentences within `budget` that cover the most concept weight."""
    densities = np.where(is_allowed & (costs <= budget), incidence @ weights / costs, 0)
    candidates = np.sort(np.argsort(-densities, kind="stable")[:MAX_CANDIDATES])
    candidates = candidates[densities[candidates] > 0]
    is_selected = np.zeros(len(is_allowed), bool)
    if not len(candidates):
        return is_selected
    incidence = incidence[candidates]
    # A concept in only one sentence needs no variable: its weight is added to that sentence.
    sentence_counts = incidence.sum(axis=0)
    shared = ((sentence_counts > 1) & (weights > 0)).nonzero()[0]
    exclusive_weights = incidence @ np.where(sentence_counts == 1, weights, 0)
    # The paper's other constraint, that a selected sentence's concepts count, holds at an optimum.
    coverage_constraint = hstack([-incidence[:, shared].T, eye_array(len(shared))])
    variable_costs = np.concatenate([costs[candidates], np.zeros(len(shared))])
    max_selected = np.count_nonzero(np.sort(costs[candidates]).cumsum() <= budget)
    penalties = _compute_tie_penalties(len(candidates)) / (max_selected + 1)
    result = milp(
        -_OBJECTIVE_SCALE * np.concatenate([exclusive_weights - penalties, weights[shared]]),
        constraints=[
            LinearConstraint(coverage_constraint, ub=0),
            LinearConstraint(variable_costs, ub=budget),
        ],
        integrality=variable_costs > 0,
        bounds=Bounds(0, 1),
        options={"node_limit": MAX_NODES, "mip_rel_gap": 0},
    )
    if result.x is not None:
        is_selected[candidates] = result.x[: len(candidates)] > 0.5
    return is_selected
