"""The progress bar of a stage, which also names the system and example of a slow worker.

A worker reports through a hidden file in the run directory, because it has no other channel to
the main process until its chunk is complete.
"""

import contextlib
import logging
import os
import threading
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, Self

from sumbench.utils.escaping import escape_control_characters
from sumbench.utils.progress import create_progress_bar

_SLOW_THRESHOLD_SECONDS = 3.0
_POLL_INTERVAL_SECONDS = 0.5
_NOTICE_PREFIX = ".slow-"


def _start_polling(action: Callable[[], None]) -> threading.Event:
    """Call `action` periodically in a thread, until the returned event is set."""
    is_stopped = threading.Event()

    def poll() -> None:
        while not is_stopped.wait(_POLL_INTERVAL_SECONDS):
            with contextlib.suppress(OSError):  # a Dask worker may not see the directory
                action()

    threading.Thread(target=poll, daemon=True).start()
    return is_stopped


class Activity:
    """What a worker is running. While entered, it writes a notice if that takes long."""

    def __init__(self, directory: Path) -> None:
        self._notice_path = directory / f"{_NOTICE_PREFIX}{os.getpid()}"
        self._current = "", "", time.monotonic()
        self._is_stopped: threading.Event | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._is_stopped:
            self._is_stopped.set()
            with contextlib.suppress(OSError):
                self._notice_path.unlink()

    def begin(self, name: str, example_id: str) -> None:
        """Record the start of a task. An empty `name` marks one that is not worth a notice."""
        self._current = name, example_id, time.monotonic()
        if name and not self._is_stopped:
            self._is_stopped = _start_polling(self._write_notice_if_slow)

    def _write_notice_if_slow(self) -> None:
        name, example_id, start_time = self._current
        if name and time.monotonic() - start_time > _SLOW_THRESHOLD_SECONDS:
            self._notice_path.write_text(f"{name} is slow on example {example_id}", "utf-8")


@contextlib.contextmanager
def show_progress(directory: Path, enabled: bool, **bar_options: Any) -> Iterator[Any]:
    """Yield a progress bar over examples that shows the notices of the workers."""
    shown_text = ""

    def show_notices() -> None:
        nonlocal shown_text
        min_time = time.time() - 3 * _POLL_INTERVAL_SECONDS
        paths = sorted(directory.glob(f"{_NOTICE_PREFIX}*"))
        text = "; ".join(p.read_text("utf-8") for p in paths if p.stat().st_mtime > min_time)
        if text != shown_text:
            bar.set_postfix_str(escape_control_characters(shown_text := text))

    with create_progress_bar(enabled, unit=" examples", **bar_options) as bar:
        is_stopped = _start_polling(show_notices)
        try:
            yield bar
        finally:
            is_stopped.set()
            for path in directory.glob(f"{_NOTICE_PREFIX}*"):
                path.unlink(missing_ok=True)


def report_failure(system_name: str, example_id: str, error: str) -> None:
    message = "%s failed, first on example %s: %s"
    logging.getLogger("sumbench").warning(message, system_name, example_id, error)
