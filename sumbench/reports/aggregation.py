"""Aggregates per-example values into means, intervals, counts and tests for each system."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from sumbench.reports.baseline import assign_baseline_rows
from sumbench.reports.measures import ColumnValues, read_column_values
from sumbench.reports.model import DatasetResults, ResultTable, ScoreResult, Slice, SystemResult
from sumbench.reports.slicing import ExampleGroup
from sumbench.reports.statistics.resampling import compute_bootstrap_intervals, compute_means
from sumbench.reports.statistics.significance import compare_with_baseline
from sumbench.storage.measures import Measures
from sumbench.storage.schema import POSITION_MEASURES, MetricRecord, RunRecord, SystemRecord
from sumbench.storage.signature import Signature
from sumbench.utils.arrays import Floats

# Besides the scores, the measures that a system can lack on some examples.
_PARTIAL_MEASURES = ("seconds", "tokens_in", "tokens_out", "cost", "repeated_bigrams", "articles")


def aggregate_run(
    record: RunRecord,
    measures: Measures,
    *,
    groups: Sequence[ExampleGroup] = (),
    rows: Sequence[int] | None = None,
    first_errors: Mapping[int, str] | None = None,
) -> DatasetResults:
    """Return the results on all examples, with a slice for each of `groups`.

    `rows` selects and orders the systems. Only those are tested, against any row of the run.
    """
    rows = range(len(record.systems)) if rows is None else rows
    mean_words = compute_means(measures["words"]).tolist()
    baseline_rows = assign_baseline_rows(record.systems, mean_words, record.baseline)
    tested_rows = {row: baseline_rows[row] for row in sorted(rows) if row in baseline_rows}
    aggregator = _Aggregator(record, rows, tested_rows, first_errors or {})
    main_metrics = [metric for metric in record.metrics if not metric.is_alternative]
    alternatives = [[metric] for metric in record.metrics if metric.is_alternative]
    tables = []
    for metrics in [main_metrics, *alternatives]:
        signature = Signature(record.signature)
        for metric in metrics:
            signature |= metric.signature
        signature |= {"seed": str(record.seed), "version": record.version}
        tables.append(ResultTable(signature, metrics, aggregator.build_results(metrics, measures)))
    slices = []
    for field, label, indices in groups:
        subset = Measures(measures.columns, measures.values[indices])
        systems = replace(aggregator, first_errors={}).build_results(main_metrics, subset)
        slices.append(Slice(field, label, len(indices), systems))
    return DatasetResults(
        tables,
        record.example_count,
        record.skipped_ids,
        empty_sources=int((measures.get("empty_source") > 0).any(axis=1).sum()),
        empty_references=int((measures.get("empty_reference") > 0).any(axis=1).sum()),
        baseline=record.baseline,
        data={"name": record.data.name, "sha256": record.data.sha256},
        read=record.load_report,
        notes=record.notes,
        settings=record.settings.to_dict(),
        columns=record.measures,
        slices=slices,
        metric_failures=record.metric_failures,
    )


@dataclass(frozen=True)
class _Aggregator:
    record: RunRecord
    rows: Sequence[int]
    baseline_rows: Mapping[int, int]  # of the rows that are tested
    first_errors: Mapping[int, str]

    def build_results(
        self, metrics: Sequence[MetricRecord], measures: Measures
    ) -> list[SystemResult]:
        systems, seed = self.record.systems, self.record.seed
        means = [
            dict(zip(measures.columns, values, strict=True))
            for values in compute_means(measures.values).tolist()
        ]
        columns = read_column_values(metrics, measures)
        scores = _aggregate_scores(columns, means, seed)
        missing_counts = _count_missing_values(columns, measures)
        results = [
            replace(
                _aggregate_measures(system, means[row], measures, row),
                scores=scores[row],
                first_error=self.first_errors.get(row),
                optimizes=list(_find_optimized_columns(system, columns)) or None,
                missing_counts=missing_counts[row],
            )
            for row, system in enumerate(systems)
        ]
        for row, tests in compare_with_baseline(columns, results, self.baseline_rows, seed).items():
            budget = systems[self.baseline_rows[row]].budget
            results[row] = replace(results[row], versus_baseline=tests, baseline_budget=budget)
        return [results[row] for row in self.rows]


def _convert_nan_to_none(value: float) -> float | None:
    return None if math.isnan(value) else float(value)


def _find_optimized_columns(system: SystemRecord, columns: Sequence[ColumnValues]) -> Iterator[str]:
    method = system.method or system.name.partition(":")[0]
    for values in columns:
        if method in values.column.optimized_by:
            yield values.column.name


def _aggregate_scores(
    columns: Sequence[ColumnValues], means: Sequence[dict[str, float]], seed: int
) -> list[dict[str, ScoreResult]]:
    """Return each system's result in each column in which it has a value."""
    results: list[dict[str, ScoreResult]] = [{} for _ in means]
    if not columns:
        return results
    scores = np.stack([values.scores for values in columns], axis=2)
    random_scores = np.full_like(scores, np.nan)
    for index, values in enumerate(columns):
        if values.random_scores is not None:
            random_scores[:, :, index] = values.random_scores
    margins = scores - random_scores
    stacked = np.stack([scores, margins], axis=3)
    bounds = compute_bootstrap_intervals(stacked.reshape(len(stacked), -1), seed)
    bounds = bounds.reshape(2, *stacked.shape[1:])
    counts = (~np.isnan(scores)).sum(axis=0)
    is_unpaired = np.isnan(margins)
    mean_margins = compute_means(np.where(is_unpaired, np.nan, scores))
    mean_margins -= compute_means(np.where(is_unpaired, np.nan, random_scores))
    for row, index in zip(*counts.nonzero(), strict=True):
        column, prefix = columns[index].column, columns[index].prefix
        *parts, mean = (means[row][prefix + name] for name in column.value_names)
        precision, recall = parts or (None, None)
        (low, margin_low), (high, margin_high) = bounds[:, row, index].tolist()
        results[row][column.name] = ScoreResult(
            mean,
            low,
            high,
            examples=int(counts[row, index]),
            p=precision,
            r=recall,
            margin=_convert_nan_to_none(mean_margins[row, index]),
            margin_low=_convert_nan_to_none(margin_low),
            margin_high=_convert_nan_to_none(margin_high),
        )
    return results


def _count_missing_values(
    columns: Sequence[ColumnValues], measures: Measures
) -> list[dict[str, int]]:
    """Count, for each system and column, the missing values that the data does not explain.

    A column that lacks every example without a reference is taken to need one; so for sources.
    """
    arrays: dict[str, Floats] = {
        name: measures[name] for name in _PARTIAL_MEASURES if name in measures
    }
    for column, _, scores, random_scores in columns:
        arrays[column.name] = scores
        if random_scores is not None:
            arrays[f"{column.name}_margin"] = scores - random_scores
    lacks_input = [measures.get(name) > 0 for name in ("empty_reference", "empty_source")]
    counts: list[dict[str, int]] = [{} for _ in range(measures.values.shape[1])]
    for name, values in arrays.items():
        is_missing = np.isnan(values)
        is_unexplained = is_missing.copy()
        for mask in lacks_input:
            is_unexplained &= ~(mask & (is_missing | ~mask).all(axis=0))
        for row, count in enumerate(is_unexplained.sum(axis=0).tolist()):
            if 0 < count < len(values):
                counts[row][name] = count
    return counts


def _aggregate_measures(
    system: SystemRecord, means: dict[str, float], measures: Measures, row: int
) -> SystemResult:
    """Return the system's lengths, counts, times and costs, without its scores."""

    def get_mean(name: str) -> float | None:
        return _convert_nan_to_none(means.get(name, math.nan))

    def compute_total(name: str) -> int | None:
        return None if get_mean(name) is None else round(np.nansum(measures[name][:, row]))

    is_empty = measures["words"][:, row] == 0
    causes = [measures.get(name)[:, row] > 0 for name in ("failed", "refused", "empty_source")]
    selection_count = float(np.sum([means[name] for name in POSITION_MEASURES]))
    result = SystemResult(
        system.name,
        system.budget,
        words=get_mean("words") or 0.0,
        failed=compute_total("failed") or 0,
        scores={},
        empty=int(is_empty.sum()),
        empty_replies=int((is_empty & ~np.any(causes, axis=0)).sum()),
        oracle=system.oracle,
        fitted=compute_total("fitted") or 0,
        fingerprint=system.fingerprint,
        seconds=_convert_nan_to_none(means["seconds"] * len(measures.values)),
        repeated_bigrams=get_mean("repeated_bigrams"),
        articles=get_mean("articles"),
        positions=[means[name] / selection_count for name in POSITION_MEASURES]
        if selection_count > 0
        else None,
        over_budget=compute_total("over_budget"),
        refused=compute_total("refused") or 0,
        reply_cut=compute_total("reply_cut") or 0,
        input_cut=compute_total("input_cut") or 0,
        tokens_in=compute_total("tokens_in"),
        tokens_out=compute_total("tokens_out"),
        cost=get_mean("cost"),
        cached=compute_total("cached"),
        served_models=system.served_models or None,
    )
    if result.tokens_out is None or result.seconds is None:
        return result
    median, p95 = np.nanpercentile(measures["seconds"][:, row], [50, 95]).tolist()
    return replace(result, latency_median=median, latency_p95=p95)
