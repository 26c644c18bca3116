"""`coverage`, `learned` and `neural` across domains, and the recipe of the default models.

    python -m benchmarks.domains                 the tuning halves, against their targets
    python -m benchmarks.domains report          the reporting halves: the results page
    python -m benchmarks.domains holdout NAME    the tuning half of NAME, fitted without NAME
    python -m benchmarks.domains fit METHOD      replace the default model of learned or neural

`--neural` adds that method to a table. Even rows of each validation file are for tuning, and odd
rows for reporting only. Multi-News has its validation and test clusters instead.
"""

import argparse
import gzip
import json
import subprocess
from pathlib import Path
from statistics import mean

import sumbench
from benchmarks.harness import DATA, ROOT, SCRATCH, check_input_exists, print_result, write_rows
from sumbench.systems.extractive import CORE

DOMAINS = DATA / "domains"
TRAINING_WEIGHTS = {
    **dict.fromkeys(sorted((DOMAINS / "train").glob("*.jsonl.gz")), 1),
    DATA / "multi-news/train.jsonl": 2,
    DATA / "multi-news/truncated-train.jsonl.gz": 4,
}
VALIDATION_FILES = sorted(
    [
        *(DOMAINS / "validation").glob("*.jsonl.gz"),
        *(DATA / "other" / name for name in ("arxiv.jsonl.gz", "billsum.jsonl.gz", "pubmed.jsonl")),
    ],
    key=lambda path: path.name,
)
CLASSIC = [name for name in CORE if name not in ("coverage", "learned", "oracle", "random")]
# icsi takes seconds for each of these documents, and is not the best method on their tuning halves.
SLOW_FOR_ICSI = ("govreport", "sumpubmed")
# The default `neural` model continues that of release 3e7381b.
INITIAL_NEURAL_MODEL = "3e7381b:sumbench/systems/extractive/learning/multi-news-neural.npz"
NEURAL_STEPS = 100


def get_domain(path: Path) -> str:
    is_multi_news = "multi-news" in (path.parent.name, path.name[:10])
    return "multi-news" if is_multi_news else path.name.partition(".")[0]


def write_halves(is_reporting: bool) -> dict[str, Path]:
    paths = {"multi-news": DATA / f"multi-news/{'test' if is_reporting else 'validation'}.jsonl"}
    for path in VALIDATION_FILES:
        content = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
        rows = [json.loads(line) for line in content.splitlines()[is_reporting::2]]
        rows = [{"document": r.get("document") or r["text"], "summary": r["summary"]} for r in rows]
        paths[get_domain(path)] = write_rows(f"{get_domain(path)}.jsonl", rows)
    return paths


def print_row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def score_domain(domain: str, path: Path, methods: list[str]) -> dict[str, float]:
    """Print a Markdown row, and return each method's ROUGE-1 margin over the best classic one."""
    budget = {"max_words": 250} if domain == "multi-news" else {}
    classic = [name for name in CLASSIC if name != "icsi" or domain not in SLOW_FOR_ICSI]
    run = sumbench.run([*classic, *methods], data=path, out=SCRATCH / domain, jobs=1, **budget)
    rows = dict(zip([*classic, *methods], run.report.systems, strict=True))
    rouge1 = {name: 100 * row.scores["rouge1"].f for name, row in rows.items()}
    best = max(classic, key=rouge1.__getitem__)
    cells = [f"{rouge1[n]:.2f} / {100 * rows[n].scores['rouge2'].f:.2f}" for n in (best, *methods)]
    print_row(domain, len(run.measures()["words"]), rows[best].budget, best, *cells)
    return {name: rouge1[name] - rouge1[best] for name in methods}


def compare(is_reporting: bool, methods: list[str]) -> None:
    print_row("Data", "Rows", "Budget", "Best classic", "Its score", *methods)
    margins = [score_domain(*item, methods) for item in write_halves(is_reporting).items()]
    columns = {name: [row[name] for row in margins] for name in methods}
    print_result("learned over the best classic method, mean", mean(columns["learned"]), ">= 2.5")
    print_result("learned over the best classic method, worst", min(columns["learned"]), ">= -1")
    print_result(
        "coverage over the best classic method, worst", min(columns["coverage"]), ">= -1.5"
    )
    if "neural" in methods:
        print_result(
            "neural over learned, mean", mean(columns["neural"]) - mean(columns["learned"]), ">= 1"
        )


def fit_files(files: list[Path], **options: object) -> Path:
    weights = [TRAINING_WEIGHTS[path] for path in files]
    return sumbench.fit(files, weight=weights, language="en", force=True, progress=True, **options)


def hold_out(domains: list[str]) -> None:
    files = [path for path in TRAINING_WEIGHTS if get_domain(path) not in domains]
    model = fit_files(files, out=SCRATCH / "holdout.npz")
    paths = write_halves(is_reporting=False)
    for domain in domains:
        score_domain(domain, paths[domain], ["learned", f"learned:model={model},name=held-out"])


def fit_default_model(method: str) -> None:
    options = {}
    if method == "neural":
        options = {"init": SCRATCH / "initial.npz", "steps": NEURAL_STEPS}
        command = ["git", "show", INITIAL_NEURAL_MODEL]
        options["init"].write_bytes(subprocess.check_output(command, cwd=ROOT))
    out = ROOT / f"sumbench/systems/learned/{method}.npz"
    fit_files(list(TRAINING_WEIGHTS), method=method, out=out, **options)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("action", nargs="?", choices=["report", "holdout", "fit"])
    parser.add_argument("names", nargs="*")
    parser.add_argument("--neural", action="store_true")
    arguments = parser.parse_args()
    if not check_input_exists(DOMAINS, "the methods across domains"):
        return
    if arguments.action == "fit":
        for method in arguments.names or ["learned"]:
            fit_default_model(method)
    elif arguments.action == "holdout":
        hold_out(arguments.names)
    else:
        compare(
            arguments.action == "report", ["coverage", "learned"] + arguments.neural * ["neural"]
        )


if __name__ == "__main__":
    main()
