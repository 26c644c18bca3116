"""Resolving and loading models, and the one-line error of each failure."""

import shutil
import socket
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from types import SimpleNamespace

import pytest
from huggingface_hub import constants, hf_api

from sumbench.errors import SumbenchError
from sumbench.inference.checkpoint import Checkpoint
from tests.helpers.tiny_models import save_tiny_model

NAME = "distilbert/distilbert-base-uncased"


def set_hub_port(port, monkeypatch):
    url = f"http://127.0.0.1:{port}"
    template = constants.HUGGINGFACE_CO_URL_TEMPLATE.replace(constants.ENDPOINT, url)
    monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
    monkeypatch.setattr(constants, "ENDPOINT", url)
    monkeypatch.setattr(hf_api.api, "endpoint", url)  # it keeps the value from its import
    monkeypatch.setattr("time.sleep", lambda _: pytest.fail("it waited to retry"))


@pytest.fixture
def closed_port():
    with socket.socket() as unbound:
        unbound.bind(("127.0.0.1", 0))
        yield unbound.getsockname()[1]


@pytest.fixture
def directory():
    return Path(save_tiny_model("model", "bert"))


def load_model(name="model", auto_class="AutoModel"):
    return Checkpoint.resolve(name).load_model(auto_class, device="cpu")


def test_missing_extra_names_the_install_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "transformers", None)
    with pytest.raises(SumbenchError, match=r"pip install .*\[models\]"):
        Checkpoint.resolve(NAME)


@pytest.mark.models
class TestHub:
    def test_unreachable_hub_fails_without_retries(self, closed_port, monkeypatch):
        set_hub_port(closed_port, monkeypatch)
        with pytest.raises(SumbenchError, match="not in the cache, and the request to the hub"):
            Checkpoint.resolve("someone/something")

    def test_unknown_model_is_named(self, monkeypatch):
        class NotFound(BaseHTTPRequestHandler):
            def do_HEAD(self):
                self.send_error(404)

        with HTTPServer(("127.0.0.1", 0), NotFound) as server:
            threading.Thread(target=server.handle_request, daemon=True).start()
            set_hub_port(server.server_port, monkeypatch)
            with pytest.raises(SumbenchError, match=r"'someone/something' .* HTTP 404"):
                Checkpoint.resolve("someone/something")

    def test_cached_model_loads_offline(self, closed_port, monkeypatch):
        online = Checkpoint.resolve(NAME)
        online.load_tokenizer(), online.load_model(device="cpu", num_hidden_layers=1)
        set_hub_port(closed_port, monkeypatch)
        for name in (NAME, f"{NAME}@{online.revision}"):
            assert str(offline := Checkpoint.resolve(name)) == f"{NAME}@{online.revision[:12]}"
        assert offline.load_tokenizer().tokenize("The mill") == ["the", "mill"]
        assert offline.load_model(device="cpu", num_hidden_layers=1).config.dim == 768

    @pytest.fixture
    def converted_repository(self, directory, monkeypatch):
        """A cached repository with no safetensors at commit a…; the bot converted it as c…."""
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(Path("hub").resolve()))
        snapshots = Path("hub/models--org--old/snapshots")
        shutil.copytree(directory, snapshots / ("a" * 40), ignore=lambda *_: ["model.safetensors"])
        shutil.copytree(directory, snapshots / ("c" * 40))
        requests = {
            "refs/pr/1": ("stranger", "1a"),
            "refs/pr/2": ("SFconvertbot", "2b"),
            "refs/pr/3": ("SFconvertbot", "ca"),
        }
        monkeypatch.setattr("huggingface_hub.file_exists", lambda *_, **__: False)
        monkeypatch.setattr(
            "huggingface_hub.get_repo_discussions",
            lambda *_, **__: [
                SimpleNamespace(git_reference=reference, author=author)
                for reference, (author, _) in requests.items()
            ],
        )
        monkeypatch.setattr(
            "huggingface_hub.list_repo_commits",
            lambda _, revision: [SimpleNamespace(commit_id=c * 40) for c in requests[revision][1]],
        )

    def test_weights_come_from_the_bots_conversion_of_the_commit(self, converted_repository):
        assert Checkpoint("org/old", "a" * 40).find_weights() == "c" * 40
        model = Checkpoint("org/old", "a" * 40, is_offline=True).load_model(device="cpu")
        assert model.config.hidden_size == 32

    def test_commit_without_a_conversion_names_the_fix(self, converted_repository):
        with pytest.raises(SumbenchError, match=r"no safetensors weights.*refs/pr/N"):
            Checkpoint("org/old", "d" * 40).find_weights()


@pytest.mark.models
class TestDirectory:
    def test_revision_depends_only_on_the_content(self, directory):
        copy = shutil.copytree(directory, Path("copy"))
        assert str(Checkpoint.resolve("copy")) == str(Checkpoint.resolve("model"))
        (copy / "README.md").write_text("---\nlanguage: [de, fr]\n---\n")
        assert str(Checkpoint.resolve("copy")) != str(Checkpoint.resolve("model"))
        assert Checkpoint.resolve("copy").read_languages() == ["de", "fr"]
        assert Checkpoint.resolve("model").read_languages() == []

    def test_missing_parts_are_never_initialized_randomly(self, directory):
        with pytest.raises(SumbenchError, match="no weights for 'classifier"):
            load_model(auto_class="AutoModelForSequenceClassification")
        shutil.copytree(directory, "bare", ignore=shutil.ignore_patterns("tok*"))
        with pytest.raises(SumbenchError, match="no vocabulary"):
            Checkpoint.resolve("bare").load_tokenizer()

    @pytest.mark.parametrize(
        ("filename", "content", "message"),
        [
            ("config.json", None, "has no config.json"),
            ("config.json", "{", "cannot load model.*JSON"),
            ("config.json", '{"model_type": "x", "auto_map": {"AutoConfig": "a.B"}}', "never run"),
            ("model.safetensors", None, "pickled weights are not loaded"),
            ("model.safetensors", "version 1", "cannot load model.*header"),
        ],
    )
    def test_load_error_names_its_cause(self, directory, filename, content, message):
        (directory / filename).unlink()
        if content:
            (directory / filename).write_text(content)
        with pytest.raises(SumbenchError, match=message) as caught:
            load_model()
        assert "\n" not in str(caught.value)

    def test_missing_path_is_not_requested_from_the_hub(self):
        with pytest.raises(SumbenchError, match="is not a directory: check the path"):
            Checkpoint.resolve("./absent")

    def test_failed_device_transfer_names_its_cause(self, directory, monkeypatch):
        import torch

        def raise_out_of_memory(*_):
            raise torch.OutOfMemoryError

        monkeypatch.setattr(torch.nn.Module, "to", raise_out_of_memory)
        with pytest.raises(SumbenchError, match="out of memory"):
            load_model()

    def test_tokenizer_loads_from_a_sentencepiece_model_alone(self):
        from huggingface_hub import hf_hub_download

        for filename in ("config.json", "spiece.model"):
            shutil.copy(hf_hub_download("google-t5/t5-small", filename), filename)
        tokenizer = Checkpoint.resolve(".").load_tokenizer()
        assert tokenizer.tokenize("The mill") == ["▁The", "▁mill"]
