"""Hypothesis strategies for text that reaches every branch of the compiled scanners."""

from hypothesis import strategies as st

_FRAGMENTS = [
    *".,?!\"'`”“’…()[]*#§-\n\t\r\xa0\u2028\0。」と雨ｶﾞ¹½ßİIé\u0301\u0307\xad\u200dﷺ😀𠀀\ud800",
    *(" ", ". ", " . ", ' " ', "\n\n", "''", "   "),
    *("Mr", "Fig", "U.S", "e.g", "The", "Yahoo", "Harv", "IV", "12", "[1]", "running", "ฉันกิน"),
    *("abcdefghijklmnopq"[:length] for length in (1, 7, 8, 9, 12, 13, 14, 17)),
]

texts = st.lists(st.sampled_from(_FRAGMENTS) | st.characters(), max_size=40).map("".join)
