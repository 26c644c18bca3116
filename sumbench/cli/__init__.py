"""The command line: parse, call the Python API, print."""

import gc
import logging
import os
import shlex
import signal
import sys
from typing import NoReturn

import click

from sumbench.cli.commands import cli
from sumbench.errors import RunInterrupted, SumbenchError, UnfinishedRunError
from sumbench.utils.escaping import escape_control_characters
from sumbench.utils.pipes import ignore_broken_pipe
lazy from sumbench.utils.secrets import mask_secrets


def _print_message(message: str) -> None:
    click.echo(escape_control_characters(mask_secrets(message)), err=True)


class _StderrHandler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        # A terminal would show it twice, because the table's notes repeat it.
        if not (hasattr(record, "is_in_report") and sys.stdout.isatty()):
            _print_message(record.getMessage())


def _format_resume_command(error: UnfinishedRunError | RunInterrupted) -> str:
    arguments = sys.argv[1:]
    if not any(argument.partition("=")[0] == "--out" for argument in arguments):
        arguments += ["--out", str(error.folder)]
    return shlex.join(["sumbench", *arguments])


def _exit_with_error(message: str, exit_code: int, cause: BaseException | None = None) -> NoReturn:
    if isinstance(cause, UnfinishedRunError | RunInterrupted):
        message += f"; completed work is saved. Resume with: {_format_resume_command(cause)}"
    _print_message(f"sumbench: {message}")
    sys.exit(exit_code)


def main() -> NoReturn:
    # Matrices are small, so BLAS threads only cost time: to start, and on every call.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # A run allocates many objects and few cycles: the default thresholds cost a fifth of its time.
    gc.set_threshold(200_000, 20, 20)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")  # type: ignore[union-attr]
    sys.stdout, sys.stderr = ignore_broken_pipe(sys.stdout), ignore_broken_pipe(sys.stderr)
    logger = logging.getLogger("sumbench")
    logger.setLevel(logging.INFO)
    logger.handlers, logger.propagate = [_StderrHandler()], False
    try:
        sys.exit(cli.main(prog_name="sumbench", standalone_mode=False))
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
        sys.exit(2)
    except click.UsageError as error:
        command = error.ctx.command_path if error.ctx else "sumbench"
        _exit_with_error(f"{' '.join(error.format_message().split())} See {command} --help.", 2)
    except SumbenchError as error:
        _exit_with_error(str(error), 2, error)
    except click.Abort as abort:
        _exit_with_error("interrupted", 130, abort.__cause__)
    except MemoryError:
        _exit_with_error("out of memory: use fewer --jobs, or --truncate-source.", 2)
    except OSError as error:
        _exit_with_error(
            f"{error.filename or 'output'}: {error.strerror}: check the path and the disk.", 2
        )
    finally:
        # Skips the final garbage collection. PyTorch would report the uncollected objects as leaks.
        if "torch" not in sys.modules:
            gc.freeze()
