import os
import signal

import pytest
from hypothesis import HealthCheck, settings

from tests.helpers.support import SHARED, read_rows

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=int(os.environ.get("FUZZ_EXAMPLES", "100")),
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")

# A shell's background job ignores Ctrl-C, and the processes that the tests interrupt would too.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session")
def shared():
    if not SHARED.is_dir():
        pytest.skip("the public test data is not in ../shared")
    return SHARED


@pytest.fixture(scope="session")
def clusters(shared):
    return read_rows(shared / "data/multi-news/validation.jsonl")


@pytest.fixture(scope="session")
def cases(shared):
    return read_rows(shared / "data/cases.jsonl")


@pytest.fixture
def punkt(shared, monkeypatch):
    import nltk

    monkeypatch.setenv("NLTK_DATA", str(shared / "data/nltk_data"))
    monkeypatch.setattr(nltk.data, "path", [str(shared / "data/nltk_data")])


@pytest.fixture(autouse=True)
def _isolate_test(tmp_path, monkeypatch):
    """Each test runs in an empty directory, and has no manifest that names a real host."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("SUMBENCH_DATA", str(tmp_path / "cache"))
    monkeypatch.setenv("SUMBENCH_MANIFEST", str(tmp_path / "manifest.json"))
    monkeypatch.setenv("SUMBENCH_CACHE", str(tmp_path / "responses"))
    monkeypatch.setenv("OPENAI_BASE_URL", "http://127.0.0.1:9/v1")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
