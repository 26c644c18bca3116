"""Run directories of every released format. The fixtures are never regenerated.

Commit 0828af8 wrote those of format 1, and commit 3e7381b those of format 2.
"""

import json

import pytest

from sumbench import load_run, report, score
from sumbench.storage.schema import Failure
from tests.helpers.support import ROOT, build_sample_rows, read_csv, read_rows, write_file

FIXTURES = ROOT / "tests/fixtures"
NAMES = ["run-format-1", "score-format-1", "run-format-2", "score-format-2", "sample-format-2"]


def assert_contains(actual, expected):
    """Assert that `actual` has every value of the JSON `expected`. It may have more keys."""
    if isinstance(expected, dict):
        for key, value in expected.items():
            assert_contains(actual[key], value)
    elif isinstance(expected, list):
        for actual_item, expected_item in zip(actual, expected, strict=True):
            assert_contains(actual_item, expected_item)
    else:
        assert actual == pytest.approx(expected)


@pytest.mark.parametrize("name", NAMES)
def test_released_directory_opens_with_the_same_numbers(name):
    expected = json.loads((FIXTURES / name / "report.json").read_text())
    actual = json.loads(report(FIXTURES / name, "json"))
    for key in ("signature", "examples", "baseline", "data", "settings", "columns"):
        assert actual[key] == expected[key]
    tables = [[each, *each["other_protocols"]] for each in (actual, expected)]
    for actual_table, expected_table in zip(*tables, strict=True):
        for rows in zip(actual_table["systems"], expected_table["systems"], strict=True):
            for key in ("name", "budget", "words", "positions", "seconds", "failed", "scores"):
                assert_contains(rows[0][key], rows[1][key])
    outputs = [output for case in load_run(FIXTURES / name).cases() for output in case.outputs]
    expected_rows = read_rows(FIXTURES / name / "summaries.jsonl")
    assert [output.sentences for output in outputs] == [row["sentences"] for row in expected_rows]
    assert expected["systems"][0]["name"] in report(FIXTURES / name, "html")


@pytest.mark.parametrize("name", NAMES)
def test_released_directory_rescores_to_the_same_values(name):
    rescored = score(FIXTURES / name, jobs=1).folder
    assert read_csv(rescored / "scores.csv") == read_csv(FIXTURES / name / "scores.csv")


@pytest.mark.parametrize("name", ["run-format-1", "run-format-2", "sample-format-2"])
def test_released_directory_loads_its_sources(name):
    write_file("m.py", "def article_count(summary, articles): return len(articles)")
    measures = score(FIXTURES / name, metric="m.py:article_count", jobs=1).measures()
    rows = build_sample_rows(len(measures.values))
    expected = (
        [2, 1, 1] if name == "run-format-2" else [r["document"].count("|||||") + 1 for r in rows]
    )
    assert measures["article_count"][:, 0].tolist() == expected


def test_first_failure_is_found_in_a_format_2_directory():
    stored = load_run(FIXTURES / "run-format-2").stored
    assert stored.find_first_failure(0) is None
    assert stored.find_first_failure(1) == Failure("b", "ValueError: too cold")
