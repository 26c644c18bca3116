"""Builds the parameters that all requests to one model share."""

from __future__ import annotations

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from sumbench.errors import SumbenchError, format_exception
from sumbench.inference.chat.endpoint import OPENAI_URL, Endpoint


@dataclass(frozen=True)
class ExtraParameters:
    """The value of `extra=FILE`: more keys for each request, such as `top_p`."""

    values: dict[str, Any]

    @classmethod
    def load(cls, path: str | Path) -> ExtraParameters:
        try:
            values = json.loads(Path(path).expanduser().read_bytes())
        except (OSError, ValueError, RecursionError) as error:
            raise SumbenchError(
                f"cannot read extra={path} ({format_exception(error)}): pass a JSON file."
            ) from None
        if not isinstance(values, dict) or values.keys() & {"model", "messages", "stream"}:
            raise SumbenchError(
                f'extra={path} must contain one object such as {{"top_p": 0.9}}, without the keys '
                '"model", "messages" and "stream".'
            )
        return cls(values)


def build_parameters(
    endpoint: Endpoint,
    model: str,
    temperature: float,
    max_tokens: int | None,
    seed: int | None,
    extra: ExtraParameters | None,
) -> dict[str, Any]:
    """Return the request body without `messages`. A null in `extra` removes a key."""
    # Some servers know only `max_tokens`. The session switches names if a server demands it.
    limit_key = "max_completion_tokens" if endpoint.url == OPENAI_URL else "max_tokens"
    parameters = {"model": model, "temperature": temperature, limit_key: max_tokens, "seed": seed}
    parameters |= extra.values if extra else {}
    return {key: value for key, value in parameters.items() if value is not None}
