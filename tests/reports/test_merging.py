"""Reports on several runs."""

import pytest

from sumbench import SumbenchError, report
from sumbench.storage.schema import MetricRecord
from tests.helpers.stored_runs import (
    ERRORS,
    QUALITY,
    build_run,
    generate_quality,
    read_first_table,
    read_json_report,
)


def test_merged_runs_keep_baseline_and_all_metrics():
    one = build_run(
        {"lead": generate_quality(0.3, 0), "qr": generate_quality(0.4, 1)},
        directory="one",
        baseline="lead",
    )
    other = build_run(
        {"lead": generate_quality(0.3, 0) | {"errors": 2}},
        [QUALITY, ERRORS],
        directory="two",
        seed=1,
    )
    for options in ({}, {"baseline": "lead"}):
        merged = read_json_report([one, other], **options)
        assert merged["baseline"] == "one/lead"
        assert [s["name"] for s in merged["systems"]] == ["one/lead", "qr", "two/lead"]
        assert merged["systems"][2]["versus_baseline"]["quality"]["ties"] == 60
    assert "|seed:0+1|" in merged["signature"]
    assert read_first_table([one, other])["errors ↓"] == ["-", "-", "**2.000**"]


def test_runs_with_different_settings_are_not_merged():
    systems = {"a": generate_quality(0.3, 0)}
    one = build_run(systems, signature={"data": "custom@1", "source": "whole"}, directory="one")
    renamed = build_run(systems, signature={"data": "news@1"}, directory="renamed")
    assert len(read_json_report([one, renamed])["systems"]) == 2
    cut = build_run(systems, signature={"data": "news@1", "source": "cut"}, directory="cut")
    with pytest.raises(SumbenchError, match=r"one and cut .* source \(whole against cut\)"):
        report([one, renamed, cut])
    metrics = [MetricRecord("quality", {"quality": "strict"}, [QUALITY])]
    strict = build_run(systems, signature={"data": "news@1"}, metrics=metrics, directory="strict")
    with pytest.raises(SumbenchError, match=r"quality \(default against strict\)"):
        report([one, strict])


def test_run_without_sources_is_noted_as_possibly_same_data():
    precomputed = build_run(
        {"mine": generate_quality(0.3, 0)}, data="references", directory="precomputed"
    )
    run = build_run(
        {"lead": generate_quality(0.3, 0)}, signature={"data": "news@1", "source": "whole"}
    )
    assert "references: Scored without sources" in report([precomputed, run])
