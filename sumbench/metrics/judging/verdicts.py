"""Reads a judge's verdict from the JSON object in its response."""

import json
import re
from typing import Any

from sumbench.text.extraction import strip_reasoning

_MAX_REASON_CHARACTERS = 2000


def parse_verdict(text: str, key: str, prompt: str) -> tuple[Any, str]:
    """Return the value of `key` and the reason. Raise ValueError unless they are unambiguous."""
    # Reasoning precedes the object. A tag inside the object is a quotation.
    text = text.strip() if re.match(r"\s*(```\w*\s*)?\{", text) else strip_reasoning(text).strip()
    if not (start := re.search(r'\{\s*"', text)):
        raise ValueError("no JSON object")
    try:
        # Pairs, not a dict, so that a repeated key is visible.
        decoder = json.JSONDecoder(strict=False, object_pairs_hook=list)
        pairs, end = decoder.raw_decode(text, start.start())
    except ValueError, RecursionError:
        raise ValueError("invalid JSON") from None
    prose = text[: start.start()] + text[end:]
    values = [value for name, value in pairs if name.lower() == key]
    if not values:
        raise ValueError(f'no key "{key}"')
    if len(values) > 1 or re.search(rf'(?i)"{key}"\s*:', prose):
        raise ValueError(f'several values of "{key}"')
    if re.search(r"\w+\W+\w", prose) and text[start.start() : end] in prompt:
        raise ValueError("its only JSON object is quoted from the prompt")
    reasons = [value for name, value in pairs if name.lower() in ("reason", "reasoning")]
    reason = reasons[0] if reasons and isinstance(reasons[0], str) else ""
    return values[0], reason[:_MAX_REASON_CHARACTERS].encode(errors="replace").decode()
