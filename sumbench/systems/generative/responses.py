"""Converts a model's response to a system's output."""

import math

from sumbench.inference.response import Price, Response
from sumbench.systems.system import CACHED, INPUT_TRUNCATED, REFUSED, RESPONSE_TRUNCATED, Output


def build_output(response: Response, price: Price | None) -> Output:
    flags = {
        INPUT_TRUNCATED: response.is_input_truncated,
        REFUSED: response.is_refused,
        RESPONSE_TRUNCATED: response.is_truncated,
        CACHED: response.is_cached,
    }
    return Output(
        list(filter(None, map(str.strip, response.text.splitlines()))),
        seconds=response.seconds,
        tokens_in=response.tokens_in,
        tokens_out=response.tokens_out,
        flags=tuple(flag for flag, is_set in flags.items() if is_set),
        cost=price.compute_cost(response.tokens_in, response.tokens_out) if price else math.nan,
        served_model=response.served_model.format_label(),
    )
