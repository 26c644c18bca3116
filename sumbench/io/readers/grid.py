"""Turns a grid of cells into rows: the header logic that CSV, TSV and spreadsheets share."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice

from sumbench.errors import SumbenchError, format_item_list
from sumbench.io.aliases import Alias, find_alias, is_known_name
from sumbench.io.streams import InputFile
from sumbench.io.table import INDEX, Location, Row, RowStream

type Grid = Iterable[tuple[int, list[str]]]  # each row after its line or row number

HEADER_SEARCH_ROWS = 50
_MAX_NAME_LENGTH = 60
_SENTENCE_END = r"[.!。]\s*$"


def count_known_names(cells: Sequence[str]) -> int:
    """Return up to 2, which proves a header. One name beside prose, or `Error`, does not count."""
    names = list(filter(is_known_name, cells))
    if len(names) != 1:
        return min(len(names), 2)
    has_prose = any(len(cell) > _MAX_NAME_LENGTH or cell.endswith(".") for cell in cells)
    return 0 if has_prose or find_alias(names[0]) is Alias.METADATA else 1


def _trim_cells(cells: Sequence[str]) -> list[str]:
    """Spreadsheets pad rows with empty cells."""
    trimmed = list(cells)
    while trimmed and not trimmed[-1].strip():
        trimmed.pop()
    return trimmed


def _is_name(cell: str) -> bool:
    return bool(re.fullmatch(r" *[^\W\d][\w-]{0,30}( [\w()-]+){0,2} *", cell))


def _find_header(file: InputFile, rows: list[list[str]]) -> int | None:
    """Return the index of the header, which may follow a title."""
    counts = list(map(count_known_names, rows))
    width = max(map(len, rows[-3:]), default=0)
    filled = [index for index, cells in enumerate(rows) if len(_trim_cells(cells)) > (width > 1)]
    if 2 in counts or not filled:
        return counts.index(2) if 2 in counts else None
    # One known name suffices in the first rows, unless the table has data above it.
    first = filled[0]
    for index in filled[:2]:
        if counts[index] and (index == first or len(_trim_cells(rows[first])) < len(rows[index])):
            return index
    cells, body = rows[first], [rows[index] for index in filled[1:]]
    names = cells[1:] if cells[0] == "" else cells
    if names == [str(number) for number in range(len(names))] or "{{" in "".join(cells):
        return first  # pandas numbers unnamed columns; promptfoo names them by prompt template
    header_votes = data_votes = 0
    for cell, *column in zip(cells, *body, strict=False):
        # A header differs from its column: a name above prose, or a phrase above sentences.
        is_name = _is_name(cell) and 2 * sum(map(_is_name, column)) < max(len(column), 1)
        is_phrase = len(column) > 2 and all(re.search(_SENTENCE_END, text) for text in column)
        is_data = len(cell) > 200 or bool(re.search(rf"^[-\d.]+$|{_SENTENCE_END}", cell))
        header_votes += not is_data and (is_name or is_phrase or is_known_name(cell))
        data_votes += is_data
    if 0 < header_votes <= data_votes:
        raise SumbenchError(
            f"{file.path}: row {first + 1} ({format_item_list(cells, 3)}) could be a header or "
            f"data: pass {file.format_option('--header', str(first + 1))}, or "
            f"{file.format_option('--header', '0')} if there is no header."
        )
    return first if header_votes else None


def _make_names_unique(header: Sequence[str]) -> list[str]:
    names: list[str] = []
    for number, cell in enumerate(header, 1):
        name = cell if cell.strip() else INDEX if number == 1 else str(number)
        # A duplicate normalizes to the same name, so that selecting it is rejected as ambiguous.
        names.append(name + " " * number if name in names else name)
    return names


def _match_repeated_header(cells: list[str], header: list[str]) -> list[str] | None:
    """Concatenated files repeat the header, perhaps with the columns in another order."""
    names = [cell.lstrip("\ufeff").strip('" ') for cell in _trim_cells(cells)]
    folded = [name.strip().casefold() for name in header]
    if sorted(map(str.casefold, names)) == sorted(folded):
        return [header[folded.index(name.casefold())] for name in names]
    is_header = all(name.casefold() in folded or is_known_name(name) for name in names)
    return names if is_header and sum(map(is_known_name, names)) > 1 else None


def _iter_rows(stream: RowStream, grid: Grid, header: list[str]) -> Iterator[tuple[Location, Row]]:
    names, blank_numbers = _make_names_unique(header), list[int]()
    for number, cells in grid:
        if not any(map(str.strip, cells)) and not (len(names) == 1 and cells == [""]):
            blank_numbers.append(number)
            continue
        names = names or [str(column) for column in range(1, len(cells) + 1)]
        if len(names) == 1:  # a blank row is an example only between the texts of a single column
            yield from ((blank_number, {names[0]: ""}) for blank_number in blank_numbers)
        blank_numbers.clear()
        is_short = header and max(map(len, cells)) <= _MAX_NAME_LENGTH
        if is_short and (repeated := _match_repeated_header(cells, header)):
            if sorted(repeated) != sorted(header):
                raise SumbenchError(
                    f"{stream.format_location(number)}: a second header with other names "
                    f"({format_item_list(repeated)}): give the concatenated files one header."
                )
            names = _make_names_unique(repeated)
        elif len(cells) < len(names) or any(map(str.strip, cells[len(names) :])):
            raise SumbenchError(
                f"{stream.format_location(number)}: {len(cells)} cells where {len(names)} are "
                "expected: name each column, and quote cells that contain the delimiter or a line "
                "break."
            )
        else:
            yield number, dict(zip(names, cells, strict=False))


def split_header(file: InputFile, grid: Grid) -> tuple[list[str], Grid]:
    """Return the header, which is empty if there is none, and the rows below it."""
    rows, requested = iter(grid), file.reading.get_file_option("header", file.path)
    head = list(islice(rows, int(requested or HEADER_SEARCH_ROWS)))
    index = _find_header(file, [row for _, row in head]) if requested is None else len(head) - 1
    if index is None or index < 0:
        return [], chain(head, rows)
    return _trim_cells(head[index][1]), chain(head[index + 1 :], rows)


def convert_grid(stream: RowStream, header: list[str], grid: Grid) -> RowStream:
    """Name the cells by `header`, or by column number if it is empty."""
    description = stream.format if header else f"{stream.format} without a header"
    return stream._replace(format=description, rows=_iter_rows(stream, grid, header))
