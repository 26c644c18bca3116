"""Detects a prompt that the server truncated, from the reported number of input tokens.

Ollama keeps a few leading tokens and the end of a prompt that exceeds its context, and returns
status 200. Depending on its version it reports the context length, one less, or half of it plus 2.
"""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence

Messages = Sequence[Mapping[str, str]]

# No context is shorter. A lower count is a placeholder, or excludes cached tokens.
_MIN_CONTEXT_TOKENS = 250
_CONTEXT_STEP_TOKENS = 1024
# Thai, Lao, Myanmar, Khmer, kana and Han are written without spaces.
_UNSPACED_CHARACTERS = "[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff]"
_MAX_UNSPACED_CHARACTERS_PER_TOKEN = 3.5


def estimate_min_tokens(messages: Messages) -> int:
    """Return a lower bound on the token count: subword tokens do not span words."""
    text = " ".join(message["content"] for message in messages)
    text, unspaced_count = re.subn(_UNSPACED_CHARACTERS, "", text)
    return len(text.split()) + int(unspaced_count / _MAX_UNSPACED_CHARACTERS_PER_TOKEN)


def is_count_too_low(messages: Messages, tokens_in: float) -> bool:
    """Whether no tokenizer could encode all of `messages` in `tokens_in` tokens."""
    return _MIN_CONTEXT_TOKENS <= tokens_in < 0.9 * estimate_min_tokens(messages) - 50


def is_at_context_limit(tokens_in: float) -> bool:
    """Whether `tokens_in` is a count that truncation to a usual context length produces."""
    return tokens_in >= _MIN_CONTEXT_TOKENS and any(
        (tokens_in - offset) % _CONTEXT_STEP_TOKENS == 0 for offset in (-1, 0, 2)
    )


def extend_prompt(messages: Messages) -> Messages:
    """Append a few tokens. They raise the reported count unless the prompt is truncated."""
    return [*messages[:-1], {**messages[-1], "content": messages[-1]["content"] + " a b c d"}]
