import json
from pathlib import Path

import pytest

from benchmarks.peers.notebook import run_cells, write_release
from sumbench import Preparation, download, load_run, summarize
from tests.helpers.support import ROOT, build_cluster, read_csv, read_rows, run_cli, write_file

pytestmark = pytest.mark.usefixtures("punkt")


def test_first_example(shared):
    directory = shared / "data/multi-news"
    expected = json.loads((directory / "notebook-first-example.json").read_text())
    source = (directory / "val.txt.src").read_text()
    flags = {"splitter": "punkt", "article_order": "shortest-first"}
    assert build_cluster(source, **flags).sentences == expected["punkt_sentences"]
    summary = summarize(source, "leverage", keep_repeats=True, preparation=Preparation(**flags))
    assert " ".join(summary.sentences) == expected["summary"]
    ranked = sorted(zip(summary.scores, summary.indices, strict=True), reverse=True)
    assert [index for _, index in ranked] == expected["picks_in_order"]


def test_config_accepts_other_files(shared):
    files = shared / "data/multi-news/val.txt"
    run_cli(f"run --config {ROOT}/configs/notebook.toml --data {files}.src --ref {files}.tgt")
    assert load_run().report.systems[0].words == 554


def test_config_runs_on_the_cleaned_release(shared):
    files = [{"name": name, "rows": 306} for name in ("val.src.cleaned", "val.tgt")]
    write_file("manifest.json", json.dumps({"cleaned": {"val": files}}))
    download(origin=shared / "data/multi-news")
    assert "data:multi-news/cleaned/val@" in run_cli("run --config notebook --limit 20").stdout
    assert [system.name for system in load_run().report.systems] == ["leverage"]


def test_config_reproduces_the_notebook_cells(shared, clusters):
    rows = [{key: row[key].lower() for key in ("document", "summary")} for row in clusters[:60]]
    write_release(rows, Path())
    notebook = run_cells(shared / "seeds/notebook.ipynb")
    files = [{"name": f"val.txt.{end}", "url": "", "lines": 60} for end in ("src", "tgt")]
    write_file("manifest.json", json.dumps({"preprocessed": {"val": files}}))
    run_cli("download --release preprocessed --from .")
    run_cli("run --config notebook --release preprocessed --out run")

    report, notebook_summaries = load_run("run").report, notebook["summaries_pred"]
    assert 0 < len(report.skipped_ids) == 60 - len(notebook_summaries)
    summaries = [" ".join(row["sentences"]) for row in read_rows("run/summaries.jsonl")]
    # Where two sentences have equal scores, the notebook's rounding decides.
    matching = [
        index for index, summary in enumerate(summaries) if summary == notebook_summaries[index]
    ]
    assert len(matching) >= 0.9 * len(notebook_summaries)
    scores = read_csv("run/scores.csv")
    for index in matching:
        expected = notebook["rouge"].get_scores(
            notebook_summaries[index], notebook["summaries_test"][index]
        )[0]
        for n in "12":
            actual = {part: float(scores[index][f"rouge{n}_{part}"]) for part in "prf"}
            assert actual == pytest.approx(expected[f"rouge-{n}"], abs=1e-9)
    assert report.systems[0].scores["rouge1"].f == pytest.approx(
        notebook["scores"]["rouge-1"]["f"], abs=1e-3
    )
