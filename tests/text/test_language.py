import pytest
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

from sumbench import SumbenchError, score_pair
from sumbench.text.language import find_language
from sumbench.text.tokenization.lexicon import get_lexicon
from sumbench.text.tokenization.words import tokenize_unicode
from tests.helpers.support import build_cluster


def compute_rouge1(candidate, reference, language="en"):
    return score_pair(candidate, reference, language=language)["rouge1"].f


def test_stemmer_and_stop_words_depend_on_the_language():
    assert find_language("English").stop_words > ENGLISH_STOP_WORDS
    german = build_cluster("Die Häuser, das Haus, the planting plant.", "de")
    assert german.is_content.tolist() == [False, True, False, True, True, True, True]
    assert german.terms[1] == german.terms[3]
    assert german.terms[5] != german.terms[6]
    assert len(build_cluster("Er kam am 3. Mai zurück. Dann ging er.", "de")) == 2
    with pytest.raises(SumbenchError, match="did you mean 'german'"):
        find_language("germn")


def test_widths_and_presentation_forms_match():
    assert compute_rouge1("２０２４年にＮＨＫがｶﾞｲﾄﾞを", "2024年にNHKがガイドを") == 1
    assert tokenize_unicode("\ufedb\ufe98\ufe8e\ufe8f Acme™") == ["كتاب", "acme"]


def test_turkish_distinguishes_dotted_and_dotless_i():
    assert compute_rouge1("IŞIK İLÇE Irmak I\u0307L", "ışık ilçe ırmak il", "tr") == 1
    assert compute_rouge1("KIR", "kir", "tr") == 0
    assert compute_rouge1("İstanbul KIR", "istanbul kir") == 1
    assert build_cluster("Irmak İlçe", "tr").words(0) == ["ırmak", "ilçe"]


@pytest.mark.parametrize(
    ("code", "expected"),
    [("tr", "ırmak ilçe kır"), ("az", "ırmak ilçe kır"), ("en", "irmak ilçe kir")],
)
def test_every_entry_point_folds_case_by_language(code, expected):
    language, text = find_language(code), "Irmak İlçe KIR"
    assert language.fold_case(text) == expected
    assert language.tokenize(text) == expected.split()
    for lexicon in (get_lexicon(language), build_cluster("Kir.", code).lexicon):
        ids = lexicon.encode([text]).ids
        assert [lexicon.words[word_id] for word_id in ids] == expected.split()


def test_thai_is_scored_by_words():
    assert compute_rouge1("ฉันกินข้าว", "แมวกินปลา") == pytest.approx(1 / 3)
