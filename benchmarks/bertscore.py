"""BERTScore of three systems beside bert-score, as whole processes on all cores or the GPU.

The argument is the number of references: by default 12 on a CPU and 5,000 on a GPU.
"""

import csv
import json
import sys
from importlib.util import find_spec

import numpy as np

from benchmarks.harness import (
    CORES,
    SCRATCH,
    SUMBENCH,
    load_output_lines,
    measure_command,
    print_result,
)
from sumbench.inference.checkpoint import Checkpoint
from sumbench.inference.devices import resolve_device, resolve_precision
from sumbench.text.extraction import extract_summary

MODEL, LAYER = "FacebookAI/roberta-large", 17
SYSTEMS = ("lexrank", "hi-map", "transformer")
# The documented bounds on the difference from bert-score: for a pair, and for a system's mean.
ERROR_BOUNDS = {"float32": (1e-5, 1e-5), "bfloat16": (2e-3, 2e-4)}


def write_texts(name: str, count: int) -> str:
    """Remove markers such as <unk>, which bert-score would score as words."""
    texts = [" ".join(extract_summary(line).split()) for line in load_output_lines(name)[:count]]
    (SCRATCH / f"{name}.txt").write_text("\n".join(texts) + "\n", "utf-8")
    return f"{name}.txt"


def compare_with_peer() -> None:
    device = resolve_device()
    count = int(sys.argv[1]) if sys.argv[1:] else 12 if device == "cpu" else 5000
    references, *files = (write_texts(name, count) for name in ("references", *SYSTEMS))
    checkpoint = Checkpoint.resolve(MODEL)  # so that neither side is timed while it downloads
    checkpoint.load_tokenizer(), checkpoint.load_model(device="cpu")
    command = (sys.executable, "-m", "benchmarks.peers.bert_score_package", MODEL, LAYER)
    peer = measure_command(*command, references, *files, cores=len(CORES))
    parts = [json.loads((SCRATCH / f"{file}.json").read_text()) for file in files]
    expected = np.transpose(parts, (2, 0, 1))  # [example, system, part]
    for precision in dict.fromkeys([resolve_precision("auto", device), "float32"]):
        metric, directory = f"bertscore:precision={precision}", SCRATCH / precision
        flags = ("--ref", references, "--metric", metric, "--out", directory)
        usage = measure_command(SUMBENCH, "score", *files, *flags, cores=len(CORES))
        detail = " against ".join(f"{u.seconds:.1f} s, {u.megabytes:.0f} MB" for u in (usage, peer))
        title = f"bertscore in {precision} on {device}, 3 x {count} summaries, times bert-score"
        print_result(title, peer.seconds / usage.seconds, ">= 3", detail)
        with (directory / "scores.csv").open(encoding="utf-8") as file:
            actual = [[float(row[f"bertscore_{p}"]) for p in "prf"] for row in csv.DictReader(file)]
        errors = np.reshape(actual, expected.shape) - expected
        for name, values, bound in zip(
            ("pair", "system's mean"),
            (errors, errors.mean(0)),
            ERROR_BOUNDS[precision],
            strict=True,
        ):
            error = np.abs(values).max()
            print_result(
                f"largest error of a {name}, over its bound", error / bound, "<= 1", f"{error:.1e}"
            )


if __name__ == "__main__":
    if find_spec("bert_score"):
        compare_with_peer()
    else:
        print("not measured: bertscore, which needs the bench extra")
