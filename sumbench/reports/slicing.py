"""Groups a run's examples by their size or by a field of the data."""

import math
import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from sumbench.datasets.example import FieldValue
from sumbench.errors import SumbenchError, build_unknown_name_error
from sumbench.storage.reader import StoredRun
from sumbench.utils.arrays import Floats, Ints

SIZE_MEASURES = {
    "articles": "source_articles",
    "source-length": "source_words",
    "reference-length": "reference_words",
}
QUANTILE_COUNT = 4
# A numeric field with at most this many distinct values, such as a rating, gets a slice for each.
MAX_DISCRETE_VALUES = 5
MAX_SLICE_COUNT = 1000
_NUMBER_PATTERN = re.compile(r"-?(0|[1-9]\d*)(\.\d+)?([eE][-+]?\d{1,2})?", re.ASCII)


class ExampleGroup(NamedTuple):
    field: str
    label: str | None  # None for the examples that lack the field
    indices: Ints


def group_examples(field: str, values: Sequence[FieldValue]) -> list[ExampleGroup]:
    """Assign every example to one group. Those without a value come last."""
    present = [index for index, value in enumerate(values) if not is_blank(value)]
    labels = [_format_value(values[index]) for index in present]
    # CSV files hold numbers as text, so text counts too, unless it is a code such as 007.
    if all(map(_NUMBER_PATTERN.fullmatch, labels)):
        numbers = np.array([values[index] for index in present], np.float64)
        order = np.argsort(numbers, kind="stable")
        ranges = _label_quantiles(numbers[order])
        labelled = list(zip(ranges, np.take(present, order).tolist(), strict=True))
    else:
        labelled = sorted(zip(labels, present, strict=True))
    indices_by_label: dict[str | None, list[int]] = {}
    for label, index in labelled:
        indices_by_label.setdefault(label, []).append(index)
    if len(indices_by_label) > MAX_SLICE_COUNT:
        raise SumbenchError(
            f"--by {field} has {len(indices_by_label):,} values, over the limit of "
            f"{MAX_SLICE_COUNT:,} slices: choose a field with fewer distinct values."
        )
    if len(present) < len(values):
        indices_by_label[None] = [index for index, value in enumerate(values) if is_blank(value)]
    return [
        ExampleGroup(field, label, np.sort(indices)) for label, indices in indices_by_label.items()
    ]


def read_field_values(field: str, runs: Sequence[StoredRun]) -> list[FieldValue]:
    """Return each example's size or field value, from the first of `runs` that recorded it."""
    values: list[FieldValue] = []
    for run in runs:
        if field in SIZE_MEASURES:
            values = np.fmax.reduce(run.read_measures().get(SIZE_MEASURES[field]), axis=1).tolist()
        else:
            values = [example.fields.get(field) for example in run.read_examples()]
        if not all(map(is_blank, values)):
            break
    return values


def build_missing_field_error(field: str, field_names: Iterable[str]) -> SumbenchError:
    if field == "reference-length":
        return SumbenchError(f"--by {field} requires references: score with --ref.")
    if field in SIZE_MEASURES:
        return SumbenchError(f"--by {field} requires the sources: score with --data.")
    choices = [name for name in dict.fromkeys([*SIZE_MEASURES, *field_names]) if name != field]
    return build_unknown_name_error("--by", field, choices)


def is_blank(value: FieldValue) -> bool:
    return value is None or value == "" or (isinstance(value, float) and math.isnan(value))


def _format_value(value: FieldValue) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    return f"{value:.15g}" if isinstance(value, float) else str(value)


def _label_quantiles(sorted_values: Floats) -> list[str]:
    """Label each value with the range of its quantile. Equal values stay in one quantile."""
    count = len(sorted_values)
    ends = [*(np.flatnonzero(np.diff(sorted_values)) + 1).tolist(), count]
    if len(ends) > MAX_DISCRETE_VALUES:
        targets = [count * step / QUANTILE_COUNT for step in range(1, QUANTILE_COUNT + 1)]
        ends = sorted({min(ends, key=lambda end: abs(end - target)) for target in targets})
    labels: list[str] = []
    for end in filter(None, ends):
        low, high = _format_value(sorted_values[len(labels)]), _format_value(sorted_values[end - 1])
        labels += [low if low == high else f"{low} to {high}"] * (end - len(labels))
    return labels
