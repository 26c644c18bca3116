"""What the cache may reuse: by served model, by sample, and from format 1."""

import math
import os
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from sumbench.datasets.example import Example
from sumbench.errors import SumbenchError
from sumbench.settings import Budget
from sumbench.systems.generative.openai import openai
from sumbench.systems.system import CACHED, REFUSED, RESPONSE_TRUNCATED
from tests.helpers.chat_server import build_completion, build_error
from tests.helpers.support import ROOT, read_rows, write_file

EXAMPLE, BUDGET = Example("a", ["The river rose."], []), Budget("words", 30)
FORMAT_1 = ROOT / "tests/fixtures/response-cache-format-1"


def summarize(system=None, example=EXAMPLE):
    return (system or openai(model="m")).generate([example], [BUDGET])[0][0]


def serve_model(server, text, name, entry):
    server.respond = lambda request: build_completion(text, model=name)
    server.models = [{"id": "m"} | entry, {"id": "other"}] if entry is not None else []


# For two models behind the name "m": the name in responses, and the entry in /models.
MODEL_CHANGES = {
    "alias without a listing": [("m-2024", None), ("m-2025", None)],
    "listed alias": [("m-2024", {}), ("m-2025", {})],
    "vLLM": [("m", {"root": "/models/a"}), ("m", {"root": "/models/b"})],
    "Ollama": [("m", {"id": "m:latest", "owned_by": "library", "created": n}) for n in (1, 2)],
    "llama.cpp": [("m", {"meta": {"size": size}}) for size in (4000, 8000)],
}


@pytest.mark.parametrize(("old", "new"), MODEL_CHANGES.values(), ids=MODEL_CHANGES)
def test_model_change_misses_the_cache_and_keeps_the_old_responses(server, old, new):
    serve_model(server, "Old.", *old)
    first = summarize()
    assert openai(model="m").detect_change([first], None) is None
    serve_model(server, "New.", *new)
    second = summarize()
    assert (second.text, second.flags) == ("New.", ())
    assert second.served_model != first.served_model
    assert "no longer serves" in openai(model="m").detect_change([first], None)
    serve_model(server, "Never requested.", *old)
    assert summarize()[:2] == first[:2]


@pytest.mark.parametrize(
    ("name", "entry", "probe_count"),
    [("m", None, 0), (None, None, 0), ("m", {"root": "/a"}, 0), ("m-2024", {}, 1)],
)
def test_only_an_alias_costs_a_probe(server, name, entry, probe_count):
    serve_model(server, "Ok.", name, entry)
    examples = [Example(str(index), [f"Text {index}."], []) for index in range(3)]
    openai(model="m").generate(examples, [BUDGET])
    outputs = openai(model="m").generate(examples, [BUDGET])
    assert [output.flags for (output,) in outputs] == [(CACHED,)] * 3
    assert len(server.requests) == 3 + probe_count


def test_creation_time_of_other_servers_is_ignored(server):
    for created in (1, 2):
        serve_model(server, "Ok.", "m", {"owned_by": "vllm", "created": created})
        summarize()
    assert len(server.requests) == 1


def test_unavailable_server_leaves_the_cache_usable_with_a_warning(server, caplog):
    serve_model(server, "Ok.", "m-2024", None)
    summarize()
    server.respond = lambda request: build_error(503)
    assert summarize().text == "Ok."
    assert "did not confirm which model" in caplog.text


@pytest.mark.parametrize(("temperature", "expected_count"), [(0.0, 1), (0.7, 5)])
def test_rows_and_examples_are_separate_samples_above_temperature_0(
    server, temperature, expected_count
):
    server.respond = lambda request: build_completion(f"Sample {len(server.requests)}.")

    def sample(name="", sample_index=0, example_id="a"):
        system = openai(model="m", temperature=temperature)
        system.name, system.sample_index = name, sample_index
        return summarize(system, EXAMPLE._replace(id=example_id)).text

    variants = [{}, {"name": "x"}, {"name": "y"}, {"sample_index": 1}, {"example_id": "b"}]
    texts = [sample(**variant) for variant in variants]
    assert [sample(**variant) for variant in variants] == texts
    assert len(set(texts)) == len(server.requests) == expected_count


def test_identical_concurrent_requests_are_sent_once(server):
    server.delay, system = 0.05, openai(model="m")
    with ThreadPoolExecutor(8) as pool:
        assert {output.text for output in pool.map(summarize, [system] * 8)} == {"A flood."}
    assert len(server.requests) == 1


def test_disabled_cache_is_not_read(server):
    summarize(system := openai(model="m"))
    system.uses_cache = False
    server.respond = lambda request: build_completion("Another.")
    assert summarize(system).text == "Another."


@pytest.mark.parametrize("content", ["", "[]", '{"responses": [{"text": 5}]}', '{"text": "x"}'])
def test_corrupt_entry_is_requested_again(server, content):
    summarize()
    (path,) = Path(os.environ["SUMBENCH_CACHE"]).rglob("*.json")
    path.write_text(content)
    assert summarize().text == "A flood."


def test_unwritable_cache_stops_the_run_before_any_request(server, monkeypatch):
    monkeypatch.setenv("SUMBENCH_CACHE", str(write_file("file", "")))
    with pytest.raises(SumbenchError, match="SUMBENCH_CACHE"):
        openai(model="m").plan_requests([EXAMPLE], [BUDGET])


@pytest.fixture
def format_1_examples(server, monkeypatch):
    """The keys contain a fixed URL, so its requests reach `server` as their proxy."""
    shutil.copytree(FORMAT_1, os.environ["SUMBENCH_CACHE"])
    monkeypatch.setenv("OPENAI_BASE_URL", "http://127.0.0.1:9/v1")
    monkeypatch.setenv("http_proxy", server.url.removesuffix("/v1"))
    monkeypatch.setenv("no_proxy", "")
    rows = read_rows(FORMAT_1 / "data.jsonl")
    return {row["id"]: Example(row["id"], [row["document"]], []) for row in rows}


@pytest.mark.parametrize("options", [{}, {"temperature": 0.7, "max_tokens": 50}])
def test_format_1_responses_stay_usable(server, format_1_examples, options):
    for _ in range(2):  # the first read may rewrite an entry
        system = openai(model="m", **options)
        outputs = {key: summarize(system, example) for key, example in format_1_examples.items()}
        assert {key: (output.text, output.flags) for key, output in list(outputs.items())[:5]} == {
            "complete": ("The café is open.", (CACHED,)),
            "no-usage": ("A flood.", (CACHED,)),
            "truncated": ("Schools ar", (RESPONSE_TRUNCATED, CACHED)),
            "refused": ("", (REFUSED, CACHED)),
            "reasoning": ("<think>Hm.</think>Delays.", (CACHED,)),
        }
        assert outputs["complete"].tokens_in == 11
        assert math.isnan(outputs["no-usage"].tokens_in)
        # Format 1 should never have stored these two.
        assert outputs["null"].text == outputs["truncated-prompt"].text == "A flood."
        assert len(server.requests) == 2


def test_format_1_sample_serves_one_row(server, format_1_examples):
    first, second = (openai(model="m", temperature=0.7, max_tokens=50) for _ in range(2))
    second.name = "second"
    texts = [summarize(system, format_1_examples["complete"]).text for system in (first, second)]
    assert texts == ["The café is open.", "A flood."]
