"""Checksums of user code and settings, so that a saved score is not reused after an edit."""

import ast
import contextlib
import hashlib
import inspect
import json
import sys
import time
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from importlib.machinery import PathFinder
from importlib.util import find_spec
from pathlib import Path
from typing import Any
lazy from importlib import metadata

from sumbench.utils.plugins import FileFunction, Function

_INSTALL_DIRECTORIES = {"site-packages", "dist-packages"}
_FINGERPRINT_LENGTH = 12
_MAX_VALUE_DEPTH = 8


def compute_fingerprint(*values: Any) -> str:
    """Return a short checksum of JSON values."""
    digest = hashlib.sha256(json.dumps(values, sort_keys=True).encode())
    return digest.hexdigest()[:_FINGERPRINT_LENGTH]


def compute_code_fingerprint(function: Function) -> str:
    """Cover the function's module, every module that it imports, and the values bound to it.

    An installed library counts by its version, and any other module by its source.
    """
    digest = hashlib.sha256()
    for part in _iterate_function_parts(function):
        digest.update(hashlib.sha256(part).digest())
    return digest.hexdigest()[:_FINGERPRINT_LENGTH]


def read_script_sources(script: Path) -> Iterator[bytes]:
    """Yield a script's content and, for Python, that of the modules beside it that it imports."""
    return _follow_imports([script.read_bytes()], set(), [str(script.absolute().parent)])


def _iterate_function_parts(function: Function) -> Iterator[bytes]:
    while isinstance(function, partial):
        yield from _encode_value([function.args, function.keywords])
        function = function.func
    if isinstance(function, FileFunction):
        function.load()  # this may extend the search path of its imports
        yield from _follow_imports([function.source], set())
        return
    module = inspect.getmodule(function)
    try:
        sources = [inspect.getsource(module or function).encode()]
    except OSError, TypeError:
        if _is_interactive_function(function):
            yield from _encode_interactive_function(function, set())
        else:
            yield str(time.time_ns()).encode()  # unknown code never equals earlier code
        return
    if package := getattr(module, "__package__", None):
        sources += _read_module_sources(package.partition(".")[0], reads_installed=True)
    yield from _follow_imports(sources, set())
    if inspect.isfunction(function):
        closure = inspect.getclosurevars(function).nonlocals
        yield from _encode_value([closure, function.__defaults__, function.__kwdefaults__])
    yield from _encode_value(getattr(getattr(function, "__self__", function), "__dict__", None))


def _is_interactive_function(value: Any) -> bool:
    return inspect.isfunction(value) and value.__module__ == "__main__"


def _encode_interactive_function(function: Any, visited: set[Function]) -> Iterator[bytes]:
    """Cover a notebook's function by its bytecode, and by the variables that it names."""
    visited.add(function)
    variables = inspect.getclosurevars(function)
    values = {**variables.globals, **variables.nonlocals}
    yield from _encode_value([function.__code__, function.__defaults__, function.__kwdefaults__])
    yield from _encode_value(sorted(values.items()))
    for _, value in sorted(values.items()):
        if _is_interactive_function(value) and value not in visited:
            yield from _encode_interactive_function(value, visited)


def _encode_value(value: Any, depth: int = 0) -> Iterator[bytes]:
    """Encode plain data, arrays and bytecode. Any other object contributes only its type."""
    yield type(value).__name__.encode()
    if isinstance(value, str | int | float | Path):
        yield repr(value).encode()
    elif isinstance(value, dict | list | tuple):
        for item in value.items() if isinstance(value, dict) else value:
            if depth < _MAX_VALUE_DEPTH:
                yield from _encode_value(item, depth + 1)
    elif inspect.iscode(value):
        yield from _encode_value([value.co_code, value.co_consts, value.co_names], depth)
    elif isinstance(value, set | frozenset):
        yield from sorted(b"".join(_encode_value(item, depth + 1)) for item in value)
    else:
        with contextlib.suppress(TypeError, ValueError):
            if (view := memoryview(value)).format != "O":  # such an array contains addresses
                yield view.tobytes()


def _follow_imports(
    sources: Iterable[bytes], visited: set[str], search_path: Sequence[str] | None = None
) -> Iterator[bytes]:
    """Yield each source, and recursively those of the modules that it imports."""
    for source in sources:
        yield source
        for name in sorted(set(_find_imported_names(source))):
            if name not in visited and name not in sys.stdlib_module_names and name != "sumbench":
                visited.add(name)
                imported = _read_module_sources(name, search_path=search_path)
                yield from _follow_imports(imported, visited, search_path)


def _find_imported_names(source: bytes) -> Iterator[str]:
    """Yield the top-level modules and packages that `source` imports."""
    if b"import" not in source:
        return
    try:
        tree = ast.parse(source)
    except SyntaxError, ValueError:
        return
    for node in ast.walk(tree):
        match node:
            case ast.Import(names=aliases):
                yield from (alias.name.partition(".")[0] for alias in aliases)
            case ast.ImportFrom(module=str(name), level=0):
                yield name.partition(".")[0]
            case ast.Call(args=[ast.Constant(value=str(name)), *_]):
                if ast.unparse(node.func).endswith(("import_module", "__import__")):
                    yield name.partition(".")[0]


def _read_module_sources(
    name: str, reads_installed: bool = False, search_path: Sequence[str] | None = None
) -> list[bytes]:
    """Read a module or package. Unless `reads_installed`, an installed one gives its version."""
    try:
        spec = PathFinder.find_spec(name, search_path) if search_path else find_spec(name)
    except ImportError, ValueError:
        return []
    if spec is None:
        return []
    locations = [Path(each) for each in spec.submodule_search_locations or [spec.origin or ""]]
    if not reads_installed and any(_INSTALL_DIRECTORIES & set(each.parts) for each in locations):
        return [_get_installed_version(name).encode()]
    paths = [path for each in locations for path in (each, *sorted(each.rglob("*.py")))]
    return [path.read_bytes() for path in paths if path.is_file()]


def _get_installed_version(name: str) -> str:
    try:
        return metadata.version(name)
    except metadata.PackageNotFoundError:  # its distribution has another name, as sklearn's does
        return " ".join(map(metadata.version, metadata.packages_distributions().get(name, [])))
