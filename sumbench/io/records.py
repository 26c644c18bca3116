"""Extracts and validates the values of a table's selected fields."""

import re
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from functools import cached_property, lru_cache
from typing import Any

from sumbench.errors import SumbenchError, format_item_list
from sumbench.io import limits
from sumbench.io.aliases import Role
from sumbench.io.fields import Field, join_tokens
from sumbench.io.lists import has_sentence_lists
from sumbench.io.options import Reading
from sumbench.io.schema import Schema
from sumbench.io.spool import LazySequence, load_value
from sumbench.io.table import FILE_NAME, TEXT, Table
from sumbench.io.values import (
    FieldPath,
    convert_to_texts,
    find_value,
    get_value,
    join_texts,
    may_be_literal,
)
lazy from sumbench.text.extraction import FailedRequestError, UnknownEnvelopeError, unwrap_response

_ITEM_NAMES = {"source": "articles", "reference": "references", "summary": "sentences"}
_TRUNCATED_LIST = r"""(?s)\[['"].*[^.\]]"""


@dataclass(frozen=True)
class Records:
    """The columns of one input, as sources, as references or as a system's summaries."""

    name: str
    texts: Sequence[list[str]]  # a source's articles, an example's references, or one summary
    fields: Sequence[Mapping[str, Any]]  # the row's other fields
    ids: Sequence[str] | None = None
    id_name: str = "id"
    is_id_flagged: bool = False  # `--id-field` selected the ids
    role: Role = "source"
    format: str = ""
    field_name: str = TEXT  # of `texts`
    description: str = ""  # of the selected fields
    references: Sequence[list[str]] | None = None  # beside sources
    titles: Sequence[str] | None = None
    is_split: bool = False  # the sources came as sentences, and have one on each line
    errors: Mapping[int, str] = field(default_factory=dict)  # failed requests, by row index

    def __len__(self) -> int:
        return len(self.texts)

    @cached_property
    def filled_count(self) -> int:
        """The number of rows without trailing blank ones, which an editor may have added."""
        count = len(self)
        while self.ids is None and count and not self.fields[count - 1]:
            if any(map(str.strip, self.texts[count - 1])):
                break
            count -= 1
        return count

    def format_report(self, example_count: int, join_description: str = "") -> str:
        count = max(self.filled_count, min(len(self), example_count))
        parts = [
            f"{self.format}, {count:,} {'row' if count == 1 else 'rows'}",
            self.description,
            f"{len(self) - count} blank at the end left out" if count < len(self) else "",
            f"{len(self.errors):,} failed" if self.errors else "",
            f"paired {join_description}" if join_description else "",
        ]
        return f"{self.name}: {'; '.join(filter(None, parts))}"


@lru_cache(maxsize=1024)
def _match_paths(name: str, paths: tuple[FieldPath, ...]) -> tuple[FieldPath, ...]:
    """Return the remainder of each path that starts with the field `name`."""
    return tuple(p[1:] for p in paths if p[0] == name or ("*" in p[0] and fnmatchcase(name, p[0])))


def _remove_paths(row: Mapping[str, Any], paths: tuple[FieldPath, ...]) -> dict[str, Any]:
    """Copy `row` without the values at `paths`, and without those that could not be read."""
    remainder = {}
    for name, value in row.items():
        tails = _match_paths(name, paths)
        if () not in tails and isinstance(value := load_value(value), dict):
            remainder[name] = _remove_paths(value, tails)
        elif not tails and value is not ... and not isinstance(value, SumbenchError):
            remainder[name] = value
    return remainder


class ColumnReader:
    """Reads the columns of a table, and tracks which fields it has used."""

    def __init__(self, table: Table, reading: Reading) -> None:
        self.table, self._reading = table, reading
        self.used_paths: list[FieldPath] = []
        self.descriptions: list[str] = []
        self.errors: dict[int, str] = {}  # failed requests, by row index

    def _build_error(self, index: int, message: str) -> SumbenchError:
        return SumbenchError(f"{self.table.locate(index)}: {message}")

    def _get_value(self, index: int, column: Field) -> Any:
        try:
            return get_value(self.table.rows[index], column.path)
        except LookupError:
            message = f"the field '{column.name}' is missing: add it, as null if it has no value."
            raise self._build_error(index, message) from None

    def _read_cell(self, index: int, column: Field, role: Role, is_split: bool) -> list[str]:
        value = self._get_value(index, column)
        try:
            is_response = role == "summary" and (column.is_response or not isinstance(value, str))
            texts = column.unwrap(value) if is_response else convert_to_texts(value)
        except UnknownEnvelopeError as error:
            if not isinstance(texts := value, str):  # a string is scored as the system wrote it
                raise self._build_error(index, str(error)) from None
        except TypeError:
            for item in value if isinstance(value, tuple) else [value]:
                if isinstance(item, SumbenchError):  # an unreadable file in an example's directory
                    raise item from None
            message = f"'{column.name}' is not a text or a complete list of texts: repair the row."
            raise self._build_error(index, message) from None
        if column.has_lists and isinstance(texts, str) and re.fullmatch(_TRUNCATED_LIST, texts):
            raise self._build_error(index, f"the list in '{column.name}' is truncated: repair it.")
        texts = join_tokens(texts) if column.has_tokens else texts
        is_one_text = isinstance(texts, str) or (is_split and isinstance(texts, list))
        result = list(map(join_texts, [texts] if is_one_text or role == "summary" else texts))
        if max(map(len, result), default=0) > limits.MAX_ROW_CHARACTERS:
            raise limits.build_row_size_error(self.table.locate(index))
        return result or [""]

    def _read_summary(self, index: int, column: Field) -> list[str]:
        row = self.table.rows[index]
        try:
            if not find_value(row, column.path):  # a batch row may have its error anywhere
                with suppress(UnknownEnvelopeError):
                    unwrap_response({name: load_value(item) for name, item in row.items()})
            return self._read_cell(index, column, "summary", is_split=True)
        except FailedRequestError as error:
            self.errors[index] = str(error)
            return [""]

    def read_texts(self, column: Field, role: Role, is_split: bool) -> Sequence[list[str]]:
        """`is_split` means that a list contains the sentences of one text."""
        table, name = self.table, column.name
        items = "words" if column.has_tokens else "sentences" if is_split else _ITEM_NAMES[role]
        description = role if name == TEXT else f"{role} {name!r}"
        self.descriptions.append(description + f" (lists of {items})" * column.has_lists)
        self.used_paths.append(column.path)
        # A line, or a string for --extract, is never parsed as a list or an object.
        is_raw = table.has_lines or (role == "summary" and bool(self._reading.extract))

        def read_row(index: int) -> list[str]:
            value = table.rows[index].get(name)
            value = value if type(value) is str else load_value(value)
            is_plain = type(value) is str and (is_raw or not may_be_literal(value))
            if is_plain and len(value) <= limits.MAX_ROW_CHARACTERS:
                return [value]
            if role == "summary":
                return self._read_summary(index, column)
            return self._read_cell(index, column, role, is_split)

        texts = LazySequence(read_row, range(len(table.rows)))
        return texts if table.is_spooled and role == "source" else list(texts)

    def read_keys(self, column: Field, role: str) -> list[str]:
        """Return a column of texts or numbers as strings. No value may be empty."""
        keys = []
        for index, row in enumerate(self.table.rows):
            if type(value := row.get(column.name)) not in (str, int):
                value = self._get_value(index, column)
                value = int(value) if isinstance(value, float) and value.is_integer() else value
                value = value if type(value) in (str, int, float) and value == value else ""
            if not (key := str(value).strip()):
                problem = f"'{column.name}' is empty, or not a text or number"
                raise self._build_error(index, f"{problem}: set it, or pass --{role}-field none.")
            keys.append(key)
        is_file_name = column.name == FILE_NAME
        self.descriptions.append(
            "ids from file names" if is_file_name else f"{role} {column.name!r}"
        )
        return keys

    def read_titles(self, column: Field) -> list[str]:
        self.used_paths.append(column.path)
        self.descriptions.append(f"title {column.name!r}")
        titles = (find_value(row, column.path) for row in self.table.rows)
        return [title if isinstance(title, str) else "" for title in titles]

    def read_other_fields(self) -> Sequence[Mapping[str, Any]]:
        table, paths = self.table, tuple(self.used_paths)
        if all((name,) in paths for name in table.field_names):
            return [{}] * len(table.rows)
        fields = LazySequence(lambda row: _remove_paths(row, paths), table.rows)
        return fields if table.is_spooled else list(fields)


def validate_unique_ids(table: Table, ids: Sequence[str], fix: str) -> None:
    if len(set(ids)) < len(ids):
        first_indices: dict[str, int] = {}
        repeats = [i for i, key in enumerate(ids) if first_indices.setdefault(key, i) != i]
        keys = format_item_list(list(dict.fromkeys(ids[index] for index in repeats)))
        raise SumbenchError(f"{table.locate(repeats[0])}: repeated ids, first {keys}: {fix}.")


def read_records(
    table: Table,
    reading: Reading,
    role: Role,
    with_references: bool = False,
    used_fields: Collection[str] = (),
) -> Records:
    """`with_references` also reads the references beside sources."""
    schema, reader = Schema(table, reading, role), ColumnReader(table, reading)
    column = schema.select_field(role)
    texts = reader.read_texts(column, role, is_split := has_sentence_lists(schema, column, role))
    references = titles = ids = reference = None
    if with_references and not table.has_lines:
        if reference := schema.select_reference(column, used_fields):
            is_reference_split = has_sentence_lists(schema, reference, "reference", column)
            references = reader.read_texts(reference, "reference", is_reference_split)
        else:
            reader.descriptions.append("no references")
    if role == "source":
        # No system may see a reference, either as the title or among the other fields.
        reader.used_paths += [field.path for field in schema.list_references(reference)]
        if (title := schema.select_title()) and title.path not in reader.used_paths:
            titles = reader.read_titles(title)
    id_column, is_id_flagged = schema.select_id()
    if id_column:
        ids = reader.read_keys(id_column, "id")
        validate_unique_ids(table, ids, "make them unique, or pass --id-field none")
        reader.used_paths.append(id_column.path)
    return Records(
        table.name,
        texts,
        reader.read_other_fields(),
        ids,
        id_column.name if id_column else "id",
        is_id_flagged,
        role,
        table.stream.format,
        column.name,
        ", ".join(reader.descriptions),
        references,
        titles,
        is_split or (column.is_nested and not reading.source_list),
        reader.errors,
    )
