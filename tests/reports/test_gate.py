"""The gate: floors, ceilings and saved reports."""

import json
import re

import numpy as np
import pytest

from sumbench import SumbenchError, check, report
from sumbench.metrics.metric import Column
from sumbench.storage.schema import MetricRecord
from tests.helpers.stored_runs import (
    ERRORS,
    FORMAT_1_RUN,
    QUALITY,
    build_run,
)
from tests.helpers.support import run_cli, write_file

DENSITY = Column("density", better="neither")


def build_gated_run(
    columns=(QUALITY, ERRORS, DENSITY), name="my.py:f:k=1", directory="run", data="news", **changes
):
    measures = {"quality": [0.3, 0.5], "errors": -2.5, "density": 3, "seconds": 0.004}
    return build_run({name: measures | changes}, columns, directory=directory, data=data)


@pytest.mark.parametrize(
    ("column", "value"),
    [
        ("quality", 40),
        ("errors", -2.5),
        ("words", 100),
        ("ms", 4),
        ("seconds", 0.008),
        ("empty", 0),
    ],
)
def test_limits_apply_to_any_column_in_displayed_units(column, value):
    run = build_gated_run()

    def format_limit(change):
        return f"my.py:f:k=1:{column}={value + change}"

    assert check(run, floors=format_limit(0), ceilings=format_limit(0)) == []
    (violation,) = check(run, floors=format_limit(1e-3), ceilings=format_limit(1e-3))
    assert re.fullmatch(f"my.py:f:k=1: {column} is .*, under the floor of .*", violation)
    (violation,) = check(run, floors=format_limit(-1e-3), ceilings=format_limit(-1e-3))
    assert "over the ceiling" in violation


def test_missing_unknown_and_failed_values_fail():
    run = build_gated_run(name="a", quality=[np.nan] * 2, failed=[1, 0])
    assert check(run, floors=["a:quality=1", "b:words=1"], ceilings="a:tokens_in=9") == [
        "a: 1 failed examples",
        "b is missing from the run",
        "a: quality is not known",
        "a: tokens_in is not known",
    ]


@pytest.mark.parametrize(
    ("floors", "cause"),
    [
        ([], "nothing to check"),
        (["a:quality"], "SYSTEM:COLUMN=NUMBER"),
        (["a:quality=nan"], "SYSTEM:COLUMN=NUMBER"),
        (["a:qualty=4"], "did you mean 'quality'"),
        (["a:quality=0.4"], "write 40"),
    ],
)
def test_invalid_limit_is_rejected(floors, cause):
    with pytest.raises(SumbenchError, match=cause):
        check(build_gated_run(name="a"), floors=floors)


def test_limit_applies_to_all_budgets_or_named_one():
    run = build_run({"a@5 words": {"quality": [0.1, 0.1]}, "a@9 words": {"quality": 0.3}})
    assert [violation[:12] for violation in check(run, floors="a:quality=20")] == ["a at 5 words"]
    assert check(run, floors="a@9 words:quality=20") == []


@pytest.fixture
def saved():
    return write_file("saved.json", build_gated_run(directory="before").report.to_json())


@pytest.mark.parametrize(
    ("changes", "violation"),
    [
        ({"quality": [0.9, 0.9], "errors": -9, "density": 0, "seconds": 9, "words": 5}, None),
        ({"quality": [0.395, 0.395], "errors": -2}, None),
        ({"quality": [0.39, 0.39]}, "quality fell from 40.0000 to 39.0000"),
        ({"errors": -1.9}, "errors rose from -2.5000 to -1.9000"),
        ({"errors": np.nan}, "errors is missing from the run"),
        ({"name": "other"}, "my.py:f:k=1 is missing from the run"),
        ({"data": "bills"}, "signatures differ in data"),
        ({"columns": [QUALITY, DENSITY]}, "signatures differ in errors"),
        ({"columns": [QUALITY, ERRORS, DENSITY, Column("new")], "new": 1}, None),
    ],
)
def test_saved_report_is_compared_in_direction_of_each_column(saved, changes, violation):
    violations = check(build_gated_run(**changes), against=saved, tolerance=0.5)
    assert [violation in text for text in violations] == ([True] if violation else [])


def test_changed_metric_setting_fails():
    systems = {"a": {"quality": [0.3, 0.5]}}
    saved = write_file("saved.json", build_run(systems).report.to_json())
    metrics = [MetricRecord("quality", {"quality": "default", "limit": "9"}, [QUALITY])]
    assert "differ in limit" in check(build_run(systems, metrics=metrics), against=saved)[0]


def test_each_dataset_is_compared_with_its_saved_results():
    news, bills = (
        build_gated_run(),
        build_gated_run(data="bills", directory="bills", quality=[0.1, 0.1]),
    )
    saved = write_file("saved.json", report([news, bills], "json"))
    assert check([bills, news], against=saved) == []
    worse = build_gated_run(data="bills", directory="worse", quality=[0, 0])
    assert [violation[:6] for violation in check([news, worse], against=saved)] == ["bills:"]
    assert check(news, against=saved) == ["the data set bills is missing from the run"]


def test_format_1_report_gates_renamed_data():
    old = json.loads(
        (FORMAT_1_RUN / "report.json").read_text().replace("data:sample", "data:custom")
    )
    old["systems"][1]["scores"]["rougeL"]["f"] += 0.005
    write_file("saved.json", json.dumps(old))
    assert check(FORMAT_1_RUN, against="saved.json", tolerance=0.5, floors="qr:rouge1_r=43.5") == []
    process = run_cli(
        f"check {FORMAT_1_RUN} --against saved.json --tolerance 0.4 --max qr:words=69", 1
    )
    assert [line[:27] for line in process.stdout.splitlines()] == [
        "FAIL qr at 70 words: words ",
        "FAIL qr at 70 words: rougeL",
    ]


@pytest.mark.parametrize(
    ("old", "new"),
    [(None, ""), (None, "[]"), ('"mean": 0.4', '"mean": NaN'), ('"mean": 0.4', '"mean": "0.4"')],
)
def test_corrupt_saved_report_is_rejected(saved, old, new):
    write_file(saved, saved.read_text().replace(old, new) if old else new)
    with pytest.raises(SumbenchError, match=r"saved\.json is not a sumbench report"):
        check(build_gated_run(), against=saved)


@pytest.mark.parametrize("columns", [(), (DENSITY,)])
def test_comparison_without_directional_score_fails(columns):
    run = build_gated_run(columns)
    (violation,) = check(run, against=write_file("saved.json", run.report.to_json()))
    assert "compared nothing" in violation


def test_mean_over_fewer_examples_than_saved_fails(saved):
    (violation,) = check(build_gated_run(quality=[np.nan, 0.9]), against=saved)
    assert "quality has a value on 1 examples, and had one on 2" in violation


@pytest.mark.parametrize(
    ("measures", "column", "missing_count"),
    [
        ({"quality": [0.9, np.nan, np.nan]}, "quality", 2),
        ({"quality": [0.9, np.nan, np.nan], "empty_reference": 1}, "quality", 2),
        ({"quality": [0.9, np.nan, np.nan], "empty_reference": [0, 0, 1]}, "quality", 1),
        ({"quality": [0.9, 0.9, np.nan], "empty_reference": [0, 0, 1]}, "quality", 0),
        ({"quality": [0.9, 0.9, np.nan], "empty_source": [0, 0, 1]}, "quality", 0),
        ({"quality": 0.9, "quality_random": [0.1, 0.1, np.nan]}, "quality_margin", 1),
        ({"tokens_out": [5, 5, np.nan]}, "tokens_out", 1),
    ],
)
def test_limit_fails_if_mean_lacks_examples_that_have_inputs(measures, column, missing_count):
    violations = check(build_run({"a": measures}), floors=f"a:{column}=5")
    expected = [f"a: {column} has no value on {missing_count} of 3 examples"]
    assert [text.partition(";")[0] for text in violations] == (expected if missing_count else [])


def test_floor_on_example_count_replaces_full_coverage():
    run = build_run({"a": {"quality": [0.9, 0.9, np.nan]}})
    assert check(run, floors=["a:quality=5", "a:quality_examples=2"]) == []
    assert len(check(run, floors=["a:quality=5", "a:quality_examples=3"])) == 1


def test_metric_failure_fails():
    run = build_run({"a": {"quality": [0.9, 0.9]}}, metric_failures={"judge": 2})
    assert check(run, floors="a:quality=5") == ["the metric judge failed on 2 summaries"]


@pytest.mark.parametrize(("words", "violation_count"), [(50, 0), (49, 1)])
def test_collapse_in_length_fails_without_references(saved, words, violation_count):
    run = build_gated_run(quality=[0.9, 0.9], words=words, empty_reference=1)
    violations = check(run, against=saved)
    assert ["words fell from 100.0" in text for text in violations] == [True] * violation_count
