"""The built-in rubrics, and rubrics from a user's file."""

import hashlib
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, Self

from sumbench.errors import SumbenchError
from sumbench.systems.generative.prompt import Template

Criterion = Literal[
    "coherence", "relevance", "faithfulness", "completeness", "conciseness", "fluency"
]

# For each criterion: its definition, then what the scores 1, 3 and 5 mean.
_CRITERIA = {
    "coherence": (
        "Coherence: the sentences follow a logical order and form one text, with clear references.",
        "unrelated or contradictory statements",
        "understandable, with abrupt jumps or unclear references",
        "well organized throughout",
    ),
    "relevance": (
        "Relevance: what the summary says is the important content of the source, not minor "
        "details or filler.",
        "little or none of it is important content of the source",
        "important content mixed with as much that is not",
        "all of it is important content of the source",
    ),
    "faithfulness": (
        "Faithfulness: the source supports every statement, including each name, number, date and "
        "negation. A correct paraphrase is faithful. Outside knowledge is no support.",
        "a main statement is invented or contradicts the source",
        "the main statements are supported, but some details are not",
        "every statement is supported",
    ),
    "completeness": (
        "Completeness: the summary conveys the key points of the source. Minor details are not "
        "required.",
        "it conveys none of the key points",
        "it conveys about half of the key points",
        "it conveys all the key points",
    ),
    "conciseness": (
        "Conciseness: the summary condenses the source, without repetition, filler or needless "
        "detail. A copy of the source condenses nothing.",
        "most of it could be removed without losing a key point",
        "a noticeable part could be removed",
        "every sentence is needed",
    ),
    "fluency": (
        "Fluency: each sentence is grammatical, correctly spelled and natural in its language.",
        "errors make it hard to understand",
        "noticeable errors, but the meaning is clear",
        "no errors",
    ),
}
_SOURCE_FREE_CRITERIA = ("coherence", "fluency")
_OVERALL_QUALITY = (
    "Overall quality: the source supports every statement, the key points are conveyed, nothing "
    "is needless, and the text is easy to read. An unsupported statement is the worst error. A "
    "copy of the source is not a summary."
)

_RANGE = r"\b([01])\s*(?:\([^()\n]{1,40}\)\s*)?(?:to|through|and|-|–)\s*(\d{1,3})\b"
_STATED_SCALE = (
    rf"(?i)\b(?:scale|scores?|rate|rating|grade)\b[^.\n]{{0,60}}?{_RANGE}(?! (?:sentence|word))"
    rf"|{_RANGE}[ -]+(?:point )?scale"
)


@dataclass(frozen=True)
class Rubric:
    """Instructions for a judge. A placeholder in them names a data block of the prompt."""

    name: str
    template: Template
    needs_source: bool = True

    @classmethod
    def load(cls, path: str | Path) -> Self:
        template = Template.load(path)
        name = re.sub(r"[^\w-]+", "_", Path(path).stem)
        return cls(name, template, "source" in template.names or "reference" not in template.names)

    @classmethod
    def from_criterion(cls, criterion: Criterion | None, with_scale: bool) -> Self:
        """None is overall quality."""
        if criterion is None:
            return cls("overall", Template(_OVERALL_QUALITY))
        definition, *anchors = _CRITERIA[criterion]
        scale = [f"{score}: {text}." for score, text in zip((1, 3, 5), anchors, strict=True)]
        template = Template("\n".join([definition, *(scale if with_scale else [])]))
        return cls(criterion, template, criterion not in _SOURCE_FREE_CRITERIA)

    @property
    def needs_references(self) -> bool:
        return "reference" in self.template.names

    @property
    def row_names(self) -> list[str]:
        """The placeholders that a row's title, id or fields fill. A phrase in braces is literal."""
        names = dict.fromkeys(self.template.names)
        return [n for n in names if n not in ("source", "summary", "reference") and " " not in n]

    def find_scale(self) -> tuple[int, int] | None:
        """Return the range that a phrase such as "score from 0 to 10" states."""
        if not (match := re.search(_STATED_SCALE, self.template.text)):
            return None
        low, high = (int(group) for group in match.groups() if group)
        return (low, high) if low < high else None


def resolve_rubric(
    metric_name: str, criterion: Criterion | None, rubric: Rubric | None, with_scale: bool
) -> Rubric:
    if criterion and rubric:
        raise SumbenchError(f"{metric_name}: criterion= cannot be combined with rubric=.")
    return rubric or Rubric.from_criterion(criterion, with_scale)


def compute_checksum(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:12]
