"""Enforces `--timeout` on Python code in a worker process."""

import contextlib
import faulthandler
import os
import signal
import threading
from collections.abc import Iterator
from pathlib import Path
from typing import NoReturn

# Compiled code does not stop for a signal, so its process exits this long after the timeout.
_GRACE_PERIOD_SECONDS = 3.0


class TimedOut(BaseException):
    """Not an `Exception`, so that a method's own `except` clause does not catch it."""


def _raise_timed_out(*_: object) -> NoReturn:
    raise TimedOut


@contextlib.contextmanager
def enforce_timeout(seconds: float) -> Iterator[None]:
    """Raise `TimedOut` in the block, or else exit the process. Use it only in a worker process."""
    has_alarm = (
        hasattr(signal, "setitimer") and threading.current_thread() is threading.main_thread()
    )
    with Path(os.devnull).open("w") as null_file:
        faulthandler.dump_traceback_later(
            seconds + _GRACE_PERIOD_SECONDS, file=null_file, exit=True
        )
        if has_alarm:
            signal.signal(signal.SIGALRM, _raise_timed_out)
            signal.setitimer(signal.ITIMER_REAL, seconds)
        try:
            yield
        finally:
            if has_alarm:
                signal.setitimer(signal.ITIMER_REAL, 0)
            faulthandler.cancel_dump_traceback_later()
