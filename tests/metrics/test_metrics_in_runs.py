"""Every built-in metric through `run`, `score`, `check`, the reports, and a kill."""

import json
import os
import signal
from pathlib import Path

import pytest
import sacrebleu

import sumbench
from sumbench.settings import FORMATS
from tests.helpers.support import (
    build_sample_rows,
    read_csv,
    read_rows,
    require_tool,
    run_cli,
    start_cli,
    wait_until,
    write_rows,
)

LIGHT_METRICS = ["chrf", "bleu", "meteor", "copying", "orphans"]
MODEL_METRICS = [
    "bertscore:model=distilbert/distilbert-base-uncased,layer=2",
    "faithfulness:model=cross-encoder/nli-deberta-v3-xsmall",
]


def assert_reported(run, labels):
    """Each column has an interval, a test and a cell in every format, and `check` accepts it."""
    report = json.loads(sumbench.report(run, "json"))
    system = report["systems"][1]
    for column in labels:
        score = system["scores"][column]
        assert score["low"] <= score.get("f", score.get("mean")) <= score["high"]
        assert 0 < system["versus_baseline"][column]["p"] <= 1
    for format_name in FORMATS:
        text = sumbench.report(run, format_name)
        assert all(
            name in text for name in (labels if format_name in ("csv", "json") else labels.values())
        )
    column = next(iter(labels))
    assert sumbench.check(run.folder, floors=[f"{system['name']}:{column}=1"]) == []
    assert sumbench.check(run.folder, floors=[f"{system['name']}:{column}=100"]) != []
    return report


def test_light_metrics_in_a_run_and_added_later():
    from sumbench.metrics.parts.wordnet import read_wordnet_version

    try:
        read_wordnet_version()
    except sumbench.SumbenchError:
        require_tool(False, "WordNet")
    rows = build_sample_rows(8)
    options = {"data": write_rows("news.jsonl", rows), "baseline": "lead", "jobs": 1}
    run = sumbench.run(["lead", "qr"], metric=LIGHT_METRICS, **options)
    labels = {"chrf": "chrF", "bleu": "BLEU", "meteor": "METEOR", "novel2": "Novel 2"}
    report = assert_reported(run, labels | {"density": "Density", "orphans": "Orphans"})
    assert "chrf:sacrebleu-" in report["signature"]
    lead = report["systems"][0]["scores"]
    assert [lead[name]["mean"] for name in ("novel1", "copied")] == [0, 1]

    scores = read_csv(run.folder / "scores.csv")
    summary = " ".join(read_rows(run.folder / "summaries.jsonl")[0]["sentences"])
    expected = sacrebleu.sentence_chrf(summary, [rows[0]["summary"]]).score / 100
    assert float(scores[0]["chrf"]) == pytest.approx(expected)
    rescored = sumbench.score(
        sumbench.run(["lead", "qr"], **options).folder, metric=LIGHT_METRICS, jobs=1
    )
    assert read_csv(rescored.folder / "scores.csv") == scores


@pytest.mark.models
def test_model_metrics_resume_after_a_kill_with_the_same_values():
    rows = build_sample_rows(10)
    write_rows("news.jsonl", rows)
    for name, word_count in (("short", 8), ("long", 20)):
        texts = (" ".join(row["summary"].split()[:word_count]) for row in rows)
        Path(f"{name}.txt").write_text("".join(f"{text}\n" for text in texts))
    options = {"data": "news.jsonl", "metric": MODEL_METRICS, "baseline": "short", "jobs": 1}
    complete = sumbench.score(["short.txt", "long.txt"], out="complete", **options)
    report = assert_reported(complete, {"bertscore": "BERTScore", "faithfulness": "Faithful"})
    assert "nli-deberta-v3-xsmall@" in report["signature"]
    details = Path("complete/details-faithfulness.jsonl")
    assert '"evidence"' in details.read_text()

    command = "score short.txt long.txt --data news.jsonl --baseline short --jobs 1 --out killed"
    command += "".join(f" --metric {spec}" for spec in MODEL_METRICS)
    process = start_cli(command)
    partial = Path("killed") / details.relative_to("complete")
    wait_until(lambda: process.poll() is not None or (partial.exists() and partial.stat().st_size))
    os.killpg(process.pid, signal.SIGKILL)
    process.communicate()
    assert not Path("killed/report.json").exists()
    run_cli(command)
    assert partial.read_bytes() == details.read_bytes()
    assert read_csv("killed/scores.csv") == read_csv("complete/scores.csv")
