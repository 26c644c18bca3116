"""The columns of an input that could identify its rows. Their values are read on first use."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property, partial
from typing import Any

from sumbench.io.aliases import is_counter_name, is_key_name, normalize_name
from sumbench.io.options import Reading
from sumbench.io.records import Records
from sumbench.io.table import FILE_NAME, INDEX
from sumbench.io.values import FieldPath, find_value, iter_scalars

ROW_NUMBER = "(row number)"  # the ids of data that has none
KEY_LENGTH = 250  # this prefix of a long text identifies it


class Key:
    def __init__(self, name: str, load: Callable[[], Iterable[Any]], kind: str = "field") -> None:
        """`kind` is `id`, `field`, or `text` for sources, references and titles."""
        self.name, self._load = name, load
        self.is_id, self.is_text, self.is_flagged = kind == "id", kind == "text", False
        self.is_counter = is_counter_name(name)
        self.is_named = self.is_id or is_key_name(name)  # its name says that it is a key

    def __str__(self) -> str:
        names = {FILE_NAME: "file name", INDEX: "the saved index", ROW_NUMBER: "row number"}
        return names.get(self.name, repr(self.name))

    @cached_property
    def raw(self) -> list[str]:
        return ["" if value is None else str(value) for value in self._load()]

    @cached_property
    def values(self) -> list[str]:
        """7, 007 and 7.0 are one id, as are `a` and `a.txt`, unless the column has both."""
        values = [value[:KEY_LENGTH].strip().removesuffix(".txt") for value in self.raw]
        if values[0][:1].isdigit():
            number = re.compile(r"^0*(\d+?)(\.0+)?$")
            values = [number.sub(r"\1", x) if x[:1] == "0" or "." in x else x for x in values]
        return values if values == self.raw or len(set(values)) == len(set(self.raw)) else self.raw

    @cached_property
    def indices(self) -> dict[str, int]:
        return dict(zip(self.values, range(len(self.values)), strict=True))

    @cached_property
    def is_usable(self) -> bool:
        """Constants and measurements identify nothing."""
        is_measurement = any(re.fullmatch(r"-?\d*\.0*[1-9]\d*", value) for value in self.raw[:25])
        is_constant = len(self.indices) == 1 < len(self.values)
        return self.is_id or self.is_flagged or not (is_measurement or is_constant)

    @cached_property
    def is_unique(self) -> bool:
        return len(self.indices) == len(self.values) and "" not in self.indices

    @cached_property
    def is_numeric(self) -> bool:
        return bool(re.fullmatch(r"(?:[-\d.]++|True|False)*+", "".join(self.values)))

    @cached_property
    def numbers(self) -> list[int]:
        """Empty unless the values differ in one number only, as `doc-2` and `doc-10` do."""
        if not (match := re.fullmatch(r"(\D*)\d{1,18}(\D*)", self.values[0])):
            return []
        digits = [value.removeprefix(match[1]).removesuffix(match[2]) for value in self.values]
        is_numbered = all(map(str.isdecimal, digits)) and max(map(len, digits)) <= 18
        return list(map(int, digits)) if is_numbered else []

    @cached_property
    def is_dense(self) -> bool:
        """Whether it numbers the rows without a gap, in any order."""
        numbers = set(self.numbers)
        return bool(numbers) and max(numbers) - min(numbers) + 1 == len(numbers)

    @cached_property
    def is_sequential(self) -> bool:
        """Whether it says no more than the positions of the rows do."""
        return len(self.values) == 1 or (self.is_dense and self.numbers == sorted({*self.numbers}))

    @property
    def is_shuffled(self) -> bool:
        """Whether it numbers the rows in another order than their positions."""
        is_candidate = self.is_named or (not self.is_text and len(self.values) > 2)
        return is_candidate and self.is_dense and self.is_unique and not self.is_sequential


class KeyPair:
    """A key of the left input, and one of the right input."""

    def __init__(self, left: Key, right: Key) -> None:
        self.left, self.right = left, right
        self.is_named = left.is_named and right.is_named
        self._has_one_name = normalize_name(left.name) == normalize_name(right.name)
        self._has_counter = left.is_counter or right.is_counter

    def __str__(self) -> str:
        if self.left.is_text:
            return f"by the text of {self.right}"
        return f"by {self.right}" + ("" if self._has_one_name else f" against {self.left}")

    @property
    def is_unique(self) -> bool:
        return self.right.is_unique and self.left.is_unique

    @property
    def _is_usable(self) -> bool:
        return self.right.is_usable and self.left.is_usable

    @cached_property
    def shared_count(self) -> int:
        return len(self.left.indices.keys() & self.right.indices.keys())

    def match_rows(self, rows: Sequence[int]) -> list[int | None]:
        return list(map(self.right.indices.get, map(self.left.values.__getitem__, rows)))

    def is_shared(self, rows: Sequence[int], common_ids: bool) -> bool:
        """Whether the keys identify the same examples, and cover `rows` of the left input."""
        left, right = self.left, self.right
        if not (self._is_usable and self.is_unique and self.shared_count):
            return False
        is_flagged = left.is_flagged or right.is_flagged
        is_small = left.is_numeric and max(left.numbers or [0]) <= 2 * len(left.values) + 10
        if is_small and not (is_flagged or self._has_one_name or self.is_named):
            return False  # unrelated columns of small numbers may match by chance
        is_explicit = is_flagged or (self._has_one_name and right.name != INDEX)
        if right.is_counter and right.is_sequential and not is_explicit:
            return False  # this is only the position
        if left.is_counter and left.is_sequential and right.is_sequential:
            return common_ids and left.name == ROW_NUMBER and self.overlaps
        is_complete = self.shared_count == len(right.indices) and None not in self.match_rows(rows)
        return is_complete or (common_ids and self.overlaps)

    @property
    def overlaps(self) -> bool:
        """Whether the keys, which match only in part, suffice for `--common-ids`."""
        left, right, count = self.left, self.right, self.shared_count
        if left.name == ROW_NUMBER:
            return not right.is_counter and count == len(right.indices)
        if left.is_numeric and self._has_counter and not self._has_one_name:
            return False  # one may count from 0, and the other from 1
        if self.is_named and (self._has_one_name or not left.is_numeric):
            return count > 0
        size = min(len(left.indices), len(right.indices))
        return count == size or (not left.is_numeric and 2 * count > size)

    @cached_property
    def priority(self) -> tuple[bool, ...]:
        """Sorting a table often resets its counters, so any other key has priority over them."""
        left, has_counter = self.left, self._has_counter
        is_certain = not left.is_numeric or (
            self.is_named and self._has_one_name and not has_counter
        )
        is_certain &= not (left.is_sequential and self.right.is_sequential)
        is_explicit = has_counter and self._has_one_name and left.name != INDEX
        return is_certain, not has_counter, self.is_named, is_explicit

    @property
    def must_match(self) -> bool:
        """Whether it is an error that the keys do not join, because they are clearly related."""
        left, right = self.left, self.right
        if not (self.is_named and self._is_usable):
            return False
        if left.name == ROW_NUMBER:  # few of a data set's own ids are row numbers by chance
            is_subset = 2 * self.shared_count > len(right.indices)
            return is_subset and not (right.is_counter or right.is_dense)
        if self._has_counter:
            is_sequential = left.is_sequential or right.is_sequential
            return self._has_one_name and not is_sequential and left.values != right.values
        if self._has_one_name or (left.is_id and right.is_id):
            return left.name != "1" or left.is_unique or right.is_unique
        if not self.is_unique or (left.is_dense and right.is_dense):
            return False
        return self.shared_count > 0 or not (left.is_dense or right.is_dense)

    @property
    def has_another_order(self) -> bool:
        """Whether the columns, which are no key, have the same values in different rows."""
        left, right = self.left, self.right
        if self._has_counter or not self._is_usable or left.values == right.values:
            return False
        if left.is_numeric or 2 * self.shared_count <= len(right.values):
            is_related = self.shared_count > 0 and (self._has_one_name or not left.is_numeric)
            return is_related and Counter(left.values) == Counter(right.values)
        pairs = zip(left.values, right.values, strict=False)
        return sum(expected != actual and actual in left.indices for expected, actual in pairs) > 1


def _read_field(records: Records, path: FieldPath) -> Iterable[Any]:
    return (row.get(path[0]) if len(path) == 1 else find_value(row, path) for row in records.fields)


def get_prefix(texts: list[str]) -> str:
    return texts[0][: 2 * KEY_LENGTH] if texts else ""


def list_keys(records: Records, reading: Reading, with_texts: bool = False) -> list[Key]:
    """Return only the key that `--id-field` selects, if this input has it."""
    paths = [path for path, _ in iter_scalars(records.fields[0])]
    keys = [Key(".".join(path), partial(_read_field, records, path)) for path in paths]
    if ids := records.ids:
        keys.insert(0, Key(records.id_name, lambda: ids, "id"))
    # A named data set or a saved run was read without the flag, so its key is among the fields.
    flagged_names = set(map(normalize_name, reading.id_names))
    for key in keys:
        if (key.is_id and records.is_id_flagged) or normalize_name(key.name) in flagged_names:
            key.is_flagged = key.is_named = True
            return [key]
    if not with_texts:
        return keys
    # Another input may contain a copy of these texts, which identifies its rows exactly.
    for name, column in ((records.role, records.texts), ("reference", records.references)):
        if column:
            keys.append(Key(f"({name})", partial(map, get_prefix, column), "text"))
    if records.titles:
        keys.append(Key("(title)", partial(list, records.titles), "text"))
    return keys
