"""Metric functions' inputs, and metrics under a label."""

import inspect

import numpy as np
import pytest

import sumbench
from sumbench.metrics.metric import Metric
from sumbench.metrics.parts.labelled import LabelledMetric
from sumbench.metrics.registry import find_metrics
from tests.helpers.metric_support import score_summary, start_metric
from tests.helpers.support import read_csv, write_rows

ROWS = [
    {"id": "7", "document": "The mill reopened. It rained.", "tags": ["mill", "flood"]},
    {"id": "8", "document": "Snow shut the pass. It thawed.", "tags": ["Snow"]},
]


def count_tags(summary, fields, id):
    hit_count = 0
    while fields["tags"]:  # consumes its own copy only
        hit_count += fields["tags"].pop() in summary
    return {"hits": hit_count, "row": int(id)}


def test_a_function_receives_fields_and_id_in_a_run():
    data = write_rows("data.jsonl", ROWS)
    run = sumbench.run(["lead", "first-k"], data=data, metric=count_tags, max_words=10, jobs=1)
    actual = [
        (float(row["hits"]), float(row["row"])) for row in read_csv(run.folder / "scores.csv")
    ]
    assert sorted(actual) == [(1, 7), (1, 7), (1, 8), (1, 8)]


def test_a_function_receives_each_rated_rows_own_fields():
    rows = [
        ROWS[0] | {"system": name, "prediction": "mill", "tags": ["mill"] * count, "quality": count}
        for count, name in enumerate("abc")
    ]
    assert sumbench.correlate(rows, "quality", metric=count_tags).scores["hits"].tolist() == [
        0,
        1,
        2,
    ]


def test_a_parameter_with_a_scalar_default_stays_an_option():
    def echo(summary, id=5, fields="title"):
        return id + len(fields)

    (metric,) = find_metrics([echo])
    assert score_summary(metric, "text") == {"echo": 10}


def test_a_label_renames_the_columns_and_keeps_the_scores():
    plain, labelled = map(start_metric, find_metrics(["content", "content:name=mine"]))
    expected = score_summary(plain, "The mill.", source="A mill and a flood.")
    actual = score_summary(labelled, "The mill.", source="A mill and a flood.")
    assert actual == {name.replace("content", "mine"): value for name, value in expected.items()}
    assert labelled.columns[0].optimized_by == ("coverage",)


class DoublingMetric(Metric):
    name = "base"
    score = None

    def finalize_values(self, values):
        return {"base_doubled": 2 * values["base"]}

    def count_failures(self, values):
        return values["errors"].sum()


def test_a_label_overrides_every_hook():
    hooks = {name for name, member in vars(Metric).items() if inspect.isfunction(member)}
    assert {name for name in hooks if not name.startswith("_")} <= set(vars(LabelledMetric))


def test_a_label_forwards_settings_and_hooks():
    labelled = LabelledMetric(metric := DoublingMetric(), "mine")
    labelled.timeout, labelled.uses_cache = 3.0, False
    assert (metric.timeout, metric.uses_cache) == (3.0, False)
    values = {"mine": np.array([2.0]), "mine_errors": np.array([1])}
    assert labelled.finalize_values(values) == {"mine_doubled": pytest.approx([4])}
    assert labelled.count_failures(values) == 1
