import json

import pytest

from sumbench import run
from sumbench.storage.reader import read_record
from sumbench.storage.schema import (
    MatchedBudget,
    SystemRecord,
    format_row_name,
    resolve_budget_labels,
)
from sumbench.storage.signature import Signature, merge_signatures


def test_record_round_trips_under_its_stored_keys():
    stored = run("lead", data="sample", limit=2, jobs=1).stored
    data = json.loads((stored.directory / "run.json").read_text())
    assert set(data) == {
        "format", "systems", "metrics", "examples", "data", "origin", "seed", "version", "baseline",
        "skipped_ids", "measures", "settings", "command", "read", "notes", "source",
        "metric_failures", "checksums", "crc",
    }  # fmt: skip
    assert set(data["source"]) == {"origin", "sha256", "preparation"}
    record = read_record(stored.directory)
    assert json.loads(json.dumps(record.to_dict())) | {"crc": data["crc"]} == data
    assert (record.data.name, record.signature.data_id.name) == ("sample", "sample")


@pytest.mark.parametrize(
    "budget",
    [MatchedBudget("mine"), MatchedBudget("mine", "0.5 ratio"), MatchedBudget("good at news")],
)
def test_matched_budget_round_trips_through_its_label(budget):
    assert MatchedBudget.parse(str(budget)) == budget
    assert format_row_name("lead", str(budget)) == f"lead ({budget})"


def test_matched_budgets_resolve_to_the_target_budget():
    rows = [
        SystemRecord("mine", "9 words"),
        SystemRecord("mine", "20 words"),
        SystemRecord("lead", "as long as mine at 20 words"),
        SystemRecord("file"),
        SystemRecord("qr", "as long as file"),
    ]
    assert resolve_budget_labels(rows) == ["9 words", "20 words", "20 words", None, None]
    assert MatchedBudget.parse("9 words") is None


def test_signatures_compare_data_by_checksum():
    first = Signature.parse("data:a@b@123|rouge:perl|url:http://host")
    second = Signature.parse("data:copy@123|rouge:google")
    assert str(first) == "data:a@b@123|rouge:perl|url:http://host"
    assert first.format_differences(second, ["url"]) == "rouge (perl against google)"
    assert (
        str(merge_signatures([first, second])) == "data:a@b@123|rouge:perl+google|url:http://host"
    )
