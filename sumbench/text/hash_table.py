# cython: auto_pickle=False
"""Hash tables that assign dense ids, from 0 in insertion order, to integers and byte strings."""

import cython
import numpy as np
from cython.cimports.libc.string import memcmp, memcpy, memset
from cython.cimports.sumbench.text.int_vector import IntVector
from cython.cimports.sumbench.utils.views import BitsView, BoolView, IntView

from sumbench.utils.arrays import Ints

_MULTIPLIER = cython.declare(cython.ulonglong, 0x9E3779B97F4A7C15)  # Fibonacci hashing


@cython.final
@cython.cclass
class HashTable:
    """Maps 64-bit keys to ids by linear probing. A slot holds an id plus 1, or 0 if it is free."""

    def __init__(self, capacity: cython.Py_ssize_t = 0) -> None:
        self.keys: BitsView
        self.capacity = 0
        self.clear(capacity)

    @cython.cfunc
    @cython.exceptval(-1, check=False)
    def clear(self, capacity: cython.Py_ssize_t) -> cython.int:
        """Remove all keys. The next `capacity` keys are added without rehashing."""
        bit_count: cython.int = 4
        while (capacity - 1) >> bit_count > 0:
            bit_count += 1
        if bit_count > 30:
            raise MemoryError(f"capacity={capacity} exceeds the hash table's limit of 2**30 keys")
        capacity = 1 << bit_count
        # Four slots per key: each collision costs a mispredicted branch.
        if not self.capacity or capacity > len(self.keys):
            self.slots, self.keys = np.zeros(4 * capacity, np.int32), np.empty(capacity, np.uint64)
        else:
            memset(cython.address(self.slots[0]), 0, 4 * capacity * cython.sizeof(cython.int))
        self.size, self.capacity, self.shift = 0, capacity, 64 - (bit_count + 2)
        return 0

    @cython.cfunc
    @cython.exceptval(-2, check=False)
    def find(self, key: cython.ulonglong) -> cython.Py_ssize_t:
        """Return the id of `key`, or -1."""
        return self.slots[self._find_slot(key)] - 1

    @cython.cfunc
    @cython.exceptval(-1, check=False)
    def add(self, key: cython.ulonglong) -> cython.Py_ssize_t:
        """Return the id of `key`, inserting it if it is new."""
        slot = self._find_slot(key)
        if not self.slots[slot]:
            if self.size == self.capacity:
                self._grow()
                slot = self._find_slot(key)
            self.keys[self.size] = key
            self.size += 1
            self.slots[slot] = self.size
        return self.slots[slot] - 1

    @cython.cfunc
    @cython.exceptval(-1, check=False)
    def _find_slot(self, key: cython.ulonglong) -> cython.Py_ssize_t:
        """Return the slot that holds `key`, or the free slot where it belongs."""
        slot: cython.Py_ssize_t = (key ^ key >> 32) * _MULTIPLIER >> self.shift
        while self.slots[slot] and self.keys[self.slots[slot] - 1] != key:
            slot = (slot + 1) & (4 * self.capacity - 1)
        return slot

    @cython.cfunc
    @cython.exceptval(-1, check=False)
    def _grow(self) -> cython.int:
        keys: BitsView = self.keys
        size = self.size
        self.clear(2 * size)
        for index in range(size):
            self.keys[index] = keys[index]
            self.slots[self._find_slot(keys[index])] = index + 1
        self.size = size
        return 0


@cython.final
@cython.cclass
class StringTable:
    """Maps byte strings to ids. String i is `data[offsets[i]:offsets[i + 1]]`."""

    def __init__(self) -> None:
        self.table = HashTable(1024)
        self.data = np.empty(8192, np.uint8)
        self.offsets = IntVector()
        self.offsets.append(0)
        self.size = self.byte_count = 0

    @cython.cfunc
    @cython.exceptval(-2, check=False)
    def find(self, string: cython.p_const_uchar, length: cython.Py_ssize_t) -> cython.Py_ssize_t:
        """Return the id of `string[:length]`, or -1."""
        return self.table.find(self._find_key(string, length))

    @cython.cfunc
    @cython.exceptval(-1, check=False)
    def add(self, string: cython.p_const_uchar, length: cython.Py_ssize_t) -> cython.Py_ssize_t:
        """Return the id of `string[:length]`, inserting it if it is new."""
        # Allocate first, so that a MemoryError leaves the table consistent.
        if self.byte_count + length >= len(self.data):
            data: BoolView = np.empty(2 * (self.byte_count + length), np.uint8)
            memcpy(cython.address(data[0]), cython.address(self.data[0]), self.byte_count)
            self.data = data
        self.offsets.reserve(self.size + 2)
        string_id = self.table.add(self._find_key(string, length))
        if string_id == self.size:
            memcpy(cython.address(self.data[self.byte_count]), string, length)
            self.byte_count += length
            self.offsets.append(self.byte_count)
            self.size += 1
        return string_id

    @cython.cfunc
    def decode(self, string_id: cython.Py_ssize_t) -> str:
        """Return the string with this id, decoded as UTF-8."""
        start, end = self.offsets.values[string_id], self.offsets.values[string_id + 1]
        return cython.cast(cython.p_char, cython.address(self.data[0]))[start:end].decode("utf-8")

    @cython.cfunc
    @cython.exceptval(1, check=True)
    def _find_key(
        self, string: cython.p_const_uchar, length: cython.Py_ssize_t
    ) -> cython.ulonglong:
        """Return the key in `table` that belongs to this string, or an unused one.

        Up to 7 bytes are packed into the key, above a nonzero low byte. A longer string's key is
        a hash with a zero low byte, incremented while it belongs to a different string.
        """
        key: cython.ulonglong = 0
        block: cython.ulonglong = 0
        if length < 8:
            for index in range(length):
                key = key << 8 | string[index]
            return key << 8 | (length + 2)
        for index in range((length + 7) // 8):
            memcpy(cython.address(block), cython.address(string[min(8 * index, length - 8)]), 8)
            key = (key ^ key >> 29 ^ block) * _MULTIPLIER + length
        key = (key ^ key >> 32) << 8
        while (string_id := self.table.find(key)) >= 0:
            start = self.offsets.values[string_id]
            has_same_length: cython.bint = self.offsets.values[string_id + 1] - start == length
            if has_same_length and memcmp(cython.address(self.data[start]), string, length) == 0:
                break
            key += 256
        return key


def factorize(keys: Ints) -> Ints:
    """Replace each key by an id, assigned from 0 in order of first occurrence."""
    ids = np.array(keys, np.int64)
    view: IntView = ids
    table = HashTable(len(view))
    for index in range(len(view)):
        view[index] = table.add(view[index])
    return ids


def find_first_occurrences(values: IntView, offsets: IntView) -> Ints:
    """Per segment `values[offsets[i]:offsets[i + 1]]`: the index of the first equal segment."""
    result = np.empty(len(offsets) - 1, np.int64)
    first_indices: IntView = result
    segments, indices_by_id = StringTable(), IntVector()
    for index in range(len(first_indices)):
        start, end = offsets[index], offsets[index + 1]
        if not 0 <= start < end <= len(values):
            raise ValueError(f"segment {start}:{end} is empty or outside {len(values)} values")
        segment = cython.cast(cython.p_uchar, cython.address(values[start]))
        segment_id = segments.add(segment, 8 * (end - start))
        if segment_id == indices_by_id.size:
            indices_by_id.append(index)
        first_indices[index] = indices_by_id.values[segment_id]
    return result
