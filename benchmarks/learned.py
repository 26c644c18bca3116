"""The scores and readability of `coverage`, `learned` and `neural` on Multi-News validation."""

import numpy as np

import sumbench
from benchmarks.harness import SCRATCH, get_split_path, load_clusters, print_result
from sumbench import Preparation
from sumbench.datasets.example import split_articles
from sumbench.text.context import find_leading_quotations
from sumbench.text.language import find_language
from sumbench.text.preparation import prepare_cluster
from sumbench.text.segmentation.typography import Typography

TARGETS = {"coverage": (47.6, 17.5), "learned": (48.3, 18.8), "neural": (50, 20)}


def starts_with_lead(document: str, origins: list[list[int]]) -> bool:
    cluster = prepare_cluster(split_articles(document), Preparation(), find_language("en"))
    article, position, _ = origins[0]
    first = cluster.articles.searchsorted(article) + position
    return position < 3 and not find_leading_quotations(Typography(cluster))[first]


def main() -> None:
    options = {"metric": "orphans", "baseline": "learned", "out": SCRATCH / "multi-news"}
    run = sumbench.run(list(TARGETS), data=get_split_path("validation"), max_words=250, **options)
    cases = list(run.cases())
    for index, system in enumerate(run.report.systems):
        name = system.name
        for column, target in zip(("rouge1", "rouge2"), TARGETS[name], strict=True):
            test = system.comparison(column)
            detail = f"{100 * test.difference:+.2f} over learned, p = {test.p:.4f}" if test else ""
            print_result(f"{name}, {column}", 100 * system.scores[column].f, f">= {target}", detail)
        print_result(f"{name}, orphans", system.scores["orphans"].mean, "<= 0.1")
        has_lead = [
            starts_with_lead(example["document"], case.outputs[index].origins)
            for example, case in zip(load_clusters("validation"), cases, strict=True)
        ]
        print_result(
            f"{name}, fraction that starts with a lead sentence", np.mean(has_lead), ">= 0.95"
        )
        print_result(f"{name}, ms per cluster", 1000 * system.seconds / len(cases), "<= 500")


if __name__ == "__main__":
    main()
