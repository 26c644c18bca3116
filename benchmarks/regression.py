"""The main jobs against another install of sumbench, such as the last release.

Usage: python -m benchmarks.regression PATH_OF_ITS_SUMBENCH_EXECUTABLE
"""

import sys

from benchmarks.harness import (
    SCRATCH,
    SUMBENCH,
    load_output_lines,
    measure_command,
    print_result,
    write_cluster_file,
)
from benchmarks.peers.sumy_methods import FIVE
from benchmarks.scoring import SYSTEMS


def write_outputs(name: str, copy_count: int = 1) -> str:
    path = SCRATCH / f"{name}-{copy_count}.txt"
    path.write_text("\n".join(load_output_lines(name) * copy_count) + "\n", "utf-8")
    return path.name


def list_jobs() -> dict[str, list[object]]:
    def build_run(cluster_count: int, budget: str, *methods: str) -> list[object]:
        flags = [f"--algo={method}" for method in methods]
        return ["run", "--data", write_cluster_file(cluster_count), budget, *flags]

    def build_score(copy_count: int, *systems: str) -> list[object]:
        names = ("references", *systems)
        return ["score", "--ref", *(write_outputs(name, copy_count) for name in names)]

    return {
        "qr on 5,622 clusters": build_run(5622, "--max-sentences=6", "qr"),
        "five classic methods on 2,400": build_run(2400, "--max-sentences=6", *FIVE),
        "score of four systems": build_score(1, *SYSTEMS),
        "score of one system, ten times the pairs": build_score(10, "lexrank"),
        "coverage on 2,400": build_run(2400, "--max-words=250", "coverage"),
        "learned on 2,400": build_run(2400, "--max-words=250", "learned"),
    }


def main(baseline_executable: str) -> None:
    for label, arguments in list_jobs().items():
        baseline, current = (
            measure_command(executable, *arguments, "--jobs=1", repeats=2).seconds
            for executable in (baseline_executable, SUMBENCH)
        )
        detail = f"{current:.2f} s against {baseline:.2f} s"
        print_result(f"{label}, times the baseline", baseline / current, ">= 1", detail)


if __name__ == "__main__":
    main(sys.argv[1])
