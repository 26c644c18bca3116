cimport cython

from sumbench.text.int_vector cimport IntVector
from sumbench.utils.views cimport BitsView, BoolView, Int32View


@cython.final
cdef class HashTable:
    cdef Int32View slots
    cdef BitsView keys
    cdef Py_ssize_t size, capacity
    cdef int shift

    cdef int clear(self, Py_ssize_t capacity) except -1
    cdef Py_ssize_t find(self, unsigned long long key) except -2
    cdef Py_ssize_t add(self, unsigned long long key) except -1
    cdef Py_ssize_t _find_slot(self, unsigned long long key) except -1
    cdef int _grow(self) except -1


@cython.final
cdef class StringTable:
    cdef HashTable table
    cdef BoolView data
    cdef IntVector offsets
    cdef Py_ssize_t size, byte_count

    cdef Py_ssize_t find(self, const unsigned char* string, Py_ssize_t length) except -2
    cdef Py_ssize_t add(self, const unsigned char* string, Py_ssize_t length) except -1
    cdef str decode(self, Py_ssize_t string_id)
    cdef unsigned long long _find_key(self, const unsigned char* string, Py_ssize_t length) except? 1
