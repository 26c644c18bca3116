"""The one table of field names, and the roles that they can stand for."""

import re
from enum import Enum
from functools import lru_cache
from typing import Literal

from sumbench.io.table import FILE_NAME

type Role = Literal["source", "reference", "summary"]

_NOUN = "(summary|summaries|summ?|texts?|abstracts?|outputs?|responses?|answers?|completions?)"
_GOLD = "references?|refs?|gold|golden|ground_?truth|gt"
_PREDICTED = "predictions?|predicted|predict|preds?|generated|generations?|gen|decoded|candidates?"


def _combine_with_noun(qualifiers: str) -> str:
    return f"({qualifiers})_?{_NOUN}|{_NOUN}_({qualifiers})"


class Alias(Enum):
    """A group of names with one meaning. The value is a pattern for normalized names."""

    DOCUMENT = "(source_|input_)?(document|article)s?(_(text|body|content))?"
    SOURCE = "sources?"  # a document, or its publisher
    BODY = (
        "src|docs?|contents?|body|story|dialog(ue)?|transcript|report|passage|post|inputs?|context"
        "|paragraphs|sections|(source|src|input|doc|full|main|body|raw|original)_?texts?"
    )
    SENTENCES = "sentences"
    TEXT = "texts?"
    GOLD = f"{_GOLD}|{_combine_with_noun(f'{_GOLD}|human|true|expected|actual|ideal')}"
    TARGET = (
        f"highlights|abstract(_text)?|targets?|tgt|labels?|tl_?dr|{_combine_with_noun('target')}"
    )
    SUMMARY = "summary|summaries|summary_text"  # a reference, or a system's output
    PREDICTION = (
        f"{_PREDICTED}|cand|hypothes[ie]s|hypo?s?|filtered_resps|model_predictions?"
        f"|{_combine_with_noun(f'{_PREDICTED}|model|system|sys|machine|llm')}"
    )
    # A system's output, or the reference in instruction data.
    RESPONSE = "(output|response|completion)s?|output_(text|summary)|response_text"
    TITLE = "title"
    HEADLINE = "headline"
    METADATA = (  # prose without a role
        r"(\w+_)?(prompt|instruction|question|query|error|reasoning|thinking|rationale"
        r"|author|keyword|url|link|date|html)s?(_content)?"
        r"|(key_?)?(facts|points)|checklist|nuggets"
    )


# For each role, its aliases by priority. The first group with a match decides.
ROLE_ALIASES: dict[Role, list[set[Alias]]] = {
    "source": [{Alias.DOCUMENT, Alias.TEXT, Alias.SOURCE}, {Alias.BODY, Alias.SENTENCES}],
    "reference": [{Alias.GOLD}, {Alias.SUMMARY, Alias.TARGET}, {Alias.TEXT}],
    "summary": [
        {Alias.PREDICTION, Alias.RESPONSE}, {Alias.SUMMARY}, {Alias.SENTENCES}, {Alias.TEXT}
    ],
}  # fmt: skip
ALL_ALIASES = {role: set[Alias]().union(*groups) for role, groups in ROLE_ALIASES.items()}
REFERENCE_ALIASES = ALL_ALIASES["reference"] - {Alias.TEXT}  # in a table that also has sources

_KEY = (
    r"(\w+_)?(ids?|uid|uuid|guid|key|idx|index|no|nr|number)|id_\w+"
    r"|(doc|q|p|s|pm|pmc|sample)id|identifier|doi|file_?name|file"
)
_COUNTER = r"index|idx|row(_?(id|idx|index|number))?|level_0|index_level_0|unnamed_0"


@lru_cache(maxsize=4096)
def normalize_name(name: str) -> str:
    """`Gold Summary`, `goldSummary` and `gold-summary.txt` all become `gold_summary`."""
    name = re.sub(r"(?i)\.(txt|md|text)$", "", name.strip())
    return "_".join(re.findall(r"[^\W_]+", re.sub("(?<=[a-z])(?=[A-Z])", " ", name).casefold()))


@lru_cache(maxsize=4096)
def find_alias(name: str) -> Alias | None:
    normalized = normalize_name(name)
    return next((alias for alias in Alias if re.fullmatch(alias.value, normalized)), None)


def is_known_name(text: str) -> bool:
    """Whether `text` is `id` or an alias, and not a sentence of one word."""
    if len(text) > 60 or not re.fullmatch(r"[\w .-]*[^.]", text):
        return False
    return normalize_name(text) == "id" or find_alias(text) is not None


def is_counter_name(name: str) -> bool:
    """Whether the field counts the rows of some table, as an index that pandas saved does."""
    return bool(re.fullmatch(_COUNTER, normalize_name(name)))


def is_key_name(name: str) -> bool:
    """Whether the field is named as an id is. Without a header, the first column may be one."""
    is_id = re.fullmatch(_KEY, normalize_name(name))
    return bool(is_id) or name in (FILE_NAME, "1") or is_counter_name(name)
