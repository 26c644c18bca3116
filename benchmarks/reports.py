"""Every report format for 22 systems on 5,622 examples, and how a report's cost grows."""

import time
import tracemalloc

import numpy as np

from benchmarks.harness import (
    CORES,
    SCRATCH,
    SUMBENCH,
    measure_command,
    pin_cores,
    print_result,
    write_cluster_file,
)
from sumbench.datasets import DataId
from sumbench.metrics.metric import Column
from sumbench.reports.aggregation import aggregate_run
from sumbench.reports.formats import REPORT_FORMATS
from sumbench.reports.renderers.text import render_table
from sumbench.reports.slicing import group_examples
from sumbench.reports.tables.view import View
from sumbench.storage.measures import Measures
from sumbench.storage.schema import OUTPUT_MEASURES, MetricRecord, RunRecord, SystemRecord
from sumbench.storage.signature import Signature

# A report's cost does not depend on the methods, so it uses fast ones.
SYSTEMS = ["lead", *(f"first-k:k={index}" for index in range(1, 22))]
BASE_SIZES = {"examples": 2000, "systems": 5, "metrics": 4, "slices": 4}


def create_wide_run() -> str:
    """Run all the systems, and return the run directory."""
    algos = [part for system in SYSTEMS for part in ("--algo", system)]
    run = (SUMBENCH, "run", *algos, "--max-words", 250, "--data", write_cluster_file(5622))
    measure_command(*run, "--out", "wide", cores=len(CORES))
    return "wide"


def benchmark_formats() -> None:
    report = (SUMBENCH, "report", create_wide_run(), "--baseline", "lead")
    for name in REPORT_FORMATS:
        seconds = measure_command(*report, "--format", name, "--out", f"report.{name}").seconds
        print_result(f"report as {name}, with paired tests, seconds", seconds, "<= 5")
    seconds = measure_command(*report, "--by", "source-length", "--out", "slices.txt").seconds
    print_result("report by source length, with paired tests, seconds", seconds, "<= 5")
    print_result("the HTML file, MB", (SCRATCH / "report.html").stat().st_size / 1e6, "<= 10")


def measure_cost(examples: int, systems: int, metrics: int, slices: int) -> tuple[float, int]:
    """Return the CPU seconds and peak bytes of a table with tests and slices, on random values."""
    columns = [Column(f"score{index}") for index in range(metrics)]
    names = [
        *OUTPUT_MEASURES,
        *(column.name + suffix for column in columns for suffix in ("", "_random")),
    ]
    values = np.random.default_rng(0).random((examples, systems, len(names)))
    record = RunRecord(
        systems=[SystemRecord(f"system{index}") for index in range(systems)],
        metrics=[MetricRecord("scores", {}, columns)],
        example_count=examples,
        data=DataId("random", ""),
        signature=Signature(),
        seed=0,
        version="",
        baseline="system0",
    )

    def render_once() -> None:
        groups = group_examples("field", [f"value{n % slices}" for n in range(examples)])
        render_table(View([aggregate_run(record, Measures(names, values), groups=groups)]))

    start = time.process_time()
    render_once()
    seconds = time.process_time() - start
    tracemalloc.start()
    render_once()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return seconds, peak


def benchmark_scaling() -> None:
    with pin_cores(1):
        measure_cost(**BASE_SIZES)  # to warm up
        seconds, peak = measure_cost(**BASE_SIZES)
        for dimension, size in BASE_SIZES.items():
            scaled_seconds, scaled_peak = measure_cost(**BASE_SIZES | {dimension: 10 * size})
            print_result(
                f"a report's time at ten times the {dimension}", scaled_seconds / seconds, "<= 11"
            )
            print_result(
                f"a report's memory at ten times the {dimension}", scaled_peak / peak, "<= 11"
            )


def main() -> None:
    benchmark_scaling()
    benchmark_formats()


if __name__ == "__main__":
    main()
