"""Splits a summary into claims, omitting headings, lead-ins, sign-offs and list markers."""

import re
from collections.abc import Callable, Iterable, Iterator

from sumbench.text.language import Language
from sumbench.text.segmentation.splitters import resolve_splitter, split_article

_MAX_HEADING_WORDS = 8
_MAX_LABEL_CONTENT_WORDS = 3
_TERMINATORS = (".", "!", "。")

_LIST_MARKER = re.compile(
    r"""^(?:
        (?: [-*+>–—] | \[[ x]\] | \[\d{1,2}\]                   # bullets, check boxes, [1]
          | \(? (?: \d{1,2}(?:\.\d{1,2})* | [a-z] | I | (?i:[ivx]{2,4}) ) [.)]  # 1.  (a)  ii.
          | \(?[A-Z]\)
        ) (?:\s+|$)
      | (?: \d(?:\.\d)+ | \#\d{1,2} | (?:Step\ )?\d{1,3}(?:[.):]|\ -) )     # 1.1  #1  Step 1:  1 -
        \ (?=[A-Z])(?![MB]illion)
      | \d{1,2} (?: 、 | [.)](?=[A-Z]) )                         # a number without a space
      | [•·\u2190-\u21ff\u2460-\u27bf\U0001f300-\U0001faff] \ufe0f? \s*     # symbols and emoji
    )+""",
    re.VERBOSE,
)
_LETTER_MARKER = re.compile(r"^[A-Z]\. +")  # an initial, unless the list has both A and B
_INLINE_LIST_NUMBER = re.compile(r"(?:^|(?<=[.!?:;]) +)\(?(\d{1,2})[.)] +")
_EMPHASIS = re.compile(r"(?<!\w)(\*{1,3}|_{1,3})(?=\S)([^*_]+)(?<=\S)\1(?!\w)")
_HEADING_MARKER = re.compile(r"^#{1,6} +")
_MARKED_HEADING = re.compile(r"#{1,6} .*|(\*\*|__)[^*_]+\1:?")
_UNDERLINE = re.compile(r"={3,}|-{3,}")
_PREDICATE = re.compile(r"\b(?:is|are|was|were|has|have|had|will) \w|\d", re.IGNORECASE)
_QUESTION_WORD = re.compile(r"(?:what|why|how|who|when|where)\b", re.IGNORECASE)
_LEAD_IN = re.compile(
    r"(?:(?:sure|certainly|of course|okay)\W+)?(?:here|below|the following)(?: is| are|['’]s)\b"
    r"(?:[^:.]{0,200}:|[^:.]{0,40}\b(?:summary|overview|recap)\b[^:.\d]{0,160}\.)(?:\s+|$)"
    r"|in (?:summary|conclusion|short), ",
    re.IGNORECASE,
)
_COURTESY = re.compile(
    r"(?:please )?(?:let me know|feel free to|(?:i )?hope (?:this|that)|would you like me to)\b"
    r"|(?:sure|certainly|of course|absolutely|okay)[.!]$",
    re.IGNORECASE,
)
# A sentence that matches this, and has no content word but those below, is about the response.
_RESPONSE_TERM = re.compile(
    r"\b(?:summar(?:y|ies|i[sz]ed?)|overview|recap|synopsis|tl;?dr|takeaways|highlights"
    r"|(?:key|main) points|word count|\d+ words\)|in conclusion)(?!\w)",
    re.IGNORECASE,
)
_RESPONSE_VOCABULARY = """
short brief concise quick key main important following given provided based solely core pieces
information described covering requested happy help bullet bulleted count points word words
sentence sentences approximately article articles news passage text document story report
conversation dialogue transcript ticket meeting paper email thread executive
"""
_RESPONSE_WORDS = frozenset(_RESPONSE_VOCABULARY.split())


def extract_claims(
    lines: Iterable[str], language: Language, is_copy: Callable[[str], bool] = lambda _: False
) -> list[str]:
    """Return the sentences that assert something. A line for which `is_copy` holds is not split."""
    splitter = resolve_splitter("auto", language)
    items = _split_items(lines)
    claims: list[str] = []
    headings: list[str] = []
    for item, next_item in zip(items, [*items[1:], ""], strict=False):
        text = remove_list_marker(_EMPHASIS.sub(r"\2", _HEADING_MARKER.sub("", item)))
        if is_copy(item) or is_copy(text):
            claims.append(item if is_copy(item) else text)
        elif _is_heading(item, text, next_item, language):
            headings.append(text)
        else:
            claims += split_article(_remove_lead_in(text, language), splitter, language)

    def select_assertions(sentences: list[str]) -> list[str]:
        stripped = filter(language.tokenize, map(str.strip, sentences))
        return [text for text in stripped if is_copy(text) or not _is_commentary(text, language)]

    # A summary that consists of a headline is judged by that headline.
    return select_assertions(claims) or select_assertions(headings)


def remove_list_marker(line: str) -> str:
    return _LIST_MARKER.sub("", line)


def remove_label(claim: str, language: Language) -> str:
    """Return `claim` without a prefix such as `Root cause:`."""
    prefix, separator, body = claim.partition(": ")
    return body if separator and _is_label(prefix, language) else claim


def _split_items(lines: Iterable[str]) -> list[str]:
    """Return the nonblank lines, with each item of a list on its own."""
    segments = (part for line in lines for part in line.replace(" • ", "\n• ").split("\n"))
    items = [item for part in segments for item in _split_inline_list(part.strip()) if item]
    if {"A. ", "B. "} <= {item[:3] for item in items}:
        return [_LETTER_MARKER.sub("- ", item) for item in items]
    return items


def _split_inline_list(line: str) -> Iterator[str]:
    """Split `1. First. 2. Second.` before each number that continues the sequence."""
    start, expected_number = 0, 1
    for match in _INLINE_LIST_NUMBER.finditer(line):
        can_start = match.start() == 0 or line[match.start() - 1] == ":"
        if int(match[1]) == expected_number and (can_start or expected_number > 1):
            yield line[start : match.start()].strip()
            start, expected_number = match.start(), expected_number + 1
    yield line[start:].strip()


def _is_heading(line: str, text: str, next_line: str, language: Language) -> bool:
    """Return whether `line`, whose text without markup is `text`, only introduces what follows."""
    if text.endswith(_TERMINATORS) or (_PREDICATE.search(text) and not _QUESTION_WORD.match(text)):
        return False
    if _MARKED_HEADING.fullmatch(remove_list_marker(line)) or _UNDERLINE.fullmatch(next_line):
        return len(language.tokenize(text)) <= _MAX_HEADING_WORDS
    introduces_next = not _LIST_MARKER.match(line) and (
        _LIST_MARKER.match(next_line) or (next_line[:1].isupper() and next_line.endswith("."))
    )
    return bool(text.endswith((":", "：")) or introduces_next) and _is_label(text, language)


def _is_label(text: str, language: Language) -> bool:
    content_words = [word for word in language.tokenize(text) if not language.is_stop_word(word)]
    return len(content_words) <= _MAX_LABEL_CONTENT_WORDS and not _PREDICATE.search(text)


def _remove_lead_in(text: str, language: Language) -> str:
    if match := _LEAD_IN.match(text):
        return text[match.end() :]
    prefix, separator, body = text.partition(": ")
    is_lead_in = (
        separator and _is_commentary(prefix, language) and not _is_commentary(text, language)
    )
    return body if is_lead_in else text


def _is_commentary(sentence: str, language: Language) -> bool:
    """Return whether `sentence` is about the response itself, as `Word count: 80` is."""
    if _COURTESY.match(sentence):
        return True
    remainder, term_count = _RESPONSE_TERM.subn(" ", sentence)
    return term_count > 0 and all(
        word in _RESPONSE_WORDS or word.isdigit() or language.is_stop_word(word)
        for word in language.tokenize(remainder)
    )
