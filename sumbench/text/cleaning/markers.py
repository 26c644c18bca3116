"""Sentence markers, which data sets and decoders write in place of a line break."""

import re

_SENTENCE_TAG = re.compile(r"<(?:[nqNQ]|/?[stST])>")


def join_segments(separator: str, segments: list[str]) -> str:
    """Join the non-blank `segments` of a split text. A text that was not split is unchanged."""
    if len(segments) == 1:
        return segments[0]
    return separator.join(filter(None, map(str.strip, segments)))


def replace_sentence_markers(text: str) -> str:
    """Replace each sentence marker by a line break. This is the only edit that a reference gets."""
    if "<" in text:
        text = join_segments("\n", _SENTENCE_TAG.split(text))
    for marker in ("newline_char", "NEWLINE_CHAR"):
        if "_" in text:  # far faster than a search for the marker
            text = join_segments("\n", text.split(marker))
    return text
