cimport cython

from sumbench.text.text_buffer cimport TextBuffer
from sumbench.utils.views cimport BitsView


cdef struct TokenKey:
    unsigned long long head
    unsigned long long tail


@cython.final
cdef class TokenCache:
    cdef BitsView entries
    cdef int shift
    cdef Py_ssize_t size

    cdef int resolve_tokens(self, TextBuffer text, Py_ssize_t token_count) except -1
    cdef Py_ssize_t find(self, TextBuffer text, Py_ssize_t offset) except -2
    cdef int add(
        self, TextBuffer text, Py_ssize_t offset, Py_ssize_t length, Py_ssize_t word_id
    ) except -1
