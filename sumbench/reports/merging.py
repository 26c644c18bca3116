"""Merges the runs on one data set, as if all their systems had run together."""

from collections import Counter
from collections.abc import Sequence
from copy import replace
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from sumbench.reports.baseline import find_rows
from sumbench.storage import layout
from sumbench.storage.measures import Measures
from sumbench.storage.reader import StoredRun
from sumbench.storage.schema import MetricRecord, RunRecord
from sumbench.storage.signature import merge_signatures, validate_comparable
from sumbench.utils.secrets import mask_secrets
lazy from sumbench.storage.labels import build_unique_labels


@dataclass(frozen=True)
class MergedRuns:
    """The rows are the first run's systems, then the second's, and so on.

    A system that two runs have at the same budget is prefixed with its run directory.
    """

    runs: list[StoredRun]
    record: RunRecord

    @property
    def has_summaries(self) -> bool:
        return all((run.directory / layout.SUMMARIES).is_file() for run in self.runs)

    def read_measures(self) -> Measures:
        parts = [run.read_measures() for run in self.runs]
        if len(parts) == 1:
            return parts[0]
        names = list(dict.fromkeys(name for part in parts for name in part.columns))
        values = np.full((self.record.example_count, len(self.record.systems), len(names)), np.nan)
        offset = 0
        for part in parts:
            rows = slice(offset, offset := offset + part.values.shape[1])
            values[:, rows, [names.index(name) for name in part.columns]] = part.values
        return Measures(names, values)

    def read_first_errors(self) -> dict[int, str]:
        """Return, by row, the error of the first failed example."""
        rows = [(run, row) for run in self.runs for row in range(len(run.record.systems))]
        failed_rows = np.flatnonzero((self.read_measures()["failed"] > 0).any(axis=0)).tolist()
        errors = {}
        for merged_row in failed_rows:
            run, row = rows[merged_row]
            failure = run.record.systems[row].first_failure
            if failure is None and self.has_summaries:  # older formats did not record it
                failure = run.find_first_failure(row)
            if failure is not None:
                errors[merged_row] = (
                    f"example {failure.example_id}: {mask_secrets(failure.message)}"
                )
        return errors

    def find_rows(self, name: str) -> list[int]:
        """Return the rows with this name here, else those that had it in their own run."""
        original_systems = [system for run in self.runs for system in run.record.systems]
        return find_rows(name, self.record.systems) or find_rows(name, original_systems)

    def resolve_name(self, name: str) -> str | None:
        """Return a system's name here. Of several that had `name`, the first run's wins."""
        if find_rows(name, self.record.systems):
            return name
        for row in self.find_rows(name):
            system = self.record.systems[row]
            suffix = f"@{system.budget}"
            return system.name + suffix if name.endswith(suffix) else system.name
        return None


def merge_runs(runs: Sequence[StoredRun], directories: Sequence[Path]) -> MergedRuns:
    """Merge `runs`. `directories` are their paths as the user gave them, used in labels."""
    records = [run.record for run in runs]
    if len(runs) == 1:
        return MergedRuns(list(runs), records[0])

    keys = [[(system.name, system.budget) for system in record.systems] for record in records]
    systems, baselines = [], []
    for record, labels in zip(records, build_unique_labels(keys, directories), strict=True):
        systems += [
            replace(system, name=label)
            for system, label in zip(record.systems, labels, strict=True)
        ]
        if record.baseline is not None:
            row = find_rows(record.baseline, record.systems)[0]
            baselines.append(labels[row] + record.baseline.removeprefix(record.systems[row].name))
    _validate_same_inputs(runs)
    merged_record = replace(
        records[0],
        systems=systems,
        metrics=_merge_metrics(runs),
        signature=merge_signatures([record.signature for record in records]),
        version="+".join(dict.fromkeys(record.version for record in records)),
        baseline=next(iter(baselines), None),
        measures=[],
        metric_failures=dict(
            sum((Counter(record.metric_failures) for record in records), Counter())
        ),
        command="",
        load_report=list(dict.fromkeys(line for record in records for line in record.load_report)),
        notes=list(dict.fromkeys(note for record in records for note in record.notes)),
    )
    return MergedRuns(list(runs), merged_record)


def _validate_same_inputs(runs: Sequence[StoredRun]) -> None:
    """Compare key by key, because precomputed summaries have no source preparation."""
    for key in dict.fromkeys(key for run in runs for key in run.record.signature):
        matches = [run for run in runs if key in run.record.signature]
        validate_comparable(
            {str(run.directory): {key: run.record.signature[key]} for run in matches}
        )


def _merge_metrics(runs: Sequence[StoredRun]) -> list[MetricRecord]:
    """Return the union of the metrics. Two that fill one column must have equal signatures."""
    metrics: list[MetricRecord] = []
    signatures: dict[tuple[str, str], dict[str, dict[str, str]]] = {}  # by table and column
    for run in runs:
        for metric in run.record.metrics:
            table = metric.prefix if metric.is_alternative else ""
            columns = metric.columns
            if added := [column for column in columns if (table, column.name) not in signatures]:
                metrics.append(replace(metric, columns=added))
            for column in columns:
                signatures.setdefault((table, column.name), {})[str(run.directory)] = (
                    metric.signature
                )
    for signatures_by_run in signatures.values():
        validate_comparable(signatures_by_run)
    return metrics
