"""ROUGE as a metric of the pipeline."""

import math
from collections.abc import Mapping, Sequence

import numpy as np

from sumbench.metrics.metric import Metric, Scores, Summarized
from sumbench.metrics.rouge.columns import build_rouge_columns
from sumbench.metrics.rouge.scorer import Group, Scorer, format_dropped_letters_note
from sumbench.settings import Scoring
from sumbench.utils.arrays import Floats

_REPEATED_BIGRAMS = "repeated_bigrams"


class RougeMetric(Metric):
    """Also measures repeated bigrams from the same tokens, even for data without references."""

    name, label = "rouge", "ROUGE"
    handles_missing_values = True
    reads_sentences = False
    general_values = (_REPEATED_BIGRAMS,)

    def __init__(
        self, protocol: str, scoring: Scoring, language: str, has_references: bool = True
    ) -> None:
        self._protocol, self._scoring, self._language = protocol, scoring, language
        self.prefix = f"{protocol}/"
        self.is_alternative = protocol != scoring.protocols[0]
        if has_references:
            self.columns = build_rouge_columns(self._build_scorer().metrics)
            self.random_draws = 100

    def _build_scorer(self) -> Scorer:
        """The scorer is not stored, because its stemmer cannot be pickled."""
        return Scorer(self._protocol, self._scoring, self._language)

    @property
    def signature(self) -> dict[str, str]:
        return self._build_scorer().signature if self.columns else {}

    def score(self, batch: Sequence[Summarized]) -> Scores:
        groups = [
            Group(
                f"example {example.id}",
                example.references or [""],
                [output.text for output in outputs],
            )
            for example, outputs in batch
        ]
        result = self._build_scorer().score_groups(groups)
        values = {} if self.is_alternative else {_REPEATED_BIGRAMS: result.repeated_bigrams}
        if self.columns:
            lacks_references = [not example.references for example, _ in batch]
            scores = result.scores.reshape(len(result.scores), -1)
            scores[np.repeat(lacks_references, [len(outputs) for _, outputs in batch])] = math.nan
            names = [name for column in self.columns for name in column.value_names]
            values |= dict(zip(names, scores.T, strict=True))
            values["dropped_letters"], values["letters"] = result.letter_counts.T
        return Scores(values)

    def get_notes(self, values: Mapping[str, Floats]) -> list[str]:
        if not self.columns:
            return []
        dropped, totals = values["dropped_letters"].sum(axis=0), values["letters"].sum(axis=0)
        row = (dropped / (totals + 1)).argmax()
        note = format_dropped_letters_note(
            self._protocol, dropped[row], totals[row], "--rouge standard"
        )
        return [note] if note else []


def build_rouge_metrics(
    scoring: Scoring, language: str, has_references: bool = True
) -> list[Metric]:
    """Return a metric for each protocol that `scoring` requests."""
    protocols = scoring.protocols if has_references else scoring.protocols[:1]
    return [RougeMetric(protocol, scoring, language, has_references) for protocol in protocols]
