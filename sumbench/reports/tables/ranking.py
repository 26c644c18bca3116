"""Which rows compete, which is best, their mean rank across data sets, and their sort order."""

import math
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from sumbench.reports.baseline import lengths_differ
from sumbench.reports.measures import get_random_measure_name
from sumbench.reports.model import DatasetResults, ResultTable, SystemResult
from sumbench.reports.tables.columns import TableColumn, find_column, list_columns
from sumbench.reports.tables.view import SORT_BY_NAME, SORT_BY_RANK, View
from sumbench.storage.schema import resolve_budget_labels


class RankedSystem(NamedTuple):
    """One system on every data set."""

    name: str
    budget: str | None  # only in a sweep: otherwise each data set may have its own
    rows: list[int | None]  # its row in each data set, if it has one
    mean_rank: float | None = None


def group_competitors(
    systems: Sequence[SystemResult], column: TableColumn
) -> dict[str | None, list[int]]:
    """Return the rows that compete in `column`: by budget in a sweep, else under None.

    An oracle does not compete, nor does a method that optimizes the column. A row outside the
    sweep competes at the budget whose summaries are nearest in length.
    """
    rows = [
        row
        for row, system in enumerate(systems)
        if not system.oracle and not system.is_optimized_for(column.score)
    ]
    row_counts, budgets = Counter(system.name for system in systems), resolve_budget_labels(systems)
    words_by_budget: dict[str | None, list[float]] = {}
    for system, budget in zip(systems, budgets, strict=True):
        if row_counts[system.name] > 1:
            words_by_budget.setdefault(budget, []).append(system.words)
    if not words_by_budget:
        return {None: rows}
    mean_words = {budget: sum(words) / len(words) for budget, words in words_by_budget.items()}

    def assign_budget(row: int) -> str | None:
        for budget in (budgets[row], systems[row].baseline_budget):
            if budget in mean_words:
                return budget
        return min(mean_words, key=lambda budget: abs(mean_words[budget] - systems[row].words))

    return {budget: [row for row in rows if assign_budget(row) == budget] for budget in mean_words}


def compute_sort_keys(
    column: TableColumn, systems: Sequence[SystemResult], example_count: int = 1
) -> dict[int, float]:
    """Return, by row, a key that is smallest for the best value. Rows without one are omitted."""
    sign = -1 if column.better == "higher" else 1
    values = [column.get_value(system, example_count) for system in systems]
    return {row: sign * value for row, value in enumerate(values) if value is not None}


def split_leaders(
    column: TableColumn, systems: Sequence[SystemResult], rows: Sequence[int]
) -> tuple[list[int], list[int]]:
    """Split `rows` into those tied for the best displayed value and the rest, best first."""
    keys = compute_sort_keys(column, systems)
    ranked = sorted((row for row in rows if row in keys), key=keys.__getitem__)
    texts = [column.format_value(keys[row]) for row in ranked]
    leader_count = texts.count(texts[0]) if texts else 0
    return ranked[:leader_count], ranked[leader_count:]


def rewards_length(column: TableColumn, table: ResultTable) -> bool:
    if column.score is None:
        return False
    metric, score = table.get_column(column.score)
    return get_random_measure_name(metric, score) in metric.measures


def find_best_rows(
    column: TableColumn, table: ResultTable, systems: Sequence[SystemResult]
) -> set[int]:
    """Return the leaders of each budget, except those with failures or a lead by length."""
    if column.score is None or column.part != "mean" or column.better == "neither":
        return set()
    best_rows = set()
    for rows in group_competitors(systems, column).values():
        leaders, others = split_leaders(column, systems, rows)
        runner_up = systems[others[0]] if others else None
        for row in leaders:
            may_lead_by_length = rewards_length(column, table) and _may_lead_by_length(
                systems[row], runner_up, column.score
            )
            if not (may_lead_by_length or systems[row].failed):
                best_rows.add(row)
    return best_rows


def _may_lead_by_length(leader: SystemResult, runner_up: SystemResult | None, score: str) -> bool:
    test = leader.get_comparison(score)
    if test is not None and test.length_check in ("unconfirmed", "no source"):
        return True
    if runner_up is None or leader.words < runner_up.words:
        return False
    margin, other_margin = leader.scores[score].margin, runner_up.scores[score].margin
    leads_in_margin = margin is not None and other_margin is not None and margin > other_margin
    return lengths_differ(leader.words, runner_up.words) and not leads_in_margin


def find_ranking_column(view: View) -> TableColumn | None:
    """Return the sort column, else the first score shown, that every data set has."""
    available = [list_columns(results.main_table) for results in view.datasets]
    candidates = [c for c in view.select_columns(view.datasets[0].main_table) if c.score]
    if view.sort is not None and (sort_column := find_column(view.sort, available[0])):
        candidates.insert(0, sort_column)
    for column in candidates:
        if column.better != "neither" and all(find_column(column.name, own) for own in available):
            return column
    return None


def _align_systems(datasets: Sequence[DatasetResults]) -> list[RankedSystem]:
    swept_names = {
        name
        for results in datasets
        for name, row_count in Counter(system.name for system in results.systems).items()
        if row_count > 1
    }
    aligned: dict[tuple[str, str | None], RankedSystem] = {}
    for index, results in enumerate(datasets):
        for row, system in enumerate(results.systems):
            key = (system.name, system.budget if system.name in swept_names else None)
            aligned.setdefault(key, RankedSystem(*key, [None] * len(datasets))).rows[index] = row
    return list(aligned.values())


def rank_systems(view: View) -> list[RankedSystem]:
    """Return every system in the requested order, with the mean of its rank in each data set.

    Only systems with a value on every data set are ranked, so that all ranks are among the same
    competitors. Tied systems share the mean of their ranks.
    """
    systems = _align_systems(view.datasets)
    if column := find_ranking_column(view):
        keys = [compute_sort_keys(column, data.systems, data.examples) for data in view.datasets]
        complete = [
            system
            for system in systems
            if all(row in own for row, own in zip(system.rows, keys, strict=True))
        ]
        ranks = []
        for index, results in enumerate(view.datasets):
            rows = {system.rows[index] for system in complete}
            complete_keys = {row: key for row, key in keys[index].items() if row in rows}
            ranks.append(_compute_ranks(column, results.systems, complete_keys))
        for index, system in enumerate(systems):
            values = [own[row] for row, own in zip(system.rows, ranks, strict=True) if row in own]
            if len(values) == len(ranks):
                systems[index] = system._replace(mean_rank=sum(values) / len(values))
    return _sort_ranked_systems(view, systems)


def _sort_ranked_systems(view: View, systems: list[RankedSystem]) -> list[RankedSystem]:
    if view.sort in SORT_BY_NAME:
        return sorted(systems, key=lambda system: system.name)
    if view.sort is None:
        return systems
    column = find_column(view.sort, list_columns(view.datasets[0].main_table))
    if column is None or column.better != "neither":
        return sorted(systems, key=lambda system: system.mean_rank or math.inf)
    return systems  # a column without ranks keeps the first data set's order


def _compute_ranks(
    column: TableColumn, systems: Sequence[SystemResult], keys: dict[int, float]
) -> dict[int | None, float]:
    ranks: dict[int | None, float] = {}
    for rows in group_competitors(systems, column).values():
        competitor_keys = {row: keys[row] for row in rows if row in keys}
        sorted_keys = sorted(competitor_keys.values())
        for row, key in competitor_keys.items():
            ranks[row] = (bisect_left(sorted_keys, key) + 1 + bisect_right(sorted_keys, key)) / 2
    return ranks


def sort_rows(view: View) -> View:
    """Sort every table and slice: best first, or ascending if neither direction is better."""
    if (sort := view.sort) is None:
        return view
    if sort in SORT_BY_RANK and (column := find_ranking_column(view)):
        sort = column.name
    datasets = [_reorder_rows(results, _compute_order(sort, results)) for results in view.datasets]
    return replace(view, datasets=datasets)


def _compute_order(sort: str, results: DatasetResults) -> list[int]:
    rows = range(len(results.systems))
    if sort in SORT_BY_NAME:
        return sorted(rows, key=lambda row: results.systems[row].name)
    for table in results.tables:
        if column := find_column(sort, list_columns(table)):
            keys = compute_sort_keys(column, table.systems, results.examples)
            return sorted(rows, key=lambda row: (row not in keys, keys.get(row, 0)))
    return list(rows)


def _reorder_rows(results: DatasetResults, order: Sequence[int]) -> DatasetResults:
    def reorder(systems: Sequence[SystemResult]) -> list[SystemResult]:
        return [systems[row] for row in order]

    return replace(
        results,
        tables=[replace(table, systems=reorder(table.systems)) for table in results.tables],
        slices=[replace(subset, systems=reorder(subset.systems)) for subset in results.slices],
    )
