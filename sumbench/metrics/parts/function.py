"""Adapts a user's scoring function to the `Metric` interface."""

import copy
import math
from collections.abc import Callable, Mapping, Sequence
from numbers import Real
from typing import Any, Literal

import numpy as np

from sumbench.datasets.example import Example
from sumbench.errors import SumbenchError, format_exception, reraise_keyboard_interrupt
from sumbench.metrics.metric import Column, Metric, Need, Scores, Summarized
from sumbench.utils.fingerprints import compute_code_fingerprint
from sumbench.utils.options import Option, get_parameters
from sumbench.utils.plugins import Function, get_function_name, resolve_function

Direction = Literal["higher", "lower", "neither"]
DIRECTION_OPTION = Option("better", "higher", Direction)

# Mutable inputs are copied, so that a function cannot change what the next call receives.
_INPUT_GETTERS: dict[str, Callable[[Example, str], Any]] = {
    "summary": lambda _, summary: summary,
    "references": lambda example, _: list(example.references),
    "articles": lambda example, _: list(example.articles),
    "fields": lambda example, _: copy.deepcopy(dict(example.fields)),
    "id": lambda example, _: example.id,
}
_NEEDS: dict[str, Need] = {"references": "references", "articles": "source", "fields": "fields"}


def get_input_names(function: Function) -> list[str]:
    """Return the data parameters. `fields` or `id` with a scalar default is an option."""
    return [
        name
        for name, parameter in get_parameters(resolve_function(function)).items()
        if name in _INPUT_GETTERS
        and not (name in ("fields", "id") and isinstance(parameter.default, str | int | float))
    ]


class FunctionMetric(Metric):
    """The option `better`, or else the function's attribute of that name, sets the direction."""

    is_user_code = True

    def __init__(self, function: Function, /, **options: Any) -> None:
        self.name = get_function_name(function)
        self._function, self._options = function, options
        self._input_names = get_input_names(function)
        self._validate_parameters()
        self.needs = frozenset(_NEEDS[name] for name in self._input_names if name in _NEEDS)
        direction = getattr(resolve_function(function), "better", DIRECTION_OPTION.default)
        self._direction = DIRECTION_OPTION.parse(options.pop("better", direction), self.name)
        self._fingerprint = compute_code_fingerprint(function)

    def _validate_parameters(self) -> None:
        parameters = get_parameters(resolve_function(self._function))
        has_unbound_parameter = any(
            parameter.default is parameter.empty
            and name not in (*self._input_names, *self._options)
            and parameter.kind not in (parameter.VAR_KEYWORD, parameter.VAR_POSITIONAL)
            for name, parameter in parameters.items()
        )
        if has_unbound_parameter or "summary" not in parameters:
            raise SumbenchError(
                f"metric {self.name} takes ({', '.join(parameters)}): expected the parameter "
                "summary, any of references, articles, fields and id, and options with defaults."
            )

    @property
    def signature(self) -> dict[str, str]:
        settings = [f"{name}={value}" for name, value in sorted(self._options.items())]
        return {self.name: ",".join([f"code={self._fingerprint}", *settings]).replace("|", "/")}

    def get_columns(self, value_names: Sequence[str]) -> list[Column]:
        docstring = resolve_function(self._function).__doc__ or ""
        first_line = docstring.strip().partition("\n")[0]
        return [Column(name, "", first_line, self._direction) for name in value_names]

    def score(self, batch: Sequence[Summarized]) -> Scores:
        rows = [
            self._score_summary(example, output.text)
            for example, outputs in batch
            for output in outputs
        ]
        names = dict.fromkeys(name for row in rows for name in row)
        return Scores({name: [row.get(name, math.nan) for row in rows] for name in names})

    def _score_summary(self, example: Example, summary: str) -> dict[str, float]:
        inputs = {name: _INPUT_GETTERS[name](example, summary) for name in self._input_names}
        try:
            result = self._function(**inputs, **self._options)
            if result is None:
                return {}
            values = result if isinstance(result, Mapping) else {self.name: result}
            return {str(name): _convert_to_float(value) for name, value in values.items()}
        except (Exception, SystemExit) as error:
            reraise_keyboard_interrupt(error)
            raise SumbenchError(
                f"metric {self.name} failed on example {example.id} ({format_exception(error)}): "
                "fix the function, or return None where it has no value."
            ) from error


def _convert_to_float(value: object) -> float:
    if value is None:
        return math.nan
    if not isinstance(value, Real | np.bool_) or math.isinf(value):
        raise ValueError(f"it returned {value!r:.40}, not a finite number or a dict of them")
    return float(value)
