"""A progress bar on standard error."""

import sys
import threading
import time
from collections.abc import Iterable, Iterator
from functools import cache
from operator import length_hint
from typing import Any, Self

lazy from tqdm import tqdm

_DELAY_SECONDS = 5.0


@cache
def _get_bar_class() -> Any:
    """A subclass, so that replacing the lock does not affect other users of tqdm."""
    bar_class: Any = type("Bar", (tqdm,), {})
    # tqdm's default is a multiprocessing lock, slow to create.
    bar_class.set_lock(threading.RLock())
    return bar_class


class ProgressBar:
    """A tqdm bar that a log file gets only after a delay, so that short jobs never import tqdm."""

    def __init__(self, enabled: bool, iterable: Iterable[Any], options: dict[str, Any]) -> None:
        self._enabled, self._iterable, self._options = enabled, iterable, options
        self.total, self.n = options.pop("total", None), options.pop("initial", 0)
        self._start_time = time.monotonic()
        self._bar: Any = None
        self._lock = threading.Lock()
        self.update(0)

    def _show(self) -> None:
        if self._enabled and self._bar is None:
            interval = 0.1 if sys.stderr.isatty() else 10
            self._bar = _get_bar_class()(
                total=self.total, initial=self.n, mininterval=interval, **self._options
            )

    def update(self, count: int = 1) -> None:
        with self._lock:
            self.n += count
            if self._bar is not None:
                self._bar.total = self.total
                self._bar.update(count)
            elif sys.stderr.isatty() or time.monotonic() - self._start_time > _DELAY_SECONDS:
                self._show()

    def set_postfix_str(self, text: str) -> None:
        """Show a notice at once, even before the delay."""
        with self._lock:
            self._show()
            if self._bar is not None:
                self._bar.set_postfix_str(text)

    def __iter__(self) -> Iterator[Any]:
        with self:
            for item in self._iterable:
                yield item
                self.update()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._bar is not None:
            self._bar.close()


def create_progress_bar(enabled: bool, iterable: Iterable[Any] = (), **options: Any) -> ProgressBar:
    """`options` are tqdm's."""
    return ProgressBar(enabled, iterable, {"total": length_hint(iterable) or None} | options)
