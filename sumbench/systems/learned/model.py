"""The model of `learned`: n-gram statistics, two small networks and a length regression."""

import hashlib
import math
import re
import unicodedata
from collections.abc import Iterable, Sequence
from functools import cache, lru_cache
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np

from sumbench.systems.learned.archive import (
    Archive,
    encode_text,
    parse_archive,
    read_model_file,
    serialize_archive,
    translate_file_errors,
)
from sumbench.systems.learned.features import (
    FIRST_STAGE_FEATURE_COUNT,
    NGRAM_FEATURE_COUNT,
    SOURCE_FEATURE_COUNT,
    Features,
    add_context_features,
    compute_features,
)
from sumbench.systems.learned.migrations import upgrade_archive
from sumbench.systems.learned.network import (
    COUNT_LEVELS,
    Estimate,
    Estimator,
    Float32Array,
    Network,
    compute_occurrence_probabilities,
)
from sumbench.systems.learned.source import Source
from sumbench.systems.learned.statistics import COLUMNS, EMPTY_STATISTICS, Statistics
from sumbench.text.cleaning.markers import replace_sentence_markers
from sumbench.utils.arrays import Floats

MAX_WEIGHT = 1e4
_MAX_LAYER_WIDTH, _MAX_LAYER_COUNT = 512, 4
_MAX_LOG_LENGTH = 25

_STAGE_WIDTHS = {"first": FIRST_STAGE_FEATURE_COUNT, "second": NGRAM_FEATURE_COUNT}
_NON_ALPHANUMERIC = re.compile(r"[\W_]+")


def hash_reference(reference: str) -> int:
    """Return 48 bits of a hash of the letters and digits, whatever their case and spacing."""
    folded = unicodedata.normalize("NFKC", replace_sentence_markers(reference)).casefold()
    digest = hashlib.sha256(_NON_ALPHANUMERIC.sub("", folded).encode()).digest()
    return int.from_bytes(digest[:6])


def run_first_stage(source: Source, features: Features, network: Network) -> None:
    """Fill the context columns of `features` from the first network's estimates."""
    inputs = features.ngrams[:, :FIRST_STAGE_FEATURE_COUNT]
    add_context_features(source, features.ngrams, network.compute_logits(inputs, features.source))


def get_length_inputs(features: Features) -> Floats:
    """Return the logarithms of the source's tokens, its articles and the budget, and a 1."""
    return np.concatenate([features.source[[0, 1, -1]], [1.0]], dtype=np.float64)


class LengthModel(NamedTuple):
    """A log-linear regression of the reference's length in tokens."""

    weights: Floats  # for `get_length_inputs`
    budget_range: tuple[int, int]  # of training; other budgets are clipped to it


class Model:
    """Estimates from a source and a budget which n-grams the reference will contain."""

    default_path = Path(__file__).with_name("learned.npz")

    def __init__(self, data: bytes) -> None:
        self.data = data
        self.digest = hashlib.sha256(data).hexdigest()[:12]
        self._is_default = False
        self._read(upgrade_archive(parse_archive(data)))

    def _read(self, arrays: Archive) -> None:
        self.language = arrays.get_text("language")
        self.statistics = _read_statistics(arrays)
        self.levels = arrays.get_array("levels", np.int64, (None,))
        if len(self.levels) < 2 or self.levels[0] != 1 or (np.diff(self.levels) <= 0).any():
            raise ValueError("levels must ascend from 1")
        self.first, self.second = (
            _read_network(arrays, stage, len(self.levels)) for stage in _STAGE_WIDTHS
        )
        weights = arrays.get_array("length_weights", np.float64, (4,))
        min_budget, max_budget = arrays.get_array("budget_range", np.int64, (2,)).tolist()
        if not (1 <= min_budget <= max_budget and (np.abs(weights) <= MAX_WEIGHT).all()):
            raise ValueError("budget_range or length_weights is out of range")
        self.length_model = LengthModel(weights, (min_budget, max_budget))
        self._reference_hashes = set(arrays.get_array("fingerprints", np.int64, (None,)).tolist())

    @classmethod
    def build(
        cls,
        language: str,
        statistics: Statistics,
        networks: Sequence[Network],
        length_model: LengthModel,
        reference_hashes: Iterable[int],
    ) -> Self:
        arrays: dict[str, Any] = {
            "language": encode_text(language),
            "clusters": np.int64(statistics.example_count),
            # Differences and columns compress far better than keys and rows.
            "key_steps": np.diff(statistics.keys, prepend=0).astype(np.uint32),
            "counts": np.ascontiguousarray(statistics.counts.T),
            "levels": COUNT_LEVELS[: networks[0].layers[-1].shape[1]],
            "length_weights": length_model.weights,
            "budget_range": np.array(length_model.budget_range, np.int64),
            "fingerprints": np.unique(np.fromiter(reference_hashes, np.int64)),
        }
        for stage, network in zip(_STAGE_WIDTHS, networks, strict=True):
            arrays |= {f"{stage}_{depth}": layer for depth, layer in enumerate(network.layers)}
        return cls(serialize_archive(arrays))

    @classmethod
    def load(cls, text: str | PathLike[str]) -> Self:
        path = Path(text).expanduser()
        with translate_file_errors(path):
            return cls._parse(read_model_file(path))

    @classmethod
    @cache
    def default(cls) -> Self:
        """Return the model that ships with the package."""
        model = cls.load(cls.default_path)
        model._is_default = True
        return model

    @classmethod
    @lru_cache(maxsize=8)  # a worker receives the same bytes with every chunk
    def _parse(cls, data: bytes) -> Self:
        return cls(data)

    def __reduce__(self) -> tuple[Any, ...]:
        return (self.default, ()) if self._is_default else (self._parse, (self.data,))

    def was_fitted_on(self, references: Sequence[str]) -> bool:
        """Whether a training example had one of these references."""
        return any(hash_reference(text) in self._reference_hashes for text in references)

    def create_estimator(self, source: Source) -> Estimator:
        """Compute the features of `source` once, for any number of budgets."""
        is_same_language = source.cluster.language.code == self.language
        features = compute_features(
            source, self.statistics if is_same_language else EMPTY_STATISTICS
        )
        min_budget, max_budget = self.length_model.budget_range

        def estimate_reference(budget_words: int) -> Estimate:
            features.source[-1] = math.log(min(max(budget_words, min_budget), max_budget))
            run_first_stage(source, features, self.first)
            logits = self._compute_logits(source, features)
            log_length = float(get_length_inputs(features) @ self.length_model.weights)
            return Estimate(
                compute_occurrence_probabilities(source.ngrams, logits, self.levels),
                math.exp(min(log_length, _MAX_LOG_LENGTH)),
            )

        return estimate_reference

    def _compute_logits(self, source: Source, features: Features) -> Float32Array:
        return self.second.compute_logits(*features)


def _read_statistics(arrays: Archive) -> Statistics:
    keys = arrays.get_array("key_steps", np.uint32, (None,)).cumsum(dtype=np.int64)
    counts = arrays.get_array("counts", np.int32, (len(COLUMNS), len(keys)))
    example_count = arrays.get_int("clusters")
    exceeds_total = (counts[2] > counts[0]).any() or (counts[4] > counts[3]).any()
    if min(example_count, counts.min(initial=0)) < 0 or exceeds_total or (keys >> 32).any():
        raise ValueError("its keys or counts are out of range")
    return Statistics(keys, np.ascontiguousarray(counts.T), example_count)


def _read_network(arrays: Archive, stage: str, output_count: int) -> Network:
    layers: list[Float32Array] = []
    width = _STAGE_WIDTHS[stage] + SOURCE_FEATURE_COUNT
    while (name := f"{stage}_{len(layers)}") in arrays and len(layers) < _MAX_LAYER_COUNT:
        layer = arrays.get_array(name, np.float32, (width + 1, None))
        width = layer.shape[1]
        if width > _MAX_LAYER_WIDTH or not (np.abs(layer) <= MAX_WEIGHT).all():
            raise ValueError(f"{name} is too wide, or has weights that are too large or NaN")
        layers.append(np.ascontiguousarray(layer))
    if not layers or width != output_count:
        raise ValueError(f"the {stage} network is missing layers")
    return Network(layers)
