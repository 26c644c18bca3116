"""`sumbench score`."""

from collections.abc import Mapping, Sequence
from copy import replace
from dataclasses import fields
from pathlib import Path
from typing import Any

from sumbench.api.inputs import Input, format_inputs, list_paths_or_data, name_outputs
from sumbench.api.run_builder import RunBuilder, list_used_fields, resolve_system_name
from sumbench.api.run_execution import mask_error_secrets
from sumbench.api.score_inputs import DataArguments, ScoreInputs, load_examples
from sumbench.datasets import JoinedOutput
from sumbench.errors import SumbenchError, build_unknown_name_error
from sumbench.io.options import Reading
from sumbench.metrics.registry import MetricChoice
from sumbench.pipeline.executor import Executor
from sumbench.pipeline.saved_run import SavedRun
from sumbench.settings import PathLike, Preparation, Scoring, as_list
from sumbench.storage.labels import build_unique_labels
from sumbench.storage.layout import is_run_directory
from sumbench.storage.reader import StoredRun, open_runs
from sumbench.storage.schema import RunSettings
from sumbench.storage.signature import validate_comparable
from sumbench.storage.sources import get_saved_preparation
from sumbench.systems.precomputed import ExternalSummaries
from sumbench.systems.system import System
from sumbench.utils.argument_types import validate_argument_types


@mask_error_secrets()
@validate_argument_types
def score(
    systems: Input = (),
    *,
    data: Input = None,
    ref: Input = (),
    split: str | None = None,
    release: str | None = None,
    common_ids: bool = False,
    metric: MetricChoice | Sequence[MetricChoice] = (),
    language: str | None = None,
    reading: Reading = Reading(),
    scoring: Scoring | Mapping[str, Any] | None = None,
    baseline: str | None = None,
    seed: int | None = None,
    jobs: int | None = None,
    timeout: float | None = None,
    cache: bool = True,
    out: PathLike | None = None,
    progress: bool = False,
    view_options: Mapping[str, Any] | None = None,
) -> Any:
    """Score run directories and external summaries into a new run; by default the latest run.

    Unset arguments are inherited from the first run among `systems`. As a mapping, `scoring`
    changes only the settings that it names. Returns a `Run`, or a list for several data sets.
    """
    builder = RunBuilder(
        as_list(metric),
        Executor(jobs, timeout=timeout),
        reading=reading,
        language=language,
        seed=seed,
        cache=cache,
        out=out,
        view_options=view_options,
    )
    references = list_paths_or_data(ref)
    used_fields = list_used_fields(builder.metrics)
    arguments = DataArguments(
        data, references, split, release, reading, common_ids, used_fields, progress
    )
    needs = {need for each in builder.metrics for need in each.needs}
    named_systems = name_outputs(systems)
    reading.validate_files([data, *references, *named_systems.values()])
    for inputs in _open_inputs(named_systems):
        runs = [each for each in inputs.values() if isinstance(each, StoredRun)]
        validate_comparable({str(run.directory): run.record.signature for run in runs})
        inherited = runs[0].record.settings if runs else RunSettings()
        resolved_scoring = _resolve_scoring(scoring, inherited.scoring)
        labels = _build_labels(inputs)
        row_names = [label for each in labels.values() for label in each]
        default_baseline = runs[0].record.baseline if len(runs) == 1 else None
        settings = RunSettings(
            systems=format_inputs([getattr(each, "directory", each) for each in inputs.values()]),
            data=format_inputs([] if data is None else [data]),
            ref=format_inputs(references),
            split=split,
            release=release,
            common_ids=common_ids,
            language=language or "auto",
            scoring=resolved_scoring,
            baseline=resolve_system_name("--baseline", baseline, row_names)
            or (default_baseline if default_baseline in row_names else None),
            seed=inherited.seed if seed is None else seed,
        )
        loaded, joined, source = load_examples(inputs, arguments, needs)
        builder.add_run(
            settings,
            loaded,
            [_build_system(inputs[n], labels[n], loaded.corpus.ids, joined[n]) for n in inputs],
            language=language or inherited.language,
            preparation=get_saved_preparation(runs[0]) if runs else Preparation(),
            keep_repeats=bool(runs) and runs[0].record.signature.get("repeats") == "kept",
            source=source,
        )
    return builder.execute(progress)


def _resolve_scoring(requested: Scoring | Mapping[str, Any] | None, inherited: Scoring) -> Scoring:
    if isinstance(requested, Scoring):
        return requested
    names = [field.name for field in fields(Scoring)]
    for name in requested or {}:
        if name not in names:
            raise build_unknown_name_error("key of scoring", name, names)
    return replace(inherited, **requested or {})


def _open_inputs(named: dict[str, Input]) -> list[ScoreInputs]:
    """Return the inputs of each run to create: several only for a run on several data sets."""
    if not named:
        return [{run.directory.name: run} for run in open_runs()]
    runs_by_name = {
        name: open_runs(source)
        for name, source in named.items()
        if isinstance(source, Path) and is_run_directory(source)
    }
    for runs in runs_by_name.values():
        if len(runs) > 1 and len(named) > 1:
            raise SumbenchError(
                f"{runs[0].directory.parent} contains several data sets: score it alone, or pass "
                f"one of its runs, such as {runs[0].directory}."
            )
        if len(runs) > 1:
            return [{run.directory.name: run} for run in runs]
    return [named | {name: run for name, (run,) in runs_by_name.items()}]


def _build_labels(inputs: ScoreInputs) -> dict[str, list[str]]:
    """Return the row labels of each input. A run's rows get a prefix where they would collide."""
    runs = {name: each for name, each in inputs.items() if isinstance(each, StoredRun)}
    file_names = [name for name in inputs if name not in runs]
    # A file has no budget that would distinguish it from a run's system of the same name.
    rows_by_input = [
        [(row.name, None if row.name in file_names else row.budget) for row in run.record.systems]
        for run in runs.values()
    ]
    rows_by_input.append([(name, None) for name in file_names])
    directories = [*(run.directory for run in runs.values()), Path()]
    labels = dict(zip(runs, build_unique_labels(rows_by_input, directories), strict=False))
    return {name: labels.get(name, [name]) for name in inputs}


def _build_system(
    source: StoredRun | Input, labels: list[str], example_ids: Sequence[str], joined: JoinedOutput
) -> System:
    if isinstance(source, StoredRun):
        return SavedRun(source, labels, example_ids, joined)
    return ExternalSummaries(labels[0], example_ids, joined)
