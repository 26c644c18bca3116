"""The response cache: a JSON file for each request, shared by all runs.

Format 2 is `{"format": 2, "responses": [RECORD, ...]}`, with a record for each served model and
sample. Format 1 is a single record without the keys `model`, `listing` and `sample`.
"""

from __future__ import annotations

import hashlib
import json
import logging
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from sumbench.errors import SumbenchError
from sumbench.inference.response import Response, ServedModel
from sumbench.utils.filesystem import get_cache_directory, write_file_atomically

_FORMAT = 2
_STORED_FLAGS = {
    "input_cut": "is_input_truncated",
    "reply_cut": "is_truncated",
    "refused": "is_refused",
}


def compute_cache_key(*parts: Any) -> str:
    """Hash JSON values. Stored keys depend on the exact spacing and escaping of `json.dumps`."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()


def _encode_record(response: Response) -> dict[str, Any]:
    return {
        "text": response.text,
        "seconds": response.seconds,
        "tokens_in": response.tokens_in,
        "tokens_out": response.tokens_out,
        "remarks": [flag for flag, field in _STORED_FLAGS.items() if getattr(response, field)],
        "model": response.served_model.name,
        "listing": response.served_model.listing,
        "sample": response.sample_id,
    }


def _decode_record(record: dict[str, Any]) -> Response:
    flags: dict[str, Any] = {
        field: flag in record["remarks"] for flag, field in _STORED_FLAGS.items()
    }
    return Response(
        record["text"].strip(),
        float(record["seconds"]),
        float(record["tokens_in"]),
        float(record["tokens_out"]),
        **flags,
        served_model=ServedModel(record.get("model"), record.get("listing")),
        sample_id=record.get("sample"),
        is_cached=True,
    )


class ResponseCache:
    """Writes are atomic, so concurrent runs may share the directory."""

    def __init__(self) -> None:
        self._directory = get_cache_directory() / "replies"
        self._has_warned = False

    def validate_writable(self) -> None:
        """Raise before a response is paid for that could not be stored."""
        try:
            self._directory.mkdir(mode=0o700, parents=True, exist_ok=True)  # texts may be private
            tempfile.TemporaryFile(dir=self._directory).close()
        except OSError as error:
            raise SumbenchError(
                f"cannot write the response cache {self._directory} ({error.strerror}): set "
                "SUMBENCH_CACHE to a writable directory, or pass --no-cache."
            ) from None

    def read(self, key: str) -> tuple[list[Response], bool]:
        """Return the responses to a request, oldest first, and whether they are in format 1."""
        try:
            content = json.loads(self._get_path(key).read_bytes())  # format 1 has NaN literals
            records = content.get("responses", [content])
            return list(map(_decode_record, records)), "responses" not in content
        except (OSError, ValueError, KeyError, TypeError, AttributeError):  # absent or corrupt
            return [], False

    def write(self, key: str, responses: Sequence[Response]) -> None:
        content = {"format": _FORMAT, "responses": list(map(_encode_record, responses))}
        try:
            self._directory.mkdir(mode=0o700, parents=True, exist_ok=True)
            self._get_path(key).parent.mkdir(exist_ok=True)
            write_file_atomically(self._get_path(key), json.dumps(content).encode())
        except OSError as error:  # the run directory still stores the response
            if not self._has_warned:
                self._has_warned = True
                logging.getLogger("sumbench").warning(
                    "cannot write the response cache %s (%s)", self._directory, error.strerror
                )

    def _get_path(self, key: str) -> Path:
        return self._directory / key[:2] / f"{key}.json"
