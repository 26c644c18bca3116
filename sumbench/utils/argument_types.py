"""Validates the arguments of public functions against their annotations."""

import functools
import numbers
import os
import reprlib
import types
import typing
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any
lazy import inspect

from sumbench.errors import SumbenchError


def _matches_type(value: Any, annotation: Any) -> bool:
    origin, arguments = typing.get_origin(annotation) or annotation, typing.get_args(annotation)
    if isinstance(annotation, typing.TypeAliasType):
        return _matches_type(value, annotation.__value__)
    if origin is types.UnionType:
        return any(_matches_type(value, member) for member in arguments)
    if origin is typing.Literal:
        return isinstance(value, str | int) and value in arguments
    if origin is bool:  # 0, 1 and NumPy's booleans are accepted
        return isinstance(value, numbers.Integral) or type(value).__name__ == "bool"
    if origin in (int, float):  # the range, and whether a count is whole, are the callee's checks
        return isinstance(value, numbers.Real) and not isinstance(value, bool)
    if origin is Path:
        return isinstance(value, os.PathLike)
    if origin is Sequence:
        if not isinstance(value, Sequence) or isinstance(value, str | bytes):
            return False
        return not arguments or all(_matches_type(item, arguments[0]) for item in value)
    if origin is Mapping and arguments and isinstance(value, Mapping):
        key_type, value_type = arguments
        return all(
            _matches_type(key, key_type) and _matches_type(item, value_type)
            for key, item in value.items()
        )
    if origin is Any or not isinstance(origin, type) or typing.is_protocol(origin):
        return True
    return isinstance(value, origin)


def _format_type(annotation: Any) -> str:
    origin, arguments = typing.get_origin(annotation) or annotation, typing.get_args(annotation)
    if isinstance(annotation, typing.TypeAliasType):
        return _format_type(annotation.__value__)
    if origin is types.UnionType:
        return " | ".join(dict.fromkeys(map(_format_type, arguments)))
    if origin is typing.Literal:
        return " | ".join(map(repr, arguments))
    if origin is Sequence and arguments:
        return f"list[{_format_type(arguments[0])}]"
    return "None" if origin is types.NoneType else getattr(origin, "__name__", str(origin))


def _wrap_function(function: Callable[..., Any], owner: Any) -> Callable[..., Any]:
    """`owner` has the name and the annotations: the function, or the class that it initializes."""

    @functools.cache
    def get_signature() -> tuple[inspect.Signature, dict[str, Any]]:
        return inspect.signature(function), typing.get_type_hints(owner)

    @functools.wraps(function)
    def call(*arguments: Any, **keywords: Any) -> Any:
        if owner is not function and len(arguments) == 1 and not keywords:
            return function(*arguments)  # a default instance, which is built at import time
        signature, annotations = get_signature()
        for name, value in signature.bind(*arguments, **keywords).arguments.items():
            parameter = signature.parameters[name]
            if parameter.kind in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD):
                continue
            if not _matches_type(value, expected := annotations.get(name, Any)):
                raise SumbenchError(
                    f"{owner.__name__}(): {name} must be {_format_type(expected)}, not "
                    f"{type(value).__name__} ({' '.join(reprlib.repr(value).split())})."
                )
        return function(*arguments, **keywords)

    return call


def validate_argument_types[Target: Callable[..., Any]](target: Target) -> Target:
    """Make a function or a dataclass raise `SumbenchError` for an argument of the wrong type."""
    if isinstance(target, type):
        initializer = _wrap_function(vars(target)["__init__"], target)
        setattr(target, "__init__", initializer)  # noqa: B010 (mypy rejects the assignment)
        return target
    return typing.cast(Target, _wrap_function(target, target))
