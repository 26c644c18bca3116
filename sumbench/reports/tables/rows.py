"""Results and per-example values as flat rows, for CSV and `pandas.DataFrame`."""

import math
from collections.abc import Sequence
from typing import Any

from sumbench.reports.model import DatasetResults, ResultTable, SystemResult
from sumbench.reports.schema import encode_system
from sumbench.storage.reader import StoredRun
from sumbench.storage.schema import (
    EXAMPLE_MEASURES,
    OPTIONAL_MEASURES,
    OUTPUT_MEASURES,
    POSITION_MEASURES,
)

type Row = dict[str, Any]


def fill_missing_keys(rows: Sequence[Row]) -> list[Row]:
    template = dict.fromkeys(key for row in rows for key in row)
    return [template | row for row in rows]


def _flatten_keys(prefix: str, values: Row) -> Row:
    row: Row = {}
    for key, value in values.items():
        if key == "margin_test":
            row |= _flatten_keys(f"{prefix}_margin", value or {})
        else:
            row[prefix if key == "mean" else f"{prefix}_{key}"] = value
    return row


def _build_system_row(system: SystemResult, example_count: int, table: ResultTable) -> Row:
    fields = encode_system(system)
    row = {"system": fields.pop("name"), "budget": fields.pop("budget"), "examples": example_count}
    row["words"] = fields.pop("words")
    for name, values in fields.pop("scores").items():
        row |= _flatten_keys(name, values)
    for name, values in (fields.pop("versus_baseline") or {}).items():
        row |= _flatten_keys(f"{name}_vs", values)
    positions = dict(zip(POSITION_MEASURES, fields.pop("positions") or (), strict=False))
    for key, value in fields.items():
        row[key] = "; ".join(value) if isinstance(value, list) else value
    return row | positions | {"protocol": table.protocol, "signature": table.signature}


def build_system_rows(results: DatasetResults) -> list[Row]:
    """Return a row for each system, budget and protocol, then for each system in each slice."""
    rows = [
        _build_system_row(system, results.examples, table)
        for table in results.tables
        for system in table.systems
    ]
    rows += [
        _build_system_row(system, subset.examples, results.main_table)
        | {"by": subset.by, "slice": subset.value}
        for subset in results.slices
        for system in subset.systems
    ]
    return fill_missing_keys([row | {"data": results.data.get("name")} for row in rows])


def build_example_rows(run: StoredRun) -> list[Row]:
    """Return a row for each example and system: scores, other measures and the data's fields."""
    measures, record = run.read_measures(), run.record
    keys = {"words": "words"}  # by measure name
    for metric in record.metrics:
        key_prefix = metric.prefix.replace("/", "_") if metric.is_alternative else ""
        for column in metric.columns:
            for name in (*column.value_names, f"{column.name}_random"):
                keys[metric.prefix + name] = key_prefix + name
    keys |= {name: name for name in (*OUTPUT_MEASURES, *OPTIONAL_MEASURES, *EXAMPLE_MEASURES)}
    keys = {name: key for name, key in keys.items() if name in measures}
    values = measures.values[:, :, [measures.columns.index(name) for name in keys]]
    rows = []
    for example, example_values in zip(run.read_examples(), values, strict=True):
        for system, system_values in zip(record.systems, example_values.tolist(), strict=True):
            row: Row = {"id": example.id, "system": system.name, "budget": system.budget}
            for key, value in zip(keys.values(), system_values, strict=True):
                row[key] = None if math.isnan(value) else value
            rows.append(
                row | {key: value for key, value in example.fields.items() if key not in row}
            )
    return rows
