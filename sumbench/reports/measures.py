"""Reads the per-example values of a metric's columns from a run's measures."""

from collections.abc import Sequence
from typing import NamedTuple

from sumbench.metrics.metric import Column
from sumbench.storage.measures import Measures
from sumbench.storage.schema import MetricRecord
from sumbench.utils.arrays import Floats


class ColumnValues(NamedTuple):
    """A column's values by example and system."""

    column: Column
    prefix: str
    scores: Floats
    # Of random sentences of the same length; None if length does not raise the score.
    random_scores: Floats | None


def get_random_measure_name(metric: MetricRecord, column: Column) -> str:
    return f"{metric.prefix}{column.name}_random"


def read_column_values(metrics: Sequence[MetricRecord], measures: Measures) -> list[ColumnValues]:
    columns = []
    for metric in metrics:
        for column in metric.columns:
            random_name = get_random_measure_name(metric, column)
            random_scores = measures[random_name] if random_name in measures else None
            scores = measures[metric.prefix + column.main_value]
            columns.append(ColumnValues(column, metric.prefix, scores, random_scores))
    return columns
