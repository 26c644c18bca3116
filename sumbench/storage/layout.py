"""The file names of a run directory."""

import re
from pathlib import Path

RUNS = Path("runs")

SUMMARIES, REFERENCES, RANDOM = "summaries.jsonl", "references.jsonl", "random.jsonl"
SOURCES = "sources.jsonl"  # only for in-memory data
SCORES, MEASURES = "scores.csv", "measures.bin"
RECORD, REPORT, REPORT_CSV = "run.json", "report.json", "report.csv"
# Only while the run is unfinished.
JOURNAL, VALUES, LOCK = "progress.jsonl", "values.part", ".lock"
# The subdirectory in which a retry is staged until it replaces the finished result.
RETRY = ".retry"
# In the directory of a run on several data sets: the names of its subdirectories, in order.
DATASETS = "datasets.json"

_GENERATION_LOG_PATTERN = "written-*.jsonl"
_FIXED_NAMES = {
    SUMMARIES, REFERENCES, RANDOM, SOURCES, SCORES, MEASURES, RECORD, REPORT, REPORT_CSV, JOURNAL,
    VALUES, DATASETS,
}  # fmt: skip


def get_details_file_name(metric_name: str) -> str:
    return "details-" + re.sub(r"[^\w-]", "_", metric_name) + ".jsonl"


def get_generation_log_name(system_index: int) -> str:
    return f"written-{system_index}.jsonl"


def contains_generation_logs(directory: Path) -> bool:
    return any(directory.rglob(_GENERATION_LOG_PATTERN))


def is_run_directory(path: Path) -> bool:
    return any((path / name).is_file() for name in (REPORT, JOURNAL, SUMMARIES, DATASETS))


def is_run_file(path: Path) -> bool:
    """Return whether `path` has a reserved name inside a run directory."""
    is_reserved = path.name in _FIXED_NAMES or any(
        map(path.match, ("details-*.jsonl", _GENERATION_LOG_PATTERN))
    )
    return is_reserved and any(
        (path.parent / name).exists() for name in (MEASURES, JOURNAL, DATASETS)
    )
