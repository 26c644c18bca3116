"""`sumbench report`, and the validation of view options before a run."""

from collections.abc import Iterable, Sequence
from copy import replace
from pathlib import Path
from typing import Any, NamedTuple

from sumbench.api.results import Run
from sumbench.datasets import Corpus
from sumbench.datasets.example import FieldValue, select_short_fields
from sumbench.errors import build_unknown_name_error
from sumbench.metrics.metric import Metric
from sumbench.reports.aggregation import aggregate_run
from sumbench.reports.baseline import validate_baseline
from sumbench.reports.formats import FIGURE_FORMATS, REPORT_FORMATS
from sumbench.reports.measures import get_random_measure_name
from sumbench.reports.merging import MergedRuns, merge_runs
from sumbench.reports.model import DatasetResults
from sumbench.reports.renderers.exports import render_csv, render_json
from sumbench.reports.renderers.notebook import NotebookText
from sumbench.reports.renderers.text import render_markdown, render_table
from sumbench.reports.slicing import (
    SIZE_MEASURES,
    ExampleGroup,
    build_missing_field_error,
    group_examples,
    is_blank,
    read_field_values,
)
from sumbench.reports.tables.columns import GENERAL_COLUMNS, build_score_columns
from sumbench.reports.tables.ranking import sort_rows
from sumbench.reports.tables.view import View, validate_column_names
from sumbench.settings import PathLike, as_list, validate_choice
from sumbench.storage.reader import open_runs
from sumbench.storage.schema import MetricRecord
from sumbench.utils.argument_types import validate_argument_types
lazy from sumbench.reports.html.page import render_html
lazy from sumbench.reports.renderers.figure import render_figure
lazy from sumbench.reports.renderers.latex import render_latex

Runs = Run | PathLike | Sequence[Run | PathLike]
Names = str | Sequence[str] | None


class _RunArgument(NamedTuple):
    directory: Path  # as the user gave it: for a run on several data sets, the parent directory
    run: Run


@validate_argument_types
def report(
    runs: Runs | None = (),
    format: str = "table",
    *,
    baseline: str | None = None,
    published: bool = False,
    systems: Names = None,
    by: Names = None,
    columns: Names = None,
    sort: str | None = None,
    sources: bool = True,
) -> Any:
    """Render one or more runs, by default the latest: as text, or as bytes for a figure.

    Runs on the same data share a ranking. Different data sets are shown side by side.
    """
    validate_choice("--format", format, REPORT_FORMATS)
    arguments = _open_runs_by_dataset(runs)
    merged = [
        merge_runs([run.stored for _, run in group], [directory for directory, _ in group])
        for group in arguments
    ]
    selections = _select_rows(merged, as_list(systems or ()))
    # A table for a paper always says which differences are significant.
    baselines = _resolve_baselines(merged, selections, baseline, is_required=format == "latex")
    groups = _group_examples(merged, as_list(by or ()))
    datasets: list[DatasetResults] = []
    for index, rows in enumerate(selections):
        is_default = not systems and not by and baselines[index] == merged[index].record.baseline
        if is_default and len(arguments[index]) == 1:
            datasets.append(arguments[index][0].run.report)  # cached if the run has just finished
        elif rows:
            datasets.append(_aggregate_runs(merged[index], rows, baselines[index], groups[index]))
    view = View(datasets, _split_column_names(columns), sort, published)
    view.validate()
    shown_runs = [data for data, rows in zip(merged, selections, strict=True) if rows]
    return _render_view(sort_rows(view), format, shown_runs, sources)


def validate_view_options(
    metrics: Sequence[Metric | MetricRecord],
    corpora: Sequence[Corpus],
    *,
    by: Names = None,
    columns: Names = None,
    sort: str | None = None,
) -> None:
    """Reject `by`, `columns` and `sort` values that a run of `metrics` on `corpora` cannot have.

    A user's metric function names its columns only in its results, so it allows any column name.
    """
    # A saved run keeps the sizes and the random sentences of its sources.
    has_sources = any(corpus.has_sources for corpus in corpora) or any(
        isinstance(metric, MetricRecord) for metric in metrics
    )
    available = list(GENERAL_COLUMNS)
    for metric in metrics:
        for column in metric.columns:
            if isinstance(metric, MetricRecord):
                has_margin = get_random_measure_name(metric, column) in metric.measures
            else:
                has_margin = has_sources and metric.random_draws > 0
            margin_label = f"{column.label or column.name} vs random" if has_margin else None
            for table_column in build_score_columns(column, margin_label=margin_label):
                if table_column.part == "margin":
                    table_column = table_column._replace(aliases=("vs random",))
                available.append(table_column)
    if all(metric.columns for metric in metrics):
        validate_column_names(_split_column_names(columns), sort, available)
    for field in as_list(by or ()):
        if field == "reference-length":
            is_available = any(corpus.has_references for corpus in corpora)
        elif field in SIZE_MEASURES:
            is_available = has_sources
        else:
            rows = [list(map(select_short_fields, corpus.fields)) for corpus in corpora]
            _group_field_values(field, [[row.get(field) for row in own] for own in rows], rows)
            continue
        if not is_available:
            raise build_missing_field_error(field, ())


def _split_column_names(columns: Names) -> list[str]:
    names = (name.strip() for text in as_list(columns or ()) for name in text.split(","))
    return list(filter(None, names))


def _open_runs_by_dataset(runs: Runs | None) -> list[list[_RunArgument]]:
    """Return the runs on each data set, in the order given."""
    arguments = []
    for value in as_list(runs) or [None]:
        if isinstance(value, Run):
            arguments.append(_RunArgument(value.folder, value))
        else:
            arguments += [
                _RunArgument(Path(value or stored.directory), Run(stored))
                for stored in open_runs(value)
            ]
    by_checksum: dict[str, list[_RunArgument]] = {}
    for argument in arguments:
        checksum = argument.run.stored.record.signature.data_id.sha256
        by_checksum.setdefault(checksum, []).append(argument)
    return list(by_checksum.values())


def _select_rows(merged: Sequence[MergedRuns], texts: Sequence[str]) -> list[list[int]]:
    """Return the rows that `--systems` selects in each data set, in the order named."""
    if not texts:
        return [list(range(len(data.record.systems))) for data in merged]
    names = [name for text in texts for name in _split_system_names(text, merged)]
    return [
        list(dict.fromkeys(row for name in names for row in data.find_rows(name)))
        for data in merged
    ]


def _split_system_names(text: str, merged: Sequence[MergedRuns]) -> list[str]:
    """Split `text` at commas. A name may contain commas, so the longest known name wins."""
    names, segments = [], text.strip().rstrip(",").split(",")
    while segments:
        for count in range(len(segments), 0, -1):
            name = ",".join(segments[:count]).strip()
            if any(data.find_rows(name) for data in merged):
                break
        else:
            choices = (system.name for data in merged for system in data.record.systems)
            raise build_unknown_name_error("system in --systems", name, dict.fromkeys(choices))
        names.append(name)
        del segments[:count]
    return names


def _resolve_baselines(
    merged: Sequence[MergedRuns],
    selections: Sequence[Sequence[int]],
    requested: str | None,
    is_required: bool,
) -> list[str | None]:
    """Return each data set's baseline: `requested`, else its runs' own, else another set's."""
    if requested is not None:
        baselines = [data.resolve_name(requested) for data in merged]
        if not any(baselines):
            validate_baseline(requested, [row for data in merged for row in data.record.systems])
        return baselines
    candidates = [data.record.baseline for data in merged if data.record.baseline]
    if is_required:
        for data, rows in zip(merged, selections, strict=True):
            if not set(data.find_rows("lead")).isdisjoint(rows):
                candidates.append("lead")
        for data, rows in zip(merged, selections, strict=True):
            systems = (data.record.systems[row] for row in rows)
            candidates += [system.name for system in systems if not system.oracle]
    return [
        data.record.baseline or next(filter(None, map(data.resolve_name, candidates)), None)
        for data in merged
    ]


def _group_examples(
    merged: Sequence[MergedRuns], fields: Sequence[str]
) -> list[list[ExampleGroup]]:
    """Return each data set's example groups, for all `fields`."""
    groups: list[list[ExampleGroup]] = [[] for _ in merged]
    runs = [run for data in merged for run in data.runs]
    for field in dict.fromkeys(fields):
        values = [read_field_values(field, data.runs) for data in merged]
        rows = ((example.fields for example in run.read_examples()) for run in runs)
        for own, added in zip(groups, _group_field_values(field, values, rows), strict=True):
            own += added
    return groups


def _group_field_values(
    field: str,
    values: Sequence[Sequence[FieldValue]],
    field_names: Iterable[Iterable[Iterable[str]]],
) -> list[list[ExampleGroup]]:
    """Group each data set's `values`, of which one must be present.

    `field_names`, by data set and example, are read only for the error message.
    """
    if all(is_blank(value) for own in values for value in own):
        names = (name for rows in field_names for row in rows for name in row)
        raise build_missing_field_error(field, names)
    return [group_examples(field, own) for own in values]


def _aggregate_runs(
    data: MergedRuns, rows: Sequence[int], baseline: str | None, groups: Sequence[ExampleGroup]
) -> DatasetResults:
    results = aggregate_run(
        replace(data.record, baseline=baseline),
        data.read_measures(),
        groups=groups,
        rows=rows,
        first_errors=data.read_first_errors(),
    )
    if len(data.runs) == 1:
        return results
    seeds = {"seed": "+".join(dict.fromkeys(str(run.record.seed) for run in data.runs))}
    return replace(
        results,
        tables=[
            replace(table, signature_parts=table.signature_parts | seeds)
            for table in results.tables
        ],
        settings={"runs": [str(run.directory) for run in data.runs], "seed": data.record.seed},
    )


def _render_view(
    view: View, format: str, merged: Sequence[MergedRuns], with_sources: bool
) -> str | bytes:
    if format in FIGURE_FORMATS:
        return render_figure(view, format)
    if format == "html":
        return render_html(view, merged, with_sources)
    if format == "latex":
        return render_latex(view)
    if format == "json":
        return render_json(view)
    if format == "csv":
        return render_csv(view)
    text = NotebookText(render_markdown(view) if format == "markdown" else render_table(view))
    text.view = view
    return text
