"""The punctuation and letter case of each sentence, and the extent of its quotations."""

import unicodedata
from functools import cache, cached_property

import cython
import numpy as np
from cython.cimports.cpython.unicode import PyUnicode_DATA, PyUnicode_KIND, PyUnicode_READ
from cython.cimports.libc.string import memset
from cython.cimports.sumbench.utils.views import BoolView, IntView

from sumbench.text.cluster import Cluster
from sumbench.utils.arrays import Bools, Bytes, Ints

_UNICODE_CATEGORIES = {"Lu": "upper", "Ll": "lower", "Nd": "digit"}
# The control characters are quotation marks of Windows-1252 text that was decoded as Latin-1.
_PUNCTUATION = {
    "newline": "\n",
    "space": " \t\xa0",
    "apostrophe": "'‘’‚`\x91\x92",  # unless it is found to be a quotation mark
    "dash": "-–—\x96\x97",
    "quote": '"“”„«»‹›「」『』\x84\x93\x94',
    "opener": "([（",
    "closer": ")]）",
    "slash": "/",
    "markup": "|@#©<>{}=*•►▶\\",
    "colon": ":：",
    "comma": ",，、",
    "question": "?!？！؟",
    "stop": ".。।۔።",
}
# The order matters: types from "quote" on are pauses, and those from "comma" on end a clause.
_TYPE_NAMES = ("other", *_UNICODE_CATEGORIES.values(), *_PUNCTUATION)
_TYPE_COUNT = cython.declare(cython.Py_ssize_t, len(_TYPE_NAMES))
_UPPER = cython.declare(cython.uchar, _TYPE_NAMES.index("upper"))
_LOWER = cython.declare(cython.uchar, _TYPE_NAMES.index("lower"))
_NEWLINE = cython.declare(cython.uchar, _TYPE_NAMES.index("newline"))
_SPACE = cython.declare(cython.uchar, _TYPE_NAMES.index("space"))
_APOSTROPHE = cython.declare(cython.uchar, _TYPE_NAMES.index("apostrophe"))
_DASH = cython.declare(cython.uchar, _TYPE_NAMES.index("dash"))
_QUOTE = cython.declare(cython.uchar, _TYPE_NAMES.index("quote"))
_OPENER = cython.declare(cython.uchar, _TYPE_NAMES.index("opener"))
_CLOSER = cython.declare(cython.uchar, _TYPE_NAMES.index("closer"))
_COMMA = cython.declare(cython.uchar, _TYPE_NAMES.index("comma"))
_QUESTION = cython.declare(cython.uchar, _TYPE_NAMES.index("question"))
_STOP = cython.declare(cython.uchar, _TYPE_NAMES.index("stop"))

# A quotation that is open for more sentences has probably lost its closing mark.
_MAX_QUOTATION_SIZE = cython.declare(cython.Py_ssize_t, 7)

# Per code point. The last entry stands for all code points above it.
_TYPES = cython.declare(cython.uchar[0x10000])


def _initialize_types() -> None:
    for code_point in range(0x590):  # Latin, Greek, Cyrillic and Armenian
        if name := _UNICODE_CATEGORIES.get(unicodedata.category(chr(code_point))):
            _TYPES[code_point] = _TYPE_NAMES.index(name)
    for name, characters in _PUNCTUATION.items():
        for character in characters:
            _TYPES[ord(character)] = _TYPE_NAMES.index(name)


_initialize_types()


class Typography:
    """Arrays have one entry per sentence, unless a comment says otherwise."""

    def __init__(self, cluster: Cluster) -> None:
        self._cluster = cluster
        types, starts, counts = _classify_characters(cluster.texts, cluster.spans)
        self.marks: dict[str, Ints] = dict(zip(_TYPE_NAMES, counts, strict=True))
        quote_counts, apostrophe_counts = self.marks["quote"], self.marks["apostrophe"]

        in_double_quote = _track_quotations(types, starts, quote_counts, cluster.paragraphs)
        _relabel_single_quotes(types, starts, in_double_quote, quote_counts, apostrophe_counts)
        self.starts_in_quote = _track_quotations(types, starts, quote_counts, cluster.paragraphs)
        self.ends_in_quote: Bools = (self.starts_in_quote ^ quote_counts) & 1 == 1
        self.is_finished = _find_finished_sentences(types, starts)
        self._first_types: Bytes = types[starts[: len(cluster)]]
        self._last_types: Bytes = types[starts[1:] - 2]

        # Per token. `token_offsets` refers to `text`, and `quotes_before` counts from its start.
        self.token_offsets: Ints
        self.quotes_before: Ints
        self.is_quoted: Bools
        self.is_capitalized: Bools
        self.is_before_pause: Bools
        (
            self.token_offsets,
            self.quotes_before,
            self.is_quoted,
            self.is_capitalized,
            self.is_before_pause,
        ) = _describe_tokens(types, starts, cluster.token_starts, self.starts_in_quote)

    @cached_property
    def text(self) -> str:
        """The sentences between newlines, with two single quotation marks as one double mark."""
        lines = "\n".join(["", *self._cluster.sentences, ""])
        return lines.replace("''", "”").replace("’’", "”").replace("``", "“")

    def starts_with(self, *type_names: str) -> Bools:
        return _build_type_mask(type_names)[self._first_types]

    def ends_with(self, *type_names: str) -> Bools:
        return _build_type_mask(type_names)[self._last_types]


@cache
def _build_type_mask(type_names: tuple[str, ...]) -> Bools:
    return np.array([name in type_names for name in _TYPE_NAMES])


@cython.cfunc
@cython.inline
def _is_word_type(character_type: cython.uchar) -> cython.bint:
    return cython.cast(cython.uchar, character_type - 1) < 3  # upper, lower or digit


def _classify_characters(texts: list[str], spans: IntView) -> tuple[Bytes, Ints, Ints]:
    """Return each character's type in `Typography.text`, the sentence starts, and type counts.

    Sentence i has the types from `starts[i]` up to `starts[i + 1] - 1`, where a newline is.
    """
    sentence_count = len(spans) // 3
    capacity: cython.Py_ssize_t = 1
    for sentence in range(sentence_count):
        text: str = texts[spans[3 * sentence]]
        if not 0 <= spans[3 * sentence + 1] < spans[3 * sentence + 2] <= len(text):
            raise IndexError(f"the span of sentence {sentence} is empty or outside its text")
        capacity += spans[3 * sentence + 2] - spans[3 * sentence + 1] + 1
    type_array, start_array = np.empty(capacity, np.uint8), np.empty(sentence_count + 1, np.int64)
    count_array = np.empty(_TYPE_COUNT * sentence_count, np.int64)
    types: BoolView = type_array
    starts: IntView = start_array
    counts: IntView = count_array
    histogram = cython.declare(cython.longlong[32])
    types[0], starts[0] = _NEWLINE, 1
    for sentence in range(sentence_count):
        text = texts[spans[3 * sentence]]
        kind, data = PyUnicode_KIND(text), PyUnicode_DATA(text)
        position: cython.Py_ssize_t = spans[3 * sentence + 1]
        end: cython.Py_ssize_t = spans[3 * sentence + 2]
        offset: cython.Py_ssize_t = starts[sentence]
        memset(histogram, 0, cython.sizeof(histogram))
        while position < end:
            character: cython.Py_UCS4 = PyUnicode_READ(kind, data, position)
            character_type: cython.uchar = _TYPES[min(cython.cast(cython.uint, character), 0xFFFF)]
            position += 1
            if (
                character_type == _APOSTROPHE
                and position < end
                and PyUnicode_READ(kind, data, position) == character
                and character in "'’`"
            ):
                character_type = _QUOTE
                position += 1
            types[offset] = character_type
            histogram[character_type] += 1
            offset += 1
        types[offset], starts[sentence + 1] = _NEWLINE, offset + 1
        for index in range(_TYPE_COUNT):
            counts[index * sentence_count + sentence] = histogram[index]
    return type_array, start_array, count_array.reshape(_TYPE_COUNT, sentence_count)


def _track_quotations(
    types: BoolView, starts: IntView, quote_counts: IntView, paragraphs: IntView
) -> Bools:
    """Return whether each sentence starts inside a quotation.

    The spacing of a sentence's first mark shows whether it opens or closes, in any national
    style. Where the spacing is ambiguous, as in tokenized text, the marks alternate.
    """
    result = np.empty(len(quote_counts), np.bool_)
    starts_inside: BoolView = result
    last_inside: cython.Py_ssize_t = -1  # the last sentence that the open quotation may include
    for sentence in range(len(quote_counts)):
        is_inside: cython.bint = (
            sentence <= last_inside and paragraphs[sentence] == paragraphs[sentence - 1]
        )
        if quote_counts[sentence]:
            offset = starts[sentence]
            while types[offset] != _QUOTE:
                offset += 1
            before, after = types[offset - 1], types[offset + 1]
            if before == _NEWLINE or (
                before in (_SPACE, _OPENER) and after not in (_SPACE, _NEWLINE)
            ):
                is_inside = False
            elif after == _NEWLINE or (before != _SPACE and after in (_SPACE, _COMMA, _STOP)):
                is_inside = True
            stays_open: cython.bint = (quote_counts[sentence] + is_inside) & 1
            last_inside = sentence + _MAX_QUOTATION_SIZE - 1 if stays_open else -1
        elif not is_inside:
            last_inside = -1
        starts_inside[sentence] = is_inside
    return result


@cython.cfunc
def _find_closing_quote(
    types: BoolView, start: cython.Py_ssize_t, end: cython.Py_ssize_t
) -> cython.Py_ssize_t:
    """Return the first apostrophe after punctuation, else the first that ends a word, else 0."""
    word_end: cython.Py_ssize_t = 0
    for offset in range(start, end):
        if types[offset] != _APOSTROPHE:
            continue
        if not _is_word_type(types[offset + 1]):
            if types[offset - 1] >= _COMMA:
                return offset
            if not word_end and _is_word_type(types[offset - 1]):
                word_end = offset
        elif types[offset - 1] == _SPACE and word_end:
            break  # the next quotation opens
    return word_end


def _relabel_single_quotes(
    types: BoolView,
    starts: IntView,
    in_double_quote: BoolView,
    quote_counts: IntView,
    apostrophe_counts: IntView,
) -> None:
    """Relabel and recount the apostrophes that are quotation marks, except within double ones."""
    for sentence in range(len(quote_counts)):
        if not apostrophe_counts[sentence]:
            continue
        is_nested: cython.bint = in_double_quote[sentence]
        offset: cython.Py_ssize_t = starts[sentence]
        end: cython.Py_ssize_t = starts[sentence + 1] - 1
        relabeled_count: cython.Py_ssize_t = 0
        while offset < end:
            if types[offset] == _QUOTE:
                is_nested = not is_nested
            elif types[offset] == _APOSTROPHE and not is_nested:
                before, after = types[offset - 1], types[offset + 1]
                if after in (_UPPER, _LOWER) and before in (_NEWLINE, _SPACE, _OPENER, _DASH):
                    if closing := _find_closing_quote(types, offset + 1, end):
                        types[offset] = types[closing] = _QUOTE
                        relabeled_count += 2
                        offset = closing
                    elif after == _UPPER:  # in lower case it is an elision, such as 'em
                        types[offset] = _QUOTE
                        relabeled_count += 1
                elif before >= _COMMA and after in (_SPACE, _NEWLINE):
                    types[offset] = _QUOTE  # it closes what an earlier sentence opened
                    relabeled_count += 1
            offset += 1
        quote_counts[sentence] += relabeled_count
        apostrophe_counts[sentence] -= relabeled_count


def _find_finished_sentences(types: BoolView, starts: IntView) -> Bools:
    """Return whether each sentence ends in a terminator other than an ellipsis."""
    result = np.empty(len(starts) - 1, np.bool_)
    is_finished: BoolView = result
    for sentence in range(len(is_finished)):
        last = starts[sentence + 1] - 2
        while types[last] in (_QUOTE, _CLOSER, _APOSTROPHE, _SPACE):
            last -= 1
        is_finished[sentence] = types[last] == _QUESTION or (
            types[last] == _STOP and types[last - 1 - (types[last - 1] == _SPACE)] != _STOP
        )
    return result


def _describe_tokens(
    types: BoolView, starts: IntView, token_starts: IntView, starts_in_quote: BoolView
) -> tuple[Ints, Ints, Bools, Bools, Bools]:
    """Return the per-token arrays of `Typography`.

    A token of a script without case gets the offset of its sentence's last character.
    """
    token_count = token_starts[len(token_starts) - 1]
    offset_array, quote_array = np.empty(token_count, np.int64), np.empty(token_count, np.int64)
    flag_arrays = np.ones((3, token_count), np.bool_)
    offsets: IntView = offset_array
    quotes_before: IntView = quote_array
    is_quoted: BoolView = flag_arrays[0]
    is_capitalized: BoolView = flag_arrays[1]
    is_before_pause: BoolView = flag_arrays[2]
    max_length: cython.longlong = 0
    for sentence in range(len(starts_in_quote)):
        max_length = max(max_length, starts[sentence + 1] - starts[sentence])
    events: IntView = np.empty(max_length, np.int64)

    quote_count: cython.longlong = 0
    follows_pause: cython.bint = False
    for sentence in range(len(starts_in_quote)):
        # Collect the word starts and pauses without a branch, which would be mispredicted.
        last = starts[sentence + 1] - 2
        event_count: cython.Py_ssize_t = 0
        in_word: cython.bint = False
        for offset in range(starts[sentence], last):
            was_in_word: cython.bint = in_word
            in_word = _is_word_type(types[offset])
            events[event_count] = offset
            event_count += (in_word > was_in_word) | (types[offset] >= _QUOTE)

        parity = quote_count + starts_in_quote[sentence]
        event: cython.Py_ssize_t = 0
        for token in range(token_starts[sentence], token_starts[sentence + 1]):
            while event < event_count and types[events[event]] >= _QUOTE:
                quote_count += types[events[event]] == _QUOTE
                follows_pause = True
                event += 1
            offsets[token] = events[event] if event < event_count else last
            event += 1
            quotes_before[token], is_quoted[token] = quote_count, (quote_count + parity) & 1
            is_capitalized[token] = types[offsets[token]] == _UPPER
            if token:
                is_before_pause[token - 1] = follows_pause
            follows_pause = False
        for offset in range(offsets[token_starts[sentence + 1] - 1], last + 1):
            quote_count += types[offset] == _QUOTE
            follows_pause |= types[offset] >= _QUOTE
    return offset_array, quote_array, flag_arrays[0], flag_arrays[1], flag_arrays[2]
