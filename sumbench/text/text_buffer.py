# cython: auto_pickle=False
"""Text in the form that the compiled sentence splitter and tokenizer scan.

Each character is stored as a code point, and as a one-byte code that classifies it. The codes are
scanned 8 at a time as a little-endian integer, because a branch per character would be
mispredicted at every token boundary.
"""

import cython
import numpy as np
from cython.cimports.cpython.unicode import PyUnicode_DATA, PyUnicode_KIND, PyUnicode_READ
from cython.cimports.libc.string import memcpy, memset
from cython.cimports.sumbench.text.int_vector import IntVector
from cython.cimports.sumbench.text.text_buffer import (
    NON_ASCII_CODE,
    NON_SPACE_BIT,
    TERMINATOR_BIT,
    TOKEN_BIT,
)
from cython.cimports.sumbench.utils.views import BoolView, Int32View, IntView

from sumbench.text.punctuation import TERMINATORS
from sumbench.text.tokenization.scripts import CHARACTER_WORD_RANGES, DICTIONARY_RANGES

_PADDING = cython.declare(cython.Py_ssize_t, 16)  # zero codes after the text, for block loads
_MAX_RETAINED_LENGTH = cython.declare(cython.Py_ssize_t, 1 << 20)
_UNSPACED_BIT = cython.declare(cython.uint, 0x100)  # in `_CODES` only
_LOW_BITS = cython.declare(cython.ulonglong, 0x0101010101010101)

# Per code point above ASCII. The last entry stands for all code points above it.
_CODES = cython.declare(cython.ushort[0x10000])
# Per 8-bit mask: the indices of its first 4 set bits.
_BIT_INDICES = cython.declare(cython.longlong[256 * 4])


@cython.cfunc
def _initialize_tables() -> None:
    code_point: cython.Py_ssize_t
    for code_point in range(0x10000):
        _CODES[code_point] = NON_ASCII_CODE
    # Latin-1 and general punctuation separate tokens under every tokenizer. A soft hyphen does not.
    for code_point in range(0x3001):
        character = cython.cast(cython.Py_UCS4, code_point)
        if character.isspace():
            _CODES[code_point] = 0
        elif (code_point < 0x100 or 0x2010 <= code_point < 0x2060) and not character.isalnum():
            _CODES[code_point] = NON_SPACE_BIT
    _CODES[0xAD] = NON_ASCII_CODE
    for terminator in TERMINATORS:
        _CODES[ord(terminator)] = NON_SPACE_BIT | TERMINATOR_BIT
    for first, last in CHARACTER_WORD_RANGES + DICTIONARY_RANGES:
        for code_point in range(min(first, 0xFFFF), min(last, 0xFFFF) + 1):
            _CODES[code_point] |= _UNSPACED_BIT

    for mask in range(256):
        count = 0
        for bit in range(8):
            if mask >> bit & 1 and count < 4:
                _BIT_INDICES[4 * mask + count] = bit
                count += 1


_initialize_tables()


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _mask_range(byte: cython.uchar, first: cython.uchar, count: cython.uchar) -> cython.uchar:
    """Return 0xFF if `first <= byte < first + count`, else 0."""
    return -cython.cast(cython.int, cython.cast(cython.uchar, byte - first) < count)


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _classify_ascii(byte: cython.uchar) -> cython.uchar:
    """Return the code of an ASCII character, without branches, so that a loop is vectorized."""
    letter: cython.uchar = (byte | 0x20) - ord("a")
    digit: cython.uchar = byte - ord("0")
    is_space = _mask_range(byte, ord("\t"), 5) | _mask_range(byte, 0x1C, 5)
    is_terminator = _mask_range(byte, ord("."), 1) | _mask_range(byte, ord("?"), 1)
    is_terminator |= _mask_range(byte, ord("!"), 1) | _mask_range(byte, ord("\n"), 1)
    return (
        ~is_space & NON_SPACE_BIT
        | is_terminator & TERMINATOR_BIT
        | _mask_range(letter, 0, 26) & (TOKEN_BIT | letter)
        | _mask_range(digit, 0, 10) & (TOKEN_BIT | 0x20 | digit)
        | _mask_range(byte, 128, 128) & NON_ASCII_CODE
    )


@cython.cfunc
@cython.inline
def _load_block(codes: BoolView, position: cython.Py_ssize_t) -> cython.ulonglong:
    """Return 8 codes as an integer. The last one is indexed, so that a checked build tests it."""
    block: cython.ulonglong = 0
    memcpy(cython.address(block), cython.address(codes[position + 7]) - 7, 8)
    return block


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _pack_bits(low_bits: cython.ulonglong) -> cython.Py_ssize_t:
    """Return the 8-bit mask whose bit i is byte i of `low_bits`, which must be 0 or 1."""
    return low_bits * cython.cast(cython.ulonglong, 0x0102040810204080) >> 56


@cython.final
@cython.cclass
class TextBuffer:
    """Also holds the scratch space of one tokenization. Get one from `acquire_buffer`."""

    def __init__(self) -> None:
        self.token_offsets, self.sentence_ends = IntVector(), IntVector()
        self.code_points: Int32View
        self.codes: BoolView
        self._grow(4096)

    @cython.cfunc
    @cython.exceptval(-1, check=False)
    def clear(self) -> cython.int:
        self.length = 0
        return 0

    @cython.cfunc
    @cython.exceptval(-1, check=False)
    def append(self, text: str, start: cython.Py_ssize_t, end: cython.Py_ssize_t) -> cython.int:
        """Append `text[start:end]`. Call `classify` before scanning."""
        if not 0 <= start <= end <= len(text):
            raise IndexError(f"range {start}:{end} is outside a text of length {len(text)}")
        length = self.length + end - start
        if length + _PADDING > len(self.codes):
            self._grow(length)
        code_points = cython.address(self.code_points[self.length])
        kind, data = PyUnicode_KIND(text), PyUnicode_DATA(text)
        for index in range(end - start):
            code_points[index] = PyUnicode_READ(kind, data, start + index)
        self.length = length
        return 0

    @cython.cfunc
    @cython.exceptval(-1, check=False)
    def classify(self) -> cython.int:
        """Compute `codes` and `has_unspaced_script` from `code_points`."""
        # Pointers, because a byte store through a memoryview prevents vectorization.
        code_points, codes = cython.address(self.code_points[0]), cython.address(self.codes[0])
        length = self.length
        all_bits: cython.int = 0
        for index in range(length):
            codes[index] = code_points[index] | (code_points[index] > 127) << 7
            all_bits |= code_points[index]
        for index in range(length):
            codes[index] = _classify_ascii(codes[index])
        memset(codes + length, 0, _PADDING)
        self.has_unspaced_script = False
        if all_bits > 127:
            for start in range(0, length, 8):
                block = _load_block(self.codes, start)
                # Only NON_ASCII_CODE has all of bits 4, 5 and 7.
                if block >> 4 & block >> 5 & block >> 7 & _LOW_BITS:
                    self._classify_non_ascii(start, min(start + 8, length))
        return 0

    @cython.cfunc
    @cython.exceptval(-1, check=False)
    def _classify_non_ascii(self, start: cython.Py_ssize_t, end: cython.Py_ssize_t) -> cython.int:
        for index in range(start, end):
            if self.code_points[index] > 127:
                code = _CODES[min(self.code_points[index], 0xFFFF)]
                self.codes[index] = cython.cast(cython.uchar, code)
                self.has_unspaced_script |= code >= _UNSPACED_BIT
        return 0

    @cython.cfunc
    @cython.exceptval(-1, check=False)
    def find_terminator(self, start: cython.Py_ssize_t) -> cython.Py_ssize_t:
        """Return the offset of the next sentence terminator or newline, or `length`."""
        position = start
        while position < self.length:
            block = _load_block(self.codes, position)
            if terminators := block & ~(block >> 7) & _LOW_BITS:
                return position + _BIT_INDICES[4 * _pack_bits(terminators)]
            position += 8
        return self.length

    @cython.cfunc
    @cython.exceptval(-1, check=False)
    def scan_tokens(self, start: cython.Py_ssize_t, end: cython.Py_ssize_t) -> cython.Py_ssize_t:
        """Store in `token_offsets` where runs of token characters start, and return their count.

        Also set `word_count` to the number of runs between white space.
        """
        self.token_offsets.reserve((end - start) // 2 + 8)
        offsets: IntView = self.token_offsets.values
        codes: BoolView = self.codes
        token_count: cython.Py_ssize_t = 0
        word_count: cython.Py_ssize_t = 0
        previous: cython.ulonglong = 0
        all_ones: cython.ulonglong = ~previous
        for position in range(start, end, 8):
            block = _load_block(codes, position) & all_ones >> 8 * max(position + 8 - end, 0)
            run_starts = block & ~(block << 8 | previous >> 56)
            previous = block
            # Multiplying by _LOW_BITS adds up the bytes in the top one.
            word_count += (run_starts >> 6 & _LOW_BITS) * _LOW_BITS >> 56
            token_starts = run_starts >> 7 & _LOW_BITS
            row = 4 * _pack_bits(token_starts)
            for index in range(4):  # at most 4 are valid, and the rest are overwritten
                offsets[token_count + index] = position + _BIT_INDICES[row + index]
            token_count += token_starts * _LOW_BITS >> 56
        self.word_count = word_count
        return token_count

    @cython.cfunc
    @cython.exceptval(-1, check=False)
    def _grow(self, length: cython.Py_ssize_t) -> cython.int:
        code_points: Int32View = np.empty(2 * length + _PADDING, np.int32)
        codes: BoolView = np.empty(2 * length + _PADDING, np.uint8)
        if self.length:
            code_points[: self.length] = self.code_points[: self.length]
        self.code_points, self.codes = code_points, codes
        return 0


_idle_buffers: list[TextBuffer] = []


@cython.cfunc
def acquire_buffer() -> TextBuffer:
    """Return an empty buffer that no other call or thread is using."""
    return _idle_buffers.pop() if _idle_buffers else TextBuffer()


@cython.cfunc
@cython.exceptval(-1, check=False)
def release_buffer(buffer: TextBuffer) -> cython.int:
    """Offer `buffer` for reuse. A buffer that is never released is simply freed."""
    if len(buffer.codes) <= _MAX_RETAINED_LENGTH:
        buffer.clear()
        _idle_buffers.append(buffer)
    return 0
