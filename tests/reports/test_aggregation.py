"""Means, intervals and counts of known per-example values."""

import numpy as np
import pytest
import scipy.stats

from sumbench import check, report
from tests.helpers.stored_runs import (
    ERRORS,
    TEXT_FORMATS,
    build_run,
    generate_quality,
    generate_values,
    read_first_table,
    read_json_report,
)


def test_examples_without_reference_are_excluded_from_means_and_tests():
    first, second = generate_values(0.4, 30), generate_values(0.3, 30, seed=1)
    complete = build_run({"a": {"quality": first}, "b": {"quality": second}}, baseline="b")
    missing, flags = [np.nan] * 30, [1] * 30 + [0] * 30
    partial = build_run(
        {
            "a": {"quality": [*missing, *first], "empty_reference": flags},
            "b": {"quality": [*missing, *second], "empty_reference": flags},
        },
        baseline="b",
        directory="partial",
    )
    assert partial.report.systems[0].scores == complete.report.systems[0].scores
    assert partial.report.systems[0].versus_baseline == complete.report.systems[0].versus_baseline
    assert (partial.report.examples, partial.report.empty_references) == (60, 30)
    assert "without a reference, left out of the scores that need one: 30." in report(partial)


def test_missing_score_is_blank_and_partial_mean_is_noted():
    half = [np.nan] * 30 + [0.2] * 30
    run = build_run({"a": {}, "b": {"quality": half}, "c": generate_quality(0.3, 0)}, baseline="a")
    assert read_first_table(run)["Quality"] == ["-", "20.00", "**30.00**"]
    assert "Quality of b has a value on only 30 of 60 examples." in report(run)
    assert "Not tested where the baseline has no value: Quality." in report(run)


@pytest.mark.parametrize("format_name", TEXT_FORMATS)
def test_run_without_metrics_reports_length_and_time(format_name):
    run = build_run({"a": {"words": [10, 15], "seconds": 0.5}, "b": {}}, (), baseline="a")
    assert "12.5" in report(run, format_name)
    assert format_name in ("csv", "json") or "500.00" in report(run, format_name)


def test_single_valued_column_where_lower_is_better():
    systems = {"base": 5000, "fewer": -3000, "more": 9000}
    run = build_run(
        {
            name: {"errors": generate_values(n, deviation=100, seed=abs(n))}
            for name, n in systems.items()
        },
        [ERRORS],
        baseline="base",
    )
    fewer = read_json_report(run)["systems"][1]
    assert fewer["scores"]["errors"]["low"] < fewer["scores"]["errors"]["mean"] < -2999
    assert "f" not in fewer["scores"]["errors"]
    test = fewer["versus_baseline"]["errors"]
    assert (test["difference"], test["wins"], test["losses"]) == (pytest.approx(-8000), 60, 0)
    assert read_first_table(run)["errors ↓"] == ["5000", "**-3000** \\*", "9000 ▽"]
    assert read_first_table(run, sort="errors")["System"] == ["fewer", "base", "more"]


def test_margin_over_random_has_paired_interval():
    scores, random = (
        generate_values(0.4, 300, 0.1),
        generate_values(0.3, 300, 0.1) + generate_values(0, 300, 0.02, seed=1),
    )
    run = build_run({"a": {"quality": scores, "quality_random": random}})
    score = read_json_report(run)["systems"][0]["scores"]["quality"]
    expected = scipy.stats.bootstrap([scores - random], np.mean, method="percentile", rng=0)
    assert score["margin"] == pytest.approx(0.1)
    bounds = score["margin_low"], score["margin_high"]
    assert bounds == pytest.approx(expected.confidence_interval, abs=3e-4)


def test_generative_system_reports_tokens_latency_and_status_counts():
    measures = {
        "quality": 0.3,
        "words": [0, 0, 90, 120, 130],
        "seconds": [1, 2, 3, 4, 10],
        "tokens_in": 1000,
        "tokens_out": [0, np.nan, 100, 150, 200],
        "over_budget": [0, 0, 0, 1, 1],
        "refused": [0, 1, 0, 0, 0],
        "reply_cut": [0, 0, 0, 0, 1],
    }
    run = build_run({"llm": measures, "lead": {"quality": 0.2}})
    llm = run.report.systems[0]
    assert (llm.tokens_in, llm.tokens_out, llm.latency_median, llm.seconds) == (5000, 450, 3, 20)
    assert read_first_table(run)["Over budget"] == ["40%", "-"]
    assert read_first_table(run)["Total tokens in"] == ["5,000", "-"]
    assert "llm: empty summaries 1, refused 1, truncated responses 1." in report(run)


def test_cost_cache_count_and_served_models_are_reported():
    measures = {"quality": 0.3, "cost": [1e-4, 3e-4, 2e-4, 2e-4], "cached": [1, 1, 1, 0]}
    run = build_run(
        {"llm": measures, "lead": {"quality": 0.2}},
        system_fields={"llm": {"served_models": ["small-1", "small-2"]}},
    )
    llm, lead = read_json_report(run)["systems"]
    assert (llm["cost"], llm["cached"]) == (pytest.approx(2e-4), 3)
    assert llm["served_models"] == ["small-1", "small-2"]
    assert lead.keys().isdisjoint({"cost", "cached", "served_models"})
    assert read_first_table(run)["Cost"] == ["0.0002000", "-"]
    assert "llm: 3 of 4 responses came from the cache." in report(run)
    assert "llm: served by small-1, small-2, so this row mixes models." in report(run)
    assert check(run, ceilings="llm:cost=0.00021") == [] != check(run, ceilings="llm:cost=0.00019")
