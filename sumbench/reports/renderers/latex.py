"""The report as LaTeX tables that fit the full width of a two-column page."""

import math
import re
import unicodedata
from collections.abc import Iterator, Sequence
from itertools import batched

from sumbench.reports.tables.grid import Cell, Grid
from sumbench.reports.tables.notes import build_caveats, build_legend
from sumbench.reports.tables.published import build_published_grid, list_published_scores
from sumbench.reports.tables.scores import (
    build_overview_grid,
    build_score_grids,
    build_slice_grids,
)
from sumbench.reports.tables.view import View
from sumbench.utils.escaping import escape_control_characters

_PREAMBLE_COMMENT = r"% Needs \usepackage{booktabs,graphicx}"
# Scales a table down to the line width, and never up.
_SHRINK_TO_FIT = r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%"
# A larger table is split, so that it fits a page with its caption and stays legible.
_MAX_LINE_COUNT = 30
_MAX_VALUE_COLUMN_COUNT = 12  # a column with intervals counts as one and a half
_MAX_LABEL_LENGTH = 36  # a longer label wraps

_MARK_COMMANDS = {
    "*": "*", "▽": r"\nabla", "†": r"\dagger", "‡": r"\ddagger", "≠": r"\neq", "§": r"\S",
}  # fmt: skip
_ESCAPES = {
    **{character: "\\" + character for character in "&%$#_{}"},
    **{character: f"{{{character}}}" for character in "[]*`"},  # would continue the last `\\`
    **{mark: f"${command}$" for mark, command in _MARK_COMMANDS.items() if mark != "*"},
    "\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}",
    "|": r"\textbar{}", "<": r"\textless{}", ">": r"\textgreater{}", '"': r"\texttt{\char34}",
    "±": r"$\pm$", "↓": r"$\downarrow$", "×": r"$\times$", "–": r"\textendash{}",
    "—": r"\textemdash{}", "’": "'", "ß": r"\ss{}", "ø": r"\o{}", "Ø": r"\O{}", "ł": r"\l{}",
    "Ł": r"\L{}", "æ": r"\ae{}", "œ": r"\oe{}", "ı": r"\i{}",
}  # fmt: skip
_ACCENT_COMMANDS = {
    "\u0300": "`", "\u0301": "'", "\u0302": "^", "\u0303": "~", "\u0306": "u", "\u0307": ".",
    "\u0308": '"', "\u030a": "r", "\u030b": "H", "\u030c": "v", "\u0327": "c",
}  # fmt: skip
# A long label may break after a separator, or inside a long run of letters.
_SEGMENT_PATTERN = re.compile(r"[^:,/=_-]{1,12}[:,/=_-]?|.", re.DOTALL)


def _escape_character(character: str) -> str:
    if character in _ESCAPES or character.isascii():
        return _ESCAPES.get(character, character)
    base, *accents = list(unicodedata.normalize("NFD", character))
    if base.isascii() and base.isalpha() and len(accents) == 1 and accents[0] in _ACCENT_COMMANDS:
        return f"\\{_ACCENT_COMMANDS[accents[0]]}{{{base}}}"
    return f"{{[}}U+{ord(character):04X}{{]}}"  # pdfLaTeX fails on a character without a font


def _escape_latex(text: str) -> str:
    normalized = unicodedata.normalize("NFC", escape_control_characters(text))
    return re.sub("-(?=-)", "-{}", "".join(map(_escape_character, normalized)))


def _format_label(text: str) -> str:
    if len(text) <= _MAX_LABEL_LENGTH:
        return _escape_latex(text)
    segments = r"\allowbreak{}".join(map(_escape_latex, _SEGMENT_PATTERN.findall(text)))
    return rf"\parbox[t]{{{_MAX_LABEL_LENGTH // 2}em}}{{\raggedright {segments}\strut}}"


def _format_number(cell: Cell) -> str:
    if cell.value is None:
        return "--"
    text = re.sub("^-", "$-$", _escape_latex(cell.text))
    if cell.is_best:
        text = rf"\textbf{{{text}}}"
    mark = f"^{{{''.join(map(_MARK_COMMANDS.__getitem__, cell.mark))}}}" if cell.mark else ""
    if cell.half_width:
        return rf"{text}${mark}_{{\pm\mathrm{{{cell.half_width}}}}}$"
    return rf"{text}\rlap{{${mark}$}}" if mark else text  # \rlap keeps the digits aligned


def _format_group_header(grid: Grid) -> list[str]:
    titles, rules = [], []
    for title, indices in grid.list_groups():
        titles.append(rf"\multicolumn{{{len(indices)}}}{{c}}{{{_escape_latex(title)}}}")
        if title:
            rules.append(rf"\cmidrule(lr){{{indices[0] + 1}-{indices[-1] + 1}}}")
    return [" & ".join(titles) + r" \\", " ".join(rules)] if rules else []


def _format_tabular(grid: Grid) -> list[str]:
    def format_row(cells: Sequence[Cell]) -> str:
        texts = (
            _format_label(cell.text) if heading.is_text else _format_number(cell)
            for heading, cell in zip(grid.header, cells, strict=True)
        )
        return " & ".join(texts) + r" \\"

    alignments = "".join("l" if heading.is_text else "r" for heading in grid.header)
    return [
        rf"\begin{{tabular}}{{{alignments}}}",
        r"\toprule",
        *_format_group_header(grid),
        " & ".join(_escape_latex(heading.label) for heading in grid.header) + r" \\",
        r"\midrule",
        *map(format_row, grid.rows),
        r"\bottomrule",
        r"\end{tabular}",
    ]


def _split_columns(grid: Grid) -> list[Grid]:
    """Split a wide grid evenly, between data sets where it has several."""
    blocks: list[list[int]] = []
    for title, indices in grid.list_groups():
        indices = [index for index in indices if index >= grid.label_column_count]
        if title and len(indices) <= _MAX_VALUE_COLUMN_COUNT:
            blocks.append(indices)
        else:
            blocks += [[index] for index in indices]
    has_intervals = any(cell.half_width for row in grid.rows for cell in row)
    width = sum(map(len, blocks)) * (1.5 if has_intervals else 1)
    part_count = math.ceil(width / _MAX_VALUE_COLUMN_COUNT)
    if part_count <= 1:
        return [grid]
    return [
        grid.select_columns([index for block in part for index in block])
        for part in batched(blocks, math.ceil(len(blocks) / part_count), strict=False)
    ]


def _split_rows(grid: Grid) -> Iterator[Grid]:
    rows: list[list[Cell]] = []
    line_count = 0
    for row in grid.rows:
        height = math.ceil(max(len(cell.text) for cell in row) / _MAX_LABEL_LENGTH)
        if rows and line_count + height > _MAX_LINE_COUNT:
            yield grid._replace(rows=rows)
            rows, line_count = [], 0
        rows.append(row)
        line_count += height
    yield grid._replace(rows=rows)


def _format_floats(grid: Grid, notes: Sequence[str]) -> list[str]:
    lines = [f"% Signature: {escape_control_characters(text)}" for text in grid.signatures]
    title = grid.title.replace(" x ", " × ")
    parts = (part for columns in _split_columns(grid) for part in _split_rows(columns))
    for index, part in enumerate(parts):
        caption = f"{title} (continued)." if index else " ".join([f"{title}.", *notes])
        lines += [r"\begin{table*}[tp]", r"\centering\small\setlength{\tabcolsep}{4pt}"]
        lines += [_SHRINK_TO_FIT, "\n".join(_format_tabular(part)) + "}"]
        lines.append(rf"\caption{{{_escape_latex(caption)}}}")
        if index == 0:
            lines.append(rf"\label{{tab:{'-'.join(re.findall('[A-Za-z0-9]+', grid.key))}}}")
        lines += [r"\end{table*}", ""]
    return lines


def typeset_latex(grids: Sequence[Grid], notes: Sequence[str]) -> str:
    lines = (line for grid in grids for line in _format_floats(grid, notes))
    return "\n".join([_PREAMBLE_COMMENT, *lines])


def render_latex(view: View) -> str:
    """Render the score tables. Their captions explain the marks; errors become comments."""
    grids = [build_overview_grid(view)] if view.has_multiple_datasets else []
    for results in view.datasets:
        score_grids = build_score_grids(view, results, with_details=False)
        grids += score_grids[1:] if view.has_multiple_datasets else score_grids
    grids += [grid for results in view.datasets for grid in build_slice_grids(view, results)]
    caveats = build_caveats(view, with_errors=False, with_cache=False)
    comments = [line for results in view.datasets for line in results.read]
    comments += [line for line in build_caveats(view) if line not in caveats]
    lines = [_PREAMBLE_COMMENT, *(f"% {escape_control_characters(line)}" for line in comments)]
    for grid in grids:
        lines += _format_floats(grid, [*build_legend(view, [grid], with_bold=True), *caveats])
    for scores in list_published_scores(view):
        lines += _format_floats(build_published_grid(scores), [])
    return "\n".join(lines)
