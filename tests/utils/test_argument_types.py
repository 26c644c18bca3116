from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pytest

from sumbench import SumbenchError
from sumbench.utils.argument_types import validate_argument_types

type Algo = str | Callable[[str], str]


@validate_argument_types
@dataclass(frozen=True)
class Settings:
    stem: bool = True


@validate_argument_types
def run(
    algo: Algo | Sequence[Algo] = (),
    *,
    data: Any = None,
    limit: int | None = None,
    out: str | Path | None = None,
    settings: Settings | Mapping[str, Any] = Settings(),
):
    return "called"


@pytest.mark.parametrize(
    "arguments",
    [
        {"algo": ["lead", str.upper]},
        {"data": object()},
        {"limit": np.int64(3)},
        {"out": Path("out")},
        {"settings": {"stem": False}},
        {"settings": Settings(np.False_)},
    ],
)
def test_valid_arguments_are_passed(arguments):
    assert run(**arguments) == "called"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"algo": ["lead", 3]}, "algo must be str | Callable | list[str | Callable], not list"),
        ({"algo": b"lead"}, "not bytes"),
        ({"limit": "3"}, "run(): limit must be int | None, not str ('3')."),
        ({"limit": True}, "not bool"),
        ({"out": 3}, "out must be str | Path | None"),
        ({"settings": "perl"}, "settings must be Settings | Mapping"),
    ],
)
def test_invalid_argument_is_named(arguments, message):
    with pytest.raises(SumbenchError) as error:
        run(**arguments)
    assert message in str(error.value)


def test_dataclass_fields_are_validated():
    with pytest.raises(SumbenchError, match=r"Settings\(\): stem must be bool, not str"):
        replace(Settings(), stem="no")
