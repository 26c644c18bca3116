"""Escapes users' text for terminals and spreadsheets."""

import csv
import io
import re
from collections.abc import Iterable

# Control characters, line separators and changes of writing direction.
_CONTROL_CHARACTER = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")


def escape_control_characters(text: str) -> str:
    """Return one line, with each control character as its escape sequence."""
    return _CONTROL_CHARACTER.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


def _escape_formula(value: object) -> object:
    if not isinstance(value, str):
        return value
    if value.lstrip().startswith(("=", "+", "-", "@")):
        return "'" + escape_control_characters(value)
    return escape_control_characters(value)


def format_csv(rows: Iterable[Iterable[object]]) -> str:
    """Return CSV with one line per row, in which no string cell is a formula."""
    buffer = io.StringIO()
    csv.writer(buffer, lineterminator="\n").writerows(map(_escape_formula, row) for row in rows)
    return buffer.getvalue()
