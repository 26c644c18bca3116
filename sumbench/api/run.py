"""`sumbench run`."""

from collections.abc import Mapping, Sequence
from copy import replace
from typing import Any

from msgspec import UNSET

from sumbench.api.inputs import Input, format_inputs, list_inputs, list_paths_or_data, name_outputs
from sumbench.api.run_builder import RunBuilder, list_used_fields, record_specs, resolve_system_name
from sumbench.api.run_execution import mask_error_secrets
from sumbench.datasets import LoadedCorpus, join_outputs, load_corpus
from sumbench.errors import SumbenchError
from sumbench.io.options import Reading
from sumbench.metrics.registry import MetricChoice
from sumbench.pipeline.executor import Executor
from sumbench.settings import (
    DEFAULT_DATA,
    Amounts,
    Budget,
    PathLike,
    Preparation,
    Scoring,
    as_list,
    parse_budgets,
)
from sumbench.storage.schema import RunSettings, SourceRecord
from sumbench.systems.precomputed import ExternalSummaries
from sumbench.systems.registry import Algo, find_systems, validate_distinct_names
from sumbench.systems.system import System
from sumbench.text.language_detection import resolve_language
from sumbench.text.segmentation.splitters import resolve_splitter
from sumbench.utils.argument_types import validate_argument_types


@mask_error_secrets()
@validate_argument_types
def run(
    algo: Algo | Sequence[Algo] = (),
    *,
    data: Input = DEFAULT_DATA,
    ref: Input = (),
    split: str | None = None,
    release: str | None = None,
    limit: int | None = None,
    sample: int | None = None,
    outputs: Input = (),
    common_ids: bool = False,
    metric: MetricChoice | Sequence[MetricChoice] = (),
    max_sentences: Amounts = None,
    max_words: Amounts = None,
    max_ratio: Amounts = None,
    match_length: str | None = None,
    keep_repeats: bool = False,
    language: str = "auto",
    reading: Reading = Reading(),
    preparation: Preparation = Preparation(),
    scoring: Scoring = Scoring(),
    baseline: str | None = None,
    seed: int = 0,
    jobs: int | None = None,
    scheduler: str | None = None,
    timeout: float | None = None,
    cache: bool = True,
    out: PathLike | None = None,
    progress: bool = False,
    view_options: Mapping[str, Any] | None = None,
) -> Any:
    """Summarize a data set with each system, score the summaries and save a run directory.

    Arguments are named after the command's flags. A list of amounts sweeps the budget.
    `view_options` are the `by`, `columns` and `sort` of a later `report`, to validate before any
    work. Returns a `Run`, or a list of them for several data sets.
    """
    # Whatever can be rejected without the data is rejected before a download.
    budgets = parse_budgets(max_sentences, max_words, max_ratio)
    builder = RunBuilder(
        as_list(metric),
        Executor(jobs, scheduler, timeout),
        reading=reading,
        language=language,
        seed=seed,
        cache=cache,
        out=out,
        view_options=view_options,
    )
    resolve_splitter(preparation.splitter, resolve_language(language, []))
    systems = find_systems(as_list(algo))
    for system in systems:
        system.keep_repeats, system.uses_cache = keep_repeats, cache and system.uses_cache
    files, references, data_sets = name_outputs(outputs), list_paths_or_data(ref), list_inputs(data)
    if len(data_sets) != 1 and (references or files or not data_sets):
        raise SumbenchError("--ref and --outputs require one --data: run each data set separately.")
    reading.validate_files([*data_sets, *references, *files.values()])
    validate_distinct_names(names := [*(system.name for system in systems), *files])
    settings = RunSettings(
        ref=format_inputs(references),
        split=split,
        release=release,
        limit=limit,
        sample=UNSET if sample is None else sample,
        outputs=format_inputs([*files.values()]),
        common_ids=common_ids,
        match_length=resolve_system_name("--match-length", match_length, names),
        keep_repeats=keep_repeats,
        language=language,
        preparation=preparation,
        scoring=replace(scoring, breaks=scoring.breaks or "split"),
        baseline=resolve_system_name("--baseline", baseline, names),
        seed=seed,
    )
    is_matched_to_file = settings.match_length in files and all(s.is_extractive for s in systems)
    if is_matched_to_file and len(budgets) > 1:
        raise SumbenchError(
            f"--match-length={settings.match_length} cannot be combined with multiple budgets "
            f"(--max-{budgets[0].unit}={_format_amounts(budgets)})."
        )

    for data_set in data_sets:
        loaded = load_corpus(
            data_set,
            ref=references,
            split=split,
            release=release,
            limit=limit,
            sample=sample,
            seed=seed,
            common_ids=common_ids,
            used_fields=list_used_fields([*systems, *builder.metrics]),
            reading=reading,
            progress=progress,
        )
        source = SourceRecord(loaded.origin, loaded.corpus.checksum, preparation)
        external = []
        if files or reading.id_field:  # the join also rejects a key that no file has
            loaded, joined = join_outputs(loaded, files, reading=reading, common_ids=common_ids)
            external = [ExternalSummaries(name, loaded.corpus.ids, joined[name]) for name in files]
        run_budgets = budgets or [_get_default_budget(loaded, is_matched_to_file)]
        budget_flag: dict[str, Any] = {f"max_{run_budgets[0].unit}": _format_amounts(run_budgets)}
        run_systems = _drop_implicit_oracles(systems, as_list(algo), loaded)
        builder.add_run(
            replace(
                settings,
                algo=record_specs(as_list(algo), run_systems),
                data=format_inputs([data_set])[0],
                **budget_flag,
            ),
            loaded,
            [*run_systems, *external],
            language=language,
            preparation=preparation,
            keep_repeats=keep_repeats,
            source=source,
            budgets=run_budgets,
        )
    return builder.execute(progress)


def _drop_implicit_oracles(
    systems: Sequence[System], algos: Sequence[Algo], loaded: LoadedCorpus
) -> Sequence[System]:
    """Without references, the default methods and `all` exclude the methods that need them."""
    if loaded.corpus.has_references or (algos and "all" not in algos):
        return systems
    return [
        system
        for system in systems
        if not (system.reads_references and system.spec == system.method not in algos)
    ]


def _format_amounts(budgets: Sequence[Budget]) -> str:
    return ",".join(f"{budget.amount:.12g}" for budget in budgets)


def _get_default_budget(loaded: LoadedCorpus, is_matched_to_file: bool) -> Budget:
    if budget := loaded.compute_default_budget():
        return budget
    if is_matched_to_file:  # it applies only where that file has an empty summary
        return Budget("sentences", 6)
    raise SumbenchError(
        f"{loaded.corpus.name} has no references to derive a budget from: pass --ref or "
        "--reference-field, or a budget such as --max-words 100."
    )
