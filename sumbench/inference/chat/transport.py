"""HTTP requests under a total deadline, callable from any thread.

The timeouts of HTTP clients apply to each read, so a server that sends keep-alive bytes defeats
them. Only cancellation bounds a whole request, so requests run on a background event loop.
"""

from __future__ import annotations

import asyncio
import json
import threading
from collections.abc import Mapping
from functools import cache
from typing import Any, NamedTuple

from sumbench.errors import import_extra

_CONNECT_TIMEOUT_SECONDS = 10.0
_MAX_RESPONSE_MEGABYTES = 16
_loop_lock = threading.Lock()


class HttpResponse(NamedTuple):
    status_code: int
    headers: Mapping[str, str]
    content: bytes


class TransportError(Exception):
    """No complete response arrived."""


class ConnectError(TransportError):
    """No connection was established."""


@cache
def _start_event_loop() -> asyncio.AbstractEventLoop:
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name="sumbench-http", daemon=True).start()
    return loop


class Transport:
    """It follows no redirect, which would send the source to a host that the user did not name."""

    def __init__(self, headers: Mapping[str, str]) -> None:
        self._httpx = import_extra("httpx2", "llm")
        self._headers = headers
        self._ssl_context = self._httpx.create_ssl_context()
        # A client for each concurrent request: a shared pool scans all connections per request.
        self._idle_clients: list[Any] = []
        with _loop_lock:
            self._loop = _start_event_loop()

    def send(self, url: str, body: Any, timeout: float) -> HttpResponse:
        """POST `body` as JSON, or GET if it is None."""
        content = None if body is None else json.dumps(body).encode()
        request = self._send(url, content, timeout)
        return asyncio.run_coroutine_threadsafe(request, self._loop).result()

    def close(self) -> None:
        """Close the idle connections. A later `send` opens new ones."""
        asyncio.run_coroutine_threadsafe(self._close(), self._loop).result()

    async def _close(self) -> None:
        while self._idle_clients:
            await self._idle_clients.pop().aclose()

    async def _send(self, url: str, content: bytes | None, timeout: float) -> HttpResponse:
        httpx = self._httpx
        client = self._idle_clients.pop() if self._idle_clients else self._create_client()
        try:
            async with (
                asyncio.timeout(timeout),
                client.stream("POST" if content else "GET", url, content=content) as response,
            ):
                received = bytearray()
                async for chunk in response.aiter_bytes():
                    received += chunk
                    if len(received) > _MAX_RESPONSE_MEGABYTES * 1e6:
                        raise TransportError(f"the response exceeds {_MAX_RESPONSE_MEGABYTES} MB")
                return HttpResponse(response.status_code, response.headers, bytes(received))
        except TimeoutError:
            raise TransportError(f"timed out after {timeout:g} s") from None
        except (
            httpx.ConnectError,
            httpx.ConnectTimeout,
            httpx.ProxyError,
            httpx.InvalidURL,
        ) as error:
            raise ConnectError(_describe_error(error)) from None
        except (httpx.HTTPError, OSError) as error:
            raise TransportError(f"the connection failed: {_describe_error(error)}") from None
        finally:
            self._idle_clients.append(client)

    def _create_client(self) -> Any:
        timeout = self._httpx.Timeout(None, connect=_CONNECT_TIMEOUT_SECONDS)
        try:
            return self._httpx.AsyncClient(
                headers=self._headers, verify=self._ssl_context, timeout=timeout
            )
        except (ValueError, ImportError, self._httpx.InvalidURL) as error:
            raise ConnectError(f"unusable proxy setting: {type(error).__name__}") from None


def _describe_error(error: BaseException) -> str:
    return str(error) or type(error).__name__
