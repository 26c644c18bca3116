"""A mock chat endpoint on loopback."""

import json
import threading
import time
from collections.abc import Iterator
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple


class ChatRequest(NamedTuple):
    path: str
    headers: dict
    body: dict
    time: float

    @property
    def prompt(self):
        return self.body["messages"][-1]["content"]


def build_completion(content, finish_reason="stop", model=None, tokens_in=11, **message):
    message = {"role": "assistant", "content": content, **message}
    return 200, {
        "model": model,
        "choices": [{"index": 0, "message": message, "finish_reason": finish_reason}],
        "usage": {"prompt_tokens": tokens_in, "completion_tokens": 7},
    }


def build_error(status_code, message="it failed", **fields):
    return status_code, {"error": {"message": message, **fields}}


def echo_last_words(request):
    return build_completion(" ".join(request.prompt.split()[-20:]))


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        self._send(*((200, {"data": self.server.models}) if self.server.models else (404, "")))

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        headers = {name.lower(): value for name, value in self.headers.items()}
        request = ChatRequest(self.path, headers, body, time.monotonic())
        self.server.requests.append(request)
        time.sleep(self.server.delay)
        self._send(*self.server.respond(request))

    def _send(self, status_code, body):
        self.close_connection = status_code is None or isinstance(body, Iterator)
        if status_code is None:
            return
        self.send_response(status_code)
        self.send_header("Content-Type", "application/json")
        for name, value in self.server.response_headers.items():
            self.send_header(name, value)
        if not isinstance(body, Iterator):
            body = [(body if isinstance(body, str) else json.dumps(body)).encode()]
            self.send_header("Content-Length", str(len(body[0])))
        self.end_headers()
        for chunk in body:
            self.wfile.write(chunk)

    def log_message(self, *arguments):
        pass


class ChatServer(ThreadingHTTPServer):
    """`respond(request)` returns a status code and a body: JSON, text, or an iterator of bytes.

    A status code of None closes the connection. `models` holds the entries of `/models`.
    """

    request_queue_size = 256

    def __init__(self, respond=echo_last_words, delay=0.0):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.respond, self.delay, self.requests, self.models = respond, delay, [], []
        self.response_headers = {"Retry-After-Ms": "1"}
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def handle_error(self, request, client_address):
        """Tests time out and kill clients on purpose."""

    def __exit__(self, *error):
        self.shutdown()
        self.server_close()
