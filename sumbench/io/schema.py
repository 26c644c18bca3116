"""Selects the field of each role, by flag or by alias. Two candidates are an error."""

import re
from collections.abc import Collection, Sequence
from itertools import islice

from sumbench.errors import SumbenchError, format_item_list
from sumbench.io import aliases
from sumbench.io.aliases import ALL_ALIASES, Alias, Role, find_alias, is_key_name, normalize_name
from sumbench.io.fields import Field, find_fields
from sumbench.io.options import Reading, is_disabled
from sumbench.io.spool import load_value
from sumbench.io.table import FILE_NAME, INDEX, TEXT, Row, Table
from sumbench.io.values import is_null

_SAMPLE_SIZE = 32
_MIN_SOURCE_RATIO = 3  # a text this many times as long as another is a source, not a summary
_SOURCE_ALIASES = {Alias.DOCUMENT, Alias.BODY, Alias.SOURCE}


def _sample_rows(table: Table) -> list[Row]:
    """Return evenly spaced rows, and for each field that they lack, some rows that have it."""
    rows = table.rows
    indices = set(range(0, len(rows), max(1, len(rows) // _SAMPLE_SIZE)))

    def has_value(index: int, name: str) -> bool:
        return not is_null(value := rows[index].get(name)) and value not in ("", [])

    for name in table.field_names[:200]:
        if not any(has_value(index, name) for index in indices):
            indices.update(islice((i for i in range(len(rows)) if has_value(i, name)), 8))
    return [{key: load_value(item) for key, item in rows[i].items()} for i in sorted(indices)]


def _drop_unlikely(fields: list[Field], role: Role) -> list[Field]:
    """Drop labels, and nested fields with another role's name or no prose, if others remain."""
    fields = [field for field in fields if not field.is_label] or fields
    allowed = {None, Alias.TEXT, Alias.BODY, *ALL_ALIASES[role]}
    fields = [f for f in fields if len(f.path) == 1 or find_alias(f.last_name) in allowed] or fields
    return [field for field in fields if len(field.path) == 1 or field.is_prose] or fields


def _is_second_candidate(other: Field, match: Field, role: Role, has_instructions: bool) -> bool:
    """Whether `other` could have the role too, because the alias of `match` has two meanings."""
    if other.is_label or not other.texts or other.alias is Alias.METADATA:
        return False
    could_have_role = other.is_prose and other.alias in (None, *ALL_ALIASES[role])
    if match.is_label and could_have_role:
        return True
    if role == "summary" and not other.is_prose and 2 * other.length <= match.length:
        return False
    other_name = normalize_name(other.name)
    match role, match.alias:
        case "source", Alias.DOCUMENT:
            return False
        case "source", _:  # `text` may be a summary, and `source` a publisher
            return could_have_role and other.length > 2 * match.length
        case "reference", Alias.TEXT:  # it may be the source
            return other.alias not in _SOURCE_ALIASES and (other.is_prose or bool(other.alias))
        case "reference", Alias.GOLD if re.fullmatch("ref(erence)?s?", normalize_name(match.name)):
            return other_name.startswith("abstract") or (could_have_role and match.is_bibliography)
        case "summary", Alias.RESPONSE:  # in instruction data it is the reference
            return other.alias is None and has_instructions
        case "summary", Alias.TEXT | Alias.SENTENCES:  # it may be the source
            if other.alias in (Alias.GOLD, Alias.TARGET):
                return match.length > _MIN_SOURCE_RATIO * other.length
            return other.alias not in _SOURCE_ALIASES
        case "summary", Alias.SUMMARY:  # it may be the reference, unless `other` is its source
            if other.alias is None and not re.search(
                "article|document|source|sentence", other_name
            ):
                return True
            is_source = other.length > _MIN_SOURCE_RATIO * match.length
            return not is_source and (other.alias in (None, Alias.TEXT) or other_name == "content")
    return False


class Schema:
    """The fields of a table. Names are taken from all rows, and content from a sample."""

    def __init__(self, table: Table, reading: Reading, role: Role) -> None:
        self.table, self.reading = table, reading
        self._has_responses = has_responses = role == "summary"
        self._rows = [{TEXT: ""}] if table.has_lines else _sample_rows(table)
        keeps_strings = has_responses and bool(reading.extract)
        self.fields = find_fields(self._rows, has_responses, keeps_strings)
        flags = [reading.source_field, reading.reference_field, reading.summary_field]
        flags += [reading.title_field, *reading.id_names]
        flagged = {normalize_name(x) for flag in flags if flag for x in (flag, flag.split(".")[0])}
        self._unflagged = [f for f in self.fields if normalize_name(f.name) not in flagged]

    def find_field(self, flag: str) -> Field | None:
        """Find a field by name, column number, dotted path or pattern."""
        names = self.table.field_names
        matches = [flag] if flag in names else []
        if not matches and "*" not in flag:
            matches = [name for name in names if normalize_name(name) == normalize_name(flag)]
        if len(matches) > 1:
            raise SumbenchError(
                f"{self.table.name}: {format_item_list(matches)} all match '{flag}': rename one."
            )
        if not matches and flag.isdecimal() and 0 < int(flag) <= len(names):
            matches = [names[int(flag) - 1]]
        if matches:
            return Field((matches[0],), self._rows, self._has_responses)
        steps = tuple(re.sub(r"\[(-?\d+|\*)\]", r".\1", flag).split("."))
        fields = (Field(path, self._rows, self._has_responses) for path in ((flag,), steps))
        return next((f for f in fields if f.texts or f.is_response or not f.is_text), None)

    def filter_by_alias(self, *groups: Alias) -> list[Field]:
        return [field for field in self.fields if find_alias(field.path[0]) in groups]

    def build_missing_error(self, role: str, flag: str | None = None) -> SumbenchError:
        names = [field.name for field in self.fields if field.name not in (INDEX, FILE_NAME)]
        return SumbenchError(
            f"{self.table.name}: the {f'field {flag!r}' if flag else role} is not among the fields "
            f"{format_item_list(names, 12)}: pass a name or a column number with --{role}-field."
        )

    def _require_single(self, role: str, fields: Sequence[Field]) -> Field | None:
        if len(fields) > 1:
            names = format_item_list([field.name for field in fields])
            raise SumbenchError(
                f"{self.table.name}: {names} could each be the {role}: set --{role}-field."
            )
        return fields[0] if fields else None

    def _select_by_flag(self, role: Role, flag: str) -> Field:
        if is_disabled(flag) or (field := self.find_field(flag)) is None:
            raise self.build_missing_error(role, flag)
        # An object stands for the one text in it.
        nested = [f for f in self.fields if f.path[: len(field.path)] == field.path != f.path]
        if field.is_response:
            return field
        return self._require_single(role, _drop_unlikely(nested, role)) or field

    def _select_by_alias(self, role: Role, groups: Sequence[set[Alias]]) -> Field | None:
        sources = self.filter_by_alias(*ALL_ALIASES["source"])
        max_length = max((field.length for field in sources), default=0)
        fields = [
            field
            for field in self._unflagged  # without a publisher's name, and a class label
            if not (field.alias is Alias.SOURCE and _MIN_SOURCE_RATIO * field.length < max_length)
            if not (field.is_label and normalize_name(field.name) in ("label", "labels"))
        ]
        # Top-level names have priority, then the response of an API, then nested names.
        for matches in (
            *([f for f in fields if find_alias(f.path[0]) in group] for group in groups),
            [field for field in fields if field.is_response],
            *([field for field in fields if field.alias in group] for group in groups),
        ):
            if matches:
                return self._require_single(role, _drop_unlikely(matches, role))
        return None

    def _select_only_prose(self, role: Role) -> Field | None:
        """A table's only field of prose needs no alias, unless it has one of another role."""
        fields = [field for field in self._unflagged if field.is_prose]
        if len(fields) != 1 or any(isinstance(v, list) and len(v) > 1 for v in fields[0].values):
            return None
        is_message = role == "summary" and normalize_name(fields[0].name) == "content"
        return fields[0] if is_message or find_alias(fields[0].path[0]) is None else None

    def _list_others(self, selected: Field) -> list[Field]:
        return [
            field
            for field in self._unflagged
            if field.path != selected.path and not is_key_name(field.last_name)
            if field.alias or not field.is_constant
        ]

    def select_field(self, role: Role) -> Field:
        flag = getattr(self.reading, f"{role}_field")
        if TEXT in self._rows[0]:  # rows without names have columns only if the flag numbers one
            if flag and flag.isdecimal() and isinstance(self._rows[0][TEXT], list):
                return Field((TEXT, str(int(flag) - 1)), self._rows)
            return self._select_by_flag(role, TEXT)
        if flag:
            return self._select_by_flag(role, flag)
        match = self._select_by_alias(role, aliases.ROLE_ALIASES[role])
        match = match or self._select_only_prose(role)
        if match is None or (match.is_label and len(match.path) > 1):  # such as a block's type
            raise self.build_missing_error(role)
        has_instructions = "instruction" in map(normalize_name, self.table.field_names)
        others = self._list_others(match)
        others = [f for f in others if _is_second_candidate(f, match, role, has_instructions)]
        return self._require_single(role, [match, *others]) or match

    def select_reference(self, source: Field, used_fields: Collection[str] = ()) -> Field | None:
        """Select the reference beside a source, or return None if the table has none.

        A field in `used_fields`, which a prompt or a metric reads, is one only by its alias.
        """
        if flag := self.reading.reference_field:
            match = None if is_disabled(flag) else self._select_by_flag("reference", flag)
            if match and match.path == source.path:
                raise SumbenchError(
                    f"{self.table.name}: '{source.name}' is both source and reference: select two "
                    "fields with --source-field and --reference-field."
                )
            return match
        match = self._select_by_alias("reference", [aliases.REFERENCE_ALIASES])
        candidates = [
            field
            for field in self._list_others(source)
            if field.is_prose and field.length <= source.length
            if find_alias(field.path[0]) in (None, Alias.RESPONSE)
            if normalize_name(field.path[0]) not in map(normalize_name, used_fields)
        ]
        if candidates and (match is None or match.is_label or match.is_bibliography):
            names = dict.fromkeys(field.name for field in (*candidates, match) if field)
            raise SumbenchError(
                f"{self.table.name}: {format_item_list(list(names))} could be the reference: "
                "select it with --reference-field, or pass --reference-field none."
            )
        return match

    def list_references(self, selected: Field | None) -> list[Field]:
        """Return the fields that contain a reference or, unless a flag selects one, could."""
        flag = self.reading.reference_field
        if flag and (flagged := selected or self.find_field(flag)):
            return [flagged]
        fields = [field for field in self.fields if field.texts and not field.is_label]
        return [f for f in fields if aliases.REFERENCE_ALIASES & {f.alias, find_alias(f.last_name)}]

    def select_title(self) -> Field | None:
        if not (flag := self.reading.title_field) or self.table.has_lines:
            titles = self.filter_by_alias(Alias.TITLE) or self.filter_by_alias(Alias.HEADLINE)
            return next((field for field in titles if len(field.path) == 1), None)
        if (field := self.find_field(flag)) is None and not is_disabled(flag):
            raise self.build_missing_error("title", flag)
        return None if is_disabled(flag) else field

    def select_id(self) -> tuple[Field | None, bool]:
        """Return the id field, and whether `--id-field` selected it."""
        if is_disabled(self.reading.id_field) or self.table.has_lines:
            return None, False
        if field := next(filter(None, map(self.find_field, self.reading.id_names)), None):
            return field, True
        names = [name for name in self.table.field_names if normalize_name(name) == "id"]
        names = [FILE_NAME] if FILE_NAME in self.table.field_names else names
        return self._require_single("id", [Field((name,), self._rows) for name in names]), False
