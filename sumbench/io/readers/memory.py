"""Data in memory. Libraries' tables are recognized by their methods, so none is imported."""

import dataclasses
import datetime
from collections.abc import Iterable, Mapping
from typing import Any

from sumbench.errors import SumbenchError, format_item_list
from sumbench.io.readers.objects import convert_to_rows, find_rows
from sumbench.io.streams import replace_surrogates
from sumbench.io.table import INDEX, TEXT, RowStream


def _convert_to_json(value: Any, max_depth: int = 12) -> Any:
    """Convert to JSON types. Any other value becomes `...`, which is an error only if used."""
    if isinstance(value, str):
        return replace_surrogates(str(value))
    if value is None or type(value).__name__ in ("NAType", "NaTType"):
        return None
    if isinstance(value, datetime.date):
        return value.isoformat()
    if hasattr(value, "_asdict"):
        value = value._asdict()
    elif dataclasses.is_dataclass(value):
        value = {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    elif hasattr(value, "tolist"):  # arrays and scalars of NumPy, pandas and PyTorch
        value = value.tolist()
    elif hasattr(value, "model_dump"):  # pydantic, as in the responses of API clients
        value = value.model_dump()
    if max_depth and isinstance(value, Mapping):
        return {
            replace_surrogates(str(key)): _convert_to_json(item, max_depth - 1)
            for key, item in value.items()
        }
    if (
        max_depth
        and isinstance(value, Iterable)
        and not isinstance(value, str | bytes | set | frozenset)
    ):
        return [_convert_to_json(item, max_depth - 1) for item in value]
    return value if isinstance(value, str | int | float) else ...


def _convert_pandas(frame: Any) -> list[dict[Any, Any]]:
    if hasattr(frame, "columns"):
        cells = frame.itertuples(index=False, name=None)
        rows = [dict(zip(frame.columns, row, strict=True)) for row in cells]
    else:
        rows = [dict(item) if isinstance(item, dict) else {TEXT: item} for item in frame]
    for level, name in enumerate(frame.index.names):
        for row, key in zip(rows, frame.index.get_level_values(level), strict=True):
            row.setdefault(name or INDEX, key)
    return rows


def _get_items(data: Any, name: str) -> Any:
    if hasattr(data, "iloc"):
        return _convert_pandas(data)
    if hasattr(data, "to_pylist"):  # pyarrow
        return data.to_pylist()
    if hasattr(data, "to_dicts"):  # Polars
        return data.to_dicts()
    if isinstance(data, Mapping):
        if any(hasattr(item, "column_names") for item in data.values()):
            raise SumbenchError(
                f"{name} contains the splits {format_item_list([*data])}: pass one."
            )
        return find_rows(_convert_to_json(data), name)
    if hasattr(data, "with_format"):  # Hugging Face
        return data.with_format(None)
    if isinstance(data, Iterable) and not isinstance(data, bytes | set | frozenset):
        return data
    raise SumbenchError(
        f"{name} has the type {type(data).__name__}: pass a path, a list of texts or of dicts, "
        "a dict of columns, a data frame or a data set."
    )


def read_memory(data: Any, name: str) -> RowStream:
    values = enumerate(map(_convert_to_json, _get_items(data, name)), 1)
    return convert_to_rows(RowStream(name, f"{type(data).__name__} in memory", values))
