"""Writes the final per-example numbers: `measures.bin`, and the export `scores.csv`."""

from collections.abc import Sequence

import msgspec
import numpy as np

from sumbench.storage import layout
from sumbench.storage.schema import MetricRecord, SystemRecord
from sumbench.storage.value_blocks import Columns
from sumbench.storage.writer import RunWriter
from sumbench.utils.escaping import format_csv

LABEL_HEADERS = ("id", "system", "budget", "words")
_OUTPUTS_PER_WRITE = 4096


def write_measures(
    writer: RunWriter,
    example_ids: Sequence[str],
    rows: Sequence[SystemRecord],
    metrics: Sequence[MetricRecord],
    columns: Columns,
) -> None:
    measures_by_header = _map_headers_to_measures(metrics)
    writer.append_bytes(layout.SCORES, format_csv([[*LABEL_HEADERS, *measures_by_header]]).encode())
    row_labels = _encode_cells([(row.name, row.budget) for row in rows])
    step = max(1, _OUTPUTS_PER_WRITE // len(rows))
    for start in range(0, len(example_ids), step):
        block = {name: column[start : start + step] for name, column in columns.items()}
        writer.append_bytes(
            layout.MEASURES, np.stack(list(block.values()), 2, dtype="<f8").tobytes()
        )
        id_labels = _encode_ids(example_ids[start : start + step])
        labels = [b"%b,%b" % (id_label, label) for id_label in id_labels for label in row_labels]
        scores = _encode_scores(block, list(measures_by_header.values()))
        lines = zip(labels, block["words"].ravel().tolist(), scores, strict=True)
        writer.append_bytes(layout.SCORES, b"".join(map(b"%b,%d%b\n".__mod__, lines)))


def _map_headers_to_measures(metrics: Sequence[MetricRecord]) -> dict[str, str]:
    measures_by_header: dict[str, str] = {}
    for metric in metrics:
        variant = metric.prefix.replace("/", "_") if metric.is_alternative else ""
        for column in metric.columns:
            measures_by_header |= {
                variant + name: metric.prefix + name for name in column.value_names
            }
    return measures_by_header


def _encode_cells(rows: Sequence[Sequence[object]]) -> list[bytes]:
    return format_csv(rows).encode().split(b"\n")[:-1]


def _encode_ids(example_ids: Sequence[str]) -> list[bytes]:
    if all(map(str.isalnum, example_ids)):  # these need no quoting or escaping
        return list(map(str.encode, example_ids))
    return _encode_cells(list(zip(example_ids)))


def _encode_scores(block: Columns, measures: Sequence[str]) -> list[bytes]:
    """Return each output's cells, each after a comma. NaN becomes an empty cell."""
    if not measures:
        return [b""] * block["words"].size
    scores = np.stack([block[name].ravel() for name in measures], axis=1)
    # msgspec writes the shortest decimals that round-trip, several times as fast as `repr`.
    encoded = msgspec.json.encode(scores.tolist())
    if not np.isfinite(scores).all():
        encoded = encoded.replace(b"null", b"")
    return [b"," + cells for cells in encoded[2:-2].split(b"],[")]
