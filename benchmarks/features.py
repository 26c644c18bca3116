"""Each feature on a small input and on one ten times as large, and each reader beside the others.

A time is that of a whole process. The API's is that of the same call in a process that has
started already, so the two differ by the start-up.
"""

import csv
import gzip
import html
import json
import os
import shlex
import time
from contextlib import chdir

import pyarrow
import pyarrow.parquet
from tabulate import tabulate

import sumbench
from benchmarks.harness import (
    SCRATCH,
    SUMBENCH,
    build_repeated_clusters,
    measure_command,
    pin_cores,
    print_result,
    write_rows,
)
from sumbench.metrics.parts.wordnet import open_wordnet

SMALL = 100
PLUGINS = """
def write_prefix(articles, budget):
    return " ".join(articles[0].split()[:budget])

def count_characters(summary):
    return len(summary)
"""
DOCUMENT_TEMPLATES = {
    "markdown": (".md", "# Title\n\n{}\n\n```\ncode\n```\n"),
    "pages": (".html", "<html><body><nav>Home</nav><article><p>{}</p></article></body></html>"),
}
RUN = {"data": "data.jsonl", "max_words": 250}
# The command, its arguments, and its options as the API names them.
FEATURES = {
    "lead, the floor": ("run", [], RUN | {"algo": "lead"}),
    "coverage": ("run", [], RUN | {"algo": "coverage"}),
    "learned": ("run", [], RUN | {"algo": "learned"}),
    "a grid of three": ("run", [], RUN | {"algo": "lexrank:threshold=0.05|0.1|0.2"}),
    "a generative function": ("run", [], RUN | {"algo": "mine.py:write_prefix"}),
    "a program": ("run", [], RUN | {"algo": "command:run=head -n 3"}),
    "a file, with lead at its length": (
        "run", [], RUN | {"algo": "lead", "outputs": "mine.jsonl", "match_length": "mine"},
    ),
    "score, all four protocols": ("score", ["saved"], {"rouge": "all"}),
    **{
        f"score --metric {metric}": ("score", ["saved"], {"metric": metric})
        for metric in ("chrf", "bleu", "meteor", "copying", "orphans", "mine.py:count_characters")
    },
    "Markdown sources": ("run", [], RUN | {"algo": "lead", "data": "markdown"}),
    "web pages": ("run", [], RUN | {"algo": "lead", "data": "pages"}),
    "--sample": ("run", [], RUN | {"algo": "lead", "sample": 50}),
    "chat responses": ("score", ["chats.jsonl"], {"data": "data.jsonl"}),
    "keyfacts": ("score", ["mine.jsonl"], {"data": "data.jsonl", "metric": "keyfacts:field=facts"}),
    "content": ("score", ["saved"], {"metric": "content"}),
    "report as a figure": ("report", ["saved"], {"format": "pdf", "out": "figure.pdf"}),
    "report --by": ("report", ["saved"], {"by": "source-length", "baseline": "lead"}),
    "report as HTML": ("report", ["saved"], {"format": "html"}),
    "correlate": ("correlate", ["rated.jsonl"], {"human": "quality"}),
    "check": ("check", ["saved"], {"against": "saved/report.json"}),
}  # fmt: skip


def _write_inputs(count: int) -> None:
    rows = [row for row in build_repeated_clusters(count + 9) if len(row["document"]) < 200_000][
        :count
    ]
    write_rows("data.jsonl", [row | {"facts": row["summary"].split(". ")[:5]} for row in rows])
    messages = (
        {"role": "assistant", "content": f"<think>Be brief.</think>{row['document'][:1000]}"}
        for row in rows
    )
    write_rows("chats.jsonl", [{"messages": [message]} for message in messages])
    for directory, (suffix, template) in DOCUMENT_TEMPLATES.items():
        (SCRATCH / directory).mkdir(exist_ok=True)
        for row in rows:
            content = template.format(html.escape(row["document"], quote=False))
            (SCRATCH / directory / f"{row['id']}{suffix}").write_text(content, "utf-8")
    write_rows("mine.jsonl", [{"id": r["id"], "output": r["document"][:1000]} for r in rows])
    rated = [
        {"id": row["id"], "system": f"s{n}", "summary": row["document"][: 300 * n]}
        | {"reference": row["summary"], "quality": len(row["document"]) % (n + 3)}
        for row in rows
        for n in range(1, 5)
    ]
    write_rows("rated.jsonl", rated)
    (SCRATCH / "mine.py").write_text(PLUGINS)
    run = f"run --data data.jsonl --algo lead --algo qr --out saved-{count}"
    measure_command(SUMBENCH, *shlex.split(run))
    (SCRATCH / "saved").unlink(missing_ok=True)
    (SCRATCH / "saved").symlink_to(f"saved-{count}")


def _measure_api_call(command: str, arguments: list[str], options: dict[str, object]) -> float:
    options = {name: value for name, value in options.items() if name != "out"}
    if "rouge" in options:
        options = {"scoring": options}
    with chdir(SCRATCH), pin_cores(1):
        start = time.perf_counter()
        getattr(sumbench, command)(*arguments, **options)
        return time.perf_counter() - start


def measure_features() -> None:
    try:
        open_wordnet()
    except sumbench.SumbenchError:
        del FEATURES["score --metric meteor"]
    usages = {name: [] for name in FEATURES}
    for count in (SMALL, 10 * SMALL):
        _write_inputs(count)
        for name, (command, arguments, options) in FEATURES.items():
            flags = [f"--{key.replace('_', '-')}={value}" for key, value in options.items()]
            if count == SMALL:
                _measure_api_call(command, arguments, options)  # imports
            usage = measure_command(SUMBENCH, command, *arguments, *flags)
            usages[name].append((*usage, _measure_api_call(command, arguments, options)))
    rows = [[name, s[0], big[0], s[2], big[2], big[1]] for name, (s, big) in usages.items()]
    sizes = [
        f"{interface}, {count:,}" for interface in ("CLI", "API") for count in (SMALL, 10 * SMALL)
    ]
    print(tabulate(rows, ["Seconds", *sizes, "MB"], "github", floatfmt=("", *[".2f"] * 4, ".0f")))
    for index, label in enumerate(("time", "memory")):
        growth = {name: big[index] / small[index] for name, (small, big) in usages.items()}
        worst = max(growth, key=growth.__getitem__)
        print_result(
            f"most growth in {label} at ten times the examples", growth[worst], "<= 11", worst
        )


def _write_formats() -> dict[str, list[str]]:
    """The same 5,622 rows in every format, each with its flags."""
    rows = build_repeated_clusters(5622)
    (SCRATCH / "d.jsonl.gz").write_bytes(gzip.compress(write_rows("d.jsonl", rows).read_bytes(), 1))
    (SCRATCH / "d.json").write_text(json.dumps(rows))
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(rows), SCRATCH / "d.parquet")
    for name, delimiter in (("d.csv", ","), ("d.tsv", "\t")):
        with (SCRATCH / name).open("w", encoding="utf-8", newline="") as file:
            csv.writer(file, delimiter=delimiter).writerows([rows[0], *(r.values() for r in rows)])
    for key in ("document", "summary"):
        lines = (row[key].replace("\n", "NEWLINE_CHAR") + "\n" for row in rows)
        (SCRATCH / f"{key}.txt").write_text("".join(lines), "utf-8")
        (SCRATCH / key).mkdir()
        for row in rows:
            (SCRATCH / key / f"{row['id']}.txt").write_text(row[key], "utf-8")
    single = {
        format_name: [f"d.{format_name}"]
        for format_name in ("jsonl", "jsonl.gz", "json", "csv", "tsv", "parquet")
    }
    lines, directories = (["document" + end, "--ref", "summary" + end] for end in (".txt", ""))
    return single | {"lines": lines, "directories": directories}


def measure_readers() -> None:
    run = (SUMBENCH, "run", "--algo", "lead", "--max-words", 250, "--data")
    seconds = {
        format_name: measure_command(*run, *flags).seconds
        for format_name, flags in _write_formats().items()
    }
    worst = max(seconds, key=seconds.__getitem__)
    detail = ", ".join(f"{format_name} {value:.1f} s" for format_name, value in seconds.items())
    print_result(
        "the slowest format, times JSON Lines", seconds[worst] / seconds["jsonl"], "<= 2", detail
    )


if __name__ == "__main__":
    os.environ["SUMBENCH_CACHE"] = str(SCRATCH / "cache")
    measure_features()
    measure_readers()
