"""Benchmark summarizers: verified data, exact metrics, fair comparisons."""

from sumbench.errors import SumbenchError
from sumbench.io.options import Reading
from sumbench.settings import Preparation, Scoring
from sumbench.version import __version__
lazy from sumbench.api.check import check
lazy from sumbench.api.correlate import correlate
lazy from sumbench.api.download import download
lazy from sumbench.api.fitting import fit
lazy from sumbench.api.report import report
lazy from sumbench.api.results import Run, load_run
lazy from sumbench.api.run import run
lazy from sumbench.api.score import score
lazy from sumbench.api.summarize import summarize
lazy from sumbench.datasets.registry import list_datasets
lazy from sumbench.metrics.registry import list_metrics
lazy from sumbench.metrics.rouge.pairs import Score, compute_rouge, score_pair, score_pairs
lazy from sumbench.systems.extractive.selection import Selection, Summary
lazy from sumbench.systems.registry import list_methods
lazy from sumbench.text.cluster import Cluster

__all__ = [
    "Cluster", "Preparation", "Reading", "Run", "Score", "Scoring", "Selection", "SumbenchError",
    "Summary", "__version__", "check", "compute_rouge", "correlate", "download", "fit",
    "list_datasets", "list_methods", "list_metrics", "load_run", "report", "run", "score",
    "score_pair", "score_pairs", "summarize",
]  # fmt: skip
