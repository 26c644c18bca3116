"""Turns the details that metrics saved for one summary into the sections shown under it.

A metric can be renamed with `name=`, so details are recognized by their keys.
"""

import math
from collections.abc import Mapping, Sequence
from typing import Any, Literal

import msgspec

MIN_SUPPORT = 0.5  # a sentence with a lower faithfulness score is shown as unsupported
_MAX_TEXT_LENGTH = 2000
_WINNER_TEXTS = {"system": "This summary wins.", "baseline": "The baseline wins.", "tie": "A tie."}


class DetailItem(msgspec.Struct, omit_defaults=True):
    text: str
    note: str = ""
    quote: str = ""


class DetailSection(msgspec.Struct):
    category: Literal["unsupported", "missed", "reason"]
    title: str
    items: list[DetailItem]


def encode_details(details: Mapping[str, Any], with_sources: bool) -> list[DetailSection]:
    """`details` is by metric label. Without sources, text that may quote them is omitted."""
    sections = []
    for label, value in details.items():
        if isinstance(value, dict):
            sections.append(_encode_judgment(label, value, with_sources))
        elif not (isinstance(value, list) and value and isinstance(value[0], dict)):
            continue
        elif "evidence" in value[0]:
            sections.append(_encode_unsupported_sentences(value, with_sources))
        elif "fact" in value[0]:
            sections.append(_encode_key_facts(value))
        elif "importance" in value[0] and with_sources:
            sections.append(_encode_missed_content(value))
    return sections


def _format_percent(fraction: float) -> str:
    return f"{math.floor(100 * fraction)}%"


def _encode_unsupported_sentences(
    sentences: Sequence[dict[str, Any]], with_sources: bool
) -> DetailSection:
    items = []
    for entry in sentences:
        if entry["score"] < MIN_SUPPORT:
            evidence = (entry["evidence"] or "") if with_sources else ""
            note = f"Support {_format_percent(entry['score'])}."
            note += " The nearest evidence:" if evidence else ""
            items.append(DetailItem(entry["sentence"], note, evidence[:_MAX_TEXT_LENGTH]))
    title = f"Unsupported sentences: {len(items)} of {len(sentences)}"
    return DetailSection("unsupported", title, items)


def _encode_key_facts(facts: Sequence[dict[str, Any]]) -> DetailSection:
    items = [
        DetailItem(entry["fact"][:_MAX_TEXT_LENGTH], f"{_format_percent(entry['score'])} covered.")
        for entry in facts
        if entry["missed"]
    ]
    return DetailSection("missed", f"Missed key facts: {len(items)} of {len(facts)}", items)


def _encode_missed_content(sentences: Sequence[dict[str, Any]]) -> DetailSection:
    items = [
        DetailItem(
            entry["sentence"][:_MAX_TEXT_LENGTH],
            f"{entry['importance']:.0%} of the source's weight, "
            f"{_format_percent(entry['score'])} covered.",
        )
        for entry in sentences
    ]
    return DetailSection("missed", "Missed content", items)


def _encode_judgment(label: str, judgment: dict[str, Any], with_sources: bool) -> DetailSection:
    """Encode a rating with its reason, or a preference with its reason in each order."""
    if "winners" in judgment:
        notes = [
            f"Order {number}: {_WINNER_TEXTS.get(winner, 'No readable verdict.')}"
            for number, winner in enumerate(judgment["winners"], 1)
        ]
        reasons = judgment["reasons"]
    else:
        score = judgment.get("score")
        notes = ["No readable verdict." if score is None else f"Score {score:g}."]
        reasons = [judgment.get("reason")]
    items = [
        DetailItem((reason or "")[:_MAX_TEXT_LENGTH] if with_sources else "", note)
        for reason, note in zip(reasons, notes, strict=True)
    ]
    return DetailSection("reason", f"{label}: the judge's reasons", items)
