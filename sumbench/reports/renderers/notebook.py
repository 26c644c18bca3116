"""The report's tables as an HTML fragment, which a notebook displays in its own style."""

import html
from collections.abc import Sequence

from sumbench.reports.tables.grid import Cell, Grid, Heading
from sumbench.reports.tables.notes import build_notes
from sumbench.reports.tables.scores import build_all_grids
from sumbench.reports.tables.view import View
from sumbench.utils.escaping import escape_control_characters


class NotebookText(str):
    """A rendered report that a notebook displays as tables."""

    view: View

    def _repr_html_(self) -> str:
        return render_notebook(self.view)


def _escape_html(text: str) -> str:
    return html.escape(escape_control_characters(text))


def _format_element(tag: str, heading: Heading, content: str) -> str:
    return f'<{tag} style="text-align:{"left" if heading.is_text else "right"}">{content}</{tag}>'


def _format_cell(heading: Heading, cell: Cell) -> str:
    content = (f"<b>{cell.text}</b>" if cell.is_best else _escape_html(cell.text)) + cell.mark
    if cell.half_width:
        content += f" <small>±{cell.half_width}</small>"
    return _format_element("td", heading, content)


def _format_grid(grid: Grid) -> str:
    labels = (
        _format_element("th", heading, _escape_html(heading.label)) for heading in grid.header
    )
    head_rows = ["".join(labels)]
    if any(heading.group for heading in grid.header):
        titles = (
            f'<th colspan="{len(indices)}" style="text-align:center">{_escape_html(title)}</th>'
            for title, indices in grid.list_groups()
        )
        head_rows.insert(0, "".join(titles))
    body_rows = ["".join(map(_format_cell, grid.header, row, strict=True)) for row in grid.rows]
    return (
        f"<table><caption>{_escape_html(grid.title)}</caption>"
        f"<thead><tr>{'</tr><tr>'.join(head_rows)}</tr></thead>"
        f"<tbody><tr>{'</tr><tr>'.join(body_rows)}</tr></tbody></table>"
    )


def typeset_notebook(grids: Sequence[Grid], notes: Sequence[str]) -> str:
    signatures = dict.fromkeys(signature for grid in grids for signature in grid.signatures)
    footer = "<br>".join(map(_escape_html, [*notes, *signatures]))
    # The classes stop MathJax from parsing a name with dollar signs as a formula.
    return (
        '<div class="tex2jax_ignore mathjax_ignore">'
        f"{''.join(map(_format_grid, grids))}<p><small>{footer}</small></p></div>"
    )


def render_notebook(view: View) -> str:
    grids = build_all_grids(view)
    return typeset_notebook(grids, build_notes(view, grids, with_bold=True))
