"""Writes a run directory so that a run stopped at any moment can resume.

A chunk is appended to the data files, and then a journal checkpoint records their sizes and
checksums. Resuming truncates them to the last checkpoint that they match. `report.json` is last.
"""

import contextlib
import itertools
import json
import logging
import os
import time
import zlib
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from copy import replace
from pathlib import Path
from typing import NamedTuple
lazy import shutil

from sumbench.errors import SumbenchError
from sumbench.storage import layout
from sumbench.storage.integrity import build_corruption_error, encode_with_checksum
from sumbench.storage.journal import Checkpoint, FileExtent, Journal, JournalHeader
from sumbench.storage.reader import read_record
from sumbench.storage.schema import RunRecord
from sumbench.storage.signature import Signature
from sumbench.storage.value_blocks import Columns, read_value_blocks
from sumbench.utils.filesystem import write_file_atomically
from sumbench.utils.locking import LockHeldError, hold_file_lock

NEW_DIRECTORY_ADVICE = "pass another --out, or delete the directory"


class EncodedChunk(NamedTuple):
    """The result of one chunk of examples."""

    example_count: int
    contents: Mapping[str, bytes]  # by file name: the bytes to append
    skipped_ids: Sequence[str] = ()
    failures: Sequence[tuple[str, str, str]] = ()  # system name, example id, error
    method_failure_count: int = 0  # those of the failures that occurred within this chunk's work


def create_default_directory() -> Path:
    """Create a new directory under ./runs, named by the time."""
    layout.RUNS.mkdir(exist_ok=True)
    timestamp = time.strftime("%Y%m%d-%H%M%S")
    for number in itertools.count(1):
        directory = layout.RUNS / (f"{timestamp}-{number}" if number > 1 else timestamp)
        with contextlib.suppress(FileExistsError):
            directory.mkdir()
            break
    return directory


def create_dataset_index(parent: Path, data_names: Sequence[str]) -> list[Path]:
    """Return a subdirectory for each data set, and list them so that `parent` opens as one run."""
    names: list[str] = []
    for data_name in data_names:
        name = data_name.strip("./").replace("/", "-") or "data"
        names.append(name if name not in names else f"{name}-{len(names) + 1}")
    index_path, content = parent / layout.DATASETS, json.dumps(names).encode() + b"\n"
    if index_path.read_bytes() != content if index_path.is_file() else any(parent.glob("[!.]*")):
        raise SumbenchError(
            f"{parent} contains other files or other data sets: pass a new or empty --out."
        )
    if not index_path.is_file():
        parent.mkdir(parents=True, exist_ok=True)
        write_file_atomically(index_path, content)
    return [parent / name for name in names]


class RunWriter:
    """The stages of a run append their chunks one after another, each in example order."""

    def __init__(self, directory: Path, header: JournalHeader) -> None:
        self.directory, self._header = directory, header
        self._journal = Journal(directory / layout.JOURNAL)
        self._reset_progress()

    def _reset_progress(self) -> None:
        self.completed_counts: Counter[str] = Counter()  # examples, by stage
        self.skipped_ids: list[str] = []
        self.restored_checkpoints: list[Checkpoint] = []
        self._extents: dict[str, FileExtent] = {}

    @property
    def is_finished(self) -> bool:
        return (self.directory / layout.REPORT).exists()

    @property
    def generation_checksum(self) -> str:
        return self._header.generation_checksum

    def validate_directory(self) -> None:
        """Reject a directory that contains anything but this run's own work."""
        if self._is_empty():
            return
        expected = self._header.identity
        if self.is_finished or self._create_retry_writer().is_finished:
            stored = read_record(self.directory).settings.identity
        elif header := self._journal.read_header():
            stored = header.identity
            if not any(self._journal.read_checkpoints()):
                # Only generation logs exist, which other metrics or another --extract can reuse.
                stored, expected = header.generation_identity, self._header.generation_identity
        elif self._journal.path.exists():
            raise SumbenchError(
                f"{self._journal.path} is corrupt, or from another version: {NEW_DIRECTORY_ADVICE}."
            )
        elif (self.directory / layout.RECORD).exists():
            raise build_corruption_error(self.directory, f"{layout.REPORT} is missing")
        else:
            raise SumbenchError(
                f"{self.directory} contains files that are not this run's: "
                "pass a new or empty --out."
            )
        if differences := Signature(stored).format_differences(expected):
            raise SumbenchError(
                f"{self.directory} contains another run, which differs in {differences}: "
                f"{NEW_DIRECTORY_ADVICE}."
            )

    @contextlib.contextmanager
    def lock_directory(self) -> Iterator[None]:
        """Create and validate the directory, and exclude other processes from it."""
        self.directory.mkdir(parents=True, exist_ok=True)
        try:
            with hold_file_lock(self.directory / layout.LOCK, wait=False):
                self.validate_directory()
                self._promote_finished_retry()
                if self._is_empty():
                    self._journal.rewrite(self._header)
                try:
                    yield
                except SumbenchError:
                    self._remove_if_empty()
                    raise
        except LockHeldError as error:
            raise SumbenchError(f"{error}: wait for it, or pass another --out.") from None
        finally:
            if self.is_finished:
                with contextlib.suppress(OSError):
                    (self.directory / layout.LOCK).unlink()

    def restore_checkpoints(self) -> None:
        """Load the progress up to the last checkpoint that the files match. Writes nothing."""
        for checkpoint in self._journal.read_checkpoints():
            if checkpoint is None or not self._matches_files(checkpoint):
                logging.getLogger("sumbench").warning("saved work is corrupt: computing it again")
                break
            self._extents |= checkpoint.extents
            self.completed_counts[checkpoint.stage] = checkpoint.example_count
            self.skipped_ids += checkpoint.skipped_ids
            self.restored_checkpoints.append(checkpoint)

    def start_appending(self, generation_checksum: str) -> None:
        """Truncate the files to the restored progress, which is void if it scored other outputs."""
        self._header = replace(self._header, generation_checksum=generation_checksum)
        if self._header != self._journal.read_header():
            self._reset_progress()
        self._journal.rewrite(self._header, self.restored_checkpoints)
        for name, extent in self._extents.items():
            os.truncate(self.directory / name, extent.size)

    def append_chunk(self, stage: str, chunk: EncodedChunk) -> None:
        for name, content in chunk.contents.items():
            self.append_bytes(name, content)
        self.completed_counts[stage] += chunk.example_count
        self.skipped_ids += chunk.skipped_ids
        checkpoint = Checkpoint(
            stage,
            self.completed_counts[stage],
            {name: self._extents[name] for name in chunk.contents},
            list(chunk.skipped_ids),
            chunk.method_failure_count,
        )
        self._journal.append(checkpoint)

    def append_bytes(self, name: str, content: bytes) -> None:
        """Append to a file. One that no checkpoint covers is replaced."""
        with (self.directory / name).open("ab" if name in self._extents else "wb") as file:
            file.write(content)
        extent = self._extents.get(name, FileExtent())
        checksum = zlib.crc32(content, extent.checksum)
        self._extents[name] = FileExtent(extent.size + len(content), checksum)

    def get_checksum(self, name: str) -> int:
        return self._extents.get(name, FileExtent()).checksum

    def read_values(self, example_count: int, row_count: int) -> dict[str, Columns]:
        """Return the values appended so far, by metric key."""
        with (self.directory / layout.VALUES).open("rb") as file:
            size = self._extents[layout.VALUES].size
            return read_value_blocks(file, example_count, row_count, size)

    def finish(self, record: RunRecord, report_json: bytes, report_csv: bytes) -> None:
        self.append_bytes(layout.REPORT_CSV, report_csv)
        checksums = {name: extent.checksum for name, extent in self._extents.items()}
        del checksums[layout.VALUES]
        checksums[layout.REPORT] = zlib.crc32(report_json)
        content = encode_with_checksum(replace(record, checksums=checksums).to_dict(), indent=2)
        write_file_atomically(self.directory / layout.RECORD, content)
        write_file_atomically(self.directory / layout.REPORT, report_json)
        for name in (layout.JOURNAL, layout.VALUES):
            (self.directory / name).unlink()

    @contextlib.contextmanager
    def stage_retry(self) -> Iterator[RunWriter]:
        """Yield a writer on a subdirectory, whose result replaces this one only if it finishes."""
        writer = self._create_retry_writer()
        writer.directory.mkdir(exist_ok=True)
        writer.restore_checkpoints()
        yield writer
        self._promote_finished_retry()
        shutil.rmtree(writer.directory, ignore_errors=True)

    def _create_retry_writer(self) -> RunWriter:
        return RunWriter(self.directory / layout.RETRY, self._header)

    def _promote_finished_retry(self) -> None:
        """Move a finished retry into this directory. After a kill, the next call completes it."""
        retry = self._create_retry_writer()
        if retry.is_finished:
            (self.directory / layout.REPORT).unlink(missing_ok=True)
            paths = retry.directory.glob("[!.]*")
            for path in sorted(paths, key=lambda path: path.name == layout.REPORT):
                path.replace(self.directory / path.name)

    def _is_empty(self) -> bool:
        """A journal alone contains no work, as after a run that stopped at a wrong URL."""
        return all(path.name == layout.JOURNAL for path in self.directory.glob("[!.]*"))

    def _remove_if_empty(self) -> None:
        if self._is_empty():
            with contextlib.suppress(OSError):
                for name in (layout.JOURNAL, layout.LOCK):
                    (self.directory / name).unlink()
                self.directory.rmdir()

    def _matches_files(self, checkpoint: Checkpoint) -> bool:
        for name, extent in checkpoint.extents.items():
            previous = self._extents.get(name, FileExtent())
            if not (self.directory / name).is_file():
                return False
            with (self.directory / name).open("rb") as file:
                file.seek(previous.size)
                appended = file.read(extent.size - previous.size)
            if zlib.crc32(appended, previous.checksum) != extent.checksum:
                return False
        return True
