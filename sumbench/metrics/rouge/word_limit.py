"""The word limit of ROUGE-1.5.5, applied before a protocol tokenizes the text."""

import re

_ASCII_WHITESPACE = re.compile(r"\s+", re.ASCII)


def apply_word_limit(text: str, max_words: int) -> str:
    """Truncate as ROUGE-1.5.5's `-l` does, which counts a line's leading whitespace as a word."""
    lines = []
    for line in text.split("\n"):
        fields = _ASCII_WHITESPACE.split(line)
        while fields and not fields[-1]:
            fields.pop()
        lines.append(" ".join(fields[:max_words]))
        max_words -= len(fields)
        if max_words <= 0:
            break
    return "\n".join(lines)
