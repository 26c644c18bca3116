"""Parses chat completions and model listings, and classifies a server's errors."""

from __future__ import annotations

import json
import math
import re
from typing import Any

from sumbench.errors import SumbenchError
from sumbench.inference.chat.endpoint import Endpoint
from sumbench.inference.chat.transport import HttpResponse
from sumbench.inference.response import Response, ServedModel
from sumbench.text.extraction import unwrap_response

_COMPLETE_REASONS = {"stop", "stop_sequence", "end_turn", "eos", "eos_token", "complete"}
_TOKEN_LIMIT_REASONS = {"length", "max_tokens"}
_REFUSAL_REASONS = {"content_filter", "content_filtered", "refusal", "safety", "sensitive"}
_CONTEXT_LIMIT_REASONS = {"model_length", "model_context_window_exceeded"}
_RETRYABLE_STATUS_CODES = {408, 409, 429}  # and 5xx

_REFUSAL_CODES = {"content_filter", "content_policy_violation"}
_NO_CREDIT_CODES = {"insufficient_quota", "billing_hard_limit_reached", "billing_not_active"}
_UNKNOWN_MODEL_CODES = {"model_not_found", "DeploymentNotFound"}
_UNSUPPORTED_CODES = {"unsupported_parameter", "unsupported_value"}
# Servers share no code for these errors, and some report them with status 400 or 500.
_INVALID_KEY = r"(?i)(invalid|incorrect|missing) api.key|api.key (is )?(not valid|invalid)"
_NO_CREDIT = r"(?i)credit balance is too low|insufficient (balance|credits)"
_UNKNOWN_MODEL = (
    r"(?i)(invalid|unknown|no such|not a valid) model\b(?! (input|output))"
    r"|model( \S+)? (is |was )?(not found|does not exist)|server is pinned to"
)

# The chat templates of these models put `<think>` in the prompt, so the response lacks it.
_OPENS_REASONING = r"(?i)deepseek-r1|r1-distill|qwq|qwen3\.[5-9]|-thinking"


class RequestError(Exception):
    """One request failed. A failure that all requests share is a `SumbenchError` instead."""

    def __init__(self, message: str, is_retryable: bool = True) -> None:
        super().__init__(message)
        self.is_retryable = is_retryable


class TokenLimitParameterError(RequestError):
    """The server requires `max_completion_tokens` in place of `max_tokens`."""


def parse_json(content: bytes | str) -> Any:
    """Return None if it is invalid. Unlike msgspec, `json` accepts a split surrogate pair."""
    try:
        return json.loads(content)
    except (ValueError, RecursionError):
        return None


def parse_completion(
    http_response: HttpResponse, body: dict[str, Any], endpoint: Endpoint, has_succeeded: bool
) -> Response:
    """Parse the response to the request `body`. `has_succeeded`: an earlier request did."""
    status_code, _, content = http_response
    document = parse_json(content)
    error = _get_path(document, "error") or _get_path(document, "choices", 0, "error")
    if error or not 200 <= status_code < 300:
        error = error or document or content.decode(errors="replace")
        if _get_error_codes(error) & _REFUSAL_CODES:
            return Response("", is_refused=True)
        raise _classify_error(status_code, error, body, endpoint, has_succeeded)
    message = _get_path(document, "choices", 0, "message")
    text = _read_content(message)
    if text is None:
        if content.lstrip().startswith(b"<") and not has_succeeded:
            raise _build_url_error(endpoint, "returns a web page")
        excerpt = endpoint.format_message(content.decode(errors="replace"))
        raise RequestError(f"the response is not a chat completion: {excerpt}")

    # A minimal server omits the key. A gateway sends null if its upstream ended prematurely.
    reason = str(document["choices"][0].get("finish_reason", "stop")).lower()
    is_refused = bool(message.get("refusal")) or reason in _REFUSAL_REASONS
    is_truncated = reason in _TOKEN_LIMIT_REASONS
    if not (is_refused or is_truncated):
        _validate_finish(reason, message, endpoint)
    name = document.get("model")
    name = endpoint.format_message(name) or None if isinstance(name, str) else None
    if is_truncated and _is_unclosed_reasoning(text, message, body, name):
        text = f"<think>{text}"
    return Response(
        endpoint.mask_key(text.strip()),
        tokens_in=_count_input_tokens(document),
        tokens_out=_get_count(document, "usage", "completion_tokens"),
        is_truncated=is_truncated,
        is_refused=is_refused,
        served_model=ServedModel(name),
    )


def _get_path(value: Any, *keys: str | int) -> Any:
    try:
        for key in keys:
            value = value[key]
    except (LookupError, TypeError):
        return None
    return value


def _get_count(document: Any, *keys: str) -> float:
    count = _get_path(document, *keys)
    return float(count) if type(count) is int and 0 <= count < 10**12 else math.nan


def _count_input_tokens(document: Any) -> float:
    count = _get_count(document, "usage", "prompt_tokens")
    # A count of cached tokens above the total shows that the total excludes them.
    for keys in (("prompt_tokens_details", "cached_tokens"), ("cache_read_input_tokens",)):
        if (cached_count := _get_count(document, "usage", *keys)) > count:
            return count + cached_count
    return count


def _read_content(message: Any) -> str | None:
    """Return a message's text, "" for null content, or None if the message is malformed."""
    if not isinstance(message, dict):
        return None
    if not isinstance(content := message.get("content"), str | list | None):
        return None
    try:
        return re.sub("[\ud800-\udfff]", "\ufffd", unwrap_response(content))
    except (SumbenchError, RecursionError):
        return None


def _validate_finish(reason: str, message: dict[str, Any], endpoint: Endpoint) -> None:
    if reason in _CONTEXT_LIMIT_REASONS:
        raise RequestError(
            f"the response exceeded the context length (finish_reason={reason}): raise the "
            "server's context length, or pass --truncate-source",
            is_retryable=False,
        )
    if reason not in _COMPLETE_REASONS:
        reason = "null" if reason == "none" else endpoint.format_message(reason)
        raise RequestError(f"the response is incomplete (finish_reason={reason})")
    if message.get("content") is None:
        raise RequestError("the response's content is null")


def _is_unclosed_reasoning(
    text: str, message: dict[str, Any], body: dict[str, Any], served_name: str | None
) -> bool:
    """Whether a truncated `text` is reasoning that the chat template opened."""
    return (
        bool(text and re.search(_OPENS_REASONING, f"{body['model']} {served_name}"))
        and "think>" not in text
        and not (message.get("reasoning") or message.get("reasoning_content"))
        and _get_path(body, "chat_template_kwargs", "enable_thinking") is not False
        and body.get("reasoning_effort") != "none"
    )


def _get_error_codes(error: Any) -> set[str]:
    codes = (_get_path(error, key) for key in ("code", "type"))
    return {code for code in codes if isinstance(code, str)}


def _classify_error(
    status_code: int, error: Any, body: dict[str, Any], endpoint: Endpoint, has_succeeded: bool
) -> Exception:
    text = _get_path(error, "message") or _get_path(error, "detail") or error or "no message"
    try:
        detail = f"HTTP {status_code}: {endpoint.format_message(str(text))}"
    except RecursionError:
        detail = f"HTTP {status_code}"
    is_retryable = not 300 <= status_code < 500 or status_code in _RETRYABLE_STATUS_CODES
    if status_code < 300 and _get_path(error, "code") in (401, 402):
        status_code = error["code"]  # a gateway that has already sent status 200
    codes, host, model = _get_error_codes(error), endpoint.host, body["model"]
    if status_code == 402 or codes & _NO_CREDIT_CODES or re.search(_NO_CREDIT, detail):
        return SumbenchError(f"{host} requires payment ({detail}): check the account's credit.")
    if (
        codes & _UNKNOWN_MODEL_CODES
        or _get_path(error, "param") == "model"
        or re.search(_UNKNOWN_MODEL, detail)
    ):
        return SumbenchError(f"{host} does not serve the model '{model}' ({detail}): check model=.")
    is_forbidden = status_code == 403 and not has_succeeded
    if status_code == 401 or is_forbidden or re.search(_INVALID_KEY, detail):
        if endpoint.key_env:
            return SumbenchError(f"{host} rejects the key ({detail}): check {endpoint.key_env}.")
        return SumbenchError(
            f"{host} requires a key ({detail}): name its environment variable with key_env=NAME."
        )
    if "max_tokens" in body and re.search("(?i)use .?max_completion_tokens", detail):
        return TokenLimitParameterError(detail)
    if codes & _UNSUPPORTED_CODES:
        return SumbenchError(f"{host} rejects a parameter ({detail}): change that option.")
    if status_code in (404, 405) or 300 <= status_code < 400:
        return _build_url_error(endpoint, f"has no chat endpoint for model '{model}' ({detail})")
    return RequestError(detail, is_retryable)


def _build_url_error(endpoint: Endpoint, problem: str) -> SumbenchError:
    return SumbenchError(f"{endpoint.url} {problem}: check the URL, which usually ends in /v1.")


def parse_listing(content: bytes, model: str) -> str | None:
    """Return what identifies the weights behind `model` in a `/models` response, if anything."""
    entries = _get_path(parse_json(content), "data")
    if not isinstance(entries, list):
        return None
    matches = [entry for entry in entries if _get_path(entry, "id") in (model, f"{model}:latest")]
    if len(entries := matches or entries) != 1:  # a server with one model may ignore the name
        return None
    entry = entries[0]
    parts = [
        _get_path(entry, "root") or _get_path(entry, "id"),  # vLLM: the path of the weights
        _get_path(entry, "meta", "size"),  # llama.cpp
        # Ollama reports the modification time. Other servers report the time of the request.
        _get_path(entry, "created") if _get_path(entry, "owned_by") == "library" else None,
    ]
    listing = " ".join(str(part) for part in parts if isinstance(part, str | int))
    return listing or None
