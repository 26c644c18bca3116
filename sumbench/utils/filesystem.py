"""Atomic file writes, and the cache directory."""

import os
from pathlib import Path

lazy import platformdirs


def get_cache_directory() -> Path:
    root = os.environ.get("SUMBENCH_CACHE") or platformdirs.user_cache_dir("sumbench")
    return Path(root).expanduser()


def write_file_atomically(path: Path, content: bytes) -> None:
    if path.exists() and not path.is_file():  # such as /dev/stdout, which must not be replaced
        path.write_bytes(content)
        return
    path = path.resolve()
    temporary = path.with_name(f".{path.name}.{os.getpid()}.tmp")
    try:
        temporary.write_bytes(content)
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)
