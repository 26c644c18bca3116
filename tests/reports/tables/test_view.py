"""The rows and columns that a report shows, by default and under the view options."""

import csv

import numpy as np
import pandas as pd
import pytest
import scipy.stats

from sumbench import SumbenchError, report
from sumbench.storage.schema import MetricRecord
from tests.helpers.stored_runs import (
    ERRORS,
    QUALITY,
    TEXT_FORMATS,
    build_run,
    build_runs_on_two_datasets,
    build_sweep,
    generate_quality,
    generate_values,
    read_first_table,
    read_json_report,
)


def test_title_names_scaled_scores():
    columns = [QUALITY, ERRORS]
    metrics = [MetricRecord("both", {}, columns)]
    run = build_run({"a": {"quality": [0.1, 0.2], "errors": 1}}, columns, metrics=metrics)
    assert report(run).startswith("Quality x 100; errors on 2 examples of news")


def test_columns_and_sort_options():
    sweep = build_sweep()
    header = report(sweep, columns="quality, Words").split("\n")[1]
    assert header.split() == ["System", "Budget", "Quality", "Words"]
    keys = report(sweep, "csv", columns=["ms", "quality"]).partition("\n")[0].split(",")
    assert keys[:7] == ["system", "budget", "examples", "data", "seconds", "quality", "quality_low"]
    assert {"quality_vs_p_holm", "signature", "words"} - set(keys) == {"words"}
    means = [
        s["scores"]["quality"]["mean"] for s in read_json_report(sweep, sort="quality")["systems"]
    ]
    assert means == pytest.approx([0.5, 0.4, 0.3, 0.25, 0.2])
    for option in ("columns", "sort"):
        with pytest.raises(SumbenchError, match=f"--{option} 'qualty': did you mean 'quality'"):
            report(sweep, **{option: "qualty"})


def test_datasets_are_side_by_side_with_mean_rank():
    runs = build_runs_on_two_datasets()
    document = read_json_report(runs)
    assert document["datasets"] == [read_json_report(run) for run in runs]
    expected = (scipy.stats.rankdata([-0.1, -0.3, -0.2]) + scipy.stats.rankdata([-5, -5, -6])) / 2
    assert [s["mean_rank"] for s in document["mean_ranks"]] == [*expected, None, None]
    assert read_first_table(runs)["bills Quality"] == [
        "50.00",
        "50.00",
        "**60.00**",
        "90.00",
        "-",
    ]
    assert read_first_table(runs, sort="rank")["System"][:3] == ["c", "b", "a"]
    rows = list(csv.DictReader(report(runs, "csv").splitlines()))
    assert [(r["data"], r["mean_rank"]) for r in rows if r["system"] == "c"] == [
        ("news", "1.5"),
        ("bills", "1.5"),
    ]


def test_dataset_without_baseline_is_noted():
    runs = build_runs_on_two_datasets()
    assert "bills: Not tested, because the baseline" in report(runs, baseline="only")


def test_rows_load_into_pandas():
    run = build_run(
        {"a": {"quality": [0.1, np.nan, 0.3]}, "b": {"quality": 0.5}},
        fields=[{"topic": "x", "words": "many"}, {"topic": "y"}, {}],
    )
    scores, table = pd.DataFrame(run.scores()), pd.DataFrame(run.table())
    assert list(scores["id"]) == ["e0", "e0", "e1", "e1", "e2", "e2"]
    assert scores.groupby("topic")["words"].sum().to_dict() == {"x": 200, "y": 200}
    assert list(scores.groupby("system")["quality"].mean()) == pytest.approx([0.2, 0.5])
    assert list(table["quality"]) == pytest.approx([0.2, 0.5])


def test_position_columns_are_default_only_if_all_systems_are_extractive():
    positions = {f"picks_in_fifth_{number}": 1 for number in range(1, 6)}
    extractive = {"quality": [0.1, 0.2], "articles": 2} | positions

    def get_headings(**systems):
        run = build_run({f"{name}@9 words": measures for name, measures in systems.items()})
        return read_first_table(run).keys() & {"Articles", "Depth"}

    assert get_headings(lead=extractive) == {"Articles", "Depth"}
    assert get_headings(lead=extractive | {"articles": 1}) == {"Depth"}
    assert get_headings(lead=extractive, llm=extractive | {"over_budget": 0}) == set()


def test_systems_option_selects_rows_and_corrects_over_them():
    systems = {"lead": {"quality": 0.3}, "m:a=1,b=2": {"quality": generate_values(0.303)}}
    systems |= {f"other{seed}": generate_quality(0.3, seed) for seed in range(9)}
    run = build_run(systems, baseline="lead")
    assert "correction over 10 systems." in report(run, "latex")
    assert run.report.systems[1].versus_baseline["quality"].verdict is None
    for names in ("other3,m:a=1,b=2, lead", ["other3", "m:a=1,b=2"]):
        rows = read_json_report(run, systems=names)["systems"]
        assert [row["name"] for row in rows] == ["other3", "m:a=1,b=2", "lead"][: len(rows)]
        assert len(rows) == (3 if isinstance(names, str) else 2)
        test = rows[1]["versus_baseline"]["quality"]
        assert (test["p_holm"], test["verdict"]) == (pytest.approx(2 * test["p"]), "better")
        assert "correction over 2 systems." in report(run, "latex", systems=names)
    with pytest.raises(SumbenchError, match="--systems 'led': did you mean 'lead'"):
        report(run, systems="other3,led")


@pytest.mark.parametrize("format_name", TEXT_FORMATS)
def test_systems_option_selects_one_budget_and_drops_datasets_without_a_row(format_name):
    assert "100 words" not in report(build_sweep(), format_name, systems="qr@50 words,file")
    assert "bills" not in report(build_runs_on_two_datasets(), format_name, systems="only")


def test_score_with_margin_over_random_comes_first():
    systems = {"a": generate_quality(0.3, 0, random_score=0.2) | {"errors": 1}}
    headings = list(read_first_table(build_run(systems, [ERRORS, QUALITY])))
    assert headings == ["System", "Words", "Quality", "errors ↓", "vs random"]
