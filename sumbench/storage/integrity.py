"""The checksums that detect a truncated, corrupt or edited run directory."""

import json
import zlib
from pathlib import Path
from typing import Any

from sumbench.errors import SumbenchError, format_exception

_BLOCK_SIZE = 1 << 20


def _compute_entry_checksum(entry: dict[str, Any]) -> int:
    # The format defines the checksum on the output of the standard library's encoder.
    return zlib.crc32(json.dumps(entry).encode())


def encode_with_checksum(entry: dict[str, Any], indent: int | None = None) -> bytes:
    """Encode `entry` as JSON with an added key `crc` and a trailing newline."""
    checked_entry = entry | {"crc": _compute_entry_checksum(entry)}
    return json.dumps(checked_entry, indent=indent).encode() + b"\n"


def decode_with_checksum(content: bytes) -> dict[str, Any] | None:
    """Decode the output of `encode_with_checksum`. Return None if it is truncated or corrupt."""
    try:
        entry = json.loads(content)
        checksum = entry.pop("crc")
    except ValueError, LookupError, TypeError, AttributeError, RecursionError:
        return None
    return entry if _compute_entry_checksum(entry) == checksum else None


def compute_file_checksum(path: Path) -> int:
    checksum = 0
    with path.open("rb") as file:
        while block := file.read(_BLOCK_SIZE):
            checksum = zlib.crc32(block, checksum)
    return checksum


def build_corruption_error(location: object, cause: str | Exception) -> SumbenchError:
    cause = cause if isinstance(cause, str) else format_exception(cause)
    return SumbenchError(
        f"{location} is corrupt ({cause}): restore it, or run again with another --out."
    )
