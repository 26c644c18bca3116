"""Runs a generative system, and logs each output on arrival, because it may have been paid for."""

import math
import threading
import zlib
from collections.abc import Collection, Generator, Iterable, Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
lazy from multiprocessing.pool import ThreadPool

from sumbench.datasets import Corpus
from sumbench.datasets.example import Example
from sumbench.datasets.preparer import Preparer
from sumbench.errors import SumbenchError, UnfinishedRunError
from sumbench.pipeline.activity import Activity, report_failure, show_progress
from sumbench.pipeline.executor import Executor, split_into_chunks
from sumbench.pipeline.generation import generate_outputs, mask_error, restrict_example
from sumbench.pipeline.run_config import RunConfig
from sumbench.settings import Budget
from sumbench.storage.generation_log import GenerationLog
from sumbench.systems.system import Output, System
from sumbench.text.extraction import apply_extract_pattern, validate_outputs
from sumbench.utils.execution import Execution
from sumbench.utils.secrets import mask_credentials

MAX_CONSECUTIVE_FAILURES = 20
_MAX_EXAMPLES_PER_CHUNK = 16

_Result = tuple[str, Budget, Output]  # example id, budget, output


def _prepare_example(preparer: Preparer, budgets: Sequence[Budget], example: Example) -> Example:
    """Split the source into sentences only if the budget or `--skip-longer-than` counts them."""
    split = budgets[0].unit == "ratio" or bool(preparer.preparation.skip_longer_than)
    return preparer(example, split)


@dataclass(frozen=True)
class _FunctionWorker:
    """Runs a Python function on a chunk of examples. It is sent to each worker process."""

    system: System
    preparer: Preparer
    budgets: Sequence[Budget]
    timeout: float | None
    directory: Path

    @property
    def systems(self) -> Sequence[System]:
        return [self.system]

    @property
    def runs_user_code(self) -> bool:
        return self.system.is_user_code

    def __call__(
        self, tasks: Sequence[Example], crashed_systems: Collection[str] = ()
    ) -> list[_Result]:
        if not crashed_systems:
            self.system.start()
        results: list[_Result] = []
        with Activity(self.directory) as activity:
            for example in tasks:
                example = _prepare_example(self.preparer, self.budgets, example)
                if self.preparer.is_skipped(example):
                    continue
                activity.begin(self.system.name, example.id)
                outputs = generate_outputs(
                    self.system, example, self.budgets, self.timeout, crashed_systems
                )
                results += zip([example.id] * len(outputs), self.budgets, outputs, strict=True)
        return results


class _JoinedSources(Sequence[str]):
    """Each example's articles as one text, loaded on access."""

    def __init__(self, corpus: Corpus) -> None:
        self._corpus = corpus

    def __len__(self) -> int:
        return len(self._corpus)

    def __getitem__(self, index: int) -> str:  # type: ignore[override]
        return "\n\n".join(self._corpus[index].articles)


class GenerationStage:
    def __init__(self, config: RunConfig, system: System, path: Path, executor: Executor) -> None:
        self.system, self.log = system, GenerationLog(path)
        self._config, self._executor = config, executor
        self._budgets = config.budgets
        self._requests: list[tuple[list[Example], Budget]] = []
        self._lock = threading.Lock()
        self._consecutive_failure_count = 0
        self._has_reported_failure = False

    def get_logged_outputs(self, example_id: str) -> list[Output | None]:
        return [self.log.outputs.get((example_id, str(budget))) for budget in self._budgets]

    def _is_pending(self, example_id: str, budget: Budget) -> bool:
        output = self.log.outputs.get((example_id, str(budget)))
        return output is None or output.error is not None

    def _find_pending_indices(self) -> list[int]:
        return [
            index
            for index, example_id in enumerate(self._config.corpus.ids)
            if any(self._is_pending(example_id, budget) for budget in self._budgets)
        ]

    def plan_requests(self) -> None:
        """Find the missing and failed outputs, and let the system validate and log the work."""
        if self.system.execution is Execution.PROCESSES or not self._find_pending_indices():
            return
        self._requests = [
            (examples, budget)
            for examples, budget in self._build_requests(self._config.corpus)
            if any(self._is_pending(example.id, budget) for example in examples)
        ]
        pending = {
            example.id: example
            for examples, budget in self._requests
            for example in examples
            if self._is_pending(example.id, budget)
        }
        if pending:
            self.system.plan_requests(list(pending.values()), self._budgets)

    def _build_requests(self, examples: Iterable[Example]) -> list[tuple[list[Example], Budget]]:
        """A local model gets fixed blocks of examples, so that no batch depends on a resume."""
        preparer = self._config.preparer
        prepared = (_prepare_example(preparer, self._budgets, example) for example in examples)
        kept = [restrict_example(self.system, e) for e in prepared if not preparer.is_skipped(e)]
        size = self.system.concurrency if self.system.execution is Execution.MODEL else 1
        return [
            (kept[start : start + size], budget)
            for budget in self._budgets
            for start in range(0, len(kept), size)
        ]

    def generate_pending(self, progress: bool) -> None:
        is_function = self.system.execution is Execution.PROCESSES
        indices = self._find_pending_indices() if is_function else []
        total = len(indices) * len(self._budgets) + sum(len(each) for each, _ in self._requests)
        if not total:
            return
        batches = self._call_function(indices) if is_function else self._send(self._requests, True)
        directory, name = self.log.path.parent, self.system.name
        with show_progress(directory, progress, desc=name, total=total) as bar, closing(batches):
            for results in batches:
                if is_function:
                    self._save_results(results)
                bar.update(len(results))
        self._requests = []

    def regenerate(self, indices: Sequence[int]) -> list[Output]:
        """Generate the outputs of these examples again, for each budget, without logging them."""
        corpus = self._config.corpus
        if self.system.execution is Execution.PROCESSES:
            batches = self._call_function(indices)
        else:
            batches = self._send(self._build_requests(corpus[i] for i in indices), False)
        with closing(batches):
            outputs = {result[:2]: result[2] for results in batches for result in results}
        return [outputs[corpus.ids[i], budget] for i in indices for budget in self._budgets]

    def _call_function(self, indices: Sequence[int]) -> Generator[list[_Result]]:
        config, timeout = self._config, self._executor.timeout
        directory = self.log.path.parent.absolute()
        worker = _FunctionWorker(self.system, config.preparer, self._budgets, timeout, directory)
        chunk_size = min(_MAX_EXAMPLES_PER_CHUNK, math.ceil(len(indices) / 32))
        chunks = split_into_chunks(map(config.corpus.__getitem__, indices), chunk_size)
        with closing(self._executor.map_chunks(worker, chunks, len(indices))) as batches:
            for results in batches:
                yield [(name, budget, self._mask(output)) for name, budget, output in results]

    def _send(
        self, requests: Sequence[tuple[list[Example], Budget]], saves_results: bool
    ) -> Generator[list[_Result]]:
        """Call a model or an endpoint in this process. The calling thread saves each result."""
        is_stopped = threading.Event()

        def send_request(request: tuple[list[Example], Budget]) -> list[_Result]:
            if is_stopped.is_set():
                return []
            examples, budget = request
            try:
                outputs = self.system.generate(examples, [budget], self._executor.timeout)
                results = [
                    (example.id, budget, self._mask(output))
                    for example, (output,) in zip(examples, outputs, strict=True)
                ]
                if is_stopped.is_set():  # an error may now be the result of the interrupt
                    results = [result for result in results if not result[2].error]
                if saves_results:
                    self._save_results(results)
            except Exception:
                is_stopped.set()
                raise
            return results

        self.system.start()
        try:
            if self.system.execution is Execution.MODEL:
                yield from map(send_request, requests)
                return
            # Unlike those of concurrent.futures, these threads do not delay the exit after Ctrl-C.
            with ThreadPool(min(self.system.concurrency, len(requests))) as threads:
                try:
                    yield from threads.imap_unordered(send_request, requests)
                except Exception:
                    threads.close()
                    threads.join()  # the requests in flight are paid for
                    raise
        finally:
            is_stopped.set()
            self.system.release()

    def _mask(self, output: Output) -> Output:
        if output.error:
            return mask_error(self.system, output)
        masked = mask_credentials(text := output.text)
        return output if masked == text else output._replace(sentences=masked.split("\n"))

    def _save_results(self, results: Sequence[_Result]) -> None:
        with self._lock:
            for example_id, budget, output in results:
                if self._is_pending(example_id, budget):
                    is_first_attempt = (example_id, str(budget)) not in self.log.outputs
                    self.log.append(example_id, str(budget), output)
                    self._track_failure(example_id, output, is_first_attempt)

    def _track_failure(self, example_id: str, output: Output, is_first_attempt: bool) -> None:
        """Report the first failure at once, and stop a model or an endpoint that keeps failing."""
        if output.error is None:
            self._consecutive_failure_count = 0
            return
        if not self._has_reported_failure:
            self._has_reported_failure = True
            report_failure(self.system.name, example_id, output.error)
        # Examples that fail on every retry must not prevent the run from finishing.
        if is_first_attempt and self.system.execution is not Execution.PROCESSES:
            self._consecutive_failure_count += 1
            if self._consecutive_failure_count >= MAX_CONSECUTIVE_FAILURES:
                raise UnfinishedRunError(
                    f"{self.system.name} failed on {MAX_CONSECUTIVE_FAILURES} examples in a row "
                    f"({output.error}): fix the cause",
                    self.log.path.parent,
                )

    def collect_outputs(self) -> GeneratedOutputs:
        """Return the outputs to score: postprocessed, validated, and after `--extract`."""
        corpus, pattern = self._config.corpus, self._config.reading.extract
        keys = [(name, str(budget)) for name in corpus.ids for budget in self._budgets]
        keys = [key for key in keys if key in self.log.outputs]
        postprocessed = self.system.postprocess([self.log.outputs[key] for key in keys])
        outputs = dict(zip(keys, postprocessed, strict=True))
        for budget in map(str, self._budgets):
            texts = [outputs.get((name, budget), _SKIPPED).text for name in corpus.ids]
            try:
                validate_outputs(self.system.name, texts, _JoinedSources(corpus), pattern)
            except SumbenchError as error:
                raise UnfinishedRunError(str(error).rstrip("."), self.log.path.parent) from None
        if pattern:
            for key, output in outputs.items():
                extracted = Output.from_text(apply_extract_pattern(output.text, pattern))
                outputs[key] = output._replace(sentences=extracted.sentences)
        return GeneratedOutputs(outputs)


_SKIPPED = Output([])  # stands for an example that `--skip-longer-than` excludes


class GeneratedOutputs(System):
    """The final outputs of a generative system, by example id and budget label."""

    execution = Execution.STORED

    def __init__(self, outputs: dict[tuple[str, str], Output]) -> None:
        self._outputs = outputs

    def compute_checksum(self) -> str:
        texts = [(key, out.sentences, out.error) for key, out in sorted(self._outputs.items())]
        return f"{zlib.crc32(repr(texts).encode()):08x}"

    def list_served_models(self) -> list[str]:
        return sorted({out.served_model for out in self._outputs.values() if out.served_model})

    def generate(
        self, examples: Sequence[Example], budgets: Sequence[Budget], timeout: float | None = None
    ) -> list[list[Output]]:
        labels = list(map(str, budgets))
        return [
            [self._outputs.get((example.id, label), _SKIPPED) for label in labels]
            for example in examples
        ]
