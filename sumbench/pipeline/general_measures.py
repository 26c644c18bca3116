"""The measures that every run has, whatever its metrics: length, time, status and positions."""

import math
from collections.abc import Sequence
from itertools import chain, repeat

import numpy as np

from sumbench.metrics.metric import Summarized
from sumbench.settings import Budget
from sumbench.storage.schema import POSITION_MEASURES
from sumbench.systems.system import STATUS_FLAGS, Origin, Output
from sumbench.text.extraction import has_model_tokens
from sumbench.text.tokenization.words import count_words
from sumbench.utils.arrays import Floats, Ints
lazy from sumbench.systems.generative.prompt import resolve_budget
lazy from sumbench.text.segmentation.sentence_rules import insert_sentence_breaks


def measure_outputs(outputs: Sequence[Output]) -> dict[str, Floats]:
    _, origins, errors, seconds, tokens_in, tokens_out, flags, costs, *_ = zip(
        *outputs, strict=True
    )
    values = {
        "failed": np.array([error is not None for error in errors], np.float64),
        "seconds": np.array(seconds, np.float64),
        "tokens_in": np.array(tokens_in, np.float64),
        "tokens_out": np.array(tokens_out, np.float64),
        "cost": np.array(costs, np.float64),
        **dict.fromkeys(STATUS_FLAGS, np.zeros(len(outputs))),
    }
    for flag in set(chain.from_iterable(flags)):
        values[flag] = np.array([flag in each for each in flags], np.float64)
    return values | _measure_positions(origins)


def detect_model_tokens(raw: Sequence[Output], extracted: Sequence[Output] | None) -> Floats:
    """Flag each raw output that has model tokens. One that extraction left as it was has none."""
    pairs = zip(raw, extracted or repeat(None, len(raw)), strict=True)
    return np.array(
        [old is not new and has_model_tokens(old.text) for old, new in pairs], np.float64
    )


def _measure_positions(origins_by_output: Sequence[Sequence[Origin] | None]) -> dict[str, Floats]:
    """Count the articles that each output draws on, and its sentences in each fifth of theirs."""
    names = ("articles", *POSITION_MEASURES)
    counts = np.full((len(origins_by_output), len(names)), math.nan)
    indices, rows = [], []
    for index, origins in enumerate(origins_by_output):
        if origins is not None:
            row = [len({origin[0] for origin in origins}), 0, 0, 0, 0, 0]
            for _, position, sentence_count in origins:
                row[1 + 5 * position // sentence_count] += 1
            indices.append(index)
            rows.append(row)
    if rows:
        counts[indices] = rows
    return dict(zip(names, counts.T, strict=True))


def measure_examples(batch: Sequence[Summarized]) -> dict[str, Floats]:
    examples = [item.example for item in batch]
    reference_counts = np.array([len(example.references) for example in examples])
    lengths = count_words([text for example in examples for text in example.references])
    total_lengths = np.bincount(np.arange(len(batch)).repeat(reference_counts), lengths, len(batch))
    source_words, source_articles = np.full((2, len(batch)), math.nan)
    if examples[0].cluster is not None:
        source_words[:] = [example.prepared().lengths.sum() for example in examples]
        source_articles[:] = [len(example.articles) for example in examples]
    values = {
        "empty_source": np.where(np.isnan(source_words), math.nan, source_words == 0),
        "empty_reference": reference_counts == 0,
        "source_articles": source_articles,
        "source_words": source_words,
        "reference_words": total_lengths / np.where(reference_counts, reference_counts, math.nan),
    }
    return {name: column.repeat(len(batch[0].outputs)) for name, column in values.items()}


def measure_over_budget(
    batch: Sequence[Summarized], word_counts: Ints, requested_budgets: Sequence[Budget | None]
) -> Floats:
    """Return 1 for each output that exceeds its row's requested budget, and NaN without one."""
    is_over = np.full(word_counts.shape, math.nan)
    for row, budget in enumerate(requested_budgets):
        if budget is None:
            continue
        for index, (example, outputs) in enumerate(batch):
            if not outputs[row].error:
                limit, length = resolve_budget(example, budget), word_counts[index, row]
                if limit.unit == "sentences":
                    lines = insert_sentence_breaks(outputs[row].text, is_source=True).split("\n")
                    length = sum(map(bool, map(str.strip, lines)))
                is_over[index, row] = length > limit.amount
    return is_over.ravel()
