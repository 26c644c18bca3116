"""The chat client against a mock server: responses, errors, retries, timeouts and keys."""

import json
import math
import time
from pathlib import Path

import pytest

from sumbench.errors import SumbenchError
from sumbench.inference.chat.client import ChatClient
from sumbench.inference.chat.endpoint import Endpoint
from sumbench.inference.chat.protocol import RequestError
from tests.helpers.chat_server import ChatServer, build_completion, build_error

KEY = "sk-test/0123456789abcdef"


def create_client(url=None, key_env=None, retries=2, **parameters):
    return ChatClient(
        Endpoint(url, key_env), {"model": "m", "temperature": 0} | parameters, retries
    )


def complete(client, prompt="Summarize.", timeout=None):
    return client.complete([{"role": "user", "content": prompt}], "", timeout)


@pytest.mark.parametrize(
    ("completion", "text", "flag"),
    [
        (build_completion(" One.\n\nTwo.\n"), "One.\n\nTwo.", None),
        (build_completion(""), "", None),
        (build_completion("Rain.", "eos"), "Rain.", None),
        (build_completion(None, refusal="I cannot."), "", "is_refused"),
        (build_completion(None, "content_filter"), "", "is_refused"),
        (build_error(400, code="content_filter"), "", "is_refused"),
        (build_completion("It ra", "length"), "It ra", "is_truncated"),
        (build_completion(None, "length", reasoning="Hm"), "", "is_truncated"),
        (build_completion([{"type": "thinking"}, {"type": "text", "text": "Ok."}]), "Ok.", None),
        (build_completion("Rain \ud83d"), "Rain \ufffd", None),
    ],
)
def test_valid_response_is_requested_once(server, completion, text, flag):
    server.respond = lambda request: completion
    first, second = complete(create_client()), complete(create_client())
    flags = [name for name in ("is_refused", "is_truncated") if getattr(first, name)]
    assert (first.text, flags) == (text, [flag] if flag else [])
    assert repr(second) == repr(first._replace(is_cached=True))
    assert len(server.requests) == 1


@pytest.mark.parametrize("usage", [None, {"prompt_tokens": 1e999}, {"prompt_tokens": 10**400}])
def test_invalid_token_count_is_unknown(server, usage):
    server.respond = lambda _: (200, {"choices": [{"message": {"content": "Ok."}}], "usage": usage})
    assert math.isnan(complete(create_client()).tokens_in)


TRANSIENT_FAILURES = [
    *((build_error(code, "busy"), f"HTTP {code}: busy") for code in (408, 429, 500, 503)),
    ((None, ""), "connection failed"),
    (build_error(200, "upstream failed", code=502), "upstream failed"),
    ((200, {"choices": [{"message": {"content": "Ha"}, "error": {"message": "lost"}}]}), "lost"),
    (build_completion(None), "content is null"),
    (build_completion("Ha", None), "finish_reason=null"),
    *(
        (build_completion("Ha", reason), f"finish_reason={reason}")
        for reason in ("error", "network_error", "repetition", "tool_calls", "anything_new")
    ),
    *(
        ((200, body), "not a chat completion")
        for body in ("", "{", "null", "[]", {"choices": []}, {"choices": [None]}, "[" * 100_000)
    ),
    (build_completion(7), "not a chat completion"),
    (build_completion({"a": 1}), "not a chat completion"),
]


@pytest.mark.parametrize(("failure", "message"), TRANSIENT_FAILURES, ids=lambda _: "")
def test_transient_failure_is_retried_and_never_cached(server, failure, message):
    server.respond = lambda request: failure
    with pytest.raises(RequestError, match=message):
        complete(create_client(retries=0))
    server.respond = lambda request: build_completion("Ok.") if server.requests[2:] else failure
    assert complete(create_client(retries=1)).text == "Ok."


@pytest.mark.parametrize(
    "failure",
    [
        build_error(400, "This model's maximum context length is 8"),
        build_completion("Ha", "model_length"),
        build_completion("Ha", "model_context_window_exceeded"),
    ],
)
def test_context_overflow_is_not_retried(server, failure):
    server.respond = lambda request: failure
    with pytest.raises(RequestError, match="context length"):
        complete(create_client())
    assert len(server.requests) == 1


@pytest.mark.parametrize(
    ("headers", "expected"),
    [({"Retry-After": "7"}, 7), ({"Retry-After-Ms": "250"}, 0.25), ({"Retry-After": "9999"}, 120)],
)
def test_retry_after_sets_the_delay(server, monkeypatch, headers, expected):
    delays = []
    monkeypatch.setattr(time, "sleep", delays.append)
    server.respond, server.response_headers = lambda request: build_error(429), headers
    with pytest.raises(RequestError):
        complete(create_client(retries=1))
    assert list(filter(None, delays)) == [expected]


def test_timeout_bounds_a_response_that_keeps_sending_bytes(server):
    def send_spaces():
        while True:
            time.sleep(0.01)
            yield b" "

    server.respond = lambda request: (200, send_spaces())
    with pytest.raises(RequestError, match=r"timed out after 0\.2 s"):
        complete(create_client(retries=0), timeout=0.2)


def test_endless_response_is_rejected(server):
    server.respond = lambda request: (200, iter(lambda: b" " * 10**6, None))
    with pytest.raises(RequestError, match="exceeds 16 MB"):
        complete(create_client(retries=0))


@pytest.mark.parametrize(
    ("failure", "message"),
    [
        (build_error(401), "rejects the key.*OPENAI_API_KEY"),
        (build_error(403), "rejects the key"),
        (build_error(400, "API key not valid. Please pass a valid API key."), "rejects the key"),
        (build_error(404, "The model `m` does not exist."), "does not serve the model 'm'"),
        (build_error(400, "Invalid model name passed in model=m"), "does not serve the model 'm'"),
        (build_error(403, code="model_not_found"), "does not serve the model 'm'"),
        (build_error(404, code="DeploymentNotFound"), "does not serve the model 'm'"),
        ((400, {"detail": "Server is pinned to 'x'; requested 'm'."}), "does not serve"),
        (build_error(429, code="insufficient_quota"), "credit"),
        (build_error(429, type="insufficient_quota", code="spend_limit_exceeded"), "credit"),
        (build_error(200, code=402), "credit"),
        (build_error(400, "temperature", code="unsupported_value"), "parameter.*temperature"),
        ((404, {"detail": "Not Found"}), "check the URL"),
        ((307, ""), "check the URL"),
        ((200, "<!doctype html>"), "web page"),
    ],
)
def test_failure_that_all_requests_share_is_fatal(server, monkeypatch, failure, message):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    server.respond, server.response_headers = lambda request: failure, {"Location": "/elsewhere"}
    with pytest.raises(SumbenchError, match=message):
        complete(create_client())
    assert [request.path for request in server.requests] == ["/v1/chat/completions"]


def test_max_tokens_is_renamed_if_the_server_demands_it(server):
    message = "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead."
    server.respond = lambda request: (
        build_error(400, message, code="unsupported_parameter")
        if "max_tokens" in request.body
        else build_completion("Ok.")
    )
    client = create_client(retries=0, max_tokens=9)
    assert complete(client, "One.").text == complete(client, "Two.").text == "Ok."
    assert [request.body.get("max_completion_tokens") for request in server.requests] == [
        None,
        9,
        9,
    ]


def test_closed_port_is_fatal_only_before_the_first_response():
    with ChatServer() as server:
        used, unused = (create_client(server.url, retries=0) for _ in range(2))
        complete(used)
        used.close()
    with pytest.raises(RequestError, match="cannot connect"):
        complete(used, "Another.")
    with pytest.raises(SumbenchError, match="cannot connect"):
        complete(unused, "Another.")


@pytest.mark.parametrize(
    ("prompt", "token_count", "reported_count"),
    [
        ("word " * 3200, 4100, 2050),  # half of the context, plus 2
        ("word " * 3200, 4100, 4096),  # four tokens are lost: only a second request shows it
        ("Wort " * 2100, 4200, 2050),  # two tokens per word
        ("word " * 9000, 11700, 5000),
        ("河水上涨" * 4000, 11000, 3000),
    ],
    ids=lambda _: "",
)
def test_truncated_prompt_fails_until_the_context_is_raised(
    server, prompt, token_count, reported_count
):
    server.respond = lambda request: build_completion("Cut.", tokens_in=reported_count)
    with pytest.raises(RequestError, match=r"truncated the prompt.*OLLAMA_CONTEXT_LENGTH"):
        complete(create_client(), prompt)
    server.respond = lambda request: build_completion("Full.", tokens_in=token_count)
    assert complete(create_client(), prompt).text == "Full."


@pytest.mark.parametrize("word_count", [1023, 2048, 2050, 3000])
def test_full_prompt_of_a_context_length_is_accepted(server, word_count):
    server.respond = lambda request: build_completion("Ok.", tokens_in=len(request.prompt.split()))
    assert complete(create_client(), "word " * word_count).tokens_in == word_count


def test_cached_input_tokens_count_as_read(server):
    _, completion = build_completion("Ok.", tokens_in=300)
    completion["usage"]["cache_read_input_tokens"] = 2900
    server.respond = lambda request: (200, completion)
    assert complete(create_client(), "word " * 3000).tokens_in == 3200


@pytest.mark.parametrize(
    ("model", "message", "expected"),
    [
        ("deepseek-ai/DeepSeek-R1-Distill-Qwen-7B", {}, "<think>Okay, so"),
        ("Qwen/Qwen3.5-9B", {}, "<think>Okay, so"),
        ("Qwen/Qwen3.5-9B", {"reasoning_content": "Hm."}, "Okay, so"),
        ("llama3", {}, "Okay, so"),
    ],
)
def test_truncated_reasoning_gets_its_opening_tag(server, model, message, expected):
    server.respond = lambda request: build_completion("Okay, so", "length", **message)
    assert complete(create_client(model=model)).text == expected


def test_environment_headers_go_only_to_the_environments_server(server, monkeypatch):
    for name in ("OPENAI_API_KEY", "OPENAI_ORG_ID", "OPENAI_PROJECT_ID"):
        monkeypatch.setenv(name, "secret")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "X-Key: secret\nauthorization: Bearer other")
    monkeypatch.setenv("MY_KEY", KEY + "\n")
    complete(create_client(server.url), "One.")
    complete(create_client(server.url, "MY_KEY"), "Two.")
    complete(create_client(), "Three.")
    anonymous, keyed, default = (request.headers for request in server.requests)
    assert "secret" not in json.dumps([anonymous, keyed])
    assert "authorization" not in anonymous
    assert keyed["authorization"] == f"Bearer {KEY}"
    assert default["authorization"] == "Bearer secret"
    assert default["x-key"] == default["openai-organization"] == default["openai-project"]


@pytest.mark.parametrize(
    "response",
    [
        build_error(401, f"Incorrect API key provided: {KEY[:12]}****{KEY[-4:]}"),
        build_error(500, "x" * 285 + KEY),
        (200, json.dumps({"headers": KEY}).replace("/", r"\/")),
        build_completion(f"Your key is {KEY}", model=KEY),
    ],
)
def test_key_that_the_server_repeats_is_masked(server, monkeypatch, response):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    server.respond = lambda request: response
    try:
        text = repr(complete(create_client())._replace(seconds=0))
    except (SumbenchError, RequestError) as error:
        text = str(error)
    assert "[key]" in text
    text += "".join(path.read_text() for path in Path().rglob("*.json"))
    assert "sk-test" not in text and "cdef" not in text


@pytest.mark.parametrize(
    ("url", "key_env"),
    [
        ("http://me:s3cret@127.0.0.1:9/v1", None),
        ("http://127.0.0.1:9/v1?key=s3cret", None),
        ("me:s3cret@127.0.0.1", None),
        ("http://127.0.0.1:s3cret", None),
        ("http://127.0.0.1:9/v1", "sk-s3cret"),
    ],
)
def test_secret_in_an_option_is_rejected_and_not_repeated(url, key_env):
    with pytest.raises(SumbenchError) as caught:
        Endpoint(url, key_env)
    assert "s3cret" not in str(caught.value)
