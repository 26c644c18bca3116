"""chrF, by sacrebleu."""

from typing import Annotated, Any

lazy from sacrebleu import CHRF

from sumbench.metrics.metric import Column, Metric
from sumbench.metrics.parts.sacrebleu_metric import SacrebleuMetric
from sumbench.utils.options import Range


class Chrf(SacrebleuMetric):
    name, label = "chrf", "chrF"
    columns = (Column("chrf", "chrF", "F-score of character n-grams.", scale=100, failure=0),)

    def create_scorer(self, references: list[list[str]]) -> Any:
        return CHRF(references=references, **self.options)


def chrf(
    *,
    char_order: Annotated[int, Range(1, 20)] = 6,
    word_order: Annotated[int, Range(0, 20)] = 0,
    beta: Annotated[int, Range(1, 100)] = 2,
    lowercase: bool = False,
) -> Metric:
    """Character n-grams shared with the reference, in any language. word_order=2 is chrF++.

    Paper: Popović 2015
    """
    return Chrf(char_order=char_order, word_order=word_order, beta=beta, lowercase=lowercase)
