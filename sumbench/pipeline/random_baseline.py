"""Random sentences of an example's source, the baseline for a summary's margin over random."""

import math
from random import Random

import cython
from cython.cimports.sumbench.utils.views import IntView

from sumbench.text.cluster import Cluster

# The mean of about this many draws in total hardly depends on the seed.
_TOTAL_DRAWS = 2000
_MAX_DRAWS_PER_EXAMPLE = 24


def compute_draw_count(example_count: int) -> int:
    """Return the number of draws per example, which is higher for small data sets."""
    return min(math.ceil(_TOTAL_DRAWS / example_count), _MAX_DRAWS_PER_EXAMPLE)


def draw_random_texts(
    cluster: Cluster,
    word_count: cython.longlong,
    draw_count: cython.Py_ssize_t,
    keep_repeats: cython.bint,
) -> list[str]:
    """Return texts of random sentences, each of at least `word_count` words if the source is.

    The draws are rotations of one permutation. These use each sentence about equally often, which
    reduces the variance of their mean.
    """
    size = len(cluster)
    if not (size and draw_count):
        return [""] * draw_count
    lengths: IntView = cluster.lengths
    first_occurrences: IntView = cluster.first_occurrences
    generator = Random(cluster.seed)
    texts: list[str] = []
    while len(texts) < draw_count:
        permutation = _Permutation(size, generator)
        rotation_count = min(draw_count - len(texts), size)
        for rotation in range(rotation_count):
            indices_by_key: dict[int, int] = {}
            words_left = word_count
            for offset in range(size):
                index = permutation.get((rotation * size // rotation_count + offset) % size)
                key = index if keep_repeats else first_occurrences[index]
                if key not in indices_by_key:
                    indices_by_key[key] = index
                    words_left -= lengths[index]
                    if words_left <= 0:
                        break
            texts.append("\n".join(cluster.get_sentences(list(indices_by_key.values()))))
    return texts


@cython.final
@cython.cclass
class _Permutation:
    """A random permutation of `range(size)`, generated only as far as it is read."""

    _drawn: list[int]
    _remaining: list[int]
    _generator: Random

    def __init__(self, size: cython.Py_ssize_t, generator: Random) -> None:
        self._drawn, self._remaining, self._generator = [], list(range(size)), generator

    @cython.cfunc
    def get(self, position: cython.Py_ssize_t) -> cython.Py_ssize_t:
        while len(self._drawn) <= position:
            fraction: cython.double = self._generator.random()
            choice = cython.cast(cython.Py_ssize_t, fraction * len(self._remaining))
            self._drawn.append(self._remaining.pop(choice))
        return self._drawn[position]
