"""Model-written texts and helpers for the tests of `coverage`, `learned` and `neural`."""

import numpy as np

from sumbench.datasets.example import Example
from sumbench.settings import Budget, Preparation
from sumbench.systems.extractive.selection import select_summary
from sumbench.systems.learned.source import Source
from sumbench.systems.registry import find_systems
from sumbench.text.language import find_language
from sumbench.text.preparation import prepare_cluster

STORY = [
    "The harbour ferry ran aground near the old lighthouse on Monday morning.",
    "Rescue crews took forty passengers off the ferry before the tide turned.",
    "The ferry company blamed thick fog and a broken radar for the accident.",
    "Divers will inspect the hull of the ferry once the harbour is calm.",
]


def build_source(*articles, language="en"):
    return Source(build_cluster(*articles, language=language))


def build_cluster(*articles, language="en"):
    return prepare_cluster(articles, Preparation(), find_language(language))


def summarize(algo, cluster, unit="words", amount=250):
    (method,) = find_systems([algo])
    return select_summary(cluster, method.rank(cluster), Budget(unit, amount))


def estimate_probabilities(model, source, budget_words=250):
    return model.create_estimator(source)(budget_words).probabilities


def generate_examples(count, seed):
    """The reference copies the one sentence with the word 'verdict', at any position."""
    rng, examples = np.random.default_rng(seed), []
    for index in range(count):
        lines = [[f"w{word}" for word in rng.integers(5000, size=8)] for _ in range(8)]
        key = lines[rng.integers(len(lines))]
        key[2:5] = "the", "verdict", "was"
        article = " ".join(f"{' '.join(line).capitalize()}." for line in lines)
        examples.append(Example(str(index), [article], [" ".join(key)]))
    return examples
