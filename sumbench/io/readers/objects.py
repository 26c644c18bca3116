"""Finds the rows in arrays and objects, whether they come from JSON or from memory."""

from collections.abc import Iterator
from itertools import chain, islice
from typing import Any

from sumbench.errors import SumbenchError, format_item_list
from sumbench.io.aliases import is_key_name, is_known_name
from sumbench.io.table import INDEX, TEXT, Location, Row, RowStream
from sumbench.io.values import is_null, is_object_list

_WRAPPER_NAMES = ("data", "rows", "examples", "records", "results", "samples")
_MAX_UNKNOWN_COLUMNS = 12  # more keys than this, with no known name among them, are ids


def _transpose_columns(columns: dict[str, list[Any]], name: str) -> list[Row]:
    if len(set(map(len, columns.values()))) > 1:
        lengths = format_item_list([f"{key}: {len(column)}" for key, column in columns.items()])
        raise SumbenchError(
            f"{name}: its columns differ in length ({lengths}): make them equal or, if this is one "
            "example, put [ ] around it."
        )
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def _convert_split_orientation(value: dict[str, list[Any]], name: str) -> list[Row]:
    names = list(map(str, value.get("columns", ())))
    if names and any(not isinstance(row, list) or len(row) != len(names) for row in value["data"]):
        raise SumbenchError(f"{name}: a row of 'data' does not match 'columns': repair it.")
    rows = [dict(zip(names, row, strict=True)) if names else {TEXT: row} for row in value["data"]]
    for row, key in zip(rows, value.get("index", ()), strict=False):
        row[INDEX] = key
    return rows


def _convert_keyed_rows(value: dict[str, Any]) -> list[Row]:
    rows = {key: row if isinstance(row, dict) else {TEXT: row} for key, row in value.items()}
    return [{INDEX if "id" in map(str.lower, row) else "id": k, **row} for k, row in rows.items()]


def find_rows(value: dict[str, Any], name: str) -> list[Any]:
    """Return the rows of an object of columns, of rows by id, or around a list; or the one row."""
    lists = {key: item for key, item in value.items() if isinstance(item, list)}
    objects = {key: item for key, item in value.items() if isinstance(item, dict)}
    known_names = [key for key in value if is_known_name(key)]
    scalars = [k for k in known_names if not isinstance(value[k], list | dict | None)]
    lengths = [len(lists[key]) for key in known_names if key in lists]
    if scalars and len(lengths) > 1 and min(lengths) == max(lengths) > 2:
        raise SumbenchError(
            f"{name} could be one example, or columns of several: put [ ] around one example, "
            f"or remove {format_item_list(scalars)} from beside the columns."
        )
    if scalars or not value:
        return [value]
    if "data" in lists and lists.keys() & {"columns", "index"}:
        return _convert_split_orientation(lists, name)
    if len(objects) == len(value):
        index = dict.fromkeys(chain.from_iterable(objects.values()))
        if known_names or all(map(str.isdigit, index)):  # the default orientation of pandas
            return [{INDEX: i} | {key: item.get(i) for key, item in objects.items()} for i in index]
    are_numbered = all(any(map(str.isdigit, key)) for key in value)
    if not known_names and (are_numbered or len(value) > _MAX_UNKNOWN_COLUMNS):
        return _convert_keyed_rows(value)

    wrapped = [key for key, items in lists.items() if is_object_list(items)]
    if wrapped and all(key in wrapped for key in known_names if key in lists):
        wrapped = [key for key in wrapped if key in _WRAPPER_NAMES] or wrapped
        if len(wrapped) > 1:
            raise SumbenchError(
                f"{name}: {format_item_list(wrapped)} are each a list of rows: save one of them "
                "in its own file."
            )
        return lists[wrapped[0]]
    if lists:
        return _transpose_columns(lists, name)
    if inner := [key for key in objects if key in (*_WRAPPER_NAMES, *known_names)]:
        return find_rows(objects[inner[0]], name)
    return [value] if any(map(is_key_name, value)) else _convert_keyed_rows(value)


def _is_code(cell: Any) -> bool:
    if isinstance(cell, str):
        return cell.isascii() and " " not in cell and any(map(str.isdigit, cell))
    return isinstance(cell, int | float) and not is_null(cell)


def _iter_rows(stream: RowStream) -> Iterator[tuple[Location, Row]]:
    values: Iterator[tuple[Location, Any]] = iter(stream.rows)
    head = list(islice(values, 25))
    # Arrays are rows of cells if the first is a header, or if a column contains ids or numbers.
    names, arrays = None, [value for _, value in head]
    if head and all(isinstance(row, list) and len(row) == len(arrays[0]) > 1 for row in arrays):
        is_short = all(isinstance(cell, str) and len(cell.split()) < 3 for cell in arrays[0])
        if is_short and any(map(is_known_name, arrays[0])):
            names = head.pop(0)[1]
        elif any(all(map(_is_code, column)) for column in zip(*arrays, strict=True)):
            names = [str(number) for number in range(1, len(arrays[0]) + 1)]
    for location, value in chain(head, values):
        if isinstance(value, dict):
            yield location, value
        elif names and isinstance(value, list) and len(value) == len(names):
            yield location, dict(zip(names, value, strict=True))
        elif is_object_list(value) and len(value) == 1:
            yield location, value[0]  # as a transformers pipeline returns it
        elif not names and (isinstance(value, str | list) or is_null(value)):
            yield location, {TEXT: value}
        else:
            raise SumbenchError(
                f"{stream.format_location(location)}: the row is not a JSON object, a text or a "
                'list like the other rows: write {"field": ...}.'
            )


def convert_to_rows(stream: RowStream) -> RowStream:
    """Make a row of each value in `stream`: an object, a text, or a list of texts or cells."""
    return stream._replace(rows=_iter_rows(stream))
