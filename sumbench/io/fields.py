"""A field of a table, and what a sample of rows contains in it."""

import re
from collections.abc import Sequence
from functools import cached_property
from typing import Any

from sumbench.io.aliases import Alias, find_alias
from sumbench.io.table import TEXT, Row
from sumbench.io.values import (
    FieldPath,
    convert_to_texts,
    expand_literal,
    get_value,
    is_object_list,
    iter_paths,
    join_texts,
)
lazy from sumbench.text.extraction import FailedRequestError, UnknownEnvelopeError, unwrap_response

# Besides the aliases of outputs, these fields may contain the response of an API.
_RESPONSE_NAMES = (TEXT, "choices", "content", "message", "messages", "conversations", "result")


def _is_prose(text: str) -> bool:
    """Four words are prose, as are two with a terminator. In CJK or Thai, a word is two letters."""
    prefix = text[:200]
    word_count = sum(any(map(str.isalpha, word)) for word in prefix.split())
    word_count += sum("\u0e00" <= c <= "\u0eff" or "\u3040" <= c <= "\u9fff" for c in prefix) // 2
    return word_count > 3 or (word_count > 1 and text.endswith((".", "!", "?", "。")))


def join_tokens(value: Any) -> Any:
    """Join the innermost lists with spaces."""
    if not isinstance(value, list):
        return value
    return " ".join(value) if all(isinstance(v, str) for v in value) else [*map(join_tokens, value)]


def _list_innermost(value: Any) -> list[list[str]]:
    if not isinstance(value, list):
        return []
    return [items for item in value for items in _list_innermost(item)] or [value]


class Field:
    def __init__(self, path: FieldPath, rows: Sequence[Row], may_be_response: bool = False) -> None:
        self.path, self.name = path, ".".join(path)
        self.last_name = next((step for step in reversed(path) if step != "*"), "*")
        self.alias = find_alias(path[0]) or find_alias(self.last_name)
        self.values: list[Any] = []  # texts, and lists of texts
        self.is_text, self.is_response = True, False
        for row in rows:
            try:
                convert = self.unwrap if may_be_response else convert_to_texts
                self.values.append(convert(get_value(row, path)))
            except LookupError:
                pass
            except TypeError:
                self.is_text = False
            except FailedRequestError:
                self.values.append("")
            except UnknownEnvelopeError:  # its nested fields are the candidates
                self.is_text = may_be_response = False
        self.is_response &= may_be_response

    def unwrap(self, value: Any) -> Any:
        """As `convert_to_texts`, but reduce the response of an API to its text."""
        response = expand_literal(value)
        is_object = isinstance(response, dict) and not all(
            isinstance(item, int | float) for item in response.values()
        )
        if not (is_object or is_object_list(response)):
            return convert_to_texts(value)
        self.is_response = True
        # The name tells a list of alternatives, such as `choices`, from a list of blocks.
        return unwrap_response({self.last_name: response} if is_object_list(response) else response)

    @cached_property
    def texts(self) -> list[str]:
        return list(filter(None, (join_texts(value, " ").strip() for value in self.values)))

    @cached_property
    def length(self) -> float:
        return sum(map(len, self.texts)) / max(len(self.texts), 1)

    @cached_property
    def is_prose(self) -> bool:
        return 2 * sum(map(_is_prose, self.texts)) >= len(self.texts) > 0

    @cached_property
    def is_label(self) -> bool:
        """Whether the values are numbers, codes or single words."""
        matches = (re.fullmatch(r"[!-~]*[^.!?\s]", text, re.ASCII) for text in self.texts)
        return not self.values or (bool(self.texts) and all(matches) and not self.is_prose)

    @property
    def is_constant(self) -> bool:
        return len(self.texts) > 2 and len(set(self.texts)) == 1

    @property
    def is_bibliography(self) -> bool:
        items = [join_texts(item) for v in self.values if isinstance(v, list) for item in v][:50]
        citation = r"\b(19|20)\d\d\b|https?://|\bet al\b"
        return bool(items) and all(re.search(citation, item) for item in items)

    @cached_property
    def has_lists(self) -> bool:
        return any(isinstance(value, list) for value in self.values)

    @cached_property
    def has_tokens(self) -> bool:
        """Whether the innermost lists contain words. Sentences without spaces are longer."""
        lists = [items for value in self.values for items in _list_innermost(value)]
        items = [item for items in lists for item in items[:50]]
        if max(map(len, lists), default=0) < 5 or any(" " in item.strip() for item in items):
            return False
        sentence_count = sum(len(item) > 15 or item.endswith((*".。!！?？",)) for item in items)
        return 2 * sentence_count < len(items)

    @cached_property
    def lists(self) -> list[list[Any]]:
        """The values that are lists, after tokens are joined."""
        values = map(join_tokens, self.values) if self.has_tokens else self.values
        return [value for value in values if isinstance(value, list)]

    @property
    def is_nested(self) -> bool:
        return any(isinstance(item, list) for items in self.lists for item in items)


def find_fields(rows: Sequence[Row], has_responses: bool, keeps_strings: bool) -> list[Field]:
    """Return a field for each leaf value of `rows`, and one for each API response as a whole.

    With `keeps_strings`, as --extract needs it, a string is one field even if it contains JSON.
    """
    paths = dict.fromkeys(path for row in rows for path in iter_paths(row))
    parents = dict.fromkeys(path[:end] for path in paths for end in range(1, len(path)))
    units: dict[FieldPath, Field] = {}  # parents that are one field
    for path in parents:
        alias = find_alias(path[0])
        may_be_response = alias in (Alias.PREDICTION, Alias.RESPONSE) or path[0] in _RESPONSE_NAMES
        field = Field(path, rows, has_responses and may_be_response and len(path) == 1)
        # An object that is null in some rows is no field, but prose with JSON in some rows is one.
        is_mostly_prose = 2 * sum(text[0] not in "[{" for text in field.texts) > len(rows)
        if keeps_strings and all(isinstance(row.get(path[0]), str | None) for row in rows):
            units[path] = Field(path, rows)
        elif is_mostly_prose or (field.is_response and (field.texts or alias)):
            units[path] = field
    fields: dict[FieldPath, Field] = {}
    for path in paths:
        prefixes = (path[:end] for end in range(len(path) + 1))
        if unit := next(filter(None, map(units.get, prefixes)), None):
            fields[unit.path] = unit
        elif path not in parents:
            fields[path] = Field(path, rows)
    return list(fields.values())
