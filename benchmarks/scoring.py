"""`score` against rouge-score-rs, the Perl script and rouge-score."""

from rouge_score.rouge_scorer import RougeScorer

import sumbench
from benchmarks.harness import (
    SCRATCH,
    SUMBENCH,
    load_output_lines,
    measure_command,
    measure_mean_seconds,
    measure_peer,
    print_result,
)
from benchmarks.peers import perl_rouge, rouge_rs

SYSTEMS = ("lexrank", "textrank", "hi-map", "transformer")
SCORE = (SUMBENCH, "score", "--ref")
PERL_SAMPLE_SIZE = 400

Pairs = list[tuple[str, str]]


def _write_lines(name: str, lines: list[str]) -> None:
    (SCRATCH / f"{name}.txt").write_text("\n".join(lines) + "\n", "utf-8")


def _compare_with_rust(label: str, target: str, names: tuple[str, ...], repeats: int) -> None:
    files = [f"{name}.txt" for name in names]
    peer_seconds = measure_peer("rouge_rs", *files, repeats=repeats).seconds
    sumbench_seconds = measure_command(*SCORE, *files, repeats=repeats).seconds
    detail = f"{sumbench_seconds:.2f} s against {peer_seconds:.2f} s"
    print_result(f"{label}, times rouge-score-rs", peer_seconds / sumbench_seconds, target, detail)


def compare_with_rouge_score_rs() -> None:
    reference_count = len(load_output_lines("references"))
    _compare_with_rust(
        f"four systems on {reference_count:,} references", ">= 5", ("references", *SYSTEMS), 3
    )
    for name in SYSTEMS:
        _compare_with_rust(f"{name} alone", ">= 1.5", ("references", name), 3)
    for name in ("references", "lexrank"):
        _write_lines(f"{name}-tenfold", load_output_lines(name) * 10)
    tenfold = ("references-tenfold", "lexrank-tenfold")
    _compare_with_rust(f"lexrank on {10 * reference_count:,}", ">= 3.5", tenfold, 1)


def compare_with_rouge_score(pairs: Pairs) -> None:
    scorer = RougeScorer(["rouge1", "rouge2", "rougeL", "rougeLsum"], use_stemmer=True)
    peer_seconds = measure_mean_seconds(lambda pair: scorer.score(*pair[::-1]), pairs)
    sumbench_seconds = measure_mean_seconds(lambda pair: sumbench.score_pair(*pair), pairs)
    detail = f"{1000 * sumbench_seconds:.3f} ms against {1000 * peer_seconds:.1f} ms"
    print_result(
        "one pair through the API, times rouge-score",
        peer_seconds / sumbench_seconds,
        ">= 20",
        detail,
    )


def measure_long_pair(pairs: Pairs) -> None:
    for name, texts in zip(("long-a", "long-b"), zip(*pairs, strict=True), strict=True):
        words = [word for word in " ".join(texts).split() if word.isalnum()]
        _write_lines(name, [" ".join(words[:20_000])])
    usage = measure_command(*SCORE, "long-b.txt", "long-a.txt", repeats=3)
    print_result("a pair of 20,000 words without a period, seconds", usage.seconds, "<= 2")
    print_result("its peak memory, MB", usage.megabytes, "<= 300")


def compare_with_perl_script(pairs: Pairs) -> None:
    """The script's time is linear in the number of pairs, so it is extrapolated from a sample."""
    if not perl_rouge.is_available():
        print("not measured: the Perl script needs perl with XML::Parser")
        return
    (directory := SCRATCH / "perl").mkdir()
    sample = [(candidate, [reference]) for candidate, reference in pairs[:PERL_SAMPLE_SIZE]]
    peer_seconds = (
        measure_command(*perl_rouge.command(directory, sample)).seconds * len(pairs) / len(sample)
    )
    sumbench_seconds = measure_command(
        *SCORE, "references.txt", "lexrank.txt", "--rouge", "perl", repeats=3
    ).seconds
    detail = (
        f"{sumbench_seconds:.2f} s against {peer_seconds:.0f} s, estimated from {len(sample)} pairs"
    )
    print_result("perl, times the script", peer_seconds / sumbench_seconds, ">= 100", detail)


def main() -> None:
    for name in ("references", *SYSTEMS):
        _write_lines(name, load_output_lines(name))
    compare_with_rouge_score_rs()
    columns = (
        rouge_rs.read_summaries(str(SCRATCH / f"{name}.txt")) for name in ("lexrank", "references")
    )
    pairs = list(zip(*columns, strict=True))
    compare_with_rouge_score(pairs[:200])
    measure_long_pair(pairs[:200])
    compare_with_perl_script(pairs)


if __name__ == "__main__":
    main()
