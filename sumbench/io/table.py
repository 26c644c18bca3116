"""What every format is read into: rows of named values."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import batched, chain
from typing import Any, NamedTuple

from sumbench.errors import SumbenchError
from sumbench.io import limits
from sumbench.io.spool import Spool

# Field names for values that have none of their own.
TEXT = "(text)"  # a line, an item of an array, or the files of an example
INDEX = "(index)"  # as pandas saves it
FILE_NAME = "(file name)"

# The formats that later steps distinguish.
LINES = "a text on each line"
DIRECTORY = "a directory of examples"

# Beyond this many characters, long values move to a temporary file.
MAX_CHARACTERS_IN_MEMORY = 100_000_000

type Row = dict[str, Any]
type Location = int | str  # a line or row number, or a complete description


class MarkdownText(str):
    """The content of a Markdown file. A source becomes its prose once it has a checksum."""


class RowStream(NamedTuple):
    """What a reader returns. `rows` yields `(location, row)` pairs, once."""

    name: str
    format: str
    rows: Iterable[tuple[Location, Row]]
    unit: str = "row"  # what a numeric location counts

    def format_location(self, location: Location) -> str:
        return location if isinstance(location, str) else f"{self.name}, {self.unit} {location}"


@dataclass(frozen=True)
class Table:
    """All rows of an input. Read a row's values through `values.get_value`: they may be spooled."""

    stream: RowStream
    rows: list[Row]
    locations: list[Location]
    field_names: list[str]  # of all rows, in order of appearance
    is_spooled: bool

    @property
    def name(self) -> str:
        return self.stream.name

    @property
    def has_lines(self) -> bool:
        return self.stream.format.startswith(LINES)

    def locate(self, index: int) -> str:
        return self.stream.format_location(self.locations[index])


def _count_characters(value: Any, max_depth: int = 8) -> int:
    if max_depth and isinstance(value, dict | list | tuple):
        items = value.values() if isinstance(value, dict) else value
        return sum(_count_characters(item, max_depth - 1) for item in items)
    return len(value) if isinstance(value, str) else 8


def build_table(stream: RowStream, can_spool: bool = True) -> Table:
    rows: list[Row] = []
    locations: list[Location] = []
    spool, estimated_size = None, 0
    for batch in batched(stream.rows, 128, strict=False):
        batch_locations, batch_rows = zip(*batch, strict=True)
        if len(rows) + len(batch) > limits.MAX_ROW_COUNT:
            raise limits.build_row_count_error(stream.name)
        if can_spool and estimated_size > MAX_CHARACTERS_IN_MEMORY:
            spool = spool or Spool()
            rows += ({name: spool.store(item) for name, item in row.items()} for row in batch_rows)
        else:
            rows += batch_rows
            estimated_size += _count_characters(batch_rows[-1]) * len(batch)
        locations += batch_locations
    if not (field_names := list(dict.fromkeys(chain.from_iterable(rows)))):
        raise SumbenchError(f"{stream.name} has no rows: check the path and the file's content.")
    return Table(stream._replace(rows=()), rows, locations, field_names, spool is not None)
