"""A local sequence-to-sequence or chat model, run with transformers."""

import logging
from collections.abc import Sequence
from functools import partial
from typing import Literal

from sumbench.datasets.example import Example
from sumbench.errors import SumbenchError
from sumbench.inference.devices import resolve_device
from sumbench.inference.response import Price
from sumbench.settings import Budget
from sumbench.systems.generative.prompt import (
    DEFAULT_TEMPLATE,
    ChatPrompt,
    Template,
    has_source,
    resolve_budget,
)
from sumbench.systems.generative.responses import build_output
from sumbench.systems.system import Output, System
from sumbench.utils.execution import Execution
from sumbench.utils.fingerprints import compute_fingerprint
from sumbench.utils.options import Count
lazy from sumbench.inference.checkpoint import Checkpoint
lazy from sumbench.inference.generation import GenerationRequest, TextGenerator
lazy from sumbench.inference.prompting import PromptEncoder
lazy from sumbench.inference.response_cache import ResponseCache

# The examples of this many batches are sorted by length together, to reduce padding.
_BATCHES_PER_BLOCK = 4
# The default output limit is far above the budget: it only stops a model that repeats itself.
_MIN_OUTPUT_TOKENS = 512
_OUTPUT_TOKENS_PER_UNIT = {"words": 4, "sentences": 128}


def hf(
    *,
    model: str,
    prompt: Template | None = None,
    system: Template | None = None,
    batch_size: Count = 8,
    beams: Count | None = None,
    max_tokens: Count | None = None,
    max_input: Count | None = None,
    dtype: Literal["auto", "float32", "bfloat16", "float16"] = "auto",
    device: str = "auto",
    price: Price | None = None,
) -> System:
    """A local sequence-to-sequence or chat model, from the Hugging Face hub or a directory."""
    encoder = PromptEncoder(checkpoint := Checkpoint.resolve(model))
    generator = TextGenerator(encoder, resolve_device(device), dtype, beams, batch_size)
    chat_prompt = ChatPrompt(prompt or _select_default_template(encoder), system)
    local_system = LocalSystem(encoder, generator, chat_prompt, max_tokens, max_input, price)
    local_system.concurrency = batch_size * _BATCHES_PER_BLOCK
    local_system.fingerprint = compute_fingerprint(
        checkpoint.revision, (prompt or DEFAULT_TEMPLATE).text, *([system.text] if system else [])
    )
    return local_system


def _select_default_template(encoder: PromptEncoder) -> Template:
    if encoder.is_chat:
        return DEFAULT_TEMPLATE
    if encoder.config.is_encoder_decoder:
        return Template(encoder.task.get("prefix", "") + "{source}")
    raise SumbenchError(
        f"model '{encoder.checkpoint.name}' is neither a sequence-to-sequence nor a chat model: "
        "choose one that is, or pass prompt=FILE with a text for it to continue."
    )


class LocalSystem(System):
    execution = Execution.MODEL

    def __init__(
        self,
        encoder: PromptEncoder,
        generator: TextGenerator,
        prompt: ChatPrompt,
        max_tokens: int | None,
        max_input: int | None,
        price: Price | None,
    ) -> None:
        self._encoder, self._generator, self._prompt = encoder, generator, prompt
        self._max_tokens, self._max_input, self._price = max_tokens, max_input, price
        self._cache = ResponseCache()
        self.used_fields = prompt.field_names

    def plan_requests(self, examples: Sequence[Example], budgets: Sequence[Budget]) -> None:
        self._prompt.validate_examples(examples, self.name)
        if self.uses_cache:
            self._cache.validate_writable()
        self._encoder.checkpoint.find_weights()
        if not self._prompt.has_placeholder("budget"):
            logging.getLogger("sumbench").info(
                "%s does not receive the budget, because its prompt has no {budget}", self.name
            )

    def generate(
        self, examples: Sequence[Example], budgets: Sequence[Budget], timeout: float | None = None
    ) -> list[list[Output]]:
        rows = [[self._build_request(example, b) for b in budgets] for example in examples]
        requests = [item for row in rows for item in row if isinstance(item, GenerationRequest)]
        cache = self._cache if self.uses_cache else None
        outputs = {
            request: build_output(response, self._price)
            if response
            else Output([], error=f"timed out after {timeout:g} s")
            for request, response in self._generator.generate(requests, timeout, cache).items()
        }
        return [[item if isinstance(item, Output) else outputs[item] for item in r] for r in rows]

    def release(self) -> None:
        self._generator.release()

    def _build_request(self, example: Example, budget: Budget) -> GenerationRequest | Output:
        """Return the request, or the final output if there is nothing to generate from."""
        if not has_source(example):
            return Output([])
        max_new_tokens = self._get_output_limit(resolve_budget(example, budget))
        max_length = self._max_input or self._encoder.get_max_input_length(max_new_tokens)
        build_messages = partial(self._prompt.build_messages, example, budget)
        if encoded := self._encoder.encode_to_fit(example.articles, build_messages, max_length):
            return GenerationRequest(encoded[0], max_new_tokens, is_input_truncated=encoded[1])
        count = len(example.articles)
        error = f"the prompt and {count} articles do not fit in {max_length} tokens, even truncated"
        return Output([], error=error)

    def _get_output_limit(self, budget: Budget) -> int:
        if self._max_tokens:
            return self._max_tokens
        if not self._prompt.has_placeholder("budget") and (
            limit := self._generator.get_configured_limit()
        ):
            return limit
        limit = max(_MIN_OUTPUT_TOKENS, int(budget.amount) * _OUTPUT_TOKENS_PER_UNIT[budget.unit])
        return min(limit, self._encoder.get_max_output_length())
