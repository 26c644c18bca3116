"""Data, timing and printing for the benchmarks.

The data is the downloaded Multi-News, unless the public test data lies in ../shared.
"""

import gzip
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

ROOT = Path(__file__).parents[1]
SHARED = ROOT.parent / "shared"
DATA = SHARED / "data"
SUMBENCH = str(Path(sys.executable).with_name("sumbench"))
_DOWNLOADED_ROWS = {"train": 316, "validation": 306, "test": 460}  # as many as ../shared has
CORES = sorted(os.sched_getaffinity(0))

# Peers get one thread too: on one core, more only slow them down.
os.environ.update(OPENBLAS_NUM_THREADS="1", RAYON_NUM_THREADS="1")
if DATA.is_dir():
    os.environ.update(NLTK_DATA=str(DATA / "nltk_data"), SUMBENCH_MANIFEST=os.devnull)
_scratch = tempfile.TemporaryDirectory()
SCRATCH = Path(_scratch.name)


class Usage(NamedTuple):
    seconds: float
    megabytes: float


def measure_command(*command: object, cores: int = 1, repeats: int = 1) -> Usage:
    """Return the fastest of `repeats` runs of a process, with its peak memory."""
    usages = []
    for _ in range(repeats):
        shutil.rmtree(SCRATCH / "runs", ignore_errors=True)
        with pin_cores(cores):
            result = subprocess.run(
                [
                    sys.executable,
                    "-S",
                    Path(__file__).with_name("stopwatch.py"),
                    *map(str, command),
                ],
                cwd=SCRATCH,
                env=os.environ | {"PYTHONPATH": str(ROOT)},
                capture_output=True,
                text=True,
            )
        if result.returncode:
            sys.exit(f"{command} failed:\n{result.stderr}")
        usages.append(Usage(*map(float, result.stdout.split())))
    return min(usages)


def measure_peer(name: str, *arguments: object, repeats: int = 1) -> Usage:
    return measure_command(
        sys.executable, "-m", f"benchmarks.peers.{name}", *arguments, repeats=repeats
    )


@contextmanager
def pin_cores(cores: int) -> Any:
    os.sched_setaffinity(0, CORES[:cores])
    try:
        yield
    finally:
        os.sched_setaffinity(0, CORES)


def measure_mean_seconds(function: Callable[[Any], object], items: Sequence[Any]) -> float:
    """The mean time of a call in this process, after one call on the last item to warm up."""
    with pin_cores(1):
        function(items[-1])
        timed = items[:-1] or items
        start = time.perf_counter()
        for item in timed:
            function(item)
        return (time.perf_counter() - start) / len(timed)


def print_result(label: str, value: float, target: str, detail: str = "") -> None:
    """Print a figure beside its target, written as `>= 10` or `<= 0.2`."""
    sign, bound = target.split()
    is_met = value >= float(bound) if sign == ">=" else value <= float(bound)
    print(
        f"{'met   ' if is_met else 'MISSED'} {label}: {value:.2f} (target {target}) {detail}",
        flush=True,
    )


@cache
def get_split_path(split: str) -> Path:
    """Multi-News's train, validation or test clusters, as JSON Lines."""
    if DATA.is_dir():
        return DATA / "multi-news" / f"{split}.jsonl"
    from sumbench.datasets import load_corpus

    loaded = load_corpus("multi-news", split=split, limit=_DOWNLOADED_ROWS[split], progress=True)
    rows = [
        {
            "id": f"{split}-{e.id}",
            "document": " ||||| ".join(e.articles),
            "summary": e.references[0],
        }
        for e in loaded.corpus
    ]
    return write_rows(f"{split}.jsonl", rows)


@cache
def load_clusters(*splits: str) -> list[dict[str, str]]:
    paths = map(get_split_path, splits or _DOWNLOADED_ROWS)
    return [json.loads(line) for path in paths for line in path.read_bytes().splitlines()]


@cache
def load_output_lines(name: str) -> list[str]:
    """The test split's references, or a system's summaries of it: lower-cased, one on a line."""
    if DATA.is_dir():
        compressed = (DATA / "outputs" / f"{name}.txt.gz").read_bytes()
        return gzip.decompress(compressed).decode().split("\n")[:-1]
    import sumbench

    method = name if name in ("lexrank", "textrank") else f"random:name={name}"
    result = sumbench.run(method, split="test", seed=len(name), out=SCRATCH / f"outputs-{name}")
    texts = (c.references[0] if name == "references" else c.outputs[0].text for c in result.cases())
    return [" ".join(re.findall(r"\w+|\S", text.lower())) for text in texts]


def check_input_exists(path: Path, label: str) -> bool:
    """Return whether an input that cannot be downloaded exists, and print a note if not."""
    if not path.exists():
        print(f"not measured: {label}, which needs {path}", flush=True)
    return path.exists()


def build_repeated_clusters(count: int) -> list[dict[str, str]]:
    """Repeat the shared clusters. Each copy respells their rare words.

    The vocabulary then keeps growing, as on real data, so no stem cache is favoured.
    """
    rows, word = load_clusters(), re.compile(r"[A-Za-z]{4,}")
    document_frequencies = Counter(
        w for row in rows for w in set(word.findall(row["document"].lower()))
    )
    copies = []
    for index in range(count):
        copy, row = index // len(rows), rows[index % len(rows)]
        tag = "".join("bcdfghjklm"[int(digit)] for digit in str(copy))

        def respell(match: re.Match[str], tag: str = tag) -> str:
            return (
                match[0][:2] + tag + match[0][2:]
                if document_frequencies[match[0].lower()] <= 1
                else match[0]
            )

        texts = {
            key: word.sub(respell, row[key]) if copy else row[key]
            for key in ("document", "summary")
        }
        copies.append({"id": f"{row['id']}-{copy}", **texts})
    return copies


def write_rows(name: str, rows: Sequence[dict[str, str]]) -> Path:
    with (path := SCRATCH / name).open("w", encoding="utf-8") as file:
        file.writelines(json.dumps(row, ensure_ascii=False) + "\n" for row in rows)
    return path


@cache
def write_cluster_file(count: int) -> Path:
    return write_rows(f"clusters-{count}.jsonl", build_repeated_clusters(count))


def build_largest_cluster() -> dict[str, str]:
    """450,000 words, as the largest of Multi-News train."""
    documents, words = [], 0
    for row in load_clusters():
        if words < 450_000:
            documents.append(row["document"])
            words += len(row["document"].split())
    return {
        "id": "largest",
        "document": " ||||| ".join(documents),
        "summary": load_clusters()[0]["summary"],
    }
