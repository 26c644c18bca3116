cimport cython

from sumbench.utils.views cimport IntView


@cython.final
cdef class IntVector:
    cdef IntView values
    cdef Py_ssize_t size

    cdef int reserve(self, Py_ssize_t capacity) except -1
    cdef int append(self, long long value) except -1
    cdef object to_array(self)
    cdef object get_view(self)
