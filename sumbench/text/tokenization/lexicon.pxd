cimport cython

from sumbench.text.hash_table cimport StringTable
from sumbench.text.int_vector cimport IntVector
from sumbench.text.text_buffer cimport TextBuffer
from sumbench.text.tokenization.token_cache cimport TokenCache
from sumbench.utils.views cimport BoolView


@cython.final
cdef class _StemIndex:
    cdef StringTable stems
    cdef IntVector stem_ids, term_stamps
    cdef long long next_stamp


@cython.final
cdef class Lexicon:
    cdef object tokenizer
    cdef bint has_dotless_i
    cdef TokenCache token_cache
    cdef StringTable word_table, chunk_table
    cdef IntVector chunk_starts, chunk_words
    cdef BoolView scratch
    cdef list word_list
    cdef dict columns, stem_indexes, stop_flags

    cdef int encode_range(
        self, TextBuffer text, Py_ssize_t start, Py_ssize_t end, IntVector ids
    ) except -1
    cdef int _encode_lines(
        self, texts, bint split_sentences, IntVector ids, IntVector line_starts,
        IntVector text_starts
    ) except -1
    cdef int _encode_uncached(self, TextBuffer text, Py_ssize_t start, IntVector ids) except -1
    cdef int _encode_chunk(
        self, TextBuffer text, Py_ssize_t start, Py_ssize_t end, IntVector ids
    ) except -1
    cdef Py_ssize_t _add_word(self, word) except -1
    cdef int _reserve_scratch(self, Py_ssize_t length) except -1
    cdef _StemIndex _get_stem_index(self, stemmer)
