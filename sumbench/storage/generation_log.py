"""The append-only log of one generative system's raw outputs, in order of arrival."""

import math
from pathlib import Path

import msgspec
from msgspec import Struct

from sumbench.storage.integrity import decode_with_checksum, encode_with_checksum
from sumbench.systems.system import Output


class _LoggedOutput(Struct, omit_defaults=True):
    """The stored fields of an `Output`."""

    sentences: list[str]
    error: str | None = None
    seconds: float = math.nan
    tokens_in: float = math.nan
    tokens_out: float = math.nan
    flags: tuple[str, ...] = msgspec.field(name="remarks", default=())
    cost: float = math.nan
    served_model: str | None = None


class _Entry(Struct):
    id: str
    budget: str
    output: _LoggedOutput


class GenerationLog:
    """A later entry replaces an earlier one. A corrupt line is ignored, and so generated again."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.outputs: dict[tuple[str, str], Output] = {}  # by example id and budget label
        content = path.read_bytes() if path.exists() else b""
        self._is_last_line_truncated = content[-1:] not in (b"", b"\n")
        for data in filter(None, map(decode_with_checksum, content.split(b"\n"))):
            entry = msgspec.convert(data, _Entry)
            self.outputs[entry.id, entry.budget] = Output(**msgspec.structs.asdict(entry.output))

    def append(self, example_id: str, budget: str, output: Output) -> None:
        logged = _LoggedOutput(*(getattr(output, name) for name in _LoggedOutput.__struct_fields__))
        line = encode_with_checksum(msgspec.to_builtins(_Entry(example_id, budget, logged)))
        with self.path.open("ab") as file:
            file.write(b"\n" + line if self._is_last_line_truncated else line)
        self._is_last_line_truncated = False
        self.outputs[example_id, budget] = output
