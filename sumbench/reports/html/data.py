"""The JSON that the page's script receives for one data set: systems, columns, scores, texts."""

from typing import Any, NamedTuple

import msgspec
import numpy as np

from sumbench.reports.baseline import LENGTH_TOLERANCE, find_rows
from sumbench.reports.html.extremes import LIST_LENGTH, find_extreme_examples
from sumbench.reports.html.redaction import Redactor
from sumbench.reports.html.scores import build_example_labels, pack_scores
from sumbench.reports.html.texts import pack_texts
from sumbench.reports.measures import get_random_measure_name
from sumbench.reports.merging import MergedRuns
from sumbench.reports.model import DatasetResults, ResultTable, SystemResult
from sumbench.reports.tables.columns import FAILED, WORDS, TableColumn
from sumbench.reports.tables.labels import (
    format_slice_label,
    format_system_label,
    get_dataset_titles,
    has_multiple_budgets,
)
from sumbench.reports.tables.ranking import compute_sort_keys
from sumbench.reports.tables.scores import build_value_cell
from sumbench.reports.tables.view import View
from sumbench.storage.measures import Measures
from sumbench.utils.arrays import Floats


class _PageColumn(NamedTuple):
    """A column in which systems can be compared example by example."""

    column: TableColumn
    table: ResultTable
    values: Floats  # by example and system, in the units shown


def build_dataset_payload(
    view: View,
    results: DatasetResults,
    merged: MergedRuns,
    redactor: Redactor,
    with_sources: bool,
    max_bytes: int,
) -> dict[str, Any]:
    """Return at most `max_bytes` of JSON data. Systems are in the order of `results.systems`."""
    stored_keys = [(system.name, system.budget) for system in merged.record.systems]
    rows = [stored_keys.index((system.name, system.budget)) for system in results.systems]
    columns = _list_columns(view, results, merged.read_measures())
    values = np.stack([column.values.T[rows] for column in columns])
    initial_pair = _choose_initial_pair(results, columns[0].column)
    slice_labels = (f"{subset.by}: {format_slice_label(subset)}" for subset in results.slices)
    label, titles = view.get_dataset_label(results), get_dataset_titles(view)
    payload = {
        "name": redactor.format_label(label),
        "title": redactor.format_label(titles[view.datasets.index(results)]),
        "exampleCount": results.examples,
        "systems": [_encode_system(row, results, redactor) for row in range(len(rows))],
        "columns": [_encode_column(view, column, results, redactor) for column in columns],
        "slices": list(map(redactor.format_label, slice_labels)),
        "initialPair": initial_pair,
        "listLength": LIST_LENGTH,
        "lengthTolerance": LENGTH_TOLERANCE,
    }
    max_bytes -= len(msgspec.json.encode(payload))
    extremes = find_extreme_examples(values, initial_pair)
    shuffled = np.random.default_rng(0).permutation(results.examples)
    labels = build_example_labels(results, merged, redactor)
    scores, included = pack_scores(values, labels, extremes, shuffled, max_bytes)
    max_bytes -= len(msgspec.json.encode(scores))
    page_indices = {index: page_index for page_index, index in enumerate(included.tolist())}
    by_priority = dict.fromkeys([*extremes.tolist(), *shuffled.tolist()])
    indices = [index for index in by_priority if index in page_indices]
    texts = pack_texts(merged, rows, indices, redactor, with_sources, max_bytes)
    return payload | {
        "textNote": texts.note,
        "language": texts.language,
        "scores": scores,
        "texts": {str(page_indices[index]): text for index, text in texts.packed.items()},
    }


def _list_columns(view: View, results: DatasetResults, measures: Measures) -> list[_PageColumn]:
    """Return the scores that the tables show, the length, and the failures if there are any."""
    columns = [
        _PageColumn(column, table, column.scale * _read_values(column, table, measures))
        for table in results.tables
        for column in view.select_columns(table)
        if column.part not in (None, "examples")
    ]
    columns.append(_PageColumn(WORDS, results.main_table, measures["words"]))
    if results.failed:
        failed = FAILED._replace(format_spec=".2f")
        columns.append(_PageColumn(failed, results.main_table, measures["failed"]))
    return columns


def _read_values(column: TableColumn, table: ResultTable, measures: Measures) -> Floats:
    metric, score = table.get_column(column.score or "")
    if column.part in ("p", "r"):
        return measures[metric.prefix + column.name]
    values = measures[metric.prefix + score.main_value]
    if column.part == "margin":
        return values - measures[get_random_measure_name(metric, score)]
    return values


def _choose_initial_pair(results: DatasetResults, column: TableColumn) -> tuple[int, int | None]:
    """Return the best row other than the baseline, and the baseline or else the runner-up."""
    systems = results.systems
    keys = compute_sort_keys(column, systems, results.examples)
    ranked = sorted(
        range(len(systems)), key=lambda row: (systems[row].oracle, row not in keys, keys.get(row))
    )
    baseline_rows = find_rows(results.baseline, systems)
    first = next((row for row in ranked if row not in baseline_rows), ranked[0])
    budget = systems[first].baseline_budget or systems[first].budget
    others = [row for row in ranked if row != first]
    others.sort(key=lambda row: (row not in baseline_rows, systems[row].budget != budget))
    return first, next(iter(others), None)


def _encode_system(row: int, results: DatasetResults, redactor: Redactor) -> dict[str, Any]:
    system = results.systems[row]
    budget = system.budget if has_multiple_budgets(results.systems) else None
    return {
        "name": redactor.format_label(system.name),
        "labelSuffix": format_system_label(system).removeprefix(system.name),
        "budget": redactor.format_label(budget or ""),
        "isOracle": system.oracle,
        "isBaseline": row in find_rows(results.baseline, results.systems),
        "words": system.words,
        "ms": system.seconds and 1000 * system.seconds / results.examples,
        "positions": system.positions,
    }


def _encode_column(
    view: View, page_column: _PageColumn, results: DatasetResults, redactor: Redactor
) -> dict[str, Any]:
    column, table, _ = page_column
    key, label, score_label = column.name, column.label, ""
    if table is not results.main_table:
        key, label = f"{table.protocol}/{key}", f"{label} ({table.protocol})"
    if column.score is not None:
        score_label = table.get_column(column.score)[1].label or column.score
    return {
        "key": redactor.format_label(key),
        "name": redactor.format_label(column.name),
        "label": redactor.format_label(label),
        "scoreLabel": redactor.format_label(score_label),  # identifies its tables, tests and cards
        "better": column.better,
        "decimals": int(column.format_spec[1:-1]),
        "isScientific": column.format_spec.endswith("e"),
        "means": [_encode_mean(view, column, row, results.examples) for row in table.systems],
    }


def _encode_mean(
    view: View, column: TableColumn, system: SystemResult, example_count: int
) -> dict[str, Any] | None:
    cell = build_value_cell(view, column, system, example_count)
    if cell.value is None or column.score is None:
        return None
    margin = system.scores[column.score].margin if column.part == "mean" else None
    return {
        "value": cell.value,
        "interval": cell.interval,
        "random": None if margin is None else cell.value - column.scale * margin,
        "isOptimized": cell.is_optimized,
    }
