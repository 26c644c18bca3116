"""`sumbench check`."""

import math
from collections.abc import Iterator, Sequence
from pathlib import Path

from sumbench.api.results import Run
from sumbench.errors import SumbenchError
from sumbench.reports.gate import (
    find_failures,
    find_limit_violations,
    find_regressions,
    parse_limit,
)
from sumbench.reports.model import DatasetResults
from sumbench.reports.schema import read_results
from sumbench.reports.tables.view import View
from sumbench.settings import PathLike, as_list
from sumbench.storage import layout
from sumbench.storage.reader import open_runs
from sumbench.utils.argument_types import validate_argument_types


@validate_argument_types
def check(
    run: Run | PathLike | Sequence[Run | PathLike],
    *,
    floors: str | Sequence[str] = (),
    ceilings: str | Sequence[str] = (),
    against: Run | PathLike | None = None,
    tolerance: float = 0.0,
) -> list[str]:
    """Return every reason why `run` fails the gate. Limits are in the units of the table."""
    limits = [parse_limit("--min", text) for text in as_list(floors)]
    limits += [parse_limit("--max", text) for text in as_list(ceilings)]
    if not limits and against is None:
        raise SumbenchError(
            "there is nothing to check: pass --min SYSTEM:COLUMN=NUMBER, --max or --against FILE."
        )
    if not (math.isfinite(tolerance) and tolerance >= 0):
        raise SumbenchError(f"--tolerance is {tolerance:g}: expected a finite number of 0 or more.")
    view = View([results for value in as_list(run) for results in _load_results(value)])
    if not view.datasets:
        raise SumbenchError("there is nothing to check: `run` is empty.")
    violations = [
        view.prefix_dataset(results, violation)
        for results in view.datasets
        for violation in (*find_failures(results), *find_limit_violations(results, limits))
    ]
    if against is not None:
        violations += _compare_with_saved(view, _load_saved_results(against), tolerance)
    return list(dict.fromkeys(violations))


def _load_results(run: Run | PathLike) -> list[DatasetResults]:
    runs = [run] if isinstance(run, Run) else map(Run, open_runs(run))
    return [loaded.report for loaded in runs]


def _load_saved_results(against: Run | PathLike) -> list[DatasetResults]:
    """Of a run directory, read only report.json, so that a repository can keep just that file."""
    path = against.folder if isinstance(against, Run) else Path(against)
    if (path / layout.DATASETS).is_file():
        return _load_results(path)
    return read_results(path / layout.REPORT if path.is_dir() else path)


def _compare_with_saved(
    view: View, saved_datasets: Sequence[DatasetResults], tolerance: float
) -> Iterator[str]:
    for saved in saved_datasets:
        # On different data, the comparison fails and names the difference in the signatures.
        matches = [data for data in view.datasets if data.data_checksum == saved.data_checksum]
        matches = matches or [data for data in view.datasets if data.data_name == saved.data_name]
        if len(saved_datasets) == len(view.datasets) == 1:
            matches = list(view.datasets)
        if not matches:
            yield f"the data set {saved.data_name} is missing from the run"
        for results in matches:
            for regression in find_regressions(results, saved, tolerance):
                yield view.prefix_dataset(results, regression)
