"""The bytes and lines of a file or pipe. Compression is detected by its magic number."""

import codecs
import io
import re
import shlex
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from types import ModuleType
from typing import IO, Any
lazy import bz2
lazy import gzip
lazy import lzma
lazy import zipfile
lazy import zlib
lazy from compression import zstd

from sumbench.errors import SumbenchError, import_extra
from sumbench.io import limits
from sumbench.io.options import Reading

STANDARD_INPUT = Path("-")

_HEAD_BYTES = 1 << 16
_CHUNK_BYTES = 1 << 18
_COMPRESSION_SUFFIXES = (".gz", ".bz2", ".xz", ".zst", ".zstd", ".lz4", ".zip")
_COMPRESSION_MAGIC = (
    rb"(?P<gzip>\x1f\x8b)|(?P<bzip2>BZh\d(?:1AY&SY|\x17rE8P))|(?P<xz>\xfd7zXZ\0)"
    rb"|(?P<zstd>\x28\xb5\x2f\xfd)|(?P<lz4>\x04\x22\x4d\x18)|(?P<zip>PK(?:\x03\x04|\x05\x06))"
)


def strip_compression_suffix(path: Path) -> Path:
    return path.with_suffix("") if path.suffix.lower() in _COMPRESSION_SUFFIXES else path


def import_reader(module: str, extra: str, description: str) -> ModuleType:
    """Import the library for a format. If it is missing, the error opens with `description`."""
    try:
        return import_extra(module, extra)
    except SumbenchError as error:
        raise SumbenchError(f"{description}, and {error}") from None


def replace_surrogates(value: Any) -> Any:
    """Replace each lone surrogate, which no encoding can write, with U+FFFD."""
    if isinstance(value, str):
        if value.isascii():
            return value
        return value.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    if isinstance(value, list | tuple):
        return [replace_surrogates(item) for item in value]
    if isinstance(value, dict):
        return {replace_surrogates(str(k)): replace_surrogates(v) for k, v in value.items()}
    return value


class InputFile:
    """A file that can be read repeatedly. A pipe or a small file is buffered in memory."""

    def __init__(self, path: Path, reading: Reading = Reading()) -> None:
        self.path, self.reading = path, reading
        self.encoding = codecs.lookup(reading.get_file_option("encoding", path) or "utf-8").name
        self.suffix = strip_compression_suffix(path).suffix.lower()
        self.compression: str | None = None
        self.members: list[zipfile.ZipInfo] = []  # of a zip archive, such as a spreadsheet
        self._buffer: bytes | None = None
        with self._translate_errors():
            if path == STANDARD_INPUT:
                chunks = iter(partial(sys.stdin.buffer.read, _CHUNK_BYTES), b"")
                self._buffer = self._join_chunks(chunks, limits.MAX_BUFFER_BYTES)
            elif not path.is_file() or path.stat().st_size < _HEAD_BYTES:
                self._buffer = self._join_chunks(self._iter_chunks(), limits.MAX_BUFFER_BYTES)
            size = path.stat().st_size if self._buffer is None else len(self._buffer)
            self.max_bytes = limits.EXPANSION_ALLOWANCE_BYTES + limits.MAX_EXPANSION_RATIO * size
            self.head = self._read_head()
            if magic := re.match(_COMPRESSION_MAGIC, self.head):
                self.compression = magic.lastgroup
                if self.compression == "zip":
                    self._list_members()
                self.head = self._read_head()
        self.is_head_complete = len(self.head) < _HEAD_BYTES

    def format_option(self, flag: str, value: str) -> str:
        """Return the flag that sets a per-file option for this file, quoted for a shell."""
        return f"{flag} {shlex.quote(f'{self.path}={value}')}"

    @contextmanager
    def open_seekable(self) -> Iterator[IO[bytes]]:
        with self._translate_errors():
            if self.compression:
                yield io.BytesIO(self._join_chunks(self._iter_chunks(), limits.MAX_BUFFER_BYTES))
            else:
                with self._open_raw() as stream:
                    yield stream

    def read_utf8(self, max_bytes: int) -> bytes:
        """Return the whole text as UTF-8, without a byte-order mark."""
        return self._join_chunks(self._iter_utf8_chunks(), max_bytes)

    def read_text(self) -> str:
        """Return the whole text of a document, with LF line endings."""
        text = self.decode(self.read_utf8(limits.MAX_ROW_BYTES))
        if len(text) > limits.MAX_ROW_CHARACTERS:
            raise limits.build_row_size_error(str(self.path))
        return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text

    def iter_line_batches(self) -> Iterator[tuple[int, list[bytes]]]:
        """Yield `(first line number, UTF-8 lines)`. A line ends at LF, and includes it."""
        line_number, partial_line = 1, bytearray()
        for chunk in self._iter_utf8_chunks():
            if 0 in chunk:
                raise self._build_nul_error(line_number + chunk.count(b"\n", 0, chunk.index(0)))
            lines = io.BytesIO(chunk).readlines()
            partial_line += lines[0]  # in place, so that a long line takes linear time
            if len(partial_line) > limits.MAX_ROW_BYTES:
                raise limits.build_row_size_error(f"{self.path}, line {line_number}")
            if not partial_line.endswith(b"\n"):
                continue
            lines[0] = bytes(partial_line)
            partial_line = bytearray(b"" if chunk.endswith(b"\n") else lines.pop())
            if line_number + len(lines) > limits.MAX_ROW_COUNT + 1:
                raise limits.build_row_count_error(self.path)
            yield line_number, lines
            line_number += len(lines)
        if partial_line:
            yield line_number, [bytes(partial_line)]

    def decode(self, content: bytes, line_number: int = 1) -> str:
        """Decode UTF-8 that starts at `line_number`."""
        try:
            text = content.decode()
        except UnicodeDecodeError as error:
            line_number += content.count(b"\n", 0, error.start)
            raise self._build_encoding_error(f"{self.path}, line {line_number}") from None
        if 0 in content:
            raise self._build_nul_error(line_number + content.count(b"\n", 0, content.index(0)))
        return text

    def _build_encoding_error(self, location: str) -> SumbenchError:
        has_mark = self.head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
        example = "utf-16" if has_mark else "cp1252" if self.encoding == "utf-8" else "utf-8"
        return SumbenchError(
            f"{location}: the bytes are not {self.encoding}: set the encoding of this file or of "
            f"its directory, as in {self.format_option('--encoding', example)}."
        )

    def _build_nul_error(self, line_number: int) -> SumbenchError:
        if self.encoding == "utf-8" and self.head[:2] in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE):
            return self._build_encoding_error(f"{self.path}, line 1")
        example = "utf-16-be" if self.head[0] == 0 else "utf-16-le"
        return SumbenchError(
            f"{self.path}, line {line_number}: a NUL byte: remove it or, if the file is not "
            f"{self.encoding}, set its encoding, as in {self.format_option('--encoding', example)}."
        )

    def _join_chunks(self, chunks: Iterator[bytes], max_bytes: int) -> bytes:
        buffer = io.BytesIO()
        for chunk in chunks:
            if buffer.tell() + buffer.write(chunk) > max_bytes:
                raise SumbenchError(
                    f"{self.path}: past the limit of {max_bytes:,} bytes for input that is read "
                    "into memory at once: save it as a JSON Lines file, or split it."
                )
        return buffer.getvalue()

    def _iter_utf8_chunks(self) -> Iterator[bytes]:
        chunks = self._iter_chunks()
        if self.encoding != "utf-8":
            chunks = map(str.encode, codecs.iterdecode(chunks, self.encoding))
        try:
            if first_chunk := next(chunks, b"").removeprefix(codecs.BOM_UTF8):
                yield first_chunk
            yield from chunks
        except UnicodeError:
            raise self._build_encoding_error(str(self.path)) from None

    def _iter_chunks(self) -> Iterator[bytes]:
        byte_count = 0
        with self._translate_errors(), self._open_raw() as raw, self._decompress(raw) as stream:
            for chunk in iter(partial(stream.read, _CHUNK_BYTES), b""):
                if self.compression and (byte_count := byte_count + len(chunk)) > self.max_bytes:
                    raise limits.build_expansion_error(self.path)
                yield chunk

    def _read_head(self) -> bytes:
        with self._open_raw() as raw, self._decompress(raw) as stream:
            return bytes(stream.read(_HEAD_BYTES))

    def _list_members(self) -> None:
        """An archive of one file is treated as that file, compressed."""
        with self._open_raw() as raw, zipfile.ZipFile(raw) as archive:
            members = [member for member in archive.infolist() if not member.is_dir()]
        self.members = [member for member in members if not member.filename.startswith("__MACOSX")]
        if len(self.members) == 1:
            self.suffix = Path(self.members[0].filename).suffix.lower()
        else:
            self.compression = None

    def _open_raw(self) -> IO[bytes]:
        return self.path.open("rb") if self._buffer is None else io.BytesIO(self._buffer)

    def _decompress(self, raw: IO[bytes]) -> Any:
        match self.compression:
            case None:
                return raw
            case "gzip":
                return gzip.open(raw)
            case "bzip2":
                return bz2.open(raw)
            case "xz":
                return lzma.open(raw)
            case "zstd":
                return zstd.open(raw)
            case "zip":
                try:
                    return zipfile.ZipFile(raw).open(self.members[0].filename)
                except RuntimeError as error:  # a password, or an unsupported method
                    raise SumbenchError(f"{self.path}: {error}: extract the file.") from None
        pyarrow = import_reader("pyarrow", "parquet", f"{self.path} is compressed with LZ4")
        return pyarrow.CompressedInputStream(raw, "lz4")

    @contextmanager
    def _translate_errors(self) -> Iterator[None]:
        try:
            yield
        except (
            EOFError, OSError, lzma.LZMAError, zipfile.BadZipFile, zlib.error, zstd.ZstdError
        ) as error:  # fmt: skip
            if self.compression:
                raise SumbenchError(
                    f"{self.path}: the {self.compression} file is truncated or corrupt ({error}): "
                    "download or save it again."
                ) from None
            cause = getattr(error, "strerror", None) or error
            raise SumbenchError(f"{self.path}: {cause}: check the path.") from None


def read_text(path: Path, encoding: str = "utf-8") -> str:
    return InputFile(path, Reading(encoding)).read_text()
