"""An example, and the conventions that Multi-News writes its sources in."""

from collections.abc import Mapping
from typing import Any, NamedTuple

lazy from sumbench.io.aliases import REFERENCE_ALIASES, Alias, find_alias, normalize_name
lazy from sumbench.io.values import iter_scalars
lazy from sumbench.text.cluster import Cluster

_SEPARATOR, _PREPROCESSED_SEPARATOR = "|||||", "story_separator_special_tag"
_MAX_FIELD_LENGTH = 200
_MISSING_VALUES = ("nan", "NaN", "None", "null", "NULL", "NA", "<NA>", "N/A", "#N/A", "n/a")

FieldValue = str | float | bool | None


class Example(NamedTuple):
    """One source with its references. Either may be missing, and is then an empty list."""

    id: str
    articles: list[str]
    references: list[str]
    title: str = ""
    fields: Mapping[str, Any] = {}  # the other fields of its row
    cluster: Cluster | None = None  # the articles as sentences, once the pipeline has split them

    def prepared(self) -> Cluster:
        assert self.cluster is not None, "the example has not been prepared"
        return self.cluster


def split_articles(source: str) -> list[str]:
    """Return the articles in a source. A trailing separator adds none."""
    if "_" in source:  # one fast scan avoids two slower ones
        source = source.replace("NEWLINE_CHAR", "\n").replace(_PREPROCESSED_SEPARATOR, _SEPARATOR)
    return list(filter(None, map(str.strip, source.split(_SEPARATOR))))


def is_absent(reference: str) -> bool:
    """Whether it is blank, or what pandas, R, SQL or Excel write for a missing value."""
    return (
        not reference
        or reference.isspace()
        or (len(reference) < 6 and reference in _MISSING_VALUES)
    )


def clean_reference(reference: str) -> str:
    """Remove the dash that starts every Multi-News reference."""
    return reference.strip().removeprefix("– ")


def select_short_fields(fields: Mapping[str, Any]) -> dict[str, FieldValue]:
    """Return the scalars that a run stores for slicing, by dotted path. Summaries are excluded."""
    if not fields:
        return {}
    return {
        ".".join(path): value
        for path, value in iter_scalars(fields)
        if not isinstance(value, str)
        or not (len(value) > _MAX_FIELD_LENGTH or (" " in value and _is_summary_name(path[-1])))
    }


def _is_summary_name(name: str) -> bool:
    aliases = REFERENCE_ALIASES | {Alias.PREDICTION, Alias.RESPONSE}
    return find_alias(name) in aliases and not normalize_name(name).startswith("label")
