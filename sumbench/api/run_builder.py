"""Builds the `RunConfig` of each data set, for `run` and `score` alike."""

import re
from collections.abc import Iterator, Mapping, Sequence
from copy import deepcopy, replace
from dataclasses import asdict
from pathlib import Path
from typing import Any

from sumbench.api.command_line import format_command
from sumbench.api.corpus_settings import (
    log_load_report,
    resolve_corpus_language,
    resolve_preparation,
)
from sumbench.api.results import Run
from sumbench.api.run_execution import execute_runs
from sumbench.datasets import Corpus, LoadedCorpus
from sumbench.errors import SumbenchError
from sumbench.io.options import Reading
from sumbench.metrics.metric import Metric
from sumbench.metrics.registry import MetricChoice, find_metrics
from sumbench.metrics.rouge.metric import build_rouge_metrics
from sumbench.pipeline.executor import Executor
from sumbench.pipeline.run_config import Provenance, RunConfig, validate_name
from sumbench.pipeline.saved_run import SavedRun, build_saved_metrics
from sumbench.settings import Budget, PathLike, Preparation, validate_count
from sumbench.storage.schema import MetricRecord, RunSettings, SourceRecord
from sumbench.systems.system import System
from sumbench.text.cleaning.markers import replace_sentence_markers
from sumbench.text.language import Language
from sumbench.text.language_detection import resolve_language
from sumbench.utils.secrets import mask_secrets, register_option_secrets
lazy from sumbench.api.report import validate_view_options

# Scored by default where ROUGE cannot be: on data with sources but no references.
_REFERENCE_FREE_METRIC = "content"
_READING_KEYS_STORED_IF_SET = ("extract", "input_format", "header")


class RunBuilder:
    """The constructor validates every shared argument that does not depend on the data."""

    def __init__(
        self,
        metric_choices: Sequence[MetricChoice],
        executor: Executor,
        *,
        reading: Reading,
        language: str | None,
        seed: int | None,
        cache: bool,
        out: PathLike | None,
        view_options: Mapping[str, Any] | None,
    ) -> None:
        validate_count("--seed", seed, min_value=0)
        if out is not None and Path(out).exists() and not Path(out).is_dir():
            raise SumbenchError(f"{out} is a file: pass a directory as --out.")
        resolve_language(language or "auto", [])
        for choice in metric_choices:
            if isinstance(choice, str):
                register_option_secrets(choice)
        self.metrics = find_metrics(metric_choices)
        self._metric_specs = record_specs(metric_choices, self.metrics)
        self._executor, self._reading, self._cache = executor, reading, cache
        self._out, self._view_options = out, view_options or {}
        self._runs: list[tuple[RunConfig, Provenance]] = []

    def add_run(
        self,
        settings: RunSettings,
        loaded: LoadedCorpus,
        systems: Sequence[System],
        *,
        language: str,
        preparation: Preparation,
        keep_repeats: bool,
        source: SourceRecord | None,
        budgets: Sequence[Budget] = (),
    ) -> None:
        """Resolve the settings that depend on the data, and add the run on one data set."""
        corpus = loaded.corpus
        resolved_language = resolve_corpus_language(corpus, language)
        preparation = resolve_preparation(preparation, corpus, resolved_language)
        if corpus.has_sources:
            source = source or SourceRecord({}, corpus.checksum, preparation)
            source = replace(source, preparation=preparation)
        reading = {
            name: value
            for name, value in asdict(self._reading).items()
            if value is not None or name not in _READING_KEYS_STORED_IF_SET
        }
        settings = replace(settings, metric=self._metric_specs, reading=reading)
        config = RunConfig(
            corpus=corpus,
            systems=systems,
            metrics=self._configure_metrics(settings, corpus, systems, resolved_language),
            language=resolved_language,
            source=source,
            preparation=preparation,
            budgets=budgets,
            keep_markers=settings.scoring.keep_markers,
            baseline=settings.baseline or None,
            seed=int(settings.seed),
            match_length=settings.match_length or None,
            keep_repeats=keep_repeats,
            reading=self._reading,
        )
        resolved_settings = replace(
            settings,
            language=resolved_language.key,
            preparation=settings.preparation and preparation,
        )
        load_report = log_load_report(loaded, resolved_language)
        provenance = Provenance(resolved_settings, format_command(settings), load_report)
        self._runs.append((config, provenance))

    def _configure_metrics(
        self, settings: RunSettings, corpus: Corpus, systems: Sequence[System], language: Language
    ) -> list[Metric]:
        """Return ROUGE, then the requested metrics, then those that saved runs already have."""
        metrics, scoring = deepcopy(self.metrics), settings.scoring
        requested_names = {re.split("[:,]", metric.spec.lower())[0] for metric in metrics}
        requested_names |= {metric.name for metric in metrics}
        is_reference_free = corpus.has_sources and not corpus.has_references
        if is_reference_free and _REFERENCE_FREE_METRIC not in requested_names:
            metrics = [*metrics, *find_metrics([_REFERENCE_FREE_METRIC])]
        for metric in metrics:
            metric.uses_cache, metric.timeout = self._cache, self._executor.timeout
            metric.configure(language.code, _iterate_references(corpus, scoring.keep_markers))
        metrics = [*build_rouge_metrics(scoring, language.key, corpus.has_references), *metrics]
        records = [system.run.record for system in systems if isinstance(system, SavedRun)]
        reads_same_texts = all(
            (not settings.ref or record.data.sha256 == corpus.checksum)
            and record.settings.scoring.keep_markers == scoring.keep_markers
            and record.settings.language == language.key
            for record in records
        )
        return [*metrics, *(build_saved_metrics(systems, metrics) if reads_same_texts else [])]

    def execute(self, progress: bool) -> Run | list[Run]:
        """Return the finished run, or a list of them for several data sets."""
        if any(self._view_options.values()):
            configs = [config for config, _ in self._runs]
            metrics = [metric for config in configs for metric in _list_column_providers(config)]
            validate_view_options(metrics, [each.corpus for each in configs], **self._view_options)
        runs = execute_runs(self._runs, self._executor, self._out, progress)
        return runs[0] if len(runs) == 1 else runs


def _list_column_providers(config: RunConfig) -> list[Metric | MetricRecord]:
    """Only a user's metric may have columns that it has not declared."""
    metrics = [metric for metric in config.metrics if metric.columns or metric.is_user_code]
    return [*metrics, *(each for saved in config.saved_runs for each in saved.run.record.metrics)]


def _iterate_references(corpus: Corpus, keep_markers: bool) -> Iterator[list[str]]:
    for references in corpus.references:
        yield references if keep_markers else [*map(replace_sentence_markers, references)]


def list_used_fields(components: Sequence[System | Metric]) -> list[str]:
    """Return the row fields that prompts and metrics name, which cannot have another role."""
    return [name for component in components for name in component.used_fields or ()]


def record_specs(choices: Sequence[Any], resolved: Sequence[System | Metric]) -> list[str | None]:
    """Return the specs as the run's settings store them. None stands for in-memory functions."""
    if any(map(callable, choices)):
        return [None]
    return [mask_secrets(each.spec) for each in resolved]


def resolve_system_name(flag: str, name: str | None, names: Sequence[str]) -> str | None:
    """Accept a system's label, or a part of it that is unique: its type, model or function."""
    if name and name not in names:
        name = mask_secrets(name)
    if name not in names:
        matches = {label for label in names if name in re.split("[:,]|model=", label)}
        name = matches.pop() if len(matches) == 1 else name
    validate_name(flag, name, names)
    return name
