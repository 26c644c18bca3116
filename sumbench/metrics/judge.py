"""A language model's rating of each summary by a rubric."""

import math
from collections.abc import Sequence
from typing import Annotated, Any

from sumbench.errors import SumbenchError
from sumbench.inference.chat.parameters import ExtraParameters
from sumbench.inference.response import Price
from sumbench.metrics.judging.metric import JudgingMetric, Verdict
from sumbench.metrics.judging.rubrics import Criterion, Rubric, resolve_rubric
from sumbench.metrics.metric import Column, Metric, Scores, Summarized
from sumbench.utils.options import Count, CountOrZero, Range
lazy from sumbench.inference.chat.client import ChatClient

_DEFAULT_SCALE = (1, 5)


class Judge(JudgingMetric):
    verdict_key = "score"

    def __init__(
        self,
        client: ChatClient,
        rubric: Rubric,
        scale: tuple[int, int],
        price: Price | None,
        concurrency: int,
    ) -> None:
        super().__init__(client, rubric, price, concurrency)
        self._min_score, self._max_score = low, high = scale
        self.name = f"judge_{rubric.name}"
        description = f"A judge's rating by the rubric '{rubric.name}', from {low} to {high}."
        self.columns = (Column(self.name, description=description, failure=low),)
        self.instructions = f"Rate a summary by this rubric alone.\n\n{self.rubric_text}"
        self.response_format = (
            'Respond with only a JSON object: {"reason": REASON, "score": SCORE}. REASON is one '
            f"or two sentences. SCORE is a number from {low} to {high}."
        )

    def _convert_score(self, value: Any) -> float:
        try:
            score = float(value) if type(value) in (int, float, str) else math.nan
        except ValueError, OverflowError:
            score = math.nan
        if not self._min_score <= score <= self._max_score:
            raise ValueError(
                f"score is not a number from min_score={self._min_score} to "
                f"max_score={self._max_score}"
            )
        return score

    def score(self, batch: Sequence[Summarized]) -> Scores:
        summaries = [(item.example, output.text) for item in batch for output in item.outputs]
        requests = [
            self.build_request(example, {"summary": text})
            for example, text in summaries
            if text.strip()
        ]
        requested = iter(self.request_verdicts(requests, self._convert_score))
        # A judge would rate an empty summary as perfectly faithful and concise.
        empty = Verdict(self._min_score, "The summary is empty.")
        verdicts = [next(requested) if text.strip() else empty for _, text in summaries]
        scores = [math.nan if verdict.value is None else verdict.value for verdict in verdicts]
        return Scores(
            {self.name: scores, **self.measure_usage([[verdict] for verdict in verdicts])},
            [{"score": v.value, "reason": v.reason, "model": v.served_model} for v in verdicts],
        )


def judge(
    *,
    model: str,
    url: str | None = None,
    key_env: str | None = None,
    criterion: Criterion | None = None,
    rubric: Rubric | None = None,
    min_score: int | None = None,
    max_score: int | None = None,
    temperature: Annotated[float, Range(0, 2)] = 0.0,
    max_tokens: Count | None = None,
    seed: int | None = None,
    extra: ExtraParameters | None = None,
    price: Price | None = None,
    concurrency: Annotated[int, Range(1, 1000)] = 8,
    retries: CountOrZero = 2,
) -> Metric:
    """A language model's rating by a built-in criterion or your rubric, through a chat endpoint."""
    if not (criterion or rubric):
        raise SumbenchError(
            "judge requires rubric=FILE, or criterion= with coherence, relevance, faithfulness, "
            "completeness, conciseness or fluency."
        )
    if criterion and (min_score, max_score) != (None, None):
        raise SumbenchError("judge: min_score= and max_score= apply only to rubric=FILE.")
    rubric = resolve_rubric("judge", criterion, rubric, with_scale=True)
    low, high = rubric.find_scale() or _DEFAULT_SCALE
    low, high = low if min_score is None else min_score, high if max_score is None else max_score
    if low >= high:
        raise SumbenchError(f"judge: min_score={low} must be less than max_score={high}.")
    client = ChatClient.from_options(
        model, url, key_env, temperature, max_tokens, seed, extra, retries
    )
    return Judge(client, rubric, (low, high), price, concurrency)
