"""Merges the segments around the false sentence boundaries that a splitter finds outside English.

No list has every language's abbreviations, so these rules use a word's form and its neighbours.
"""

import re
import unicodedata
from functools import cached_property

from sumbench.text.language import Language
from sumbench.text.punctuation import PARTICLES

# These write an ordinal number with a period.
_ORDINAL_PERIOD_LANGUAGES = "cs da de et eu fi hr hu lv no pl sk sl sr tr"
_ORDINAL = re.compile(r"(?<=[\s(])(?<!\.\s)(?:\d{1,3}|[IVX]{1,5})\.$")
# German nouns have capitals, so there the word before the number decides.
_AFTER_DETERMINER = re.compile(
    r"\b(?:d(?:er|ie|as|e[mns])|[ai]m|zu[mr]|vom|beim|ins|(?:[ms]?ein|ihr|jed)e[mnrs]?) \S+$", re.I
)
# Abbreviations that look like words and precede a name or a number.
_TITLE_WORDS = """prof profa dra sra srta dna doc doç dott ing sig avv avda av ul al im inż św
    hab mevr dhr mme mlle mons bca ca ok nr tel fig art tab vol vgl bzw sog ggf inkl ziff odst págs
    проф акад доц им ул пер просп пос оз тов св ген гр вул ім см табл напр डॉ प्रो ডা"""
_TITLES = frozenset(_TITLE_WORDS.split())
_LAST_WORD = re.compile(r"""[^\s.\-'’("«„“]+(?=\.$)""")
_NO_VOWEL = re.compile(r"[b-df-hj-np-tv-xzçčďłňřśšťźżžбвгджзклмнпрстфхцчшщ]{2,4}")
_NUMBER = re.compile(r"[\d§№]|[IVX]{2,}\b")
# These continue a sentence after a quotation: Japanese particles, and Korean words for "saying".
_QUOTATION_SUFFIX = re.compile(rf"[{PARTICLES}]|など|(?:이?라[고며는]|하[고며]|[고며])\s")
_STRAY_CLOSERS = re.compile(r"[*_]+(?!\S)|[」』）]+")
_CONTEXT_LENGTH = 40  # characters on each side of a break


class SentenceMerger:
    """Works on one article, whose other words show which are not abbreviations."""

    def __init__(self, article: str, language: Language) -> None:
        self._article, self._code, self._stop_words = article, language.code, language.stop_words

    @cached_property
    def _unabbreviated_words(self) -> set[str]:
        return set(re.findall(r"\b\w{1,3}(?=[\s,])", self._article.lower()))

    @cached_property
    def _has_capitals(self) -> bool:
        return not self._article.islower()

    def merge_segments(self, segments: list[str]) -> list[str]:
        """Return the sentences of a paragraph, from segments that keep their white space."""
        groups: list[list[str]] = []
        for segment in segments:
            if groups and (stray := _STRAY_CLOSERS.match(segment)):
                groups[-1][-1] += stray[0]
                segment = segment[stray.end() :]
            if groups and self._continues_sentence(groups[-1], segment.lstrip()[:_CONTEXT_LENGTH]):
                groups[-1].append(segment)
            else:
                groups.append([segment])
        return list(map("".join, groups))

    def _is_sentence_starter(self, after: str) -> bool:
        word = re.match(r"""["«„“]?(\w+)\b(?!\.)""", after)
        return bool(word and word[1].istitle() and word[1].casefold() in self._stop_words)

    def _continues_sentence(self, segments: list[str], after: str) -> bool:
        before = segments[-1].strip()[-_CONTEXT_LENGTH:]
        if before.endswith(("」", "』", "）", '"', "”")):
            return bool(_QUOTATION_SUFFIX.match(after))
        if not before.endswith(".") or not after:
            return False
        if (after[0].islower() and self._has_capitals) or after[0] in ",;":
            return True
        if len(segments) == 1 and re.fullmatch(r"(?:\d\d?|[IVX]+)\.", before):  # only a number
            return True
        # A number after an abbreviation, as in "art. 5.", is not an ordinal.
        if self._code in _ORDINAL_PERIOD_LANGUAGES.split() and _ORDINAL.search(before):
            is_determined = self._code == "de" and _AFTER_DETERMINER.search(before)
            return bool(is_determined) or not self._is_sentence_starter(after)
        word = _LAST_WORD.search(before)
        return bool(word and self._is_abbreviation(word[0], before[: word.start()], after))

    def _is_abbreviation(self, word: str, preceding: str, after: str) -> bool:
        lowered = word.lower()
        is_acronym = len(word) > 1 and word.isupper()
        # A Chinese character or a Korean syllable is not an initial.
        if is_acronym or unicodedata.east_asian_width(word[0]) == "W":
            return False
        is_truncated = (len(word) == 1 and word.isalpha()) or bool(_NO_VOWEL.fullmatch(lowered))
        is_short = len(word) <= 3 and word.isalpha() and lowered != word.upper()
        is_unabbreviated = is_short and (
            lowered in self._unabbreviated_words or lowered in self._stop_words
        )
        if _NUMBER.match(after):
            return is_truncated or lowered in _TITLES or (is_short and not is_unabbreviated)
        if preceding.rstrip()[-1:].isdigit():  # a unit, as in "5 km."
            return False
        # Some titles are words too, but not among other abbreviations: "dr hab.", "им. А. С.".
        is_in_sequence = re.match(r"\w\.", after) or re.search(r"(?i)\b(dr|prof)\.? $", preceding)
        is_title = lowered in _TITLES and (not is_unabbreviated or bool(is_in_sequence))
        return (is_truncated or is_title) and not self._is_sentence_starter(after)
