"""The report as CSV and JSON, with unrounded numbers."""

import re
from collections.abc import Collection

from sumbench.reports.schema import JsonObject, encode_results, format_json
from sumbench.reports.tables.published import list_published_scores
from sumbench.reports.tables.ranking import find_ranking_column, rank_systems
from sumbench.reports.tables.rows import Row, build_system_rows, fill_missing_keys
from sumbench.reports.tables.view import View
from sumbench.storage.schema import REPORT_FORMAT_VERSION
from sumbench.utils.escaping import format_csv

# The CSV keys that are kept before and after the columns that `--columns` selects.
_LEADING_KEYS = ("system", "budget", "examples", "data", "by", "slice")
_TRAILING_KEYS = ("baseline_budget", "mean_rank", "paper", "read", "protocol", "signature")
# By `TableColumn.part`: what may follow the column's name in its CSV keys.
_KEY_SUFFIX_PATTERNS: dict[str | None, str] = {
    "mean": r"(_([prf]|low|high|examples|vs_\w+))?",
    "margin": "(_low|_high)?",
}


def _build_published_rows(view: View) -> list[Row]:
    return [
        {"system": row.system}
        | {f"{name}_f": round(score / 100, 4) for name, score in row.scores.items()}
        | {"paper": row.paper, "read": row.read, "data": title}
        for title, published, _ in list_published_scores(view)
        for row in published.rows
    ]


def _select_keys(view: View, keys: Collection[str]) -> list[str]:
    selected = [key for key in keys if key in _LEADING_KEYS]
    for table in (table for results in view.datasets for table in results.tables):
        for column in view.select_columns(table):
            pattern = re.escape(column.name) + _KEY_SUFFIX_PATTERNS.get(column.part, "")
            selected += [
                key for key in keys if key in column.csv_keys or re.fullmatch(pattern, key)
            ]
    return list(dict.fromkeys([*selected, *(key for key in keys if key in _TRAILING_KEYS)]))


def _build_rows(view: View) -> list[Row]:
    mean_ranks: dict[tuple[int, int | None], float | None] = {}  # by data set and row index
    if view.has_multiple_datasets:
        for system in rank_systems(view):
            mean_ranks |= dict.fromkeys(enumerate(system.rows), system.mean_rank)
    rows = []
    for dataset_index, results in enumerate(view.datasets):
        for row_index, row in enumerate(build_system_rows(results)):
            row["data"] = view.get_dataset_label(results)
            if (dataset_index, row_index) in mean_ranks:
                row["mean_rank"] = mean_ranks[dataset_index, row_index]
            rows.append(row)
    rows += [row | {"protocol": "published"} for row in _build_published_rows(view)]
    return fill_missing_keys(rows)


def render_csv(view: View) -> str:
    rows = _build_rows(view)
    keys = _select_keys(view, rows[0]) if view.column_names else list(rows[0])
    return format_csv([keys, *([row[key] for key in keys] for row in rows)])


def render_json(view: View) -> str:
    document: JsonObject
    if view.has_multiple_datasets:
        column = find_ranking_column(view)
        document = {
            "format": REPORT_FORMAT_VERSION,
            "datasets": list(map(encode_results, view.datasets)),
            "ranked_by": column.name if column else None,
            "mean_ranks": [
                {"name": system.name, "budget": system.budget, "mean_rank": system.mean_rank}
                for system in rank_systems(view)
            ],
        }
    else:
        document = encode_results(view.datasets[0])
    if view.show_published:
        document["published"] = _build_published_rows(view)
    return format_json(document)
