"""The result of `correlate`, and its tables in each format."""

from dataclasses import dataclass
from itertools import groupby

from sumbench.reports.renderers.latex import typeset_latex
from sumbench.reports.renderers.notebook import typeset_notebook
from sumbench.reports.renderers.text import typeset_markdown, typeset_table
from sumbench.reports.schema import format_json
from sumbench.reports.statistics.correlation import Correlation
from sumbench.reports.tables.grid import MISSING_CELL, Cell, Grid, Heading
from sumbench.settings import FORMATS, validate_choice
from sumbench.utils.arrays import Floats
from sumbench.utils.escaping import format_csv
from sumbench.version import __version__

# The keys of a correlation in JSON and CSV.
_STORED_KEYS = (
    "metric", "human", "level", "n", "pearson", "spearman", "kendall", "low", "high",
    "pearson_low", "pearson_high", "kendall_low", "kendall_high",
)  # fmt: skip
_TYPESETTERS = {
    "table": typeset_table,
    "markdown": typeset_markdown,
    "latex": typeset_latex,
    "html": typeset_notebook,
}
_HTML_PAGE = '<!doctype html>\n<meta charset="utf-8">\n<title>Agreement with ratings</title>\n{}\n'
# By level: the end of the table's title, and the heading of its count.
_LEVEL_LABELS = {
    "pooled": ("over all summaries", "Summaries"),
    "example": ("within each example, averaged", "Examples"),
    "system": ("over the systems' means", "Systems"),
}
_INTERVAL_NOTE = "Brackets hold 95% bootstrap intervals."
_UNDEFINED_NOTE = "No correlation is defined where the scores or the ratings are all equal."


def _build_cell(value: float | None, low: float | None, high: float | None) -> Cell:
    if value is None:
        return MISSING_CELL
    interval = "" if low is None else f" [{low:z.2f}, {high:z.2f}]"
    return Cell(f"{value:z.3f}{interval}", value)


def _build_row(correlation: Correlation) -> list[Cell]:
    return [
        Cell(correlation.metric),
        _build_cell(correlation.pearson, correlation.pearson_low, correlation.pearson_high),
        _build_cell(correlation.spearman, correlation.low, correlation.high),
        _build_cell(correlation.kendall, correlation.kendall_low, correlation.kendall_high),
        Cell(str(correlation.n), correlation.n),
    ]


@dataclass(frozen=True, eq=False, repr=False)
class Agreement:
    """The correlations, and the per-summary `scores` and `ratings` that they come from."""

    correlations: list[Correlation]
    scores: dict[str, Floats]
    ratings: dict[str, Floats]
    signature_parts: dict[str, str]
    notes: list[str]

    @property
    def signature(self) -> str:
        parts = self.signature_parts | {"version": __version__}
        return "|".join(f"{key}:{value}" for key, value in parts.items())

    def _build_grids(self) -> list[Grid]:
        grids = []
        for (human, level), group in groupby(self.correlations, lambda row: (row.human, row.level)):
            scope, count_label = _LEVEL_LABELS[level]
            header = [Heading("Metric", is_text=True)]
            header += map(Heading, ("Pearson", "Spearman", "Kendall", count_label))
            rows = sorted(group, key=lambda row: 2 if row.spearman is None else -row.spearman)
            title = f"Agreement with {human}, {scope}"
            grids.append(Grid(f"{human} {level}", title, header, list(map(_build_row, rows))))
        return [*grids[:-1], grids[-1]._replace(signatures=(self.signature,))] if grids else []

    def _build_notes(self) -> list[str]:
        if any(correlation.spearman is None for correlation in self.correlations):
            return [_INTERVAL_NOTE, _UNDEFINED_NOTE, *self.notes]
        return [_INTERVAL_NOTE, *self.notes]

    def render(self, format: str = "table") -> str:
        validate_choice("--format", format, FORMATS)
        rows = [{key: getattr(row, key) for key in _STORED_KEYS} for row in self.correlations]
        if format == "json":
            return format_json(
                {"signature": self.signature, "notes": self.notes, "correlations": rows}
            )
        if format == "csv":
            header = [*_STORED_KEYS, "signature"]
            return format_csv([header, *([*row.values(), self.signature] for row in rows)])
        text = _TYPESETTERS[format](self._build_grids(), self._build_notes())
        return _HTML_PAGE.format(text) if format == "html" else text

    def __repr__(self) -> str:
        return self.render()

    def _repr_html_(self) -> str:
        return typeset_notebook(self._build_grids(), self._build_notes())
