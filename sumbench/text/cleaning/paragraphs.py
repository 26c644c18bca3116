# cython: auto_pickle=False
"""Finds the paragraphs of an article, joining lines that were only wrapped."""

import re
import unicodedata
from functools import cache
from itertools import groupby

import cython

from sumbench.text.punctuation import CLOSERS, TERMINATORS
from sumbench.text.strings import AnyString, to_exact_str
from sumbench.text.tokenization.scripts import is_unspaced

_TERMINATOR = rf"[{TERMINATORS}][{re.escape(CLOSERS)}]*(?:\[[^\]]{{1,30}}\])*"
_SENTENCE_END = rf"{_TERMINATOR}(?!\S)|[。！？]"
_FINAL_TERMINATOR = rf"{_TERMINATOR}$"
_TIME = r"[\[(]?(?:\d+[./-]\d+[./-]\d+,? )?\d\d?:\d\d(?::\d\d)?(?: ?[AaPp][Mm])?[\])]?[ -]*"
_SPEAKER = r"[*#@]*[^\W\d][\w.'’#*-]*(?: [\w.'’()*-]+){0,2}|\+\d[\d ()-]{5,20}"
_COLON = r"：| ?:\**(?!\S)|:(?=[^\W\d])| [-–] "
_CHAT_TURN = rf"(?:{_TIME})?(?:(?P<speaker>{_SPEAKER})(?: {_TIME})?(?:{_COLON})|[<\[]\w+[>\]]:? )"
_LIST_ITEM = r"[-*+•–—>] |\(?(?:\d\d?|[a-z])\) |\d\d?\. "
_HEADING = r"#{1,6} "
_get_pattern = cache(re.compile)  # most articles have no wrapped lines, and need no pattern

_MIN_WRAP_WIDTH, _MAX_WRAP_WIDTH = 30, 135  # columns
_MIN_INDENT, _MAX_INDENT = 2, 12  # columns; a line that is indented further is centered
_FULL_LINE_RATIO = 0.8  # of the longest wrapped line
# No sentence ends in these. None is longer than 4 characters.
_NON_FINAL_WORDS = frozenset({
    "a", "an", "the", "and", "or", "but", "of", "to", "in", "on", "at", "by", "for", "from",
    "with", "as", "that", "is", "was", "Mr.", "Mrs.", "Ms.", "Dr.", "St.",
})  # fmt: skip
# Their hyphen belongs to the word.
_HYPHEN_PREFIXES = frozenset({
    "self", "well", "non", "half", "twenty", "thirty", "forty", "fifty", "sixty", "seventy",
    "eighty", "ninety",
})  # fmt: skip
_CONJUNCTIONS = ("and", "or", "und", "oder", "bzw", "och", "og")


@cython.cfunc
@cython.inline
def _is_word_character(character: cython.Py_UCS4) -> cython.bint:
    return character.isalnum() or character == "_"


@cython.cfunc
def _is_caseless(letter: cython.Py_UCS4) -> cython.bint:
    return letter > "\x7f" and unicodedata.category(letter) in ("Lo", "Lm", "Mn", "Mc")


@cache
def _get_character_width(character: str) -> int:
    is_wide = unicodedata.east_asian_width(character) in "WF"
    return 1 + is_wide - (unicodedata.category(character) == "Mn")


@cython.cfunc
def _measure_width(line: str) -> cython.Py_ssize_t:
    width: cython.Py_ssize_t = len(line)
    for character in line:
        if character >= "\u0300":
            width += _get_character_width(character) - 1
    return width


@cython.cfunc
def _is_complete(line: str) -> cython.bint:
    """Whether `line` ends in a colon, or in a terminator and any closers and notes after it."""
    last = line[len(line) - 1]
    if last in ":：" or last in TERMINATORS:
        return True
    suffix_start = max(len(line) - 20, 0)
    return last in CLOSERS and bool(_get_pattern(_FINAL_TERMINATOR).search(line, suffix_start))


@cython.cfunc
def _continues_sentence(line: str, following: str) -> cython.bint:
    """Whether the words on both sides of a line break show that it is inside a sentence."""
    length = len(line)
    last = line[length - 1]
    if last in ",;，、،":
        return True
    if last in "-\u2010\xad" and length > 1 and _is_word_character(line[length - 2]):
        return True
    start: cython.Py_ssize_t = length - (last == ".")
    while start > max(length - 5, 0) and _is_word_character(line[start - 1]):
        start -= 1
    if length - start <= 4 and line[start:] in _NON_FINAL_WORDS:
        return True
    return following[0].islower() and not _is_complete(line)


@cython.cfunc
def _is_full_first_line(line: str, following: str, indent: int, max_width: int) -> cython.bint:
    """Whether a paragraph's first line, indented by `indent` columns, was wrapped mid-sentence."""
    width = indent + _measure_width(line) + 1 + _measure_width(following.split()[0])
    is_full = width >= max(_FULL_LINE_RATIO * max_width, _MIN_WRAP_WIDTH)
    return is_full and max_width <= _MAX_WRAP_WIDTH and not _is_complete(line)


@cython.cfunc
def _find_soft_breaks(lines: list[str], indents: dict[int, int]) -> list[bool]:
    """Per line but the last: whether the break after it only wraps the text.

    `indents` maps the index of each line with a first-line indent to the indent's width.
    """
    break_count = len(lines) - 1
    is_soft = [_continues_sentence(lines[index], lines[index + 1]) for index in range(break_count)]
    max_width = max([_measure_width(line) for line in lines]) if indents else 0
    for index, indent in indents.items():
        is_soft[index] |= _is_full_first_line(lines[index], lines[index + 1], indent, max_width)
    # A script without capitals gives no sign at the next line's start, so its widths decide.
    is_caseless = 2 * sum([_is_caseless(line[0]) for line in lines[1:]]) >= break_count
    if not (is_caseless or any(is_soft)):
        return is_soft

    widths = [_measure_width(line) for line in lines]
    is_even = len(lines) >= 3 and min(widths[:break_count]) >= 0.6 * max(widths)
    has_terminators = any(map(_get_pattern(_SENTENCE_END).search, lines))
    if len(lines) >= 4 and not has_terminators and not is_even:
        return [False] * break_count  # a line per utterance, title or verse

    is_thai = "\u0e01" <= lines[0][0] <= "\u0eff"  # or Lao: their prose has no terminators
    is_prose = has_terminators or (is_thai and is_even)
    if is_caseless and is_prose and max(widths) <= _MAX_WRAP_WIDTH:
        wrapped_widths = widths.copy()
        # A line is also full if the next word did not fit.
        for index in range(break_count):
            following = lines[index + 1]
            first_word = following[:1] if is_unspaced(following[0]) else following.split()[0]
            widths[index] += _measure_width(first_word)
    else:
        wrapped_widths = [widths[index] for index in range(break_count) if is_soft[index]]
    # In wrapped text a full line continues even before a capital; a short one is a heading.
    full_width = _FULL_LINE_RATIO * max(wrapped_widths, default=float("inf"))
    return [
        is_soft[index] or (widths[index] >= full_width and not _is_complete(lines[index]))
        for index in range(break_count)
    ]


@cython.cfunc
def _may_be_chat_turn(line: str) -> cython.bint:
    """A fast necessary condition for `_CHAT_TURN`, which backtracks on prose."""
    for index in range(min(len(line), 80)):
        if line[index] in ":：<[" or (line[index] in "-–" and index and line[index - 1] == " "):
            return True
    return False


@cython.cfunc
def _is_heading(line: str) -> cython.bint:
    return line[0] == "#" and bool(_get_pattern(_HEADING).match(line))


@cython.cfunc
def _find_item_starts(lines: list[str]) -> list[bool]:
    """Per line: whether a chat turn, a list item or a Markdown heading starts there.

    Wrapped prose can have one such line by chance, so turns and items require several.
    """
    turns = [
        _get_pattern(_CHAT_TURN).match(line, 0, 80) if _may_be_chat_turn(line) else None
        for line in lines
    ]
    speakers = [turn["speaker"] for turn in turns if turn]
    is_chat = len(speakers) >= 2 and (
        2 * len(speakers) >= len(lines) or 2 * len(set(speakers)) <= len(speakers) + 1
    )
    items = list(map(_get_pattern(_LIST_ITEM).match, lines))
    is_list = len(items) - items.count(None) >= 2
    return [
        bool((is_chat and turns[index]) or (is_list and items[index]) or _is_heading(lines[index]))
        for index in range(len(lines))
    ]


@cython.final
@cython.cclass
class _LineJoiner:
    """Joins the lines of one article, whose other words show which hyphens to keep."""

    article: str
    compounds: set[str] | None

    def __init__(self, article: str) -> None:
        self.article, self.compounds = article, None

    @cython.cfunc
    def unwrap_lines(self, lines: list[str], indents: dict[int, int]) -> list[str]:
        """Return the paragraphs in a block of consecutive non-blank, stripped `lines`."""
        if len(lines) < 2 or not any(is_soft := _find_soft_breaks(lines, indents)):
            return lines
        starts_item = _find_item_starts(lines)
        paragraphs, parts = [], []
        for index in range(len(lines)):
            line = lines[index]
            is_wrapped = index < len(is_soft) and is_soft[index] and not starts_item[index + 1]
            if is_wrapped and not _is_heading(line):
                parts.append(self._prepare_line(line, lines[index + 1]))
            else:
                paragraphs.append("".join([*parts, line]))
                parts.clear()
        return paragraphs

    @cython.cfunc
    def _prepare_line(self, line: str, following: str) -> str:
        """Return `line` with a trailing space, unchanged, or without its hyphen, for the join."""
        end = len(line) - 1
        if line[end] == "\xad":
            return line[:end]
        left = right = None
        if line[end] in "-\u2010":
            left = re.search(r"([\w-]*\w)[-\u2010]$", line[max(len(line) - 40, 0) :])
            right = re.match(r"\w[\w-]*", following)
        if not (left and right):
            return line if is_unspaced(line[end]) or is_unspaced(following[0]) else line + " "
        if right[0] in _CONJUNCTIONS:  # "pre- and post-war"
            return line + " "
        word = f"{left[1]}-{right[0]}"
        has_same_case = following[0].islower() or word.isupper() or _is_caseless(following[0])
        is_simple = word.count("-") == 1 and len(left[1]) > 1 and not re.search(r"\d", word)
        if has_same_case and is_simple and left[1].lower() not in _HYPHEN_PREFIXES:
            return line if word.lower() in self._get_compounds() else line[:end]
        return line

    @cython.cfunc
    def _get_compounds(self) -> set[str]:
        """Return the words that the article writes with a hyphen inside a line."""
        if self.compounds is None:
            hyphenated = " ".join([word for word in self.article.split() if "-" in word])
            self.compounds = set(re.findall(r"\b\w++-\w+", hyphenated.lower()))
        return self.compounds


def _has_text(line: str) -> bool:
    return bool(line) and not line.isspace()


@cython.cfunc
def _find_first_line_indents(lines: list[str]) -> dict[int, int]:
    """Map the index of each line that starts a paragraph with an indent to that indent's width."""
    margins = [
        len(line[: len(line) - len(line.lstrip())].expandtabs()) if line[0].isspace() else 0
        for line in lines
    ]
    indents = {}
    for index in range(len(lines) - 1):
        indent = margins[index] - margins[index + 1]
        if _MIN_INDENT <= indent <= _MAX_INDENT and (
            index == 0
            or margins[index - 1] < margins[index]
            or _is_complete(lines[index - 1].strip())
        ):
            indents[index] = indent
    return indents


def find_paragraphs(article: AnyString) -> list[str]:
    """Return the paragraphs, without line breaks. U+2028 and the like count as spaces."""
    text: str = to_exact_str(article)
    blocks = [list(group) for has_text, group in groupby(text.split("\n"), _has_text) if has_text]
    block_indents = [_find_first_line_indents(block) for block in blocks]
    # The article may have been stripped, so its first line is assumed to match the others.
    other_indents = [indent for indents in block_indents for indent in indents.values()]
    if other_indents and len(blocks[0]) > 1 and not blocks[0][1][0].isspace():
        block_indents[0].setdefault(0, other_indents[0])
    joiner = _LineJoiner(text)
    paragraphs: list[str] = []
    for block, indents in zip(blocks, block_indents, strict=True):
        paragraphs += joiner.unwrap_lines([line.strip() for line in block], indents)
    return paragraphs
