"""The per-example values of an unfinished run: one block for each chunk and metric.

A block is a JSON header line, followed by 64-bit floats in column order. Each header names its
columns, because a user's metric may return different columns for different examples.
"""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import BinaryIO

import msgspec
import numpy as np

from sumbench.utils.arrays import Floats

GENERAL = ""  # the metric key of the measures that every run has

Columns = dict[str, Floats]  # by value name: an array of [example, row]


class _BlockHeader(msgspec.Struct, array_like=True):
    metric_key: str
    value_names: list[str]
    output_count: int


def encode_value_block(
    metric_key: str, values: Mapping[str, Sequence[float] | Floats], output_count: int
) -> bytes:
    header = msgspec.json.encode(_BlockHeader(metric_key, list(values), output_count))
    return b"%b\n%b" % (header, np.array(list(values.values()), "<f8").tobytes())


def read_value_blocks(
    file: BinaryIO, example_count: int, row_count: int, size: float = math.inf
) -> dict[str, Columns]:
    """Return each metric's columns from the first `size` bytes. Missing values are NaN."""
    columns_by_metric: dict[str, Columns] = {}
    offsets: Counter[str] = Counter()
    while file.tell() < size and (line := file.readline()):
        header = msgspec.json.decode(line, type=_BlockHeader)
        shape = len(header.value_names), header.output_count
        block = np.frombuffer(file.read(8 * math.prod(shape)), "<f8").reshape(shape)
        columns = columns_by_metric.setdefault(header.metric_key, {})
        start = offsets[header.metric_key]
        for name, values in zip(header.value_names, block, strict=True):
            if name not in columns:
                columns[name] = np.full((example_count, row_count), math.nan)
            columns[name].ravel()[start : start + header.output_count] = values
        offsets[header.metric_key] += header.output_count
    return columns_by_metric
