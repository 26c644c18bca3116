"""The work on one chunk of examples: extractive methods, model-free metrics, and encoding."""

import contextlib
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
from msgspec import UNSET
lazy from threadpoolctl import ThreadpoolController

from sumbench.datasets.example import Example, select_short_fields
from sumbench.datasets.preparer import Preparer
from sumbench.metrics.metric import Metric, Summarized
from sumbench.pipeline import general_measures
from sumbench.pipeline.activity import Activity
from sumbench.pipeline.generation import generate_outputs
from sumbench.pipeline.random_baseline import compute_draw_count, draw_random_texts
from sumbench.pipeline.run_config import RunConfig
from sumbench.pipeline.scoring import (
    RandomTexts,
    attach_baseline_texts,
    extract_summaries,
    score_batch,
)
from sumbench.settings import Budget
from sumbench.storage import layout
from sumbench.storage.jsonl import (
    DetailsRow,
    RandomRow,
    ReferenceRow,
    SourceRow,
    SummaryRow,
    encode_rows,
)
from sumbench.storage.schema import SystemRecord
from sumbench.storage.value_blocks import GENERAL, encode_value_block
from sumbench.storage.writer import EncodedChunk
from sumbench.systems.system import Output, System
from sumbench.text.extraction import extract_summary
from sumbench.text.tokenization.words import count_words
from sumbench.utils.execution import Execution
from sumbench.utils.secrets import mask_secrets
lazy from sumbench.systems.origins import find_origins


class ExampleTask(NamedTuple):
    """An example and its existing outputs. A method runs where its entry is None or has failed."""

    example: Example
    outputs: Sequence[list[Output] | None]  # for each system
    draws: Sequence[str] = ()  # an earlier run's random texts, used if the source is not loaded

    @property
    def id(self) -> str:
        return self.example.id


@cache
def _get_thread_controller(_method_specs: tuple[str, ...]) -> Any:
    """The cache is keyed by the methods, because each may load another BLAS library."""
    return ThreadpoolController()


@dataclass(frozen=True)
class ChunkWorker:
    """The part of a `RunConfig` that a worker process needs, without the corpus."""

    preparer: Preparer | None  # None if there are no sources
    methods: Mapping[int, System]  # by system index; those with matched budgets are last
    matched_indices: Collection[int]
    match_target_index: int | None
    budgets: Sequence[Budget]
    timeout: float | None
    metrics: Sequence[Metric]
    rows: Sequence[SystemRecord]
    requested_budgets: Sequence[Budget | None]  # of the generative rows, which may exceed them
    baseline_indices: Sequence[int | None]
    draw_count: int
    keep_repeats: bool
    keep_markers: bool
    saves_sources: bool
    directory: Path

    @classmethod
    def from_config(cls, config: RunConfig, timeout: float | None, directory: Path) -> Self:
        methods = [(index, each) for index, each in enumerate(config.systems) if each.is_extractive]
        requested_budgets: list[Budget | None] = [None] * len(config.rows)
        for system, rows in zip(config.systems, config.row_slices, strict=True):
            if not system.is_extractive and system.execution is not Execution.STORED:
                requested_budgets[rows] = config.budgets
        has_sources = config.corpus.has_sources
        has_margin = any(metric.random_draws for metric in config.metrics)
        return cls(
            preparer=config.preparer if has_sources else None,
            methods=dict(sorted(methods, key=lambda item: config.is_matched(item[1]))),
            matched_indices={index for index, system in methods if config.is_matched(system)},
            match_target_index=config.match_target_index,
            budgets=config.budgets,
            timeout=timeout,
            metrics=[each for each in config.metrics if each.execution is Execution.PROCESSES],
            rows=config.rows,
            requested_budgets=requested_budgets,
            baseline_indices=config.baseline_indices,
            draw_count=compute_draw_count(len(config.corpus)) if has_margin else 0,
            keep_repeats=config.keep_repeats,
            keep_markers=config.keep_markers,
            saves_sources=has_sources and not (config.source and config.source.load_arguments),
            directory=directory.absolute(),
        )

    @property
    def systems(self) -> Collection[System]:
        return self.methods.values()

    @property
    def runs_user_code(self) -> bool:
        components: list[System | Metric] = [*self.systems, *self.metrics]
        return any(component.is_user_code for component in components)

    def __call__(
        self, tasks: Sequence[ExampleTask], crashed_systems: Collection[str] = ()
    ) -> EncodedChunk:
        task_count, skipped_ids = len(tasks), []
        user_metrics = " or ".join(metric.name for metric in self.metrics if metric.is_user_code)
        with self._start(crashed_systems), Activity(self.directory) as activity:
            if self.preparer is None:
                batch = [Summarized(t.example, [*chain(*t.outputs)]) for t in tasks]  # type: ignore[arg-type]
            else:
                prepared_tasks = []
                for task in tasks:
                    if self.preparer.is_skipped(example := self.preparer(task.example)):
                        skipped_ids.append(example.id)
                    else:
                        prepared_tasks.append((task, example))
                tasks = [task for task, _ in prepared_tasks]
                batch = self._generate(prepared_tasks, crashed_systems, activity)
            if not batch:
                return EncodedChunk(task_count, {}, skipped_ids)
            activity.begin(user_metrics, f"{batch[0].id} or one soon after it")
            summaries = self._build_summary_rows(batch)
            contents = {layout.SUMMARIES: encode_rows(summaries), **self._score(batch, tasks)}
        failures = [(row.system, row.id, row.error) for row in summaries if row.error]
        method_names = {system.name for system in self.systems}
        method_failure_count = sum(name in method_names for name, _, _ in failures)
        return EncodedChunk(task_count, contents, skipped_ids, failures, method_failure_count)

    def _start(self, crashed_systems: Collection[str]) -> contextlib.AbstractContextManager[Any]:
        systems = [system for system in self.systems if system.name not in crashed_systems]
        for system in systems:
            system.start()
        for metric in self.metrics:
            metric.start()
        if not systems:
            return contextlib.nullcontext()
        # One thread: the matrices are small, and sums must not depend on the number of cores.
        controller = _get_thread_controller(tuple(system.spec for system in systems))
        return controller.limit(limits=1, user_api="blas")

    def _generate(
        self,
        prepared_tasks: Sequence[tuple[ExampleTask, Example]],
        crashed_systems: Collection[str],
        activity: Activity,
    ) -> list[Summarized]:
        """Return an output for each example and row.

        Each method processes the whole chunk in turn, which keeps its code in the CPU's caches.
        """
        results = [
            (example, [[_resolve_origins(o, example) for o in each or ()] for each in task.outputs])
            for task, example in prepared_tasks
        ]
        for index, system in self.methods.items():
            for example, by_system in results:
                previous = by_system[index]
                if previous and not any(output.error for output in previous):
                    continue
                activity.begin(system.name, example.id)
                budgets = self.budgets
                if self.match_target_index is not None and index in self.matched_indices:
                    budgets = self._match_budgets(by_system[self.match_target_index])
                outputs = generate_outputs(system, example, budgets, self.timeout, crashed_systems)
                if previous:
                    pairs = zip(previous, outputs, strict=True)
                    outputs = [new if old.error else old for old, new in pairs]
                by_system[index] = outputs
        return [Summarized(example, [*chain(*by_system)]) for example, by_system in results]

    def _match_budgets(self, target_outputs: Sequence[Output]) -> list[Budget]:
        """Where the target's output is empty, the run's own budget applies."""
        lengths = count_words([extract_summary(output.text) for output in target_outputs]).tolist()
        return [
            Budget("words", length) if length else self.budgets[index]
            for index, length in enumerate(lengths)
        ]

    def _build_summary_rows(self, batch: Sequence[Summarized]) -> list[SummaryRow]:
        return [
            SummaryRow(
                example.id,
                row.name,
                row.budget,
                output.sentences,
                output.origins,
                mask_secrets(output.error) if output.error else UNSET,
            )
            for example, outputs in batch
            for row, output in zip(self.rows, outputs)  # noqa: B905 (`strict` doubles the cost)
        ]

    def _score(self, batch: list[Summarized], tasks: Sequence[ExampleTask]) -> dict[str, bytes]:
        """Return the bytes to append to each file but the summaries."""
        extracted = batch
        if not self.keep_markers:
            splits_lines = any(metric.reads_sentences for metric in self.metrics)
            extracted = [extract_summaries(item, splits_lines) for item in batch]
        raw_outputs = [output for item in batch for output in item.outputs]
        outputs = [output for item in extracted for output in item.outputs]
        word_counts = count_words([output.text for output in outputs]).reshape(len(batch), -1)
        general_values = {
            "words": word_counts.ravel().astype(np.float64),
            "over_budget": general_measures.measure_over_budget(
                extracted, word_counts, self.requested_budgets
            ),
            "model_tokens": general_measures.detect_model_tokens(
                raw_outputs, None if self.keep_markers else outputs
            ),
            **general_measures.measure_outputs(outputs),
            **general_measures.measure_examples(extracted),
        }
        random = self._draw_random_texts(batch, tasks, word_counts.tolist())
        contents = {
            layout.REFERENCES: encode_rows([_build_reference_row(item.example) for item in batch]),
            layout.RANDOM: encode_rows(
                [
                    RandomRow(item.id, draws[0], list(draws[1:]))
                    for item, draws in zip(batch, random.draws, strict=True)
                ]
                if random
                else []
            ),
            layout.VALUES: encode_value_block(GENERAL, general_values, word_counts.size),
        }
        if self.saves_sources:
            contents[layout.SOURCES] = encode_rows([_build_source_row(t.example) for t in tasks])
        for metric in self.metrics:
            encoded = score_and_encode(metric, extracted, self.baseline_indices, random)
            for name, content in encoded.items():
                contents[name] = contents.get(name, b"") + content
        return contents

    def _draw_random_texts(
        self, batch: list[Summarized], tasks: Sequence[ExampleTask], word_counts: list[list[int]]
    ) -> RandomTexts | None:
        draws: list[Sequence[str]]
        if self.preparer is None:
            draws = [task.draws for task in tasks]
        else:
            draws = [
                draw_random_texts(
                    item.example.prepared(), max(counts), self.draw_count, self.keep_repeats
                )
                for item, counts in zip(batch, word_counts, strict=True)
            ]
        return RandomTexts(draws, word_counts) if draws[0] else None


def score_and_encode(
    metric: Metric,
    batch: Sequence[Summarized],
    baseline_indices: Sequence[int | None],
    random: RandomTexts | None = None,
) -> dict[str, bytes]:
    """Return the bytes that the metric's scores append to each file."""
    if "baseline" in metric.needs:
        batch = [attach_baseline_texts(item, baseline_indices) for item in batch]
    values, details = score_batch(metric, batch, random)
    row_count = len(batch[0].outputs)
    contents = {layout.VALUES: encode_value_block(metric.key, values, row_count * len(batch))}
    if details is not None:
        contents[layout.get_details_file_name(metric.name)] = encode_rows(
            DetailsRow(item.id, list(details[index * row_count : (index + 1) * row_count]))
            for index, item in enumerate(batch)
        )
    return contents


def _resolve_origins(output: Output, example: Example) -> Output:
    """Find the origins of a text, unless it has ones that fit this splitting of the source."""
    cluster = example.prepared()
    if output.origins is not None:
        sentence_counts = dict(enumerate(np.bincount(cluster.articles).tolist()))
        if all(sentence_counts.get(article) == count for article, _, count in output.origins):
            return output
    return output._replace(origins=find_origins(extract_summary(output.text), cluster))


def _build_reference_row(example: Example) -> ReferenceRow:
    if not example.fields:
        return ReferenceRow(example.id, example.references)
    return ReferenceRow(example.id, example.references, select_short_fields(example.fields))


def _build_source_row(example: Example) -> SourceRow:
    return SourceRow(example.id, example.title, example.articles, dict(example.fields))
