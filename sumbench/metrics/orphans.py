"""Counts the selected sentences that depend on a preceding sentence that was not selected."""

import math
from collections.abc import Iterable, Sequence

from sumbench.errors import SumbenchError
from sumbench.metrics.metric import Column, Metric, Scores, Summarized
from sumbench.systems.system import Output
from sumbench.text.cluster import Cluster
from sumbench.text.context import count_orphans


def _count_output_orphans(cluster: Cluster, output: Output) -> float:
    if not output.origins:
        return math.nan  # no sentence was selected, and 0 would be a perfect score
    indices = [
        int(cluster.articles.searchsorted(article)) + position
        for article, position, _ in output.origins
    ]
    return count_orphans(cluster, indices)


class Orphans(Metric):
    name = "orphans"
    columns = (Column("orphans", "Orphans", "Sentences that lack their antecedent.", "lower"),)
    needs = frozenset({"origins"})

    def configure(self, language: str, references: Iterable[list[str]]) -> None:
        if language != "en":
            raise SumbenchError(
                f"orphans supports only English, not language '{language}': remove this --metric."
            )

    def score(self, batch: Sequence[Summarized]) -> Scores:
        values = [
            _count_output_orphans(example.prepared(), output)
            for example, outputs in batch
            for output in outputs
        ]
        return Scores({"orphans": values})


def orphans() -> Metric:
    """The number of selected sentences that depend on a sentence that was not selected."""
    return Orphans()
