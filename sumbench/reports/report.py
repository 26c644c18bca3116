"""`Run.report`: the results of one run, with methods that export and display them."""

from typing import Any

from sumbench.reports.aggregation import aggregate_run
from sumbench.reports.merging import MergedRuns
from sumbench.reports.model import DatasetResults
from sumbench.reports.renderers.exports import render_csv
from sumbench.reports.schema import encode_results, format_json
from sumbench.reports.tables.rows import build_system_rows
from sumbench.reports.tables.view import View
from sumbench.storage.reader import StoredRun
lazy from sumbench.reports.renderers.notebook import render_notebook


class Report(DatasetResults):
    def rows(self) -> list[dict[str, Any]]:
        """Return the rows of report.csv, which `pandas.DataFrame` accepts."""
        return build_system_rows(self)

    def to_dict(self) -> dict[str, Any]:
        return encode_results(self)

    def to_json(self) -> str:
        return format_json(self.to_dict())

    def to_csv(self) -> str:
        return render_csv(View([self]))

    def _repr_html_(self) -> str:
        return render_notebook(View([self]))


def build_report(run: StoredRun) -> Report:
    first_errors = MergedRuns([run], run.record).read_first_errors()
    return Report(**vars(aggregate_run(run.record, run.read_measures(), first_errors=first_errors)))
