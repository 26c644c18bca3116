"""Porter's stemmer (1980), in the two variants that ROUGE tools use: NLTK's and ROUGE-1.5.5's.

Each step edits the first `length` bytes of `word` in place and returns the new length. Suffixes
are compared as integers of up to 8 packed letters, with the last letter lowest.
"""

from collections.abc import Mapping

import cython
import numpy as np
from cython.cimports.sumbench.utils.views import BoolView, IntView

from sumbench.text.strings import AnyString


def _pack(letters: str) -> int:
    return int.from_bytes(letters.encode())


def _build_rules(replacements: Mapping[str, str]) -> list[int]:
    """Return 4 numbers per rule, longest first: suffix, its length, replacement, its length."""
    rules = []
    for suffix in sorted(replacements, key=len, reverse=True):
        rules += [
            _pack(suffix),
            len(suffix),
            _pack(replacements[suffix]),
            len(replacements[suffix]),
        ]
    return rules


_NLTK_IRREGULAR_FORMS = {
    "news": "news", "howe": "howe", "proceed": "proceed", "exceed": "exceed", "succeed": "succeed",
    "inning": "inning", "innings": "inning", "outing": "outing", "outings": "outing",
    "canning": "canning", "cannings": "canning", "skies": "sky", "dying": "die", "lying": "lie",
    "tying": "tie",
}  # fmt: skip
_STEP_2 = {
    "ational": "ate", "ation": "ate", "ator": "ate", "tional": "tion", "enci": "ence",
    "anci": "ance", "izer": "ize", "ization": "ize", "bli": "ble", "biliti": "ble", "alli": "al",
    "alism": "al", "aliti": "al", "entli": "ent", "eli": "e", "ousli": "ous", "ousness": "ous",
    "iveness": "ive", "iviti": "ive", "fulness": "ful", "logi": "log",
}  # fmt: skip
_STEP_3 = {
    "icate": "ic", "iciti": "ic", "ical": "ic", "alize": "al", "ative": "", "ful": "", "ness": "",
}  # fmt: skip
_STEP_4 = (
    "al", "ance", "ence", "er", "ic", "able", "ible", "ant", "ement", "ou", "ism", "ate", "iti",
    "ous", "ive", "ize",
)  # fmt: skip

# Each step replaces its longest matching suffix, if the stem's measure exceeds the number.
_NLTK_STEPS = (
    ({"alli": "al"}, 0),
    ({**_STEP_2, "fulli": "ful"}, 0),
    (_STEP_3, 0),
    (dict.fromkeys((*_STEP_4, "ment", "ent", "ion"), ""), 1),
)
_PERL_STEPS = (
    (_STEP_2, 0),
    (_STEP_3, 0),
    (dict.fromkeys(_STEP_4, ""), 1),
    ({"ment": ""}, 1),
    ({"ent": "", "ion": ""}, 1),
)


def _build_steps(steps: tuple[tuple[dict[str, str], int], ...]) -> list[int]:
    """Return, for each step: the measure to exceed, the rule count, and the rules."""
    table = []
    for replacements, measure in steps:
        table += [measure, len(replacements), *_build_rules(replacements)]
    return table


_NLTK_TABLE = cython.declare(IntView, np.array(_build_steps(_NLTK_STEPS), np.int64))
_PERL_TABLE = cython.declare(IntView, np.array(_build_steps(_PERL_STEPS), np.int64))
_IRREGULAR_RULES = cython.declare(IntView, np.array(_build_rules(_NLTK_IRREGULAR_FORMS), np.int64))
_ION = cython.declare(cython.longlong, _pack("ion"))
# Vowel patterns of the last three letters: a set bit is a vowel, and the last letter is lowest.
_LAST_IS_VOWEL = cython.declare(cython.int, 0b001)
_VOWEL_CONSONANT = cython.declare(cython.int, 0b010)


def porter_stem(word: AnyString) -> str:
    """Return NLTK's stem of a lower-case word. As in ROUGE, up to 3 letters are left unchanged."""
    return _stem_string(word, True)


def perl_porter_stem(word: AnyString) -> str:
    """Return ROUGE-1.5.5's stem of a lower-case word."""
    return _stem_string(word, False)


@cython.cfunc
def _stem_string(word: AnyString, is_nltk: cython.bint) -> str:
    letters = bytearray(word.encode())
    return letters[: stem_in_place(letters, len(letters), is_nltk)].decode()


@cython.cfunc
@cython.exceptval(-1, check=False)
def stem_in_place(
    word: BoolView, length: cython.Py_ssize_t, is_nltk: cython.bint
) -> cython.Py_ssize_t:
    """Stem the UTF-8 word `word[:length]`, and return the stem's length."""
    if length <= 3:
        return length
    for index in range(length):
        if word[index] >= 128:
            return length
    if is_nltk and length <= 8:
        letters = _pack_suffix(word, length)
        for rule in range(0, len(_IRREGULAR_RULES), 4):
            if letters == _IRREGULAR_RULES[rule]:
                return _replace_suffix(word, length, _IRREGULAR_RULES, rule)

    length = _remove_tense(word, _remove_plural(word, length, is_nltk), is_nltk)
    if _ends_with(word, length, b"y"):
        changes_y: cython.bint
        if is_nltk:
            changes_y = length > 2 and _ends_in_consonant(word, length - 1)
        else:
            changes_y = _has_vowel(word, length - 1)
        if changes_y:
            word[length - 1] = ord("i")
    # NLTK counts the l as part of the stem.
    if is_nltk and _ends_with(word, length, b"logi") and _compute_measure(word, length - 3):
        length -= 1
    if is_nltk:
        length = _apply_steps(word, length, _NLTK_TABLE)
    else:
        length = _apply_steps(word, length, _PERL_TABLE)
    if _ends_with(word, length, b"e"):
        measure = _compute_measure(word, length - 1)
        if measure > 1 or (measure == 1 and not _ends_in_short_syllable(word, length - 1, is_nltk)):
            length -= 1
    return length - (_ends_with(word, length, b"ll") and _compute_measure(word, length) > 1)


@cython.cfunc
def _remove_plural(
    word: BoolView, length: cython.Py_ssize_t, is_nltk: cython.bint
) -> cython.Py_ssize_t:
    if _ends_with(word, length, b"sses"):
        return length - 2
    if _ends_with(word, length, b"ies") and not (is_nltk and length == 4):
        return length - 2
    return length - (_ends_with(word, length, b"s") and not _ends_with(word, length, b"ss"))


@cython.cfunc
def _remove_tense(
    word: BoolView, length: cython.Py_ssize_t, is_nltk: cython.bint
) -> cython.Py_ssize_t:
    if is_nltk and _ends_with(word, length, b"ied"):
        return length - (1 if length == 4 else 2)
    if _ends_with(word, length, b"eed"):
        return length - (_compute_measure(word, length - 3) > 0)
    end = length - 3 * _ends_with(word, length, b"ing") - 2 * _ends_with(word, length, b"ed")
    if end == length or not _has_vowel(word, end):
        return length
    last = word[end - 1]
    if end > 1 and word[end - 2] == last and _ends_in_consonant(word, end):
        return end if last in b"lsz" or (last == ord("y") and not is_nltk) else end - 1
    if (
        _ends_with(word, end, b"at")
        or _ends_with(word, end, b"bl")
        or _ends_with(word, end, b"iz")
        or (_compute_measure(word, end) == 1 and _ends_in_short_syllable(word, end, is_nltk))
    ):
        word[end] = ord("e")
        return end + 1
    return end


@cython.cfunc
def _apply_steps(word: BoolView, length: cython.Py_ssize_t, table: IntView) -> cython.Py_ssize_t:
    letters = _pack_suffix(word, length)
    one: cython.longlong = 1
    step: cython.Py_ssize_t = 0
    while step < len(table):
        next_step = step + 2 + 4 * table[step + 1]
        for rule in range(step + 2, next_step, 4):
            suffix, suffix_length = table[rule], table[rule + 1]
            if letters & ((one << 8 * suffix_length) - 1) == suffix:
                end = length - suffix_length
                if _compute_measure(word, end) > table[step] and (
                    suffix != _ION or word[end - 1] in b"st"
                ):
                    length = _replace_suffix(word, length, table, rule)
                    letters = _pack_suffix(word, length)
                break
        step = next_step
    return length


@cython.cfunc
@cython.inline
def _ends_with(word: BoolView, length: cython.Py_ssize_t, suffix: cython.p_char) -> cython.bint:
    suffix_length: cython.Py_ssize_t = len(suffix)
    if suffix_length > length:
        return False
    for index in range(suffix_length):
        if word[length - suffix_length + index] != suffix[index]:
            return False
    return True


@cython.cfunc
def _pack_suffix(word: BoolView, length: cython.Py_ssize_t) -> cython.longlong:
    """Return the last 8 letters, packed."""
    letters: cython.longlong = 0
    for index in range(max(length - 8, 0), length):
        letters = letters << 8 | word[index]
    return letters


@cython.cfunc
def _replace_suffix(
    word: BoolView, length: cython.Py_ssize_t, table: IntView, rule: cython.Py_ssize_t
) -> cython.Py_ssize_t:
    """Apply the rule at `table[rule]`. No replacement is longer than its suffix."""
    replacement, replacement_length = table[rule + 2], table[rule + 3]
    end = length - table[rule + 1] + replacement_length
    for index in range(replacement_length):
        word[end - 1 - index] = replacement >> 8 * index & 0xFF
    return end


@cython.cfunc
def _scan_vowels(word: BoolView, length: cython.Py_ssize_t) -> cython.Py_ssize_t:
    """Return Porter's measure times 8, plus the vowel pattern of the last three letters."""
    measure: cython.Py_ssize_t = 0
    pattern: cython.int = 0
    for index in range(length):
        follows_consonant: cython.bint = index > 0 and not pattern & _LAST_IS_VOWEL
        is_vowel: cython.bint = word[index] in b"aeiou" or (
            word[index] == ord("y") and follows_consonant
        )
        pattern = (pattern << 1 | is_vowel) & 0b111
        measure += pattern & 0b11 == _VOWEL_CONSONANT
    return measure << 3 | pattern


@cython.cfunc
def _compute_measure(word: BoolView, length: cython.Py_ssize_t) -> cython.Py_ssize_t:
    """Return Porter's measure: the number of times that a consonant follows a vowel."""
    return _scan_vowels(word, length) >> 3


@cython.cfunc
def _has_vowel(word: BoolView, length: cython.Py_ssize_t) -> cython.bint:
    return _scan_vowels(word, length) > 0


@cython.cfunc
def _ends_in_consonant(word: BoolView, length: cython.Py_ssize_t) -> cython.bint:
    return not _scan_vowels(word, length) & _LAST_IS_VOWEL


@cython.cfunc
def _ends_in_short_syllable(
    word: BoolView, length: cython.Py_ssize_t, is_nltk: cython.bint
) -> cython.bint:
    """Whether the word ends in a consonant, a vowel, and a consonant other than w, x or y."""
    if _scan_vowels(word, length) & 0b111 != _VOWEL_CONSONANT:
        return False
    return is_nltk if length == 2 else word[length - 1] not in b"wxy"
