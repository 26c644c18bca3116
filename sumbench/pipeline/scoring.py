"""Scores a batch with one metric, and fills in the outputs that the metric cannot score."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from sumbench.datasets.example import Example
from sumbench.metrics.metric import Metric, Scores, Summarized
from sumbench.systems.system import Output, split_lines
from sumbench.text.cleaning.markers import replace_sentence_markers
from sumbench.text.extraction import extract_summary
from sumbench.text.tokenization.words import truncate_words
from sumbench.utils.arrays import Floats

# The indices of the two values that are appended to each column for unscored outputs.
_FAILED_INDEX, _MISSING_INDEX = -2, -1


class RandomTexts(NamedTuple):
    """For each example: its random draws, and the word count of each of its outputs."""

    draws: Sequence[Sequence[str]]
    word_counts: Sequence[Sequence[int]]


def extract_summaries(item: Summarized, splits_lines: bool = True) -> Summarized:
    """Return the texts as they are scored. An output that does not change keeps its identity."""
    example, outputs = item
    for index, output in enumerate(outputs):
        if (summary := extract_summary(text := output.text)) != text:
            outputs = outputs.copy() if outputs is item.outputs else outputs
            sentences = split_lines(summary) if splits_lines else [summary]
            outputs[index] = Output(sentences, *output[1:])
    if (references := [*map(replace_sentence_markers, example.references)]) != example.references:
        example = example._replace(references=references)
    is_unchanged = example is item.example and outputs is item.outputs
    return item if is_unchanged else Summarized(example, outputs)


def attach_baseline_texts(item: Summarized, baseline_indices: Sequence[int | None]) -> Summarized:
    """Set `baseline_text` on each output whose baseline row did not fail."""
    outputs = [
        output
        if index is None or item.outputs[index].error
        else output._replace(baseline_text=item.outputs[index].text)
        for output, index in zip(item.outputs, baseline_indices, strict=True)
    ]
    return Summarized(item.example, outputs)


class _MetricInput:
    """The batch that a metric receives, and the index in its values of each original output."""

    def __init__(self, metric: Metric, draw_count: int) -> None:
        self.batch: list[Summarized] = []
        self.output_indices: list[int] = []
        self.random_indices: list[Sequence[int]] = []  # for each output, those of its draws
        self._metric, self._draw_count, self._size = metric, draw_count, 0

    def add(self, item: Summarized, draws: Sequence[str], word_counts: Sequence[int]) -> None:
        outputs: list[Output] = []
        for output in item.outputs:
            if placeholder_index := self._find_placeholder_index(item.example, output):
                self.output_indices.append(placeholder_index)
            else:
                self.output_indices.append(self._size + len(outputs))
                outputs.append(output)
        if self._draw_count:
            start = self._size + len(outputs)
            outputs += self._add_draws(item, draws[: self._draw_count], word_counts, start)
        if outputs:
            self.batch.append(Summarized(item.example, outputs))
            self._size += len(outputs)

    def _find_placeholder_index(self, example: Example, output: Output) -> int | None:
        if self._metric.handles_missing_values:
            return None
        needs = self._metric.needs
        if (
            ("references" in needs and not example.references)
            or ("origins" in needs and output.origins is None)
            or ("baseline" in needs and output.baseline_text is None)
        ):
            return _MISSING_INDEX
        return _FAILED_INDEX if output.error else None

    def _add_draws(
        self, item: Summarized, draws: Sequence[str], word_counts: Sequence[int], start: int
    ) -> list[Output]:
        """Return the draws truncated to each distinct length. `start` is the index of the first."""
        truncated: list[Output] = []
        indices_by_length: dict[int, range] = {}
        indices = self.output_indices[-len(item.outputs) :]
        for output, index, length in zip(item.outputs, indices, word_counts, strict=True):
            if index < 0 or output.origins is None:
                self.random_indices.append([min(index, _MISSING_INDEX)] * len(draws))
                continue
            if length not in indices_by_length:
                offset = start + len(truncated)
                indices_by_length[length] = range(offset, offset + len(draws))
                for draw in draws:
                    text = truncate_words(draw, length)
                    sentences = split_lines(text) if self._metric.reads_sentences else [text]
                    truncated.append(Output(sentences, is_random_draw=True))
            self.random_indices.append(indices_by_length[length])
        return truncated


def score_batch(
    metric: Metric, batch: Sequence[Summarized], random: RandomTexts | None = None
) -> Scores:
    """Return a value for each output. With `random`, each column also gets NAME_random."""
    draw_count = min(metric.random_draws, len(random.draws[0])) if random else 0
    inputs = _MetricInput(metric, draw_count)
    if random and draw_count:
        for item, draws, word_counts in zip(batch, *random, strict=True):
            inputs.add(item, draws, word_counts)
    elif metric.handles_missing_values:
        inputs.batch += batch
        inputs.output_indices += range(sum(len(item.outputs) for item in batch))
    else:
        for item in batch:
            inputs.add(item, (), ())
    scores = metric.score(inputs.batch) if inputs.batch else Scores({})

    failure_values = {name: c.failure_value for c in metric.columns for name in c.value_names}
    padded: dict[str, Floats] = {
        name: np.concatenate(
            [scores.values.get(name, []), [failure_values.get(name, math.nan), math.nan]]
        )
        for name in dict.fromkeys([*failure_values, *scores.values])
    }
    indices = np.array(inputs.output_indices)
    values = {name: column[indices] for name, column in padded.items()}
    if metric.random_draws:
        random_indices = np.array(
            inputs.random_indices or np.full((len(indices), 1), _MISSING_INDEX)
        )
        for column in metric.columns:
            values[f"{column.name}_random"] = padded[column.main_value][random_indices].mean(axis=1)
    if not metric.has_details:
        return Scores(values)
    details = [*(scores.details or []), None, None]
    return Scores(values, [details[index] for index in inputs.output_indices])
