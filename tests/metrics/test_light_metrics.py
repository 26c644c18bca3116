"""The metrics that need no model, against their libraries and their papers' algorithms."""

import math
import pickle

import nltk
import pytest
import sacrebleu
from hypothesis import example, given
from hypothesis import strategies as st
from nltk.translate.meteor_score import meteor_score

from sumbench.errors import SumbenchError
from sumbench.metrics.bleu import bleu
from sumbench.metrics.chrf import chrf
from sumbench.metrics.copying import copying
from sumbench.metrics.meteor import meteor
from sumbench.metrics.metric import Summarized
from sumbench.metrics.orphans import orphans
from sumbench.metrics.parts import wordnet
from sumbench.systems.system import Output, get_origins
from sumbench.text.tokenization.words import tokenize_unicode
from tests.helpers.metric_support import (
    build_summarized,
    read_rated_rows,
    score_summary,
    start_metric,
)
from tests.helpers.support import build_sample_rows, require_tool

PAIRS = [
    *(
        (" ".join(row["document"].split()[:60]), [" ".join(row["summary"].split())])
        for row in build_sample_rows(8)
    ),
    ("The cat sat.", ["A dog stood there all day.", "The cat sat down.", "Cats sit."]),
    ("Yes", ["Yes"]),
    ("", ["Nothing was written."]),
    ("!!!", ["Only marks &amp; signs, 3.5-fold."]),
    ("Große Straße café", ["GROSSE Straße Café"]),
]


@pytest.mark.parametrize(
    ("factory", "oracle", "options"),
    [
        (chrf, sacrebleu.sentence_chrf, {}),
        (chrf, sacrebleu.sentence_chrf, {"word_order": 2, "beta": 1, "char_order": 4}),
        (bleu, sacrebleu.sentence_bleu, {}),
        (bleu, sacrebleu.sentence_bleu, {"tokenize": "intl", "lowercase": True}),
        (bleu, sacrebleu.sentence_bleu, {"tokenize": "none"}),
    ],
)
def test_chrf_and_bleu_equal_sacrebleus_sentence_scores(factory, oracle, options):
    metric = pickle.loads(pickle.dumps(start_metric(factory(**options))))
    batch = [
        build_summarized([summary, references[0]], references) for summary, references in PAIRS
    ]
    expected = [
        oracle(output.text, item.references, **options).score / 100
        for item in batch
        for output in item.outputs
    ]
    assert metric.score(batch).values[metric.name] == pytest.approx(expected, abs=1e-12)
    assert (metric.signature == start_metric(factory()).signature) == (not options)


def test_a_line_break_counts_as_a_space():
    metric, references = start_metric(bleu()), ["It was well-\nknown in the town."]
    assert score_summary(metric, "It was well- known\nin the town.", references) == {"bleu": 1}


@pytest.mark.parametrize(("language", "tokenize"), [("zh", "zh"), ("ja", "char")])
def test_bleu_splits_languages_without_spaces(language, tokenize):
    summary, references = "工厂周五重新开工了", ["工厂周一重新开工"]
    expected = sacrebleu.sentence_bleu(summary, references, tokenize=tokenize).score / 100
    assert expected > 0.3
    actual = score_summary(start_metric(bleu(), language), summary, references)
    assert actual == {"bleu": pytest.approx(expected)}


@pytest.fixture
def wordnet_reader():
    try:
        return wordnet.open_wordnet()
    except SumbenchError:
        require_tool(False, "WordNet")


def test_meteor_equals_nltks(wordnet_reader):
    def tokenize(text):
        return nltk.word_tokenize(text, preserve_line=True)

    metric = start_metric(meteor(alpha=0.8, beta=2, gamma=0.4))
    for summary, references in PAIRS:
        summary, *references = (text.replace(".", " ") for text in (summary, *references))
        expected = meteor_score(
            map(tokenize, references),
            tokenize(summary),
            wordnet=wordnet_reader,
            alpha=0.8,
            beta=2,
            gamma=0.4,
        )
        assert score_summary(metric, summary, references) == {"meteor": expected}


def test_meteor_with_punkt_equals_nltks_on_real_summaries(wordnet_reader, shared, monkeypatch):
    monkeypatch.setattr(nltk.data, "path", [*nltk.data.path, str(shared / "data/nltk_data")])
    metric = start_metric(meteor(splitter="punkt"))
    for row in read_rated_rows(shared, "summeval")[::40]:
        references = row["references"][:3]
        expected = meteor_score(
            map(nltk.word_tokenize, references),
            nltk.word_tokenize(row["summary"]),
            wordnet=wordnet_reader,
        )
        assert score_summary(metric, row["summary"], references) == {"meteor": expected}


def test_meteor_matches_stems_and_synonyms(wordnet_reader):
    actual = score_summary(start_metric(meteor()), "The car stopped. Go.", ["The auto stops. Go."])
    assert actual == {"meteor": pytest.approx(1 - 0.5 * (1 / 6) ** 3)}  # six tokens in one chunk


def test_meteor_error_explains_how_to_install_wordnet(monkeypatch, tmp_path):
    monkeypatch.setattr(nltk.data, "path", [])
    monkeypatch.setattr(wordnet, "SYSTEM_DIRECTORY", tmp_path)
    with pytest.raises(SumbenchError, match=r"nltk\.downloader wordnet"):
        start_metric(meteor())


@pytest.mark.parametrize("metric", [meteor, orphans])
def test_english_metrics_reject_other_languages(metric):
    with pytest.raises(SumbenchError, match="only English"):
        start_metric(metric(), "de")


def find_fragment_lengths(article, summary):
    """Figure 3 of Grusky et al. 2018, step by step."""
    lengths, i = [], 0
    while i < len(summary):
        longest = j = 0
        while j < len(article):
            k = 0
            while i + k < len(summary) and j + k < len(article):
                if summary[i + k] != article[j + k]:
                    break
                k += 1
            longest, j = max(longest, k), j + max(k, 1)
        lengths.append(longest)
        i += max(longest, 1)
    return lengths


def compute_expected_copying(article, summary):
    def compute_novel_fraction(n):
        ngrams, source_ngrams = (
            {tuple(t[i : i + n]) for i in range(len(t) - n + 1)} for t in texts
        )
        return len(ngrams - source_ngrams) / len(ngrams) if ngrams else math.nan

    texts, lengths = (summary, article), find_fragment_lengths(article, summary)
    expected = {
        **{f"novel{n}": compute_novel_fraction(n) for n in (1, 2, 3)},
        "copied": sum(lengths) / len(summary),
        "density": sum(length**2 for length in lengths) / len(summary),
        "compression": len(article) / len(summary),
    }
    return pytest.approx(expected, nan_ok=True)


@given(st.text("abc", max_size=40), st.text("abcd", min_size=1, max_size=15))
@example("aaab", "aab")  # the paper's scan steps over the longest match
def test_copying_follows_the_papers_algorithm(article, summary):
    actual = score_summary(copying(), " ".join(summary), source=" ".join(article))
    assert actual == compute_expected_copying(article, summary)


def test_copying_on_real_text():
    for row in build_sample_rows(5):
        actual = score_summary(copying(), row["summary"], source=row["document"])
        assert actual == compute_expected_copying(
            *map(tokenize_unicode, (row["document"], row["summary"]))
        )


def test_copying_is_nan_for_an_empty_summary():
    assert all(map(math.isnan, score_summary(copying(), "", source="The mill reopened.").values()))


def test_orphans_counts_sentences_that_lack_their_predecessor():
    source = (
        "The mill reopened. ||||| Maria Holt spoke on Friday. She thanked the staff. Rain fell."
    )
    example = build_summarized([], source=source).example
    outputs = [
        Output(["selected"], get_origins(example.cluster, indices))
        for indices in ([0, 2], [1, 2, 3], [])
    ]
    actual = start_metric(orphans()).score([Summarized(example, outputs)]).values["orphans"]
    assert actual == pytest.approx([1, 0, math.nan], nan_ok=True)
