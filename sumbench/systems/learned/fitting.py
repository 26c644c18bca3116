"""Fits the model of `learned` on a training set."""

from collections.abc import Iterator

import numpy as np
from threadpoolctl import threadpool_limits

from sumbench.systems.learned.features import FIRST_STAGE_FEATURE_COUNT, Features
from sumbench.systems.learned.model import LengthModel, Model, get_length_inputs
from sumbench.systems.learned.network import Network
from sumbench.systems.learned.ngrams import Ngrams
from sumbench.systems.learned.training import Batch, train_network
from sumbench.systems.learned.training_set import TrainingSet
from sumbench.utils.arrays import Floats, Ints

_FIRST_WIDTHS, _SECOND_WIDTHS = (32, 16), (64, 32)
_FIRST_STAGE_FRACTION = 0.35  # of the samples
_MAX_UNSAMPLED_ROWS = 600
_LENGTH_PRIOR = np.array([0.0, 0, 1, 0])  # a reference is as long as the budget


def _sample_rows(ngrams: Ngrams, rng: np.random.Generator) -> Ints:
    """Subsample a long source, favouring frequent n-grams.

    The sampling depends only on features, so the conditional probabilities stay unbiased.
    """
    weights = np.sqrt(ngrams.counts)
    expected_count = np.sqrt(_MAX_UNSAMPLED_ROWS * len(ngrams))
    return (rng.random(len(ngrams)) * weights.sum() < weights * expected_count).nonzero()[0]


def _fit_length_model(inputs: Floats, token_counts: Ints) -> LengthModel:
    """Fit a ridge regression of the log length, shrunk toward `_LENGTH_PRIOR`."""
    residuals = np.log(token_counts) - inputs @ _LENGTH_PRIOR
    gram_matrix = inputs.T @ inputs + np.eye(len(_LENGTH_PRIOR))
    weights = _LENGTH_PRIOR + np.linalg.solve(gram_matrix, inputs.T @ residuals)
    budgets = np.exp(inputs[:, 2])
    return LengthModel(weights, (int(budgets.min()), int(budgets.max()) + 1))


def fit_model(training_set: TrainingSet) -> Model:
    rng = np.random.default_rng([training_set.seed, 1])
    length_inputs, reference_lengths = [], []

    def generate_batches(fraction: float, first_network: Network | None) -> Iterator[Batch]:
        order = rng.permutation(len(training_set.items))
        order = order[: int(np.ceil(fraction * len(order)))]
        description = f"network {2 if first_network else 1} of 2"
        for index in training_set.track(order, description, len(order)):
            sample = training_set.create_sample(training_set.items[index], first_network, rng)
            features, rows = sample.features, _sample_rows(sample.source.ngrams, rng)
            length_inputs.append(get_length_inputs(features))
            reference_lengths.append(sample.reference_tokens)
            if not first_network:
                features = Features(features.ngrams[:, :FIRST_STAGE_FEATURE_COUNT], features.source)
            yield features.to_matrix(rows), sample.reference_counts[rows]

    with threadpool_limits(1):  # another order of summation would give other weights
        first = train_network(generate_batches(_FIRST_STAGE_FRACTION, None), _FIRST_WIDTHS, rng)
        second = train_network(generate_batches(1, first), _SECOND_WIDTHS, rng)
        length_model = _fit_length_model(np.array(length_inputs), np.array(reference_lengths))
    return Model.build(
        training_set.language.code,
        training_set.statistics,
        [first, second],
        length_model,
        training_set.reference_hashes,
    )
