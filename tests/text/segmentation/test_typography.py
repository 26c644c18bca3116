from hypothesis import given

from sumbench.text.segmentation.typography import Typography
from tests.helpers.support import build_cluster
from tests.text.strategies import texts


def test_quotation_spans_sentences_but_not_paragraphs():
    typography = Typography(build_cluster('He said "Go. Go now." Then "he left.\n\nRain fell'))
    assert typography.starts_in_quote.tolist() == [False, True, False, False]
    assert typography.ends_in_quote.tolist() == [True, False, True, False]
    assert typography.is_finished.tolist() == [True, True, True, False]
    assert typography.ends_with("quote").tolist() == [False, True, False, False]


def test_single_quotes_are_distinguished_from_apostrophes():
    typography = Typography(build_cluster("Lee's dog, 'Big Red', bit 'em."))
    assert (typography.marks["quote"].item(), typography.marks["apostrophe"].item()) == (2, 2)
    assert typography.is_quoted.nonzero()[0].tolist() == [3, 4]
    assert typography.is_capitalized.nonzero()[0].tolist() == [0, 3, 4]
    assert typography.is_before_pause.nonzero()[0].tolist() == [2, 4, 6]


def test_token_offsets_refer_to_the_text():
    typography = Typography(build_cluster("``Ice came,'' we said. Ships left."))
    assert "".join(typography.text[offset] for offset in typography.token_offsets) == "IcwsSl"


@given(texts)
def test_arrays_are_consistent_with_the_text(text):
    cluster = build_cluster(text)
    typography = Typography(cluster)
    lines = typography.text.split("\n")[1:-1]
    assert sum(typography.marks.values()).tolist() == list(map(len, lines))
    line_numbers = [typography.text.count("\n", 0, offset) for offset in typography.token_offsets]
    assert line_numbers == (cluster.token_sentences + 1).tolist()
