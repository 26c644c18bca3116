"""Reports and gates on runs made by the pipeline."""

import json
from pathlib import Path

import pandas as pd
import pytest

from sumbench import Preparation, Scoring, SumbenchError, check, load_run, report, run, score
from tests.helpers.chat_server import ChatServer, build_completion, echo_last_words
from tests.helpers.stored_runs import decompress_page, read_first_table
from tests.helpers.support import ROOT, build_sample_rows, run_cli, write_rows


def test_length_explains_the_wins_of_long_summaries_on_real_clusters(clusters):
    data = write_rows("news.jsonl", clusters)
    result = run(["lead", "qr", "oracle"], data=data, max_sentences=6, baseline="lead", jobs=1)
    lead, qr, oracle = result.report.systems
    assert qr.words > 1.5 * lead.words
    assert qr.versus_baseline["rouge1"].difference > 0.05
    assert [s.versus_baseline["rouge1"].verdict for s in (qr, oracle)] == ["length", "better"]


def test_length_check_of_output_file_requires_sources():
    rows = build_sample_rows()
    data = write_rows("news.jsonl", rows)
    for name, words in (("long", 60), ("short", 20)):
        texts = [{"id": r["id"], "output": " ".join(r["summary"].split()[:words])} for r in rows]
        write_rows(f"{name}.jsonl", texts)

    def get_length_check(**references):
        result = score(["long.jsonl", "short.jsonl"], baseline="short", jobs=1, **references)
        return result.report.systems[0].versus_baseline["rouge1"].length_check

    assert (get_length_check(ref=data), get_length_check(data=data)) == ("no source", "confirmed")


def test_slices_agree_with_a_group_by_in_pandas():
    rows = [row | {"topic": "abc"[n % 3]} for n, row in enumerate(build_sample_rows())]
    rows[0]["summary"] = ""
    result = run(["lead", "qr"], data=write_rows("news.jsonl", rows), jobs=1)
    scores = pd.DataFrame(load_run(result.folder).scores())
    expected = scores.groupby(["topic", "system"])["rouge2_f"].agg(["mean", "count"])
    actual = {
        (subset["value"], system["name"]): system["scores"]["rouge2"]
        for subset in json.loads(report(result.folder, "json", by="topic"))["slices"]
        for system in subset["systems"]
    }
    assert [actual[key]["f"] for key in expected.index] == pytest.approx(list(expected["mean"]))
    assert [actual[key]["examples"] for key in expected.index] == [6, 6, 7, 7, 6, 6]


def test_multi_dataset_run_is_reported_and_gated_by_its_directory():
    data = [write_rows("news.jsonl", build_sample_rows(5)), "sample"]
    run(["lead", "qr"], data=data, max_words=50, out="both", jobs=1)
    actual = json.loads(report("both", "json"))
    assert [(r["data"]["name"], r["examples"]) for r in actual["datasets"]] == [
        ("news", 5),
        ("sample", 20),
    ]
    assert check("both", against="both") == []
    assert [violation.split(":")[0] for violation in check("both", ceilings="qr:words=9")] == [
        "news",
        "sample",
    ]


@pytest.mark.parametrize(
    ("change", "named"),
    [
        ({"preparation": Preparation(truncate_source=50)}, "source"),
        ({"scoring": Scoring("google")}, "rouge"),
        ({"scoring": Scoring(stem=False)}, "stem"),
        ({"scoring": Scoring(word_limit=30)}, "word-limit"),
    ],
)
def test_runs_with_different_settings_are_rejected_by_report_and_check(change, named):
    default, other = (run("lead", data="sample", jobs=1, **options) for options in ({}, change))
    with pytest.raises(SumbenchError, match=f"differ in {named} "):
        report([default, other])
    for one, saved in ((default, other), (other, default)):
        assert f"differ in {named} " in check(one, against=saved, tolerance=100)[0]


def test_a_report_of_format_1_gates_a_new_run_with_more_metrics():
    options = {"data": "sample", "limit": 2, "max_words": 70, "jobs": 1}
    result = run(["lead", "qr", "random"], metric="copying", scoring=Scoring("all"), **options)
    assert check(result, against=ROOT / "tests/fixtures/run-format-1/report.json") == []


def test_the_smoke_gate_passes_and_can_fail():
    config = f"--config {ROOT}/configs/smoke.toml"
    run_cli(f"run {config} --out good")
    assert run_cli(f"check good {config}").stdout == "passed\n"
    run_cli(f"run {config} --max-sentences 1 --out bad")
    assert "FAIL qr at 1 sentences: rouge1" in run_cli(f"check bad {config}", 1).stdout


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--sort rogue1", "did you mean 'rouge1'"),
        ("--columns words,chrf", "--columns 'chrf'"),
        ("--by topics", "did you mean 'topic'"),
    ],
)
def test_invalid_view_option_is_rejected_before_any_work(flags, cause):
    write_rows("news.jsonl", [row | {"topic": "a"} for row in build_sample_rows(2)])
    assert cause in run_cli(f"run --data news.jsonl --algo lead --out run {flags}", 2).stderr
    assert not Path("run").exists()


def test_valid_view_options_pass_validation():
    write_rows("news.jsonl", [row | {"topic": "a"} for row in build_sample_rows(2)])
    flags = "--by topic --by articles --columns 'R-2,vs random,rouge1_r,ms' --sort rouge2_margin"
    assert "by topic" in run_cli(f"run --data news.jsonl --algo lead --jobs 1 {flags}").stdout


def test_reference_free_run_reports_content_cost_and_judges():
    def respond(request):
        if request.body["model"] == "writer":
            return 200, echo_last_words(request)[1] | {"model": "writer-0613"}
        return build_completion('{"reason": "It omits the date.", "score": 4, "winner": "A"}')

    rows = [
        {"document": row["document"], "facts": ["Penguins govern the town."]}
        for row in build_sample_rows(4)
    ]
    with ChatServer(respond) as server:
        options = {
            "algo": [
                "lead",
                "coverage",
                f"openai:model=writer,url={server.url},price=2/10,name=llm",
            ],
            "data": write_rows("tickets.jsonl", rows),
            "metric": [
                "content",
                "keyfacts:field=facts",
                f"judge:model=judge,url={server.url},criterion=relevance",
                f"preference:model=judge,url={server.url}",
            ],
        }
        run(**options, max_words=40, baseline="lead", jobs=1)
        result = run(**options, max_words=40, baseline="lead", jobs=1)
    table, text = read_first_table(result), report(result)
    assert table["Cost"] == ["-", "-", f"{(11 * 2 + 7 * 10) / 1e6:.8f}"]
    assert ["§" in cell for cell in table["Content"]] == [False, True, False]
    assert table.keys() >= {"vs random", "Win rate", "LC win rate", "Order disagreement"}
    assert table.keys().isdisjoint({"Depth", "Articles"})
    assert result.report.systems[2].versus_baseline["content"].length_check is not None
    assert "4 of 4 responses came from the cache" in text
    assert "served by writer-0613" in text
    page = decompress_page(report(result, "html"))
    for expected in ("Missed content", "Penguins govern", "It omits the date.", "Order 2"):
        assert expected in page
