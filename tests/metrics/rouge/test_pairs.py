import numpy as np
import pytest
from rouge_score.rouge_scorer import RougeScorer
from rouge_score.scoring import BootstrapAggregator

from sumbench import Scoring, SumbenchError, compute_rouge, score_pair, score_pairs
from tests.helpers.support import build_sample_rows

ROUGE_TYPES = ["rouge1", "rouge2", "rougeL", "rougeLsum"]
ROWS = build_sample_rows(12)
PREDICTIONS = [row["document"][:400].replace(". ", ".\n", 2) for row in ROWS]
PREDICTIONS += ["", "Cafés <n> opened <unk>.", "b c. A."]
REFERENCES = [*(row["summary"] for row in ROWS), "a", "The cafe <n> opens <unk>.", "A. B c."]


def score_like_evaluate(predictions, references, use_stemmer=False):
    """Return rouge-score's results for each pair, which Hugging Face `evaluate` wraps."""
    scorer = RougeScorer(ROUGE_TYPES, use_stemmer=use_stemmer)
    score = scorer.score_multi if isinstance(references[0], list) else scorer.score
    return list(map(score, references, predictions, strict=True))


@pytest.mark.parametrize("options", [{}, {"use_stemmer": True}])
@pytest.mark.parametrize(
    "references", [REFERENCES, [[text, REFERENCES[0][:90]] for text in REFERENCES]]
)
def test_compute_rouge_equals_evaluate_for_each_pair(references, options):
    results = score_like_evaluate(PREDICTIONS, references, **options)
    expected = {name: [result[name].fmeasure for result in results] for name in ROUGE_TYPES}
    assert compute_rouge(PREDICTIONS, references, use_aggregator=False, **options) == expected
    means = compute_rouge(predictions=PREDICTIONS, references=references, **options)
    assert means == pytest.approx({name: np.mean(expected[name]) for name in ROUGE_TYPES})
    assert list(means) == ROUGE_TYPES
    assert {type(value) for value in means.values()} == {float}


def test_compute_rouge_is_close_to_the_bootstrap_median_of_evaluate():
    predictions, references = PREDICTIONS * 10, REFERENCES * 10
    aggregator = BootstrapAggregator()
    for result in score_like_evaluate(predictions, references):
        aggregator.add_scores(result)
    np.random.seed(0)
    expected = {name: value.mid.fmeasure for name, value in aggregator.aggregate().items()}
    assert compute_rouge(predictions, references) == pytest.approx(expected, abs=0.002)


def test_compute_rouge_accepts_rouge_types_and_another_protocol(caplog):
    texts = ["Мост открыт"]
    assert compute_rouge(texts, texts, rouge_types=["rouge2"], scoring=Scoring()) == {"rouge2": 1}
    assert not caplog.text
    assert compute_rouge(texts, texts, rouge_types=["rouge2"]) == {"rouge2": 0}
    assert "scoring=Scoring('standard')" in caplog.text


@pytest.mark.parametrize(
    ("texts", "options", "message"),
    [
        ([], {}, "predictions is empty"),
        ([[101, 2023]], {}, "pair 1: the prediction must be a string, not list"),
        (["a"], {"rouge_types": ["rouge3"]}, "ROUGE type 'rouge3'"),
        (["a"], {"rouge_types": "rouge1"}, "rouge_types must be a list"),
        (["a"], {"use_stemmer": True, "scoring": Scoring()}, "cannot be combined"),
    ],
)
def test_compute_rouge_rejects_invalid_arguments(texts, options, message):
    with pytest.raises(SumbenchError, match=message):
        compute_rouge(texts, texts, **options)


@pytest.mark.parametrize("convert", [tuple, iter, np.array])
def test_score_pairs_accepts_any_ordered_iterable(convert):
    candidates, references = ["a b", "c"], [["a", "x"], ["y", "c"]]
    results = score_pairs(convert(candidates), convert(references))
    assert [result["rouge1"].p for result in results] == [0.5, 1]
    assert score_pairs(convert([]), convert([])) == []


@pytest.mark.parametrize(
    ("function", "arguments", "message"),
    [
        (score_pairs, (["a", "b"], ["a"]), "2 candidates and 1 references"),
        (score_pairs, ("ab", ["a", "b"]), "candidates must be a list of strings, not str"),
        (score_pairs, (None, ["a"]), "candidates must be a list of strings, not None"),
        (score_pairs, (["a"], 1), "references must be a list of strings, not int"),
        (score_pairs, ({"id": "a"}, ["a"]), "not dict"),
        (score_pairs, (["a"], {"a"}), "not set"),
        (score_pairs, (["a", float("nan")], ["a", "b"]), "pair 2: the candidate .* not float nan"),
        (score_pair, (None, "a"), "pair 1: the candidate must be a string, not None"),
        (score_pair, (b"a", "a"), "not bytes"),
        (score_pair, ("a", None), "pair 1: the reference must be a string or"),
        (score_pair, ("a", []), "non-empty list"),
        (score_pair, ("a", ["a", 1]), "list of strings, not list"),
        (score_pair, ("a", {"text": "a"}), "not dict"),
        (score_pair, ("a", "a", "perl"), "scoring must be a Scoring"),
        (score_pair, ("a", "a", Scoring(), None), "language must be"),
        (score_pair, ("a", "a", Scoring("all")), "once for each protocol"),
        (score_pairs, (["a", "a " * 60_000], [["a", "b"], "a " * 60_000]), "pair 2: .* the limit"),
    ],
)
def test_invalid_arguments_are_rejected(function, arguments, message):
    with pytest.raises(SumbenchError, match=message):
        function(*arguments)


@pytest.mark.parametrize("token", ["<unk>", "[UNK]"])
def test_an_unknown_token_is_a_word_that_matches_nothing(token):
    scores = score_pair(f"the {token} sat", f"the {token} sat unk")
    assert (scores["rouge1"].p, scores["rouge1"].r, scores["rouge2"].f) == (2 / 3, 2 / 4, 0)


def test_reasoning_is_removed_from_a_candidate_but_not_from_a_reference():
    text = "<think>plan</think> rain fell"
    assert score_pair(text, text)["rouge1"][:2] == (1, 2 / 5)
