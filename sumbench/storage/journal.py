"""The journal of an unfinished run: a header line, then one checkpoint line for each chunk."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import msgspec
from msgspec import Struct

from sumbench.storage.integrity import decode_with_checksum, encode_with_checksum
from sumbench.utils.filesystem import write_file_atomically


class JournalHeader(Struct, frozen=True):
    identity: dict[str, str]  # determines every saved byte
    generation_identity: dict[str, str]  # the part that determines the generation logs
    generation_checksum: str = ""  # of the generated summaries that the checkpoints have scored


class FileExtent(Struct, frozen=True, array_like=True):
    """The valid prefix of a file."""

    size: int = 0
    checksum: int = 0


class Checkpoint(Struct, frozen=True):
    stage: str
    example_count: int  # completed in this stage so far
    extents: dict[str, FileExtent]  # of the files that the chunk extended
    skipped_ids: list[str]
    failure_count: int  # of the extractive methods in this chunk


class Journal:
    def __init__(self, path: Path) -> None:
        self.path = path

    def read_header(self) -> JournalHeader | None:
        """Return None if the header is missing, corrupt, or from another version."""
        lines = self._read_lines()
        return _decode_line(lines[0], JournalHeader) if lines else None

    def read_checkpoints(self) -> Iterator[Checkpoint | None]:
        """Yield each checkpoint, or None for a corrupt line."""
        return (_decode_line(line, Checkpoint) for line in self._read_lines()[1:])

    def rewrite(self, header: JournalHeader, checkpoints: Sequence[Checkpoint] = ()) -> None:
        write_file_atomically(self.path, b"".join(map(_encode_line, [header, *checkpoints])))

    def append(self, checkpoint: Checkpoint) -> None:
        with self.path.open("ab") as file:
            file.write(_encode_line(checkpoint))

    def _read_lines(self) -> list[bytes]:
        """Return the complete lines. A kill may have truncated the last one."""
        return self.path.read_bytes().split(b"\n")[:-1] if self.path.is_file() else []


def _encode_line(record: Struct) -> bytes:
    return encode_with_checksum(msgspec.to_builtins(record))


def _decode_line[Record](line: bytes, record_type: type[Record]) -> Record | None:
    try:
        return msgspec.convert(decode_with_checksum(line), record_type)
    except msgspec.ValidationError:
        return None
