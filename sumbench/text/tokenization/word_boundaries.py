"""Words as budgets and lengths count them: runs between white space, except in unspaced scripts."""

from collections.abc import Sequence
from operator import index as to_int
from typing import SupportsIndex

import cython
from cython.cimports import numpy as cnp
from cython.cimports.cpython.mem import PyMem_Calloc
from cython.cimports.cpython.unicode import PyUnicode_DATA, PyUnicode_KIND, PyUnicode_READ

from sumbench.text.strings import AnyString, to_exact_str
from sumbench.text.tokenization import scripts
from sumbench.utils.arrays import Ints

cnp.import_array()

# Character types. Any other character has type 0.
_SPACE = cython.declare(cython.uchar, 1)
_CHARACTER_WORD = cython.declare(cython.uchar, 2)
_CONTINUATION = cython.declare(cython.uchar, 4)
_TYPES = cython.declare(cython.p_uchar, cython.cast(cython.p_uchar, PyMem_Calloc(0x110000, 1)))


@cython.cfunc
def _assign_type(ranges: Sequence[tuple[int, int]], character_type: cython.uchar) -> None:
    code_point: cython.Py_ssize_t
    for first, last in ranges:
        for code_point in range(first, last + 1):
            _TYPES[code_point] = character_type


@cython.cfunc
def _initialize_types() -> None:
    if not _TYPES:
        raise MemoryError
    _assign_type(scripts.CHARACTER_WORD_RANGES, _CHARACTER_WORD)
    _assign_type(scripts.DICTIONARY_RANGES + scripts.VOICING_MARK_RANGES, _CONTINUATION)
    for code_point in range(0x3001):
        if cython.cast(cython.Py_UCS4, code_point).isspace():
            _TYPES[code_point] = _SPACE


_initialize_types()


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _scan_words(
    text: str, max_count: cython.Py_ssize_t, starts: cython.p_longlong, seen_types: cython.p_uchar
) -> cython.Py_ssize_t:
    """Count words, and write the start offsets of the first `max_count` unless `starts` is NULL."""
    kind, data = PyUnicode_KIND(text), PyUnicode_DATA(text)
    count: cython.Py_ssize_t = 0
    previous: cython.uchar = _SPACE
    all_types: cython.uchar = 0
    for position in range(len(text)):
        current = _TYPES[cython.cast(cython.uint, PyUnicode_READ(kind, data, position))]
        if starts:
            if count == max_count:
                break
            starts[count] = position  # overwritten unless a word starts here, to avoid a branch
        # A word starts after a space, at a character word, and where unspaced text ends.
        count += (current != 1) & (
            (previous == 1) | (current == 2) | ((previous != 0) & (current == 0))
        )
        all_types |= current
        previous = current
    seen_types[0] = all_types
    return count


@cython.cfunc
@cython.inline
def _find_words(
    text: str, max_count: cython.Py_ssize_t, starts: cython.p_longlong
) -> cython.Py_ssize_t:
    """`_scan_words`, with dictionary segmentation for the scripts that need it."""
    seen_types: cython.uchar = 0
    count = _scan_words(text, max_count, starts, cython.address(seen_types))
    if seen_types & _CONTINUATION:
        marked: str = scripts.mark_dictionary_words(text)
        count = _scan_words(marked, max_count, starts, cython.address(seen_types))
    return count


_CodeUnit = cython.fused_type(cython.uchar, cython.ushort)


@cython.cfunc
@cython.exceptval(check=False)
def _count_spaced_words(units: cython.pointer[_CodeUnit], length: cython.Py_ssize_t) -> cython.int:
    """Count runs between ASCII white space, or return -1 if another character may be a boundary.

    Unlike `_scan_words`, this loop is vectorized. `length` must be from 1 to 65,535.
    """
    count: cython.ushort = 0
    has_other: cython.ushort = 0
    for index in range(length):
        unit: cython.ushort = units[index]
        is_control: cython.ushort = (unit < ord(" ")) & (unit != ord("\n"))
        is_high: cython.ushort = (unit >= 0xE01) & (cython.cast(cython.ushort, unit - 0x2010) >= 24)
        has_other |= is_control | (unit == 0x85) | (unit == 0xA0) | is_high
    for index in range(1, length):
        count += (units[index - 1] <= ord(" ")) & (units[index] > ord(" "))
    return -1 if has_other else count + (units[0] > ord(" "))


@cython.cfunc
def _count_text_words(text: str) -> cython.Py_ssize_t:
    kind, data = PyUnicode_KIND(text), PyUnicode_DATA(text)
    count: cython.int = -1
    if kind == 1 and 0 < len(text) <= 0xFFFF:
        count = _count_spaced_words(cython.cast(cython.p_uchar, data), len(text))
    elif kind == 2 and 0 < len(text) <= 0xFFFF:
        count = _count_spaced_words(cython.cast(cython.p_ushort, data), len(text))
    return count if count >= 0 else _find_words(text, 0, cython.NULL)


def is_character_word(character: cython.Py_UCS4) -> bool:
    """Whether `character` is a word on its own, as Han and kana characters are."""
    return _TYPES[cython.cast(cython.uint, character)] == _CHARACTER_WORD


def count_words(texts: Sequence[str]) -> Ints:
    """Return the number of words in each text."""
    text_tuple = tuple(texts)
    size: cnp.npy_intp = len(text_tuple)
    result = cnp.PyArray_EMPTY(1, cython.address(size), cnp.NPY_INT64, 0)
    counts = cython.cast(cython.p_longlong, cnp.PyArray_DATA(result))
    for index in range(size):
        counts[index] = _count_text_words(to_exact_str(text_tuple[index]))
    return result


def find_word_starts(text: AnyString, max_count: SupportsIndex | None = None) -> Ints:
    """Return the offset of each word in `text`, or of its first `max_count` words."""
    string: str = to_exact_str(text)
    size: cnp.npy_intp = len(string) if max_count is None else min(to_int(max_count), len(string))
    result = cnp.PyArray_EMPTY(1, cython.address(size), cnp.NPY_INT64, 0)
    starts = cython.cast(cython.p_longlong, cnp.PyArray_DATA(result))
    return result[: _find_words(string, size, starts)]


def truncate_words(text: AnyString, max_count: SupportsIndex) -> str:
    """Return the first `max_count` words of `text`, without trailing white space."""
    string: str = to_exact_str(text)
    count = to_int(max_count)
    starts = find_word_starts(string, count + 1)
    return (string[: starts.item(count)] if len(starts) > count else string).rstrip()
