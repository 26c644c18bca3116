"""Packs per-example scores, with as many examples and as much precision as a size limit allows."""

from typing import Any, NamedTuple

import numpy as np

from sumbench.reports.html.packing import FLOAT32_MANTISSA_BITS, pack_floats, pack_json
from sumbench.reports.html.redaction import Redactor
from sumbench.reports.merging import MergedRuns
from sumbench.reports.model import DatasetResults
from sumbench.reports.slicing import group_examples, read_field_values
from sumbench.reports.tables.labels import group_slices_by_field
from sumbench.utils.arrays import Floats, Ints

_ROUNDED_MANTISSA_BITS = 15  # between four and five decimal digits
# The fractions of a data set's bytes that exact scores, and rounded scores, may take.
_MAX_EXACT_FRACTION, _MAX_ROUNDED_FRACTION = 0.45, 0.8
_MAX_VALUE_COUNT = 8_000_000  # however well they compress, the browser has to unpack them


class ExampleLabels(NamedTuple):
    ids: list[str]
    slice_indices: list[Ints]  # for each `--by` field, each example's index in the slices


def build_example_labels(
    results: DatasetResults, merged: MergedRuns, redactor: Redactor
) -> ExampleLabels:
    indices = {(subset.by, subset.value): index for index, subset in enumerate(results.slices)}
    by_field = []
    for field in group_slices_by_field(results):
        slice_indices = np.empty(results.examples, np.int64)
        for group in group_examples(field, read_field_values(field, merged.runs)):
            slice_indices[group.indices] = indices[field, group.label]
        by_field.append(slice_indices)
    ids = [redactor.shorten_paths(example.id) for example in merged.runs[0].read_examples()]
    return ExampleLabels(ids, by_field)


def pack_scores(
    values: Floats, labels: ExampleLabels, extremes: Ints, shuffled: Ints, max_bytes: int
) -> tuple[dict[str, Any], Ints]:
    """Pack all examples if they fit, else a random sample and `extremes`; also return which.

    `values` are by column, system and example. `shuffled` is a permutation of the examples.
    """
    example_count = len(shuffled)
    included = np.arange(example_count)
    count = min(example_count, _MAX_VALUE_COUNT * example_count // values.size)
    if count == example_count:
        packed = _pack_examples(values, labels, included, count, FLOAT32_MANTISSA_BITS)
        if _measure_size(packed) <= _MAX_EXACT_FRACTION * max_bytes:
            return packed, included
    max_size = _MAX_ROUNDED_FRACTION * max_bytes
    while True:
        sample_size = count
        if count < example_count:
            sample_size -= min(len(extremes), count // 2)
            sample, others = shuffled[:sample_size], extremes[: count - sample_size]
            included = np.concatenate([sample, others[~np.isin(others, sample)]])
        packed = _pack_examples(values, labels, included, sample_size, _ROUNDED_MANTISSA_BITS)
        if _measure_size(packed) <= max_size or count == 1:
            return packed, included
        count = max(1, int(0.95 * count * max_size / _measure_size(packed)))


def _pack_examples(
    values: Floats, labels: ExampleLabels, included: Ints, sample_size: int, mantissa_bits: int
) -> dict[str, Any]:
    """The first `sample_size` of the `included` examples are a random sample of all."""
    return {
        "values": pack_floats(values[:, :, included], mantissa_bits),
        "ids": pack_json([labels.ids[index] for index in included.tolist()]),
        "slices": pack_json([indices[included].tolist() for indices in labels.slice_indices]),
        "sampleSize": sample_size,
        "isRounded": mantissa_bits < FLOAT32_MANTISSA_BITS,
    }


def _measure_size(packed: dict[str, Any]) -> int:
    return sum(len(packed[key]) for key in ("values", "ids", "slices"))
