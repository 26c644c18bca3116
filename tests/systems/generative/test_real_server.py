"""`openai` against a real server: `transformers serve` on loopback."""

import socket
import subprocess
import sys
from pathlib import Path

import pytest

from sumbench.datasets.example import Example
from sumbench.errors import SumbenchError
from sumbench.settings import Budget
from sumbench.systems.generative.hf import hf
from sumbench.systems.generative.openai import openai
from tests.helpers.support import wait_until

pytestmark = pytest.mark.models

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
EXAMPLES = [Example("a", ["The river burst its banks on Monday.", "Schools stay closed."], [])]
BUDGETS = [Budget("words", 10)]


@pytest.fixture(scope="module")
def url():
    for package in ("transformers", "accelerate", "fastapi", "uvicorn"):
        pytest.importorskip(package)
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]

    def is_listening():
        assert server.poll() is None, "the server did not start"
        with socket.socket() as client:
            return client.connect_ex(("127.0.0.1", port)) == 0

    options = f"serve {MODEL} --host 127.0.0.1 --port {port} --device cpu --dtype float32"
    program = Path(sys.executable).with_name("transformers")
    with subprocess.Popen([program, *options.split()]) as server:
        try:
            wait_until(is_listening)
            yield f"http://127.0.0.1:{port}/v1"
        finally:
            server.terminate()


def test_served_and_local_model_agree(url):
    [[served]] = openai(model=MODEL, url=url, max_tokens=8).generate(EXAMPLES, BUDGETS)
    [[local]] = hf(model=MODEL, max_tokens=8, device="cpu").generate(EXAMPLES, BUDGETS)
    assert served.text
    assert served._replace(seconds=0, served_model=None) == local._replace(seconds=0)


def test_wrong_model_or_path_stops_the_run(url):
    with pytest.raises(SumbenchError, match="does not serve the model 'other'"):
        openai(model="other", url=url).generate(EXAMPLES, BUDGETS)
    with pytest.raises(SumbenchError, match="ends in /v1"):
        openai(model=MODEL, url=url.removesuffix("/v1")).generate(EXAMPLES, BUDGETS)
