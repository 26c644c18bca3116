"""The Python interface to ROUGE: one pair, lists of pairs, or their mean."""

import logging
import reprlib
from collections.abc import Iterable, Mapping, Sequence
from collections.abc import Set as AbstractSet
from itertools import batched
from typing import Any, Literal, NamedTuple, overload

import numpy as np

from sumbench.errors import SumbenchError, build_unknown_name_error
from sumbench.metrics.rouge.protocols import F_MEASURE
from sumbench.metrics.rouge.scorer import Group, Scorer, format_dropped_letters_note
from sumbench.settings import Scoring
from sumbench.text.cleaning.markers import replace_sentence_markers
from sumbench.text.extraction import extract_summary
from sumbench.text.language_detection import resolve_language
from sumbench.utils.arrays import Floats

_BATCH_SIZE = 256

References = Iterable[str | Iterable[str]]


class Score(NamedTuple):
    p: float
    r: float
    f: float


def score_pair(
    candidate: str,
    reference: str | Iterable[str],
    scoring: Scoring = Scoring(),
    language: str = "en",
) -> dict[str, Score]:
    """Return precision, recall and F-measure by metric, against one reference or several."""
    return score_pairs([candidate], [reference], scoring, language)[0]


def score_pairs(
    candidates: Iterable[str],
    references: References,
    scoring: Scoring = Scoring(),
    language: str = "en",
) -> list[dict[str, Score]]:
    """Score each candidate against the reference, or list of references, at the same index."""
    groups = _build_groups(candidates, references, "candidates")
    scorer = _build_scorer(groups, scoring, language)
    return [
        dict(zip(scorer.metrics, map(Score._make, row), strict=True))
        for row in _score_in_batches(scorer, groups, scoring.keep_markers).tolist()
    ]


@overload
def compute_rouge(
    predictions: Iterable[str],
    references: References,
    *,
    rouge_types: Iterable[str] | None = ...,
    use_aggregator: Literal[True] = ...,
    use_stemmer: bool | None = ...,
    scoring: Scoring | None = ...,
    language: str = ...,
) -> dict[str, float]: ...
@overload
def compute_rouge(
    predictions: Iterable[str],
    references: References,
    *,
    rouge_types: Iterable[str] | None = ...,
    use_aggregator: Literal[False],
    use_stemmer: bool | None = ...,
    scoring: Scoring | None = ...,
    language: str = ...,
) -> dict[str, list[float]]: ...
def compute_rouge(
    predictions: Iterable[str],
    references: References,
    *,
    rouge_types: Iterable[str] | None = None,
    use_aggregator: bool = True,
    use_stemmer: bool | None = None,
    scoring: Scoring | None = None,
    language: str = "en",
) -> dict[str, float] | dict[str, list[float]]:
    """Return the mean F-measure by ROUGE type, or each pair's if `use_aggregator` is false.

    The arguments, keys and per-pair values are those of `rouge` in Hugging Face `evaluate`, which
    does not stem by default. `scoring` replaces those settings, including `use_stemmer`.
    """
    groups = _build_groups(predictions, references, "predictions")
    if use_aggregator and not groups:
        raise SumbenchError("predictions is empty: a mean requires at least one prediction.")
    if scoring is None:
        scoring = Scoring("google", stem=bool(use_stemmer), keep_markers=True)
    elif use_stemmer is not None:
        raise SumbenchError("use_stemmer cannot be combined with scoring: set Scoring(stem=...).")
    scorer = _build_scorer(groups, scoring, language)
    names = scorer.metrics if rouge_types is None else _to_list(rouge_types, "rouge_types")
    for name in names:
        if name not in scorer.metrics:
            raise build_unknown_name_error("ROUGE type", str(name), scorer.metrics)
    f_measures = _score_in_batches(scorer, groups, scoring.keep_markers)[..., F_MEASURE]
    values = (f_measures.mean(axis=0) if use_aggregator else f_measures.T).tolist()
    return {name: values[scorer.metrics.index(name)] for name in names}


def _build_type_error(parameter: str, expected: str, value: object) -> SumbenchError:
    actual = f"{type(value).__name__} {reprlib.repr(value)}" if value is not None else "None"
    return SumbenchError(f"{parameter} must be {expected}, not {' '.join(actual.split())}.")


def _to_list(values: Any, parameter: str, expected: str = "a list of strings") -> list[Any]:
    # Iterating over these would yield characters, keys, column names or an arbitrary order.
    if isinstance(values, str | bytes | Mapping | AbstractSet) or hasattr(values, "columns"):
        raise _build_type_error(parameter, expected, values)
    try:
        iterator = iter(values)
    except TypeError:
        raise _build_type_error(parameter, expected, values) from None
    return list(iterator)


def _build_groups(candidates: object, references: object, parameter: str) -> list[Group]:
    """Validate the texts and pair them. `parameter` is the caller's name for `candidates`."""
    candidates, references = _to_list(candidates, parameter), _to_list(references, "references")
    if len(candidates) != len(references):
        raise SumbenchError(
            f"{len(candidates)} {parameter} and {len(references)} references: "
            "the lists must have equal lengths."
        )
    groups = []
    for number, (candidate, reference) in enumerate(zip(candidates, references, strict=True), 1):
        location = f"pair {number}"
        if not isinstance(candidate, str):
            name = parameter.removesuffix("s")
            raise _build_type_error(f"{location}: the {name}", "a string", candidate)
        texts = [reference] if isinstance(reference, str) else _list_references(reference, location)
        groups.append(Group(location, texts, [candidate]))
    return groups


def _list_references(references: object, location: str) -> list[str]:
    parameter, expected = f"{location}: the reference", "a string or a non-empty list of strings"
    texts = _to_list(references, parameter, expected)
    if not texts or not all(isinstance(text, str) for text in texts):
        raise _build_type_error(parameter, expected, references)
    return texts


def _build_scorer(groups: Sequence[Group], scoring: object, language: object) -> Scorer:
    if not isinstance(scoring, Scoring):
        raise _build_type_error("scoring", "a Scoring, such as Scoring('perl')", scoring)
    if not isinstance(language, str):
        raise _build_type_error("language", "a language code, a language name or 'auto'", language)
    if scoring.rouge == "all":
        raise SumbenchError("Scoring('all') cannot score pairs: call once for each protocol.")
    references = (text for group in groups for text in group.references)
    return Scorer(scoring.rouge, scoring, resolve_language(language, references).key)


def _extract_texts(group: Group) -> Group:
    location, references, (candidate,) = group
    return Group(
        location, list(map(replace_sentence_markers, references)), [extract_summary(candidate)]
    )


def _score_in_batches(scorer: Scorer, groups: Sequence[Group], keep_markers: bool) -> Floats:
    scores, letter_counts = [np.empty((0, len(scorer.metrics), 3))], np.zeros(2, np.int64)
    extracted = groups if keep_markers else map(_extract_texts, groups)
    for batch in batched(extracted, _BATCH_SIZE, strict=False):
        result = scorer.score_groups(batch)
        scores.append(result.scores)
        letter_counts += result.letter_counts.sum(axis=0)
    dropped_count, letter_count = letter_counts.tolist()
    if note := format_dropped_letters_note(
        scorer.protocol_name, dropped_count, letter_count, "scoring=Scoring('standard')"
    ):
        logging.getLogger("sumbench").warning(note)
    return np.concatenate(scores)
