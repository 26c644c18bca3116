"""A system's or a metric's options are its keyword arguments. Annotations give their ranges."""

import inspect
import math
import typing
from annotationlib import Format
from collections.abc import Callable, Collection, Mapping
from typing import Annotated, Any, Literal, NamedTuple

from sumbench.errors import SumbenchError, build_unknown_name_error


class Range(NamedTuple):
    low: float
    high: float


Verbatim = Annotated[str, "a | in it is part of the value"]
Proportion = Annotated[float, Range(0, 1)]
Weight = Annotated[float, Range(0, 1e6)]
SignedWeight = Annotated[float, Range(-1e6, 1e6)]
Positive = Annotated[float, Range(1e-9, 1e6)]
Count = Annotated[int, Range(1, 1e6)]
CountOrZero = Annotated[int, Range(0, 1e6)]

_BOOLEANS = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}


class Option(NamedTuple):
    """An option's class may have `load(text)` to make its value, and `default()` for none."""

    name: str
    default: Any
    annotation: Any

    @property
    def is_required(self) -> bool:
        return self.default is inspect.Parameter.empty

    @property
    def choices(self) -> tuple[str, ...]:
        is_literal = typing.get_origin(self._required_annotation) is Literal
        return typing.get_args(self._required_annotation) if is_literal else ()

    @property
    def _required_annotation(self) -> Any:
        """The annotation without `| None`."""
        parts = typing.get_args(self.annotation)
        return parts[0] if type(None) in parts else self.annotation

    @property
    def kind(self) -> Any:
        """The type itself, without its range."""
        return (typing.get_args(self._required_annotation) or (self._required_annotation,))[0]

    def __str__(self) -> str:
        """`name=default`, then any other choices."""
        has_value = not (self.is_required or self.default is None)
        default = str(self.default) if has_value else self.name.upper()
        if isinstance(self.default, bool):
            default = default.lower()
        other_choices = [str(choice) for choice in self.choices if choice != self.default]
        return f"{self.name}={'|'.join([default, *other_choices])}"

    def parse(self, text: str, owner: str) -> Any:
        if self.choices:
            if text not in (by_text := {str(choice): choice for choice in self.choices}):
                raise build_unknown_name_error(f"{self.name} of {owner}", text, by_text)
            return by_text[text]
        if hasattr(self.kind, "load"):
            return self.kind.load(text)
        kind = self.kind if self.kind in (int, float, bool, str) else type(self.default)
        if kind is bool:
            if text.lower() not in _BOOLEANS:
                raise SumbenchError(f"{owner}: {self.name} is '{text}': give true or false.")
            return _BOOLEANS[text.lower()]
        return self._parse_number(kind, text, owner) if kind in (int, float) else text

    def _parse_number(self, kind: type, text: str, owner: str) -> float:
        metadata = typing.get_args(self._required_annotation)
        bounds = next((item for item in metadata if isinstance(item, Range)), None)
        low, high = bounds or (-math.inf, math.inf)
        try:
            if low <= (value := kind(text)) <= high:
                return value
        except ValueError:
            pass
        expected = "a whole number" if kind is int else "a number"
        range_text = f" from {low:g} to {high:.0f}" if bounds else ""
        raise SumbenchError(f"{owner}: {self.name} is '{text}': give {expected}{range_text}.")


def get_parameters(function: Callable[..., Any]) -> Mapping[str, inspect.Parameter]:
    try:
        return inspect.signature(function, eval_str=True).parameters
    except NameError:  # annotations that exist only for a type checker
        return inspect.signature(function, annotation_format=Format.FORWARDREF).parameters


def get_options(function: Callable[..., Any], inputs: Collection[str] = ()) -> dict[str, Option]:
    """Return the keyword parameters, except `inputs`, which sumbench supplies."""
    return {
        name: Option(name, parameter.default, parameter.annotation)
        for name, parameter in get_parameters(function).items()
        if name not in inputs
        and (parameter.default is not parameter.empty or parameter.kind is parameter.KEYWORD_ONLY)
    }


def parse_options(
    options: Mapping[str, Option], raw_values: Mapping[str, str], owner: str
) -> dict[str, Any]:
    """Parse the strings of `key=value` into keyword arguments."""
    for name in raw_values:
        if name not in options:
            raise build_unknown_name_error(f"option of {owner}", name, options)
    values = {}
    for name, option in options.items():
        if name in raw_values:
            values[name] = option.parse(raw_values[name], owner)
        elif option.is_required:
            raise SumbenchError(f"{owner} needs the option {name}: write {owner}:{name}=VALUE.")
        elif option.default is None and hasattr(option.kind, "load"):
            values[name] = option.kind.default() if hasattr(option.kind, "default") else None
    return values
