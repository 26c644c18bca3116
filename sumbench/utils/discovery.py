"""Discovers built-ins: the module `some_name.py` defines `some_name`.

A new metric, generative system or data set is one module, and needs no registration.
"""

import importlib
import inspect
import pkgutil
from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import Any, Self

from sumbench.utils.options import Option, get_options


def _list_modules(package: str) -> list[str]:
    modules = pkgutil.iter_modules(importlib.import_module(package).__path__)
    return [module.name for module in modules if not module.ispkg]


def find_built_in(package: str, name: str) -> Any:
    """Return the built-in of `package` that users call `name`, or None."""
    identifier = name.lower().replace("-", "_")
    if identifier not in _list_modules(package):
        return None
    return getattr(importlib.import_module(f"{package}.{identifier}"), identifier, None)


def list_built_ins(package: str) -> dict[str, Any]:
    """Return all built-ins by name. This imports each module, so heavy imports must be lazy."""
    names = [module.replace("_", "-") for module in _list_modules(package)]
    return {name: value for name in names if (value := find_built_in(package, name)) is not None}


@dataclass(frozen=True)
class Description:
    """The entry of a system or a metric in `sumbench list`."""

    name: str
    line: str
    options: list[Option]
    paper: str

    @classmethod
    def of(cls, name: str, function: Callable[..., Any], inputs: Collection[str] = ()) -> Self:
        """Build it from the docstring's first line and its line `Paper: ...`."""
        lines = (inspect.getdoc(function) or "").split("\n")
        papers = [line.removeprefix("Paper: ") for line in lines if line.startswith("Paper: ")]
        return cls(
            name, lines[0], list(get_options(function, inputs).values()), "".join(papers[:1])
        )
