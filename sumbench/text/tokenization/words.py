"""The two definitions of a word: for budgets and lengths, and for comparing texts."""

from sumbench.text.tokenization.tokenizers import tokenize_ascii, tokenize_unicode
from sumbench.text.tokenization.word_boundaries import count_words, find_word_starts, truncate_words

__all__ = [
    "count_words",
    "find_word_starts",
    "tokenize_ascii",
    "tokenize_unicode",
    "truncate_words",
]
