"""The stored form of a report."""

import json

import pytest

from sumbench.reports.schema import encode_results, read_results
from tests.helpers.stored_runs import (
    FORMAT_1_RUN,
    build_sweep,
    read_json_report,
)
from tests.helpers.support import write_file


def test_report_round_trips_through_json():
    sweep = build_sweep()
    (results,) = read_results(write_file("report.json", sweep.report.to_json()))
    assert vars(results) == vars(sweep.report)


def assert_contains(actual, expected):
    if isinstance(expected, dict):
        for key in expected.keys() - {"format"}:
            assert_contains(actual[key], expected[key])
    elif isinstance(expected, list):
        for pair in zip(actual, expected, strict=True):
            assert_contains(*pair)
    else:
        assert actual == (
            pytest.approx(expected, abs=1e-12) if isinstance(expected, float) else expected
        )


def test_format_1_report_keeps_all_values():
    expected = json.loads((FORMAT_1_RUN / "report.json").read_text())
    assert_contains(read_json_report(FORMAT_1_RUN), expected)
    assert_contains(encode_results(read_results(FORMAT_1_RUN / "report.json")[0]), expected)
