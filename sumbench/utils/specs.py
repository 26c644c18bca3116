"""The syntax of `--algo` and `--metric`: `NAME[:key=value,...]` or `FILE.py:FUNCTION[:...]`."""

import re
from collections.abc import Iterator, Mapping
from itertools import product
from typing import NamedTuple

from sumbench.errors import SumbenchError
from sumbench.utils.options import Option, Verbatim

_IN_FILE = re.compile(
    r"(?P<head>(?P<path>[^=]+?\.py)(?::(?P<function>\w+))?)(?::(?P<options>.*))?", re.DOTALL
)
# An apostrophe inside a word opens no quotation.
_QUOTED = r""""[^"]*"|(?<!\w)'[^']*'"""
_MAX_VARIANTS = 1000


class Variant(NamedTuple):
    """One choice from each of a spec's lists of values."""

    spec: str  # the spec that selects only this variant
    label: str | None  # from `name=`
    values: dict[str, str]
    varied: dict[str, str]  # the values that distinguish it from the spec's other variants


class Spec(NamedTuple):
    text: str
    head: str  # all before the options
    path: str | None
    function: str | None
    settings: dict[str, str]  # as typed, with any quotes

    @classmethod
    def parse(cls, text: str) -> Spec:
        path = function = None
        head, _, rest = text.strip().partition(":")
        if in_file := _IN_FILE.fullmatch(text.strip()):
            head, path, function, rest = in_file.group("head", "path", "function", "options")
        settings: dict[str, str] = {}
        for setting in filter(None, _split_unquoted(rest or "", ",")):
            key, equals, value = map(str.strip, setting.partition("="))
            if not equals:  # it is not repeated, since it may be a pasted secret
                raise SumbenchError(
                    f"{head}: option {len(settings) + 1} has no '=': write KEY=VALUE, "
                    "and quote a value that holds a comma."
                )
            if (name := key.replace("-", "_")) in settings:
                raise SumbenchError(f"{head}: give the option {key} once, or write {key}=A|B.")
            settings[name] = value
        return cls(text, head, path, function, settings)

    def variants(self, options: Mapping[str, Option]) -> Iterator[Variant]:
        """Yield a variant for each value of `key=a|b`. An option `name` is not a label."""
        choices, count = {}, 1
        for name, raw_value in self.settings.items():
            is_verbatim = options[name].annotation == Verbatim if name in options else True
            choices[name] = [raw_value] if is_verbatim else _split_unquoted(raw_value, "|") or [""]
            count *= len(choices[name])
        if count > _MAX_VARIANTS:
            raise SumbenchError(
                f"{self.head}: the values make {count:,} variants: give at most {_MAX_VARIANTS:,}."
            )
        for combination in product(*choices.values()):
            chosen = dict(zip(choices, combination, strict=True))
            values = {name: _remove_quotes(raw_value) for name, raw_value in chosen.items()}
            varied = {name: values[name] for name in values if len(choices[name]) > 1}
            spec = f"{self.head}:{format_options(chosen)}" if varied else self.text
            label = None if "name" in options else values.pop("name", None)
            yield Variant(spec, label, values, varied)


def format_options(values: Mapping[str, str]) -> str:
    return ",".join(f"{name}={value}" for name, value in values.items())


def _split_unquoted(text: str, separator: str) -> list[str]:
    """Split at each separator outside quotes."""
    return [part.strip() for part in re.findall(f"(?:{_QUOTED}|[^{separator}])+", text)]


def _remove_quotes(value: str) -> str:
    return value[1:-1] if re.fullmatch(_QUOTED, value) else value
