"""Greedy or beam search generation with a local transformers model, in cached batches."""

from __future__ import annotations

import gc
import re
import time
from collections.abc import Sequence
from functools import cached_property
from typing import Any, NamedTuple

from sumbench.errors import import_extra
from sumbench.inference.batching import (
    BatchLimits,
    build_attention_mask,
    map_batches,
    pad_sequences,
)
from sumbench.inference.prompting import PromptEncoder
from sumbench.inference.response import Response
from sumbench.inference.response_cache import ResponseCache, compute_cache_key

_MAX_BATCH_TOKENS = 65536  # of all the prompts in a batch, padding included
# Special tokens that delimit reasoning. They stay in the text, for summary extraction.
_REASONING_TOKEN = r"(?i)think|thought|channel"
_HARMONY_TOKENS = ("<|start|>", "<|channel|>", "<|message|>", "<|end|>")


class GenerationRequest(NamedTuple):
    token_ids: tuple[int, ...]
    max_new_tokens: int
    is_input_truncated: bool = False


class TextGenerator:
    """Loads the weights on first use, and holds them until `release`. It never samples."""

    def __init__(
        self, encoder: PromptEncoder, device: str, dtype: str, beams: int | None, batch_size: int
    ) -> None:
        self._encoder, self._device, self._beams = encoder, device, beams
        # Most CPUs are slow at half precision, whose rounding also makes batches matter.
        self._dtype = "float32" if dtype == "auto" and device == "cpu" else dtype
        self._limits = BatchLimits(_MAX_BATCH_TOKENS, batch_size)

    def get_configured_limit(self) -> int | None:
        """Return the output limit in a sequence-to-sequence model's own configuration."""
        if not self._encoder.config.is_encoder_decoder:
            return None
        config = self._model.generation_config
        length = config.max_length or self._encoder.task.get("max_length")  # with the start token
        return config.max_new_tokens or (length - 1 if length else None)

    def generate(
        self,
        requests: Sequence[GenerationRequest],
        timeout: float | None,
        cache: ResponseCache | None,
    ) -> dict[GenerationRequest, Response | None]:
        """Return each request's response, or None if it timed out.

        A batch is generated in full if any of it is not cached, so no response depends on which
        others were cached.
        """
        responses: dict[GenerationRequest, Response | None] = {}
        for limit in dict.fromkeys(request.max_new_tokens for request in requests):
            group = [each for each in dict.fromkeys(requests) if each.max_new_tokens == limit]

            def process(
                indices: list[int], group: list[GenerationRequest] = group
            ) -> list[Response | None]:
                return self._generate_cached([group[index] for index in indices], timeout, cache)

            lengths = [len(request.token_ids) for request in group]
            responses.update(zip(group, map_batches(process, lengths, self._limits), strict=True))
        return {
            request: response and self._restore_reasoning_tag(request, response)
            for request, response in responses.items()
        }

    def release(self) -> None:
        if vars(self).pop("_model", None) is not None:
            gc.collect()
            if self._device != "cpu":
                getattr(import_extra("torch", "models"), self._device.split(":")[0]).empty_cache()

    def _generate_cached(
        self, batch: list[GenerationRequest], timeout: float | None, cache: ResponseCache | None
    ) -> list[Response | None]:
        if cache is None:
            return self._generate_batch(batch, timeout)
        keys = list(map(self._compute_key, batch))
        responses = [next(iter(cache.read(key)[0]), None) for key in keys]
        if None in responses:
            for index, response in enumerate(self._generate_batch(batch, timeout)):
                if response and not responses[index]:
                    responses[index] = response
                    cache.write(keys[index], [response])
        return responses

    def _compute_key(self, request: GenerationRequest) -> str:
        """The layout is that of cache format 1. The optional parts mark what it got wrong."""
        return compute_cache_key(
            self._encoder.checkpoint.revision,
            import_extra("transformers", "models").__version__,
            self._dtype,
            self._search_options,
            [*request, None],
            *(["global_attention"] if self._uses_global_attention else []),
            *sorted(self._reasoning_token_ids),
        )

    def _generate_batch(
        self, batch: list[GenerationRequest], timeout: float | None
    ) -> list[Response | None]:
        model, limit = self._model, batch[0].max_new_tokens
        inputs = self._build_inputs([request.token_ids for request in batch])
        max_time = timeout * len(batch) if timeout else None
        start = time.perf_counter()
        sequences = model.generate(
            **inputs,
            **self._search_options,
            max_new_tokens=limit,
            max_time=max_time,
            pad_token_id=self._encoder.pad_token_id,
            return_dict_in_generate=False,
        )
        # A sequence starts with the decoder's start token, or with the padded prompt.
        offset = 1 if model.config.is_encoder_decoder else inputs["input_ids"].shape[1]
        rows = sequences[:, offset:].tolist()
        seconds = time.perf_counter() - start
        end_ids = model.generation_config.eos_token_id
        end_ids = set(end_ids if isinstance(end_ids, list) else [end_ids])
        responses: list[Response | None] = []
        for request, row in zip(batch, rows, strict=True):
            length = next((index + 1 for index, id_ in enumerate(row) if id_ in end_ids), len(row))
            has_ended = row[length - 1] in end_ids
            if max_time and seconds > max_time and not has_ended and length < limit:
                responses.append(None)
                continue
            response = Response(
                self._decode(row[:length]),
                seconds / len(batch),
                tokens_in=len(request.token_ids),
                tokens_out=length,
                is_input_truncated=request.is_input_truncated,
                is_truncated=length >= limit,  # BART is forced to emit its end token there
            )
            responses.append(response)
        return responses

    def _build_inputs(self, rows: list[tuple[int, ...]]) -> dict[str, Any]:
        left = not self._encoder.config.is_encoder_decoder
        input_ids = pad_sequences(rows, self._encoder.pad_token_id, self._device, left)
        mask = build_attention_mask(list(map(len, rows)), self._device, left)
        inputs = {"input_ids": input_ids, "attention_mask": mask}
        if self._uses_global_attention:  # LED's first token, and PRIMERA's document separators
            separator_id = self._encoder.document_separator_id
            global_mask = (input_ids == (-1 if separator_id is None else separator_id)).long()
            global_mask[:, 0] = 1
            inputs["global_attention_mask"] = global_mask
        return inputs

    def _decode(self, token_ids: list[int]) -> str:
        dropped_ids = self._special_tokens.keys() - self._reasoning_token_ids
        kept_ids = [token_id for token_id in token_ids if token_id not in dropped_ids]
        return self._encoder.tokenizer.decode(kept_ids).strip()

    def _restore_reasoning_tag(self, request: GenerationRequest, response: Response) -> Response:
        """Prepend a tag that the chat template opened, so that unclosed reasoning is recognized."""
        prompt_end = self._encoder.tokenizer.decode(list(request.token_ids[-8:]))
        if match := re.search(r"(<(?:\w+:)?think>|\[THINK\])\s*\Z", prompt_end):
            return response._replace(text=match[1] + response.text)
        return response

    @property
    def _uses_global_attention(self) -> bool:
        return self._encoder.config.model_type == "led"

    @cached_property
    def _special_tokens(self) -> dict[int, str]:
        tokenizer = self._encoder.tokenizer
        added = tokenizer.added_tokens_decoder.items()
        tokens = dict(zip(tokenizer.all_special_ids, tokenizer.all_special_tokens, strict=True))
        return tokens | {token_id: token.content for token_id, token in added if token.special}

    @cached_property
    def _reasoning_token_ids(self) -> set[int]:
        is_harmony = set(_HARMONY_TOKENS) <= set(self._special_tokens.values())
        return {
            token_id
            for token_id, token in self._special_tokens.items()
            if re.search(_REASONING_TOKEN, token) or (is_harmony and token in _HARMONY_TOKENS)
        }

    @cached_property
    def _search_options(self) -> dict[str, Any]:
        """Overrides of the model's generation configuration."""
        config = self._model.generation_config
        options = {
            name: value
            for name, value in self._encoder.task.items()
            if name not in ("prefix", "max_length") and getattr(config, name, None) is None
        }
        if self._beams:
            options["num_beams"] = self._beams
        return options | {"do_sample": False, "num_return_sequences": 1}

    @cached_property
    def _model(self) -> Any:
        head = "Seq2SeqLM" if self._encoder.config.is_encoder_decoder else "CausalLM"
        return self._encoder.checkpoint.load_model(
            f"AutoModelFor{head}", device=self._device, dtype=self._dtype
        )
