"""Joins inputs by `--id-field`, else by a key that both share, else by position.

The similarity of texts never selects a join. Afterwards, `alignment` may reject the result.
"""

import re
import shlex
from collections import Counter
from collections.abc import Sequence
from itertools import product
from typing import NamedTuple

from sumbench.errors import SumbenchError, format_item_list
from sumbench.io.aliases import is_known_name
from sumbench.io.keys import Key, KeyPair, list_keys
from sumbench.io.options import Reading, is_disabled
from sumbench.io.records import Records
from sumbench.io.spool import select_items
from sumbench.io.table import FILE_NAME, LINES

BY_POSITION = "by position"
_POSITION_FIX = "join by position with --id-field none"
_MIN_ROWS_FOR_ALIGNMENT = 20  # on fewer rows, the alignment check may miss another order


class Join(NamedTuple):
    indices: Sequence[int | None]  # for each requested row of the left input, its row in the right
    description: str


class _Request(NamedTuple):
    left: Records
    right: Records
    row_count: int  # of the left input, without trailing blank rows
    rows: Sequence[int]  # those that are examples
    common_ids: bool
    strict_roles: tuple[str, ...]  # those whose last rows are not expected to be blank


def _build_mismatch_error(request: _Request, pair: KeyPair) -> SumbenchError:
    left, right, problems, fixes = pair.left, pair.right, [], ["make the ids match"]
    if missing := [left.raw[i] for i in request.rows if left.values[i] not in right.indices]:
        problems.append(f"lacks the ids {format_item_list(missing)}")
    if extra := [right.raw[i] for i, key in enumerate(right.values) if key not in left.indices]:
        problems.append(f"has the extra ids {format_item_list(extra)}")
    numbers = [{(*re.findall(r"0*(\d+)", x), "")[0] for x in key.raw} for key in (left, right)]
    if not pair.is_unique:
        counts = Counter(left.raw if right.is_unique else right.raw)
        repeated = [value for value, count in counts.items() if count > 1 or not value]
        problems.append(f"has the repeated or empty ids {format_item_list(repeated)}")
        fixes = ["keep one row for each id"]
    elif left.name == right.name == FILE_NAME and numbers[0] == numbers[1] != {""}:
        fixes.append(r"take them from the file names with --id-pattern '(\d+)'")
    elif left.is_dense and right.is_dense and len(left.values) == len(right.values):
        fixes = ["number the rows of both from the same start"]  # --common-ids would shift them
    elif not request.common_ids and pair.overlaps:
        fixes.append("use the examples that all inputs have with --common-ids")
    if len(request.right) in (request.row_count, len(request.rows)):
        fixes.append(_POSITION_FIX)
    return SumbenchError(
        f"{request.right.name} ({len(request.right)} rows, by {right}) {' and '.join(problems)} "
        f"against {request.left.name} ({request.row_count} rows, by {left}): {', or '.join(fixes)}."
    )


def _join_by_key(request: _Request, pairs: list[KeyPair]) -> Join | None:
    shared: list[KeyPair] = []
    for is_named in (True, False):  # other columns are read only if no named key is certain
        if not any(pair.priority[0] for pair in shared):
            candidates = (pair for pair in pairs if pair.is_named == is_named)
            shared += [p for p in candidates if p.is_shared(request.rows, request.common_ids)]
    priority = max((pair.priority for pair in shared), default=())
    if not any(priority[:2]) and (failed := [p for p in pairs if p not in shared and p.must_match]):
        raise _build_mismatch_error(request, max(failed, key=lambda pair: pair.shared_count))
    joins = [Join(p.match_rows(request.rows), str(p)) for p in shared if p.priority == priority]
    for other in joins[1:]:
        if other.indices != joins[0].indices:
            raise SumbenchError(
                f"{request.right.name} joins {request.left.name} in one way {joins[0].description} "
                f"and in another {other.description}: select the key with --id-field."
            )
    return joins[0] if joins else None


def _match_positions(request: _Request) -> Sequence[int]:
    """The right input has one row for each of the left one's, or for each requested row."""
    left, right, row_count, rows, common_ids, _ = request
    if right.filled_count <= row_count <= len(right):
        return rows
    if right.filled_count <= len(rows) <= len(right):
        return range(len(rows))
    shorter, longer = sorted([(len(right), right.name), (row_count, left.name)])
    hint = " (--common-ids needs ids in both)" if common_ids else ""
    if right.format.startswith(LINES) and is_known_name(right.texts[0][0]):
        hint += f"; if line 1 is a header, pass --input-format {shlex.quote(right.name + '=csv')}"
    raise SumbenchError(
        f"{longer[1]} has {longer[0]} rows but {shorter[1]} has {shorter[0]}: give each example "
        f"one row in both, with an empty line for an empty text{hint}."
    )


def _validate_same_order(request: _Request, pairs: list[KeyPair]) -> None:
    for pair in pairs:
        if pair.has_another_order:
            raise SumbenchError(
                f"{request.right.name} has its {pair.right} in another order than "
                f"{request.left.name}, and no key: give both an id, or {_POSITION_FIX}."
            )
    for short, long in ((request.left, request.right), (request.right, request.left)):
        shift = min(long.filled_count, request.row_count) - short.filled_count
        is_suspect = (
            shift > 0 and short.role in request.strict_roles and short.format.startswith(LINES)
        )
        if is_suspect and all(texts[0] for texts in short.texts[: short.filled_count]):
            raise SumbenchError(
                f"{long.name} has {long.filled_count} rows but {short.name} has "
                f"{short.filled_count} before its trailing blank lines, so the rows may be shifted "
                f"by {shift}: remove the extra line, or {_POSITION_FIX}."
            )


def _argsort(numbers: Sequence[int]) -> list[int]:
    return sorted(range(len(numbers)), key=numbers.__getitem__)


def _join_without_key(request: _Request, pairs: list[KeyPair], keys: list[list[Key]]) -> Join:
    """Join by position, unless an input shows that its rows are in another order."""
    rows = _match_positions(request)
    # Ids such as 3, 1, 2 in one input may be the other's row numbers, or only labels.
    left, right = (next((key for key in side if key.is_shuffled), None) for side in keys)
    if rows is request.rows:
        _validate_same_order(request, pairs)
    # Outputs without ids usually follow the order of the data, which the alignment check verifies.
    is_verified = request.row_count >= _MIN_ROWS_FOR_ALIGNMENT
    if rows is not request.rows or (left and is_verified and not left.is_flagged):
        left = None
    if not (key := right or left):
        return Join(rows, BY_POSITION)
    name = request.right.name if right else request.left.name
    if not key.is_flagged:
        raise SumbenchError(
            f"{name} shows another order by {key} ({format_item_list(key.raw, 3)}), and the other "
            f"input has no such key: join in that order with --id-field '{key.name}', or "
            f"{_POSITION_FIX}."
        )
    if left and left.is_flagged:
        rows = select_items(_argsort(_argsort(left.numbers)), rows)
    if right:
        rows = select_items(_argsort(right.numbers), rows)
    return Join(rows, f"in the order of {key} in {name}")


def validate_id_flag(inputs: Sequence[Records], reading: Reading) -> None:
    """Each input may name its key differently, but one must have the key in `--id-field`."""
    if not reading.id_names or any(records.is_id_flagged for records in inputs):
        return
    keys = [key for records in inputs for key in list_keys(records, reading)]
    if not any(key.is_flagged for key in keys):
        names = sorted({key.name for key in keys if not key.name.startswith("(")})
        raise SumbenchError(
            f"{inputs[-1].name}: the field '{reading.id_field}' is in none of the files, whose "
            f"keys are {format_item_list(names, 12) or 'none'}: correct or remove --id-field."
        )


def join_records(
    left: Records,
    others: Sequence[Records],
    reading: Reading,
    rows: Sequence[int] | None = None,
    common_ids: bool = False,
) -> tuple[Sequence[int], list[Join]]:
    """Return the `rows` of `left` that are examples (by default all), and each input's join."""
    # A trailing blank line is an example only if another input has a text for it.
    row_count = min(len(left), max(records.filled_count for records in (left, *others)))
    rows = range(row_count) if rows is None else rows
    # A system may fail on its last examples, and one of several references may be absent.
    reference_count = [records.role for records in (left, *others)].count("reference")
    strict_roles = ("source",) if reference_count > 1 else ("source", "reference")
    requests = [_Request(left, x, row_count, rows, common_ids, strict_roles) for x in others]
    if is_disabled(reading.id_field):
        return rows, [Join(_match_positions(request), BY_POSITION) for request in requests]
    left_keys, joins = list_keys(left, reading, with_texts=True), []
    orders: dict[frozenset[str], tuple[str, Key]] = {}
    for request in requests:
        keys = [left_keys, right_keys := list_keys(request.right, reading)]
        pairs = [KeyPair(*pair) for pair in product(*keys)]
        joins.append(_join_by_key(request, pairs) or _join_without_key(request, pairs, keys))
        # Inputs that join by position cannot all be right if their own ids differ in order.
        for key in right_keys if joins[-1].description == BY_POSITION else ():
            if key.is_named and key.is_unique and not key.is_counter:
                name, other = orders.setdefault(frozenset(key.values), (request.right.name, key))
                if other not in right_keys and other.values != key.values:
                    raise SumbenchError(
                        f"{name} and {request.right.name} order their ids differently, and "
                        f"{left.name} has none to join on: give it ids, or sort the files alike."
                    )
    return rows, joins
