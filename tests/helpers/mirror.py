"""A server on this machine that stands in for the hub and other hosts, faults included."""

import hashlib
import json
import threading
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

from tests.helpers.support import write_file


class Request(NamedTuple):
    path: str
    range: str | None
    authorization: str | None
    time: float


class Handler(BaseHTTPRequestHandler):
    """Serves `files`. Each request takes one of `faults`: a status with any headers, or a word."""

    def do_GET(self):
        server, asked = self.server, self.headers["Range"]
        server.requests.append(
            Request(self.path, asked, self.headers["Authorization"], time.monotonic())
        )
        body = server.files.get(self.path[1:])
        fault = server.faults.pop(0) if server.faults else None
        if isinstance(fault, tuple):
            return self.begin(*fault)
        if body is None or isinstance(fault, int):
            return self.begin(fault or 404, {})
        first = int(asked[6:-1]) if asked and fault not in ("whole", "whole cut") else 0
        if first >= len(body):
            return self.begin(416, {})
        body = {
            "html": b"<!DOCTYPE html><p>Quota exceeded",
            "wrong": body.upper(),
            "endless": body * 3,
        }.get(fault, body)
        headers = {} if fault == "cut unsized" else {"Content-Length": len(body) - first}
        if first:
            headers["Content-Range"] = f"bytes {first}-{len(body) - 1}/{len(body)}"
        self.begin(206 if first else 200, headers)
        if fault == "trickle":
            while not server.released.wait(0.02):
                self.wfile.write(body[first : (first := first + 1)])
        elif fault == "a little":
            self.wfile.write(body[first : first + 5000])
        elif fault in ("cut", "whole cut", "cut unsized", "stall"):
            self.wfile.write(body[first : len(body) // 2])
        else:
            self.wfile.write(body[first:])
        return server.released.wait(60) if fault == "stall" else None

    def begin(self, status, headers):
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, str(value))
        self.end_headers()

    def log_message(self, *_):
        pass


@contextmanager
def serve_mirror(tls=None):
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        server.url = f"{'https' if tls else 'http'}://127.0.0.1:{server.server_port}"
        server.files, server.faults, server.requests = {}, [], []
        server.released = threading.Event()
        server.handle_error = lambda *_: None  # clients hang up on purpose
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield server
        finally:
            server.released.set()
            server.shutdown()


def get_size_and_checksum(body):
    return {"bytes": len(body), "sha256": hashlib.sha256(body).hexdigest()}


def write_manifest(key, split, entries):
    write_file("manifest.json", json.dumps({key: {split: entries}}))
