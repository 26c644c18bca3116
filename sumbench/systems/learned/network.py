"""A multilayer perceptron as plain arrays, and the match probabilities that its outputs give."""

from collections.abc import Callable
from typing import NamedTuple

import cython
import numpy as np
from cython.cimports.libc.math import expf
from cython.cimports.sumbench.systems.learned.views import Float32MatrixView, Float32View
from cython.cimports.sumbench.utils.views import FloatView, IntView
from numpy.typing import NDArray

from sumbench.systems.learned.ngrams import Ngrams
from sumbench.utils.arrays import Floats, Ints

Float32Array = NDArray[np.float32]

# Output j is the log-odds that the reference contains an n-gram at least COUNT_LEVELS[j] times.
COUNT_LEVELS = np.array([1, 2, 3, 5, 9, 17, 33, 65], np.int64)
_MAX_LOGIT = cython.declare(cython.float, 30)
_BLOCK_ROWS = 512  # the activations of a block stay in the cache


class Estimate(NamedTuple):
    """What is expected of the reference."""

    probabilities: Floats  # per n-gram occurrence: that the reference matches it
    reference_length: float  # in tokens


# Takes the budget in words.
Estimator = Callable[[int], Estimate]


class Network:
    """Dense layers with ReLU between them. The last row of a layer is its bias."""

    def __init__(self, layers: list[Float32Array]) -> None:
        self.layers = layers
        self._weights = [layer[: len(layer) - 1] for layer in layers]
        self._biases = [layer[len(layer) - 1] for layer in layers]

    def compute_logits(self, features: Float32Array, shared_features: Float32Array) -> Float32Array:
        """The input of each row is that row of `features`, followed by `shared_features`."""
        row_count, column_count = features.shape
        first_weights = self._weights[0]
        first_bias = self._biases[0] + shared_features @ first_weights[column_count:]
        weights = [first_weights[:column_count], *self._weights[1:]]
        biases = [first_bias, *self._biases[1:]]
        blocks = []
        for start in range(0, row_count, _BLOCK_ROWS):
            values = features[start : start + _BLOCK_ROWS]
            for depth in range(len(weights)):
                values = values @ weights[depth]
                _add_bias(values, biases[depth], 0 if depth + 1 < len(weights) else -np.inf)
            blocks.append(values)
        return np.concatenate(blocks)


@cython.cfunc
def _add_bias(values: Float32MatrixView, bias: Float32View, floor: cython.float) -> cython.void:
    for row in range(values.shape[0]):
        for column in range(values.shape[1]):
            value = values[row, column] + bias[column]
            values[row, column] = value if value > floor else floor


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _compute_sigmoid(logit: cython.float) -> cython.double:
    return 1.0 / (1.0 + expf(-min(max(logit, -_MAX_LOGIT), _MAX_LOGIT)))


def compute_occurrence_probabilities(
    ngrams: Ngrams, level_logits: Float32Array, count_levels: Ints
) -> Floats:
    """Per occurrence: the probability of a match. Log-odds are linear between and past levels."""
    logits: Float32MatrixView = level_logits
    levels: IntView = count_levels
    starts: IntView = ngrams.occurrence_starts
    result = np.empty(len(ngrams.occurrence_tokens))
    probabilities: FloatView = result
    for ngram in range(len(starts) - 1):
        level: cython.Py_ssize_t = 0
        lower: cython.float = logits[ngram, 0]
        upper: cython.float = min(lower, logits[ngram, 1])
        probabilities[starts[ngram]] = _compute_sigmoid(lower)
        for count in range(2, starts[ngram + 1] - starts[ngram] + 1):
            if count == levels[level + 1] and level + 2 < len(levels):
                level += 1
                lower, upper = upper, min(upper, logits[ngram, level + 1])
            slope: cython.float = (upper - lower) / (levels[level + 1] - levels[level])
            logit: cython.float = lower + slope * (count - levels[level])
            probabilities[starts[ngram] + count - 1] = _compute_sigmoid(logit)
    return result
