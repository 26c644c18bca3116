"""Formats the command that repeats a call of the API."""

import shlex
from dataclasses import asdict

from msgspec import UNSET

from sumbench.io.options import Reading
from sumbench.settings import Preparation, Scoring
from sumbench.storage.schema import RunSettings

_GROUPS = ("reading", "preparation", "scoring")
_DEFAULTS = asdict(Reading()) | asdict(Preparation()) | asdict(Scoring())
_DEFAULTS |= {"seed": 0, "keep_repeats": False, "common_ids": False, "language": "auto"}


def format_command(settings: RunSettings) -> str:
    """Return an empty string if any input was in memory."""
    flags = settings.to_dict()
    words: list[str | None] = ["sumbench", "run" if settings.systems is UNSET else "score"]
    words += flags.pop("systems", [])
    for group in _GROUPS:
        flags |= flags.pop(group, {})
    for name, value in flags.items():
        if value not in (None, {}, _DEFAULTS.get(name)):
            words += _format_flag("--" + name.replace("_", "-"), value)
    texts = [word for word in words if word is not None]
    return shlex.join(texts) if len(texts) == len(words) and settings.data is not None else ""


def _format_flag(flag: str, value: object) -> list[str | None]:
    if isinstance(value, bool):
        return [flag if value else flag.replace("--", "--no-")]
    if isinstance(value, list | tuple):
        return [word for item in value for word in (flag, item)]
    return [flag, str(value)]
