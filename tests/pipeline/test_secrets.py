"""No key, token or password reaches a file or a message."""

from pathlib import Path

import pytest

from sumbench import SumbenchError, load_run, run
from sumbench.systems.registry import find_systems
from sumbench.utils.secrets import mask_credentials, mask_secrets
from tests.helpers.support import run_cli, write_file

ENVIRONMENT_SECRET, OPTION_SECRET = "sk-environment-0123456789", "sk-option-9876543210"
USER_CODE = """
import os

def quote_option(articles, api_key=""):
    raise ValueError(f"rejected {api_key}")

def quote_environment(cluster):
    raise ValueError("x" * 270 + os.environ["VENDOR_TOKEN"])

def print_environment(articles):
    return "The header is " + os.environ["VENDOR_TOKEN"]

def length(summary, access_token=""):
    return len(summary)

def broken(summary, access_token=""):
    raise ValueError(access_token)
"""


@pytest.fixture(autouse=True)
def _set_up_secrets(monkeypatch):
    monkeypatch.setenv("VENDOR_TOKEN", ENVIRONMENT_SECRET)
    monkeypatch.setattr("sumbench.utils.secrets._registered_secrets", set())
    write_file("mine.py", USER_CODE)


def test_no_secret_reaches_a_file_or_the_terminal():
    write_file("s.sh", 'echo "denied: $VENDOR_TOKEN $2" >&2; exit 1')
    command = (
        f"run --data sample --limit 2 --jobs 1 --out out"
        f" --metric mine.py:length:access_token={OPTION_SECRET}"
        f" --algo mine.py:quote_option:api_key={OPTION_SECRET} --algo mine.py:quote_environment"
        f" --algo 'command:run=sh s.sh --token {OPTION_SECRET}' --algo mine.py:print_environment"
        f" --baseline mine.py:quote_option:api_key={OPTION_SECRET}"
    )
    result = run_cli(command, 1)
    files = [path.read_text("latin-1") for path in Path("out").iterdir()]
    for text in (result.stdout, result.stderr, *files):
        assert ENVIRONMENT_SECRET[:10] not in text
        assert OPTION_SECRET[:10] not in text
    outputs = next(load_run("out").cases()).outputs
    assert outputs[0].error == "ValueError: rejected ***"
    assert outputs[2].error == "exit code 1: denied: *** ***"
    assert outputs[3].text == "The header is ***"


def test_api_error_is_masked():
    with pytest.raises(SumbenchError, match=r"ValueError: \*\*\*"):
        run("lead", data="sample", metric=f"mine.py:broken:access_token={OPTION_SECRET}", jobs=1)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("f.py:f:api_key=k1,name=f", "f.py:f:api_key=***,name=f"),
        ("run=tool --Password 'a b' --top 3", "run=tool --Password *** --top 3"),
        ("url=http://me:pw@host/v1?key=ABCDEFGH&v=2", "url=http://me:***@host/v1?key=***&v=2"),
        ("-H 'Authorization: Bearer abc123456'", "-H 'Authorization: Bearer ***'"),
        ('{"accessToken": "abc123456"}', '{"accessToken": "***"}'),
        ("key_env=VENDOR_TOKEN,max_tokens=100000000,sort_key=length", None),
        ("keyfacts:field=key_points", None),
        ("SyntaxError: unexpected token: something", None),
    ],
)
def test_secret_options_are_masked(text, expected):
    assert mask_secrets(text) == (expected or text)


def test_placeholder_key_does_not_alter_a_summary(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "anything")
    assert mask_credentials("Ask anything about case_number_12345.").startswith("Ask anything")
    assert find_systems(["lead:name=anything"])[0].name == "anything"


def test_short_values_are_masked_unless_they_are_ordinary_words(monkeypatch):
    for name, value in {"DB_PASSWORD": "hunter", "A_KEY": "ab12cd", "B_KEY": "ollama"}.items():
        monkeypatch.setenv(name, value)
    assert mask_secrets("hunter ab12cd ollama") == "*** *** ollama"
