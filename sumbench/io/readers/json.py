"""JSON Lines and JSON. Both accept what Python writes: NaN, lone surrogates, single quotes."""

import json
import re
from collections.abc import Iterator
from itertools import chain, islice
from typing import Any

import msgspec

from sumbench.errors import SumbenchError
from sumbench.io import limits
from sumbench.io.readers.objects import convert_to_rows, find_rows
from sumbench.io.streams import InputFile, replace_surrogates
from sumbench.io.table import RowStream
from sumbench.io.values import is_object_list, parse_literal

_DECODE_ERRORS = (msgspec.DecodeError, UnicodeDecodeError, RecursionError)


def parse_values(file: InputFile, content: bytes, line_number: int = 1) -> list[Any]:
    """Parse consecutive values in `content`, which starts at `line_number`."""
    try:
        return [msgspec.json.decode(content)]
    except _DECODE_ERRORS:
        text = file.decode(content, line_number).removeprefix("\ufeff")  # from concatenated files
    values, offset, decoder, token = [], 0, json.JSONDecoder(), re.compile(r"\S")
    try:
        while start := token.search(text, offset):
            value, offset = decoder.raw_decode(text, start.start())
            values.append(replace_surrogates(value))
    except RecursionError:
        raise SumbenchError(
            f"{file.path}, line {line_number}: nested past the limit of the JSON parser: "
            "flatten the row."
        ) from None
    except ValueError as error:
        if (literal := parse_literal(text.strip())) is not None:
            return [literal]
        line_number += text.rstrip().count("\n", 0, getattr(error, "pos", 0))
        fix = "repair the row, or download a truncated file again"
        if text.strip() in ("[", "{", "[{"):
            fix = f"for one JSON document, pass {file.format_option('--input-format', 'json')}"
        cause = getattr(error, "msg", error)
        raise SumbenchError(
            f"{file.path}, line {line_number}: not valid JSON ({cause}): {fix}."
        ) from None
    return values


def _iter_line_values(file: InputFile) -> Iterator[tuple[int, Any]]:
    decode = msgspec.json.Decoder().decode
    for first_number, lines in file.iter_line_batches():
        try:
            yield from enumerate(list(map(decode, lines)), first_number)
        except _DECODE_ERRORS:  # also for a blank line
            for number, line in enumerate(lines, first_number):
                if not line.isspace():
                    yield from ((number, value) for value in parse_values(file, line, number))


def read_json_lines(file: InputFile) -> RowStream:
    values = _iter_line_values(file)
    first_values = list(islice(values, 2))
    if len(first_values) == 1 and is_object_list(value := first_values[0][1]) and len(value) > 1:
        raise SumbenchError(
            f"{file.path}: JSON Lines has one row on each line, and this is one array of objects: "
            f"pass {file.format_option('--input-format', 'json')}."
        )
    return convert_to_rows(
        RowStream(str(file.path), "JSON Lines", chain(first_values, values), "line")
    )


def read_json(file: InputFile) -> RowStream:
    values = parse_values(file, file.read_utf8(limits.MAX_BUFFER_BYTES))
    if len(values) == 1 and isinstance(values[0], dict):
        values = find_rows(values[0], str(file.path))
    elif len(values) == 1 and isinstance(values[0], list):
        values = values[0]
    return convert_to_rows(RowStream(str(file.path), "JSON", enumerate(values, 1)))
