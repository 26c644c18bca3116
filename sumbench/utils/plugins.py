"""Loads user code: a function in a file, or an entry point of an installed package."""

import sys
from collections.abc import Callable
from contextlib import redirect_stdout
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any
lazy from importlib.metadata import EntryPoint, entry_points

from sumbench.errors import SumbenchError, build_unknown_name_error, format_exception

Function = Callable[..., Any]


def list_plugins(group: str) -> dict[str, EntryPoint]:
    points = sorted(entry_points(group=group), key=lambda point: point.name)
    return {point.name.lower(): point for point in points}


def load_plugin(entry_point: EntryPoint) -> Function:
    try:
        with redirect_stdout(sys.stderr):
            return entry_point.load()
    except Exception as error:
        raise SumbenchError(
            f"the plugin {entry_point.value} does not load ({format_exception(error)}): "
            "fix or uninstall its package."
        ) from error


@cache
def _execute_module(path: Path, source: bytes) -> ModuleType:
    module = ModuleType(f"sumbench_plugin_{abs(hash((path, source)))}")
    module.__file__ = str(path)
    sys.modules[module.__name__] = module
    if str(path.parent) not in sys.path:
        sys.path.append(str(path.parent))  # like a script, it may import sibling modules
    try:
        with redirect_stdout(sys.stderr):
            exec(compile(source, path, "exec", dont_inherit=True), module.__dict__)
    except (Exception, SystemExit) as error:
        raise SumbenchError(
            f"{path} does not load ({format_exception(error)}): fix the file."
        ) from error
    return module


@dataclass(frozen=True)
class FileFunction:
    """Contains the file's source, so that a worker needs no shared disk."""

    path: Path
    name: str
    source: bytes

    @classmethod
    def read(cls, path: str, name: str | None) -> FileFunction:
        if not name:
            raise SumbenchError(f"{path} names no function: write {path}:FUNCTION.")
        try:
            file = Path(path).expanduser().resolve()
            return cls(file, name, file.read_bytes())
        except OSError as error:
            raise SumbenchError(f"{path}: {error.strerror}: check the path.") from None

    def load(self) -> Function:
        names = vars(_execute_module(self.path, self.source))
        if not callable(names.get(self.name)):
            functions = [name for name, value in names.items() if callable(value)]
            raise build_unknown_name_error(f"function in {self.path.name}", self.name, functions)
        return names[self.name]

    def __call__(self, *arguments: Any, **options: Any) -> Any:
        return self.load()(*arguments, **options)


def resolve_function(function: Function) -> Function:
    """Return the underlying function, whose signature and attributes can be inspected."""
    return function.load() if isinstance(function, FileFunction) else function


def get_function_name(function: Function) -> str:
    return getattr(resolve_function(function), "__name__", type(function).__name__)
