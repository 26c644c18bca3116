from sumbench.text.text_buffer cimport TextBuffer


ctypedef Py_ssize_t Offset


cdef int find_sentence_ends(TextBuffer text, bint is_source) except -1
