"""Executes built runs into their directories, and reports how a stopped one can resume."""

import contextlib
import signal
import threading
from collections.abc import Iterator, Sequence
from pathlib import Path

from sumbench.api.results import Run, load_run
from sumbench.errors import RunInterrupted, SumbenchError, UnfinishedRunError
from sumbench.pipeline.executor import Executor
from sumbench.pipeline.run_config import Provenance, RunConfig
from sumbench.pipeline.runner import Runner
from sumbench.settings import PathLike
from sumbench.storage.layout import contains_generation_logs
from sumbench.storage.reader import StoredRun
from sumbench.storage.writer import create_dataset_index, create_default_directory
from sumbench.utils.secrets import mask_secrets


@contextlib.contextmanager
def mask_error_secrets() -> Iterator[None]:
    """Mask the secrets in the message of a `SumbenchError`. It also works as a decorator."""
    try:
        yield
    except SumbenchError as error:
        error.args = (mask_secrets(str(error)),)
        raise


@contextlib.contextmanager
def _interrupt_on_termination() -> Iterator[None]:
    """Treat SIGTERM and SIGHUP as Ctrl-C, unless the program has its own handling for them."""
    numbers = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]
    numbers = [number for number in numbers if signal.getsignal(number) == signal.SIG_DFL]
    if threading.current_thread() is not threading.main_thread():
        numbers = []
    for number in numbers:
        signal.signal(number, signal.default_int_handler)
    try:
        yield
    finally:
        for number in numbers:
            signal.signal(number, signal.SIG_DFL)


def execute_runs(
    runs: Sequence[tuple[RunConfig, Provenance]],
    executor: Executor,
    out: PathLike | None,
    progress: bool,
) -> list[Run]:
    directory = None
    try:
        with _interrupt_on_termination(), contextlib.closing(executor):
            executor.connect()
            directory = create_default_directory() if out is None else Path(out)
            names = [config.corpus.name for config, _ in runs]
            paths = [directory] if len(runs) == 1 else create_dataset_index(directory, names)
            runners = [
                Runner(config, provenance, executor, path, progress)
                for (config, provenance), path in zip(runs, paths, strict=True)
            ]
            for runner in runners:  # every request is announced before the first is sent
                runner.plan()
            return list(map(_execute_run, runners, paths, strict=True))
    except KeyboardInterrupt:
        if directory is None:
            raise
        raise RunInterrupted(directory) from None
    except UnfinishedRunError as error:
        error.folder = directory or error.folder
        raise
    except SumbenchError as error:
        if directory and out is None:
            if contains_generation_logs(directory):  # the message must lead back to them
                raise UnfinishedRunError(str(error).rstrip("."), directory) from error
            with contextlib.suppress(OSError):  # it stays if anything was saved
                directory.rmdir()
        raise
    except OSError as error:
        cause = f"{directory or 'runs'} cannot be written ({error.strerror})"
        if directory and directory.is_dir():
            advice = "free some space, or grant write access"
            raise UnfinishedRunError(f"{cause}: {advice}", directory) from None
        raise SumbenchError(f"{cause}: pass another --out.") from None


def _execute_run(runner: Runner, directory: Path) -> Run:
    rendered_runs = []  # the last one keeps its report, which need not be computed twice

    def render_reports(stored: StoredRun) -> tuple[bytes, bytes]:
        rendered_runs.append(run := Run(stored))
        return run.report.to_json().encode(), run.report.to_csv().encode()

    runner.execute(render_reports)
    if rendered_runs and rendered_runs[-1].folder == directory:
        return rendered_runs[-1]
    return load_run(directory)
