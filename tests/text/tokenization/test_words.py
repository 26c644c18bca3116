import re

import regex
from hypothesis import given
from hypothesis import strategies as st

from sumbench.text.tokenization.words import (
    count_words,
    find_word_starts,
    tokenize_unicode,
    truncate_words,
)


@given(st.lists(st.text("ab. \t\n\xa0\u2028雨の。𠀀😀")), st.integers(0, 4))
def test_word_boundaries_match_a_regular_expression(texts, max_count):
    word = re.compile(r"[雨の𠀀]|[^\s雨の𠀀]+")
    assert count_words(texts).tolist() == [len(word.findall(text)) for text in texts]
    for text in texts:
        matches = list(word.finditer(text))
        assert find_word_starts(text).tolist() == [match.start() for match in matches]
        end = max((match.end() for match in matches[:max_count]), default=0)
        assert truncate_words(text, max_count) == text[:end]


def test_truncation_limit_may_exceed_64_bits():
    assert truncate_words("two words ", 10**30) == "two words"


def test_thai_is_segmented_by_dictionary():
    assert tokenize_unicode("ฉันกินข้าว 2จาน") == ["ฉัน", "กิน", "ข้าว", "2", "จาน"]
    assert count_words(["ฉันกินข้าว", "two words", "แมวกินปลา 2 ตัว"]).tolist() == [3, 2, 5]
    assert truncate_words("ฉันกินข้าว", 2) == "ฉันกิน"


@given(st.text("abé1٣ _-’.ज\u093f\u0902яب雨のカ"))
def test_tokens_are_runs_of_letters_with_combining_marks(text):
    word = r"[雨のカ]|[^\W_\p{M}雨のカ][^\W_雨のカ]*"  # here, unlike in `re`, \w holds marks
    assert tokenize_unicode(text) == regex.findall(word, text)


def test_count_words_matches_word_starts_for_every_character():
    texts = [f"{character}a{character}b " for character in map(chr, range(0x3100))]
    texts += ["a " * 32_767 + "a", "a " * 70_000]
    assert count_words(texts).tolist() == [len(find_word_starts(text)) for text in texts]
