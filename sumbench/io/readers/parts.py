"""A directory with one table in several files, as Spark, Dask and `save_to_disk` write it."""

import re
from collections.abc import Iterator
from pathlib import Path
lazy from urllib.parse import unquote

import msgspec

from sumbench.errors import SumbenchError, format_item_list
from sumbench.io.options import Reading
from sumbench.io.readers import read_file
from sumbench.io.readers.directory import list_entries
from sumbench.io.streams import InputFile, read_text, strip_compression_suffix
from sumbench.io.table import Location, Row, RowStream

_MAX_DEPTH = 6
_TABLE_SUFFIXES = (".parquet", ".pq", ".arrow", ".feather", ".jsonl", ".ndjson", ".csv", ".tsv")
_METADATA_NAME = r"(?i)_.*|(readme|licen[cs]e).*|(dataset_\w+|state)\.json|.*\.(lock|crc)"


def _is_part(path: Path, is_only_file: bool) -> bool:
    name = strip_compression_suffix(path).name.lower()
    if name.endswith(_TABLE_SUFFIXES) or (is_only_file and name.endswith((".json", ".xlsx"))):
        return True
    # Spark writes JSON Lines as .json, but a .json file with one object is an example.
    if not re.fullmatch(r"(part|shard|chunk|batch|data|train|val|dev|test).*\.json", name):
        return False
    return bool(re.search(rb"^\s*\[\s*\{|\}\r?\n\{", InputFile(path).head))


def find_parts(directory: Path, depth: int = 0) -> list[Path] | None:
    """Return None if the directory contains anything but the parts of a table."""
    state_path = directory / "state.json"
    if state_path.is_file() and (directory / "dataset_info.json").is_file():
        try:  # `save_to_disk` lists its parts, and the other Arrow files are caches
            files = msgspec.json.decode(read_text(state_path))["_data_files"]
            return [directory / Path(file["filename"]).name for file in files]
        except msgspec.DecodeError, LookupError, TypeError:
            raise SumbenchError(f"{state_path} is corrupt: save the data set again.") from None
    entries = [e for e in list_entries(directory) if not re.fullmatch(_METADATA_NAME, e.name)]
    parts = []
    for entry in entries:
        if entry.is_dir():
            if depth == _MAX_DEPTH or (inner_parts := find_parts(entry, depth + 1)) is None:
                return None
            parts += inner_parts
        elif _is_part(entry, is_only_file=len(entries) == 1 and depth == 0):
            parts.append(entry)
        else:
            return None
    return parts


def read_parts(directory: Path, parts: list[Path], reading: Reading) -> RowStream:
    names = [part.relative_to(directory).as_posix() for part in parts]
    split_name = r"(?<![a-z])(train|test|val|valid|validation|dev)(?![a-z])"
    splits = sorted({split for name in names for split in re.findall(split_name, name.lower())[:1]})
    if len(splits) > 1:
        raise SumbenchError(
            f"{directory} contains the splits {format_item_list(splits)}: pass the file or "
            "directory of one."
        )
    first_stream = read_file(InputFile(parts[0], reading))

    def iter_rows() -> Iterator[tuple[Location, Row]]:
        for part, name in zip(parts, names, strict=True):
            stream = first_stream if part == parts[0] else read_file(InputFile(part, reading))
            # The value of a partition column is stored only in the directory name.
            partition = {key: unquote(text) for key, text in re.findall(r"([^/=]+)=([^/]*)/", name)}
            for location, row in stream.rows:
                yield stream.format_location(location), row | partition

    suffix = f" in {len(parts)} parts" if len(parts) > 1 else ""
    return RowStream(str(directory), first_stream.format + suffix, iter_rows())
