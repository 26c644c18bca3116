"""The base class of `bleu` and `chrf`: a sacrebleu score for each summary."""

from abc import abstractmethod
from collections.abc import Sequence
from importlib.metadata import version
from typing import Any

from sumbench.metrics.metric import Metric, Scores, Summarized
from sumbench.metrics.parts.lines import join_lines


class SacrebleuMetric(Metric):
    needs = frozenset({"references"})
    random_draws = 1

    def __init__(self, **options: Any) -> None:
        self.options = options

    @abstractmethod
    def create_scorer(self, references: list[list[str]]) -> Any:
        """Return the sacrebleu metric with `references` cached."""

    @property
    def signature(self) -> dict[str, str]:
        settings = [f"{name}={value}".lower() for name, value in self.options.items()]
        return {self.columns[0].name: ",".join([f"sacrebleu-{version('sacrebleu')}", *settings])}

    def score(self, batch: Sequence[Summarized]) -> Scores:
        values = []
        for example, outputs in batch:
            # A corpus of one segment gives the sentence score, and reuses the reference counts.
            scorer = self.create_scorer(
                [[join_lines(reference)] for reference in example.references]
            )
            for output in outputs:
                percent = scorer.corpus_score([join_lines(output.text)], None).score
                values.append(min(percent / 100, 1.0))  # a perfect BLEU rounds to just over 100
        return Scores({self.columns[0].name: values})
