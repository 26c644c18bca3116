"""The fraction of a user's list of facts that a summary states, by lexical overlap."""

import math
import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from functools import cache
from statistics import fmean
from typing import Any, TypedDict

from sumbench.errors import SumbenchError, format_item_list
from sumbench.io.values import parse_list
from sumbench.metrics.metric import Column, Metric, Scores, Summarized
from sumbench.metrics.parts.claims import extract_claims, remove_list_marker
from sumbench.text.language import Language, find_language

_VERSION = "v1"  # in the signature: increment it with any change to a score

# Chosen on UniSumEval's completeness ratings, without the held-out documents.
_STOP_WORD_WEIGHT = 0.2
_MISSING_NUMBER_FACTOR = 0.5
_ABSENT_OVERLAP, _PRESENT_OVERLAP = 0.15, 0.65  # the overlaps that score 0 and 1
_MISSED_BELOW = 0.5

_THOUSANDS_SEPARATOR = re.compile(r"(?<=\d),(?=\d{3}\b)")
_ZERO_FRACTION = re.compile(r"(?<=\d)\.0+\b")
_NUMBER_WORDS = "two three four five six seven eight nine ten eleven twelve"
_ENGLISH_NUMBERS = {word: str(value) for value, word in enumerate(_NUMBER_WORDS.split(), 2)}


class FactScore(TypedDict):
    fact: str
    score: float
    missed: bool


class _Checklist:
    """One example's facts. A term that several facts share has less weight in each."""

    def __init__(self, facts: Sequence[str], language: Language) -> None:
        self._facts, self._language = facts, language
        self._stem = cache(language.stem)
        terms_by_fact = list(map(self._extract_terms, facts))
        fact_counts = Counter(term for terms in terms_by_fact for term in terms)
        self._weights_by_fact = [
            {term: weight / fact_counts[term] for term, weight in terms.items()}
            for terms in terms_by_fact
        ]

    def _extract_terms(self, text: str) -> dict[str, float]:
        """Return the weight of each distinct stem of `text`, with numbers normalized."""
        words = self._language.tokenize(_ZERO_FRACTION.sub("", _THOUSANDS_SEPARATOR.sub("", text)))
        if self._language.code == "en":
            words = [_ENGLISH_NUMBERS.get(word, word) for word in words]
        return {
            self._stem(word): _STOP_WORD_WEIGHT if self._language.is_stop_word(word) else 1.0
            for word in words
        }

    def score_facts(self, lines: Iterable[str]) -> list[FactScore]:
        sentences = list(map(self._extract_terms, extract_claims(lines, self._language)))
        summary = {term for sentence in sentences for term in sentence}
        results = []
        for fact, weights in zip(self._facts, self._weights_by_fact, strict=True):
            matched = [(term, weight) for term, weight in weights.items() if term in summary]
            in_one_sentence = max(
                (sum(weight for term, weight in matched if term in terms) for terms in sentences),
                default=0.0,
            )
            in_summary = sum(weight for _, weight in matched)
            overlap = (in_one_sentence + in_summary) / 2 / sum(weights.values())
            score = (overlap - _ABSENT_OVERLAP) / (_PRESENT_OVERLAP - _ABSENT_OVERLAP)
            score = min(max(score, 0.0), 1.0)
            if any(term.isdigit() and term not in summary for term in weights):
                score *= _MISSING_NUMBER_FACTOR
            results.append(FactScore(fact=fact, score=score, missed=score <= _MISSED_BELOW))
        return results


class KeyFacts(Metric):
    name = "keyfacts"
    columns = (
        Column("keyfacts", "Key facts", "Fraction of the facts stated.", scale=100, failure=0),
    )
    needs = frozenset({"fields"})
    has_details = True

    def __init__(self, field: str) -> None:
        self._field = field
        self.used_fields = (field,)

    def configure(self, language: str, references: Iterable[list[str]]) -> None:
        self._language = find_language(language)

    def validate_fields(self, field_names: Collection[str]) -> None:
        if self._field in field_names:
            return
        matches = [name for name in field_names if name.casefold() == self._field.casefold()]
        if len(matches) != 1:
            available = format_item_list(sorted(field_names), 10) or "none"
            raise SumbenchError(
                f"keyfacts: the data has no field '{self._field}' (its other fields: {available}): "
                "set field= to the field that lists each example's facts."
            )
        (self._field,) = matches

    @property
    def signature(self) -> dict[str, str]:
        return {"keyfacts": f"{_VERSION},field={self._field.replace('|', '/')}"}

    def _parse_facts(self, value: Any, example_id: str) -> list[str]:
        """Return the distinct facts in a list, a serialized list or a text with one per line."""
        if value is None or (isinstance(value, float) and math.isnan(value)):
            return []
        if (items := parse_list(value)) is None:
            items = value.splitlines() if isinstance(value, str) else [value]
        if not all(isinstance(item, str | None) for item in items):
            raise SumbenchError(
                f"keyfacts: field '{self._field}' of example {example_id} is {value!r:.60}: "
                "expected a list of strings, or a text with one fact per line."
            )
        facts = (remove_list_marker(item.strip()) for item in items if item)
        return list(dict.fromkeys(filter(self._language.tokenize, facts)))

    def score(self, batch: Sequence[Summarized]) -> Scores:
        details: list[list[FactScore]] = []
        for example, outputs in batch:
            facts = self._parse_facts(example.fields.get(self._field), example.id)
            checklist = _Checklist(facts, self._language)
            details += [checklist.score_facts(output.sentences) for output in outputs]
        means = [fmean([fact["score"] for fact in facts] or [math.nan]) for facts in details]
        return Scores({"keyfacts": means}, details)


def keyfacts(*, field: str = "keyfacts") -> Metric:
    """The fraction of the facts in a field of each row that a summary states."""
    return KeyFacts(field)
