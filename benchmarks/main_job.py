"""`run --algo qr` against the original notebook, on two cores, and at ten times the size."""

import sys

import sumbench
from benchmarks.harness import (
    SCRATCH,
    SHARED,
    SUMBENCH,
    Usage,
    build_repeated_clusters,
    check_input_exists,
    get_split_path,
    measure_command,
    measure_peer,
    print_result,
    write_cluster_file,
)
from benchmarks.peers.notebook import write_release

NOTEBOOK = SHARED / "seeds" / "notebook.ipynb"
QR = (SUMBENCH, "run", "--algo", "qr", "--max-sentences", 6)
CLUSTER_COUNT = 5622


def compare_with_notebook(usage: Usage) -> None:
    if not check_input_exists(NOTEBOOK, "the notebook"):
        return
    write_release(build_repeated_clusters(CLUSTER_COUNT), SCRATCH)
    notebook_seconds = measure_peer("notebook", NOTEBOOK).seconds
    detail = f"{usage.seconds:.2f} s against {notebook_seconds:.1f} s"
    label = f"qr on {CLUSTER_COUNT:,} clusters, times the notebook"
    print_result(label, notebook_seconds / usage.seconds, ">= 30", detail)


def measure_scaling(small: Usage) -> None:
    data = write_cluster_file(10 * CLUSTER_COUNT)
    one = measure_command(*QR, "--jobs", 1, "--data", data)
    detail = f"{one.seconds:.1f} s; memory {one.megabytes:.0f} against {small.megabytes:.0f} MB"
    print_result(
        "ten times the clusters, times the time", one.seconds / small.seconds, "<= 10", detail
    )
    two = measure_command(*QR, "--jobs", 2, "--data", data, cores=2)
    detail = f"{two.seconds:.1f} s against {one.seconds:.1f} s"
    print_result("two cores against one, qr", one.seconds / two.seconds, ">= 1.9", detail)

    default = (SUMBENCH, "run", "--max-words", 250, "--data", write_cluster_file(1000))
    one, two = measure_command(*default), measure_command(*default, cores=2)
    detail = f"{two.seconds:.1f} s against {one.seconds:.1f} s"
    print_result(
        "two cores against one, default methods", one.seconds / two.seconds, ">= 1.7", detail
    )

    loop = f"{sys.executable} -c 'for n in range(50_000_000): pass'"
    alone, both = (
        measure_command("sh", "-c", loop),
        measure_command("sh", "-c", f"{loop} & {loop}; wait", cores=2),
    )
    print(f"       upper bound, two unrelated loops: {2 * alone.seconds / both.seconds:.2f}")


def measure_startup() -> None:
    print_result(
        "--help, seconds", measure_command(SUMBENCH, "--help", repeats=5).seconds, "<= 0.2"
    )
    print_result(
        "qr on the sample, seconds",
        measure_command(*QR, "--data", "sample", repeats=3).seconds,
        "<= 1",
    )


def compare_with_leverage() -> None:
    """`leverage` is the method that the notebook runs."""
    methods, test = ["qr", "leverage"], get_split_path("test")
    run = sumbench.run(methods, data=test, max_sentences=6, out=SCRATCH / "quality")
    qr, leverage = run.report.systems
    for metric, target in (("rouge1", ">= 2"), ("rouge2", ">= 1")):
        high, low = 100 * qr.scores[metric].f, 100 * leverage.scores[metric].f
        detail = f"{high:.2f} against {low:.2f}"
        print_result(f"qr over leverage on test, {metric}", high - low, target, detail)


def main() -> None:
    measure_startup()
    usage = measure_command(
        *QR, "--jobs", 1, "--data", write_cluster_file(CLUSTER_COUNT), repeats=3
    )
    compare_with_notebook(usage)
    print_result("qr's peak memory, MB", usage.megabytes, "<= 500")
    measure_scaling(usage)
    compare_with_leverage()


if __name__ == "__main__":
    main()
