"""Upgrades the arrays of an older model file in memory, without changing its estimates."""

import math

import numpy as np

from sumbench.systems.learned.archive import FORMAT_VERSION, Archive
from sumbench.systems.learned.features import (
    FIRST_STAGE_FEATURE_COUNT,
    NGRAM_FEATURE_COUNT,
    SOURCE_FEATURE_COUNT,
)
from sumbench.systems.learned.network import Float32Array
from sumbench.systems.learned.statistics import COLUMNS

_VERSION_1_LEVELS = np.array([1, 2, 3, 5, 9, 17], np.int64)
_VERSION_1_STATISTICS = 5
_VERSION_1_SOURCE_FEATURES = np.arange(5)
# The current columns of version 1's n-gram features. Its source features came before the context.
_VERSION_1_NGRAM_COLUMNS = np.r_[0:16, 23:30, 32:50, 56:77, 94:105]
_VERSION_1_CONTEXT_COLUMNS = np.r_[105:133]
# Version 1 expected 0.8 * budget * (tokens / 1400) ** 0.17 * (articles / 2.5) ** 0.13 tokens.
_VERSION_1_LENGTH_WEIGHTS = np.array([0.17, 0.13, 1, math.log(0.8 / 1400**0.17 / 2.5**0.13)])


def upgrade_archive(arrays: Archive) -> Archive:
    if arrays.get_int("format") == FORMAT_VERSION:
        return arrays
    upgraded = Archive(arrays)
    counts = arrays.get_array("counts", np.int32, (_VERSION_1_STATISTICS, None))
    upgraded["counts"] = np.pad(counts, ((0, len(COLUMNS) - len(counts)), (0, 0)))
    upgraded["levels"] = _VERSION_1_LEVELS
    upgraded["length_weights"] = _VERSION_1_LENGTH_WEIGHTS
    upgraded["budget_range"] = np.array([1, np.iinfo(np.int64).max])
    for stage in ("first", "second"):
        rows, row_count = _map_inputs(stage, trailing_count=1)
        layer = arrays.get_array(f"{stage}_0", np.float32, (len(rows), None))
        upgraded[f"{stage}_0"] = _scatter_rows(layer, rows, row_count, 0)
    if "encoder" in arrays:
        upgraded["encoder_layers"] = np.array([4, 2], np.int64)
        rows, row_count = _map_inputs("second", trailing_count=len(_VERSION_1_LEVELS))
        for name, default in (("center", 0), ("scale", 1), ("gram.weight", 0)):
            weights = upgraded.pop(f"tuned.head.{name}").T
            upgraded[f"tuned.head.{name}"] = _scatter_rows(weights, rows, row_count, default).T
        for old, new in (("gram", "ngram"), ("neighbours", "neighbors"), ("story", "recurrent")):
            for name in [name for name in upgraded if name.startswith(f"tuned.head.{old}.")]:
                upgraded[name.replace(old, new, 1)] = upgraded.pop(name)
    return upgraded


def _map_inputs(stage: str, trailing_count: int) -> tuple[np.ndarray, int]:
    """Return the current index of each input of version 1, and the current number of inputs."""
    is_first = stage == "first"
    source_start = FIRST_STAGE_FEATURE_COUNT if is_first else NGRAM_FEATURE_COUNT
    source_end = source_start + SOURCE_FEATURE_COUNT
    indices = np.r_[
        _VERSION_1_NGRAM_COLUMNS,
        source_start + _VERSION_1_SOURCE_FEATURES,
        _VERSION_1_CONTEXT_COLUMNS[: 0 if is_first else None],
        source_end : source_end + trailing_count,
    ]
    return indices, source_end + trailing_count


def _scatter_rows(values: Float32Array, rows: np.ndarray, count: int, default: int) -> Float32Array:
    result = np.full((count, *values.shape[1:]), default, values.dtype)
    result[rows] = values
    return result
