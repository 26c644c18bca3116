"""A finished run, as the Python API returns it."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from sumbench.metrics.metric import Summarized
from sumbench.reports.report import Report, build_report
from sumbench.reports.tables.rows import build_example_rows
from sumbench.settings import PathLike
from sumbench.storage.measures import Measures
from sumbench.storage.reader import StoredRun, open_run
from sumbench.utils.argument_types import validate_argument_types


@dataclass(frozen=True, repr=False)
class Run:
    """A finished run on one data set. A notebook displays it as its table."""

    stored: StoredRun

    @property
    def folder(self) -> Path:
        return self.stored.directory

    @cached_property
    def report(self) -> Report:
        return build_report(self.stored)

    def ids(self) -> list[str]:
        return [example.id for example in self.stored.read_examples()]

    def cases(self, only: Collection[int] | None = None) -> Iterator[Summarized]:
        """Yield each example, or those at the indices `only`, with an output for each system."""
        return self.stored.read_outputs(only)

    def measures(self) -> Measures:
        """Return all per-example numbers: `measures()["standard/rouge1_f"][example, system]`."""
        return self.stored.read_measures()

    def scores(self) -> list[dict[str, Any]]:
        """Return a row for each example and system, for `pandas.DataFrame`."""
        return build_example_rows(self.stored)

    def table(self) -> list[dict[str, Any]]:
        """Return a row for each system, budget and protocol, for `pandas.DataFrame`."""
        return self.report.rows()

    def __repr__(self) -> str:
        return f"Run({str(self.folder)!r})"

    def _repr_html_(self) -> str:
        return self.report._repr_html_()


@validate_argument_types
def load_run(folder: PathLike | None = None) -> Run:
    """Open a finished run, by default the latest under ./runs."""
    return Run(open_run(folder))
