"""Sentence BLEU, by sacrebleu."""

from collections.abc import Iterable, Sequence
from typing import Any, Literal

lazy from sacrebleu import BLEU
lazy from sacrebleu.tokenizers.tokenizer_re import TokenizerRegexp

from sumbench.metrics.metric import Column, Metric, Scores, Summarized
from sumbench.metrics.parts.sacrebleu_metric import SacrebleuMetric

# In a language without spaces, 13a would treat a whole clause as one token.
_TOKENIZERS = {"zh": "zh", "ja": "char", "th": "char", "km": "char", "lo": "char", "my": "char"}


class Bleu(SacrebleuMetric):
    name, label = "bleu", "BLEU"
    columns = (Column("bleu", "BLEU", "Precision of word n-grams.", scale=100, failure=0),)

    def configure(self, language: str, references: Iterable[list[str]]) -> None:
        if self.options["tokenize"] == "auto":
            self.options["tokenize"] = _TOKENIZERS.get(language, "13a")

    def create_scorer(self, references: list[list[str]]) -> Any:
        return BLEU(references=references, effective_order=True, **self.options)

    def score(self, batch: Sequence[Summarized]) -> Scores:
        scores = super().score(batch)
        # Each tokenizer caches 65,536 texts, which for summaries is hundreds of megabytes.
        for tokenizer in (self.create_scorer([[""]]).tokenizer, TokenizerRegexp()):
            if hasattr(tokenizer.__call__, "cache_clear"):
                tokenizer.__call__.cache_clear()
        return scores


def bleu(
    *,
    tokenize: Literal["auto", "13a", "intl", "zh", "char", "none"] = "auto",
    lowercase: bool = False,
) -> Metric:
    """The precision of a summary's word n-grams, with a brevity penalty.

    Paper: Papineni et al. 2002
    """
    return Bleu(tokenize=tokenize, lowercase=lowercase)
