"""Paired tests against the baseline, their marks and the length check."""

import csv
import re

import numpy as np
import pytest

from sumbench import SumbenchError, check, report
from sumbench.metrics.metric import Column
from sumbench.storage.schema import Failure
from tests.helpers.stored_runs import (
    QUALITY,
    build_run,
    build_sweep,
    generate_quality,
    generate_values,
    read_first_table,
    read_json_report,
)


def test_descriptive_column_is_marked_only_on_request():
    systems = {"a": {"tiny": generate_values(2e-9, deviation=1e-11)}, "b": {"tiny": 1e-9}}
    run = build_run(systems, [Column("tiny", better="neither")], baseline="b")
    assert read_first_table(run)["tiny"] == ["2.000e-09", "1.000e-09"]
    assert "differs" not in report(run)
    assert read_first_table(run, columns="tiny")["tiny"] == ["2.000e-09 ≠", "1.000e-09"]
    assert "differs" in report(run, columns="tiny")


def test_identical_systems_tie_and_oracle_is_never_bold():
    run = build_run(
        {
            "a": generate_quality(0.3, 0),
            "b": generate_quality(0.3, 0),
            "oracle": generate_quality(0.6, 1),
        },
        baseline="a",
    )
    test = run.report.systems[1].versus_baseline["quality"]
    assert (test.p, test.p_holm, test.ties, test.low, test.high) == (1, 1, 60, 0, 0)
    assert read_first_table(run)["Quality"] == ["**30.00**", "**30.00**", "60.00 \\*"]


@pytest.mark.parametrize(
    ("words", "random_score", "length_check", "cell"),
    [
        (109, 0.38, None, "**40.00** \\*"),
        (112, 0.30, "confirmed", "**40.00** \\*"),
        (150, 0.38, "unconfirmed", "40.00 †"),
        (150, 0.45, "unconfirmed", "40.00 †"),  # the margin is significantly worse
        (150, np.nan, "no source", "40.00 †"),
    ],
)
def test_win_requires_confirmation_if_lengths_differ(words, random_score, length_check, cell):
    systems = {
        "base": generate_quality(0.3, 0, 100, 0.28),
        "long": generate_quality(0.4, 1, words, random_score),
    }
    run = build_run(systems, baseline="base")
    assert read_first_table(run)["Quality"] == ["30.00", cell]
    test = read_json_report(run)["systems"][1]["versus_baseline"]["quality"]
    assert test["length_check"] == length_check
    assert test["p_holm"] < 0.001
    row = list(csv.DictReader(report(run, "csv").splitlines()))[1]
    assert row["quality_vs_verdict"] == ("length" if "†" in cell else "better")
    if length_check in ("confirmed", "unconfirmed"):
        assert test["margin_test"]["difference"] == pytest.approx(0.38 - random_score)
        assert float(row["quality_vs_margin_p_holm"]) == test["margin_test"]["p_holm"]
    marks = {"table": "40.00†", "html": "†", "latex": r"40.00$^{\dagger}"}
    for format_name, mark in marks.items():
        assert (mark in report(run, format_name)) == ("†" in cell)


@pytest.mark.parametrize(("random_score", "cell"), [(0.28, "30.00 ‡"), (0.38, "30.00 ▽")])
def test_loss_of_shorter_system_is_checked_for_length(random_score, cell):
    systems = {
        "short": generate_quality(0.3, 0, 100, random_score),
        "long": generate_quality(0.4, 1, 150, 0.38),
    }
    assert read_first_table(build_run(systems, baseline="long"))["Quality"][0] == cell


def test_matched_budget_is_tested_against_its_target_with_length_check():
    systems = {
        "llm@20 words": generate_quality(0.32, 0, 100, 0.30),
        "llm@40 words": generate_quality(0.40, 1, 103, 0.30),
        "lead@as long as llm at 20 words": generate_quality(0.30, 2, 97, 0.28),
        "lead@as long as llm at 40 words": generate_quality(0.31, 3, 100, 0.29),
    }
    run = build_run(systems, baseline="lead")
    assert run.report.systems[0].baseline_budget == "as long as llm at 20 words"
    assert read_first_table(run)["Quality"] == ["32.00 †", "**40.00** \\*", "30.00", "31.00"]
    assert "by nearest length" not in report(run)


@pytest.mark.parametrize("baseline", [None, "long"])
def test_lead_by_length_is_not_bold(baseline):
    systems = {
        "short": generate_quality(0.3, 0, 100, 0.25),
        "long": generate_quality(0.4, 1, 150, 0.39),
    }
    assert read_first_table(build_run(systems, baseline=baseline))["Quality"][1] == "40.00"


def test_length_check_is_skipped_for_metric_without_margin():
    run = build_run(
        {"base": generate_quality(0.3, 0), "long": generate_quality(0.4, 1, 200)}, baseline="base"
    )
    assert read_first_table(run)["Quality"][1] == "**40.00** \\*"


def test_sweep_rows_are_tested_against_baseline_of_same_budget():
    sweep = build_sweep()
    _, _, *tested = sweep.report.systems
    assert [s.baseline_budget for s in tested] == ["50 words", "100 words", "50 words"]
    differences = [s.versus_baseline["quality"].difference for s in tested]
    assert differences == pytest.approx([0.05, 0.2, 0.2])
    assert ["**" in cell for cell in read_first_table(sweep)["Quality"]] == [0, 0, 0, 1, 1]
    assert "file against 50 words" in report(sweep, "latex")


def test_baseline_can_be_one_row_of_sweep():
    sweep = build_sweep()
    systems = read_json_report(sweep, baseline="lead@100 words")["systems"]
    assert [s["baseline_budget"] for s in systems] == ["100 words", None, *["100 words"] * 3]
    with pytest.raises(SumbenchError, match="did you mean 'lead'"):
        report(sweep, baseline="led")


def test_verdict_explains_interval_that_disagrees_with_test():
    small_run = build_run({"a": {"quality": [0.1] * 4}, "b": {"quality": 0.2}}, baseline="a")
    assert "too few differences for a test" in report(small_run)
    systems = {"a": {"quality": 0.3}, "b": {"quality": generate_values(0.303)}}
    systems |= {f"c{n}": generate_quality(0.3, n) for n in range(9)}
    large_run = build_run(systems, baseline="a", directory="large_run")
    test = large_run.report.systems[1].versus_baseline["quality"]
    assert (test.low > 0, test.p < 0.05, test.verdict) == (True, True, None)
    assert "not significant after Holm's correction" in report(large_run)


@pytest.mark.parametrize("baseline", ["lead", "llm"])
def test_comparison_with_failed_examples_has_no_mark_and_names_first_cause(baseline):
    failed = np.arange(60) >= 30
    outage = {"quality": np.where(failed, 0, generate_values(0.4)), "failed": failed, "words": 50}
    run = build_run(
        {"lead": generate_quality(0.4, 1), "llm": outage},
        baseline=baseline,
        system_fields={"llm": {"first_failure": Failure("e30", "HTTP 503")}},
    )
    (tested,) = (row for row in read_json_report(run)["systems"] if row["versus_baseline"])
    assert tested["versus_baseline"]["quality"]["p_holm"] < 0.001
    assert tested["versus_baseline"]["quality"]["verdict"] is None
    for format_name in ("table", "markdown", "latex", "html"):
        text = report(run, format_name)
        assert "llm: 30 failed, first on example e30: HTTP 503" in text
        assert not re.search("[▽†‡]|nabla|dagger|better than the baseline", text)
    assert "HTTP 503" in check(run, floors="llm:words=1")[0]


def test_method_that_optimizes_a_column_is_marked_and_not_ranked_in_it():
    content = Column("content", scale=100, optimized_by=("coverage",))
    systems = {"mine": {"content": [0.9, 0.9], "quality": 0.5}, "b": {"content": 0.4, "quality": 0}}
    run = build_run(systems, [content, QUALITY], system_fields={"mine": {"method": "coverage"}})
    assert read_first_table(run)["content"] == ["90.00 §", "**40.00**"]
    assert read_first_table(run)["Quality"] == ["**50.00**", "0.00"]
    assert "§ optimizes the estimate" in report(run)
