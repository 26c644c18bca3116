"""METEOR, by NLTK."""

from collections.abc import Iterable, Sequence
from functools import cache, lru_cache
from importlib.metadata import version
from types import SimpleNamespace
from typing import Literal

lazy from nltk.stem.porter import PorterStemmer
lazy from nltk.tokenize import NLTKWordTokenizer
lazy from nltk.translate.meteor_score import meteor_score

from sumbench.errors import SumbenchError
from sumbench.metrics.metric import Column, Metric, Scores, Summarized
from sumbench.metrics.parts.lines import join_lines
from sumbench.text.language import find_language
from sumbench.text.segmentation.splitters import resolve_splitter, split_article
from sumbench.utils.options import Proportion, Weight
lazy from sumbench.metrics.parts.wordnet import open_wordnet, read_wordnet_version


@cache
def _get_stemmer() -> SimpleNamespace:
    """Return NLTK's stemmer, memoized. ROUGE's variant differs: it skips short words."""
    return SimpleNamespace(stem=lru_cache(2**16)(PorterStemmer().stem))


class Meteor(Metric):
    name, label = "meteor", "METEOR"
    columns = (
        Column("meteor", "METEOR", "Words matched by form, stem or synonym.", scale=100, failure=0),
    )
    needs = frozenset({"references"})
    random_draws = 1

    def __init__(self, splitter: str, **weights: float) -> None:
        self.splitter, self.weights = splitter, weights

    def configure(self, language: str, references: Iterable[list[str]]) -> None:
        if language != "en":
            raise SumbenchError(
                f"meteor supports only English, not language '{language}': use chrf or bertscore."
            )
        resolve_splitter(self.splitter, find_language("en"))
        self.wordnet_version = read_wordnet_version()

    @property
    def signature(self) -> dict[str, str]:
        weights = ",".join(f"{name}={value:g}" for name, value in self.weights.items())
        sources = f"nltk-{version('nltk')},wordnet-{self.wordnet_version}"
        return {"meteor": f"{sources},splitter={self.splitter},{weights}"}

    def _tokenize(self, text: str) -> list[str]:
        """Match NLTK's `word_tokenize`, which splits off a period only at a sentence's end."""
        sentences = split_article(join_lines(text), self.splitter, find_language("en"))
        tokenize = NLTKWordTokenizer().tokenize
        return [token for sentence in sentences if sentence for token in tokenize(sentence)]

    def score(self, batch: Sequence[Summarized]) -> Scores:
        options = {"stemmer": _get_stemmer(), "wordnet": open_wordnet(), **self.weights}
        values: list[float] = []
        for example, outputs in batch:
            references = list(map(self._tokenize, example.references))
            for output in outputs:
                values.append(meteor_score(references, self._tokenize(output.text), **options))
        return Scores({"meteor": values})


def meteor(
    *,
    alpha: Proportion = 0.9,
    beta: Weight = 3.0,
    gamma: Proportion = 0.5,
    splitter: Literal["rules", "punkt"] = "rules",
) -> Metric:
    """English words matched by form, stem or WordNet synonym, with a penalty for their order.

    Paper: Lavie and Agarwal 2007
    """
    return Meteor(splitter, alpha=alpha, beta=beta, gamma=gamma)
