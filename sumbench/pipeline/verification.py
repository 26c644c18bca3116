"""Verifies saved work before it is reused.

User code can read any file or variable, so an equal fingerprint does not prove that it is
unchanged. It is run again on a few saved examples, and must reproduce what was saved.
"""

import io
import logging
import math
from bisect import bisect_left
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from sumbench.errors import SumbenchError
from sumbench.metrics.metric import Metric
from sumbench.pipeline.chunk_worker import ChunkWorker, ExampleTask
from sumbench.pipeline.executor import Executor
from sumbench.pipeline.generation_stage import GenerationStage
from sumbench.pipeline.run_config import RunConfig
from sumbench.storage import layout
from sumbench.storage.integrity import build_corruption_error
from sumbench.storage.jsonl import DetailsRow, IndexedRows, SummaryRow
from sumbench.storage.reader import StoredRun
from sumbench.storage.value_blocks import GENERAL, Columns, read_value_blocks
from sumbench.storage.writer import NEW_DIRECTORY_ADVICE, EncodedChunk, RunWriter
from sumbench.systems.system import Output
from sumbench.utils.execution import Execution

_METRIC_TOLERANCE = 1e-6


@dataclass(frozen=True)
class ScoredWork:
    """The examples that a finished or unfinished directory has scored."""

    corpus_indices: Sequence[int]  # of each saved example
    values_by_metric: dict[str, Columns]
    # By metric key: the corpus prefix that its own stage has scored. None if the run is finished.
    stage_counts: Mapping[str, int] | None = None

    @classmethod
    def from_finished_run(cls, config: RunConfig, run: StoredRun) -> ScoredWork:
        measures = run.read_measures()
        values = {GENERAL: {name: measures[name] for name in ("failed", "words")}}
        for metric in run.record.metrics:
            values[metric.prefix + metric.name] = {
                name.removeprefix(metric.prefix): measures[name] for name in metric.measures
            }
        return cls(_list_kept_indices(config.corpus.ids, run.record.skipped_ids), values)

    @classmethod
    def from_checkpoints(cls, config: RunConfig, writer: RunWriter, stage: str) -> ScoredWork:
        ids = config.corpus.ids[: writer.completed_counts[stage]]
        indices = _list_kept_indices(ids, writer.skipped_ids)
        values = writer.read_values(len(indices), len(config.rows)) if indices else {}
        return cls(indices, values, writer.completed_counts)

    def count_examples(self, metric: Metric) -> int:
        """Count the saved examples that a metric with its own stage has scored."""
        if self.stage_counts is None:
            return len(self.corpus_indices)
        return bisect_left(self.corpus_indices, self.stage_counts.get(metric.key, 0))


def _list_kept_indices(example_ids: Sequence[str], skipped_ids: Sequence[str]) -> list[int]:
    skipped = set(skipped_ids)
    return [index for index, example_id in enumerate(example_ids) if example_id not in skipped]


@dataclass(frozen=True)
class _Probe:
    """A saved result of user code, and a function that computes it again."""

    name: str
    saved: Any
    recompute: Callable[[], Any]
    is_equal: Callable[[Any, Any], bool]


def _select_probe_indices(lengths: Sequence[float]) -> list[int]:
    """Return the first, the longest and the last of the candidates: those that are not NaN."""
    candidates = [index for index, length in enumerate(lengths) if not math.isnan(length)]
    if not candidates:
        return []
    longest = max(candidates[1:-1] or candidates, key=lengths.__getitem__)
    return sorted({candidates[0], longest, candidates[-1]})


class Verifier:
    """`is_complete` says that the directory is finished, and has no failures to retry."""

    def __init__(
        self, config: RunConfig, executor: Executor, directory: Path, is_complete: bool
    ) -> None:
        self._config, self._executor = config, executor
        self._directory, self._is_complete = directory, is_complete

    def verify(self, stages: Sequence[GenerationStage], work: ScoredWork) -> list[str]:
        """Reject the directory if anything has changed. Return notes on what cannot be verified.

        Code that is not deterministic cannot be verified. Its remaining work may continue, but a
        complete result is not presented as current.
        """
        for name, change in self._detect_server_changes(stages, work):
            if change:
                raise self._build_error(f"{name} has changed ({change})")
        notes = []
        for probe in self._build_probes(stages, work):
            logging.getLogger("sumbench").info("verifying %s on a few saved examples", probe.name)
            if probe.is_equal(probe.saved, recomputed := probe.recompute()):
                continue
            if probe.is_equal(recomputed, probe.recompute()):
                raise self._build_error(
                    f"{probe.name} no longer reproduces the saved results, so its code or "
                    "something that it reads has changed"
                )
            if self._is_complete:
                raise self._build_error(
                    f"{probe.name} is not deterministic, so the saved results cannot be verified "
                    f"(sumbench report {self._directory} shows them)"
                )
            notes.append(
                f"{probe.name} is not deterministic, so its results from before the resume were "
                "not verified."
            )
        return notes

    def _detect_server_changes(
        self, stages: Sequence[GenerationStage], work: ScoredWork
    ) -> Iterator[tuple[str, str | None]]:
        timeout = self._executor.timeout
        for stage in stages:
            if outputs := [output for output in stage.log.outputs.values() if not output.error]:
                yield stage.system.name, stage.system.detect_change(outputs, timeout)
        for metric in self._config.metrics:
            is_remote = metric.execution is Execution.THREADS and metric.has_details
            if is_remote and (count := work.count_examples(metric)):
                path = self._directory / layout.get_details_file_name(metric.name)
                rows = IndexedRows(path, DetailsRow, count).read_rows(range(count))
                details = (entry for (row,) in rows for entry in row.entries)
                yield f"the metric {metric.name}", metric.detect_change(details, timeout)

    def _build_error(self, cause: str) -> SumbenchError:
        return SumbenchError(
            f"{self._directory} cannot be reused: {cause}: {NEW_DIRECTORY_ADVICE}."
        )

    def _build_probes(
        self, stages: Sequence[GenerationStage], work: ScoredWork
    ) -> Iterator[_Probe]:
        for stage in stages:
            yield from self._build_generation_probes(stage, work)
        if work.corpus_indices:
            for index, system in enumerate(self._config.systems):
                if system.is_extractive and system.is_user_code:
                    yield from self._build_method_probes(index, work)
            for metric in self._config.metrics:
                if metric.is_user_code:
                    yield from self._build_metric_probes(metric, work)

    def _build_generation_probes(
        self, stage: GenerationStage, work: ScoredWork
    ) -> Iterator[_Probe]:
        logged = [stage.get_logged_outputs(example_id) for example_id in self._config.corpus.ids]
        is_finished = work.stage_counts is None
        if is_finished and not all(all(logged[index]) for index in work.corpus_indices):
            raise build_corruption_error(stage.log.path, "it lacks outputs of the finished run")
        if not stage.system.is_user_code:
            return
        successes = [[each for each in outputs if each and not each.error] for outputs in logged]
        lengths = [len(outputs[-1].text) if outputs else math.nan for outputs in successes]
        if indices := _select_probe_indices(lengths):
            saved = [output for index in indices for output in logged[index]]
            yield self._build_output_probe(
                stage.system.name, saved, partial(stage.regenerate, indices)
            )

    def _build_output_probe(
        self, name: str, saved: Sequence[Output | None], regenerate: Callable[[], Sequence[Output]]
    ) -> _Probe:
        """Compare the sentences of the outputs that were saved without an error."""

        def recompute() -> list[list[str] | None]:
            pairs = zip(saved, regenerate(), strict=True)
            outputs = [new for old, new in pairs if old and not old.error]
            errors = [output.error for output in outputs if output.error]
            # Intermittent failures must not prevent the retry of earlier ones.
            if errors and (self._is_complete or len(errors) == len(outputs)):
                raise self._build_error(
                    f"{name} now fails on an example that it had completed ({errors[0]}), so "
                    "the saved results cannot be verified until that is fixed"
                )
            return [None if output.error else output.sentences for output in outputs]

        sentences = [each.sentences for each in saved if each and not each.error]
        return _Probe(name, sentences, recompute, _are_sentences_equal)

    def _build_method_probes(self, system_index: int, work: ScoredWork) -> Iterator[_Probe]:
        system, rows = self._config.systems[system_index], self._config.row_slices[system_index]
        general = work.values_by_metric[GENERAL]
        has_failed = general["failed"][:, rows].all(axis=1)
        lengths = np.where(has_failed, math.nan, general["words"][:, rows].max(axis=1))
        if not (tasks := self._read_tasks(work, _select_probe_indices(lengths.tolist()))):
            return
        saved = [output for task in tasks for output in task.outputs[system_index] or ()]
        tasks = [
            task._replace(
                outputs=[None if i == system_index else o for i, o in enumerate(task.outputs)]
            )
            for task in tasks
        ]

        def regenerate() -> list[Output]:
            decoder = msgspec.json.Decoder(SummaryRow)
            return [
                row.to_output()
                for chunk in self._run_worker(tasks, methods={system_index: system}, metrics=[])
                for row in decoder.decode_lines(chunk.contents[layout.SUMMARIES])[rows]
            ]

        yield self._build_output_probe(system.name, saved, regenerate)

    def _build_metric_probes(self, metric: Metric, work: ScoredWork) -> Iterator[_Probe]:
        values = work.values_by_metric.get(metric.key, {})
        lengths = work.values_by_metric[GENERAL]["words"].max(axis=1)
        if values:
            is_blank = np.isnan(np.stack(list(values.values()))).all(axis=(0, 2))
            lengths = lengths if is_blank.all() else np.where(is_blank, math.nan, lengths)
        indices = _select_probe_indices(lengths.tolist())
        tasks = self._read_tasks(work, indices)

        def recompute() -> Columns:
            chunks = self._run_worker(tasks, methods={}, metrics=[metric])
            blocks = io.BytesIO(b"".join(chunk.contents[layout.VALUES] for chunk in chunks))
            return read_value_blocks(blocks, len(tasks), len(self._config.rows))[metric.key]

        saved = {name: column[indices] for name, column in values.items()}
        yield _Probe(f"the metric {metric.name}", saved, recompute, _are_values_equal)

    def _read_tasks(self, work: ScoredWork, saved_indices: Sequence[int]) -> list[ExampleTask]:
        """Return the saved examples at `saved_indices`, each with all its saved outputs."""
        config, path = self._config, self._directory / layout.SUMMARIES
        summaries = IndexedRows(path, SummaryRow, len(work.corpus_indices), len(config.rows))
        return [
            ExampleTask(
                config.corpus[work.corpus_indices[index]],
                [[row.to_output() for row in rows[part]] for part in config.row_slices],
            )
            for index, rows in zip(saved_indices, summaries.read_rows(saved_indices), strict=True)
        ]

    def _run_worker(self, tasks: Sequence[ExampleTask], **changes: Any) -> list[EncodedChunk]:
        """Return one chunk for each task."""
        worker = ChunkWorker.from_config(self._config, self._executor.timeout, self._directory)
        chunks = iter([[task] for task in tasks])
        results = self._executor.map_chunks(replace(worker, **changes), chunks, len(tasks))
        with closing(results):
            return list(results)


def _are_sentences_equal(
    first: Sequence[list[str] | None], second: Sequence[list[str] | None]
) -> bool:
    """None stands for a failed output, which is not compared."""
    return all(None in pair or pair[0] == pair[1] for pair in zip(first, second, strict=True))


def _are_values_equal(first: Columns, second: Columns) -> bool:
    """A missing column equals one that is all NaN."""
    return all(
        np.allclose(
            first.get(name, math.nan), second.get(name, math.nan), _METRIC_TOLERANCE, 0, True
        )
        for name in first | second
    )
