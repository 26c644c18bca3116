"""A model behind an OpenAI-compatible chat endpoint."""

import logging
from collections.abc import Sequence
from typing import Annotated

from sumbench.datasets.example import Example
from sumbench.inference.chat.parameters import ExtraParameters
from sumbench.inference.response import Price
from sumbench.settings import Budget
from sumbench.systems.generative.prompt import DEFAULT_TEMPLATE, ChatPrompt, Template, has_source
from sumbench.systems.generative.responses import build_output
from sumbench.systems.system import RESPONSE_TRUNCATED, Output, System
from sumbench.utils.execution import Execution
from sumbench.utils.fingerprints import compute_fingerprint
from sumbench.utils.options import Count, CountOrZero, Range
lazy from sumbench.inference.chat.client import ChatClient
lazy from sumbench.inference.chat.protocol import RequestError


def openai(
    *,
    model: str,
    url: str | None = None,
    key_env: str | None = None,
    prompt: Template | None = None,
    system: Template | None = None,
    temperature: Annotated[float, Range(0, 2)] = 0.0,
    max_tokens: Count | None = None,
    seed: int | None = None,
    extra: ExtraParameters | None = None,
    price: Price | None = None,
    concurrency: Annotated[int, Range(1, 1000)] = 8,
    retries: CountOrZero = 2,
) -> System:
    """A model behind an OpenAI-compatible chat endpoint, local or hosted."""
    client = ChatClient.from_options(
        model, url, key_env, temperature, max_tokens, seed, extra, retries
    )
    chat_prompt = ChatPrompt(prompt or DEFAULT_TEMPLATE, system)
    return ChatSystem(client, chat_prompt, price, concurrency)


class ChatSystem(System):
    execution = Execution.THREADS

    def __init__(
        self, client: ChatClient, prompt: ChatPrompt, price: Price | None, concurrency: int
    ) -> None:
        self._client, self._prompt, self._price = client, prompt, price
        self.concurrency = concurrency
        self.used_fields = prompt.field_names
        self.fingerprint = compute_fingerprint(
            client.endpoint.url,
            prompt.user.text,
            client.parameters,
            *([prompt.system.text] if prompt.system else []),
        )

    def plan_requests(self, examples: Sequence[Example], budgets: Sequence[Budget]) -> None:
        self._prompt.validate_examples(examples, self.name)
        requests = [
            (self._prompt.build_messages(example, budget), self._get_sample_id(example))
            for example in filter(has_source, examples)
            for budget in budgets
        ]
        count = self._client.count_uncached(requests) if self.uses_cache else len(requests)
        logging.getLogger("sumbench").info(
            "%s: %s to %s, %d at a time%s",
            self.name,
            "1 request goes" if count == 1 else f"{count:,} requests go",
            self._client.endpoint.host,
            self.concurrency,
            f"; the cache answers {len(requests) - count:,} more" if count < len(requests) else "",
        )

    def detect_change(self, stored_outputs: Sequence[Output], timeout: float | None) -> str | None:
        return self._client.detect_change((each.served_model for each in stored_outputs), timeout)

    def generate(
        self, examples: Sequence[Example], budgets: Sequence[Budget], timeout: float | None = None
    ) -> list[list[Output]]:
        return [
            [self._summarize(example, budget, timeout) for budget in budgets]
            for example in examples
        ]

    def postprocess(self, outputs: list[Output]) -> list[Output]:
        """Tag truncated reasoning, if the other outputs show that the template opens `<think>`."""
        texts = [output.text for output in outputs]
        if not any("</think>" in text and "<think>" not in text for text in texts):
            return outputs
        return [
            output._replace(sentences=["<think>", *output.sentences])
            if RESPONSE_TRUNCATED in output.flags and "think>" not in text
            else output
            for output, text in zip(outputs, texts, strict=True)
        ]

    def release(self) -> None:
        self._client.close()

    def _summarize(self, example: Example, budget: Budget, timeout: float | None) -> Output:
        if not has_source(example):
            return Output([])
        messages = self._prompt.build_messages(example, budget)
        try:
            response = self._client.complete(
                messages, self._get_sample_id(example), timeout, self.uses_cache
            )
        except RequestError as error:
            return Output([], error=str(error))
        return build_output(response, self._price)

    def _get_sample_id(self, example: Example) -> str:
        """The row's label, or else its rank among equal systems, so `price=` resamples nothing."""
        row = f"#{self.sample_index}" if self.name == self.spec else self.name
        return f"{row}/{example.id}"
