"""The report as a figure for a paper, drawn with matplotlib (the `plots` extra).

Each panel shows one column on one data set or slice: every system's mean with its 95% interval,
or, for a sweep over budgets, the mean against the summaries' length.
"""

import io
import logging
import math
import textwrap
import warnings
from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

lazy from matplotlib.axes import Axes
lazy from matplotlib.figure import Figure

from sumbench.errors import SumbenchError, import_extra
from sumbench.reports.baseline import find_rows
from sumbench.reports.model import SystemResult
from sumbench.reports.tables.columns import WORDS, TableColumn
from sumbench.reports.tables.grid import Cell, Grid, Heading
from sumbench.reports.tables.labels import (
    format_slice_label,
    format_system_label,
    get_dataset_titles,
)
from sumbench.reports.tables.notes import build_legend
from sumbench.reports.tables.scores import build_value_cell
from sumbench.reports.tables.view import View
from sumbench.utils.escaping import escape_control_characters

MAX_PANEL_COUNT = 48
_MAX_PANELS_PER_ROW = 4
_MAX_LABEL_LENGTH = 44
# In inches: the text and column widths of an ACL paper, and the heights of the figure's parts.
_TEXT_WIDTH, _COLUMN_WIDTH = 6.3, 3.1
_LINE_HEIGHT, _AXIS_HEIGHT, _SWEEP_PANEL_HEIGHT = 0.17, 0.65, 2.3
_CHARACTER_WIDTH = 0.062
# Okabe and Ito's palette, which readers with a colour deficiency can tell apart.
_COLORS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
_MARKERS = "os^vDP<>Xp"
_GREY = "#666666"
_STYLE = {
    "font.size": 8,
    "axes.titlesize": 8,
    "figure.titlesize": 8,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "axes.formatter.useoffset": False,
    "grid.color": "#e4e4e4",
    "grid.linewidth": 0.6,
    "legend.frameon": False,
    "lines.linewidth": 1.1,
    "lines.markersize": 4,
    "savefig.dpi": 300,
    "text.parse_math": False,  # a system's name is text, dollar signs included
    "pdf.fonttype": 42,  # publishers reject Type 3 fonts
    "svg.fonttype": "none",
    "svg.hashsalt": "sumbench",
}
# Without a date, the same report gives the same bytes.
_DATE_KEYS = {"pdf": "CreationDate", "svg": "Date", "png": "Creation Time"}
_DESCRIPTION_KEYS = {"pdf": "Subject", "svg": "Description", "png": "Description"}


class _Point(NamedTuple):
    system: SystemResult
    cell: Cell
    value: float
    is_baseline: bool

    @property
    def errors(self) -> list[list[float]]:
        """The distances to the interval's bounds, as `errorbar` takes them."""
        low, high = self.cell.interval or (self.value, self.value)
        return [[max(0, self.value - low)], [max(0, high - self.value)]]


class _Panel(NamedTuple):
    title: str
    column: TableColumn
    points: list[_Point]

    @property
    def is_sweep(self) -> bool:
        return max(Counter(point.system.name for point in self.points).values()) > 1

    @property
    def axis_label(self) -> str:
        label = _shorten_label(self.column.label)
        if self.column.unit:
            label += f" ({self.column.unit.strip()})"
        return f"{label} (lower is better)" if self.column.better == "lower" else label


def render_figure(view: View, format: str) -> bytes:
    matplotlib = import_extra("matplotlib", "plots")
    buffer = io.BytesIO()
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", UserWarning)
        description = "\n".join(_build_description(view))
        metadata = {_DATE_KEYS[format]: None, _DESCRIPTION_KEYS[format]: description}
        draw_figure(view).savefig(buffer, format=format, metadata=metadata)
    if caught:  # such as a glyph that the font lacks, which is reported once per character
        logging.getLogger("sumbench").warning("matplotlib: %s", caught[0].message)
    return buffer.getvalue()


def draw_figure(view: View) -> Figure:
    panels = _build_panels(view)
    is_sweep = any(panel.is_sweep for panel in panels)
    labels = _build_labels(panels)
    label_width = _CHARACTER_WIDTH * max(map(len, labels.values()))
    columns_per_row = _choose_panels_per_row(panels)
    row_count = math.ceil(len(panels) / columns_per_row)
    is_narrow = columns_per_row == 1 and label_width < _COLUMN_WIDTH / 2
    width = _COLUMN_WIDTH if is_narrow else _TEXT_WIDTH
    legend_columns = max(1, min(len(labels), int(width / (label_width + 0.6))))
    if is_sweep:
        legend_height = _LINE_HEIGHT * math.ceil(len(labels) / legend_columns)
        height = row_count * _SWEEP_PANEL_HEIGHT + legend_height
    else:
        height = row_count * (_AXIS_HEIGHT + _LINE_HEIGHT * len(labels))
    figure = Figure(figsize=(width, height), layout="constrained")
    grid = figure.subplots(row_count, columns_per_row, squeeze=False, sharey=not is_sweep)
    titles = {panel.title for panel in panels}
    if len(titles) == 1:
        figure.suptitle(panels[0].title.replace("\n", " "))
    handles: dict[str, Any] = {}
    for axes, panel in zip(grid.flat, panels, strict=False):
        if len(titles) > 1:
            axes.set_title(panel.title)
        if is_sweep:
            handles |= _draw_sweep(axes, panel, list(labels))
        else:
            _draw_intervals(axes, panel, labels)
    for axes in grid.flat[len(panels) :]:
        axes.set_visible(False)
    if is_sweep:
        figure.legend(
            [handles[name] for name in labels],
            list(labels.values()),
            loc="outside lower center",
            ncols=legend_columns,
        )
    return figure


def _build_panels(view: View) -> list[_Panel]:
    """Return the panels, grouped by column if there are several data sets or slices."""
    panels = []
    for results, title in zip(view.datasets, get_dataset_titles(view), strict=True):
        subsets = [(title, results.examples, results.systems)]
        if results.slices:
            prefix = f"{title}, " if view.has_multiple_datasets else ""
            subsets = [
                (
                    f"{prefix}{subset.by}: {format_slice_label(subset)}",
                    subset.examples,
                    subset.systems,
                )
                for subset in results.slices
            ]
        baseline_rows = find_rows(results.baseline, results.systems)
        for column in _select_columns(view, view.select_columns(results.main_table)):
            for label, example_count, systems in subsets:
                cells = [build_value_cell(view, column, row, example_count) for row in systems]
                points = [
                    _Point(system, cell, cell.value, row in baseline_rows)
                    for row, (system, cell) in enumerate(zip(systems, cells, strict=True))
                    if cell.value is not None
                ]
                lines = textwrap.wrap(_shorten_label(label), 24)
                if points:
                    panels.append(
                        _Panel("\n".join([*lines, f"(n = {example_count:,})"]), column, points)
                    )
    if not panels:
        raise SumbenchError("no system has a value to plot: choose other --columns.")
    if len(panels) > MAX_PANEL_COUNT:
        raise SumbenchError(
            f"the figure would have {len(panels):,} panels, over the limit of {MAX_PANEL_COUNT}: "
            "choose fewer --columns, data sets or slices."
        )
    names = list(dict.fromkeys(panel.column.name for panel in panels))
    return sorted(panels, key=lambda panel: names.index(panel.column.name))


def _select_columns(view: View, columns: Sequence[TableColumn]) -> Sequence[TableColumn]:
    """By default, the scores with a better direction; else all scores; else the length."""
    if view.column_names:
        return columns
    scores = [column for column in columns if column.part == "mean"]
    return [column for column in scores if column.better != "neither"] or scores or [WORDS]


def _choose_panels_per_row(panels: Sequence[_Panel]) -> int:
    """Give each column its own row of panels if it has several, and fill the rows evenly."""
    count = max(Counter(panel.column.name for panel in panels).values())
    if count == 1:
        count = len(panels)
    return math.ceil(count / math.ceil(count / _MAX_PANELS_PER_ROW))


def _shorten_label(text: str) -> str:
    text = escape_control_characters(text)
    half = _MAX_LABEL_LENGTH // 2
    return text if len(text) <= _MAX_LABEL_LENGTH else f"{text[: half - 1]}…{text[-half:]}"


def _build_labels(panels: Sequence[_Panel]) -> dict[str, str]:
    """Return each system's label by its name, in the order of the rows."""
    labels: dict[str, str] = {}
    for system, _, _, is_baseline in (point for panel in panels for point in panel.points):
        if system.name not in labels or system.failed:
            suffix = format_system_label(system).removeprefix(system.name)
            if is_baseline:
                suffix += " [baseline]"
            labels[system.name] = _shorten_label(system.name) + suffix
    return labels


def _annotate_mark(axes: Axes, mark: str, x: float, y: float) -> None:
    if mark:
        axes.annotate(mark, (x, y), (2, 0), textcoords="offset points", va="center", fontsize=7)


def _draw_intervals(axes: Axes, panel: _Panel, labels: dict[str, str]) -> None:
    names = list(labels)
    for point in panel.points:
        y = names.index(point.system.name)
        color = _GREY if point.is_baseline else _COLORS[0]
        is_hollow = point.system.oracle or point.cell.is_optimized
        fill = "white" if is_hollow else color
        axes.errorbar(
            point.value, y, xerr=point.errors, fmt="o", color=color, mfc=fill, capsize=1.5
        )
        _annotate_mark(axes, point.cell.mark, point.value + point.errors[1][0], y)
        if point.is_baseline:
            axes.axvline(point.value, color=_GREY, linewidth=0.6, linestyle="--", zorder=1)
    axes.set_yticks(range(len(names)), list(labels.values()))
    axes.set_ylim(len(names) - 0.4, -0.6)
    axes.tick_params(axis="y", length=0)
    axes.locator_params(axis="x", nbins=4)
    axes.margins(x=0.14)
    axes.set_xlabel(panel.axis_label)
    axes.grid()


def _draw_sweep(axes: Axes, panel: _Panel, names: Sequence[str]) -> dict[str, Any]:
    """Draw a line for each system, and return the lines by system name."""
    lines = {}
    for index, name in enumerate(names):
        points = [point for point in panel.points if point.system.name == name]
        if not points:
            continue
        points.sort(key=lambda point: point.system.words)
        color = _COLORS[index % len(_COLORS)]
        is_hollow = points[0].system.oracle or points[0].cell.is_optimized
        (lines[name],) = axes.plot(
            [point.system.words for point in points],
            [point.value for point in points],
            color=color,
            marker=_MARKERS[index % len(_MARKERS)],
            mfc="white" if is_hollow else color,
            linestyle="--" if any(point.is_baseline for point in points) else "-",
        )
        for point in points:
            x, y = point.system.words, point.value
            axes.errorbar(x, y, point.errors, color=color, elinewidth=0.7, alpha=0.6, zorder=1.5)
    axes.locator_params(nbins=5)
    axes.set_xlabel("Mean length (words)")
    axes.set_ylabel(panel.axis_label)
    axes.grid()
    return lines


def _build_description(view: View) -> list[str]:
    """Return text for a caption, then the signatures."""
    panels = _build_panels(view)
    lines = ["Means with 95% bootstrap intervals."]
    if not any(panel.is_sweep for panel in panels):
        cells = [[point.cell._replace(half_width="")] for panel in panels for point in panel.points]
        lines += build_legend(view, [Grid("", "", [Heading("")], cells)])
    lines += [results.signature for results in view.datasets]
    return list(map(escape_control_characters, lines))
