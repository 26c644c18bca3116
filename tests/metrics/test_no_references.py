"""Without references, each degenerate system loses to a good summary."""

import json

import pytest

import sumbench
from tests.helpers.support import build_sample_rows, write_rows

TICKET = (
    "Customer: Hi, this is Mei. I was charged twice this month.\n"
    "Agent: Sorry to hear that. Let me take a look.\n"
    "Customer: Thanks. It is pretty urgent for my team.\n"
    "Customer: I already tried restarting the app.\n"
    "Agent: I found the cause: the payment webhook was retried.\n"
    "Agent: I have refunded the duplicate charge and added a credit of $281.\n"
    "Customer: Can you also cancel my subscription?\n"
    "Agent: No, I cannot cancel it from here. I will follow up on Monday."
)
TICKET_CASE = {
    "document": TICKET,
    "good": "Mei was billed twice because of a webhook retry. The agent refunded the charge, added "
    "a $281 credit and could not cancel the subscription.",
    "invention": "The customer reported that her laptop arrived with a cracked screen. The agent "
    "promised a free replacement by Monday.",
}
DEGENERATE_SYSTEMS = ("empty", "courtesy", "copy", "invention")


def build_news_case():
    story, other_story = build_sample_rows(2)
    return {
        "document": story["document"],
        "good": story["summary"],
        "invention": other_story["summary"],
    }


def score_systems(case, **options):
    """Return each system's scores in the report of `sumbench.score` on one example."""
    texts = {"empty": "", "courtesy": "Sorry to hear that.", "copy": case["document"]} | case
    paths = [
        write_rows(f"{name}.jsonl", [{"id": "1", "prediction": texts[name]}])
        for name in ("good", *DEGENERATE_SYSTEMS)
    ]
    data = write_rows("data.jsonl", [{"id": "1", "document": case["document"]}])
    report = json.loads(
        sumbench.report(sumbench.score(paths, data=data, jobs=1, **options), "json")
    )
    return {system["name"]: system["scores"] for system in report["systems"]}


@pytest.mark.parametrize("case", [TICKET_CASE, build_news_case()], ids=["ticket", "news"])
def test_the_default_metric_ranks_a_good_summary_first(case):
    scores = score_systems(case)
    for name in DEGENERATE_SYSTEMS:
        assert scores[name]["content"]["f"] < scores["good"]["content"]["f"] - 0.1, name


@pytest.mark.models
def test_faithfulness_ranks_an_invention_in_the_sources_words_below_a_good_summary():
    invention = "Mei retried the payment. The agent cancelled the subscription and added a charge."
    scores = score_systems(TICKET_CASE | {"invention": invention}, metric="faithfulness")
    means = {name: columns["faithfulness"]["mean"] for name, columns in scores.items()}
    assert means["invention"] < means["good"] - 0.3
    assert means["empty"] == 0
