"""Resolves `--metric` values to metrics: built-in, installed as plugins, or in a user's file."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import partial

from sumbench.errors import SumbenchError, build_unknown_name_error
from sumbench.metrics.metric import Metric
from sumbench.metrics.parts.function import DIRECTION_OPTION, FunctionMetric, get_input_names
from sumbench.metrics.parts.labelled import LabelledMetric
from sumbench.utils.discovery import Description, find_built_in, list_built_ins
from sumbench.utils.options import Option, get_options, parse_options
from sumbench.utils.plugins import (
    FileFunction,
    Function,
    get_function_name,
    list_plugins,
    load_plugin,
    resolve_function,
)
from sumbench.utils.specs import Spec

MetricChoice = str | Function

_PACKAGE = _ENTRY_POINT_GROUP = "sumbench.metrics"
_ROUGE = Description(
    "rouge", "Shared words, bigrams and subsequences. Always scored; see --rouge.", [], "Lin 2004"
)


def find_metrics(choices: Sequence[MetricChoice]) -> list[Metric]:
    """Return the metrics to score in addition to ROUGE."""
    metrics = [metric for choice in dict.fromkeys(choices) for metric in _resolve_choice(choice)]
    for name, count in Counter(metric.name for metric in metrics).items():
        if count > 1:
            raise SumbenchError(f"two metrics are named '{name}': label one with name=.")
    return metrics


def is_built_in_metric(name: str) -> bool:
    return name.lower() == _ROUGE.name or find_built_in(_PACKAGE, name) is not None


def list_metrics() -> list[Description]:
    functions = list_built_ins(_PACKAGE)
    for name, entry_point in list_plugins(_ENTRY_POINT_GROUP).items():
        functions.setdefault(name, load_plugin(entry_point))
    descriptions = [
        Description.of(name, function, get_input_names(function))
        for name, function in functions.items()
    ]
    return [_ROUGE, *descriptions]


def _resolve_choice(choice: MetricChoice) -> Iterator[Metric]:
    if callable(choice):
        name = get_function_name(choice)
        return _wrap_function(choice, Spec(name, name, None, None, {}))
    spec = Spec.parse(choice)
    if spec.path:
        return _wrap_function(FileFunction.read(spec.path, spec.function), spec)
    if (name := spec.head.lower()) == _ROUGE.name and not spec.settings:
        return iter([])
    if factory := find_built_in(_PACKAGE, name):
        return _build_variants(factory, get_options(factory), spec)
    if name not in (plugins := list_plugins(_ENTRY_POINT_GROUP)):
        raise build_unknown_name_error("metric", name, [*list_built_ins(_PACKAGE), *plugins])
    return _wrap_function(load_plugin(plugins[name]), spec)


def _wrap_function(function: Function, spec: Spec) -> Iterator[Metric]:
    options = get_options(resolve_function(function), get_input_names(function))
    options[DIRECTION_OPTION.name] = DIRECTION_OPTION
    return _build_variants(partial(FunctionMetric, function), options, spec)


def _build_variants(factory: Function, options: dict[str, Option], spec: Spec) -> Iterator[Metric]:
    variants = list(spec.variants(options))
    metrics = [factory(**parse_options(options, variant.values, spec.head)) for variant in variants]
    has_distinct_names = len({metric.name for metric in metrics}) == len(metrics)
    for variant, metric in zip(variants, metrics, strict=True):
        metric.name, metric.spec = metric.name or spec.head.lower(), variant.spec
        if variant.label or not has_distinct_names:
            label = "_".join([variant.label or metric.name, *variant.varied.values()])
            yield LabelledMetric(metric, label)
        else:
            yield metric
