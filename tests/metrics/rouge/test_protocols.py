import gzip
import re
import subprocess
import unicodedata
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from rouge import Rouge
from rouge_score.rouge_scorer import RougeScorer

from benchmarks.peers import perl_rouge
from sumbench import Scoring, score_pair, score_pairs
from sumbench.metrics.rouge.protocols import load_wordnet_exceptions
from sumbench.metrics.rouge.scorer import Group, Scorer
from tests.helpers.support import read_rows, require_tool

GOOGLE = RougeScorer(["rouge1", "rouge2", "rougeL", "rougeLsum"], use_stemmer=True)
PERL_NAMES = {"1": "rouge1", "2": "rouge2", "L": "rougeLsum", "SU4": "rougeSU4"}
WORDS = [
    "a",
    "b",
    "c",
    "Cats",
    "cat",
    "were",
    "be",
    "İs",
    "café",
    "x-y",
    "1.5",
    ".",
    "\n",
    " ",
    "雨",
]
# Long enough for sentences of several 64-token blocks.
texts = st.lists(st.sampled_from(WORDS), max_size=30).map(" ".join) | st.lists(
    st.sampled_from("abcd"), min_size=60, max_size=200
).map(" ".join)


def read_lines(shared, name):
    return (
        gzip.decompress((shared / f"data/outputs/{name}.txt.gz").read_bytes())
        .decode()
        .split("\n")[:-1]
    )


@pytest.fixture(scope="module")
def real_pairs(clusters):
    columns = ((row["document"][:1500], row["summary"]) for row in clusters[:60])
    return [tuple(text.replace(". ", ".\n") for text in pair) for pair in columns]


def assert_equals_google(candidate, references):
    actual = score_pair(candidate, references, Scoring("google"))
    for metric, expected in GOOGLE.score_multi(references, candidate).items():
        assert actual[metric] == pytest.approx(expected, abs=1e-12), metric


def assert_equals_pltrdy(candidate, reference):
    actual = score_pair(candidate, reference, Scoring("pltrdy"))
    if not (candidate.strip(".") and reference.strip(".")):  # where the package raises
        assert all(score == (0, 0, 0) for score in actual.values())
        return
    expected = Rouge().get_scores(candidate, reference)[0]
    for name, metric in {"rouge-1": "rouge1", "rouge-2": "rouge2", "rouge-l": "rougeLsum"}.items():
        assert actual[metric]._asdict() == pytest.approx(expected[name], abs=1e-12), metric


@given(texts, st.lists(texts, min_size=1, max_size=3))
def test_google_equals_rouge_score(candidate, references):
    assert_equals_google(candidate, references)


@given(texts, texts)
def test_pltrdy_equals_the_rouge_package(candidate, reference):
    assert_equals_pltrdy(candidate, reference)


@pytest.mark.parametrize("seed", range(6))
def test_many_long_lines_and_candidates_equal_rouge_score(seed):
    """Lines that cross the 64-token blocks, unshared words, and shared references."""
    generator = np.random.default_rng(seed)

    def build_text(unshared_word):
        words = [*(f"w{n}" for n in range(3 + 4 * seed)), *[unshared_word] * seed]
        sizes = generator.choice([0, 1, 5, 30, 62, 63, 64, 130], generator.integers(1, 5))
        return "\n".join(" ".join(generator.choice(words, size)) for size in sizes)

    groups = [
        Group("", [build_text("ref")], [build_text("candidate") for _ in range(3)])
        for _ in range(4)
    ]
    actual = Scorer("google", Scoring("google"), "en").score_groups(groups).scores
    expected = [list(GOOGLE.score(r, c).values()) for _, (r,), texts in groups for c in texts]
    assert actual == pytest.approx(np.array(expected), abs=1e-12)


def test_google_and_pltrdy_on_real_text(real_pairs):
    for candidate, reference in real_pairs:
        assert_equals_google(candidate, [reference])
        assert_equals_pltrdy(candidate, reference)


@given(st.text(st.characters(codec="ascii", exclude_characters="<")), texts.filter(str.isascii))
def test_standard_equals_google_on_ascii(candidate, reference):
    standard = score_pair(candidate, reference, Scoring(breaks="given"))
    assert standard == score_pair(candidate, reference, Scoring("google"))


def test_scoring_cases(cases):
    scoring_cases = [case for case in cases if case["task"] == "score"]
    assert scoring_cases
    for case in scoring_cases:
        columns = (
            " ".join([case[role]] * case.get("repeat", 1)) for role in ("candidate", "reference")
        )
        scores = score_pair(*columns, Scoring(stem=case["stem"]))
        for name, value in case["expect"].items():
            expected = pytest.approx(value, abs=case.get("tolerance", 1e-6))
            assert scores[name.removesuffix("_f")].f == expected, case["id"]


@pytest.mark.parametrize("protocol", ["standard", "google", "perl", "pltrdy"])
def test_empty_and_very_long_texts(protocol):
    long_text = " ".join(f"w{n}" for n in range(2000))
    results = score_pairs(["", "a", "", long_text], ["a", "", "", long_text], Scoring(protocol))
    assert [round(result["rougeLsum"].f, 6) for result in results] == [0, 0, 0, 1]


@pytest.mark.parametrize(
    "text", ["港口明天开放", "ฝนตกหนักวันนี้", "आज बारिश होगी", "Мост откроют", "Éa ǆ straße"]
)
def test_every_script_and_unicode_form_matches_itself(text):
    scores = score_pair(unicodedata.normalize("NFD", text.upper()), text)
    assert {score.f for score in scores.values()} == {1}


@pytest.mark.parametrize(
    "separator", ["\n", "<n>", " <Q> ", " </t> <t> ", " NEWLINE_CHAR ", " newline_char "]
)
@pytest.mark.parametrize("terminator", [".", " ."])
def test_sentence_separators_do_not_change_scores(separator, terminator):
    sentences = [
        f"The choir sang{terminator}",
        f"A storm cut the power{terminator}",
        f"The hall shut{terminator}",
    ]
    reference = " ".join(reversed(sentences))
    one_line = score_pair(" ".join(sentences), reference)
    assert one_line["rougeLsum"].f == 1 > one_line["rougeL"].f
    assert score_pair(separator.join(sentences), reference) == one_line


@given(st.lists(st.text("abcde", max_size=20), min_size=1, max_size=4))
def test_repeated_bigrams_equal_a_naive_count(letter_lists):
    group = Group("", ["a"], list(map(" ".join, letter_lists)))
    result = Scorer("standard", Scoring(), "en").score_groups([group])
    for letters, actual in zip(letter_lists, result.repeated_bigrams, strict=True):
        bigrams = list(pairwise(letters))
        assert actual == (len(bigrams) - len(set(bigrams))) / max(len(bigrams), 1)


def test_markers_can_be_kept_as_words():
    assert score_pair("a <n> b", "a b", Scoring(keep_markers=True))["rouge1"].p == 2 / 3


def test_an_ascii_protocol_reports_dropped_letters(caplog):
    score_pair("a café " + "word " * 100, "word", Scoring("perl"))
    score_pair("мост ab", "ab")
    assert not caplog.text
    score_pair("мост ab", "ab", Scoring("google"))
    assert "dropped 50.0%" in caplog.text


def test_no_english_stems_in_another_language():
    for protocol in ("standard", "google", "perl"):
        assert score_pair("planting", "plant", Scoring(protocol), "de")["rouge1"].f == 0
    assert score_pair("Häuser", "Haus", language="de")["rouge1"].f == 1


def assert_equals_perl(directory, pairs, flags, **settings):
    require_tool(perl_rouge.is_available(), "perl with XML::Parser")
    command = perl_rouge.command(directory, pairs, "-d", "-r", "1", *flags)
    stdout = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    rows = re.findall(r"ROUGE-(\S+) Eval (\d+)\.\S+ R:(\S+) P:(\S+) F:(\S+)", stdout)
    assert len(rows) == 4 * len(pairs)
    actual = score_pairs(*zip(*pairs, strict=True), Scoring("perl", breaks="given", **settings))
    for name, number, r, p, f in rows:
        assert actual[int(number) - 1][PERL_NAMES[name]] == (float(p), float(r), float(f)), (
            name,
            number,
        )


@pytest.mark.parametrize(
    ("flags", "settings"),
    [([], {}), (["-f", "B"], {"multi_ref": "best"}), (["-l", "9"], {"word_limit": 9})],
)
def test_perl_equals_the_script(tmp_path, flags, settings):
    generator = np.random.default_rng(0)
    words = [
        *WORDS,
        "children",
        "child",
        "best",
        "well",
        "agreement",
        "agreem",
        "days",
        "dai",
        "$5",
    ]

    def build_text():
        return " ".join(["cat", *generator.choice(words, generator.integers(0, 40))])

    pairs = [
        (build_text(), [build_text() for _ in range(generator.integers(1, 4))]) for _ in range(120)
    ]
    assert_equals_perl(tmp_path, pairs, flags, **settings)


def test_perl_equals_the_script_on_real_text(tmp_path, real_pairs):
    assert_equals_perl(tmp_path, [(c, [r]) for c, r in real_pairs], [])


def test_exception_list_is_that_of_the_script():
    lists = (
        perl_rouge.EXCEPTIONS / f"{category}.exc" for category in ("adj", "adv", "noun", "verb")
    )
    expected = dict(line.split()[:2] for path in lists for line in path.read_text().splitlines())
    assert load_wordnet_exceptions() == expected


def test_perl_reproduces_realsumm(shared):
    rows = read_rows(shared / "data/outputs/realsumm.jsonl")
    actual = score_pairs(
        [r["candidate"] for r in rows], [r["reference"] for r in rows], Scoring("perl")
    )
    equal = [
        all(
            scores[f"rouge{n}"]
            == tuple(row["scores"][f"rouge_{n}_{p}"] for p in ("precision", "recall", "f_score"))
            for n in "12"
        )
        for row, scores in zip(rows, actual, strict=True)
    ]
    assert sum(equal) >= 2480


@pytest.mark.parametrize("system", ["lexrank", "textrank", "hi-map", "transformer"])
def test_perl_reproduces_the_published_averages(shared, system):
    # Those runs truncated lines at `<`, had an empty exception list, and report bootstrap means.
    columns = (
        [line.partition("<")[0] for line in read_lines(shared, n)] for n in (system, "references")
    )
    actual = score_pairs(
        *columns, Scoring("perl", wordnet=False, keep_markers=True, breaks="given")
    )
    published = (shared / f"data/outputs/{system}.rouge155.txt").read_text()
    averages = re.findall(r"ROUGE-([12L]) Average_(.): (\S+)", published)
    assert len(averages) == 9
    for name, part, value in averages:
        mean = np.mean([getattr(scores[PERL_NAMES[name]], part.lower()) for scores in actual])
        assert mean == pytest.approx(float(value), abs=1e-4)
