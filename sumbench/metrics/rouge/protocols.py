"""The four protocols, which differ in tokens, stems, rounding and multi-reference handling."""

from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
lazy from rouge import Rouge

from sumbench.metrics.rouge.counting import (
    CANDIDATE_SIZE,
    LCS,
    MATCHES,
    REFERENCE_SIZE,
    UNIGRAMS,
    UNION_LCS,
    UNION_LCS_DISTINCT,
    count_matches,
)
from sumbench.text.language import Language, find_language
from sumbench.text.tokenization.lexicon import EncodedTexts, Lexicon, get_lexicon
from sumbench.text.tokenization.porter import perl_porter_stem, porter_stem
from sumbench.text.tokenization.tokenizers import tokenize_ascii
from sumbench.utils.arrays import Floats, Ints

# The last axis of the result of `compute_scores`.
PRECISION, RECALL, F_MEASURE = range(3)


class Stemmer(NamedTuple):
    name: str  # in the signature
    stem: Callable[[str], str]


NO_STEMMER = Stemmer("no", str)


def _divide_or_zero(numerators: Floats | Ints, denominators: Floats | Ints) -> Floats:
    return np.divide(
        numerators, denominators, out=np.zeros(numerators.shape), where=denominators > 0
    )


class StandardProtocol:
    """Equals rouge-score with stemming on ASCII text, and also tokenizes every other script."""

    metrics: tuple[str, ...] = ("rouge1", "rouge2", "rougeL", "rougeLsum")
    breaks = "split"
    multi_ref = "best"
    is_ascii_only = False

    def get_stemmer(self, language: Language, wordnet: bool) -> Stemmer:
        return Stemmer(language.stemmer_name, language.stem)

    def encode_texts(
        self, texts: Sequence[str], language: Language, stemmer: Stemmer, split_sentences: bool
    ) -> EncodedTexts:
        return self._get_lexicon(language).encode_stems(texts, stemmer.stem, split_sentences)

    def count_matches(
        self, texts: Sequence[str], encoded: EncodedTexts, references: Ints, candidates: Ints
    ) -> Ints:
        """Return the matches, reference size and candidate size, by pair and metric."""
        counts = count_matches(encoded, references, candidates, "rougeSU4" in self.metrics)
        return counts[:, : len(self.metrics)]

    def compute_scores(self, counts: Ints) -> Floats:
        """Replace the last axis of `counts` with precision, recall and F-measure."""
        matches, scores = counts[..., MATCHES], np.empty(counts.shape)
        precision = self._round(_divide_or_zero(matches, counts[..., CANDIDATE_SIZE]))
        recall = self._round(_divide_or_zero(matches, counts[..., REFERENCE_SIZE]))
        scores[..., PRECISION], scores[..., RECALL] = precision, recall
        scores[..., F_MEASURE] = self._round(self._compute_f_measure(precision, recall))
        return scores

    def rate_references(self, counts: Ints) -> Floats:
        """Return the value that the best of several references maximizes, by pair and metric."""
        return self.compute_scores(counts)[..., F_MEASURE]

    def _get_lexicon(self, language: Language) -> Lexicon:
        return get_lexicon(language)

    def _compute_f_measure(self, precision: Floats, recall: Floats) -> Floats:
        return _divide_or_zero(2 * precision * recall, precision + recall)

    def _round(self, values: Floats) -> Floats:
        return values


def _is_explicit_non_english(language: Language) -> bool:
    """The original tools stem all text as English. Only an explicit --language disables that."""
    return language.code != "en" and not language.detected


def _tokenize_lowercased(text: str) -> list[str]:
    return tokenize_ascii(text.lower())


class GoogleProtocol(StandardProtocol):
    """Equals rouge-score with stemming on any text."""

    breaks = "given"
    is_ascii_only = True

    def get_stemmer(self, language: Language, wordnet: bool) -> Stemmer:
        return NO_STEMMER if _is_explicit_non_english(language) else Stemmer("porter", porter_stem)

    def _get_lexicon(self, language: Language) -> Lexicon:
        return get_lexicon(find_language("en"), _tokenize_lowercased)


@cache
def load_wordnet_exceptions() -> dict[str, str]:
    fields = Path(__file__).with_name("wordnet_exceptions.txt").read_text("ascii").split()
    return dict(zip(fields[::2], fields[1::2], strict=True))


def _stem_with_wordnet(word: str) -> str:
    return word if len(word) <= 3 else load_wordnet_exceptions().get(word) or perl_porter_stem(word)


class PerlProtocol(StandardProtocol):
    """Equals ROUGE-1.5.5 with `-m`."""

    metrics = (*StandardProtocol.metrics, "rougeSU4")
    multi_ref = "pooled"
    is_ascii_only = True

    def get_stemmer(self, language: Language, wordnet: bool) -> Stemmer:
        if _is_explicit_non_english(language):
            return NO_STEMMER
        if wordnet:
            return Stemmer("porter+wordnet", _stem_with_wordnet)
        return Stemmer("porter", perl_porter_stem)

    def rate_references(self, counts: Ints) -> Floats:
        recall = _divide_or_zero(counts[..., MATCHES], counts[..., REFERENCE_SIZE])
        ratings = self._round(recall)
        ratings[..., UNION_LCS] = recall[..., UNION_LCS]
        return ratings

    def _get_lexicon(self, language: Language) -> Lexicon:
        return get_lexicon(find_language("en"), tokenize_ascii)  # it lowercases ASCII letters

    def _round(self, values: Floats) -> Floats:
        # Python rounds as Perl's "%.5f" does. NumPy scales first, so it can differ near a tie.
        rounded = values.round(5)
        is_near_tie = np.abs(values - rounded) > 0.4999e-5
        rounded[is_near_tie] = [round(value, 5) for value in values[is_near_tie].tolist()]
        return rounded


class PltrdyProtocol(StandardProtocol):
    """Equals the `rouge` package, which splits at every period and compares sets."""

    breaks = "own"

    def get_stemmer(self, language: Language, wordnet: bool) -> Stemmer:
        return NO_STEMMER

    def encode_texts(
        self, texts: Sequence[str], language: Language, stemmer: Stemmer, split_sentences: bool
    ) -> EncodedTexts:
        vocabulary: dict[str, int] = {}
        ids: list[int] = []
        line_starts, text_starts = [0], [0]
        for text in texts:
            for segment in filter(None, text.split(".")):
                words = segment.split() or [""]
                ids += [vocabulary.setdefault(word, len(vocabulary) + 1) for word in words]
                line_starts.append(len(ids))
            text_starts.append(len(line_starts) - 1)
        return EncodedTexts(
            np.array(ids, np.int64),
            np.array(line_starts),
            np.array(text_starts),
            len(vocabulary) + 1,
        )

    def count_matches(
        self, texts: Sequence[str], encoded: EncodedTexts, references: Ints, candidates: Ints
    ) -> Ints:
        package = Rouge(metrics=["rouge-1", "rouge-2"], raw_results=True)
        # The package breaks LCS ties in the other direction, which equals swapping the texts.
        swapped = count_matches(encoded, candidates, references)
        counts = np.zeros((len(references), len(self.metrics), 3), np.int64)
        counts[:, LCS] = swapped[:, LCS][:, [MATCHES, CANDIDATE_SIZE, REFERENCE_SIZE]]
        for row, reference, candidate in zip(counts, references, candidates, strict=True):
            if row[LCS, REFERENCE_SIZE:].all():  # the package raises on a text without a segment
                results = package.get_scores(texts[candidate], texts[reference])[0].values()
                row[:LCS] = [
                    [result["overlap"], result["ref"], result["hyp"]] for result in results
                ]
        counts[:, UNION_LCS, MATCHES] = swapped[:, UNION_LCS_DISTINCT, MATCHES]
        counts[:, UNION_LCS, REFERENCE_SIZE:] = counts[:, UNIGRAMS, REFERENCE_SIZE:]
        return counts

    def _compute_f_measure(self, precision: Floats, recall: Floats) -> Floats:
        return 2 * (precision * recall / (precision + recall + 1e-8))


PROTOCOLS = {
    "standard": StandardProtocol(),
    "google": GoogleProtocol(),
    "perl": PerlProtocol(),
    "pltrdy": PltrdyProtocol(),
}
