"""Encodes prompts for a local model, and truncates the source to fit its context."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Callable, Mapping, Sequence
from datetime import datetime
from functools import cached_property
from typing import Any

from sumbench.errors import SumbenchError, format_exception
from sumbench.inference.checkpoint import Checkpoint

# Builds the chat messages for a source text.
MessageBuilder = Callable[[str], Sequence[Mapping[str, str]]]

_UNLIMITED = 10**9
_DOCUMENT_SEPARATOR = "<doc-sep>"  # PRIMERA's
# Some chat templates insert today's date, which would change every prompt daily. This is the date
# that Llama 3's template falls back to.
_TEMPLATE_DATE = datetime(2024, 7, 26)


class PromptEncoder:
    """Needs only a model's configuration and tokenizer."""

    def __init__(self, checkpoint: Checkpoint) -> None:
        self.checkpoint = checkpoint
        self.config = checkpoint.load_config()
        self.tokenizer = tokenizer = checkpoint.load_tokenizer()
        self.is_chat = bool(tokenizer.chat_template)
        self.context_length = checkpoint.get_max_length(tokenizer, default=_UNLIMITED)
        pad_token_id = tokenizer.pad_token_id
        self.pad_token_id = tokenizer.eos_token_id or 0 if pad_token_id is None else pad_token_id
        self.document_separator_id = tokenizer.get_added_vocab().get(_DOCUMENT_SEPARATOR)
        # The authors' summarization settings, as in T5's configuration.
        tasks = getattr(self.config, "task_specific_params", None) or {}
        self.task: dict[str, Any] = tasks.get("summarization", {})

    def get_max_output_length(self) -> int:
        """Return the upper bound on a default output limit."""
        if not self.config.is_encoder_decoder:
            return self.context_length // 2
        decoder_length = getattr(self.config, "max_decoder_position_embeddings", None)
        return (decoder_length or self.context_length) - 1

    def get_max_input_length(self, max_new_tokens: int) -> int:
        if self.config.is_encoder_decoder:
            return self.context_length
        return max(0, self.context_length - max_new_tokens)

    def encode_to_fit(
        self, articles: Sequence[str], build_messages: MessageBuilder, max_length: int
    ) -> tuple[tuple[int, ...], bool] | None:
        """Return `(token_ids, is_truncated)`, or None if not even one token per article fits.

        Every article keeps the same number of leading tokens, the largest that fits.
        """
        if len(token_ids := self._encode(articles, build_messages)) <= max_length:
            return token_ids, False
        article_ids = self.tokenizer(list(articles), add_special_tokens=False)["input_ids"]

        def encode_truncated(length: int) -> tuple[int, ...]:
            texts = [
                text if len(ids) <= length else self._decode_prefix(ids[:length])
                for text, ids in zip(articles, article_ids, strict=True)
            ]
            return self._encode(texts, build_messages)

        lengths = range(1, max_length + 1)
        length = bisect_right(lengths, max_length, key=lambda each: len(encode_truncated(each)))
        return (encode_truncated(length), True) if length else None

    def _encode(self, articles: Sequence[str], build_messages: MessageBuilder) -> tuple[int, ...]:
        articles = list(filter(str.strip, articles))
        if self.document_separator_id is None:
            source = "\n\n".join(articles)
        else:  # the input format of PRIMERA's authors
            source = "".join(" ".join(text.split()) + _DOCUMENT_SEPARATOR for text in articles)
        messages = build_messages(source)
        if not self.is_chat:
            text = "\n\n".join(message["content"] for message in messages)
            return tuple(self.tokenizer(text)["input_ids"])
        try:
            encoded = self.tokenizer.apply_chat_template(
                messages,
                chat_template=self._chat_template,
                add_generation_prompt=True,
                return_dict=True,
            )
        except Exception as error:  # a template can raise anything
            advice = "move the text of system= into prompt=" if messages[1:] else "repair it"
            raise SumbenchError(
                f"the chat template of model '{self.checkpoint.name}' failed "
                f"({format_exception(error)}): {advice}."
            ) from None
        return tuple(encoded["input_ids"])

    @cached_property
    def _chat_template(self) -> str:
        """The template with a fixed date. transformers passes no function to a template."""
        return re.sub(
            r"""strftime_now\(\s*(["'])(.*?)\1\s*\)""",
            lambda match: match[1] + _TEMPLATE_DATE.strftime(match[2]) + match[1],
            self.tokenizer.get_chat_template(),
        )

    def _decode_prefix(self, token_ids: list[int]) -> str:
        text = self.tokenizer.decode(token_ids, clean_up_tokenization_spaces=False)
        return text.rstrip("\ufffd")  # a token may end inside a character
