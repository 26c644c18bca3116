"""`sumbench correlate`."""

import contextlib
import logging
import sys
from collections.abc import Sequence
from typing import Any

import numpy as np

from sumbench.datasets import RatedSummaries, load_rated_summaries
from sumbench.datasets.preparer import Preparer
from sumbench.errors import SumbenchError
from sumbench.io.options import Reading
from sumbench.metrics.metric import Metric
from sumbench.metrics.registry import MetricChoice, find_metrics, is_built_in_metric
from sumbench.metrics.rouge.metric import build_rouge_metrics
from sumbench.pipeline.rated import score_rated_summaries
from sumbench.reports.agreement import Agreement
from sumbench.reports.statistics.correlation import Pairs, correlate_pairs
from sumbench.settings import Preparation, Scoring, as_list, validate_count
from sumbench.text.cleaning.markers import replace_sentence_markers
from sumbench.text.language import Language
from sumbench.text.language_detection import resolve_language
from sumbench.utils.argument_types import validate_argument_types
from sumbench.utils.arrays import Floats

_FIELD_PREFIX = "field:"
# A numeric field takes precedence over the built-in metrics of these names, and over no others.
_COMMON_FIELD_NAMES = ("content", "judge", "keyfacts", "preference")


@validate_argument_types
def correlate(
    data: Any,
    human: str | Sequence[str],
    *,
    metric: MetricChoice | Sequence[MetricChoice] = (),
    system_field: str | None = None,
    language: str = "auto",
    reading: Reading = Reading(),
    scoring: Scoring = Scoring(),
    seed: int = 0,
    progress: bool = False,
) -> Agreement:
    """Correlate ROUGE and each `metric` with the ratings in the fields that `human` names.

    `data` is a file or a list of rows. A metric may also be a field of scores in those rows.
    """
    validate_count("--seed", seed, 0)
    rated = load_rated_summaries(data, reading, system_field)
    ratings = _read_ratings(rated, as_list(human))
    score_fields = [choice for choice in as_list(metric) if _is_score_field(choice, rated)]
    scores = {name: rated.get_numbers(name.removeprefix(_FIELD_PREFIX)) for name in score_fields}
    resolved_language = resolve_language(language, rated.summaries)
    requested = find_metrics([choice for choice in as_list(metric) if choice not in score_fields])
    metrics = _configure_metrics(requested, rated, scoring, resolved_language)
    if not metrics and not scores:
        raise SumbenchError(
            f"{rated.name} has no references for ROUGE: name their field with --reference-field, "
            "or add a --metric that needs none, such as content or faithfulness."
        )
    logging.getLogger("sumbench").info("%s; language %s", rated.report, resolved_language.code)

    signature, notes = {"language": resolved_language.code, "seed": str(seed)}, []
    preparer = Preparer(Preparation(), resolved_language, seed)
    for configured in metrics:
        with contextlib.redirect_stdout(sys.stderr):  # a user's function may print
            values, metric_notes = score_rated_summaries(
                rated, configured, preparer, scoring.keep_markers, progress
            )
        _add_columns(scores, configured, values)
        prefix = configured.prefix if configured.is_alternative else ""
        signature |= {prefix + key: value for key, value in configured.signature.items()}
        notes += metric_notes

    groups = rated.example_indices, rated.system_indices
    correlations = [
        correlate_pairs(name, field, level, Pairs(column, rating, *groups), seed)
        for field, rating in ratings.items()
        for level in _list_levels(rated)
        for name, column in scores.items()
    ]
    return Agreement(correlations, scores, ratings, signature, notes)


def _read_ratings(rated: RatedSummaries, human: Sequence[str]) -> dict[str, Floats]:
    if not human:
        raise SumbenchError("--human is required: name the field that holds the human ratings.")
    names = (
        part for name in human for part in ([name] if rated.has_field(name) else name.split(","))
    )
    return {name: rated.get_numbers(name) for name in map(str.strip, names)}


def _is_score_field(choice: MetricChoice, rated: RatedSummaries) -> bool:
    """Return whether `choice` names a field of scores rather than a metric."""
    if not isinstance(choice, str):
        return False
    if choice.startswith(_FIELD_PREFIX):
        return True
    if rated.has_field(choice) and choice.lower() in _COMMON_FIELD_NAMES:
        try:
            rated.get_numbers(choice)
        except SumbenchError:  # it holds text, such as the source or the facts
            return False
        return True
    return rated.has_field(choice) and not is_built_in_metric(choice)


def _configure_metrics(
    metrics: Sequence[Metric], rated: RatedSummaries, scoring: Scoring, language: Language
) -> list[Metric]:
    """Return ROUGE, if there are references, followed by `metrics`."""
    has_references = any(example.references for example in rated.examples)
    has_sources = any(example.articles for example in rated.examples)
    # As in a run, an example's references count once, however many systems share them.
    distinct = dict.fromkeys((example.id, *example.references) for example in rated.examples)
    clean = str if scoring.keep_markers else replace_sentence_markers
    for metric in metrics:
        missing_role = None
        if "references" in metric.needs and not has_references:
            missing_role = "reference"
        elif metric.needs & {"source", "origins"} and not has_sources:
            missing_role = "source"
        if missing_role:
            raise SumbenchError(
                f"{metric.name} needs {missing_role}s, and {rated.name} has none: name their "
                f"field with --{missing_role}-field."
            )
        if "fields" in metric.needs:
            metric.validate_fields({name for example in rated.examples for name in example.fields})
        metric.configure(language.code, [list(map(clean, texts)) for _, *texts in distinct])
    return (
        [*build_rouge_metrics(scoring, language.key), *metrics] if has_references else list(metrics)
    )


def _list_levels(rated: RatedSummaries) -> list[str]:
    """Return the correlation levels that are defined for `rated`."""
    if rated.has_systems and not rated.system_indices.any():
        return ["pooled"]
    has_shared_examples = np.bincount(rated.example_indices).max() > 1
    levels = ["pooled", "example"] if has_shared_examples else ["pooled"]
    return [*levels, "system"] if rated.has_systems else levels


def _add_columns(scores: dict[str, Floats], metric: Metric, values: dict[str, Floats]) -> None:
    prefix = metric.prefix.replace("/", "_") if metric.is_alternative else ""
    for column in metric.get_columns(list(values)):
        for name in column.value_names:
            if prefix + name in scores:
                raise SumbenchError(f"two columns are named '{name}': label a metric with name=.")
            scores[prefix + name] = values[name]
