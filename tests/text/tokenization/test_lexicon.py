import pickle
import sys
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sumbench.text.language import find_language
from sumbench.text.segmentation.sentence_rules import insert_sentence_breaks
from sumbench.text.tokenization import lexicon as lexicon_module
from sumbench.text.tokenization.lexicon import Lexicon, get_lexicon
from sumbench.text.tokenization.porter import perl_porter_stem, porter_stem
from sumbench.text.tokenization.words import tokenize_ascii, tokenize_unicode
from tests.text.strategies import texts

ENGLISH = find_language("en")


def decode_lines(lexicon, lines):
    ids, starts = lexicon.encode(lines)
    return [[lexicon.words[i] for i in ids[start:end]] for start, end in pairwise(starts)]


def assign_ids(values):
    ids = {}
    return [ids.setdefault(value, len(ids)) for value in values]


@pytest.mark.parametrize("tokenizer", [tokenize_unicode, tokenize_ascii])
@given(lines=st.lists(texts, max_size=4))
def test_encode_matches_the_tokenizer(tokenizer, lines):
    expected = [tokenizer(part) for line in lines for part in line.split("\n")]
    assert decode_lines(get_lexicon(ENGLISH, tokenizer), lines) == expected


@given(texts)
def test_turkish_lexicon_matches_the_language(text):
    turkish = find_language("tr")
    expected = list(map(turkish.tokenize, text.split("\n")))
    assert decode_lines(get_lexicon(turkish), [text]) == expected


def test_separator_table_matches_the_tokenizer():
    lines = [f"a{chr(code_point)}b" for code_point in range(0x3100) if code_point != ord("\n")]
    assert decode_lines(get_lexicon(ENGLISH), lines) == list(map(tokenize_unicode, lines))


@given(
    st.lists(texts, max_size=4),
    st.sampled_from([porter_stem, perl_porter_stem, str, str.upper]),
    st.booleans(),
)
def test_encode_stems_matches_its_separate_steps(strings, stemmer, split_sentences):
    encoded = get_lexicon(ENGLISH).encode_stems(strings, stemmer, split_sentences)
    if split_sentences:
        strings = list(map(insert_sentence_breaks, strings))
    lines = [tokenize_unicode(line) for string in strings for line in string.split("\n")]
    assert assign_ids(encoded.ids) == assign_ids(stemmer(word) for line in lines for word in line)
    assert np.diff(encoded.line_starts).tolist() == list(map(len, lines))
    assert np.diff(encoded.text_starts).tolist() == [string.count("\n") + 1 for string in strings]
    assert all(1 <= stem_id < encoded.vocabulary_size for stem_id in encoded.ids)


def test_lexicon_grows_and_is_replaced_when_full(monkeypatch):
    words = [f"{'xé'[index % 7 == 0] * (index % 30)}{index}" for index in range(40_000)]
    words.append("y" * 100_000)
    lexicon = get_lexicon(ENGLISH)
    assert decode_lines(lexicon, [" ".join(words * 2)]) == [words * 2]
    assert len(lexicon.get_stem_ids(porter_stem)) == len(lexicon)
    monkeypatch.setattr(lexicon_module, "MAX_STRING_COUNT", 1000)
    assert get_lexicon(ENGLISH).words == []


def test_map_words_calls_the_function_once_per_word():
    lexicon, calls = Lexicon(tokenize_unicode, False), []

    def measure(word):
        calls.append(word)
        return len(word)

    assert lexicon.map_words(measure).tolist() == []
    for line in ("one three one", "three seventeen"):
        ids = lexicon.encode([line]).ids
        assert lexicon.map_words(measure)[ids].tolist() == list(map(len, line.split()))
    assert calls == ["one", "three", "seventeen"]


def test_lexicon_is_usable_after_an_interrupted_tokenizer():
    interrupts = [KeyboardInterrupt]

    def tokenize(text):
        if interrupts:
            raise interrupts.pop()
        return tokenize_unicode(text)

    lexicon = Lexicon(tokenize, False)
    with pytest.raises(KeyboardInterrupt):
        lexicon.encode(["a café"])
    assert decode_lines(lexicon, ["thé a café"]) == [["thé", "a", "café"]]


def test_threads_may_share_a_lexicon():
    lexicon = Lexicon(tokenize_unicode, False)
    lines = [" ".join(f"é{n} w{n * step}" for n in range(2000)) for step in range(1, 5)]
    switch_interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-6)
    try:
        with ThreadPoolExecutor(4) as pool:
            results = list(pool.map(lambda line: lexicon.encode([line]).ids, lines))
    finally:
        sys.setswitchinterval(switch_interval)
    assert [" ".join(lexicon.words[i] for i in ids) for ids in results] == lines


def test_pickling_preserves_word_ids():
    lexicon = Lexicon(tokenize_unicode, True)
    ids = lexicon.encode(["Irmak ve deniz"]).ids.tolist()
    restored = pickle.loads(pickle.dumps(lexicon))
    assert restored.encode(["deniz ve IRMAK"]).ids.tolist() == ids[::-1]


@pytest.mark.parametrize("word_id", [-1, 1])
def test_unknown_word_id_is_rejected(word_id):
    lexicon = Lexicon(tokenize_unicode, False)
    lexicon.encode(["word"])
    with pytest.raises(IndexError, match="not in the lexicon"):
        lexicon.encode_terms(np.array([word_id]), porter_stem)
