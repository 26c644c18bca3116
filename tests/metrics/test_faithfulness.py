"""`faithfulness` with its default model."""

import json

import pytest

from sumbench.errors import SumbenchError
from sumbench.metrics.faithfulness import faithfulness
from tests.helpers.metric_support import build_summarized, score_summary, start_metric

pytestmark = pytest.mark.models

REOPENED = "The paper mill in Arden reopened on Friday after a flood."
STAFF = "Forty workers returned to their jobs."
COST = "Repairs cost the owner $5 million."
NEWS = f"{REOPENED} The weather was mild. ||||| {STAFF} {COST}"
DIALOGUE = (
    "Guest: Good evening. The heater in room 412 is broken and I am freezing.\n"
    "Clerk: I apologize. I can move you to room 530 tonight.\n"
    "Guest: Fine. Can I get the night for free?\n"
    "Clerk: I am afraid not. I have taken $40 off your bill instead."
)


@pytest.fixture(scope="module")
def metric():
    return start_metric(faithfulness(device="cpu"))


def score(metric, summary, source=NEWS):
    return score_summary(metric, summary, source=source)["faithfulness"]


@pytest.mark.parametrize(
    ("source", "supported", "unsupported"),
    [
        (NEWS, "The Arden mill reopened on Friday.", "The Arden mill never reopened."),
        (NEWS, "Forty workers are back at their jobs.", "Ninety workers are back at their jobs."),
        (NEWS, "The repairs cost $5 million.", "The owner was arrested for fraud."),
        (DIALOGUE, "The guest complained about faulty heating.", "The guest got a free night."),
        (DIALOGUE, "The clerk gave a $40 discount.", "The clerk has taken $400 off the bill."),
        (
            DIALOGUE,
            "The visitor was cold and was offered another room.",
            "The clerk refused a move.",
        ),
    ],
)
def test_a_paraphrase_scores_far_above_a_changed_fact(metric, source, supported, unsupported):
    assert score(metric, unsupported, source) < 0.4 < 0.6 < score(metric, supported, source)


@pytest.mark.parametrize(
    "pair",
    [
        ("No, charges will be filed.", "No charges will be filed."),
        ("It was -5 degrees in Leeds.", "It was 5 degrees in Leeds."),
    ],
)
def test_punctuation_that_reverses_a_sentence_is_unsupported(metric, pair):
    assert score(metric, *pair) < 0.5 > score(metric, *reversed(pair))


def test_layout_does_not_affect_the_score(metric):
    claims = "The mill is open again.", "Repairs were free."
    formatted = "Here is a summary:\n\n## Key points\n1. {}\n2. {}\n\nI hope this helps!"
    assert score(metric, formatted.format(*claims)) == score(metric, " ".join(claims))


def test_details_hold_each_claim_with_its_score_and_evidence(metric):
    item = build_summarized([f"{STAFF} Repairs cost nothing."], source=NEWS)
    values, details = metric.score([item])
    ((copied, wrong),) = json.loads(json.dumps(details))
    assert copied == {"sentence": STAFF, "score": 1, "evidence": STAFF}
    assert (wrong["sentence"], wrong["evidence"]) == ("Repairs cost nothing.", COST)
    assert values == {"faithfulness": [(1 + wrong["score"]) / 2]}


def test_copies_and_empty_texts_need_no_model(metric, monkeypatch):
    monkeypatch.setattr("sumbench.metrics.entailment.classifier.map_token_batches", None)
    summaries = [f"{COST}\n{REOPENED} {STAFF}", "", "Here is a summary:"]
    batch = [build_summarized(summaries, source=NEWS), build_summarized([COST])]
    assert metric.score(batch).values == {"faithfulness": [1, 0, 0, 0]}


def test_a_score_does_not_depend_on_the_other_summaries(metric):
    texts = ["The mill closed.", "Some workers came back after a flood hit the mill.", "It rained."]
    expected = [score(metric, text) for text in reversed(texts)][::-1]
    assert metric.score([build_summarized(texts, source=NEWS)]).values["faithfulness"] == expected


def test_an_unsupported_language_is_rejected():
    with pytest.raises(SumbenchError, match=r"language 'de': its model supports only 'en'"):
        faithfulness().configure("de", [])
