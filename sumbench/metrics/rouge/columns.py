"""ROUGE's columns in a report."""

from collections.abc import Sequence

from sumbench.metrics.metric import Column

_UNITS = {
    "rouge1": "words",
    "rouge2": "bigrams",
    "rougeL": "words, in one longest common subsequence,",
    "rougeLsum": "words, in the longest common subsequences of each sentence,",
    "rougeSU4": "words and skip-bigrams",
}


def build_rouge_columns(names: Sequence[str]) -> list[Column]:
    return [
        Column(
            name,
            label=name.replace("rouge", "R-"),
            description=f"F-measure of the {_UNITS[name]} shared with the reference.",
            scale=100,
            failure=0.0,
            has_parts=True,
        )
        for name in names
    ]
