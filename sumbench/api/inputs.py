"""Distinguishes one input from several, and a path from data in memory."""

import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from sumbench.api.results import Run
from sumbench.errors import SumbenchError
from sumbench.settings import is_path
from sumbench.storage.labels import build_distinct_names

# A name, a path, or data in memory: a list of dicts or texts, a DataFrame, a `datasets.Dataset`.
Input = Any

_DEFAULT_SYSTEM_NAME = "system"


def _is_table(value: object) -> bool:
    return hasattr(value, "columns") or hasattr(value, "column_names")


def _is_prose(text: str) -> bool:
    has_extension = re.search(r"\.[a-z]{2,7}$", text)
    return bool(re.search(r"\s|[^\x00-\x7f]|[.!?]$", text)) and not has_extension


def _are_texts(items: Sequence[object]) -> bool:
    """A list of strings contains texts, not paths, if one is prose and none names a file."""
    texts = [item for item in items if isinstance(item, str)]
    if isinstance(items, tuple) or len(texts) < len(items):
        return False
    return any(map(_is_prose, texts)) and not any(map(os.path.exists, texts[:100]))


def list_inputs(argument: Input) -> list[Input]:
    if argument is None:
        return []
    if not isinstance(argument, list | tuple) or _are_texts(argument):
        return [argument]
    are_inputs = all(is_path(item) or _is_table(item) or isinstance(item, Run) for item in argument)
    return list(argument) if are_inputs else [argument]


def list_paths_or_data(argument: Input) -> list[Input]:
    return [Path(item) if is_path(item) else item for item in list_inputs(argument)]


def _is_keyed_by_system(argument: Mapping[Any, Any]) -> bool:
    """Otherwise it is one table: columns, of which one has ids, or a text for each id."""
    has_ids = any(str(key).lower() == "id" for key in argument)
    return not has_ids and not _are_texts(list(argument.values()))


def _resolve_output(output: Input) -> Input:
    if isinstance(output, Run):
        return output.folder
    return Path(output) if is_path(output) else output


def name_outputs(argument: Input) -> dict[str, Input]:
    """Return each system's summaries by its name. The keys of a mapping are the names."""
    if isinstance(argument, Mapping) and _is_keyed_by_system(argument):
        return {str(name): _resolve_output(output) for name, output in argument.items()}
    outputs = list(map(_resolve_output, list_inputs(argument)))
    paths = [output for output in outputs if isinstance(output, Path)]
    if len(outputs) - len(paths) > 1:
        raise SumbenchError("several tables of summaries need names: pass {name: table, ...}.")
    names = iter(build_distinct_names(paths))
    return {next(names) if isinstance(x, Path) else _DEFAULT_SYSTEM_NAME: x for x in outputs}


def format_inputs(inputs: Sequence[Input]) -> list[str | None]:
    """Return the form that a run's settings store, in which None stands for data in memory."""
    return [str(item) if is_path(item) else None for item in inputs]
