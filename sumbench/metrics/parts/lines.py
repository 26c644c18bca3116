"""Normalizes the text that is passed to metrics from other libraries."""


def join_lines(text: str) -> str:
    """Replace each line break with a space, so that layout does not affect a score."""
    return " ".join(filter(None, map(str.strip, text.split("\n"))))
