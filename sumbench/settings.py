"""User settings and their validation. It imports nothing heavy, so that `--help` stays fast."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from sumbench.errors import SumbenchError, build_unknown_name_error
from sumbench.utils.argument_types import validate_argument_types

PathLike = str | Path

DEFAULT_DATA = "multi-news"
SPLITTERS = ("auto", "rules", "sentencex", "punkt", "lines")
ARTICLE_ORDERS = ("given", "shortest-first", "longest-first")
PROTOCOLS = ("standard", "google", "perl", "pltrdy")
BREAKS = ("given", "split")
COMBINATIONS = ("best", "pooled")
FORMATS = ("table", "csv", "json", "markdown", "latex", "html")


def is_path(value: object) -> bool:
    """Return whether `value` names a file, directory or data set, and is not in-memory data."""
    return isinstance(value, str | os.PathLike)


def as_list(value: Any) -> list[Any]:
    """Return a sequence as a list, and any other value or a string as a list of one item."""
    return list(value) if isinstance(value, Sequence) and not isinstance(value, str) else [value]


def validate_choice(flag: str, value: str | None, choices: Sequence[str]) -> None:
    if value is not None and value not in choices:
        raise build_unknown_name_error(flag, value, choices)


def validate_count(flag: str, value: float | None, min_value: int = 1) -> None:
    if value is not None and not (min_value <= value < 2**63 and value == int(value)):
        raise SumbenchError(f"{flag} is {value:g}: expected an integer of {min_value} or more.")


@dataclass(frozen=True)
class Budget:
    """The maximum length of a summary. `unit` is sentences, words or ratio."""

    unit: str
    amount: float

    def __post_init__(self) -> None:
        validate_choice("budget unit", self.unit, ("sentences", "words", "ratio"))
        if self.unit != "ratio":
            validate_count(f"--max-{self.unit}", self.amount)
        elif not 0 < self.amount <= 1:
            raise SumbenchError(
                f"--max-ratio is {self.amount:g}: expected a ratio above 0, up to 1."
            )

    def __str__(self) -> str:
        return f"{self.amount:.12g} {self.unit}"


Amounts = float | Sequence[float] | None


def parse_budgets(max_sentences: Amounts, max_words: Amounts, max_ratio: Amounts) -> list[Budget]:
    """Return the budgets that the three flags request: none, one, or a sweep of one unit."""
    flags = {"sentences": max_sentences, "words": max_words, "ratio": max_ratio}
    requested = {unit: amounts for unit, amounts in flags.items() if amounts is not None}
    if len(requested) > 1:
        names = " and ".join(f"--max-{unit}" for unit in requested)
        raise SumbenchError(f"{names} are mutually exclusive: pass only one of them.")
    return [
        Budget(unit, float(amount))
        for unit, amounts in requested.items()
        for amount in dict.fromkeys(as_list(amounts))
    ]


@validate_argument_types
@dataclass(frozen=True)
class Preparation:
    """How a source is ordered, truncated and split into sentences."""

    splitter: str = "auto"
    article_order: str = "given"
    longest_article: bool = False
    truncate_source: int | None = None
    skip_longer_than: int | None = None

    def __post_init__(self) -> None:
        validate_choice("--splitter", self.splitter, SPLITTERS)
        validate_choice("--article-order", self.article_order, ARTICLE_ORDERS)
        validate_count("--truncate-source", self.truncate_source)
        validate_count("--skip-longer-than", self.skip_longer_than)

    def __str__(self) -> str:
        parts = [f"splitter={self.splitter}", f"order={self.article_order}"]
        if self.longest_article:
            parts.append("longest-article")
        parts.append(f"truncate={self.truncate_source}" if self.truncate_source else "whole")
        if self.skip_longer_than:
            parts.append(f"skip-over={self.skip_longer_than}")
        return ",".join(parts)


@validate_argument_types
@dataclass(frozen=True)
class Scoring:
    """How to compute ROUGE. `None` selects the protocol's default."""

    rouge: str = "standard"
    stem: bool = True
    wordnet: bool = True
    keep_markers: bool = False
    breaks: str | None = None
    multi_ref: str | None = None
    word_limit: int | None = None

    def __post_init__(self) -> None:
        validate_choice("--rouge", self.rouge, (*PROTOCOLS, "all"))
        validate_choice("--breaks", self.breaks, BREAKS)
        validate_choice("--multi-ref", self.multi_ref, COMBINATIONS)
        validate_count("--word-limit", self.word_limit)

    @property
    def protocols(self) -> tuple[str, ...]:
        return PROTOCOLS if self.rouge == "all" else (self.rouge,)
