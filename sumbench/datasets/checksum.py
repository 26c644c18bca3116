"""Checksums of texts rather than of files, so that the file format does not affect them.

Stored runs and `check --against` compare these values: the byte layout must never change.
"""

import hashlib
from collections.abc import Iterable, Sequence
from itertools import batched


def compute_checksum(rows: Iterable[Sequence[str]]) -> str:
    """Hash each row as its UTF-8 texts, each followed by NUL, then LF. CRLF counts as LF."""
    digest = hashlib.sha256()
    for batch in batched(rows, 16, strict=False):
        encoded = b"\0\n".join([b"\0".join(map(str.encode, row)) for row in batch])
        digest.update(encoded.replace(b"\r\n", b"\n") if 13 in encoded else encoded)
        digest.update(b"\0\n")
    return digest.hexdigest()


def compute_row_checksum(*texts: str) -> str:
    return compute_checksum([texts])
