"""Combines the values of all chunks into the run's measures, `scores.csv` and its record."""

import math
from collections.abc import Iterator, Mapping, Sequence
from copy import replace

import numpy as np

from sumbench.errors import SumbenchError
from sumbench.metrics.metric import Metric
from sumbench.pipeline.run_config import Provenance, RunConfig
from sumbench.pipeline.saved_run import SavedMetric, gather_measure
from sumbench.storage import layout
from sumbench.storage.export import LABEL_HEADERS, write_measures
from sumbench.storage.jsonl import DetailsRow, encode_rows
from sumbench.storage.reader import StoredRun
from sumbench.storage.schema import (
    EXAMPLE_MEASURES,
    OPTIONAL_MEASURES,
    OUTPUT_MEASURES,
    MetricRecord,
    RunRecord,
)
from sumbench.storage.value_blocks import GENERAL, Columns
from sumbench.storage.writer import RunWriter
from sumbench.utils.secrets import mask_secrets
from sumbench.version import __version__


def finalize_run(
    config: RunConfig,
    provenance: Provenance,
    writer: RunWriter,
    served_models: Mapping[str, list[str]],
    notes: Sequence[str],
) -> StoredRun:
    """Write the last data files, and return the run that they make up, as yet without a report.

    `served_models` is keyed by system name, and `notes` precede those of the systems and metrics.
    """
    skipped_ids = set(writer.skipped_ids)
    example_ids = [each for each in config.corpus.ids if each not in skipped_ids]
    if not example_ids:
        raise SumbenchError("--skip-longer-than skipped every example: raise it.")
    values_by_metric = writer.read_values(len(example_ids), len(config.rows))
    columns = _build_general_columns(config, values_by_metric[GENERAL])
    notes = [*notes, *_build_general_notes(config, columns)]
    metrics, metric_failures = [], {}
    for metric in config.metrics:
        values = values_by_metric.get(metric.key, {})
        values |= metric.finalize_values(values)
        metrics.append(_add_metric_columns(metric, values, columns))
        notes += metric.get_notes(values)
        if failure_count := metric.count_failures(values):
            metric_failures[metric.name] = failure_count
        if isinstance(metric, SavedMetric) and metric.has_details:
            rows = map(DetailsRow, example_ids, metric.read_details(), strict=True)
            writer.append_bytes(layout.get_details_file_name(metric.name), encode_rows(rows))
    write_measures(writer, example_ids, config.rows, metrics, columns)

    earlier_skipped_ids = config.saved_runs[0].run.record.skipped_ids if config.saved_runs else []
    record = RunRecord(
        systems=config.rows,
        metrics=metrics,
        example_count=len(example_ids),
        data=config.corpus.data_id,
        signature=config.signature,
        seed=config.seed,
        version=__version__,
        baseline=config.baseline,
        skipped_ids=[*earlier_skipped_ids, *writer.skipped_ids],
        measures=list(columns),
        settings=replace(
            provenance.settings,
            signature=dict(config.signature),
            identity=dict(config.identity),
            generation_checksum=writer.generation_checksum,
        ),
        command=provenance.command,
        load_report=list(provenance.load_report),
        notes=list(map(mask_secrets, notes)),
        source=config.source,
        metric_failures=metric_failures,
    )
    run = StoredRun(writer.directory, record)
    systems = [
        replace(
            row,
            served_models=served_models.get(row.name, row.served_models),
            first_failure=run.find_first_failure(index)
            if columns["failed"][:, index].any()
            else None,
        )
        for index, row in enumerate(config.rows)
    ]
    return StoredRun(writer.directory, replace(record, systems=systems))


def _build_general_columns(config: RunConfig, values: Columns) -> Columns:
    missing = np.full_like(values["words"], math.nan)
    columns = {name: values.get(name, missing) for name in (*OUTPUT_MEASURES, *EXAMPLE_MEASURES)}
    if not np.isnan(values["cost"]).all() or values["cached"].any():
        columns |= {name: values[name] for name in OPTIONAL_MEASURES}
    # Only the earlier runs knew their budgets and, unless they were loaded again, the sources.
    if saved_runs := config.saved_runs:
        columns["over_budget"] = gather_measure("over_budget", config.systems, saved_runs)
        if not config.corpus.has_sources:
            for name in ("empty_source", "source_articles", "source_words"):
                stored = gather_measure(name, config.systems, saved_runs)
                columns[name] = np.fmax.reduce(stored, 1, keepdims=True).repeat(len(config.rows), 1)
    return columns


def _build_general_notes(config: RunConfig, columns: Columns) -> Iterator[str]:
    for index, row in enumerate(config.rows):
        if (count := (columns["model_tokens"][:, index] > 0).sum()) and not config.keep_markers:
            yield (
                f"{row.name}: reasoning or decoder tokens were left out of {count:,} of its "
                "summaries."
            )
        if row.name == config.match_length and (count := (columns["words"][:, index] == 0).sum()):
            yield (
                f"{row.name} has an empty summary for {count:,} of the examples. There, the "
                f"methods that match its length had a budget of {row.budget or config.budgets[0]}."
            )


def _add_metric_columns(metric: Metric, values: Columns, columns: Columns) -> MetricRecord:
    measures = []
    for name, column in values.items():
        if name in metric.general_values:
            columns[name] = column
        elif metric.prefix + name in (*columns, *LABEL_HEADERS, *OPTIONAL_MEASURES):
            raise SumbenchError(
                f"the metric {metric.name} returns a column '{name}', which the run already has: "
                "rename it, or label the metric with name=."
            )
        else:
            columns[metric.prefix + name] = column
            measures.append(metric.prefix + name)
    return MetricRecord(
        metric.name,
        {key: mask_secrets(value) for key, value in metric.signature.items()},
        list(metric.get_columns(list(values))),
        metric.prefix,
        metric.is_alternative,
        measures,
        metric.has_details,
        metric.label,
    )
