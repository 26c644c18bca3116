"""Slices of the examples by a field."""

import numpy as np
import pytest

from sumbench import SumbenchError, report
from tests.helpers.stored_runs import (
    build_run,
    generate_values,
    read_json_report,
)


def list_slices(values):
    fields = [{"field": value} for value in values]
    run = build_run({"a": {"quality": generate_values(0.3, len(values))}}, fields=fields)
    return [
        (subset["value"], subset["examples"])
        for subset in read_json_report(run, by="field")["slices"]
    ]


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        (["b", "a", None, "b", ""], [("a", 1), ("b", 2), (None, 2)]),
        ([True, False, True], [("false", 1), ("true", 2)]),
        ([10, 9.5, 10], [("9.5", 1), ("10", 2)]),
        (range(12, 0, -1), [("1 to 3", 3), ("4 to 6", 3), ("7 to 9", 3), ("10 to 12", 3)]),
        (list(map(str, range(4, 12))), [(f"{n} to {n + 1}", 2) for n in (4, 6, 8, 10)]),
        ([2] * 12 + [3] * 4 + [4, 5, 6, 9], [("2", 12), ("3", 4), ("4 to 9", 4)]),
        (["1.1", "1.10", "007"], [("007", 1), ("1.1", 1), ("1.10", 1)]),
    ],
)
def test_every_example_is_in_exactly_one_slice(values, expected):
    assert list_slices(values) == expected


def test_slice_equals_run_on_its_examples():
    a, b, articles = generate_values(0.3), generate_values(0.302, seed=1), np.array([2, 3, 3] * 20)
    run = build_run(
        {"a": {"quality": a, "source_articles": articles}, "b": {"quality": b}}, baseline="a"
    )
    _, subset = read_json_report(run, by="articles")["slices"]
    subset_systems = {"a": {"quality": a[articles == 3]}, "b": {"quality": b[articles == 3]}}
    systems = read_json_report(build_run(subset_systems, baseline="a", directory="subset"))[
        "systems"
    ]
    assert subset == {"by": "articles", "value": "3", "examples": 40, "systems": systems}
    for format_name in ("table", "csv", "markdown", "latex", "html"):
        assert len(report(run, format_name, by="articles")) > len(report(run, format_name))


def test_invalid_slice_field_is_rejected():
    fields = [{"topic": "x", "url": f"u{n}"} for n in range(1001)]
    run = build_run({"a": {"quality": generate_values(0.3, 1001)}}, fields=fields)
    causes = {"topics": "did you mean 'topic'", "url": "1,001 values", "articles": "--data"}
    for by, cause in causes.items():
        with pytest.raises(SumbenchError, match=cause):
            report(run, by=by)
