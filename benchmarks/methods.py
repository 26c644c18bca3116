"""The classic methods against sumy and other peers, and each on the largest cluster.

sumy's time on all the clusters is estimated from a tenth of them. With --full it is measured,
which takes six minutes more.
"""

import sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import summa.summarizer

import sumbench
from benchmarks.harness import (
    SUMBENCH,
    build_largest_cluster,
    build_repeated_clusters,
    load_clusters,
    measure_command,
    measure_mean_seconds,
    measure_peer,
    print_result,
    write_rows,
)
from benchmarks.peers import sumy_methods
from sumbench.systems.extractive import CORE

CLUSTER_COUNT = 2400


def _time_sumbench(method: str, texts: list[str]) -> float:
    # Each thread has its own lexicon, so no stems are cached from the previous method.
    with ThreadPoolExecutor(1) as thread:
        return thread.submit(
            measure_mean_seconds, partial(sumbench.summarize, algo=method), texts
        ).result()


def _time_sumy(method: str, texts: list[str]) -> float:
    return measure_mean_seconds(
        lambda text: sumy_methods.summarize(sumy_methods.parse_document(text), method), texts
    )


def compare_api_calls() -> None:
    texts = [row["document"] for row in load_clusters("validation")[:80]]
    for method in (*sumy_methods.FIVE, "kl"):
        sample = texts[:12] if method == "kl" else texts
        sumbench_seconds, peer_seconds = _time_sumbench(method, sample), _time_sumy(method, sample)
        detail = f"{1000 * sumbench_seconds:.2f} ms against {1000 * peer_seconds:.0f} ms"
        target = ">= 300" if method == "kl" else ">= 25"
        print_result(
            f"{method} through the API, times sumy", peer_seconds / sumbench_seconds, target, detail
        )
    # gensim 3 and PyTeaser need old Pythons, and PyTextRank a model that is not on PyPI.
    baseline = measure_mean_seconds(summa.summarizer.summarize, texts)
    print(f"       summa's TextRank, the baseline for the rest: {1000 * baseline:.1f} ms")
    for method in CORE:
        if method not in (*sumy_methods.FIVE, "kl", "oracle"):
            seconds = _time_sumbench(method, texts)
            print(f"       {method}: {1000 * seconds:.2f} ms, {baseline / seconds:.0f} times summa")


def measure_largest_cluster() -> None:
    data = write_rows("largest.jsonl", [build_largest_cluster()])
    run = (SUMBENCH, "run", "--data", data, "--max-words", 250, "--algo")
    usages = {method: measure_command(*run, method) for method in CORE}
    for field, target in (("seconds", "<= 60"), ("megabytes", "<= 2000")):
        worst = max(usages, key=lambda method: getattr(usages[method], field))
        print_result(f"450,000 words, max {field}", getattr(usages[worst], field), target, worst)


def _estimate_sumy_seconds(rows: list[dict[str, str]]) -> float:
    """Extrapolate from every tenth row by length. Omitting the longest underestimates."""
    by_length = sorted(rows, key=lambda row: len(row["document"]))
    startup_seconds = measure_peer("sumy_methods", write_rows("none.jsonl", []), repeats=2).seconds
    tenth = measure_peer("sumy_methods", write_rows("tenth.jsonl", by_length[4::10])).seconds
    return startup_seconds + 10 * (tenth - startup_seconds)


def compare_five_methods() -> None:
    # One cluster of 145,000 words takes sumy minutes, and would inflate the ratio.
    rows = [
        row for row in build_repeated_clusters(CLUSTER_COUNT + 9) if len(row["document"]) < 200_000
    ]
    data = write_rows("typical.jsonl", rows[:CLUSTER_COUNT])
    flags = [f"--algo={method}" for method in sumy_methods.FIVE]
    sumbench_seconds = measure_command(
        SUMBENCH, "run", *flags, "--max-sentences", 6, "--data", data, repeats=3
    ).seconds
    if "--full" in sys.argv:
        peer_seconds, timing_method = measure_peer("sumy_methods", data).seconds, "measured"
    else:
        peer_seconds = _estimate_sumy_seconds(rows[:CLUSTER_COUNT])
        timing_method = "estimated from a tenth"
    detail = f"{sumbench_seconds:.1f} s against {peer_seconds:.0f} s, {timing_method}"
    print_result(
        f"five methods on {CLUSTER_COUNT:,} clusters, times sumy",
        peer_seconds / sumbench_seconds,
        ">= 100",
        detail,
    )


def main() -> None:
    compare_api_calls()
    measure_largest_cluster()
    compare_five_methods()


if __name__ == "__main__":
    main()
