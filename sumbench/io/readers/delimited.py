"""CSV and TSV."""

import csv
from collections.abc import Iterator
from itertools import chain, dropwhile, islice, starmap

from sumbench.errors import SumbenchError
from sumbench.io import limits
from sumbench.io.readers.grid import (
    HEADER_SEARCH_ROWS,
    Grid,
    convert_grid,
    count_known_names,
    split_header,
)
from sumbench.io.streams import InputFile
from sumbench.io.table import RowStream


def _iter_lines(file: InputFile) -> Iterator[str]:
    """Here a line also ends at CR."""

    def decode_lines(line_number: int, lines: list[bytes]) -> list[str]:
        content = b"".join(lines)
        try:
            return list(
                map(bytes.decode, content.splitlines(keepends=True) if 13 in content else lines)
            )
        except UnicodeDecodeError:
            return [file.decode(content, line_number)]  # raises the error that names the line

    return chain.from_iterable(starmap(decode_lines, file.iter_line_batches()))


def _detect_delimiter(file: InputFile, default: str) -> tuple[str, int]:
    """Return the delimiter, and the number of columns in the most likely header."""
    lines = [line[:100_000] for line in islice(_iter_lines(file), HEADER_SEARCH_ROWS)]
    candidates = []
    # Prose contains commas, so a tab or a semicolon in every row is the stronger evidence.
    for delimiter in dict.fromkeys(("\t", ";", default, ",", "|")):
        rows = [row for row in csv.reader(lines, delimiter=delimiter, skipinitialspace=True) if row]
        header = max(rows, key=count_known_names, default=[])
        body = (
            rows[1:-1] if len(lines) == HEADER_SEARCH_ROWS else rows[1:]
        )  # may lack a title, or an end
        widths = {len(row) for row in dropwhile(lambda row: len(row) < 2, body or rows)}
        is_regular = len(widths) == 1 and sum(len(row) > 1 for row in rows) > len(rows) / 2
        name_count = count_known_names(header)
        score = (name_count, name_count > 0 and len(header) > 1, is_regular)
        candidates.append(((*score, delimiter == default and not is_regular), delimiter, header))
    _, delimiter, header = max(candidates, key=lambda candidate: candidate[0])
    return delimiter, len(header)


def _has_one_row_per_line(file: InputFile) -> bool:
    """Plain TSV has no quoting, so a quote that opens a cell there need not be closed."""
    lines = (line for line in _iter_lines(file) if not line.isspace())
    body = dropwhile(lambda line: "\t" not in line and '"' not in line, lines)  # without a title
    tab_count = next(body, "").count("\t")
    return tab_count > 0 and all(line.count("\t") == tab_count for line in body)


def _unquote(cell: str) -> str:
    if len(cell) > 1 and cell[0] == cell[-1] == '"' and '"' not in cell[1:-1].replace('""', ""):
        return cell[1:-1].replace('""', '"')
    return cell


def _parse_unquoted(file: InputFile) -> Grid:
    for number, line in enumerate(_iter_lines(file), 1):
        yield number, list(map(_unquote, line.rstrip("\r\n").split("\t")))


def _parse_quoted(file: InputFile, delimiter: str, is_single_column: bool) -> Grid:
    last_line = ""
    lines = (last_line := line for line in _iter_lines(file))
    reader = csv.reader(lines, delimiter=delimiter, strict=True, skipinitialspace=delimiter != "\t")
    while True:
        number = reader.line_num + 1
        try:
            cells = next(reader, None)
        except csv.Error as error:
            if "field limit" in str(error):
                raise limits.build_row_size_error(f"{file.path}, line {number}") from None
            may_be_unquoted = (delimiter == "\t" or is_single_column) and reader.line_num == number
            if not may_be_unquoted or "end of data" in str(error):
                raise SumbenchError(
                    f"{file.path}, line {number}: a quote is not closed or not doubled ({error}): "
                    "repair the row, or download a truncated file again."
                ) from None
            cells = last_line.rstrip("\r\n").split(delimiter)
        if cells is None:
            return
        if is_single_column and reader.line_num == number and len(cells) > 1:
            cells = [last_line.rstrip("\r\n")]  # one column needs no quotes around commas
        yield number, cells


def read_delimited(file: InputFile, default_delimiter: str) -> RowStream:
    csv.field_size_limit(max(csv.field_size_limit(), limits.MAX_ROW_CHARACTERS))
    delimiter, column_count = _detect_delimiter(file, default_delimiter)
    if delimiter == "\t" and _has_one_row_per_line(file):
        grid = _parse_unquoted(file)
    else:
        grid = _parse_quoted(file, delimiter, column_count == 1)
    stream = RowStream(str(file.path), "TSV" if delimiter == "\t" else "CSV", (), "line")
    return convert_grid(stream, *split_header(file, grid))
