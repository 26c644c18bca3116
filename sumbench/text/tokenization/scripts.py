"""Scripts that are written without spaces between words."""

import re

lazy from icu4py.breakers import WordBreaker

# Inclusive code point ranges in which each character counts as a word.
CHARACTER_WORD_RANGES = (
    (0x3005, 0x3007),  # Han iteration marks and zero
    (0x3041, 0x30FF),  # Hiragana, Katakana
    (0x31F0, 0x31FF),
    (0x3400, 0x9FFF),  # Han
    (0xF900, 0xFAFF),
    (0xFF66, 0xFF9F),  # half-width Katakana
    (0x20000, 0x323AF),
)
# Thai and Lao, Burmese, Khmer: ICU's dictionaries segment these.
DICTIONARY_RANGES = ((0x0E01, 0x0EFF), (0x1000, 0x109F), (0x1780, 0x17FF))
# These continue the word of the preceding kana.
VOICING_MARK_RANGES = ((0x3099, 0x309A), (0xFF9E, 0xFF9F))

_DICTIONARY_RUN = "[" + "".join(f"{chr(a)}-{chr(b)}" for a, b in DICTIONARY_RANGES) + "]+"
_FIRST_UNSPACED = chr(DICTIONARY_RANGES[0][0])


def is_unspaced(character: str) -> bool:
    """Whether `character` belongs to a script that has no spaces between words."""
    if character < _FIRST_UNSPACED:
        return False
    return character in "。，、；：！？「」（）《》" or any(
        first <= ord(character) <= last for first, last in CHARACTER_WORD_RANGES + DICTIONARY_RANGES
    )


def _segment_run(run: re.Match[str]) -> list[str]:
    return list(WordBreaker(run[0], "th"))  # ICU selects the dictionary by script, not by locale


def separate_dictionary_words(text: str) -> str:
    """Insert spaces around each dictionary word."""
    return re.sub(_DICTIONARY_RUN, lambda run: " ".join(["", *_segment_run(run), ""]), text)


def mark_dictionary_words(text: str) -> str:
    """Replace the first character of each dictionary word by a Han character, keeping offsets."""
    return re.sub(
        _DICTIONARY_RUN, lambda run: "".join("一" + word[1:] for word in _segment_run(run)), text
    )
