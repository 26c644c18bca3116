import pytest

from tests.helpers.chat_server import ChatServer, build_completion


@pytest.fixture
def server(monkeypatch):
    with ChatServer(lambda request: build_completion("A flood.")) as server:
        monkeypatch.setenv("OPENAI_BASE_URL", server.url)
        monkeypatch.delenv("OPENAI_API_KEY", raising=False)
        yield server
