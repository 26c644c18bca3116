"""A user's function that takes `articles` and returns the summary's text."""

import copy
import time
from collections.abc import Sequence
from typing import Any, Self

from sumbench.datasets.example import Example
from sumbench.errors import format_exception, reraise_keyboard_interrupt
from sumbench.settings import Budget
from sumbench.systems.generative.prompt import has_source, resolve_budget
from sumbench.systems.system import Output, System
from sumbench.utils.options import get_parameters
from sumbench.utils.plugins import Function, resolve_function

INPUTS = ("articles", "budget", "title", "references", "fields", "id")


class BudgetValue(int):
    """The argument `budget`: an integer whose `unit` is "words" or "sentences"."""

    unit: str
    amount: int

    @classmethod
    def from_budget(cls, budget: Budget) -> Self:
        value = cls(budget.amount)
        value.unit, value.amount = budget.unit, int(budget.amount)
        return value


class FunctionSystem(System):
    def __init__(self, function: Function, options: dict[str, Any]) -> None:
        self._function, self._options = function, options
        parameters = get_parameters(resolve_function(function))
        self._input_names = [name for name in parameters if name in INPUTS]
        self.reads_references = "references" in self._input_names
        self.used_fields = None if "fields" in self._input_names else ()

    def start(self) -> None:
        resolve_function(self._function)

    def generate(
        self, examples: Sequence[Example], budgets: Sequence[Budget], timeout: float | None = None
    ) -> list[list[Output]]:
        if "budget" not in self._input_names:  # one call serves every budget
            return [[self._call(example, budgets[0])] * len(budgets) for example in examples]
        return [[self._call(example, budget) for budget in budgets] for example in examples]

    def _call(self, example: Example, budget: Budget) -> Output:
        if not has_source(example):
            return Output([])
        inputs = {  # copies, so that the function cannot change what other systems receive
            "articles": list(example.articles),
            "budget": BudgetValue.from_budget(resolve_budget(example, budget)),
            "title": example.title,
            "references": list(example.references),
            "fields": copy.deepcopy(dict(example.fields)) if self.used_fields is None else {},
            "id": example.id,
        }
        arguments = {name: inputs[name] for name in self._input_names}
        start = time.perf_counter()
        try:
            output = Output.from_text(
                _convert_to_text(self._function(**arguments, **self._options))
            )
        except (Exception, SystemExit) as error:
            reraise_keyboard_interrupt(error)
            output = Output([], error=format_exception(error))
        return output._replace(seconds=time.perf_counter() - start)


def _convert_to_text(result: object) -> str:
    if isinstance(result, list | tuple) and all(isinstance(item, str) for item in result):
        result = "\n".join(result)
    if not isinstance(result, str):
        raise TypeError(f"expected the summary as a str, got {type(result).__name__}")
    return result.strip().encode("utf-8", "replace").decode()
