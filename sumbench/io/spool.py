"""Keeps the long values of large data in a temporary file, so that the data is parsed once."""

import weakref
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple
lazy import pickle
lazy import tempfile
lazy import threading

from sumbench.errors import SumbenchError

_MIN_LENGTH = 2_000


class Spool:
    """An anonymous file that only this process writes and reads."""

    def __init__(self) -> None:
        self._file = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115 (closed by the finalizer)
        self._lock, self._size = threading.Lock(), 0
        weakref.finalize(self, self._file.close)

    def store(self, value: Any) -> Any:
        """Return a `SpooledValue` for a long value, else the value itself."""
        if not (
            type(value) in (list, tuple, dict) or (type(value) is str and len(value) > _MIN_LENGTH)
        ):
            return value
        content = value.encode() if type(value) is str else pickle.dumps(value)
        if len(content) <= _MIN_LENGTH:
            return value
        try:
            if self._file.write(content) != len(content):
                raise OSError(0, "incomplete write")
        except OSError as error:
            raise SumbenchError(
                f"cannot write large data to {tempfile.gettempdir()} ({error.strerror}): free "
                "disk space, or set TMPDIR to another directory."
            ) from None
        self._size += len(content)
        return SpooledValue(self, self._size - len(content), len(content), type(value) is str)

    def load(self, value: SpooledValue) -> Any:
        with self._lock:
            self._file.seek(value.offset)
            content = self._file.read(value.size)
        return content.decode() if value.is_text else pickle.loads(content)


class SpooledValue(NamedTuple):
    spool: Spool
    offset: int
    size: int
    is_text: bool


def load_value(value: Any) -> Any:
    return value.spool.load(value) if type(value) is SpooledValue else value


class LazySequence[Item](Sequence[Item]):
    """Computes `function(keys[index])` on each access."""

    def __init__(self, function: Callable[[Any], Item], keys: Sequence[Any]) -> None:
        self._function, self._keys = function, keys

    def __len__(self) -> int:
        return len(self._keys)

    def __iter__(self) -> Iterator[Item]:
        return map(self._function, self._keys)

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return LazySequence(self._function, self._keys[index])
        return self._function(self._keys[index])


def map_items[Item](function: Callable[[Any], Item], items: Sequence[Any]) -> Sequence[Item]:
    """Apply `function` to each item: on access if `items` is lazy, else at once."""
    if isinstance(items, LazySequence):
        return LazySequence(function, items)
    return list(map(function, items))


def select_items[Item](items: Sequence[Item], indices: Sequence[int]) -> Sequence[Item]:
    """Return the items at `indices`, lazily if `items` is lazy."""
    if indices == range(len(items)):
        return items
    if isinstance(items, LazySequence):
        return LazySequence(items.__getitem__, indices)
    return list(map(items.__getitem__, indices))
