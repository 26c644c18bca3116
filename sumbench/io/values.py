"""Accesses a row's values: by path, and inside lists or objects that were saved as text."""

import re
import warnings
from collections.abc import Iterator, Mapping
from contextlib import suppress
from fnmatch import fnmatchcase
from typing import Any
lazy import ast
lazy import json

from sumbench.io.aliases import normalize_name
from sumbench.io.spool import load_value
from sumbench.io.streams import replace_surrogates

type FieldPath = tuple[str, ...]  # field names, list indices, and patterns with `*`

MAX_PATH_DEPTH = 8
_LITERAL_START = r"""\s*(array\()?[\[({][\[({\s]*+(u?['"]|array\(|np\.str_|\]$)"""
_STRING = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
# NumPy prints no commas between strings, and Python would concatenate them.
_NUMPY_SYNTAX = (
    rf"""({_STRING}|\](?=\s*\[))(\s*(?=['"\[]))?|\b(?:array|np\.str_)(?=\()|,\s*dtype=[^)]*|nan"""
)


def _convert_numpy_syntax(match: re.Match[str]) -> str:
    return "None" if match[0] == "nan" else (match[1] or "") + ("" if match[2] is None else ",")


def may_be_literal(text: str) -> bool:
    """A quick test that is false for nearly all prose."""
    return text[:1] in "[({ \n\t\r" or text.startswith("array(")


def parse_literal(text: str) -> list[Any] | dict[str, Any] | None:
    """Parse a list or an object in JSON, or as Python or NumPy print it. None for other text."""
    if not may_be_literal(text) or not re.match(_LITERAL_START, text):
        return None
    try:
        try:
            value = json.loads(text)
        except ValueError:
            with warnings.catch_warnings(action="ignore"):  # about invalid escapes
                value = ast.literal_eval(re.sub(_NUMPY_SYNTAX, _convert_numpy_syntax, text.strip()))
        value = replace_surrogates(sorted(value) if isinstance(value, set) else value)
    except ValueError, SyntaxError, TypeError, RecursionError, MemoryError:
        return None
    return value if isinstance(value, list | dict) else None


def expand_literal(value: Any) -> Any:
    literal = parse_literal(value) if isinstance(value, str) else None
    return value if literal is None else literal


def parse_list(value: Any) -> list[Any] | None:
    """Return a list, or the list that a table cell contains as text; None for other values."""
    return items if isinstance(items := expand_literal(value), list) else None


def is_null(value: Any) -> bool:
    return value is None or (isinstance(value, float) and value != value)


def get_value(value: Any, path: FieldPath) -> Any:
    """Return the value at `path`, or raise `LookupError`. A pattern over names gives a tuple."""
    for depth, step in enumerate(path, 1):
        value = expand_literal(value)
        if isinstance(value, dict) and step not in value and "*" in step:
            if not (names := [name for name in value if fnmatchcase(name, step)]):
                raise KeyError(step)
            return tuple(get_value(load_value(value[name]), path[depth:]) for name in names)
        if isinstance(value, dict):
            if step not in value:
                step = {normalize_name(name): name for name in value}[normalize_name(step)]
            value = load_value(value[step])
        elif is_null(value) or value in ("", []):
            return None
        elif isinstance(value, list) and step == "*":
            return _get_item_values(value, path[depth:])
        elif isinstance(value, list) and step.removeprefix("-").isdecimal():
            value = value[int(step)]
        else:
            raise KeyError(step)
    return value


def find_value(row: Any, path: FieldPath) -> Any:
    """Return the value at `path`, or None."""
    with suppress(LookupError):
        return get_value(row, path)
    return None


def _get_item_values(items: list[Any], path: FieldPath) -> list[Any]:
    """Content blocks differ in their keys, and a block marked `thought` is not a response."""
    values = []
    for item in items:
        if not (isinstance(item, dict) and item.get("thought") is True):
            with suppress(LookupError):
                values.append(get_value(item, path))
    if not values:
        raise KeyError(path)
    return values


def iter_paths(value: Any, path: FieldPath = ()) -> Iterator[FieldPath]:
    """Yield the path of each value that is not an object. `*` stands for a list's objects."""
    value = expand_literal(value)
    if len(path) < MAX_PATH_DEPTH and isinstance(value, dict):
        for name, item in value.items():
            yield from iter_paths(item, (*path, name))
    elif len(path) < MAX_PATH_DEPTH and is_object_list(value):
        yield from iter_paths(value[0], (*path, "*"))
    else:
        yield path


def iter_scalars(row: Mapping[str, Any], path: FieldPath = ()) -> Iterator[tuple[FieldPath, Any]]:
    """Yield `(path, value)` for each text, number, boolean and null outside lists."""
    for name, value in row.items():
        if value is None or isinstance(value, str | int | float):
            yield (*path, name), None if is_null(value) else value
        elif isinstance(value, dict) and len(path) < MAX_PATH_DEPTH:
            yield from iter_scalars(value, (*path, name))


def is_object_list(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and isinstance(value[0], dict)


def _validate_texts(value: Any, max_depth: int) -> Any:
    if isinstance(value, str):
        return value
    if not isinstance(value, list | tuple) or max_depth == 0:
        raise TypeError
    return type(value)(_validate_texts(item, max_depth - 1) for item in value if not is_null(item))


def convert_to_texts(value: Any) -> Any:
    """Return a text or nested lists of texts, or raise `TypeError`. Null is an empty text."""
    if not isinstance(value, str):
        return "" if is_null(value) else _validate_texts(value, 3)
    if (items := parse_list(value)) is None:
        return value
    try:
        return _validate_texts(items, 3)
    except TypeError:
        if ... in items:  # NumPy has omitted items
            raise
        return value


def join_texts(texts: Any, separator: str = "\n") -> str:
    if isinstance(texts, str):
        return texts
    return separator.join([join_texts(text, separator) for text in texts])
