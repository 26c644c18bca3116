"""Worker pools: processes on this machine, or the workers of a Dask cluster."""

import contextlib
import faulthandler
import gc
import multiprocessing
import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator
from functools import partial
from pickle import PicklingError
from typing import Any, Protocol

lazy import loky
lazy import psutil
lazy from loky.process_executor import TerminatedWorkerError

from sumbench.errors import SumbenchError, format_exception, import_extra
from sumbench.utils.pipes import ignore_broken_pipe
from sumbench.version import __version__

_SINGLE_THREAD_ENVIRONMENT = dict.fromkeys(
    ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1"
)
# After this long without any worker in the cluster, the run stops, and can be resumed.
MAX_SECONDS_WITHOUT_WORKERS = 60.0
_SUBPROCESS_IDLE_TIMEOUT_SECONDS = 10.0


class WorkerDiedError(Exception):
    """The process that ran a task exited before it returned."""


class Pool(Protocol):
    @property
    def worker_count(self) -> int: ...
    def submit(self, function: Callable[..., Any], *arguments: Any) -> Any: ...
    def get_result(self, future: Any) -> Any: ...
    def close(self) -> None: ...


def _initialize_worker(parent_pid: int, gc_thresholds: tuple[int, int, int]) -> None:
    def exit_with_parent() -> None:
        # On Windows, `getppid` does not change when the parent exits.
        while psutil.pid_exists(parent_pid) if os.name == "nt" else os.getppid() == parent_pid:
            time.sleep(0.2)
        os._exit(1)

    threading.Thread(target=exit_with_parent, daemon=True).start()
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    faulthandler.disable()
    gc.set_threshold(*gc_thresholds)
    os.dup2(2, 1)  # what user code prints must not end up in the table
    sys.stdout = sys.stderr = ignore_broken_pipe(sys.stderr)


@contextlib.contextmanager
def _block_interrupts() -> Iterator[None]:
    """Workers inherit the signal mask, so Ctrl-C cannot print a traceback while they start."""
    if not hasattr(signal, "pthread_sigmask"):
        yield
        return
    previous_mask = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, previous_mask)


class LocalPool:
    """Starts its processes on the first `submit`, and again after one of them died."""

    def __init__(self, jobs: int | None, idle_timeout: float | None = None) -> None:
        self.worker_count: int = jobs or loky.cpu_count()
        self._idle_timeout = idle_timeout
        self._executor: Any = None

    def submit(self, function: Callable[..., Any], *arguments: Any) -> Any:
        if self._executor is None:
            self._executor = loky.ProcessPoolExecutor(
                self.worker_count,
                timeout=self._idle_timeout,
                initializer=_initialize_worker,
                initargs=(os.getpid(), gc.get_threshold()),
                env=_SINGLE_THREAD_ENVIRONMENT,
            )
        try:
            with _block_interrupts():
                return self._executor.submit(function, *arguments)
        except loky.BrokenProcessPool:
            self.close()
            return self.submit(function, *arguments)

    def get_result(self, future: Any) -> Any:
        try:
            return future.result()
        except TerminatedWorkerError:
            raise WorkerDiedError from None
        except (PicklingError, loky.BrokenProcessPool) as error:
            raise SumbenchError(
                f"a function cannot be sent to a worker process ({format_exception(error)}): "
                "define it in a file, and pass path/to/file.py:function."
            ) from error

    def close(self) -> None:
        if self._executor is not None:
            self._executor.shutdown(kill_workers=True)
            self._executor = None


_dask_thread_state = threading.local()


def _run_on_dask_worker(
    version: str, uses_subprocess: bool, function: Callable[..., Any], *arguments: Any
) -> Any:
    if version != __version__:
        raise SumbenchError(f"a Dask worker has sumbench {__version__}: install {version} on it.")
    if not uses_subprocess:
        return function(*arguments)
    if not hasattr(_dask_thread_state, "pool"):
        # Dask's nanny marks its worker as a daemon, which may not start processes. This
        # subprocess exits with its parent, so it cannot be orphaned.
        multiprocessing.current_process().daemon = False
        _dask_thread_state.pool = LocalPool(1, _SUBPROCESS_IDLE_TIMEOUT_SECONDS)
    pool = _dask_thread_state.pool
    return pool.get_result(pool.submit(function, *arguments))


class DaskPool:
    """Dask runs tasks outside the main thread, where no timeout can interrupt them.

    With `uses_subprocess`, each Dask thread therefore passes its tasks to a process of its own.
    """

    def __init__(self, address: str, uses_subprocess: bool) -> None:
        self._distributed = import_extra("distributed", "dask")
        self._address, self._uses_subprocess = address, uses_subprocess
        try:
            self._client = self._distributed.Client(address, timeout=10, set_as_default=False)
        except (OSError, ValueError) as error:
            raise self._build_cluster_error(error) from None

    def _build_cluster_error(self, error: BaseException) -> SumbenchError:
        return SumbenchError(
            f"the Dask cluster at {self._address} is unavailable ({format_exception(error)}): "
            "start it with dask scheduler and dask worker, with sumbench installed on each."
        )

    @property
    def worker_count(self) -> int:
        try:
            return sum(self._client.nthreads().values())
        except (OSError, RuntimeError, AttributeError) as error:  # the scheduler is gone
            raise self._build_cluster_error(error) from None

    def submit(self, function: Callable[..., Any], *arguments: Any) -> Any:
        # One callable, because Dask would search separate arguments for its own task objects.
        task = partial(
            _run_on_dask_worker, __version__, self._uses_subprocess, function, *arguments
        )
        try:
            return self._client.submit(task, pure=False)
        except Exception as error:
            raise self._build_cluster_error(error) from None

    def get_result(self, future: Any) -> Any:
        last_worker_time = time.monotonic()
        while True:
            try:
                return future.result(timeout=1)
            except TimeoutError:
                if self.worker_count:
                    last_worker_time = time.monotonic()
                elif time.monotonic() - last_worker_time > MAX_SECONDS_WITHOUT_WORKERS:
                    raise self._build_cluster_error(TimeoutError("it has no worker")) from None
            except self._distributed.KilledWorker:
                raise WorkerDiedError from None
            except SumbenchError, WorkerDiedError:
                raise
            except Exception as error:
                raise self._build_cluster_error(error) from None

    def close(self) -> None:
        self._client.close()
