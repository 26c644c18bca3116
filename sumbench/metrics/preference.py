"""A language model's preference between each system and the baseline, in both orders."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Annotated, Any, NamedTuple

import numpy as np

from sumbench.inference.chat.parameters import ExtraParameters
from sumbench.inference.response import Price
from sumbench.metrics.judging.length_control import control_for_length
from sumbench.metrics.judging.metric import JudgeRequest, JudgingMetric, Verdict
from sumbench.metrics.judging.rubrics import Criterion, Rubric, resolve_rubric
from sumbench.metrics.metric import Column, Metric, Scores, Summarized
from sumbench.text.tokenization.word_boundaries import count_words
from sumbench.utils.arrays import Floats
from sumbench.utils.options import Count, CountOrZero, Range
lazy from sumbench.inference.chat.client import ChatClient

_OUTCOMES_FOR_A = {"a": 1.0, "tie": 0.5, "b": 0.0}
_WINNERS = {1.0: "system", 0.5: "tie", 0.0: "baseline", None: None}
_CONTROLLED, _DISAGREEMENT = "preference_lc", "preference_disagreement"
_LENGTH_DIFFERENCE = "preference_length_difference"
_COLUMNS = (
    Column("preference", "Win rate", "Wins against the baseline; a tie is half.", scale=100),
    Column(_CONTROLLED, "LC win rate", "The win rate predicted at equal lengths.", scale=100),
    Column(
        _DISAGREEMENT,
        "Order disagreement",
        "How often the judge's verdict changed when the two summaries were swapped.",
        better="neither",
        scale=100,
    ),
)
# With fewer of its summaries on one side of the baseline's length, a system's rate is extrapolated.
_MIN_OVERLAP = 0.05


class _Comparison(NamedTuple):
    """A summary against an opponent. Each verdict's value is the outcome for the summary."""

    verdicts: tuple[Verdict, Verdict]  # with the summary as A, then as B
    length_difference: float = math.nan  # NaN if the judge was not asked

    def compute_values(self) -> tuple[float, float, float]:
        """Return the outcome, the disagreement and the length difference."""
        first, second = (verdict.value for verdict in self.verdicts)
        if first is None or second is None:  # one order alone has the position bias
            return math.nan, math.nan, math.nan
        disagreement = math.nan if math.isnan(self.length_difference) else first != second
        return (first + second) / 2, disagreement, self.length_difference


def _convert_winner(value: Any) -> float:
    key = value.strip().lower().removeprefix("summary").lstrip(" _") if type(value) is str else ""
    if key not in _OUTCOMES_FOR_A:
        raise ValueError('winner is not "A", "B" or "tie"')
    return _OUTCOMES_FOR_A[key]


def _decide_without_judge(text: str, opponent: str) -> Verdict | None:
    if text == opponent:
        return Verdict(0.5, "The summaries are identical.")
    if not (text and opponent):
        return Verdict(float(bool(text)), "One summary is empty.")
    return None


def _list_opponents(item: Summarized, is_round_robin: bool) -> Iterator[tuple[str, list[str]]]:
    """Yield each output's text and its opponents. It has none if its baseline failed."""
    texts = [output.text.strip() for output in item.outputs]
    baseline_texts = {output.baseline_text for output in item.outputs}
    for index, (text, output) in enumerate(zip(texts, item.outputs, strict=True)):
        if is_round_robin:
            yield text, texts[:index] + texts[index + 1 :]
        elif output.baseline_text is not None:
            yield text, [output.baseline_text.strip()]
        else:  # the baseline ties with itself, so a test against it is a test against 50%
            yield text, [text] if output.text in baseline_texts else []


def _average(rows: Sequence[Sequence[float]]) -> list[float]:
    columns = ([row[index] for row in rows if not math.isnan(row[index])] for index in range(3))
    return [sum(column) / len(column) if column else math.nan for column in columns]


class Preference(JudgingMetric):
    name, verdict_key = "preference", "winner"
    columns = _COLUMNS
    handles_missing_values = True

    def __init__(
        self, client: ChatClient, rubric: Rubric, price: Price | None, concurrency: int
    ) -> None:
        super().__init__(client, rubric, price, concurrency)
        self.needs |= {"baseline"}
        self._is_round_robin = False
        self.instructions = (
            "Decide which of two summaries is better by this rubric alone. Their order is "
            f"arbitrary, and length is no merit.\n\n{self.rubric_text}"
        )
        self.response_format = (
            'Respond with only a JSON object: {"reason": REASON, "winner": WINNER}. REASON is one '
            'or two sentences. WINNER is "A", "B" or "tie".'
        )

    def plan_requests(self, example_count: int, row_count: int) -> None:
        # A rated file has one row and no baseline: an example's summaries play each other.
        self._is_round_robin = row_count == 1
        super().plan_requests(example_count, row_count)

    def describe_requests(self, example_count: int, row_count: int) -> str:
        if self._is_round_robin:
            return "2 requests for each pair of summaries of an example"
        return f"up to {2 * example_count * (row_count - 1):,} requests"

    def score(self, batch: Sequence[Summarized]) -> Scores:
        rows = []  # for each output: the example's index, its text and its opponents
        for index, item in enumerate(batch):
            is_scorable = bool(item.references) or "references" not in self.needs
            for text, opponents in _list_opponents(item, self._is_round_robin):
                rows.append((index, text, opponents if is_scorable else []))
        requests: dict[tuple[int, str, str], JudgeRequest] = {}
        for index, text, opponents in rows:
            for opponent in opponents:
                if not _decide_without_judge(text, opponent):
                    for first, second in ((text, opponent), (opponent, text)):
                        requests[index, first, second] = self.build_request(
                            batch[index].example, {"summary_A": first, "summary_B": second}
                        )
        responses = self.request_verdicts(list(requests.values()), _convert_winner)
        verdicts = dict(zip(requests, responses, strict=True))
        groups = [
            [_build_comparison(verdicts, index, text, opponent) for opponent in opponents]
            for index, text, opponents in rows
        ]
        means = [_average([each.compute_values() for each in group]) for group in groups]
        outcomes, disagreements, differences = np.reshape(means, (-1, 3)).T
        values = {
            "preference": outcomes,
            _CONTROLLED: outcomes,  # until `finalize_values`
            _DISAGREEMENT: disagreements,
            _LENGTH_DIFFERENCE: differences,
            **self.measure_usage([[v for each in g for v in each.verdicts] for g in groups]),
        }
        return Scores(values, list(map(_build_details, groups)))

    def finalize_values(self, values: Mapping[str, Floats]) -> Mapping[str, Floats]:
        if _LENGTH_DIFFERENCE not in values:
            return {}
        outcomes, differences = values["preference"], values[_LENGTH_DIFFERENCE]
        # In a rated file each summary's own value matters, not the error of their mean.
        return {_CONTROLLED: control_for_length(outcomes, differences, not self._is_round_robin)}

    def get_notes(self, values: Mapping[str, Floats]) -> list[str]:
        notes = super().get_notes(values)
        count = 0
        for column in values.get(_LENGTH_DIFFERENCE, np.empty((0, 0))).T:
            if len(signs := np.sign(column[~np.isnan(column)])):
                count += min((signs >= 0).mean(), (signs <= 0).mean()) < _MIN_OVERLAP
        if count:
            notes.append(
                f"preference: the LC win rate is an extrapolation for {count} of the systems, "
                "whose summaries are almost always longer, or shorter, than the baseline's."
            )
        return notes


def _build_comparison(
    verdicts: dict[tuple[int, str, str], Verdict], index: int, text: str, opponent: str
) -> _Comparison:
    if verdict := _decide_without_judge(text, opponent):
        return _Comparison((verdict, verdict))
    keys = [(index, text, opponent), (index, opponent, text)]
    first, second = (verdicts[key] for key in keys)
    for key in keys:  # outputs may share a response, whose usage counts once
        verdicts[key] = verdicts[key]._replace(response=None)
    if second.value is not None:
        second = second._replace(value=1 - second.value)
    length, opponent_length = count_words([text, opponent]).tolist()
    return _Comparison(
        (first, second), (length - opponent_length) / (length + opponent_length or 1)
    )


def _build_details(comparisons: Sequence[_Comparison]) -> dict[str, Any]:
    verdicts = [verdict for comparison in comparisons for verdict in comparison.verdicts]
    return {
        "winners": [_WINNERS[verdict.value] for verdict in verdicts],
        "reasons": [verdict.reason for verdict in verdicts],
        "model": next(filter(None, (verdict.served_model for verdict in verdicts)), None),
    }


def preference(
    *,
    model: str,
    url: str | None = None,
    key_env: str | None = None,
    criterion: Criterion | None = None,
    rubric: Rubric | None = None,
    temperature: Annotated[float, Range(0, 2)] = 0.0,
    max_tokens: Count | None = None,
    seed: int | None = None,
    extra: ExtraParameters | None = None,
    price: Price | None = None,
    concurrency: Annotated[int, Range(1, 1000)] = 8,
    retries: CountOrZero = 2,
) -> Metric:
    """The win rate against --baseline by a language model, controlled for order and length.

    Paper: Dubois et al. 2024
    """
    rubric = resolve_rubric("preference", criterion, rubric, with_scale=False)
    client = ChatClient.from_options(
        model, url, key_env, temperature, max_tokens, seed, extra, retries
    )
    return Preference(client, rubric, price, concurrency)
