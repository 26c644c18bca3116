"""The speed of the metrics other than ROUGE and BERTScore. Arguments select among `BENCHMARKS`."""

import sys
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from benchmarks.agreement import read_reporting_rows
from benchmarks.harness import (
    DATA,
    build_largest_cluster,
    check_input_exists,
    load_clusters,
    load_output_lines,
    measure_mean_seconds,
    print_result,
)
from sumbench import Preparation, SumbenchError
from sumbench.datasets.example import Example, split_articles
from sumbench.metrics.metric import Metric, Summarized
from sumbench.metrics.registry import find_metrics
from sumbench.systems.system import Output
from sumbench.text.extraction import extract_summary
from sumbench.text.language import find_language
from sumbench.text.preparation import prepare_cluster

SYSTEMS = ("lexrank", "hi-map", "transformer")
LARGE_MODEL = "MoritzLaurer/DeBERTa-v3-large-mnli-fever-anli-ling-wanli"


def start_metric(spec: str) -> Metric:
    (metric,) = find_metrics([spec])
    metric.configure("en", [])
    metric.start()
    return metric


def build_item(rows: Sequence[dict[str, Any]]) -> Summarized:
    """Return the source that `rows` share, with the `summary` of each as an output."""
    articles = split_articles(rows[0]["document"])
    cluster = prepare_cluster(articles, Preparation(), find_language("en"))
    example = Example(rows[0]["id"], articles, [], fields=rows[0], cluster=cluster)
    return Summarized(example, [Output.from_text(row["summary"]) for row in rows])


def read_rated_items(dataset: str) -> list[Summarized]:
    rows_by_id = defaultdict(list)
    for row in read_reporting_rows(dataset):
        rows_by_id[row["id"]].append(row)
    return list(map(build_item, rows_by_id.values()))


def measure_seconds_per_summary(metric: Metric, items: Sequence[Summarized]) -> float:
    """The last of `items` only warms up, unless it is the only one."""
    timed_items = items[:-1] or items
    seconds = measure_mean_seconds(lambda item: metric.score([item]), items) * len(timed_items)
    return seconds / sum(len(item.outputs) for item in timed_items)


def benchmark_libraries() -> None:
    import sacrebleu
    from nltk import word_tokenize
    from nltk.translate.meteor_score import meteor_score

    from sumbench.metrics.parts.wordnet import open_wordnet

    def compute_meteor(summary: str, references: list[str]) -> float:
        tokens = word_tokenize(summary)
        return meteor_score(map(word_tokenize, references), tokens, wordnet=open_wordnet())

    # Without markers such as <unk>, which the peers would score as words.
    texts = [
        [" ".join(extract_summary(line).split()) for line in load_output_lines(name)[:100]]
        for name in ("references", *SYSTEMS)
    ]
    items = [
        Summarized(Example("", [], [reference]), list(map(Output.from_text, summaries)))
        for reference, *summaries in zip(*texts, strict=True)
    ]
    pairs = [(output.text, item.references) for item in items for output in item.outputs]
    peers = {
        "chrf": sacrebleu.sentence_chrf,
        "bleu": sacrebleu.sentence_bleu,
        "meteor": compute_meteor,
    }
    for name, peer in peers.items():
        measure_peer = partial(measure_mean_seconds, lambda pair, peer=peer: peer(*pair), pairs)
        measure_peer()  # fills the caches that both sides use
        seconds, peer_seconds = (
            measure_seconds_per_summary(start_metric(name), items),
            measure_peer(),
        )
        detail = f"{1000 * seconds:.2f} ms per pair against {1000 * peer_seconds:.2f} ms"
        print_result(
            f"{name}, speedup over its library's call", peer_seconds / seconds, ">= 1", detail
        )


def benchmark_content() -> None:
    items = [build_item([row]) for row in load_clusters("validation")]
    seconds = measure_seconds_per_summary(start_metric("content"), items)
    print_result("content, ms per Multi-News source and summary", 1000 * seconds, "<= 1")
    if check_input_exists(DATA / "judgments", "keyfacts"):
        seconds = measure_seconds_per_summary(
            start_metric("keyfacts"), read_rated_items("unisumeval")
        )
        print_result("keyfacts, ms per UniSumEval summary", 1000 * seconds, "<= 1")


def benchmark_scaling() -> None:
    largest = build_largest_cluster()
    tenth = largest | {"document": largest["document"][: len(largest["document"]) // 10]}
    for name in ("copying", "content"):
        short, long = (
            measure_seconds_per_summary(start_metric(name), [build_item([row])] * 4)
            for row in (tenth, largest)
        )
        detail = f"{1000 * long:.0f} ms against {1000 * short:.1f} ms"
        print_result(
            f"{name}, time on 450,000 words over that on a tenth", long / short, "<= 15", detail
        )


def benchmark_faithfulness() -> None:
    metric = start_metric("faithfulness")
    if check_input_exists(DATA / "judgments", "faithfulness on RAGTruth"):
        items = read_rated_items("ragtruth-summary")[:4]
        seconds = measure_seconds_per_summary(metric, items)
        large_seconds = measure_seconds_per_summary(
            start_metric(f"faithfulness:model={LARGE_MODEL}"), items
        )
        detail = f"{seconds:.2f} s per RAGTruth summary against {large_seconds:.2f} s"
        print_result(
            "faithfulness, speedup over the large model", large_seconds / seconds, ">= 3", detail
        )
    seconds = measure_seconds_per_summary(metric, [build_item([build_largest_cluster()])])
    print(f"faithfulness on 450,000 words: {seconds:.1f} s")


BENCHMARKS: dict[str, Callable[[], None]] = {
    "libraries": benchmark_libraries,
    "content": benchmark_content,
    "scaling": benchmark_scaling,
    "faithfulness": benchmark_faithfulness,
}

if __name__ == "__main__":
    for benchmark_name in sys.argv[1:] or BENCHMARKS:
        try:
            BENCHMARKS[benchmark_name]()
        except SumbenchError as error:
            print(f"not measured: {benchmark_name}: {error}", flush=True)
