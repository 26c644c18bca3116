"""The exceptions that users see, and helpers that format their messages."""

import importlib
from collections.abc import Iterable, Sequence
from pathlib import Path
from types import ModuleType
lazy import difflib


class SumbenchError(Exception):
    """Invalid input or an environment error. The message names the cause and the fix."""


class UnfinishedRunError(SumbenchError):
    """A run stopped early. The same call with `out=folder` resumes it."""

    def __init__(self, cause: str, folder: Path) -> None:
        super().__init__(cause)
        self.folder = folder


class RunInterrupted(KeyboardInterrupt):
    """Ctrl-C during a run. The same call with `out=folder` resumes it."""

    def __init__(self, folder: Path) -> None:
        super().__init__()
        self.folder = folder


def build_unknown_name_error(category: str, name: str, choices: Iterable[str]) -> SumbenchError:
    """Build the error for a `name` that is not in `choices`, with the closest match."""
    choices = list(choices)
    matches = difflib.get_close_matches(name.lower(), choices, n=1)
    hint = f"did you mean '{matches[0]}'? " if matches else ""
    listing = f"Choose from: {', '.join(choices)}." if choices else "There are none to set."
    return SumbenchError(f"unknown {category} '{name}': {hint}{listing}")


def format_item_list(items: Sequence[object], max_count: int = 5) -> str:
    listing = ", ".join(repr(str(item)[:60]) for item in items[:max_count])
    return listing if len(items) <= max_count else f"{listing} and {len(items) - max_count} more"


def format_exception(error: BaseException) -> str:
    """Format a third-party exception as one short line."""
    line = " ".join(f"{type(error).__name__}: {error}".split())[:300]
    return line.encode("utf-8", "replace").decode()


def reraise_keyboard_interrupt(error: BaseException) -> None:
    """Raise KeyboardInterrupt if it is in the cause chain: libraries wrap it in other errors."""
    if isinstance(error, KeyboardInterrupt):
        raise KeyboardInterrupt from None
    if cause := error.__cause__ or error.__context__:
        reraise_keyboard_interrupt(cause)


def import_extra(module: str, extra: str) -> ModuleType:
    try:
        return importlib.import_module(module)
    except ImportError:
        raise SumbenchError(
            f"this needs the {extra} extra: run pip install '.[{extra}]' in sumbench's checkout."
        ) from None
