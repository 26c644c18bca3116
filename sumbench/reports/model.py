"""The results of one data set, as plain data. `schema` defines which fields are stored."""

import math
from dataclasses import dataclass, field
from typing import Any, Literal

from sumbench.metrics.metric import Column
from sumbench.storage.schema import MetricRecord, format_row_name
from sumbench.storage.signature import Signature

SIGNIFICANCE_LEVEL = 0.05

# All are significant. "length" is a win that length may explain, and "shorter" such a loss.
# "different" is for a column in which neither direction is better.
Verdict = Literal["better", "worse", "length", "shorter", "different"]
LengthCheck = Literal["confirmed", "unconfirmed", "no source"]


@dataclass(frozen=True)
class PairedTest:
    """A test of a system's values minus the baseline's. A win is a better value on one example."""

    difference: float
    low: float
    high: float
    wins: int
    ties: int
    losses: int
    p: float
    p_holm: float
    deviation: float = field(default=math.nan, compare=False)  # of the paired differences
    family_size: int = field(default=1, compare=False)  # the tests in its Holm correction
    # The level at which Holm's procedure stopped: what `p` must fall below, if it has not.
    corrected_level: float = field(default=SIGNIFICANCE_LEVEL, compare=False)

    @property
    def is_significant(self) -> bool:
        return self.p_holm < SIGNIFICANCE_LEVEL

    @property
    def example_count(self) -> int:
        return self.wins + self.ties + self.losses


@dataclass(frozen=True)
class Comparison(PairedTest):
    """The test of a score. Where mean lengths differ, its margin over random is tested too."""

    verdict: Verdict | None = None
    length_check: LengthCheck | None = None
    margin_test: PairedTest | None = None
    has_failures: bool = field(default=False, compare=False)  # in the row or in its baseline


@dataclass(frozen=True)
class ScoreResult:
    """A system's mean in one column, with its interval. Of P, R and F, `mean` is F."""

    mean: float
    low: float
    high: float
    examples: int  # the number that have a value
    p: float | None = None
    r: float | None = None
    margin: float | None = None  # the score minus that of random sentences of the same length
    margin_low: float | None = None
    margin_high: float | None = None

    @property
    def f(self) -> float:
        return self.mean


@dataclass(frozen=True)
class SystemResult:
    """One system at one budget. None marks an unknown value; `scores` omits unknown columns."""

    name: str
    budget: str | None
    words: float
    failed: int
    scores: dict[str, ScoreResult]
    empty: int = 0
    oracle: bool = False
    fitted: int = 0  # examples that the system's model was fitted on
    fingerprint: str | None = None
    seconds: float | None = None  # in total, as the tokens are
    repeated_bigrams: float | None = None
    articles: float | None = None
    positions: list[float] | None = None  # the fraction of selections in each fifth of an article
    over_budget: int | None = None
    empty_replies: int = 0  # empty summaries that no failure, refusal or empty source explains
    refused: int = 0
    reply_cut: int = 0
    input_cut: int = 0
    tokens_in: int | None = None
    tokens_out: int | None = None
    latency_median: float | None = None  # of a model's responses, in seconds
    latency_p95: float | None = None
    versus_baseline: dict[str, Comparison] | None = None
    baseline_budget: str | None = None  # of the baseline row that it was tested against
    cost: float | None = None  # the mean for one summary, in the currency of `price=`
    cached: int | None = None  # responses that came from the cache
    served_models: list[str] | None = None  # the model names that the server reported
    first_error: str | None = None
    optimizes: list[str] | None = None  # the columns whose estimate the method maximizes
    # By column or measure: examples without a value that have both a reference and a source.
    missing_counts: dict[str, int] = field(default_factory=dict, compare=False)

    @property
    def full_name(self) -> str:
        return format_row_name(self.name, self.budget) if self.budget else self.name

    @property
    def is_extractive(self) -> bool:
        """A generative system can exceed its budget, and precomputed summaries have none."""
        return self.budget is not None and self.over_budget is None

    def get_comparison(self, column_name: str) -> Comparison | None:
        return (self.versus_baseline or {}).get(column_name)

    def is_optimized_for(self, column_name: str | None) -> bool:
        return column_name in (self.optimizes or ())


@dataclass(frozen=True)
class ResultTable:
    """All systems under the run's metrics, or under one additional protocol of a metric."""

    signature_parts: Signature
    metrics: list[MetricRecord]
    systems: list[SystemResult]

    @property
    def signature(self) -> str:
        return str(self.signature_parts)

    @property
    def protocol(self) -> str:
        """The variant of a metric that has several; empty if none has."""
        return next((metric.prefix.rstrip("/") for metric in self.metrics if metric.prefix), "")

    @property
    def columns(self) -> list[Column]:
        return [column for metric in self.metrics for column in metric.columns]

    def get_column(self, name: str) -> tuple[MetricRecord, Column]:
        return next(
            (metric, column)
            for metric in self.metrics
            for column in metric.columns
            if column.name == name
        )


@dataclass(frozen=True)
class Slice:
    """The main table on the examples that have one value, or range of values, of a field."""

    by: str
    value: str | None  # None for the examples that lack the field
    examples: int
    systems: list[SystemResult]


@dataclass(frozen=True)
class DatasetResults:
    tables: list[ResultTable]  # the main one, then one for each additional protocol
    examples: int
    skipped_ids: list[str] = field(default_factory=list)
    empty_sources: int = 0
    empty_references: int = 0
    baseline: str | None = None
    data: dict[str, str] = field(default_factory=dict)
    read: list[str] = field(default_factory=list)  # how each input was read
    notes: list[str] = field(default_factory=list)
    settings: dict[str, Any] = field(default_factory=dict)
    columns: list[str] = field(default_factory=list)  # of the run's measures.bin
    slices: list[Slice] = field(default_factory=list)
    # By metric: the summaries that the metric itself, such as a judge, failed on.
    metric_failures: dict[str, int] = field(default_factory=dict)

    @property
    def main_table(self) -> ResultTable:
        return self.tables[0]

    @property
    def signature(self) -> str:
        return self.main_table.signature

    @property
    def systems(self) -> list[SystemResult]:
        return self.main_table.systems

    @property
    def data_name(self) -> str:
        return self.data.get("name", "")

    @property
    def data_checksum(self) -> str:
        return self.main_table.signature_parts.get("data", "").rpartition("@")[2]

    @property
    def failed(self) -> int:
        return sum(system.failed for system in self.systems)
