cimport cython

from sumbench.text.int_vector cimport IntVector
from sumbench.utils.views cimport BoolView, Int32View

# Bits of `TextBuffer.codes`. The low 6 bits of a token character's code identify it, ignoring case.
cdef enum:
    TOKEN_BIT = 0x80
    NON_SPACE_BIT = 0x40
    TERMINATOR_BIT = 0x01  # in a code without TOKEN_BIT
    NON_ASCII_CODE = 0xFF


@cython.final
cdef class TextBuffer:
    cdef Int32View code_points
    cdef BoolView codes
    cdef Py_ssize_t length, word_count
    cdef bint has_unspaced_script
    cdef IntVector token_offsets, sentence_ends

    cdef int clear(self) except -1
    cdef int append(self, str text, Py_ssize_t start, Py_ssize_t end) except -1
    cdef int classify(self) except -1
    cdef int _classify_non_ascii(self, Py_ssize_t start, Py_ssize_t end) except -1
    cdef Py_ssize_t find_terminator(self, Py_ssize_t start) except -1
    cdef Py_ssize_t scan_tokens(self, Py_ssize_t start, Py_ssize_t end) except -1
    cdef int _grow(self, Py_ssize_t length) except -1


cdef TextBuffer acquire_buffer()
cdef int release_buffer(TextBuffer buffer) except -1
