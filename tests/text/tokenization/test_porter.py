import gzip
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from nltk.stem import PorterStemmer

from sumbench.text.tokenization.porter import perl_porter_stem, porter_stem

SUFFIXES = (
    "s ies ied ed eed ing y e ll ational alli fulli logi bli ement ment ent ion sion ness ful "
    "icate ative ize ous yy at bl iz"
)


@given(
    st.text("abcdeilostuwxy1", max_size=6), st.lists(st.sampled_from(SUFFIXES.split()), max_size=3)
)
def test_porter_equals_nltk(stem, suffixes):
    for word in (stem + "".join(suffixes) + last for last in SUFFIXES.split()):
        assert porter_stem(word) == (PorterStemmer().stem(word) if len(word) > 3 else word)


def test_porter_equals_nltk_on_real_words(shared):
    text = gzip.decompress((shared / "data/outputs/references.txt.gz").read_bytes()).decode()
    stem = PorterStemmer().stem
    assert [w for w in set(re.findall("[a-z0-9]{4,}", text)) if porter_stem(w) != stem(w)] == []


@pytest.mark.parametrize("word", ["", "as", "was", "cafés"])
def test_short_and_non_ascii_words_are_unchanged(word):
    assert porter_stem(word) == perl_porter_stem(word) == word


def test_irregular_forms_apply_only_to_the_nltk_variant():
    words = ["news", "dying", "skies", "innings", "cannings", "outings", "proceed", "howe"]
    assert list(map(porter_stem, words)) == list(map(PorterStemmer().stem, words))
    assert list(map(perl_porter_stem, words[:3])) == ["new", "dy", "ski"]
