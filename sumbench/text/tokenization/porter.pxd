from sumbench.utils.views cimport BoolView


cdef Py_ssize_t stem_in_place(BoolView word, Py_ssize_t length, bint is_nltk) except -1
