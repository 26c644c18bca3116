"""A program that reads a source on standard input and writes its summary on standard output."""

import contextlib
import hashlib
import json
import math
import os
import re
import shlex
import shutil
import signal
import subprocess
import threading
import time
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, Annotated, Literal

lazy import psutil

from sumbench.datasets.example import Example
from sumbench.errors import SumbenchError
from sumbench.settings import Budget
from sumbench.systems.generative.prompt import has_source, join_articles, resolve_budget
from sumbench.systems.system import Output, System, split_nonblank_lines
from sumbench.utils.execution import Execution
from sumbench.utils.fingerprints import compute_fingerprint, read_script_sources
from sumbench.utils.options import Range, Verbatim
from sumbench.utils.secrets import mask_secrets

_SHELL_OPERATORS = {"|", "||", "&", "&&", ";", "<", ">", ">>", "2>", "2>&1", "2>/dev/null"}
_QUOTED = re.compile(r"""\\. | '[^']*' | "(\\.|[^"\\])*" """, re.VERBOSE)
_SCRIPT_SUFFIXES = {".py", ".sh", ".bash", ".pl", ".rb", ".js", ".r", ".jl", ".lua", ".awk", ".jar"}
_SHELL_CANNOT_EXECUTE_CODES = (126, 127)
_MAX_OUTPUT_MEGABYTES = 64  # a program that writes more is assumed to be in an endless loop
_POLL_INTERVAL_SECONDS = 0.05
_IS_WINDOWS = os.name == "nt"

_Process = subprocess.Popen[bytes]


def command(
    *,
    run: Verbatim,
    input: Literal["text", "json"] = "text",
    concurrency: Annotated[int, Range(1, 1000)] = 1,
) -> System:
    """A program that reads a source on standard input and writes a summary on standard output."""
    return CommandSystem(_parse_command_line(run), input == "json", concurrency)


def split_arguments(line: str, has_backslash_paths: bool = _IS_WINDOWS) -> list[str]:
    """Split `line` as a POSIX shell would. On Windows, a backslash is not an escape character."""
    lexer = shlex.shlex(line, posix=True)
    lexer.whitespace_split, lexer.commenters = True, ""
    if has_backslash_paths:
        lexer.escape = ""
    try:
        return list(lexer)
    except ValueError as error:
        raise SumbenchError(f"command: run cannot be parsed ({error}): check its quotes.") from None


def _parse_command_line(line: str) -> list[str]:
    """Return the validated arguments. No shell runs them."""
    if not (arguments := split_arguments(line)):
        raise SumbenchError("command: run is empty: pass a program, as in run=python mine.py.")
    unquoted_words = set(_QUOTED.sub("_", line).split())
    if operators := sorted(unquoted_words & _SHELL_OPERATORS):
        raise SumbenchError(
            f"command: run contains {operators[0]}, but no shell runs it: put the line in a "
            "script, or write run=sh -c '...'."
        )
    arguments = [f"{Path.home()}{word[1:]}" if word[:2] == "~/" else word for word in arguments]
    if not shutil.which(arguments[0]):
        raise SumbenchError(
            f"command: the program '{arguments[0]}' is not found or not executable: pass its "
            "path, or put its interpreter first."
        )
    if arguments[1:] and _is_script(arguments[1]) and not Path(arguments[1]).exists():
        raise SumbenchError(f"command: the script '{arguments[1]}' is not found: check its path.")
    return arguments


def _is_script(word: str) -> bool:
    return Path(word).suffix.lower() in _SCRIPT_SUFFIXES and not word.startswith("-")


def _find_scripts(arguments: list[str]) -> list[Path]:
    """Return the code among the arguments. Other files, such as a log, may be program output."""
    scripts = [Path(word) for word in arguments[1:] if _is_script(word)]
    if os.sep in arguments[0]:
        scripts.append(Path(arguments[0]))
    return list(filter(os.path.isfile, scripts))


class _ProgramError(Exception):
    """The program failed on one example."""


class CommandSystem(System):
    execution = Execution.THREADS
    is_user_code = True

    def __init__(self, arguments: list[str], sends_json: bool, concurrency: int) -> None:
        self._arguments, self._sends_json, self.concurrency = arguments, sends_json, concurrency
        self._running: set[_Process] = set()
        self._lock, self._is_released = threading.Lock(), False
        if scripts := _find_scripts(arguments):
            sources = (source for script in scripts for source in read_script_sources(script))
            self.fingerprint = compute_fingerprint(
                [hashlib.sha256(source).hexdigest() for source in sources]
            )

    def start(self) -> None:
        self._is_released = False

    def release(self) -> None:
        """Kill the programs that other threads are still waiting for, and start no more."""
        with self._lock:
            self._is_released = True
            for process in self._running:
                _kill_process_tree(process)

    def generate(
        self, examples: Sequence[Example], budgets: Sequence[Budget], timeout: float | None = None
    ) -> list[list[Output]]:
        return [
            [self._generate_output(example, budget, timeout) for budget in budgets]
            for example in examples
        ]

    def _generate_output(self, example: Example, budget: Budget, timeout: float | None) -> Output:
        if not has_source(example):
            return Output([])
        if self._sends_json:
            record = {"id": example.id, "title": example.title, "articles": example.articles}
            source = json.dumps(record, ensure_ascii=False)
        else:
            source = join_articles(example.articles)
        budget = resolve_budget(example, budget)
        variables = {
            "SUMBENCH_BUDGET": str(int(budget.amount)),
            "SUMBENCH_BUDGET_UNIT": budget.unit,
        }
        start_time = time.perf_counter()
        try:
            text = self._run_program(source + "\n", variables, timeout)
        except _ProgramError as error:
            return Output([], error=str(error), seconds=time.perf_counter() - start_time)
        return Output(split_nonblank_lines(text), seconds=time.perf_counter() - start_time)

    def _run_program(self, source: str, variables: dict[str, str], timeout: float | None) -> str:
        # Files, not pipes: a server that the program leaves running would keep a pipe open.
        with TemporaryFile() as stdin, TemporaryFile() as stdout, TemporaryFile() as stderr:
            stdin.write(source.encode())
            stdin.seek(0)
            process = self._start_process((stdin, stdout, stderr), variables)
            try:
                exit_code = _wait_for_exit(process, (stdout, stderr), timeout)
            finally:
                with self._lock:
                    self._running.remove(process)
            if exit_code in _SHELL_CANNOT_EXECUTE_CODES:
                raise SumbenchError(
                    f"'{self._arguments[0]}' cannot start a program ({_read_last_line(stderr)}): "
                    "check the program names in it."
                )
            if exit_code:
                status = (
                    f"exit code {exit_code}" if exit_code > 0 else f"killed by signal {-exit_code}"
                )
                raise _ProgramError(f"{status}: {_read_last_line(stderr)}")
            stdout.seek(0)
            try:
                return stdout.read().decode("utf-8-sig")
            except UnicodeDecodeError:
                raise _ProgramError("its output is not UTF-8") from None

    def _start_process(self, streams: Sequence[IO[bytes]], variables: dict[str, str]) -> _Process:
        stdin, stdout, stderr = streams
        with self._lock:
            if self._is_released:
                raise _ProgramError("the run was interrupted")
            try:
                process = subprocess.Popen(
                    self._arguments,
                    stdin=stdin,
                    stdout=stdout,
                    stderr=stderr,
                    env=os.environ | variables,
                    process_group=None if _IS_WINDOWS else 0,
                )
            except OSError as error:
                raise SumbenchError(
                    f"'{self._arguments[0]}' cannot be started ({error.strerror}): check its "
                    "first line, or put its interpreter first."
                ) from None
            self._running.add(process)
        return process


def _wait_for_exit(process: _Process, outputs: Sequence[IO[bytes]], timeout: float | None) -> int:
    """Return the exit code. Kill a program that exceeds `timeout` or the output limit."""
    deadline = time.monotonic() + (timeout or math.inf)
    # `process.wait(timeout)` polls, which would add up to 50 ms to each latency.
    waiter = threading.Thread(target=process.wait, daemon=True)
    waiter.start()
    try:
        while waiter.is_alive():
            if time.monotonic() > deadline:
                raise _ProgramError(f"timed out after {timeout:g} s")
            if any(
                os.fstat(file.fileno()).st_size > _MAX_OUTPUT_MEGABYTES * 1e6 for file in outputs
            ):
                raise _ProgramError(f"it wrote more than {_MAX_OUTPUT_MEGABYTES} MB")
            waiter.join(_POLL_INTERVAL_SECONDS)
    finally:
        if waiter.is_alive():
            _kill_process_tree(process)
            waiter.join()
    return process.returncode


def _kill_process_tree(process: _Process) -> None:
    """Kill the descendants, which may have left the process group, and the group's orphans."""
    with contextlib.suppress(psutil.Error):
        root = psutil.Process(process.pid)
        for member in [root, *root.children(recursive=True)]:
            with contextlib.suppress(psutil.Error):
                member.kill()
    if not _IS_WINDOWS:
        with contextlib.suppress(OSError):
            os.killpg(process.pid, signal.SIGKILL)


def _read_last_line(file: IO[bytes]) -> str:
    file.seek(max(0, file.seek(0, os.SEEK_END) - 2000))
    lines = split_nonblank_lines(file.read().decode(errors="replace")) or ["no message"]
    return "".join(filter(str.isprintable, mask_secrets(lines[-1])[:300]))
