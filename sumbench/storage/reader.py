"""Reads a finished run directory. Nothing that the directory names is imported or executed."""

import json
import logging
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import compress
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from sumbench.datasets.example import Example
from sumbench.errors import SumbenchError, format_exception
from sumbench.metrics.metric import Summarized
from sumbench.settings import PathLike
from sumbench.storage import layout
from sumbench.storage.integrity import (
    build_corruption_error,
    compute_file_checksum,
    decode_with_checksum,
)
from sumbench.storage.jsonl import (
    DetailsRow,
    IndexedRows,
    RandomRow,
    ReferenceRow,
    SourceRow,
    SummaryRow,
)
from sumbench.storage.measures import Measures
from sumbench.storage.migrations import migrate_record
from sumbench.storage.schema import RUN_FORMAT_VERSION, Failure, RunRecord
from sumbench.systems.system import STATUS_FLAGS, Output
from sumbench.utils.arrays import Floats

# Zero-based example indices, or None for all. A sequence keeps its order; a set is sorted.
Indices = Collection[int] | None

_CHECKSUM_MISMATCH = "it has changed since the run saved it"


@dataclass(frozen=True)
class StoredRun:
    """A finished run. Each file is verified against its checksum when it is first read."""

    directory: Path
    record: RunRecord
    _indexed_files: dict[str, IndexedRows[Any]] = field(
        default_factory=dict, repr=False, compare=False
    )

    def verify_file(self, name: str) -> Path:
        path, expected = self.directory / name, self.record.checksums.get(name)
        try:
            if expected is not None and compute_file_checksum(path) != expected:
                raise build_corruption_error(path, _CHECKSUM_MISMATCH)
        except OSError as error:
            raise build_corruption_error(path, error) from None
        return path

    def read_measures(self) -> Measures:
        return self._measures

    def read_examples(self, indices: Indices = None) -> Iterator[Example]:
        """Yield examples with their id, references and short fields, but without sources."""
        for (row,) in self._read_rows(layout.REFERENCES, ReferenceRow, indices):
            references = [text for text in row.references if text.strip()]
            yield Example(row.id, [], references, fields=row.fields)

    def read_outputs(self, indices: Indices = None) -> Iterator[Summarized]:
        """Yield the examples of `read_examples`, each with an output for every row."""
        indices, names = self._order_indices(indices), [row.name for row in self.record.systems]
        summaries = self._read_rows(layout.SUMMARIES, SummaryRow, indices, len(names))
        examples = self.read_examples(indices)
        for index, example, rows in zip(indices, examples, summaries, strict=True):
            if [(row.id, row.system) for row in rows] != [(example.id, name) for name in names]:
                cause = f"the rows of example {example.id} are out of order"
                raise build_corruption_error(self.directory / layout.SUMMARIES, cause)
            measures = self._output_measures[index].tolist()
            yield Summarized(example, list(map(_build_output, rows, measures, strict=True)))

    def find_first_failure(self, row_index: int) -> Failure | None:
        failed_indices = np.flatnonzero(self._measures.get("failed")[:, row_index] > 0)
        if not len(failed_indices):
            return None
        (item,) = self.read_outputs(failed_indices[:1].tolist())
        return Failure(item.id, item.outputs[row_index].error or "")

    def read_random_draws(self, indices: Indices = None) -> Iterator[list[str]]:
        rows = self._read_rows(layout.RANDOM, RandomRow, indices)
        return ([row.first_draw, *row.other_draws] for (row,) in rows)

    def read_details(self, metric_name: str, indices: Indices = None) -> Iterator[list[Any]]:
        """Yield, for each example, the metric's details for every row."""
        rows = self._read_rows(layout.get_details_file_name(metric_name), DetailsRow, indices)
        return (row.entries for (row,) in rows)

    @property
    def has_saved_sources(self) -> bool:
        return (self.directory / layout.SOURCES).is_file()

    def read_saved_sources(self) -> Iterator[Example]:
        """Yield the sources of a run on in-memory data, which cannot be loaded from elsewhere."""
        for (row,) in self._read_rows(layout.SOURCES, SourceRow, None):
            yield Example(row.id, row.articles, [], row.title, row.fields)

    def _order_indices(self, indices: Indices) -> Sequence[int]:
        if indices is None:
            return range(self.record.example_count)
        return indices if isinstance(indices, Sequence) else sorted(indices)

    def _read_rows[Row](
        self, name: str, row_type: type[Row], indices: Indices, rows_per_example: int = 1
    ) -> Iterator[list[Row]]:
        if name not in self._indexed_files:
            self._indexed_files[name] = IndexedRows(
                self.verify_file(name), row_type, self.record.example_count, rows_per_example
            )
        return self._indexed_files[name].read_rows(self._order_indices(indices))

    @cached_property
    def _measures(self) -> Measures:
        path, record = self.verify_file(layout.MEASURES), self.record
        try:
            shape = record.example_count, len(record.systems), len(record.measures)
            return Measures(record.measures, np.fromfile(path, "<f8").reshape(shape))
        except (OSError, ValueError) as error:
            raise build_corruption_error(path, error) from None

    @cached_property
    def _output_measures(self) -> Floats:
        names = ("seconds", "tokens_in", "tokens_out", "cost", *STATUS_FLAGS)
        return np.stack([self._measures.get(name) for name in names], axis=2)


def _build_output(row: SummaryRow, measures: list[float]) -> Output:
    seconds, tokens_in, tokens_out, cost, *flag_values = measures
    flags = tuple(compress(STATUS_FLAGS, [value > 0 for value in flag_values]))
    error = row.error or None
    return Output(row.sentences, row.origins, error, seconds, tokens_in, tokens_out, flags, cost)


def read_record(directory: Path) -> RunRecord:
    """Read the description of a run of any released format."""
    has_record = (directory / layout.RECORD).exists()
    path = directory / (layout.RECORD if has_record else layout.REPORT)
    try:
        content = path.read_bytes()
        data = json.loads(content)
        if data["format"] > RUN_FORMAT_VERSION:
            raise SumbenchError(
                f"{path} has format {data['format']}, and this version reads formats up to "
                f"{RUN_FORMAT_VERSION}: upgrade sumbench."
            )
        if has_record and decode_with_checksum(content) is None:
            raise build_corruption_error(path, _CHECKSUM_MISMATCH)
        if not has_record and data["format"] > 1:
            raise build_corruption_error(directory, f"{layout.RECORD} is missing")
        return RunRecord.from_dict(migrate_record(data))
    except OSError as error:
        raise SumbenchError(f"{path}: {error.strerror}: check the path.") from None
    except (
        ValueError, LookupError, TypeError, AttributeError, RecursionError, msgspec.DecodeError
    ) as error:  # fmt: skip
        raise SumbenchError(
            f"{path} is not a sumbench report ({format_exception(error)}): "
            "pass a run directory, or run it again."
        ) from None


def _list_run_directories(directory: Path) -> list[Path]:
    """Return `directory` itself, or its subdirectories if the run had several data sets."""
    if not (path := directory / layout.DATASETS).is_file():
        return [directory]
    try:
        names = msgspec.json.decode(path.read_bytes(), type=list[str])
    except (OSError, ValueError, msgspec.DecodeError) as error:
        raise build_corruption_error(path, error) from None
    return [directory / Path(name).name for name in names]


def _find_latest_directory() -> Path:
    finish_times = {}
    for directory in layout.RUNS.glob("*"):
        reports = [path / layout.REPORT for path in _list_run_directories(directory)]
        if reports and all(report.is_file() for report in reports):
            finish_times[directory] = max(report.stat().st_mtime_ns for report in reports)
    if not finish_times:
        raise SumbenchError(
            "./runs contains no finished run: pass a run directory, or start with sumbench run."
        )
    latest = max(finish_times, key=lambda directory: (finish_times[directory], directory))
    logging.getLogger("sumbench").info("using the latest run, %s", latest)
    return latest


def open_runs(directory: PathLike | None = None) -> list[StoredRun]:
    """Open the run on each data set in `directory`, by default the latest under ./runs."""
    parent = _find_latest_directory() if directory is None else Path(directory)
    runs = []
    for path in _list_run_directories(parent):
        if not (path / layout.REPORT).is_file():
            if layout.is_run_directory(parent):
                raise SumbenchError(f"{parent} is unfinished: repeat its command to resume it.")
            raise SumbenchError(
                f"{parent} is not a run directory: pass the one that contains {layout.REPORT}."
            )
        runs.append(run := StoredRun(path, read_record(path)))
        run.verify_file(layout.REPORT)
    return runs


def open_run(directory: PathLike | None = None) -> StoredRun:
    """Open a finished run on one data set."""
    first, *others = open_runs(directory)
    if others:
        raise SumbenchError(
            f"{first.directory.parent} contains runs on several data sets: pass one, such as "
            f"{first.directory}."
        )
    return first
