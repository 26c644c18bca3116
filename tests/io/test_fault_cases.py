"""Inputs that once gave a wrong number, through the command line. Each states its right outcome."""

import json
from pathlib import Path

import pytest
from click.testing import CliRunner

from sumbench import SumbenchError
from sumbench.cli import cli
from tests.helpers.support import SHARED

CASES = sorted(path.parent.name for path in SHARED.glob("data/faults/*/case.json"))
CASES += sorted(path.parent.name for path in SHARED.glob("data/open-faults/input/*/case.json"))
EXPECTED_ERRORS = {
    "bibliography-as-reference": "'references', 'abstract' could each be the reference",
    "example-folder": "the sources and the references are the same files",
    "ids-against-lines": "shows another order by 'id'",
    "repeated-doc-id": "repeated or empty ids",
    "shifted-lines": "shifted by 1",
    "source-as-reference": "'text', 'headline' could each be the reference",
    "target-list": "--reference-list",
}


def check_report(report, expect):
    rouge1 = 100 * report["systems"][0]["scores"]["rouge1"]["f"]
    assert rouge1 == pytest.approx(expect.get("rouge1", rouge1), abs=0.005)
    assert expect.get("rouge1_above", -1) < rouge1 < expect.get("rouge1_below", 101)
    assert report["examples"] == expect.get("examples", report["examples"])


def check_summary(summary, source, expect):
    assert len(summary.splitlines()) == expect.get("sentences", len(summary.splitlines()))
    assert len(summary.split()) <= expect.get("most_words", len(summary))
    assert 0 < len(summary) <= expect.get("most_share", 2) * len(source)
    assert expect.get("contains", "") in summary
    assert expect.get("lacks", "\0") not in summary


@pytest.mark.parametrize("name", CASES)
def test_fault_case(name, shared):
    directory = next(shared.glob(f"data/*faults/**/{name}"))
    for entry in directory.iterdir():
        Path(entry.name).symlink_to(entry)
    case = json.loads(Path("case.json").read_bytes())
    command, expect = case["command"], case["expect"]
    options = [] if command[0] == "summarize" else ["--jobs", "1", "--out", "run directory"]
    result = CliRunner().invoke(cli, [*command, *options], standalone_mode=False)

    # A case that allows an error must still succeed, unless its input is ambiguous.
    if cause := EXPECTED_ERRORS.get(name):
        assert expect.get("stops") or case.get("may_stop")
        assert isinstance(result.exception, SumbenchError)
        assert cause in str(result.exception)
        return
    assert result.exception is None
    assert not expect.get("stops")
    if command[0] == "summarize":
        check_summary(result.stdout, Path(command[1]).read_text(encoding="utf-8"), expect)
    else:
        check_report(json.loads(Path("run directory/report.json").read_bytes()), expect)
