"""`content`: its invariants, its details and its agreement with held-out human ratings."""

import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

import sumbench
from benchmarks.agreement import is_held_out
from sumbench.metrics.content import content
from tests.helpers.metric_support import build_summarized, read_rated_rows, score_summary
from tests.helpers.support import build_sample_rows

SOURCE = (
    "The paper factory in Arden reopened on Friday after a flood. The flood had closed the factory "
    "since March. Forty workers returned to their jobs. Repairs cost the owner $5 million. "
    "The weather was mild. A band played in the square at noon."
)
SUMMARY = "The Arden factory reopened after a flood."


def score(summary, source=SOURCE, language="en"):
    return score_summary(content(), summary, source=source, language=language)


def test_scores_equal_a_manual_calculation():
    # Eight terms with one mention each, at depths 0 to 7. The summary has two, and a novel word.
    mentions = [1 + 0.5 / (1 + depth / 100) for depth in range(8)]
    weights = [count / (count + 3) for count in mentions]
    covered = weights[1] + weights[3] + 2 / 3 * sum(weights) / 8
    precision, recall = covered / sum(weights[:3]), covered / sum(weights)
    actual = score("Pears and limes ripen.", "Apple pear plum lime kiwi mango grape melon.")
    assert list(actual.values()) == pytest.approx(
        [precision, recall, 2 * precision * recall / (precision + recall)]
    )


WORDS = st.lists(st.sampled_from(["the", "flood", "floods", "cost", "5", "jobs", ".\n", "zebra"]))


@given(WORDS, WORDS)
def test_scores_are_fractions(source, summary):
    for value in score(" ".join(summary), " ".join(["flood", *source])).values():
        assert 0 <= value <= 1


@pytest.mark.parametrize("summary", ["", "It was there.", "Zebras graze on the savanna."])
def test_a_summary_without_source_content_scores_zero(summary):
    assert list(score(summary).values()) == [0, 0, 0]


@pytest.mark.parametrize("source", ["", "It is what it is."])
def test_a_source_without_content_has_no_score(source):
    assert all(map(math.isnan, score(SUMMARY, source).values()))


@pytest.mark.parametrize("padding", [SUMMARY, "Zebras graze on the savanna."])
def test_padding_lowers_precision_and_leaves_recall(padding):
    plain, padded = score(SUMMARY), score(f"{SUMMARY} {padding}")
    assert padded["content_r"] == plain["content_r"]
    assert padded["content_p"] < plain["content_p"]


def test_layout_does_not_affect_the_score():
    assert score(f"Here is a summary:\n\n## Overview\n1. **{SUMMARY}**") == score(SUMMARY)


def test_a_frequent_term_outweighs_a_rare_one():
    assert score("A flood.")["content_r"] > score("A band.")["content_r"]


def test_a_duplicated_sentence_does_not_become_important():
    assert score(SUMMARY, SOURCE + " The weather was mild." * 9) == score(SUMMARY)


def test_a_copy_of_the_source_scores_below_its_reference():
    for row in build_sample_rows():
        copy, reference = (score(row[key], row["document"]) for key in ("document", "summary"))
        assert copy["content_r"] > reference["content_r"]
        assert copy["content_f"] < reference["content_f"]


def test_details_list_the_most_important_missed_sentences():
    summaries = [f"{SUMMARY} It had closed in March. A band played in the square.", SOURCE]
    missed, none = content().score([build_summarized(summaries, source=SOURCE)]).details
    assert [entry["sentence"] for entry in missed] == [
        "Repairs cost the owner $5 million.",
        "Forty workers returned to their jobs.",
        "The weather was mild.",
    ]
    assert missed[0]["importance"] > missed[1]["importance"] > missed[0]["score"] == 0
    assert none == []


@pytest.mark.parametrize(
    ("language", "source", "relevant", "irrelevant"),
    [
        ("zh", "洪水过后工厂重新开工。四十名工人回到工厂。天气温和。", "工厂重新开工", "天气"),
        ("tr", "IRMAK taştı. Irmak köyü bastı. Hava güzeldi.", "ırmak", "hava"),
    ],
)
def test_other_languages(language, source, relevant, irrelevant):
    high, low = (score(text, source, language)["content_r"] for text in (relevant, irrelevant))
    assert high > low > 0


def test_recall_agrees_with_held_out_completeness_ratings(shared):
    rows = [row for row in read_rated_rows(shared, "unisumeval") if is_held_out(row["id"])]
    agreement = sumbench.correlate(
        rows,
        "human_completeness",
        metric=["content", "keyfacts", "gevalplus_completeness"],
        reading=sumbench.Reading(summary_field="summary"),
    )
    pooled = {c.metric: c.spearman for c in agreement.correlations if c.level == "pooled"}
    assert pooled["keyfacts"] > pooled["content_r"] > pooled["gevalplus_completeness"] > 0.5


def test_speaker_labels_and_courtesies_do_not_become_important():
    source = (
        "Agent: Sorry to hear that.\nAnn: The webhook failed.\nAgent: Webhook fixed.\nAnn: Thanks!"
    )
    source += "".join(f"\nAgent: Step {step} done." for step in "bcdefgh")
    assert score("Sorry to hear that. Thanks!", source)["content_f"] == 0
    assert score("Agent.", source)["content_r"] < score("Webhook.", source)["content_r"]


def test_a_one_sentence_source_beats_a_fragment_of_it():
    source = "Ticket 7 reports a failed payment."
    assert score(source, source)["content_f"] > score("Ticket 7 reports a", source)["content_f"]
