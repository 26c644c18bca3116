# cython: auto_pickle=False
"""Encodes text as integer word ids, calling Python code at most once per distinct word.

Text is first split into chunks at white space and common punctuation. An ASCII chunk is one word.
Any other chunk is passed to the tokenizer on its first occurrence, and may yield several words.
"""

import threading
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import cython
import numpy as np
from cython.cimports.cpython.unicode import PyUnicode_FindChar, PyUnicode_FromKindAndData
from cython.cimports.libc.string import memcpy
from cython.cimports.sumbench.text.hash_table import StringTable
from cython.cimports.sumbench.text.int_vector import IntVector
from cython.cimports.sumbench.text.segmentation.sentence_rules import find_sentence_ends
from cython.cimports.sumbench.text.text_buffer import (
    NON_ASCII_CODE,
    TOKEN_BIT,
    TextBuffer,
    acquire_buffer,
    release_buffer,
)
from cython.cimports.sumbench.text.tokenization.porter import stem_in_place
from cython.cimports.sumbench.text.tokenization.token_cache import TokenCache
from cython.cimports.sumbench.utils.views import BoolView, IntView

from sumbench.text.language import Language, Stemmer
from sumbench.text.strings import to_exact_str
from sumbench.text.tokenization.porter import perl_porter_stem, porter_stem
from sumbench.text.tokenization.tokenizers import Tokenizer, lower_turkic_i, tokenize_unicode
from sumbench.utils.arrays import Bools, Ints

WordFunction = Callable[[str], int]

# A lexicon above either limit is replaced, so that memory does not grow with the data.
MAX_STRING_COUNT = 500_000
MAX_BYTE_COUNT = 16_000_000


class Tokens(NamedTuple):
    """Line i has the word ids `ids[starts[i]:starts[i + 1]]`."""

    ids: Ints
    starts: Ints


class EncodedTexts(NamedTuple):
    """Texts as stem ids, which are at least 1 and below `vocabulary_size`."""

    ids: Ints
    line_starts: Ints  # line i has the ids from line_starts[i] up to line_starts[i + 1]
    text_starts: Ints  # text i has the lines from text_starts[i] up to text_starts[i + 1]
    vocabulary_size: int


@cython.final
@cython.cclass
class _StemIndex:
    """The stems of a lexicon's words under one stemmer."""

    def __init__(self) -> None:
        self.stems = StringTable()
        self.stem_ids = IntVector()  # per word id: its id in `stems`, plus 1
        # Per stem id, for `encode_terms`. A stamp below `next_stamp` is from an earlier call.
        self.term_stamps = IntVector()
        self.next_stamp = 1


@cython.final
@cython.cclass
class Lexicon:
    """The words seen so far. Ids depend on earlier input: compare them, but never sort by them."""

    def __init__(self, tokenizer: Tokenizer, has_dotless_i: cython.bint) -> None:
        self.tokenizer, self.has_dotless_i = tokenizer, has_dotless_i
        self.token_cache = TokenCache()
        self.word_table, self.chunk_table = StringTable(), StringTable()
        # Chunk i has the word ids `chunk_words[chunk_starts[i]:chunk_starts[i + 1]]`.
        self.chunk_starts, self.chunk_words = IntVector(), IntVector()
        self.chunk_starts.append(0)
        self.scratch = np.empty(256, np.uint8)
        self.word_list: list[str] = []
        self.columns: dict[WordFunction, IntVector] = {}
        self.stem_indexes: dict[Stemmer, _StemIndex] = {}
        self.stop_flags: dict[frozenset[str], Bools] = {}

    def __len__(self) -> int:
        return self.word_table.size

    def __reduce__(self) -> tuple[Any, ...]:
        return Lexicon, (self.tokenizer, self.has_dotless_i), self.words

    def __setstate__(self, words: list[str]) -> None:
        for word in words:
            self._add_word(word)

    @property
    def is_full(self) -> bool:
        return (
            self.word_table.size + self.chunk_table.size > MAX_STRING_COUNT
            or self.word_table.byte_count + self.chunk_table.byte_count > MAX_BYTE_COUNT
        )

    @property
    def words(self) -> list[str]:
        """The words, indexed by id."""
        for word_id in range(len(self.word_list), self.word_table.size):
            self.word_list.append(self.word_table.decode(word_id))
        return self.word_list

    def encode(self, lines: Iterable[str]) -> Tokens:
        """Return the word ids of `lines`. A newline inside a string starts another line."""
        ids, line_starts = IntVector(), IntVector()
        self._encode_lines(lines, False, ids, line_starts, IntVector())
        return Tokens(ids.to_array(), line_starts.to_array())

    def encode_stems(
        self, texts: Iterable[str], stemmer: Stemmer, split_sentences: cython.bint
    ) -> EncodedTexts:
        """Return the stem ids of `texts`. With `split_sentences`, a sentence also ends a line."""
        ids, line_starts, text_starts = IntVector(), IntVector(), IntVector()
        self._encode_lines(texts, split_sentences, ids, line_starts, text_starts)
        index = self._get_stem_index(stemmer)
        stem_ids: IntView = index.stem_ids.values
        values: IntView = ids.values
        for position in range(ids.size):
            values[position] = stem_ids[values[position]]
        return EncodedTexts(
            ids.get_view(), line_starts.to_array(), text_starts.to_array(), index.stems.size + 1
        )

    def encode_terms(self, word_ids: IntView, stemmer: Stemmer) -> Ints:
        """Replace each word id by an id for its stem, from 0 in order of first occurrence."""
        index = self._get_stem_index(stemmer)
        while index.term_stamps.size <= index.stems.size:
            index.term_stamps.append(0)
        result = np.empty(len(word_ids), np.int64)
        terms: IntView = result
        stem_ids: IntView = index.stem_ids.values
        stamps: IntView = index.term_stamps.values
        word_count: cython.ulonglong = index.stem_ids.size
        first_stamp = next_stamp = index.next_stamp
        index.next_stamp += len(word_ids)
        for position in range(len(word_ids)):
            if cython.cast(cython.ulonglong, word_ids[position]) >= word_count:
                raise IndexError(f"word id {word_ids[position]} is not in the lexicon")
            terms[position] = stem_ids[word_ids[position]]
        # A separate loop, so that the processor can overlap the cache misses of each.
        for position in range(len(word_ids)):
            stem_id = terms[position]
            # Arithmetic, because a branch on `is_new` would often be mispredicted.
            stamp = stamps[stem_id]
            is_new: cython.longlong = stamp < first_stamp
            stamp += (next_stamp - stamp) & -is_new
            stamps[stem_id], terms[position] = stamp, stamp - first_stamp
            next_stamp += is_new
        return result

    def find_content_words(self, word_ids: IntView, stop_words: frozenset[str]) -> Bools:
        """Return, for each word id, whether the word is not in `stop_words`."""
        if stop_words not in self.stop_flags:
            stop_ids = [self._add_word(word) for word in sorted(stop_words)]
            flags = np.zeros(max(stop_ids, default=0) + 2, np.bool_)  # the last is for later ids
            flags[stop_ids] = True
            self.stop_flags[stop_words] = flags
        is_stop_word: BoolView = self.stop_flags[stop_words]
        last_index: cython.ulonglong = len(is_stop_word) - 1
        result = np.empty(len(word_ids), np.bool_)
        is_content: BoolView = result
        for position in range(len(word_ids)):
            word_id: cython.ulonglong = word_ids[position]
            is_content[position] = not is_stop_word[min(word_id, last_index)]
        return result

    def map_words(self, function: WordFunction) -> Ints:
        """Return `function(word)` for every word id. It is called once per word."""
        if function not in self.columns:
            self.columns[function] = IntVector()
        column: IntVector = self.columns[function]
        words = self.words
        while (word_id := column.size) < len(words):
            value = function(words[word_id])
            if column.size == word_id:  # else another thread has added it
                column.append(value)
        return column.get_view()

    def get_stem_ids(self, stemmer: Stemmer) -> Ints:
        """Return, for every word id, an id from 1 to `len(self)` that identifies its stem."""
        return self._get_stem_index(stemmer).stem_ids.get_view()

    @cython.cfunc
    @cython.exceptval(-1, check=False)
    def encode_range(
        self, text: TextBuffer, start: cython.Py_ssize_t, end: cython.Py_ssize_t, ids: IntVector
    ) -> cython.int:
        """Append the word ids of `text[start:end]` to `ids`, and set `text.word_count`."""
        if self.has_dotless_i:
            for position in range(start, end):
                if text.code_points[position] == ord("I"):
                    text.codes[position] = NON_ASCII_CODE
        token_count = text.scan_tokens(start, end)
        ids.reserve(ids.size + token_count)
        end_code, text.codes[end] = text.codes[end], 0  # so that no token extends past `end`
        self.token_cache.resolve_tokens(text, token_count)
        id_count = ids.size
        offset: cython.Py_ssize_t = 0
        for index in range(token_count):
            word_id = text.token_offsets.values[index]
            if word_id < 0:
                offset = ~word_id
                word_id = self.token_cache.find(text, offset)
            if word_id >= 0:
                ids.values[id_count] = word_id
                id_count += 1
            else:
                ids.size = id_count
                self._encode_uncached(text, offset, ids)
                ids.reserve(ids.size + token_count - index)
                id_count = ids.size
        ids.size = id_count
        text.codes[end] = end_code
        return 0

    @cython.cfunc
    @cython.exceptval(-1, check=False)
    def _encode_lines(
        self,
        texts: Iterable[str],
        split_sentences: cython.bint,
        ids: IntVector,
        line_starts: IntVector,
        text_starts: IntVector,
    ) -> cython.int:
        strings: list[str] = list(map(to_exact_str, texts))
        ids.reserve(sum(map(len, strings)) // 8)  # `reserve` doubles this, which suffices for prose
        line_starts.append(0)
        text_starts.append(0)
        buffer = acquire_buffer()
        ends = buffer.sentence_ends
        for string in strings:
            length = len(string)
            buffer.clear()
            buffer.append(string, 0, length)
            buffer.classify()
            ends.size = 0
            if split_sentences:
                find_sentence_ends(buffer, False)
            ends.append(length)
            start: cython.Py_ssize_t = 0
            newline = PyUnicode_FindChar(string, "\n", 0, length, 1)
            for index in range(ends.size):
                while 0 <= newline < ends.values[index]:
                    self.encode_range(buffer, start, newline, ids)
                    line_starts.append(ids.size)
                    start = newline + 1
                    newline = PyUnicode_FindChar(string, "\n", start, length, 1)
                self.encode_range(buffer, start, ends.values[index], ids)
                line_starts.append(ids.size)
                start = ends.values[index]
            text_starts.append(line_starts.size - 1)
        return release_buffer(buffer)

    @cython.cfunc
    @cython.exceptval(-1, check=False)
    def _encode_uncached(
        self, text: TextBuffer, start: cython.Py_ssize_t, ids: IntVector
    ) -> cython.int:
        """Append the word ids of the chunk at `start`."""
        end = start
        is_ascii: cython.bint = True
        while text.codes[end] & TOKEN_BIT:
            is_ascii &= text.codes[end] != NON_ASCII_CODE
            end += 1
        if is_ascii:
            self._reserve_scratch(end - start)
            for index in range(end - start):
                self.scratch[index] = text.code_points[start + index] | 0x20  # lower case
            word_id = self.word_table.add(cython.address(self.scratch[0]), end - start)
            self.token_cache.add(text, start, end - start, word_id)
            return ids.append(word_id)
        # No token spans a Han character, and single characters recur where whole phrases do not.
        for position in range(start, end):
            if 0x4E00 <= text.code_points[position] < 0xA000:
                self._encode_chunk(text, start, position, ids)
                self._encode_chunk(text, position, position + 1, ids)
                start = position + 1
        return self._encode_chunk(text, start, end, ids)

    @cython.cfunc
    @cython.exceptval(-1, check=False)
    def _encode_chunk(
        self, text: TextBuffer, start: cython.Py_ssize_t, end: cython.Py_ssize_t, ids: IntVector
    ) -> cython.int:
        if start == end:
            return 0
        key = cython.cast(cython.p_uchar, cython.address(text.code_points[start]))
        chunk_id = self.chunk_table.find(key, 4 * (end - start))
        if chunk_id < 0:
            chunk = PyUnicode_FromKindAndData(4, key, end - start)
            # The tokenizer may be interrupted or yield to a thread, so the chunk is added after it.
            words = self.tokenizer(lower_turkic_i(chunk) if self.has_dotless_i else chunk)
            word_ids = [self._add_word(word) for word in words]
            self.chunk_words.reserve(self.chunk_words.size + len(word_ids))
            self.chunk_starts.reserve(self.chunk_starts.size + 1)
            chunk_id = self.chunk_table.add(key, 4 * (end - start))
            if chunk_id == self.chunk_starts.size - 1:
                for word_id in word_ids:
                    self.chunk_words.append(word_id)
                self.chunk_starts.append(self.chunk_words.size)
        for index in range(
            self.chunk_starts.values[chunk_id], self.chunk_starts.values[chunk_id + 1]
        ):
            ids.append(self.chunk_words.values[index])
        return 0

    @cython.cfunc
    @cython.exceptval(-1, check=False)
    def _add_word(self, word: object) -> cython.Py_ssize_t:
        encoded: bytes = cython.cast(str, to_exact_str(word)).encode("utf-8")
        return self.word_table.add(encoded, len(encoded))

    @cython.cfunc
    @cython.exceptval(-1, check=False)
    def _reserve_scratch(self, length: cython.Py_ssize_t) -> cython.int:
        if length > len(self.scratch):
            self.scratch = np.empty(2 * length, np.uint8)
        return 0

    @cython.cfunc
    def _get_stem_index(self, stemmer: Stemmer) -> _StemIndex:
        """Return the index for `stemmer`, after stemming the words that it lacks."""
        if stemmer not in self.stem_indexes:
            self.stem_indexes[stemmer] = _StemIndex()
        index: _StemIndex = self.stem_indexes[stemmer]
        words = self.word_table
        is_nltk: cython.bint = stemmer is porter_stem
        is_compiled: cython.bint = is_nltk or stemmer is perl_porter_stem
        while (word_id := index.stem_ids.size) < words.size:
            if is_compiled:
                start = words.offsets.values[word_id]
                length = words.offsets.values[word_id + 1] - start
                self._reserve_scratch(length)
                memcpy(cython.address(self.scratch[0]), cython.address(words.data[start]), length)
                length = stem_in_place(self.scratch, length, is_nltk)
                stem_id = index.stems.add(cython.address(self.scratch[0]), length)
            else:
                stem: bytes = stemmer(words.decode(word_id)).encode()
                stem_id = index.stems.add(stem, len(stem))
            if index.stem_ids.size == word_id:  # else another thread has added it
                index.stem_ids.append(stem_id + 1)
        return index


_thread_state = threading.local()


def get_lexicon(language: Language, tokenizer: Tokenizer = tokenize_unicode) -> Lexicon:
    """Return this thread's lexicon, which folds case as `language` requires.

    A full lexicon is replaced, so encode all texts that are compared with one returned instance.
    """
    lexicons = _thread_state.__dict__.setdefault("lexicons", {})
    key = tokenizer, language.has_dotless_i
    lexicon = lexicons.get(key)
    if lexicon is None or lexicon.is_full:
        lexicon = lexicons[key] = Lexicon(*key)
    return lexicon
