# cython: auto_pickle=False
"""A hash table from short ASCII tokens to word ids that needs one memory access per lookup.

An entry is two 64-bit integers: a token's first 8 codes, then its next 5 codes above a 24-bit word
id. A token that fills all 13 codes is not stored, because it may be longer.
"""

import cython
import numpy as np
from cython.cimports.libc.string import memcpy
from cython.cimports.sumbench.text.text_buffer import TextBuffer
from cython.cimports.sumbench.text.tokenization.token_cache import TokenKey
from cython.cimports.sumbench.utils.views import BitsView, BoolView, IntView

_LOW_BITS = cython.declare(cython.ulonglong, 0x0101010101010101)
_HEAD_MULTIPLIER = cython.declare(cython.ulonglong, 0x9E3779B97F4A7C15)
_TAIL_MULTIPLIER = cython.declare(cython.ulonglong, 0xC2B2AE3D27D4EB4F)


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _mask_token(block: cython.ulonglong) -> cython.ulonglong:
    """Return a mask of the bytes of `block` that precede its first separator code."""
    separators = ~block >> 7 & _LOW_BITS
    return (separators - 1) & ~separators


@cython.cfunc
@cython.inline
def _load_key(
    codes: BoolView, offset: cython.Py_ssize_t, key: cython.pointer[TokenKey]
) -> cython.int:
    start = cython.address(codes[offset + 15]) - 15  # a checked build tests the last index
    memcpy(cython.address(key.head), start, 8)
    memcpy(cython.address(key.tail), start + 8, 8)
    mask = _mask_token(key.head)
    key.head &= mask
    key.tail &= _mask_token(key.tail) & (0 - (mask >> 63)) >> 24
    return 0


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _hash_key(key: TokenKey, shift: cython.int) -> cython.Py_ssize_t:
    return 2 * ((key.head * _HEAD_MULTIPLIER + key.tail * _TAIL_MULTIPLIER) >> shift)


@cython.cfunc
@cython.inline
def _has_key(entries: BitsView, index: cython.Py_ssize_t, key: TokenKey) -> cython.bint:
    return (entries[index] ^ key.head) | (entries[index + 1] >> 24 ^ key.tail) == 0


@cython.cfunc
@cython.inline
def _probe(entries: BitsView, shift: cython.int, key: TokenKey) -> cython.Py_ssize_t:
    """Return the index of the entry with `key`, or of the free entry where it belongs."""
    index = _hash_key(key, shift)
    while entries[index] and not _has_key(entries, index, key):
        index = (index + 2) & (len(entries) - 1)
    return index


@cython.final
@cython.cclass
class TokenCache:
    def __init__(self) -> None:
        self.entries, self.shift = np.zeros(2 << 12, np.uint64), 64 - 12
        self.size = 0

    @cython.cfunc
    @cython.exceptval(-1, check=False)
    def resolve_tokens(self, text: TextBuffer, token_count: cython.Py_ssize_t) -> cython.int:
        """Replace each of `text.token_offsets` by its word id, or by `~offset` if one probe fails.

        No branch depends on an entry, so the processor overlaps all the cache misses.
        """
        offsets: IntView = text.token_offsets.values
        codes: BoolView = text.codes
        entries: BitsView = self.entries
        shift = self.shift
        key = cython.declare(TokenKey)
        for token in range(token_count):
            offset = offsets[token]
            _load_key(codes, offset, cython.address(key))
            index = _hash_key(key, shift)
            word_id: cython.longlong = entries[index + 1] & 0xFFFFFF
            is_found: cython.longlong = _has_key(entries, index, key)
            offsets[token] = ~offset ^ (~offset ^ word_id) & -is_found
        return 0

    @cython.cfunc
    @cython.exceptval(-2, check=False)
    def find(self, text: TextBuffer, offset: cython.Py_ssize_t) -> cython.Py_ssize_t:
        """Return the word id of the token at `offset`, or -1."""
        key = cython.declare(TokenKey)
        _load_key(text.codes, offset, cython.address(key))
        index = _probe(self.entries, self.shift, key)
        if not self.entries[index]:
            return -1
        return self.entries[index + 1] & 0xFFFFFF

    @cython.cfunc
    @cython.exceptval(-1, check=False)
    def add(
        self,
        text: TextBuffer,
        offset: cython.Py_ssize_t,
        length: cython.Py_ssize_t,
        word_id: cython.Py_ssize_t,
    ) -> cython.int:
        """Store the word id of the ASCII token at `offset`, if both fit in an entry."""
        if length >= 13 or word_id > 0xFFFFFF:
            return 0
        key = cython.declare(TokenKey)
        if 4 * self.size >= len(self.entries):  # half of the entries are used
            old: BitsView = self.entries
            new: BitsView = np.zeros(4 * len(old), np.uint64)
            for source in range(0, len(old), 2):
                if old[source]:
                    key.head, key.tail = old[source], old[source + 1] >> 24
                    index = _probe(new, self.shift - 2, key)
                    new[index], new[index + 1] = old[source], old[source + 1]
            self.entries, self.shift = new, self.shift - 2
        _load_key(text.codes, offset, cython.address(key))
        index = _probe(self.entries, self.shift, key)
        self.entries[index], self.entries[index + 1] = key.head, key.tail << 24 | word_id
        self.size += 1
        return 0
