"""Lets a run continue after its output pipe is closed, as by `| head`."""

import io
from typing import Any, TextIO


class _BrokenPipeTolerantFile(io.FileIO):
    def write(self, content: Any, /) -> int:
        try:
            return super().write(content)
        except BrokenPipeError:
            return len(content)


def ignore_broken_pipe(stream: TextIO) -> TextIO:
    """Wrap `stream`, so that writes to a closed pipe are discarded."""
    if stream.isatty() or stream.seekable():
        return stream
    raw = _BrokenPipeTolerantFile(stream.fileno(), "w", closefd=False)
    return io.TextIOWrapper(
        io.BufferedWriter(raw), stream.encoding, "backslashreplace", line_buffering=True
    )
