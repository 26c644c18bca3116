"""`openai` as a system: prompts, options, cost and the request plan."""

import logging

import pytest

from sumbench.datasets.example import Example
from sumbench.errors import SumbenchError
from sumbench.inference.chat.parameters import ExtraParameters
from sumbench.inference.response import Price
from sumbench.settings import Budget
from sumbench.systems.generative.openai import openai
from sumbench.systems.generative.prompt import Template
from sumbench.text.extraction import extract_summary
from tests.helpers.chat_server import ChatServer, build_completion, build_error
from tests.helpers.support import build_cluster, write_file

FIELDS = {"query": "Why {source}?", "tags": ["rain", "roads"], "year": 0, "doc type": "news"}
EXAMPLE = Example("a", ["The river rose.", "Schools shut {budget}."], [], "Flood", FIELDS)
BUDGET = Budget("words", 30)


@pytest.fixture
def server(monkeypatch):
    with ChatServer(lambda request: build_completion("A flood.", model="m-1")) as server:
        monkeypatch.setenv("OPENAI_BASE_URL", server.url)
        yield server


def summarize(system, example=EXAMPLE, budget=BUDGET):
    return system.generate([example], [budget])[0][0]


def test_default_request_and_its_output(server):
    system = openai(model="m", url=server.url + "/chat/completions/", price=Price.load("2/$10"))
    output = summarize(system)
    (request,) = server.requests
    assert request.path == "/v1/chat/completions"
    assert request.body | {"messages": None} == {"model": "m", "temperature": 0, "messages": None}
    assert "at most 30 words" in request.prompt
    assert request.prompt.endswith("The river rose.\n\nSchools shut {budget}.")
    assert (output.text, output.tokens_in, output.tokens_out) == ("A flood.", 11, 7)
    assert (output.served_model, output.cost) == ("m-1", pytest.approx(0.000092))
    assert output.seconds > 0


@pytest.mark.parametrize("text", ["2", "2/", "-1/2", "nan/1", "1/2/3"])
def test_invalid_price_is_rejected(text):
    with pytest.raises(SumbenchError, match="IN/OUT"):
        Price.load(text)


def test_failed_request_is_the_outputs_error(server):
    server.respond = lambda request: build_error(503, "busy")
    assert summarize(openai(model="m", retries=0)).error == "HTTP 503: busy"


def test_ratio_is_sent_as_sentences(server):
    text = "It rained. It poured. It flooded. It dried."
    example = Example("a", [text], [], cluster=build_cluster(text))
    for ratio in (0.5, 0.1):
        summarize(openai(model="m"), example, Budget("ratio", ratio))
    assert "at most 2 sentences." in server.requests[0].prompt
    assert "at most 1 sentence." in server.requests[1].prompt


def test_prompt_file_and_extra_parameters(server):
    prompt = write_file("p.txt", '\ufeff{title} in {budget} as {"a": 1} {{b}}\r\n{source}\r\n')
    extra = ExtraParameters.load(write_file("e.json", '{"top_p": 0.5, "temperature": null}'))
    summarize(openai(model="m", prompt=Template.load(prompt), extra=extra, max_tokens=9))
    (request,) = server.requests
    assert request.prompt.startswith('Flood in 30 words as {"a": 1} {b}\nThe river')
    assert request.body.keys() == {"model", "top_p", "max_tokens", "messages"}


def test_fields_fill_the_prompt_and_the_system_message(server):
    prompt = Template("{query}|{tags}|{year}|{id}|{your answer}|{source}")
    system = openai(model="m", prompt=prompt, system=Template("Edit {doc type}."))
    system.plan_requests([EXAMPLE], [BUDGET])
    summarize(system, EXAMPLE._replace(articles=["Text."]))
    assert server.requests[0].body["messages"] == [
        {"role": "system", "content": "Edit news."},
        {"role": "user", "content": "Why {source}?|rain\nroads|0|a|{your answer}|Text."},
    ]
    assert {"query", "tags", "year", "doc type"} <= set(system.used_fields)


@pytest.mark.parametrize(
    ("placeholder", "changes", "message"),
    [
        ("{words}", {}, "no value for {words}.*'query'"),
        ("{title}", {"title": ""}, "{title} is missing or empty in 1 of 2 examples .ids 'b'"),
        ("{query}", {"fields": {"query": None}}, "{query} is missing or empty in 1 of 2"),
        ("{doc type}", {"fields": {}}, "{doc type} is missing or empty in 1 of 2"),
    ],
)
def test_unfillable_placeholder_stops_the_run(server, placeholder, changes, message):
    system = openai(model="m", prompt=Template(placeholder + "{source}"))
    with pytest.raises(SumbenchError, match=message):
        system.plan_requests([EXAMPLE, EXAMPLE._replace(id="b", **changes)], [BUDGET])


@pytest.mark.parametrize(
    ("content", "message"),
    [("Summarize.", "has no {source}"), (" ", "empty"), (b"\xff", "(?i)UTF-8")],
)
def test_invalid_prompt_file_is_rejected(content, message):
    with pytest.raises(SumbenchError, match=message):
        openai(model="m", prompt=Template.load(write_file("p.txt", content)))


def test_every_setting_that_affects_a_response_changes_the_key_and_the_fingerprint(server):
    server.respond = lambda request: build_completion("A flood.")
    variants = [
        {},
        {"model": "other"},
        {"url": server.url + "/2"},
        {"prompt": Template("{source}")},
        {"system": Template("Be brief.")},
        {"temperature": 1.0},
        {"max_tokens": 5},
        {"seed": 0},
    ]
    systems = [openai(**{"model": "m"} | variant) for variant in variants]
    for system in [*systems, openai(model="m", concurrency=2, price=Price(1, 1))]:
        summarize(system)
    summarize(systems[0], budget=Budget("words", 31))
    assert len(server.requests) == len(variants) + 1
    assert len({system.fingerprint for system in systems}) == len(variants)


def test_plan_counts_the_requests_that_are_sent(server, caplog):
    examples = [Example(str(n), [f"Text {n}."], []) for n in range(3)] + [Example("e", [" "], [])]
    budgets, system = [BUDGET, Budget("words", 5)], openai(model="m")
    summarize(system, examples[0])
    with caplog.at_level(logging.INFO, "sumbench"):
        system.plan_requests(examples, budgets)
    assert f"5 requests go to 127.0.0.1:{server.server_port}" in caplog.text
    system.generate(examples, budgets)
    assert len(server.requests) == 1 + 5


@pytest.mark.parametrize(
    ("complete_text", "expected"), [("Hm.</think>Rain.", ""), ("Rain.", "Okay, so")]
)
def test_other_responses_reveal_truncated_reasoning(server, complete_text, expected):
    responses = iter([build_completion("Okay, so", "length"), build_completion(complete_text)])
    server.respond, system = lambda request: next(responses), openai(model="m")
    outputs = system.postprocess(system.generate([EXAMPLE], [BUDGET, Budget("words", 5)])[0])
    assert [extract_summary(output.text).strip() for output in outputs] == [expected, "Rain."]
