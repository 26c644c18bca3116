"""What a generative system receives, and what happens to its outputs."""

import json
from pathlib import Path

import pytest

from sumbench import Reading, run, score
from sumbench.datasets.example import Example
from sumbench.errors import UnfinishedRunError
from sumbench.pipeline.generation import restrict_example
from sumbench.systems.system import CACHED, Output, System
from sumbench.utils.execution import Execution
from tests.helpers.support import build_sample_rows, write_file, write_rows

REFERENCE = "The mill reopened and the staff returned."


class FakeModel(System):
    execution, concurrency = Execution.MODEL, 3

    def __init__(self, name, events):
        self.name, self.events, self.failing_ids = name, events, set()

    def generate(self, examples, budgets, timeout=None):
        self.events.append((self.name, *(example.id for example in examples)))
        output = Output(["Rain fell."], flags=(CACHED,), cost=0.25, served_model="model-v2")
        return [[Output([], error="no") if e.id in self.failing_ids else output] for e in examples]

    def release(self):
        self.events.append((self.name, "released"))


def run_systems(monkeypatch, systems, **arguments):
    monkeypatch.setattr("sumbench.api.run.find_systems", lambda _: systems)
    return run(data=build_sample_rows(4), jobs=1, **arguments)


def test_fields_that_contain_a_reference_are_withheld():
    leaking = {
        "copy": REFERENCE.upper(),
        "sentences": ["The mill reopened", "and the staff returned."],
        "messages": [
            {"role": "user", "content": "Go."},
            {"role": "assistant", "content": REFERENCE},
        ],
        "training_text": f"Summarize this. Summary: {REFERENCE}",
    }
    harmless = {"query": "What happened to the mill?", "tags": ["mill"], "year": 2020}
    example, system = (
        Example("a", ["Source."], [REFERENCE], "", leaking | harmless),
        FakeModel("", []),
    )
    assert restrict_example(system, example) == Example("a", ["Source."], [])
    system.used_fields = None
    assert restrict_example(system, example).fields == harmless
    system.used_fields = ("query", "copy")
    assert list(restrict_example(system, example).fields) == ["query"]


def test_function_receives_id_and_fields():
    write_file(
        "f.py", "def f(articles, id, fields): return f'{id} {sorted(fields)} {fields[\"tags\"]}'"
    )
    rows = [row | {"tags": ["a", "b"], "copy": row["summary"]} for row in build_sample_rows(1)]
    result = run("f.py:f", data=write_rows("d.jsonl", rows), jobs=1)
    assert next(result.cases()).outputs[0].text == "e0 ['tags'] ['a', 'b']"


def test_each_model_is_released_before_the_next_and_gets_fixed_blocks(monkeypatch):
    events = []
    first, second = FakeModel("a", events), FakeModel("b", events)
    first.failing_ids = {"e1"}
    run_systems(monkeypatch, [first, second], out="out")
    blocks = [("e0", "e1", "e2"), ("e3",), ("released",)]
    assert events == [(name, *block) for name in "ab" for block in blocks]
    events.clear()
    first.failing_ids = {"e0"}  # a successful output is not replaced
    assert not run_systems(monkeypatch, [first, second], out="out").measures()["failed"].any()
    assert events == [("a", "e0", "e1", "e2"), ("a", "released")]


def test_cost_cache_flag_and_served_model_are_stored_and_survive_rescoring(monkeypatch):
    first = run_systems(monkeypatch, [FakeModel("a", [])])
    for result in (first, score(first, jobs=1)):
        assert (result.measures()["cost"].sum(), result.measures()["cached"].sum()) == (1, 4)
        assert result.stored.record.systems[0].served_models == ["model-v2"]


def test_rejected_scaffolding_keeps_the_outputs_for_a_run_with_extract():
    write_file(
        "f.py",
        "def f(articles, id):\n"
        "    open('calls', 'a').write('.')\n"
        "    return '\\n\\n'.join(articles) + f'\\nTL;DR: the town {id} was flooded'",
    )
    arguments = {"data": build_sample_rows(8), "jobs": 1, "out": "out"}
    with pytest.raises(UnfinishedRunError, match="--extract"):
        run("f.py:f", **arguments)
    result = run("f.py:f", **arguments, reading=Reading(extract="TL;DR:(.*)"))
    assert next(result.cases()).outputs[0].text == "the town e0 was flooded"
    assert len(Path("calls").read_text()) == 8 + 3  # three for verification


def test_failed_request_in_a_batch_file_is_a_failed_example():
    def build_response(name, text):
        body = {"choices": [{"message": {"content": text}, "finish_reason": "stop"}]}
        return {"custom_id": name, "response": {"status_code": 200, "body": body}, "error": None}

    failure = {"custom_id": "b", "response": None, "error": {"message": "server overloaded"}}
    write_rows("batch.jsonl", [build_response("a", "Snow fell."), failure])
    write_rows("refs.jsonl", [{"id": name, "reference": "Snow fell."} for name in "ab"])
    result = score("batch.jsonl", ref="refs.jsonl")
    assert result.measures()["failed"].ravel().tolist() == [0, 1]
    assert "server overloaded" in json.dumps(result.stored.record.to_dict()["systems"])
