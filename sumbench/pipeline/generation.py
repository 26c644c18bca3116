"""Calls one system on one example: hides the references, and enforces the timeout."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any

from sumbench.datasets.example import Example
from sumbench.pipeline.timeout import TimedOut, enforce_timeout
from sumbench.settings import Budget
from sumbench.systems.system import Output, System
from sumbench.utils.secrets import mask_secrets, register_option_secrets

# A shorter reference, such as a name, may occur in a longer field by chance.
_MIN_LEAKED_WORD_COUNT = 5


def restrict_example(system: System, example: Example) -> Example:
    """Remove what `system` must not see: the references, and any field that contains one."""
    if system.reads_references:
        return example
    fields: dict[str, Any] = {}
    if system.used_fields != ():
        fields = {
            name: value
            for name, value in example.fields.items()
            if system.used_fields is None or name in system.used_fields
            if not _contains_reference(value, example)
        }
    return Example(example.id, example.articles, [], example.title, fields, example.cluster)


def _normalize_text(text: str) -> str:
    return " ".join(re.findall(r"\w+", text.casefold()))


def _iterate_strings(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, Mapping | list | tuple):
        for item in value.values() if isinstance(value, Mapping) else value:
            yield from _iterate_strings(item)


def _contains_reference(value: Any, example: Example) -> bool:
    """Return whether `value` equals a reference, or includes one that is not part of the source."""
    strings = [_normalize_text(text) for text in _iterate_strings(value)]
    joined = " ".join(strings)
    for reference in filter(None, map(_normalize_text, example.references)):
        if reference == joined or reference in strings:
            return True
        if (
            reference in joined
            and len(reference.split()) >= _MIN_LEAKED_WORD_COUNT
            and reference not in _normalize_text(" ".join(example.articles))
        ):
            return True
    return False


def generate_outputs(
    system: System,
    example: Example,
    budgets: Sequence[Budget],
    timeout: float | None,
    crashed_systems: Collection[str],
) -> list[Output]:
    """Return an output for each budget. A system in `crashed_systems` fails without being run."""
    if system.name in crashed_systems:
        error = "its worker process died on every attempt"
        error += f", or timed out after {timeout:g} s" if timeout else ""
        return [Output([], [], error, 0.0)] * len(budgets)
    examples = [restrict_example(system, example)]
    if timeout is None:
        (outputs,) = system.generate(examples, budgets)
    else:
        try:
            with enforce_timeout(timeout):
                (outputs,) = system.generate(examples, budgets)
        except TimedOut:
            return [Output([], [], f"timed out after {timeout:g} s", timeout)] * len(budgets)
    if flags := system.get_example_flags(example):
        outputs = [output._replace(flags=output.flags + flags) for output in outputs]
    return [mask_error(system, output) if output.error else output for output in outputs]


def mask_error(system: System, output: Output) -> Output:
    register_option_secrets(system.spec)  # a worker process has not seen the command line
    return output._replace(error=output.error and mask_secrets(output.error))
