"""The report as a terminal table and as Markdown."""

import re
import unicodedata
from collections.abc import Sequence

from sumbench.reports.tables.grid import Cell, Grid
from sumbench.reports.tables.notes import build_notes
from sumbench.reports.tables.scores import build_all_grids
from sumbench.reports.tables.view import View
from sumbench.utils.escaping import escape_control_characters

_MARKDOWN_SPECIAL_PATTERN = r"[\\`*_\[\]|~$#!@]|:(?=//)|(?<=www)\."
_COLUMN_SEPARATOR = "  "


def _measure_width(text: str) -> int:
    """Return the number of terminal cells that `text` occupies."""
    if text.isascii():
        return len(text)
    return sum(
        2 if unicodedata.east_asian_width(character) in "WF" else 1
        for character in text
        if unicodedata.category(character) != "Mn"
    )


def _pad_texts(texts: Sequence[str], align_left: bool, min_width: int = 0) -> list[str]:
    widths = list(map(_measure_width, texts))
    column_width = max(min_width, *widths)
    paddings = (" " * (column_width - width) for width in widths)
    pairs = zip(texts, paddings, strict=True)
    return [text + padding if align_left else padding + text for text, padding in pairs]


def _format_half_width(cell: Cell) -> str:
    return f"±{cell.half_width}" if cell.half_width else ""


def _format_terminal_column(grid: Grid, index: int, min_width: int = 0) -> list[str]:
    """Return the heading, its rule and the cells, with digits and marks aligned."""
    heading, cells = grid.header[index], [row[index] for row in grid.rows]
    texts = _pad_texts([escape_control_characters(cell.text) for cell in cells], heading.is_text)
    if any(cell.mark or cell.half_width for cell in cells):
        marks = _pad_texts([cell.mark for cell in cells], align_left=True, min_width=1)
        half_widths = _pad_texts(list(map(_format_half_width, cells)), align_left=True)
        texts = list(map("".join, zip(texts, marks, half_widths, strict=True)))
    label = escape_control_characters(heading.label)
    label, *texts = _pad_texts([label, *texts], heading.is_text, min_width)
    is_trailing_text = heading.is_text and 0 < index == len(grid.header) - 1
    return [label, "-" * _measure_width(label.rstrip() if is_trailing_text else label), *texts]


def _format_terminal_grid(grid: Grid) -> str:
    columns, group_titles = [], []
    for title, (first_index, *other_indices) in grid.list_groups():
        title = escape_control_characters(title)
        others = [_format_terminal_column(grid, index) for index in other_indices]
        others_width = sum(len(column[1]) + len(_COLUMN_SEPARATOR) for column in others)
        first = _format_terminal_column(grid, first_index, _measure_width(title) - others_width)
        group_titles += _pad_texts([title], align_left=True, min_width=others_width + len(first[1]))
        columns += [first, *others]
    rows = (group_titles, *zip(*columns, strict=True))
    lines = [
        escape_control_characters(grid.title),
        *(_COLUMN_SEPARATOR.join(cells).rstrip() for cells in rows),
        *map(escape_control_characters, grid.signatures),
    ]
    return "\n".join(filter(None, lines))


def typeset_table(grids: Sequence[Grid], notes: Sequence[str]) -> str:
    blocks = [*map(_format_terminal_grid, grids), "\n".join(map(escape_control_characters, notes))]
    return "\n\n".join(filter(None, blocks)) + "\n"


def render_table(view: View) -> str:
    grids = build_all_grids(view)
    return typeset_table(grids, build_notes(view, grids))


def _escape_markdown(text: str) -> str:
    text = re.sub(_MARKDOWN_SPECIAL_PATTERN, r"\\\g<0>", escape_control_characters(text))
    return text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")


def _format_markdown_cell(cell: Cell) -> str:
    text = f"**{cell.text}**" if cell.is_best else _escape_markdown(cell.text)
    return " ".join(filter(None, [text, _escape_markdown(cell.mark), _format_half_width(cell)]))


def _format_markdown_grid(grid: Grid) -> str:
    columns = []
    for index, heading in enumerate(grid.header):
        label = _escape_markdown(f"{heading.group} {heading.label}".strip())
        cells = [_format_markdown_cell(row[index]) for row in grid.rows]
        label, *cells = _pad_texts([label, *cells], heading.is_text, min_width=3)
        dashes = "-" * (_measure_width(label) - 1)
        columns.append([label, f":{dashes}" if heading.is_text else f"{dashes}:", *cells])
    return "\n".join(f"| {' | '.join(cells)} |" for cells in zip(*columns, strict=True))


def typeset_markdown(grids: Sequence[Grid], notes: Sequence[str]) -> str:
    blocks = []
    for grid in grids:
        blocks += [f"**{_escape_markdown(grid.title)}**", _format_markdown_grid(grid)]
        blocks += [
            f"`{escape_control_characters(signature).replace('`', '')}`"
            for signature in grid.signatures
        ]
    return "\n\n".join([*blocks, *map(_escape_markdown, notes)]) + "\n"


def render_markdown(view: View) -> str:
    grids = build_all_grids(view)
    load_report = [line for results in view.datasets for line in results.read]
    return typeset_markdown(grids, [*build_notes(view, grids, with_bold=True), *load_report])
