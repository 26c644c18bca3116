"""Prompt templates, and the source and budget that a generative system is given."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from sumbench.datasets.example import Example
from sumbench.errors import SumbenchError, format_item_list
from sumbench.settings import Budget
lazy from sumbench.io.streams import read_text
lazy from sumbench.systems.extractive.selection import compute_sentence_limit

# A name in braces is a placeholder, and in doubled braces a literal. Other braces are literal.
_NAME = r"[^\W\d][\w.-]*(?: [\w.-]+)*"
_PLACEHOLDER = rf"\{{(\{{{_NAME}\}}|{_NAME})\}}"
_BUILT_IN_NAMES = ("source", "budget", "title", "id")


def resolve_budget(example: Example, budget: Budget) -> Budget:
    """Return the budget in words or sentences. A ratio becomes its number of sentences."""
    if budget.unit != "ratio":
        return budget
    return Budget("sentences", max(1, compute_sentence_limit(example.prepared(), budget)))


def has_source(example: Example) -> bool:
    """Without a source, a model would invent a summary."""
    return any(map(str.strip, example.articles))


def join_articles(articles: Sequence[str]) -> str:
    return "\n\n".join(filter(str.strip, articles))


def _format_field(value: Any) -> str:
    if value is None or isinstance(value, str):
        return value or ""
    if isinstance(value, list | tuple) and all(isinstance(item, str) for item in value):
        return "\n".join(value)
    return json.dumps(value, ensure_ascii=False, default=str)


@dataclass(frozen=True)
class Template:
    """A text with the placeholders `{source}`, `{budget}`, `{title}`, `{id}` and `{FIELD}`."""

    text: str

    @classmethod
    def load(cls, path: str | Path) -> Self:
        path = Path(path).expanduser()
        if not path.exists():
            raise SumbenchError(f"the text file '{path}' does not exist: pass a file path.")
        if not (text := read_text(path).replace("\r\n", "\n").strip()):
            raise SumbenchError(f"the text file '{path}' is empty.")
        return cls(text)

    @property
    def names(self) -> list[str]:
        return [name for name in re.findall(_PLACEHOLDER, self.text) if name[0] != "{"]

    @property
    def field_names(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(name for name in self.names if name not in _BUILT_IN_NAMES))

    def validate_examples(self, examples: Sequence[Example], owner: str) -> None:
        """Raise unless every example fills every placeholder."""
        for name in dict.fromkeys(self.names):
            if name in ("source", "budget"):
                continue
            missing = [
                example.id for example in examples if not get_row_value(example, name).strip()
            ]
            # A phrase in braces, such as {your answer}, is literal unless it names a field.
            if not missing or (" " in name and not any(name in e.fields for e in examples)):
                continue
            if len(missing) < len(examples):
                raise SumbenchError(
                    f"{owner}: {{{name}}} is missing or empty in {len(missing)} of {len(examples)} "
                    f"examples (ids {format_item_list(missing, 3)}): fill it in, or remove those "
                    "rows."
                )
            fields = dict.fromkeys(["source", "budget", *examples[0].fields])
            raise SumbenchError(
                f"{owner}: the data has no value for {{{name}}}, and references are never sent: "
                f"use one of {format_item_list(list(fields), 12)}, or write {{{{{name}}}}} for "
                "literal braces."
            )

    def fill(self, example: Example, **values: str) -> str:
        """Substitute `values` and the example's fields in one pass, so their braces are kept."""

        def substitute(match: re.Match[str]) -> str:
            name = match[1]
            if name.startswith("{"):
                return name
            return values[name] if name in values else get_row_value(example, name) or match[0]

        return re.sub(_PLACEHOLDER, substitute, self.text)


def get_row_value(example: Example, name: str) -> str:
    """Return the title, the id or a field as text, or "" if the example has none."""
    if name in ("title", "id"):
        return getattr(example, name)
    return _format_field(example.fields.get(name))


@dataclass(frozen=True)
class ChatPrompt:
    """The templates of the user message and of an optional system message."""

    user: Template
    system: Template | None = None

    def __post_init__(self) -> None:
        if not self.has_placeholder("source"):
            raise SumbenchError("prompt= has no {source}: add it where the text belongs.")

    @property
    def templates(self) -> dict[str, Template]:
        """By role, in message order."""
        return ({"system": self.system} if self.system else {}) | {"user": self.user}

    @property
    def field_names(self) -> tuple[str, ...]:
        names = (name for template in self.templates.values() for name in template.field_names)
        return tuple(dict.fromkeys(names))

    def has_placeholder(self, name: str) -> bool:
        return any(name in template.names for template in self.templates.values())

    def validate_examples(self, examples: Sequence[Example], owner: str) -> None:
        for template in self.templates.values():
            template.validate_examples(list(filter(has_source, examples)), owner)

    def build_messages(
        self, example: Example, budget: Budget, source: str | None = None
    ) -> list[dict[str, str]]:
        """`source` replaces the example's articles."""
        budget = resolve_budget(example, budget)
        values = {
            "source": join_articles(example.articles) if source is None else source,
            "budget": str(budget).removesuffix("s") if budget.amount == 1 else str(budget),
        }
        return [
            {"role": role, "content": template.fill(example, **values)}
            for role, template in self.templates.items()
        ]


DEFAULT_TEMPLATE = Template(
    "Summarize the text below in at most {budget}. Write plain prose in the text's own language, "
    "and reply with the summary only.\n\n{source}"
)
