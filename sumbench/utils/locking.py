"""File locks that prevent concurrent writes to a directory."""

import errno
import logging
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

lazy from filelock import FileLock, Timeout

from sumbench.errors import SumbenchError

# The errors of network and cluster file systems that do not support locks.
_UNSUPPORTED_ERRNOS = (errno.ENOSYS, errno.ENOLCK, errno.EOPNOTSUPP)
_log = logging.getLogger("sumbench")


class LockHeldError(SumbenchError):
    pass


@contextmanager
def hold_file_lock(path: Path, wait: bool = True) -> Iterator[None]:
    """Hold the lock file `path`. If another process has it, wait or raise `BusyError`."""
    # A lock that is only a file's existence would outlive a killed process.
    lock = FileLock(path, fallback_to_soft=False)
    with ExitStack() as stack:
        try:
            stack.enter_context(lock.acquire(blocking=False))
        except Timeout:
            if not wait:
                raise LockHeldError(f"another process is writing {path.parent}") from None
            _log.info("waiting for another process that is writing %s", path.parent)
            stack.enter_context(lock.acquire())
        except OSError as error:
            if error.errno not in _UNSUPPORTED_ERRNOS:
                raise
            _log.warning("%s has no file locks: let only one sumbench write there", path.parent)
        yield
