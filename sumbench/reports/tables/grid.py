"""A table as headings and cells with their meaning, so that each format only typesets it."""

from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

from sumbench.reports.model import Verdict
from sumbench.reports.tables.columns import Direction, TableColumn

VERDICT_MARKS: dict[Verdict, str] = {
    "better": "*",
    "worse": "▽",
    "length": "†",
    "shorter": "‡",
    "different": "≠",
}
OPTIMIZED_MARK = "§"


class Cell(NamedTuple):
    text: str
    value: float | None = None  # in the units shown, as `interval` is
    interval: tuple[float, float] | None = None
    half_width: str = ""  # of the interval, if it is to be shown
    is_best: bool = False
    verdict: Verdict | None = None  # against the baseline
    is_optimized: bool = False  # the row's method optimizes this column's estimate

    @property
    def mark(self) -> str:
        verdict_mark = VERDICT_MARKS[self.verdict] if self.verdict else ""
        return verdict_mark + OPTIMIZED_MARK if self.is_optimized else verdict_mark


MISSING_CELL = Cell("-")


class Heading(NamedTuple):
    label: str
    description: str = ""
    is_text: bool = False  # else the column holds numbers
    group: str = ""  # the title of the data set that spans it
    column: TableColumn | None = None
    better: Direction = "neither"

    @classmethod
    def from_column(cls, column: TableColumn, group: str = "") -> Heading:
        is_reversed = column.score is not None and column.better == "lower"
        label = f"{column.label} ↓" if is_reversed else column.label
        return cls(label, column.description, group=group, column=column, better=column.better)


class Grid(NamedTuple):
    key: str  # identifies it within a report, such as "xsum/test by articles"
    title: str
    header: list[Heading]
    rows: list[list[Cell]]
    signatures: tuple[str, ...] = ()

    @property
    def label_column_count(self) -> int:
        """The number of leading columns that identify a row."""
        indices = (index for index, heading in enumerate(self.header) if not heading.is_text)
        return next(indices, len(self.header))

    def list_groups(self) -> list[tuple[str, list[int]]]:
        """Return each run of columns with one `Heading.group`: its title and column indices."""
        runs = groupby(range(len(self.header)), lambda index: self.header[index].group)
        return [(title, list(indices)) for title, indices in runs]

    def select_columns(self, indices: Sequence[int]) -> Grid:
        """Return a grid with the label columns and the columns at `indices`."""
        selected = [*range(self.label_column_count), *indices]
        rows = [[row[index] for index in selected] for row in self.rows]
        return self._replace(header=[self.header[index] for index in selected], rows=rows)
