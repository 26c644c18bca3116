# cython: auto_pickle=False
"""Splits and tokenizes a source's articles into the per-sentence arrays of a `Cluster`."""

from collections.abc import Callable, Iterable
from typing import Any

import cython
from cython.cimports.cpython.unicode import PyUnicode_FindChar
from cython.cimports.sumbench.text.int_vector import IntVector
from cython.cimports.sumbench.text.segmentation.sentence_rules import Offset, find_sentence_ends
from cython.cimports.sumbench.text.text_buffer import TextBuffer, acquire_buffer, release_buffer
from cython.cimports.sumbench.text.tokenization.lexicon import Lexicon
from cython.cimports.sumbench.utils.views import IntView

from sumbench.text.cleaning.paragraphs import find_paragraphs
from sumbench.text.segmentation import unpunctuated
from sumbench.text.strings import AnyString, to_exact_str
from sumbench.text.tokenization.word_boundaries import count_words

_RUN_ON_WORD_COUNT = cython.declare(Offset, unpunctuated.RUN_ON_WORD_COUNT)
_MAX_RETAINED_TOKEN_COUNT = cython.declare(Offset, 100_000)


@cython.final
@cython.cclass
class _SentenceTable:
    """Collects sentences, one article at a time. A segment without a token separates paragraphs."""

    lexicon: Lexicon
    buffer: TextBuffer
    texts: list[str]
    word_ids: IntVector
    token_starts: IntVector
    spans: IntVector  # per sentence: an index into `texts`, a start and an end
    lengths: IntVector
    paragraphs: IntVector
    token_counts: IntVector
    articles: IntVector
    positions: IntVector
    article_sizes: IntVector
    line_shifts: IntVector  # per line in `buffer`: its offset in the article minus that in `buffer`
    separator_count: Offset
    article_count: Offset

    def __init__(self) -> None:
        self.word_ids, self.token_starts, self.spans = IntVector(), IntVector(), IntVector()
        self.lengths, self.paragraphs = IntVector(), IntVector()
        self.articles, self.positions, self.article_sizes = IntVector(), IntVector(), IntVector()
        self.token_counts, self.line_shifts = IntVector(), IntVector()

    @cython.cfunc
    def reset(self, lexicon: Lexicon) -> None:
        self.lexicon, self.buffer, self.texts = lexicon, acquire_buffer(), []
        self.separator_count = self.word_ids.size = self.token_starts.size = self.spans.size = 0
        self.lengths.size = self.paragraphs.size = self.token_counts.size = 0
        self.articles.size = self.positions.size = self.article_sizes.size = 0
        self.article_count = 0
        self.token_starts.append(0)

    @cython.cfunc
    def add_segments(self, segments: Iterable[str]) -> None:
        """Add an article that is already split."""
        for segment in segments:
            text: str = to_exact_str(segment).strip()
            self.texts.append(text)
            self.buffer.clear()
            self.buffer.append(text, 0, len(text))
            self.buffer.classify()
            self._add_segment(text, 0, len(text), 0)

    @cython.cfunc
    def try_add_article(self, article: AnyString) -> cython.bint:
        """Add an article with the `rules` splitter, without creating a string for any sentence.

        Return False, and add nothing, if it may be an unpunctuated transcript.
        """
        text: str = to_exact_str(article)
        article_length = len(text)
        if not self._load_paragraphs(text):
            text = "\n\n".join(find_paragraphs(text))
            self._load_paragraphs(text)
        buffer = self.buffer
        self.texts.append(text)
        sentence_count, separator_count = self.lengths.size, self.separator_count
        buffer.classify()
        find_sentence_ends(buffer, True)
        start: Offset = 0
        line: Offset = 0
        run_on_length: Offset = 0
        for index in range(buffer.sentence_ends.size):
            end = buffer.sentence_ends.values[index]
            if buffer.code_points[start] == ord("\n"):  # the blank line after a paragraph
                self.separator_count += 1
                line += 1
            else:
                shift = self.line_shifts.values[line]
                word_count = self._add_segment(text, start, end, shift)
                if word_count > _RUN_ON_WORD_COUNT and unpunctuated.is_run_on(
                    text[start + shift : end + shift], word_count
                ):
                    run_on_length += end - start
            start = end
        self.separator_count += 1

        if run_on_length and 2 * run_on_length >= article_length:
            self.separator_count = separator_count
            self.lengths.size = self.paragraphs.size = sentence_count
            self.spans.size, self.token_starts.size = 3 * sentence_count, sentence_count + 1
            self.word_ids.size = self.token_starts.values[sentence_count]
            return False
        return True

    @cython.cfunc
    def end_article(self) -> None:
        start, end = self.articles.size, self.lengths.size
        token_starts = self.token_starts
        for index in range(start, end):
            self.articles.append(self.article_count)
            self.positions.append(index - start)
            self.article_sizes.append(end - start)
            self.token_counts.append(token_starts.values[index + 1] - token_starts.values[index])
        self.article_count += 1

    @cython.cfunc
    def get_fields(self) -> dict[str, Any]:
        return {
            "texts": self.texts,
            "spans": self.spans.to_array(),
            "lengths": self.lengths.to_array(),
            "articles": self.articles.to_array(),
            "positions": self.positions.to_array(),
            "article_sizes": self.article_sizes.to_array(),
            "paragraphs": self.paragraphs.to_array(),
            "token_counts": self.token_counts.to_array(),
            "token_starts": self.token_starts.to_array(),
            "word_ids": self.word_ids.to_array(),
        }

    @cython.cfunc
    def _load_paragraphs(self, article: str) -> cython.bint:
        """Fill `buffer` with the stripped lines, each before a blank one. False if two adjoin."""
        self.buffer.clear()
        self.line_shifts.size = 0
        follows_text: cython.bint = False
        start: Offset = 0
        while start < len(article):
            newline = PyUnicode_FindChar(article, "\n", start, len(article), 1)
            line_end = end = newline if newline >= 0 else len(article)
            while start < end and article[start].isspace():
                start += 1
            while start < end and article[end - 1].isspace():
                end -= 1
            if start < end:
                if follows_text:
                    return False
                self.line_shifts.append(start - self.buffer.length)
                self.buffer.append(article, start, end)
                self.buffer.append("\n\n", 0, 2)
            follows_text = start < end
            start = line_end + 1
        return True

    @cython.cfunc
    def _add_segment(self, text: str, start: Offset, end: Offset, shift: Offset) -> Offset:
        """Add `buffer[start:end]`, which is at `start + shift` in `text`. Return its word count."""
        buffer = self.buffer
        while start < end and cython.cast(cython.Py_UCS4, buffer.code_points[start]).isspace():
            start += 1
        while start < end and cython.cast(cython.Py_UCS4, buffer.code_points[end - 1]).isspace():
            end -= 1
        token_count = self.word_ids.size
        self.lexicon.encode_range(buffer, start, end, self.word_ids)
        word_count: Offset = buffer.word_count
        if buffer.has_unspaced_script:
            word_count = count_words([text[start + shift : end + shift]])[0]
        if self.word_ids.size == token_count:
            self.separator_count += 1
        else:
            self.spans.append(len(self.texts) - 1)
            self.spans.append(start + shift)
            self.spans.append(end + shift)
            self.lengths.append(word_count)
            self.paragraphs.append(self.separator_count)
            self.token_starts.append(self.word_ids.size)
        return word_count


# Tables are reused, because allocating their arrays takes as long as filling them.
_idle_tables: list[_SentenceTable] = []


def build_sentence_table(
    articles: Iterable[str],
    lexicon: Lexicon,
    split_article: Callable[[str], list[str]],
    uses_rules: cython.bint,
) -> dict[str, Any]:
    """Return the `Cluster` fields that describe the sentences and tokens, by name.

    With `uses_rules`, `split_article` is called only for articles that may be transcripts.
    """
    table: _SentenceTable = _idle_tables.pop() if _idle_tables else _SentenceTable()
    table.reset(lexicon)
    for article in articles:
        if not (uses_rules and table.try_add_article(article)):
            table.add_segments(split_article(article))
        table.end_article()
    fields = table.get_fields()
    release_buffer(table.buffer)
    if table.word_ids.size <= _MAX_RETAINED_TOKEN_COUNT:
        _idle_tables.append(table)
    return fields


def slice_sentences(texts: list[str], spans: IntView, indices: Iterable[int]) -> list[str]:
    """Return the sentences at `indices`, from the `texts` and `spans` of a `Cluster`."""
    sentences = []
    index: Offset
    for index in indices:
        if not 0 <= index < len(spans) // 3:
            raise IndexError(f"sentence index {index} is out of range 0:{len(spans) // 3}")
        text: str = texts[spans[3 * index]]
        sentences.append(text[spans[3 * index + 1] : spans[3 * index + 2]])
    return sentences
