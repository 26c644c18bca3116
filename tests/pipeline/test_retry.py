"""The same command retries the failed examples of every type of system."""

import subprocess
import sys
from pathlib import Path

import pytest

from sumbench import load_run, run
from sumbench.storage.schema import Failure
from sumbench.storage.writer import RunWriter
from tests.helpers.support import build_sample_rows, read_rows, write_file

USER_CODE = """
import os, time

def check(title):
    with open("calls", "a") as file:
        file.write(title + "\\n")
    if title in ("t2", "t5") and os.path.exists("outage"):
        raise OSError("outage")

def method(cluster):
    check(cluster.title)
    return cluster.lengths

def generate(articles, title):
    check(title)
    return articles[0][:90]

def slow(cluster):
    time.sleep(2 if cluster.title == "t2" else 0)
    return cluster.lengths
"""
SCRIPT = """
title=$(grep -o '"t[0-9]*"' | tr -d '"'); echo $title >> calls
case $title in t2|t5) [ -e outage ] && exit 1;; esac
echo The flood closed the town.
"""
ARGUMENTS = {"data": build_sample_rows(12), "max_words": 40, "jobs": 1}


@pytest.fixture(autouse=True)
def _write_user_code():
    write_file("mine.py", USER_CODE)
    write_file("mine.sh", SCRIPT)
    write_file("outage", "")


def read_results(directory):
    return [Path(directory, name).read_bytes() for name in ("summaries.jsonl", "scores.csv")]


@pytest.mark.parametrize(
    "algo",
    [
        "mine.py:method:name=x",
        "mine.py:generate:name=x",
        "command:run=sh mine.sh,input=json,name=x",
    ],
)
def test_retry_equals_a_run_without_failures(algo):
    arguments = ARGUMENTS | {"algo": [algo, "lead"], "match_length": "x"}
    assert [row.failed for row in run(**arguments, out="out").report.systems] == [2, 0]
    Path("outage").unlink()
    Path("calls").unlink()
    retried = run(**arguments, out="out")
    calls = Path("calls").read_text().split()
    assert (len(calls), calls[3:]) == (5, ["t2", "t5"])  # after three for verification
    assert [row.failed for row in retried.report.systems] == [0, 0]
    assert read_results(retried.folder) == read_results(run(**arguments).folder)
    assert not list(Path("out").glob(".*"))


def test_larger_timeout_retries_the_examples_that_timed_out():
    first = run("mine.py:slow", **ARGUMENTS, timeout=1, out="out").stored.record
    assert first.systems[0].first_failure == Failure("e2", "timed out after 1 s")
    second = run("mine.py:slow", **ARGUMENTS, timeout=60, out="out")
    assert second.stored.record.systems[0].first_failure is None
    assert not second.measures()["failed"].any()


def test_retry_with_the_same_failures_leaves_the_files_unchanged():
    run("mine.py:method", **ARGUMENTS, out="out")
    expected = {path: path.stat().st_mtime_ns for path in Path("out").iterdir()}
    assert run("mine.py:method", **ARGUMENTS, out="out").report.systems[0].failed == 2
    assert {path: path.stat().st_mtime_ns for path in Path("out").iterdir()} == expected


def run_interrupted(monkeypatch, target, condition=lambda *_: True):
    """Run until the function `target` is called with arguments that satisfy `condition`."""
    owner, name = target
    original = getattr(owner, name)

    def interrupt(*arguments):
        if condition(*arguments):
            raise KeyboardInterrupt
        return original(*arguments)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(owner, name, interrupt)
        run("mine.py:method", **ARGUMENTS, out="out")


def test_interrupted_retry_leaves_the_finished_result_intact(monkeypatch):
    expected = read_results(run("mine.py:method", **ARGUMENTS, out="out").folder)
    Path("outage").unlink()
    run_interrupted(monkeypatch, (RunWriter, "finish"))
    assert read_results("out") == expected
    assert load_run("out").report.systems[0].failed == 2
    assert run("mine.py:method", **ARGUMENTS, out="out").report.systems[0].failed == 0


def test_retry_interrupted_while_replacing_the_files_is_completed(monkeypatch):
    run("mine.py:method", **ARGUMENTS, out="out")
    Path("outage").unlink()
    run_interrupted(monkeypatch, (Path, "replace"), lambda _, to: to == Path("out/scores.csv"))
    assert not Path("out/report.json").exists()
    assert run("mine.py:method", **ARGUMENTS, out="out").report.systems[0].failed == 0


def test_resume_retries_failures_from_before_the_interrupt(monkeypatch):
    run_interrupted(monkeypatch, (RunWriter, "finish"))
    assert sum("error" in row for row in read_rows("out/summaries.jsonl")) == 2
    Path("outage").unlink()
    assert run("mine.py:method", **ARGUMENTS, out="out").report.systems[0].failed == 0


def test_intermittent_failures_do_not_prevent_a_retry():
    write_file("flaky.sh", "echo >> calls; [ $(($(wc -l < calls) % 3)) != 0 ] && echo Rain fell.")
    for expected_count in (4, 1, 0):
        assert (
            run("command:run=sh flaky.sh", **ARGUMENTS, out="out").report.failed == expected_count
        )


def test_function_without_a_source_file_is_retried_until_it_is_edited():
    script = """
import os, sumbench
def get_length(): return {length}
def generate(articles, id):
    if id == "sample-02" and os.path.exists("outage"):
        raise OSError("outage")
    return articles[0][:get_length()]
try:
    print(sumbench.run(generate, data="sample", limit=3, jobs=1, out="out").report.failed)
except sumbench.SumbenchError as error:
    print(error)
"""

    def run_script(length):
        arguments = [sys.executable, "-c", script.format(length=length)]
        return subprocess.run(arguments, capture_output=True, text=True, check=True).stdout

    assert run_script(50) == "1\n"
    Path("outage").unlink()
    assert run_script(50) == "0\n"
    assert "differs in the code" in run_script(51)
