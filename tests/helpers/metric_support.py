"""Calls a metric on plain texts, as the pipeline does."""

import gzip
import json

from sumbench.datasets.example import Example, split_articles
from sumbench.metrics.metric import Summarized
from sumbench.systems.system import Output
from tests.helpers.support import build_cluster


def build_summarized(summaries, references=(), source="", language="en", fields=None):
    example = Example(
        "1",
        split_articles(source),
        list(references),
        fields=fields or {},
        cluster=build_cluster(source, language),
    )
    return Summarized(example, [Output.from_text(summary) for summary in summaries])


def start_metric(metric, language="en", references=()):
    metric.configure(language, references)
    metric.start()
    return metric


def score_summary(metric, summary, references=(), source="", language="en", fields=None):
    """Return a started metric's values for one summary."""
    item = build_summarized([summary], references, source, language, fields)
    return {name: column[0] for name, column in metric.score([item]).values.items()}


def read_rated_rows(shared, name):
    with gzip.open(shared / f"data/judgments/{name}.jsonl.gz", "rt", encoding="utf-8") as file:
        return list(map(json.loads, file))
