"""Finished run directories: their checksums and their sources."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

from sumbench import SumbenchError, load_run, report, run, score
from tests.helpers.support import build_sample_rows, write_file, write_rows

SOURCE_METRIC = """
def source_share(summary, articles):
    return len(summary) / sum(map(len, articles))
"""


@pytest.mark.parametrize(
    "name", ["summaries.jsonl", "references.jsonl", "measures.bin", "report.json", "run.json"]
)
def test_edited_file_is_rejected(name):
    path = run("lead", data="sample", limit=3, out="out").folder / name
    content = path.read_bytes()
    path.write_bytes(content.replace(b"0", b"1") if "json" in name else bytes(8) + content[8:])
    assert path.read_bytes() != content
    with pytest.raises(SumbenchError, match=f"{name} is corrupt"):
        score("out")
    with pytest.raises(SumbenchError, match=f"{name} is corrupt"):
        run("lead", data="sample", limit=3, out="out")


def test_later_format_is_rejected():
    path = run("lead", data="sample", limit=1).folder / "run.json"
    path.write_text(path.read_text().replace('"format": 3', '"format": 4'))
    with pytest.raises(SumbenchError, match="upgrade sumbench"):
        load_run(path.parent)


def test_rescoring_preserves_per_example_measures():
    rows = [row | {"topic": f"t{n % 2}"} for n, row in enumerate(build_sample_rows(6))]
    first = run(["lead", "qr"], data=write_rows("d.jsonl", rows))
    Path("d.jsonl").unlink()
    again = score(first.folder)
    assert len(np.unique(first.measures()["seconds"])) > 6
    np.testing.assert_array_equal(again.measures().values, first.measures().values)
    assert [case.example.fields for case in again.cases()] == [{"topic": r["topic"]} for r in rows]


def test_sources_come_from_the_recorded_data_and_only_if_unchanged():
    write_file("m.py", SOURCE_METRIC)
    data = write_rows("d.jsonl", build_sample_rows(6))
    direct = run("qr", data=data, limit=4, metric="m.py:source_share").measures()["source_share"]
    run("qr", data=data, limit=4, out="out")
    assert (score("out", metric="m.py:source_share").measures()["source_share"] == direct).all()

    shutil.move(data, "moved.jsonl")
    with pytest.raises(SumbenchError, match="pass them with --data"):
        score("out", metric="m.py:source_share")
    moved = score("out", metric="m.py:source_share", data="moved.jsonl")
    assert (moved.measures()["source_share"] == direct).all()

    write_rows(data, [row | {"document": row["document"][9:]} for row in build_sample_rows(6)])
    for argument in (None, data):
        with pytest.raises(SumbenchError, match="checksum differs"):
            score("out", metric="m.py:source_share", data=argument)


def test_run_on_data_in_memory_keeps_its_sources():
    write_file("m.py", SOURCE_METRIC)
    direct = run("qr", data=build_sample_rows(3), metric="m.py:source_share")
    later = score(score(run("qr", data=build_sample_rows(3))), metric="m.py:source_share")
    assert (later.measures()["source_share"] == direct.measures()["source_share"]).all()


def test_sources_can_be_added_to_external_summaries():
    write_file("m.py", SOURCE_METRIC)
    write_file("out.txt", "ab\nabcd\n")
    write_file("refs.txt", "ab\ncd\n")
    write_file("sources.txt", "abcdefgh\nabcdefgh\n")
    first = score("out.txt", ref="refs.txt")
    with pytest.raises(SumbenchError, match="--data"):
        score(first, metric="m.py:source_share")
    result = score(first, metric="m.py:source_share", data="sources.txt")
    assert result.measures()["source_share"].ravel().tolist() == [0.25, 0.5]
    assert result.measures()["standard/rouge1_f"].ravel().tolist() == [1, 0]


def test_several_data_sets_share_one_directory():
    paths = [
        write_rows("a.jsonl", build_sample_rows(3)),
        write_rows("b/a.jsonl", build_sample_rows(5)),
    ]
    runs = run("lead", data=paths, out="out")
    assert [result.report.examples for result in runs] == [3, 5]
    assert [actual["examples"] for actual in json.loads(report("out", "json"))["datasets"]] == [
        3,
        5,
    ]
    assert [result.report.examples for result in score("out")] == [3, 5]
    assert [result.report.examples for result in score()] == [3, 5]
    with pytest.raises(SumbenchError, match="--out"):
        run("lead", data=[paths[0], "sample"], out="out")
