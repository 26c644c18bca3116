"""Tokenizers, which define the words that are compared. `Lexicon` applies them in bulk."""

import re
import unicodedata
from collections.abc import Callable
from functools import cache

from sumbench.text.tokenization.scripts import separate_dictionary_words
from sumbench.text.tokenization.word_boundaries import is_character_word

Tokenizer = Callable[[str], list[str]]


class _SpacingTable(dict[int, str]):
    """A table for `str.translate` that keeps only words, with spaces between them."""

    def __missing__(self, code_point: int) -> str:
        replacement = chr(code_point)
        if unicodedata.category(replacement)[0] not in "LNM":
            replacement = " "
        elif is_character_word(replacement):
            replacement = f" {replacement} "
        self[code_point] = replacement
        return replacement


_SPACING_TABLE = _SpacingTable()
_ASCII_WORD = re.compile("[A-Za-z0-9]+")
# A combining mark continues a word, but does not start one.
_SPACED_WORD = re.compile(r"\w\S*")


@cache
def _compile_variant_patterns() -> tuple[re.Pattern[str], re.Pattern[str]]:
    """Return patterns for characters that change only the appearance of a word.

    The first matches soft hyphens, joiners and variation selectors. The second matches width
    variants and Arabic presentation forms: NFKC on all text would make words of ™ and ½.
    """
    return (
        re.compile("[\u00ad\u200c\u200d\u2060\ufe00-\ufe0f]"),
        re.compile("[\ufb50-\ufdef\ufe70-\ufefc\uff01-\uffdc]+"),
    )


def fold_case(text: str) -> str:
    """Return `text` case-folded and in NFC, by the rules that do not depend on a language."""
    # İ folds to an i with a second dot.
    folded = unicodedata.normalize("NFD", text).casefold().replace("i\u0307", "i")
    return unicodedata.normalize("NFC", folded)


def lower_turkic_i(text: str) -> str:
    """Lower the capital that `fold_case` gets wrong in Turkish and Azerbaijani: I is ı, not i."""
    return text.replace("I\u0307", "i").replace("I", "ı")


def tokenize_ascii(text: str) -> list[str]:
    """Return the runs of ASCII letters and digits, in lower case."""
    return list(map(str.lower, _ASCII_WORD.findall(text)))


def tokenize_unicode(text: str) -> list[str]:
    """Return the runs of letters and digits of any script: case-folded, width-folded, in NFC."""
    if text.isascii():
        return _ASCII_WORD.findall(text.lower())
    invisible, compatibility_form = _compile_variant_patterns()
    text = compatibility_form.sub(
        lambda run: unicodedata.normalize("NFKC", run[0]), invisible.sub("", text)
    )
    spaced = separate_dictionary_words(fold_case(text)).translate(_SPACING_TABLE)
    return _SPACED_WORD.findall(spaced)
