"""Resolves `--algo` values to systems: built in, installed, or in a user's file."""

import importlib
from collections import Counter
from collections.abc import Iterator, Sequence

from sumbench.errors import SumbenchError, build_unknown_name_error
from sumbench.systems.extractive import BUILT_IN, CORE, DEFAULT, method
from sumbench.systems.system import System
from sumbench.utils.discovery import Description, find_built_in, list_built_ins
from sumbench.utils.fingerprints import compute_code_fingerprint
from sumbench.utils.options import get_options, get_parameters, parse_options
from sumbench.utils.plugins import (
    FileFunction,
    Function,
    get_function_name,
    list_plugins,
    load_plugin,
    resolve_function,
)
from sumbench.utils.secrets import mask_credentials, mask_secrets, register_option_secrets
from sumbench.utils.specs import Spec, Variant, format_options
lazy from sumbench.systems.generative import function as generative_function

Algo = str | Function

_GENERATIVE_PACKAGE, _ENTRY_POINT_GROUP = "sumbench.systems.generative", "sumbench.summarizers"


def find_systems(algos: Sequence[Algo]) -> list[System]:
    """Return the default methods if `algos` is empty. `all` expands to those without extras."""
    expanded: list[Algo] = []
    for algo in algos or DEFAULT:
        expanded += [*CORE, *list_plugins(_ENTRY_POINT_GROUP)] if algo == "all" else [algo]
    systems = [system for algo in dict.fromkeys(expanded) for system in _build_systems(algo)]
    validate_distinct_names([system.name for system in systems])
    fingerprint_counts: Counter[str] = Counter()
    for system in systems:
        if system.fingerprint:
            system.sample_index = fingerprint_counts[system.fingerprint]
            fingerprint_counts[system.fingerprint] += 1
    return systems


def validate_distinct_names(names: Sequence[str]) -> None:
    for name, count in Counter(names).items():
        if count > 1:
            raise SumbenchError(
                f"two systems are named '{name}': label one with name=, or rename its function "
                "or file."
            )


def list_methods() -> list[Description]:
    """Describe every extractive method and every type of generative system."""
    functions = {name: _import_method(name) for name in BUILT_IN}
    functions |= list_built_ins(_GENERATIVE_PACKAGE)
    for name, entry_point in list_plugins(_ENTRY_POINT_GROUP).items():
        functions.setdefault(name, load_plugin(entry_point))
    return [Description.of(name, each, _get_input_names(each)) for name, each in functions.items()]


def _build_systems(algo: Algo) -> Iterator[System]:
    if callable(algo):
        name = get_function_name(algo)
        return _build_from_function(algo, Spec(name, name, None, None, {}))
    register_option_secrets(algo)
    spec = Spec.parse(algo)
    if spec.path:
        return _build_from_function(FileFunction.read(spec.path, spec.function), spec)
    if (name := spec.head.lower()) in BUILT_IN:
        return _build_from_function(_import_method(name), spec, built_in_name=name)
    if factory := find_built_in(_GENERATIVE_PACKAGE, name):
        return _build_from_factory(factory, spec)
    if name not in (plugins := list_plugins(_ENTRY_POINT_GROUP)):
        choices = [*BUILT_IN, *list_built_ins(_GENERATIVE_PACKAGE), *plugins]
        raise build_unknown_name_error("algorithm", name, choices)
    return _build_from_function(load_plugin(plugins[name]), spec)


def _import_method(name: str) -> Function:
    identifier = name.replace("-", "_")
    return getattr(importlib.import_module(f"sumbench.systems.extractive.{identifier}"), identifier)


def _is_generative(function: Function) -> bool:
    return next(iter(get_parameters(resolve_function(function))), None) == "articles"


def _get_input_names(function: Function) -> Sequence[str]:
    return generative_function.INPUTS if _is_generative(function) else method.INPUTS


def _build_from_function(
    function: Function, spec: Spec, built_in_name: str | None = None
) -> Iterator[System]:
    options = get_options(resolve_function(function), _get_input_names(function))
    is_generative = _is_generative(function)
    system_type = generative_function.FunctionSystem if is_generative else method.ExtractiveMethod
    code_fingerprint = None if built_in_name else compute_code_fingerprint(function)
    for variant in spec.variants(options):
        system = system_type(function, parse_options(options, variant.values, spec.head))
        system.method, system.is_user_code = built_in_name, not built_in_name
        system.fingerprint = "+".join(filter(None, [code_fingerprint, system.fingerprint])) or None
        yield _assign_label(system, variant)


def _build_from_factory(factory: Function, spec: Spec) -> Iterator[System]:
    options = get_options(factory)
    for variant in spec.variants(options):
        system = factory(**parse_options(options, variant.values, spec.head))
        system.method = spec.head.lower()
        yield _assign_label(system, variant)


def _assign_label(system: System, variant: Variant) -> System:
    system.spec = system.spec or variant.spec
    # A label may equal a placeholder key, such as `lm-studio`, and must then stay as it is.
    system.name = mask_credentials(variant.label) if variant.label else mask_secrets(system.spec)
    if variant.label and variant.varied:
        system.name += f" ({mask_secrets(format_options(variant.varied))})"
    return system
