"""Sentences of text without terminators: Thai and Lao, and transcripts of speech."""

import re
from itertools import pairwise

from sumbench.text.punctuation import TERMINATORS
from sumbench.text.tokenization.word_boundaries import count_words, find_word_starts

# A space between Thai words ends a sentence or a phrase. It ends only a phrase after a
# repetition or abbreviation mark, and next to "that", "such as", "and", "or" or "which".
_THAI_SPACE = (
    r"(?<=[\u0e01-\u0eff])(?<![ๆฯໆ])(?<!ว่า)(?<!เช่น)(?<!ได้แก่)(?<!คือ)(?<!และ) +"
    r"(?=[\u0e01-\u0e2e\u0e40-\u0e44\u0e81-\u0eae\u0ec0-\u0ec4])"
    r"(?!และ|หรือ|ซึ่ง|ว่า|เช่น|ได้แก่|คือ|เพื่อ|ແລະ|ຫຼື)"
)
_MIN_THAI_LENGTH = 20  # characters, or about five words

RUN_ON_WORD_COUNT = 50  # a longer written sentence has commas or ends in a terminator
_WORDS_PER_COMMA = 40
_MIN_WORD_COUNT, _TARGET_WORD_COUNT, _MAX_WORD_COUNT = 10, 20, 30  # per transcript segment
# Words that start spoken sentences, with the more reliable group first.
_STARTER_GROUPS = (
    ("okay", "ok", "so", "now", "then", "but", "anyway", "yeah", "first", "next", "finally"),
    ("and", "i", "we", "because", "if", "when"),
)


def split_thai(paragraph: str) -> list[str]:
    offsets = [0]
    for space in re.finditer(_THAI_SPACE, paragraph):
        # Names, numbers and list items are also between spaces, but they are short.
        phrase = paragraph[space.end() : space.end() + _MIN_THAI_LENGTH // 2]
        if (
            space.start() - offsets[-1] >= _MIN_THAI_LENGTH
            and len(phrase.split()[0]) == _MIN_THAI_LENGTH // 2
        ):
            offsets.append(space.end())
    return [paragraph[start:end] for start, end in pairwise([*offsets, len(paragraph)])]


def is_run_on(segment: str, word_count: int) -> bool:
    is_terminated = segment.rstrip()[-1] in TERMINATORS
    if word_count <= (2 * RUN_ON_WORD_COUNT if is_terminated else RUN_ON_WORD_COUNT):
        return False
    return _WORDS_PER_COMMA * len(re.findall(r"[,;:，、،](?!\d)", segment)) < word_count


def _find_next_boundary(words: list[str], start: int) -> int:
    end = min(start + _MAX_WORD_COUNT, len(words) - _MIN_WORD_COUNT // 2)
    candidates = range(start + _MIN_WORD_COUNT, end)
    for starters in _STARTER_GROUPS:
        for index in candidates:
            if words[index].strip().lower() in starters:
                return index - 1 if words[index - 1].strip().lower() == "and" else index
    # In a script without spaces between words, a space marks a pause.
    pauses = [index for index in candidates if words[index - 1][-1].isspace()]
    return min(pauses or candidates, key=lambda index: abs(index - start - _TARGET_WORD_COUNT))


def _split_run_on(segment: str) -> list[str]:
    starts = [0, *find_word_starts(segment)[1:].tolist(), len(segment)]
    words = [segment[start:end] for start, end in pairwise(starts)]
    boundaries = [0]
    while len(words) - boundaries[-1] > _MAX_WORD_COUNT:
        boundaries.append(_find_next_boundary(words, boundaries[-1]))
    return ["".join(words[start:end]) for start, end in pairwise([*boundaries, len(words)])]


def split_transcript(segments: list[str], article: str) -> list[str]:
    """If most of `article` is in run-on `segments`, split those to sentence length.

    In a punctuated article such a segment is a menu or a table, which is better left unsplit.
    """
    if len(article) < 2 * RUN_ON_WORD_COUNT * (len(segments) - 2):
        return segments
    candidates = [text for text in segments if len(text) > RUN_ON_WORD_COUNT and text.strip()]
    word_counts = zip(candidates, count_words(candidates).tolist(), strict=True)
    run_ons = {text for text, word_count in word_counts if is_run_on(text, word_count)}
    if 2 * sum(len(text) for text in segments if text in run_ons) < len(article):
        return segments
    return [
        part for text in segments for part in (_split_run_on(text) if text in run_ons else [text])
    ]
