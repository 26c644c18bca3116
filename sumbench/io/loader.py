"""Opens a file, a directory or data in memory with the reader for its format."""

import gc
import os
import shlex
from collections.abc import Collection
from pathlib import Path
from typing import Any

from sumbench.errors import SumbenchError
from sumbench.io.aliases import ALL_ALIASES, Role, find_alias, is_known_name
from sumbench.io.options import Reading
from sumbench.io.readers import read_file
from sumbench.io.records import Records, read_records
from sumbench.io.streams import STANDARD_INPUT, InputFile
from sumbench.io.table import RowStream, Table, build_table
from sumbench.settings import is_path
lazy from sumbench.io.readers.directory import read_directory
lazy from sumbench.io.readers.memory import read_memory
lazy from sumbench.io.readers.parts import find_parts, read_parts


def read_path(
    path: Path, reading: Reading = Reading(), role: Role = "source", ids: Collection[str] = ()
) -> RowStream:
    """`role` and the `ids` of the other inputs determine how a directory's files are grouped."""
    if path != STANDARD_INPUT and not os.path.exists(path):  # noqa: PTH110 (accepts any text)
        raise SumbenchError(f"{str(path)[:200]}: no such file or directory: check the path.")
    if path == STANDARD_INPUT or not path.is_dir():
        return read_file(InputFile(path, reading), role == "source")
    if parts := find_parts(path):
        return read_parts(path, parts, reading)
    return read_directory(path, reading, role, ids)


def load_table(
    data: Any, reading: Reading, role: Role, label: str = "data", ids: Collection[str] = ()
) -> Table:
    """`data` is a path or data in memory, which error messages call `label`."""
    if is_path(data):
        return build_table(read_path(Path(data), reading, role, ids))
    return build_table(read_memory(data, label), can_spool=False)


def load_records(
    data: Any,
    reading: Reading,
    role: Role,
    label: str = "data",
    ids: Collection[str] = (),
    with_references: bool = False,
    used_fields: Collection[str] = (),
) -> Records:
    """Read and validate all of `data` for one role."""
    is_collecting = gc.isenabled()
    gc.disable()  # rows have no reference cycles, and scanning them takes a quarter of the time
    try:
        table = load_table(data, reading, role, label, ids)
        records = read_records(table, reading, role, with_references, used_fields)
    except RecursionError:
        name = data if is_path(data) else label
        raise SumbenchError(f"{name}: a row is nested too deeply: flatten it.") from None
    finally:
        if is_collecting:
            gc.enable()
    # A system may write one word, but a source or reference such as `summary` is a header.
    if role != "summary" and table.has_lines:
        name = records.texts[0][0].strip('" ')
        is_header = is_known_name(name) and find_alias(name) in ALL_ALIASES[role]
        if is_header and not reading.get_file_option("input_format", Path(data)):
            raise SumbenchError(
                f"{data}, line 1: '{name}' could be a header or a text: pass --input-format "
                f"{shlex.quote(f'{data}=csv')} or {shlex.quote(f'{data}=text')}."
            )
    return records


def count_rows(path: Path) -> int:
    return sum(1 for _ in read_path(path).rows)
