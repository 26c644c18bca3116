"""Loads summaries that people have rated, from a table with one row for each summary."""

import math
import re
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from sumbench.datasets.example import Example
from sumbench.errors import SumbenchError, format_item_list
from sumbench.io.aliases import ALL_ALIASES, REFERENCE_ALIASES, Alias, Role
from sumbench.io.fields import Field
from sumbench.io.lists import has_sentence_lists
from sumbench.io.loader import load_table
from sumbench.io.options import Reading, is_disabled
from sumbench.io.records import ColumnReader
from sumbench.io.schema import Schema
from sumbench.io.values import get_value, is_null
from sumbench.text.extraction import apply_extract_pattern
from sumbench.utils.arrays import Floats, Ints

_ID_NAMES = ("doc_id", "document_id", "article_id", "example_id", "instance_id", "id")
_SYSTEM_NAMES = ("system", "system_id", "system_name", "model", "model_id", "model_name")
_MISSING_RATINGS = ("", "na", "n/a", "#n/a", "nan", "null", "none")
_BOOLEANS = {"true": 1.0, "yes": 1.0, "false": 0.0, "no": 0.0}


def _parse_rating(value: Any) -> float:
    """Return NaN for a missing rating, and the mean for a list with one item per annotator."""
    if isinstance(value, list | tuple):
        numbers = [number for number in map(_parse_rating, value) if not math.isnan(number)]
        return math.fsum(numbers) / len(numbers) if numbers else math.nan
    if is_null(value) or (text := str(value).strip().lower()) in _MISSING_RATINGS:
        return math.nan
    if text.startswith("[") and text.endswith("]"):
        return _parse_rating(text[1:-1].split(","))
    if re.fullmatch(r"-?\d+,(\d{1,2}|\d{4,})|-?0,\d+", text):  # a decimal comma, unlike 1,234
        text = text.replace(",", ".")
    if math.isinf(number := _BOOLEANS[text] if text in _BOOLEANS else float(text)):
        raise ValueError
    return number


def _index_distinct(keys: Sequence[Hashable]) -> Ints:
    indices: dict[Hashable, int] = {}
    return np.array([indices.setdefault(key, len(indices)) for key in keys])


@dataclass(frozen=True)
class RatedSummaries:
    """Rows with the same example, system and summary are one summary that several people rated."""

    name: str
    summaries: list[str]
    examples: list[Example]
    example_indices: Ints
    system_indices: Ints
    has_systems: bool
    report: str
    schema: Schema
    summary_indices: Ints  # for each row

    def has_field(self, name: str) -> bool:
        return self.schema.find_field(name) is not None

    def get_numbers(self, name: str) -> Floats:
        """Return a field's mean for each summary, or NaN."""
        table = self.schema.table
        if (field := self.schema.find_field(name)) is None:
            raise SumbenchError(
                f"{self.name} has no field '{name}': choose from "
                f"{format_item_list(table.field_names, 30)}."
            )
        values = np.full(len(table.rows), np.nan)
        for index, row in enumerate(table.rows):
            try:
                values[index] = _parse_rating(value := get_value(row, field.path))
            except LookupError:
                pass
            except ValueError:
                raise SumbenchError(
                    f"{table.locate(index)}: '{field.name}' is {value!r:.40}: give a number such "
                    "as 4.5, or leave it empty."
                ) from None
        if not (is_rated := ~np.isnan(values)).any():
            raise SumbenchError(f"{self.name}: '{name}' is empty in every row: name another field.")
        counts = np.bincount(self.summary_indices, is_rated)
        sums = np.bincount(self.summary_indices, np.nan_to_num(values))
        return np.divide(sums, counts, out=np.full(len(sums), np.nan), where=counts > 0)


def _find_key(schema: Schema, role: str, flag: str | None, names: Sequence[str]) -> Field | None:
    if is_disabled(flag):
        return None
    field = next(filter(None, map(schema.find_field, [flag] if flag else names)), None)
    if flag and field is None:
        raise schema.build_missing_error(role, flag)
    return field


def load_rated_summaries(data: Any, reading: Reading, system_field: str | None) -> RatedSummaries:
    reading.validate_files([data])
    table = load_table(data, reading, "summary")
    row_count, id_flag = len(table.rows), reading.id_field
    reading = replace(reading, id_field=None, title_field=None)
    schema, reader = Schema(table, reading, "summary"), ColumnReader(table, reading)
    summary_field = schema.select_field("summary")
    rows = reader.read_texts(
        summary_field, "summary", has_sentence_lists(schema, summary_field, "summary")
    )
    summaries = [texts[0] for texts in rows]
    if reading.extract:
        summaries = [apply_extract_pattern(text, reading.extract) for text in summaries]
    schema = Schema(table, replace(reading, summary_field=summary_field.name), "source")

    def read_optional(role: Role, flag: str | None, aliases: set[Alias]) -> list[list[str]]:
        fields = [f for f in schema.filter_by_alias(*aliases) if f.path != summary_field.path]
        if is_disabled(flag) or not (flag or any(f.texts and not f.is_label for f in fields)):
            return [[]] * row_count
        field = schema.select_field(role)
        column = reader.read_texts(field, role, has_sentence_lists(schema, field, role))
        return [[text for text in texts if text.strip()] for texts in column]

    def read_key(role: str, flag: str | None, names: Sequence[str]) -> list[str]:
        field = _find_key(schema, role, flag, names)
        return reader.read_keys(field, role) if field else []

    references = read_optional("reference", reading.reference_field, REFERENCE_ALIASES)
    sources = read_optional("source", reading.source_field, ALL_ALIASES["source"])
    ids = read_key("id", id_flag, _ID_NAMES)
    systems = read_key("system", system_field, _SYSTEM_NAMES)
    # Ids that never repeat may only number the rows. Then equal texts identify an example.
    groups: Sequence[Hashable] = ids or range(row_count)
    if len(set(groups)) == row_count and not id_flag:
        triples = zip(sources, references, groups, strict=True)
        groups = [tuple(articles or texts) or key for articles, texts, key in triples]
    keys = zip(groups, systems or range(row_count), summaries, strict=True)
    summary_indices = _index_distinct(list(keys))
    first_rows = np.unique(summary_indices, return_index=True)[1].tolist()

    fields, counts = reader.read_other_fields(), f"{row_count:,} rows"
    if len(first_rows) < row_count:
        counts += f", averaged into {len(first_rows):,} summaries"
    return RatedSummaries(
        table.name,
        [summaries[row] for row in first_rows],
        [
            Example(
                ids[row] if ids else str(row + 1), sources[row], references[row], "", fields[row]
            )
            for row in first_rows
        ],
        _index_distinct([groups[row] for row in first_rows]),
        _index_distinct([systems[row] if systems else "" for row in first_rows]),
        bool(systems),
        f"{table.name}: {table.stream.format}, {counts}; {', '.join(reader.descriptions)}",
        schema,
        summary_indices,
    )
