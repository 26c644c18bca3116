"""Executes the stages of one run: generation, the workers' chunks, and each model-based metric."""

import logging
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing
from itertools import batched, islice, repeat
from pathlib import Path

from sumbench.metrics.metric import Metric, Summarized
from sumbench.pipeline.activity import report_failure, show_progress
from sumbench.pipeline.chunk_worker import ChunkWorker, ExampleTask, score_and_encode
from sumbench.pipeline.executor import Executor, split_into_chunks
from sumbench.pipeline.finalization import finalize_run
from sumbench.pipeline.run_config import Provenance, RunConfig
from sumbench.pipeline.scoring import extract_summaries
from sumbench.storage import layout
from sumbench.storage.journal import JournalHeader
from sumbench.storage.jsonl import IndexedRows, SummaryRow
from sumbench.storage.reader import StoredRun, open_run
from sumbench.storage.writer import EncodedChunk, RunWriter
from sumbench.systems.system import System
from sumbench.utils.execution import Execution
lazy from sumbench.pipeline.generation_stage import GeneratedOutputs, GenerationStage
lazy from sumbench.pipeline.retry import reuse_method_outputs
lazy from sumbench.pipeline.verification import ScoredWork, Verifier

# Returns the contents of report.json and report.csv.
ReportRenderer = Callable[[StoredRun], tuple[bytes, bytes]]

_WORKER_STAGE = "workers"  # its name in the journal; a metric's stage is named by the metric's key
# Small enough to keep every worker busy, and large enough to amortize the cost of a chunk.
_MAX_OUTPUTS_PER_CHUNK, _MAX_SOURCES_PER_CHUNK = 1024, 128
_logger = logging.getLogger("sumbench")


class Runner:
    """Fills one run directory, from whatever state an earlier command left it in."""

    def __init__(
        self,
        config: RunConfig,
        provenance: Provenance,
        executor: Executor,
        directory: Path,
        progress: bool,
    ) -> None:
        self._config, self._provenance = config, provenance
        self._executor, self._progress = executor, progress
        header = JournalHeader(dict(config.identity), dict(config.generation_identity))
        self._writer = RunWriter(directory, header)
        self._staged_metrics = [
            metric
            for metric in config.metrics
            if metric.execution in (Execution.MODEL, Execution.THREADS)
        ]
        self._stages: dict[int, GenerationStage] = {}  # by system index
        self._generated: dict[int, GeneratedOutputs] = {}
        self._complete_run: StoredRun | None = None
        self._notes: list[str] = []

    def plan(self) -> None:
        """Reject a directory of another run, and log every request that will be sent."""
        config, writer = self._config, self._writer
        writer.validate_directory()
        for index, system in enumerate(config.systems):
            if not system.is_extractive and system.execution is not Execution.STORED:
                path = writer.directory / layout.get_generation_log_name(index)
                self._stages[index] = GenerationStage(config, system, path, self._executor)
        if writer.is_finished:
            run = self._open_finished_run()
            if not (self._has_failed_systems(run) or self._has_failed_metrics(run)):
                self._complete_run = run
                return
        for stage in self._stages.values():
            stage.plan_requests()
        for metric in self._staged_metrics:
            metric.plan_requests(len(config.corpus), len(config.rows))

    def execute(self, render_reports: ReportRenderer) -> None:
        config, writer = self._config, self._writer
        if self._complete_run:
            self._verify(ScoredWork.from_finished_run(config, self._complete_run), is_complete=True)
            _logger.info("resuming: %d examples done", len(config.corpus))
            return
        with writer.lock_directory():
            _logger.info("saving to %s", writer.directory)
            if writer.is_finished:
                previous = self._open_finished_run()
                self._verify(ScoredWork.from_finished_run(config, previous), is_complete=False)
                self._retry_failures(previous, self._generate(), render_reports)
                return
            writer.restore_checkpoints()
            if writer.restored_checkpoints or any(s.log.outputs for s in self._stages.values()):
                work = ScoredWork.from_checkpoints(config, writer, _WORKER_STAGE)
                self._verify(work, is_complete=False)
            checksum = self._generate()
            self._run_workers(writer, checksum, None)
            self._finish(writer, render_reports)
            # The checkpoints may contain failures from before the resume.
            if any(each.failure_count for each in writer.restored_checkpoints):
                self._retry_failures(self._open_finished_run(), checksum, render_reports)

    def _open_finished_run(self) -> StoredRun:
        run = open_run(self._writer.directory)
        for name in run.record.checksums:
            run.verify_file(name)
        return run

    def _has_failed_systems(self, run: StoredRun, only_methods: bool = False) -> bool:
        """Failures that came with precomputed outputs do not count, as they cannot be retried."""
        failed = run.read_measures()["failed"]
        return any(
            failed[:, rows].any()
            for system, rows in zip(self._config.systems, self._config.row_slices, strict=True)
            if (system.is_extractive if only_methods else system.execution is not Execution.STORED)
        )

    def _has_failed_metrics(self, run: StoredRun) -> bool:
        return any(metric.name in run.record.metric_failures for metric in self._staged_metrics)

    def _verify(self, work: ScoredWork, is_complete: bool) -> None:
        verifier = Verifier(self._config, self._executor, self._writer.directory, is_complete)
        self._notes = verifier.verify(list(self._stages.values()), work)

    def _generate(self) -> str:
        """Complete the generative systems one after another. Return their outputs' checksum."""
        for index, stage in self._stages.items():
            stage.generate_pending(self._progress)
            self._generated[index] = stage.collect_outputs()
        return ",".join(outputs.compute_checksum() for outputs in self._generated.values())

    def _retry_failures(
        self, previous: StoredRun, generation_checksum: str, render_reports: ReportRenderer
    ) -> None:
        """Replace the finished result `previous` only once a different one is complete."""
        has_failed_metrics = self._has_failed_metrics(previous)
        if not (
            has_failed_metrics
            or self._has_failed_systems(previous, only_methods=True)
            or generation_checksum != previous.record.settings.generation_checksum
        ):
            return
        with self._writer.stage_retry() as writer:
            self._run_workers(writer, generation_checksum, previous)
            previous_checksum = previous.record.checksums.get(layout.SUMMARIES)
            if has_failed_metrics or writer.get_checksum(layout.SUMMARIES) != previous_checksum:
                self._finish(writer, render_reports)

    def _run_workers(
        self, writer: RunWriter, generation_checksum: str, previous: StoredRun | None
    ) -> None:
        writer.start_appending(generation_checksum)
        if start := writer.completed_counts[_WORKER_STAGE]:
            _logger.info("resuming: %d examples done", start)
        worker = ChunkWorker.from_config(self._config, self._executor.timeout, writer.directory)
        tasks, task_count = self._build_tasks(start, previous), len(self._config.corpus) - start
        chunks = self._executor.map_chunks(worker, tasks, task_count)
        self._save_chunks(writer, _WORKER_STAGE, None, chunks)

    def _build_tasks(self, start: int, previous: StoredRun | None) -> Iterator[list[ExampleTask]]:
        config, corpus = self._config, self._config.corpus
        systems: dict[int, System] = dict(enumerate(config.systems)) | self._generated
        if previous:
            systems |= reuse_method_outputs(config, previous)
        chunk_size = _MAX_OUTPUTS_PER_CHUNK // len(config.rows)
        if corpus.has_sources:
            chunk_size = min(chunk_size // 4, _MAX_SOURCES_PER_CHUNK, len(corpus) // 16)
        draw_providers = [
            saved
            for saved in config.saved_runs
            if not corpus.has_sources and saved.has_random_draws
        ]
        for examples in split_into_chunks(islice(corpus, start, None), chunk_size):
            outputs_by_system = [
                system.generate(examples, config.budgets)
                if system.execution is Execution.STORED
                else [None] * len(examples)
                for system in systems.values()
            ]
            draws: Iterator[Sequence[str]] = repeat(())
            if draw_providers:
                # The longest draws, which can be truncated to the length of every output.
                candidates = (saved.read_random_draws(examples) for saved in draw_providers)
                draws = (
                    max(each, key=lambda texts: len(texts[0]))
                    for each in zip(*candidates, strict=True)
                )
            yield list(
                map(
                    ExampleTask, examples, zip(*outputs_by_system, strict=True), draws, strict=False
                )
            )

    def _finish(self, writer: RunWriter, render_reports: ReportRenderer) -> None:
        """Run the metrics that have their own stage, and write the report."""
        for metric in self._staged_metrics:
            self._executor.close()  # idle workers would hold memory that a model needs
            self._save_chunks(writer, metric.key, metric.name, self._score_saved(writer, metric))
        served_models = {
            self._config.systems[index].name: outputs.list_served_models()
            for index, outputs in self._generated.items()
        }
        run = finalize_run(self._config, self._provenance, writer, served_models, self._notes)
        for note in run.record.notes:
            _logger.warning(note, extra={"is_in_report": True})
        writer.finish(run.record, *render_reports(run))

    def _score_saved(self, writer: RunWriter, metric: Metric) -> Generator[EncodedChunk]:
        """Score the saved summaries. Skipped examples count as completed, as for the workers."""
        config, skipped_ids = self._config, set(writer.skipped_ids)
        start, saved_count = (
            writer.completed_counts[metric.key],
            len(config.corpus) - len(skipped_ids),
        )
        if start == len(config.corpus) or not saved_count:
            return
        saved_start = sum(each not in skipped_ids for each in config.corpus.ids[:start])
        path = writer.directory / layout.SUMMARIES
        summaries = IndexedRows(path, SummaryRow, saved_count, len(config.rows))
        saved_rows = summaries.read_rows(range(saved_start, saved_count))
        preparer = config.preparer if metric.needs & {"source", "origins"} else None
        metric.start()
        try:
            remaining = islice(config.corpus, start, None)
            for examples in batched(remaining, metric.examples_per_batch, strict=False):
                batch = [
                    Summarized(
                        preparer(example) if preparer else example,
                        [row.to_output() for row in next(saved_rows)],
                    )
                    for example in examples
                    if example.id not in skipped_ids
                ]
                batch = batch if config.keep_markers else list(map(extract_summaries, batch))
                contents = score_and_encode(metric, batch, config.baseline_indices) if batch else {}
                yield EncodedChunk(len(examples), contents)
        finally:
            metric.release()

    def _save_chunks(
        self, writer: RunWriter, stage: str, label: str | None, chunks: Generator[EncodedChunk]
    ) -> None:
        counts = {"total": len(self._config.corpus), "initial": writer.completed_counts[stage]}
        # A generation stage has already reported its first failure.
        reported_names = {each.system.name for each in self._stages.values()}
        with (
            closing(chunks),
            show_progress(writer.directory, self._progress, desc=label, **counts) as bar,
        ):
            for chunk in chunks:
                writer.append_chunk(stage, chunk)
                bar.update(chunk.example_count)
                for name, example_id, error in chunk.failures:
                    if name not in reported_names:
                        reported_names.add(name)
                        report_failure(name, example_id, error)
