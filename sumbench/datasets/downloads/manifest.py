"""`SUMBENCH_MANIFEST`: a JSON file that overrides the data sets' file lists."""

import ipaddress
import json
import os
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from sumbench.datasets.dataset import Dataset, RemoteFile, Split
from sumbench.errors import SumbenchError, format_exception

_STRING_KEYS = ("name", "url", "sha256", "separator")
_NUMBER_KEYS = ("bytes", "rows")


def get_manifest_path() -> Path | None:
    path = os.environ.get("SUMBENCH_MANIFEST")
    return Path(path).expanduser() if path else None


def read_listed_split(dataset: Dataset, release: str | None, split: str) -> Split | None:
    """Return the split from the manifest, or None if no manifest lists it."""
    if (path := get_manifest_path()) is None:
        return None
    default_files = dataset.get_splits(release)[split].files
    try:
        entries = json.loads(path.read_bytes()).get(release or dataset.name, {}).get(split)
        if entries is None:
            return None
        if not entries or (dataset.convert_row is None and len(entries) != len(default_files)):
            raise ValueError(f"it lists {len(entries)} files, not {len(default_files)}")
        urls = {file.name: file.url for file in default_files}
        return Split([_parse_entry(dict(entry), urls) for entry in entries])
    except (OSError, ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
        raise SumbenchError(
            f"{path} lists no {release or dataset.name} {split} files ({format_exception(error)}): "
            "repair it, or unset SUMBENCH_MANIFEST."
        ) from None


def _parse_entry(entry: dict[str, Any], urls: dict[str, str]) -> RemoteFile:
    if "lines" in entry:
        entry["rows"] = entry.pop("lines")
    for key, value in entry.items():
        if key not in (*_STRING_KEYS, *_NUMBER_KEYS):
            raise ValueError(f"'{key}' is none of {', '.join((*_STRING_KEYS, *_NUMBER_KEYS))}")
        if key in _STRING_KEYS and not isinstance(value, str | None):
            raise ValueError(f"{key} is {value!r}, not a string")
        if key in _NUMBER_KEYS and not isinstance(value, int | float | None):
            raise ValueError(f"{key} is {value!r}, not a number")
    name = entry["name"]
    if name != Path(name).name or name in ("", ".."):
        raise ValueError(f"'{name}' is not a plain file name")
    if entry.get("url") is None:
        if name not in urls:
            raise ValueError(f"{name} has no url")
        entry["url"] = urls[name]
    return RemoteFile(**entry)


def is_loopback(url: str) -> bool:
    """Whether `url` is on this machine, and so allowed for a split that the manifest omits."""
    try:
        host = urlsplit(url).hostname or ""
        return host == "localhost" or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False
