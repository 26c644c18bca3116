"""Excel workbooks."""

import re
import warnings
from collections.abc import Iterator
from typing import Any

from sumbench.errors import SumbenchError, format_exception, format_item_list
from sumbench.io import limits
from sumbench.io.readers.grid import (
    HEADER_SEARCH_ROWS,
    convert_grid,
    count_known_names,
    split_header,
)
from sumbench.io.streams import InputFile, import_reader
from sumbench.io.table import RowStream

_MAX_CELL_LENGTH = 32_767  # Excel truncates a longer text without a warning


def _iter_sheets(file: InputFile, data_only: bool) -> Iterator[tuple[str, list[Any]]]:
    """Yield the title and the rows of cells of each visible sheet."""
    openpyxl = import_reader("openpyxl", "excel", f"{file.path} is an Excel spreadsheet")
    with file.open_seekable() as stream, warnings.catch_warnings(action="ignore"):  # about styles
        try:
            book = openpyxl.load_workbook(stream, read_only=True, data_only=data_only)
            for sheet in book.worksheets:
                sheet.reset_dimensions()  # some programs store a wrong size
                if sheet.sheet_state == "visible":
                    yield sheet.title, list(sheet.iter_rows())
        except Exception as error:  # openpyxl has no exception type for a corrupt file
            raise SumbenchError(
                f"{file.path}: not readable as a spreadsheet ({format_exception(error)}): "
                "save it as CSV."
            ) from None


def _get_text(file: InputFile, cell: Any, stored_cell: Any) -> str:
    """`stored_cell` has the computed value, where `cell` is a formula."""
    value = stored_cell.value
    # openpyxl and pandas write any text that starts with = as a formula without a value.
    if cell.data_type == "f" and value is None and stored_cell.data_type == "n":
        value = cell.value
        if not isinstance(value, str) or re.match(r"=([A-Z.]+\(|\$?[A-Z]+\$?\d)", value):
            raise SumbenchError(
                f"{file.path}, row {cell.row}: a formula has no stored value: open and save the "
                "file in a spreadsheet program."
            )
    text = "" if value is None else str(value)
    if len(text) == _MAX_CELL_LENGTH:
        raise SumbenchError(
            f"{file.path}, row {cell.row}: Excel has truncated a cell at {_MAX_CELL_LENGTH:,} "
            "characters: export the original data as JSON Lines or CSV."
        )
    return re.sub("_x(000[9AD]|005F)_", lambda escape: chr(int(escape[1], 16)), text)


def read_excel(file: InputFile) -> RowStream:
    if sum(member.file_size for member in file.members) > file.max_bytes:
        raise limits.build_expansion_error(file.path)
    cells = dict(_iter_sheets(file, data_only=False))
    has_formulas = any(c.data_type == "f" for rows in cells.values() for row in rows for c in row)
    stored_cells = dict(_iter_sheets(file, data_only=True)) if has_formulas else cells
    sheets = {
        title: [
            [_get_text(file, *pair) for pair in zip(*row_pair, strict=True)]
            for row_pair in zip(rows, stored_cells[title], strict=True)
        ]
        for title, rows in cells.items()
    }
    titles = [title for title, rows in sheets.items() if any(map(any, rows))]
    titles = [
        title for title in titles if any(map(count_known_names, sheets[title][:HEADER_SEARCH_ROWS]))
    ] or titles
    if len(titles) != 1:
        raise SumbenchError(
            f"{file.path}: the spreadsheet has {len(titles)} sheets with rows "
            f"({format_item_list(titles) or 'none'}): save one sheet as its own file."
        )
    rows = sheets[titles[0]]
    width = max(map(len, rows))
    grid = enumerate((row + [""] * (width - len(row)) if any(row) else [] for row in rows), 1)
    stream = RowStream(str(file.path), f"Excel sheet {titles[0]!r}", ())
    return convert_grid(stream, *split_header(file, grid))
