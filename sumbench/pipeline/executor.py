"""Maps a worker function over chunks, in order, and recovers from workers that die."""

import logging
import math
import time
from collections import deque
from collections.abc import Collection, Generator, Iterable, Iterator, Sequence
from itertools import islice
from typing import Any, Protocol

from sumbench.datasets.example import Example
from sumbench.errors import SumbenchError, reraise_keyboard_interrupt
from sumbench.settings import validate_count
from sumbench.systems.system import System
from sumbench.utils.execution import Execution
lazy from sumbench.pipeline.worker_pool import DaskPool, LocalPool, Pool, WorkerDiedError

# Starting worker processes takes about a second, so it pays only for this much remaining work.
_MIN_PARALLEL_SECONDS = 2.0
# With this many summaries, workers start without timing the first chunks.
_MIN_PARALLEL_SUMMARY_COUNT = 20_000
_MAX_CHUNK_CHARACTERS = 2_000_000
_MAX_JOBS = 1024
_MAX_TIMEOUT_SECONDS = 1e6
# Chunks are saved in order, so the other workers need queued work while one is slow.
_QUEUED_CHUNKS_PER_WORKER = 24


class Task(Protocol):
    @property
    def id(self) -> str: ...


class Worker[T: Task, Result](Protocol):
    """A picklable function of a chunk of tasks."""

    @property
    def systems(self) -> Collection[System]: ...
    @property
    def runs_user_code(self) -> bool: ...
    def __call__(self, tasks: Sequence[T], crashed_systems: Collection[str] = ()) -> Result:
        """Record the systems in `crashed_systems` as failed, without running them."""


def split_into_chunks(examples: Iterable[Example], max_size: int) -> Iterator[list[Example]]:
    chunk, character_count = [], 0
    for example in examples:
        chunk.append(example)
        character_count += sum(map(len, example.articles or example.references))
        if len(chunk) >= max_size or character_count > _MAX_CHUNK_CHARACTERS:
            yield chunk
            chunk, character_count = [], 0
    if chunk:
        yield chunk


class Executor:
    """Decides where chunks run. No setting here changes a summary that finished in time."""

    def __init__(
        self, jobs: int | None = None, scheduler: str | None = None, timeout: float | None = None
    ) -> None:
        validate_count("--jobs", jobs)
        if (jobs or 1) > _MAX_JOBS:
            raise SumbenchError(f"--jobs is {jobs}: the maximum is {_MAX_JOBS}.")
        if timeout is not None and not (
            math.isfinite(timeout) and 0 < timeout < _MAX_TIMEOUT_SECONDS
        ):
            raise SumbenchError(
                f"--timeout is {timeout:g}: expected seconds between 0 and "
                f"{_MAX_TIMEOUT_SECONDS:,.0f}."
            )
        self.timeout, self._jobs, self._scheduler = timeout, jobs and int(jobs), scheduler
        self._pools: dict[int | None, Pool] = {}  # by requested worker count; shared by all stages

    def connect(self) -> None:
        """Connect to the Dask scheduler, if any, so that a wrong address fails before any work."""
        if self._scheduler:
            self._get_pool(None)

    def close(self) -> None:
        while self._pools:
            self._pools.popitem()[1].close()

    def _get_pool(self, jobs: int | None) -> Pool:
        key = None if self._scheduler else jobs
        if key not in self._pools:
            self._pools[key] = (
                DaskPool(self._scheduler, uses_subprocess=self.timeout is not None)
                if self._scheduler
                else LocalPool(jobs)
            )
        return self._pools[key]

    def map_chunks[T: Task, Result](
        self, worker: Worker[T, Result], chunks: Iterator[list[T]], task_count: int
    ) -> Generator[Result]:
        # A model is loaded once, and uses all cores itself.
        holds_model = any(system.execution is Execution.MODEL for system in worker.systems)
        jobs = 1 if holds_model else self._jobs
        # User code may crash or print, and a timeout may have to end a process.
        needs_isolation = worker.runs_user_code or bool(self.timeout and worker.systems)
        if not (self._scheduler or needs_isolation) and jobs in (None, 1):
            is_small = task_count * len(worker.systems) < _MIN_PARALLEL_SUMMARY_COUNT
            if (
                not jobs
                and is_small
                and not (yield from _run_until_slow(worker, chunks, task_count))
            ):
                return
            if jobs or self._get_pool(jobs).worker_count == 1:
                yield from (_run_in_process(worker, tasks) for tasks in chunks)
                return
        yield from _run_in_pool(self._get_pool(jobs), worker, chunks)


def _run_until_slow[T: Task, Result](
    worker: Worker[T, Result], chunks: Iterator[list[T]], remaining_count: int
) -> Generator[Result, None, bool]:
    """Run chunks in this process. Return True as soon as worker processes would be faster."""
    start_time, timed_count = None, 0
    for tasks in chunks:
        yield _run_in_process(worker, tasks)
        remaining_count -= len(tasks)
        if start_time is None:  # the first chunk includes imports
            start_time = time.perf_counter()
            continue
        timed_count += len(tasks)
        seconds_per_task = (time.perf_counter() - start_time) / timed_count
        if seconds_per_task * remaining_count > _MIN_PARALLEL_SECONDS:
            return True
    return False


def _run_in_process[T: Task, Result](worker: Worker[T, Result], tasks: list[T]) -> Result:
    try:
        return worker(tasks)
    except Exception as error:
        reraise_keyboard_interrupt(error)
        raise


def _run_in_pool[T: Task, Result](
    pool: Pool, worker: Worker[T, Result], chunks: Iterator[list[T]]
) -> Iterator[Result]:
    pending: deque[tuple[list[T], object]] = deque()
    while True:
        capacity = _QUEUED_CHUNKS_PER_WORKER * max(pool.worker_count, 1) - len(pending)
        for tasks in islice(chunks, max(capacity, 0)):
            pending.append((tasks, pool.submit(worker, tasks)))
        if not pending:
            return
        if (result := _wait_for_result(pool, pending[0][1])) is not None:
            pending.popleft()
            yield result
            continue
        logging.getLogger("sumbench").warning("a worker died: retrying its examples")
        # Wait for all other chunks first, so that the next death has only one possible cause.
        results = [(tasks, _wait_for_result(pool, future)) for tasks, future in pending]
        pending.clear()
        for tasks, result in results:
            yield from _isolate_crash(pool, worker, tasks) if result is None else [result]


def _isolate_crash[T: Task, Result](
    pool: Pool, worker: Worker[T, Result], tasks: list[T]
) -> Iterator[Result]:
    """Narrow a worker's death down to one example, and then to the systems that cause it."""

    def run_without(excluded: set[str]) -> Result | None:
        return _wait_for_result(pool, pool.submit(worker, tasks, excluded))

    result = run_without(set())
    if result is None and len(tasks) > 1:
        for task in tasks:
            yield from _isolate_crash(pool, worker, [task])
        return
    if result is None:
        names = {system.name for system in worker.systems}
        crashed = {name for name in names if len(names) == 1 or run_without(names - {name}) is None}
        if (result := run_without(crashed)) is None and (result := run_without(names)) is None:
            raise SumbenchError(
                f"example {tasks[0].id} keeps killing its worker: check the free memory, and any "
                "metric of your own."
            )
    yield result


def _wait_for_result(pool: Pool, future: object) -> Any:
    """Return None if the worker died."""
    try:
        return pool.get_result(future)
    except WorkerDiedError:
        return None
