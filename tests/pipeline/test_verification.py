"""A reused `--out` shows saved scores only if all their inputs are unchanged."""

from dataclasses import dataclass, replace
from pathlib import Path

import pytest

from sumbench import Reading, SumbenchError, run, score
from sumbench.datasets import load_corpus
from sumbench.pipeline.run_config import RunConfig
from sumbench.text.language import find_language
from tests.helpers.support import build_sample_rows, write_file, write_rows

# Each function reads a data file, which no fingerprint covers.
USER_CODE = """
import os, pathlib

def read_setting():
    with open("calls", "a") as file:
        file.write(".")
    text = pathlib.Path("setting").read_text()
    return int.from_bytes(os.urandom(4)) if text == "random" else int(text)

def method(cluster):
    return read_setting() * cluster.lengths

def generate(articles):
    return f"{articles[0][:30]} {read_setting()}"

def metric(summary):
    return read_setting()

def fail_on_e4(articles, id):
    if id == "e4" and os.path.exists("outage"):
        raise OSError("outage")
    return generate(articles)
"""
COMMAND = "command:run=sh -c 'printf . >> calls; cat setting'"
USER_CODE_CHOICES = [
    {"algo": "mine.py:method"},
    {"algo": "mine.py:generate"},
    {"algo": COMMAND},
    {"algo": "lead", "metric": "mine.py:metric"},
]
ARGUMENTS = {"data": build_sample_rows(12), "max_sentences": 1, "jobs": 1, "out": "out"}


@pytest.fixture(autouse=True)
def _write_user_code():
    write_file("mine.py", USER_CODE)
    write_file("setting", "1")


def read_files(directory):
    return {path.name: path.read_bytes() for path in Path(directory).iterdir()}


@pytest.mark.parametrize("choice", USER_CODE_CHOICES)
def test_user_code_is_verified_on_three_examples(choice):
    run(**choice, **ARGUMENTS)
    expected = read_files("out")
    run(**choice, **ARGUMENTS)
    assert len(Path("calls").read_text()) == 12 + 3
    write_file("setting", "-1")
    with pytest.raises(SumbenchError, match="no longer reproduces the saved results"):
        run(**choice, **ARGUMENTS)
    assert read_files("out") == expected


@pytest.mark.parametrize("choice", USER_CODE_CHOICES)
def test_unfinished_work_is_verified_before_a_resume(choice, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr("sumbench.pipeline.runner.finalize_run", interrupt)
        run(**choice, **ARGUMENTS)
    write_file("setting", "-1")
    with pytest.raises(SumbenchError, match="no longer reproduces the saved results"):
        run(**choice, **ARGUMENTS)
    write_file("setting", "1")
    assert run(**choice, **ARGUMENTS).report.examples == 12


def test_code_that_now_fails_is_not_verified():
    run("mine.py:generate", **ARGUMENTS)
    Path("setting").unlink()
    with pytest.raises(SumbenchError, match=r"now fails.*FileNotFoundError"):
        run("mine.py:generate", **ARGUMENTS)


def test_nondeterministic_code_is_retried_with_a_note_but_never_shown_as_current():
    write_file("setting", "random")
    write_file("outage", "")
    first = [case.outputs[0].text for case in run("mine.py:fail_on_e4", **ARGUMENTS).cases()]
    Path("outage").unlink()
    retried = run("mine.py:fail_on_e4", **ARGUMENTS)
    is_changed = [a != b.outputs[0].text for a, b in zip(first, retried.cases(), strict=True)]
    assert is_changed == [index == 4 for index in range(12)]
    assert "not deterministic" in retried.report.notes[0]
    with pytest.raises(SumbenchError, match=r"not deterministic.*sumbench report out"):
        run("mine.py:fail_on_e4", **ARGUMENTS)


def test_deleted_generation_log_does_not_overwrite_a_finished_run():
    write_file("outage", "")
    run("mine.py:fail_on_e4", **ARGUMENTS)
    Path("out/written-0.jsonl").unlink()
    with pytest.raises(SumbenchError, match=r"written-0\.jsonl is corrupt"):
        run("mine.py:fail_on_e4", **ARGUMENTS)


def test_another_join_of_the_same_texts_is_another_run():
    texts = ["The mill reopened.", "Snow shut a pass."]
    write_rows("refs.jsonl", [{"id": f"e{n}", "reference": t} for n, t in enumerate(texts)])

    def score_with_ids(ids, **arguments):
        rows = [{"id": name, "prediction": text} for name, text in zip(ids, texts, strict=True)]
        return score(write_rows("o.jsonl", rows), ref="refs.jsonl", out="out", **arguments)

    assert score_with_ids(["e0", "e1"]).report.systems[0].scores["rouge1"].f == 1
    with pytest.raises(SumbenchError, match="the pairing of o"):
        score_with_ids(["e1", "e0"])
    with pytest.raises(SumbenchError, match="--extract"):
        score_with_ids(["e0", "e1"], reading=Reading(extract=r"(\w+)"))


def test_changed_row_fields_are_another_run():
    def run_with_topic(topic):
        rows = [row | {"topic": topic} for row in build_sample_rows(2)]
        return run("lead", data=write_rows("d.jsonl", rows), out="out")

    run_with_topic("a")
    with pytest.raises(SumbenchError, match="differs in fields"):
        run_with_topic("b")


def test_other_sources_for_the_same_saved_run_are_another_run():
    saved = score(write_file("o.txt", "Snow fell.\n"), ref=write_file("r.txt", "Snow came.\n"))
    score(saved, data=write_file("s.txt", "Snow fell. It was cold.\n"), out="out")
    with pytest.raises(SumbenchError, match="differs in sources"):
        score(saved, data=write_file("s.txt", "Rain fell. It was warm.\n"), out="out")


def test_new_config_field_enters_the_identity():
    @dataclass(frozen=True)
    class ExtendedConfig(RunConfig):
        new_setting: int = 0

    config = ExtendedConfig(load_corpus("sample").corpus, [], [], find_language("en"))
    differences = config.identity.format_differences(replace(config, new_setting=1).identity)
    assert differences == "--new-setting (unset against 1)"
