"""Verifies a local file against its size, checksum and row count."""

import hashlib
from pathlib import Path

from sumbench.datasets.dataset import RemoteFile
from sumbench.errors import SumbenchError, import_extra
from sumbench.io import loader


def find_mismatch(file: RemoteFile, path: Path, trust_checksum: bool = False) -> str | None:
    """Return how `path` differs from `file`, or None if it does not.

    With `trust_checksum`, a matching checksum skips the row count.
    """
    with path.open("rb") as stream:
        if stream.read(100).lstrip().lower().startswith((b"<!doctype html", b"<html")):
            return "it is an HTML page, not the data"
        size = path.stat().st_size
        if file.bytes is not None and size != file.bytes:
            return f"it has {size:,} bytes, not {file.bytes:,}"
        stream.seek(0)
        if file.sha256 and hashlib.file_digest(stream, "sha256").hexdigest() != file.sha256.lower():
            return "its SHA-256 checksum is wrong"
    if file.sha256 and trust_checksum:
        return None
    if not file.name.endswith((".parquet", ".json", ".gz")):
        return _find_line_mismatch(file, path)
    rows = count_rows(path)
    if rows is None:
        return "it is truncated, or in another format"
    if file.rows is not None and rows != file.rows:
        return f"it has {rows:,} rows, not {file.rows:,}"
    return None


def count_rows(path: Path) -> int | None:
    """Return the row count of a Parquet or JSON file, or None if it cannot be read."""
    if path.suffix != ".parquet":
        try:
            return loader.count_rows(path)
        except SumbenchError:
            return None
    parquet = import_extra("pyarrow.parquet", "parquet")
    try:
        return parquet.read_metadata(path).num_rows
    except ValueError, OSError:
        return None


def _find_line_mismatch(file: RemoteFile, path: Path) -> str | None:
    if file.rows is None:
        return None
    separator = (file.separator or "").encode()
    line_count = separator_count = 0
    with path.open("rb") as stream:
        for line in stream:
            # Without a checksum, only its line end shows that the last line is complete.
            if file.sha256 or line.endswith(b"\n"):
                line_count += 1
            if separator in line:
                separator_count += 1
    if line_count != file.rows:
        return f"it has {line_count:,} complete lines, not {file.rows:,}"
    return None if 2 * separator_count > line_count else f"most of its lines lack {file.separator}"
