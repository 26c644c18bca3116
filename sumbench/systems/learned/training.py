"""Trains one network with scikit-learn on a stream of rows."""

import warnings
from collections.abc import Iterable, Iterator

import numpy as np
from sklearn.neural_network import MLPClassifier

from sumbench.errors import reraise_keyboard_interrupt
from sumbench.systems.learned.network import COUNT_LEVELS, Float32Array, Network
from sumbench.utils.arrays import Ints

Batch = tuple[Float32Array, Ints]  # features, and each n-gram's count in the reference

_MAX_BATCH_ROWS = 100_000  # from one source
_SHUFFLE_BUFFER_ROWS = 600_000
_STEP_ROWS = 512
_MIN_STEPS_PER_BUFFER = 200  # so that small data sets are learned too
_LEARNING_RATE = 1e-3
_WEIGHT_DECAY = 1e-4
_MIN_FEATURE_SCALE = 0.05
_AVERAGING_FACTOR = 6  # the running mean of the weights spans about the last sixth of training


def _fill_buffers(stream: Iterable[Batch]) -> Iterator[Batch]:
    """Regroup the rows. Each result overwrites the previous one, which avoids page faults."""
    features, counts, size = np.empty(0, np.float32), np.empty(0, np.int64), 0
    for new_features, new_counts in stream:
        if not len(counts):
            capacity = _SHUFFLE_BUFFER_ROWS + _MAX_BATCH_ROWS
            features = np.empty((capacity, new_features.shape[1]), np.float32)
            counts = np.empty(capacity, np.int64)
        if size >= _SHUFFLE_BUFFER_ROWS:
            yield features[:size], counts[:size]
            size = 0
        end = size + len(new_counts)
        features[size:end], counts[size:end], size = new_features, new_counts, end
    yield features[:size], counts[:size]


def export_network(classifier: MLPClassifier, center: Float32Array, scale: Float32Array) -> Network:
    """Return the classifier as plain arrays, with standardization folded into the first layer."""
    weights, biases = list(classifier.coefs_), list(classifier.intercepts_)
    weights[0] = weights[0] / scale[:, None]
    biases[0] = biases[0] - center @ weights[0]
    return Network(
        [np.vstack(pair, dtype=np.float32) for pair in zip(weights, biases, strict=True)]
    )


def _fit_buffer(classifier: MLPClassifier, features: Float32Array, counts: Ints) -> None:
    with warnings.catch_warnings():
        # scikit-learn turns KeyboardInterrupt into a warning and continues.
        warnings.filterwarnings("error", "Training interrupted", UserWarning)
        warnings.filterwarnings("ignore", "Got `batch_size`")  # the last buffer may be short
        try:
            targets = counts[:, None] >= COUNT_LEVELS
            classifier.partial_fit(features, targets, classes=np.arange(len(COUNT_LEVELS)))
        except UserWarning as warning:
            reraise_keyboard_interrupt(warning)
            raise


def train_network(
    stream: Iterable[Batch], hidden_widths: tuple[int, ...], rng: np.random.Generator
) -> Network:
    """Return a running mean of the weights, which has less variance than the last ones."""
    state = np.random.RandomState(rng.integers(2**32))
    classifier = MLPClassifier(hidden_widths, learning_rate_init=_LEARNING_RATE, random_state=state)
    means: list[Float32Array] = []
    for buffer_number, (features, counts) in enumerate(_fill_buffers(stream), 1):
        if buffer_number == 1:
            center = features.mean(axis=0, dtype=float).astype(np.float32)
            scale = features.std(axis=0).clip(_MIN_FEATURE_SCALE)
            batch_size = min(_STEP_ROWS, len(counts) // _MIN_STEPS_PER_BUFFER + 1)
            classifier.set_params(batch_size=batch_size, alpha=_WEIGHT_DECAY * batch_size)
        features -= center
        features /= scale
        _fit_buffer(classifier, features, counts)
        latest = export_network(classifier, center, scale).layers
        weight = min(1, _AVERAGING_FACTOR / buffer_number)
        means = [
            old + weight * (new - old) for old, new in zip(means or latest, latest, strict=True)
        ]
    return Network(means)
