"""The rows of a run directory's JSON Lines files, with their encoder and indexed reader."""

import json
from collections.abc import Iterable, Iterator
from itertools import accumulate
from pathlib import Path
from typing import Any

import msgspec
from msgspec import UNSET, Struct, UnsetType

from sumbench.storage.integrity import build_corruption_error
from sumbench.systems.system import Output

# A reader that splits on every Unicode line break would otherwise split a row at these.
_LINE_BREAK_ESCAPES = {
    b"\xc2\x85": b"\\u0085",
    b"\xe2\x80\xa8": b"\\u2028",
    b"\xe2\x80\xa9": b"\\u2029",
}


class SummaryRow(Struct, gc=False):
    id: str
    system: str
    budget: str | None
    sentences: list[str]
    origins: list[list[int]] | None = None
    error: str | UnsetType = UNSET

    def to_output(self) -> Output:
        return Output(self.sentences, self.origins, self.error or None)


class ReferenceRow(Struct, gc=False, omit_defaults=True):
    id: str
    references: list[str]
    fields: dict[str, Any] = {}


class SourceRow(Struct, gc=False, omit_defaults=True):
    id: str
    title: str
    articles: list[str]
    fields: dict[str, Any] = {}


class RandomRow(Struct, gc=False, omit_defaults=True):
    id: str
    first_draw: str = msgspec.field(name="text")
    other_draws: list[str] = msgspec.field(name="more", default_factory=list)


class DetailsRow(Struct, gc=False):
    id: str
    entries: list[Any] = msgspec.field(name="systems")


def convert_to_builtin(value: Any) -> Any:
    """Convert a NumPy array or scalar, which msgspec cannot encode."""
    return value.tolist() if hasattr(value, "tolist") else str(value)


_encoder = msgspec.json.Encoder(enc_hook=convert_to_builtin)
encode_json = _encoder.encode


def encode_rows(rows: Iterable[Struct]) -> bytes:
    content = _encoder.encode_lines(rows)
    for line_break, escape in _LINE_BREAK_ESCAPES.items():
        if _contains_byte_pair(content, *line_break[-2:]):
            content = content.replace(line_break, escape)
    return content


def _contains_byte_pair(content: bytes, first: int, second: int) -> bool:
    """A one-byte search uses `memchr`, which is far faster than a substring search."""
    index = 0
    while (index := content.find(second, index + 1)) > 0:
        if content[index - 1] == first:
            return True
    return False


class IndexedRows[Row]:
    """Random access to a file that has the same number of rows for each example."""

    def __init__(
        self, path: Path, row_type: type[Row], example_count: int, rows_per_example: int = 1
    ) -> None:
        self._path, self._rows_per_example = path, rows_per_example
        self._decoder = msgspec.json.Decoder(row_type)
        try:
            with path.open("rb") as file:
                offsets = list(accumulate(map(len, file), initial=0))
        except OSError as error:
            raise build_corruption_error(path, error) from None
        if len(offsets) - 1 < example_count * rows_per_example:
            raise build_corruption_error(f"{path}, line {len(offsets)}", "the file is truncated")
        self._offsets = offsets[::rows_per_example]

    def read_rows(self, example_indices: Iterable[int]) -> Iterator[list[Row]]:
        """Yield the rows of each example."""
        with self._path.open("rb") as file:
            for index in example_indices:
                file.seek(self._offsets[index])
                start = index * self._rows_per_example + 1
                line_numbers = range(start, start + self._rows_per_example)
                yield [self._decode(file.readline(), number) for number in line_numbers]

    def _decode(self, line: bytes, line_number: int) -> Row:
        try:
            if b"\\ud" in line:  # format 1 could contain lone surrogates, which msgspec rejects
                line = json.dumps(json.loads(line), ensure_ascii=False).encode("utf-8", "replace")
            return self._decoder.decode(line)
        except (ValueError, msgspec.DecodeError, RecursionError) as error:
            raise build_corruption_error(f"{self._path}, line {line_number}", error) from None
