"""Sends chat requests to one model, with retries, and rejects incomplete responses."""

from __future__ import annotations

import contextlib
import email.utils
import random
import time
from collections.abc import Callable, Mapping
from typing import Any

from sumbench.errors import SumbenchError
from sumbench.inference.chat.endpoint import COMPLETIONS_PATH, Endpoint
from sumbench.inference.chat.protocol import (
    RequestError,
    TokenLimitParameterError,
    parse_completion,
    parse_listing,
)
from sumbench.inference.chat.transport import ConnectError, HttpResponse, Transport, TransportError
from sumbench.inference.chat.truncation import (
    estimate_min_tokens,
    extend_prompt,
    is_at_context_limit,
    is_count_too_low,
)
from sumbench.inference.response import Response

# Raises RequestError for a response that the caller cannot use.
Validator = Callable[[Response], object]

_DEFAULT_TIMEOUT_SECONDS = 600.0
_LISTING_TIMEOUT_SECONDS = 10.0
_INITIAL_BACKOFF_SECONDS, _MAX_BACKOFF_SECONDS, _MAX_RETRY_AFTER_SECONDS = 0.5, 8.0, 120.0
_PROBE_MAX_TOKENS = 16  # the lowest limit that every known server accepts


class ChatSession:
    """Thread-safe. Raises `SumbenchError` if all requests would fail, else `RequestError`."""

    def __init__(self, endpoint: Endpoint, retries: int) -> None:
        self._endpoint, self._retries = endpoint, retries
        self._transport = Transport(endpoint.headers)
        self._has_succeeded = False
        self._rejects_max_tokens = False

    def send(
        self, body: dict[str, Any], timeout: float | None, validate: Validator | None = None
    ) -> Response:
        """Return a complete response to an untruncated prompt. `timeout` bounds each attempt."""

        def validate_all(response: Response) -> None:
            self._validate_prompt_length(body, response, timeout)
            if validate:
                validate(response)

        start = time.perf_counter()
        response = self._send_with_retries(body, timeout, validate_all)
        return response._replace(seconds=time.perf_counter() - start)

    def send_probe(self, body: dict[str, Any], timeout: float | None) -> Response | None:
        """Send `body` with a minimal token limit. Return None on any failure."""
        limit_key = "max_completion_tokens" if "max_completion_tokens" in body else "max_tokens"
        try:
            return self._send_with_retries(body | {limit_key: _PROBE_MAX_TOKENS}, timeout)
        except (RequestError, SumbenchError):
            return None

    def fetch_listing(self, model: str, timeout: float | None) -> str | None:
        """Return what identifies `model` in `/models`, or None if that is unavailable."""
        timeout = min(timeout or _LISTING_TIMEOUT_SECONDS, _LISTING_TIMEOUT_SECONDS)
        try:
            response = self._transport.send(f"{self._endpoint.url}/models", None, timeout)
        except TransportError:
            return None
        listing = parse_listing(response.content, model) if response.status_code == 200 else None
        return listing and self._endpoint.format_message(listing)

    def close(self) -> None:
        self._transport.close()

    def _send_with_retries(
        self, body: dict[str, Any], timeout: float | None, validate: Validator | None = None
    ) -> Response:
        attempt = 0
        billed: list[Response] = []  # includes responses that `validate` rejected
        while True:
            headers: Mapping[str, str] = {}
            request = self._adapt_body(body)
            try:
                http_response = self._post(request, timeout, attempt == self._retries)
                headers = http_response.headers
                response = parse_completion(
                    http_response, request, self._endpoint, self._has_succeeded
                )
                self._has_succeeded = True
                billed.append(response)
                if validate:
                    validate(response)
                return response._replace(
                    tokens_in=sum(each.tokens_in for each in billed),
                    tokens_out=sum(each.tokens_out for each in billed),
                )
            except TokenLimitParameterError:
                self._rejects_max_tokens = True
            except RequestError as error:
                if not error.is_retryable or attempt == self._retries:
                    raise
                time.sleep(_compute_retry_delay(headers, attempt))
                attempt += 1

    def _adapt_body(self, body: dict[str, Any]) -> dict[str, Any]:
        if not (self._rejects_max_tokens and "max_tokens" in body):
            return body
        others = {key: value for key, value in body.items() if key != "max_tokens"}
        return others | {"max_completion_tokens": body["max_tokens"]}

    def _post(self, body: dict[str, Any], timeout: float | None, is_last: bool) -> HttpResponse:
        url = self._endpoint.url
        try:
            return self._transport.send(
                url + COMPLETIONS_PATH, body, timeout or _DEFAULT_TIMEOUT_SECONDS
            )
        except ConnectError as error:
            message = f"cannot connect to {url} ({self._endpoint.format_message(str(error))})"
            if is_last and not self._has_succeeded:
                raise SumbenchError(
                    f"{message}: check the URL, and that the server is running."
                ) from None
            raise RequestError(message) from None
        except TransportError as error:
            raise RequestError(self._endpoint.format_message(str(error))) from None

    def _validate_prompt_length(
        self, body: dict[str, Any], response: Response, timeout: float | None
    ) -> None:
        messages, tokens_in = body["messages"], response.tokens_in
        if is_count_too_low(messages, tokens_in):
            evidence = f"a prompt of at least {estimate_min_tokens(messages):,}"
        elif (
            is_at_context_limit(tokens_in)
            and (probe := self.send_probe(body | {"messages": extend_prompt(messages)}, timeout))
            and probe.tokens_in == tokens_in
        ):
            evidence = "this prompt and of a longer one"
        else:
            return
        raise RequestError(
            f"the server truncated the prompt (it read {tokens_in:,.0f} tokens of {evidence}): "
            "raise its context length (Ollama: OLLAMA_CONTEXT_LENGTH), or pass --truncate-source",
            is_retryable=False,
        )


def _compute_retry_delay(headers: Mapping[str, str], attempt: int) -> float:
    """Return the delay that the server requests, or else an exponential backoff with jitter."""
    parsers: list[tuple[str, Callable[[str], float]]] = [
        ("retry-after-ms", lambda text: float(text) / 1000),
        ("retry-after", float),
        ("retry-after", lambda t: email.utils.parsedate_to_datetime(t).timestamp() - time.time()),
    ]
    for name, parse in parsers:
        with contextlib.suppress(KeyError, ValueError, OverflowError):
            if (delay := parse(headers[name])) >= 0:
                return min(delay, _MAX_RETRY_AFTER_SECONDS)
    backoff = min(_INITIAL_BACKOFF_SECONDS * 2 ** min(attempt, 10), _MAX_BACKOFF_SECONDS)
    return backoff * random.uniform(0.75, 1)
