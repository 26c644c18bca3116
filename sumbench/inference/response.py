"""A model's response, the identity of the model that served it, and its price."""

from __future__ import annotations

import math
import re
from typing import NamedTuple

from sumbench.errors import SumbenchError

_LISTING_SEPARATOR = " @ "


class ServedModel(NamedTuple):
    """What a server reveals about the model behind a requested name. None is unknown."""

    name: str | None = None  # from the `model` key of a response
    listing: str | None = None  # from the model's entry in `/models`

    def format_label(self) -> str | None:
        if self.name is None or self.listing in (None, self.name):
            return self.name
        return f"{self.name}{_LISTING_SEPARATOR}{self.listing}"

    @classmethod
    def parse_label(cls, label: str) -> ServedModel:
        name, _, listing = label.partition(_LISTING_SEPARATOR)
        return cls(name, listing or None)


class Response(NamedTuple):
    """A response with its raw text, reasoning included. NaN marks an unknown count."""

    text: str
    seconds: float = math.nan
    tokens_in: float = math.nan
    tokens_out: float = math.nan
    is_input_truncated: bool = False
    is_truncated: bool = False  # it ended at the token limit
    is_refused: bool = False
    served_model: ServedModel = ServedModel()
    sample_id: str | None = None  # distinguishes samples of one request at a temperature above 0
    is_cached: bool = False


class Price(NamedTuple):
    """The value of `price=IN/OUT`: the cost of a million input and output tokens."""

    input: float
    output: float

    @classmethod
    def load(cls, text: str) -> Price:
        number = r"\s*\$?(\d+\.?\d*|\.\d+)\s*"
        if not (match := re.fullmatch(f"{number}/{number}", text)):
            raise SumbenchError(
                f"price={text} is invalid: write the prices of a million input and output tokens "
                "as IN/OUT, such as price=0.15/0.60."
            )
        return cls(float(match[1]), float(match[2]))

    def compute_cost(self, tokens_in: float, tokens_out: float) -> float:
        return (tokens_in * self.input + tokens_out * self.output) / 1e6
