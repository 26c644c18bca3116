"""Requests against a server with a fixed delay, and `hf` beside transformers' own `generate`."""

import json
import os
from importlib.util import find_spec

from benchmarks.harness import (
    SCRATCH,
    SUMBENCH,
    load_clusters,
    measure_command,
    measure_peer,
    print_result,
    write_cluster_file,
    write_rows,
)
from sumbench.datasets.example import split_articles
from tests.helpers.chat_server import ChatServer

DELAY_SECONDS, ROUND_COUNT = 0.5, 15
MODEL, ROW_COUNT, BATCH_SIZE, BEAMS, MAX_TOKENS = "google-t5/t5-small", 32, 8, 1, 60


def measure_throughput(concurrency: int) -> None:
    """From the first request to the last response, beside a client that is never idle."""
    count = concurrency * ROUND_COUNT
    with ChatServer(delay=DELAY_SECONDS) as server:
        algo = f"openai:model=mock,url={server.url},concurrency={concurrency}"
        command = ("run", "--data", write_cluster_file(count), "--algo", algo, "--max-words", 250)
        total_seconds = measure_command(SUMBENCH, *command, cores=2).seconds
    times = [request.time for request in server.requests]
    ideal_seconds = len(times) * DELAY_SECONDS / concurrency
    fraction = ideal_seconds / (max(times) + DELAY_SECONDS - min(times))
    detail = f"{len(times)} requests of {DELAY_SECONDS} s; whole run {total_seconds:.1f} s"
    print_result(f"fraction of the ideal throughput at {concurrency}", fraction, ">= 0.9", detail)


def measure_local_model() -> None:
    """Whole processes on one core. Each row is one article on one line, so both read the same."""
    rows = [
        row | {"document": " ".join(split_articles(row["document"])[0].split())}
        for row in load_clusters("validation")[:ROW_COUNT]
    ]
    data, peer_output = write_rows("articles.jsonl", rows), SCRATCH / "generated.json"
    algo = f"hf:model={MODEL},batch_size={BATCH_SIZE},beams={BEAMS},max_tokens={MAX_TOKENS}"
    seconds = measure_command(
        SUMBENCH, "run", "--data", data, "--algo", algo, "--out", "local"
    ).seconds
    peer_seconds = measure_peer(
        "transformers_generate", MODEL, data, BATCH_SIZE, BEAMS, MAX_TOKENS, peer_output
    ).seconds
    lines = (SCRATCH / "local" / "summaries.jsonl").read_bytes().splitlines()
    equal_count = sum(
        " ".join(json.loads(line)["sentences"]).split() == summary.split()
        for line, summary in zip(lines, json.loads(peer_output.read_text()), strict=True)
    )
    print(
        f"hf beside generate, {MODEL} on {ROW_COUNT} articles: {seconds:.1f} s and "
        f"{peer_seconds:.1f} s ({peer_seconds / seconds:.2f} times as fast); {equal_count} of "
        f"{ROW_COUNT} summaries are equal"
    )


if __name__ == "__main__":
    os.environ.update(SUMBENCH_CACHE=str(SCRATCH / "cache"), no_proxy="127.0.0.1")
    measure_throughput(8)
    measure_throughput(64)
    if find_spec("transformers"):
        from huggingface_hub import snapshot_download

        snapshot_download(MODEL, allow_patterns=["*.json", "*.model", "*.safetensors"])
        measure_local_model()
    else:
        print("hf is not measured: it needs the models extra")
