"""The chat client: a model, its request parameters, and a cache that notices a model change."""

from __future__ import annotations

import threading
from collections.abc import Iterable
from typing import Any
from weakref import WeakValueDictionary

from sumbench.inference.chat.endpoint import Endpoint
from sumbench.inference.chat.identity import ModelIdentity
from sumbench.inference.chat.parameters import ExtraParameters, build_parameters
from sumbench.inference.chat.session import ChatSession, Validator
from sumbench.inference.chat.truncation import Messages, is_at_context_limit, is_count_too_low
from sumbench.inference.response import Response, ServedModel
from sumbench.inference.response_cache import ResponseCache, compute_cache_key


class ChatClient:
    """Thread-safe. `parameters` is the request body without `messages`."""

    def __init__(self, endpoint: Endpoint, parameters: dict[str, Any], retries: int) -> None:
        self.endpoint, self.parameters, self._retries = endpoint, parameters, retries
        self._session = ChatSession(endpoint, retries)
        self._cache = ResponseCache()
        self._lock = threading.Lock()
        self._key_locks: WeakValueDictionary[str, threading.Lock] = WeakValueDictionary()
        self._identity = ModelIdentity(self._session, self.parameters, endpoint.host)

    @classmethod
    def from_options(
        cls,
        model: str,
        url: str | None,
        key_env: str | None,
        temperature: float,
        max_tokens: int | None,
        seed: int | None,
        extra: ExtraParameters | None,
        retries: int,
    ) -> ChatClient:
        """Build the client from the options that `openai`, `judge` and `preference` share."""
        endpoint = Endpoint(url, key_env)
        parameters = build_parameters(endpoint, model, temperature, max_tokens, seed, extra)
        return cls(endpoint, parameters, retries)

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy has the same settings, and its own connections and locks."""
        return ChatClient, (self.endpoint, self.parameters, self._retries)

    def complete(
        self,
        messages: Messages,
        sample_id: str,
        timeout: float | None,
        uses_cache: bool = True,
        validate: Validator | None = None,
    ) -> Response:
        """Return the response, or raise `RequestError`. A failure is never cached.

        At a temperature above 0, each `sample_id` gets its own response.
        """
        if not uses_cache:
            return self._send(messages, timeout, validate)
        key = self._compute_key(messages)
        with self._lock:
            key_lock = self._key_locks.setdefault(key, threading.Lock())
        with key_lock:  # an identical request waits, then finds this response in the cache
            if response := self._find_cached(messages, sample_id, timeout):
                return response
            response = self._send(messages, timeout, validate)
            response = response._replace(sample_id=self._resolve_sample_id(sample_id))
            self._cache.write(key, [*self._read_cache(key, messages), response])
            return response

    def count_uncached(self, requests: Iterable[tuple[Messages, str]]) -> int:
        """Count the requests to send for `(messages, sample_id)` pairs, and validate the cache."""
        missing = {
            (self._compute_key(messages), self._resolve_sample_id(sample_id))
            for messages, sample_id in requests
            if not self._find_cached(messages, sample_id, None)
        }
        if missing:
            self.validate_cache()
        return len(missing)

    def validate_cache(self) -> None:
        self._cache.validate_writable()

    def detect_change(self, labels: Iterable[str | None], timeout: float | None) -> str | None:
        """Describe the change if none of the stored `ServedModel` labels is still served."""
        known = sorted(set(filter(None, labels)))
        models = map(ServedModel.parse_label, known)
        if not known or any(self._identity.is_current(model, timeout) for model in models):
            return None
        name = self.parameters["model"]
        return f"{self.endpoint.host} no longer serves '{known[0]}' under the name '{name}'"

    def close(self) -> None:
        self._session.close()

    def _find_cached(
        self, messages: Messages, sample_id: str, timeout: float | None
    ) -> Response | None:
        """Return the newest cached response that the currently served model generated."""
        key, sample = self._compute_key(messages), self._resolve_sample_id(sample_id)
        responses = self._read_cache(key, messages)
        for index, response in reversed(list(enumerate(responses))):
            name, listing = response.served_model
            if response.sample_id in (sample, None) and self._identity.is_current(
                response.served_model, timeout
            ):
                # A record without a sample or a listing is bound to the first that uses it.
                served_model = ServedModel(name, listing or self._identity.get_listing(timeout))
                responses[index] = response._replace(served_model=served_model, sample_id=sample)
                if (sample, served_model) != (response.sample_id, response.served_model):
                    self._cache.write(key, responses)
                return responses[index]
        return None

    def _send(
        self, messages: Messages, timeout: float | None, validate: Validator | None
    ) -> Response:
        listing = self._identity.get_listing(timeout)
        response = self._session.send(self.parameters | {"messages": messages}, timeout, validate)
        self._identity.record_name(name := response.served_model.name)
        return response._replace(served_model=ServedModel(name, listing))

    def _read_cache(self, key: str, messages: Messages) -> list[Response]:
        responses, is_format_1 = self._cache.read(key)
        if not is_format_1:
            return responses
        # Format 1 also stored null contents, as empty texts, and responses to truncated prompts.
        return [
            response
            for response in responses
            if response.text or response.is_truncated or response.is_refused
            if not is_count_too_low(messages, response.tokens_in)
            if not is_at_context_limit(response.tokens_in)
        ]

    def _compute_key(self, messages: Messages) -> str:
        return compute_cache_key(self.endpoint.url, self.parameters | {"messages": messages})

    def _resolve_sample_id(self, sample_id: str) -> str | None:
        return None if self.parameters.get("temperature") == 0 else sample_id
