"""`keyfacts`: which facts count as stated, and the forms in which a row can list them."""

import json
import math

import pytest

from sumbench.errors import SumbenchError
from sumbench.metrics.keyfacts import keyfacts
from tests.helpers.metric_support import build_summarized, score_summary, start_metric

FACTS = ["The customer was charged twice.", "The agent refunded $1,200.", "Three parcels vanished."]


def score(summary, facts):
    metric = start_metric(keyfacts(field="facts"))
    return score_summary(metric, summary, fields={"facts": facts})["keyfacts"]


@pytest.mark.parametrize(
    ("summary", "missed"),
    [
        (" ".join(FACTS), []),
        ("", FACTS),
        ("Sorry to hear that.", FACTS),
        ("After charging a customer twice, the agent refunds $1200.00.", FACTS[2:]),
        ("The agent refunded $1,900 and 3 parcels vanished.", FACTS[:2]),
    ],
)
def test_details_name_the_missed_facts(summary, missed):
    item = build_summarized([summary], fields={"keyfacts": FACTS})
    values, (details,) = start_metric(keyfacts()).score([item])
    assert [entry["fact"] for entry in details if entry["missed"]] == missed
    assert values["keyfacts"] == [pytest.approx(sum(entry["score"] for entry in details) / 3)]


def test_the_score_is_the_fraction_of_stated_facts():
    assert [score(" ".join(FACTS[:count]), FACTS) for count in (0, 2, 3)] == [0, 2 / 3, 1]


def test_a_shared_subject_does_not_cover_every_fact():
    facts = [f"Mayor Maria Holt {rest}." for rest in ("resigned", "sued", "fled", "wept", "paid")]
    metric, fields = start_metric(keyfacts()), {"keyfacts": facts}
    (details,) = metric.score([build_summarized(facts[:1], fields=fields)]).details
    assert [entry["missed"] for entry in details] == [False, True, True, True, True]


@pytest.mark.parametrize(
    "value",
    [
        json.dumps(FACTS),
        repr(FACTS),
        "\r\n".join(FACTS),
        "\n\n".join(f"{number}. {fact}" for number, fact in enumerate(FACTS, 1)),
        [*FACTS, "", None, FACTS[0]],
    ],
)
def test_serialized_lists_score_as_lists(value):
    assert score(FACTS[2], value) == score(FACTS[2], FACTS) == 1 / 3


@pytest.mark.parametrize("value", [None, math.nan, "", [], "[]"])
def test_a_row_without_facts_has_no_score(value):
    assert math.isnan(score(FACTS[0], value))


@pytest.mark.parametrize("value", [7, {"fact": "x"}, [{"fact": "x"}], [["x"]]])
def test_other_values_are_rejected(value):
    with pytest.raises(SumbenchError, match=r"field 'facts' of example 1 is .*list of strings"):
        score(FACTS[0], value)


def test_the_field_must_exist_in_any_letter_case():
    metric = start_metric(keyfacts(field="facts"))
    with pytest.raises(SumbenchError, match=r"no field 'facts'.*'points'"):
        metric.validate_fields(["points"])
    metric.validate_fields(["Facts"])
    assert score_summary(metric, FACTS[0], fields={"Facts": FACTS[:1]}) == {"keyfacts": 1}
