"""Reduces a parsed response of a chat, completion or batch API to its text."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from sumbench.errors import SumbenchError, format_item_list

# An object with one of these keys is an API envelope, whose other texts are metadata.
_ENVELOPE_KEYS = {
    "role", "from", "type", "object", "model", "usage", "choices", "candidates", "generations",
    "messages", "parts", "custom_id", "recordId", "request", "request_id", "status_code", "done",
    "finish_reason", "finishReason", "stop_reason", "stopReason", "completionReason",
    "inputTextTokenCount", "response_metadata", "lc",
}  # fmt: skip
# Where an envelope holds its payload, by precedence.
_PAYLOAD_KEYS = (
    "choices", "candidates", "generations", "results", "outputs", "response", "body", "result",
    "modelOutput", "output", "message", "messages", "content", "parts", "text", "outputText",
    "generated_text", "generation", "completion", "value", "kwargs", "data",
)  # fmt: skip
_ALTERNATIVE_KEYS = ("choices", "candidates", "generations", "results", "outputs")
_ASSISTANT_ROLES = {"assistant", "model", "ai", "gpt", "bot", "chatbot"}
_OTHER_ROLES = {"user", "human", "system", "developer", "tool", "function"}
_REASONING_KEYS = {"reasoningContent", "thinking"}
_FAILURE_STATES = {"error", "errored", "failed", "canceled", "cancelled", "expired"}


class FailedRequestError(SumbenchError):
    """The response reports an error in place of a text. Its example counts as failed."""


class UnknownEnvelopeError(SumbenchError):
    """The value has no known format, and holds several texts that could be the summary."""


def unwrap_response(value: object) -> str:
    """Return the text in a parsed JSON value. A null is an empty text."""
    if isinstance(value, str):
        return value
    if isinstance(value, Mapping):
        return _unwrap_object(value)
    if isinstance(value, Sequence):
        return _unwrap_list(value)
    return "" if value is None else str(value)


def _unwrap_object(response: Mapping[str, Any]) -> str:
    _raise_if_failed(response)
    if _is_non_text_block(response) or _get_role(response) in _OTHER_ROLES:
        return ""
    if not _ENVELOPE_KEYS.isdisjoint(response):
        for key in _PAYLOAD_KEYS:
            if payload := response.get(key):
                if key in _ALTERNATIVE_KEYS and isinstance(payload, list) and len(payload) > 1:
                    raise UnknownEnvelopeError(
                        f"the response has {len(payload)} alternatives in '{key}': select one "
                        f"with a --summary-field path that contains '{key}.0'."
                    )
                return unwrap_response(payload)
        if not response.get("tool_calls") and any(key in response for key in _PAYLOAD_KEYS):
            return ""
    keys = [key for key, value in response.items() if _contains_text(value)]
    if len(keys) > 1:
        raise UnknownEnvelopeError(
            f"the output has texts under {format_item_list(keys)}: select the summary with "
            "--summary-field or --extract."
        )
    return unwrap_response(response[keys[0]]) if keys else ""


def _unwrap_list(items: Sequence[Any]) -> str:
    objects = [item for item in items if isinstance(item, Mapping)]
    if not objects:
        return "\n".join(map(unwrap_response, items))
    if any(map(_get_role, objects)):
        turns = [item for item in objects if _get_role(item) in _ASSISTANT_ROLES]
        return unwrap_response(turns[-1]) if turns else ""
    blocks = list(filter(None, map(unwrap_response, items)))
    if len(blocks) > 1 and not all("text" in item or "type" in item for item in objects):
        raise UnknownEnvelopeError(
            f"the output is a list of {len(blocks)} objects with a text each: select the summary "
            "with --summary-field or --extract."
        )
    # Citations split a text into blocks in mid-sentence, so only a finished sentence gets a break.
    return re.sub(r"(?<=[.!?])\0(?=\w)", "\n", "\0".join(blocks)).replace("\0", "")


def _get_role(message: Mapping[str, Any]) -> str | None:
    """OpenAI's `role`, ShareGPT's `from`, or LangChain's `type`."""
    for key in ("role", "from", "type"):
        role = str(message.get(key)).lower()
        if role in _ASSISTANT_ROLES or role in _OTHER_ROLES:
            return role
    return None


def _is_non_text_block(block: Mapping[str, Any]) -> bool:
    if block.get("thought") is True or block.get("channel") == "analysis":
        return True
    if "type" not in block:
        return bool(block) and block.keys() <= _REASONING_KEYS
    return bool(re.search("think|thought|reasoning|tool|call|image|audio", str(block["type"])))


def _contains_text(value: object) -> bool:
    if isinstance(value, Mapping):
        value = list(value.values())
    return any(map(_contains_text, value)) if isinstance(value, list) else isinstance(value, str)


def _raise_if_failed(response: Mapping[str, Any]) -> None:
    status_code = response.get("status_code")
    states = {str(response.get(key)) for key in ("type", "status", "object")} & _FAILURE_STATES
    if isinstance(status_code, int) and status_code >= 400:
        cause = f"status {status_code}: {_find_error_message(response)}"
    elif response.get("error") or states:
        cause = _find_error_message(response) or ", ".join(sorted(states))
    elif "request" in response and response.get("status") and not response.get("response"):
        cause = str(response["status"])  # Vertex AI writes its error there
    elif "candidates" not in response and "promptFeedback" in response:
        cause = f"the prompt was blocked: {response['promptFeedback']}"
    elif "finishReason" in response and not response.get("content"):
        cause = f"finishReason is {response['finishReason']}"
    else:
        return
    raise FailedRequestError(f"the request failed: {' '.join(cause.split()).rstrip(':')[:300]}")


def _find_error_message(error: object) -> str:
    if not isinstance(error, Mapping):
        return str(error or "")
    keys = ("error", "body", "message", "errorMessage", "code")
    return next(filter(None, (_find_error_message(error.get(key)) for key in keys)), "")
