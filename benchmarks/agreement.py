"""Prints the agreement tables of docs/metrics.md. Each argument is a `--metric` value."""

import gzip
import json
import sys
import zlib
from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

import sumbench
from benchmarks.harness import DATA, check_input_exists

DEFAULT_METRICS = ("content", "keyfacts", "copying")
TUNING_DATASETS = ("unisumeval", "ragtruth-summary", "cliff", "frank-xsum", "diversumm")


class Rating(NamedTuple):
    dataset: str
    field: str
    levels: tuple[str, ...] = ("pooled",)
    gpt4_field: str | None = None


TABLES = {
    "content": [
        Rating("unisumeval", "human_completeness", ("pooled", "example"), "gevalplus_completeness"),
        Rating("newsllm-likert", "human_relevance", ("pooled", "example")),
        Rating("summeval", "relevance", ("example",), "geval_relevance"),
        Rating("summeval", "coherence", ("example",), "geval_coherence"),
        Rating("realsumm", "litepyramid_recall", ("example",)),
    ],
    "faithfulness": [
        Rating("ragtruth-summary", "human_faithful"),
        Rating("unisumeval", "human_faithfulness", gpt4_field="gevalplus_faithfulness"),
        Rating("faithbench", "human_faithful", gpt4_field="gpt_4_turbo"),
        Rating("summeval", "consistency", ("example",), "geval_consistency"),
        Rating("qags-cnndm", "consistency_majority"),
        Rating("qags-xsum", "consistency_majority"),
        Rating("cliff", "consistent"),
        Rating("frank-xsum", "Factuality"),
    ],
}


def is_held_out(document_id: str) -> bool:
    """Return whether a tuning set's document is in the third that is kept for reporting."""
    return zlib.crc32(document_id.encode()) % 3 == 0


def word_count(summary: str) -> int:
    return len(summary.split())


def read_reporting_rows(dataset: str) -> list[dict[str, Any]]:
    with gzip.open(DATA / "judgments" / f"{dataset}.jsonl.gz") as file:
        rows = list(map(json.loads, file))
    return [row for row in rows if dataset not in TUNING_DATASETS or is_held_out(row["id"])]


def measure_agreement(rating: Rating, metrics: Sequence[str]) -> dict[str, str]:
    """Return each column's Spearman correlations, at the levels of `rating`."""
    rows = read_reporting_rows(rating.dataset)
    choices: list[Any] = [word_count]
    choices += [spec for spec in metrics if spec != "keyfacts" or "keyfacts" in rows[0]]
    if not all(row["references"] for row in rows):
        rows = [row | {"references": []} for row in rows]
        choices = [spec for spec in choices if spec not in ("chrf", "bleu", "meteor", "bertscore")]
    correlate = partial(sumbench.correlate, reading=sumbench.Reading(summary_field="summary"))
    results = correlate(rows, rating.field, metric=choices).correlations
    if rating.gpt4_field:
        field, gpt4_rows = rating.field, rows
        if rating.dataset == "summeval":  # GPT-4's ratings of it are in a file of their own
            field, gpt4_rows = f"human_{field}", read_reporting_rows("summeval-geval")
        gpt4_rows = [row | {"references": []} for row in gpt4_rows]
        results += correlate(gpt4_rows, field, metric=rating.gpt4_field).correlations
    cells = defaultdict(list)
    for result in results:
        if result.level in rating.levels and result.spearman is not None:
            name = "GPT-4" if result.metric == rating.gpt4_field else result.metric
            cells[name].append(f"{result.spearman:.3f} [{result.low:.2f}, {result.high:.2f}]")
    return {"summaries": str(len(rows))} | {name: " / ".join(cell) for name, cell in cells.items()}


def print_table(ratings: Sequence[Rating], metrics: Sequence[str]) -> None:
    columns = [measure_agreement(rating, metrics) for rating in ratings]
    print("| | " + " | ".join(f"{rating.dataset} {rating.field}" for rating in ratings) + " |")
    for name in dict.fromkeys(name for column in columns for name in column):
        print(f"| {name} | " + " | ".join(column.get(name, "") for column in columns) + " |")


if __name__ == "__main__" and check_input_exists(
    DATA / "judgments", "agreement with human ratings"
):
    for title, table_ratings in TABLES.items():
        print(f"\n{title}", flush=True)
        print_table(table_ratings, sys.argv[1:] or DEFAULT_METRICS)
