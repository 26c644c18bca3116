"""The interface of every system: extractive, generative or precomputed."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from sumbench.datasets.example import Example
from sumbench.settings import Budget
from sumbench.text.cluster import Cluster
from sumbench.utils.execution import Execution

# Status flags of an output. Each value is also the name of a measure in the run directory.
INPUT_TRUNCATED, RESPONSE_TRUNCATED = "input_cut", "reply_cut"
REFUSED, FITTED, CACHED = "refused", "fitted", "cached"
STATUS_FLAGS = (INPUT_TRUNCATED, RESPONSE_TRUNCATED, REFUSED, FITTED, CACHED)

# [article index, sentence index in that article, sentence count of that article]
Origin = list[int]


def get_origins(cluster: Cluster, indices: Iterable[int]) -> list[Origin]:
    articles, positions, sizes = cluster.articles, cluster.positions, cluster.article_sizes
    return [[articles.item(i), positions.item(i), sizes.item(i)] for i in indices]


def split_lines(text: str) -> list[str]:
    """Invert `"\\n".join`. For a single line, the search is several times as fast as `split`."""
    return text.split("\n") if "\n" in text else [text] if text else []


def split_nonblank_lines(text: str) -> list[str]:
    return list(filter(None, map(str.strip, text.splitlines())))


class Output(NamedTuple):
    """One system's summary of one example. NaN marks an unknown number."""

    sentences: list[str]
    # One for each selected sentence. For generated text, one for each copied source sentence.
    origins: list[Origin] | None = None
    error: str | None = None
    seconds: float = math.nan
    tokens_in: float = math.nan
    tokens_out: float = math.nan
    flags: tuple[str, ...] = ()  # a subset of STATUS_FLAGS
    cost: float = math.nan  # in the currency of the option `price=`
    served_model: str | None = None  # the model that the server named in its response
    # Set only on the outputs that are passed to `Metric.score`.
    is_random_draw: bool = False
    baseline_text: str | None = None  # for a metric that needs "baseline"

    @classmethod
    def from_text(cls, text: str) -> Output:
        """Wrap generated text. The pipeline finds the origins of its copied sentences."""
        return cls(split_lines(text))

    @property
    def text(self) -> str:
        return "\n".join(self.sentences)


class System(ABC):
    """A summarizer with its options set.

    A failure on one example is returned as an `Output` with an `error`. A failure that would affect
    every example, such as an invalid API key, is raised as `SumbenchError` and stops the run.
    """

    name: str = ""  # the row label
    spec: str = ""  # the `--algo` value that recreates it
    method: str | None = None  # the built-in name, whatever the label
    fingerprint: str | None = None  # of the code, model or prompt that `spec` does not determine
    reads_references: bool = False  # if false, its examples have no references
    # The row fields that it reads; None for all. A field that contains a reference is withheld.
    used_fields: tuple[str, ...] | None = ()
    sample_index: int = 0  # the number of earlier systems in the run with the same fingerprint
    is_extractive: bool = False  # selects from `example.cluster`, and never exceeds a budget
    # User code may crash, print or read any file, so it is isolated and its outputs are verified.
    is_user_code: bool = False
    keep_repeats: bool = False  # an extractive method may select duplicate sentences
    uses_cache: bool = True  # false under `--no-cache`
    execution: Execution = Execution.PROCESSES
    # Execution.THREADS: the number of threads. Execution.MODEL: the examples per `generate` call,
    # in fixed blocks of the data set, so that no batch depends on a resume.
    concurrency: int = 1

    def start(self) -> None:  # noqa: B027
        """Import and warm up, outside the timing. Called in a worker before each chunk."""

    def get_example_flags(self, example: Example) -> tuple[str, ...]:
        """Return the status flags of all outputs for `example`, which has its references."""
        return ()

    def plan_requests(self, examples: Sequence[Example], budgets: Sequence[Budget]) -> None:  # noqa: B027
        """Validate the pending `examples` and log the work, without loading model weights.

        Called once for every model and endpoint before any of them generates.
        """

    def detect_change(self, stored_outputs: Sequence[Output], timeout: float | None) -> str | None:
        """Describe a change since `stored_outputs` were generated that `fingerprint` cannot show.

        Called before a run directory is reused. A description rejects that directory.
        """
        return None

    @abstractmethod
    def generate(
        self, examples: Sequence[Example], budgets: Sequence[Budget], timeout: float | None = None
    ) -> list[list[Output]]:
        """Return an output for each example and budget. `timeout` is in seconds per output."""

    def postprocess(self, outputs: list[Output]) -> list[Output]:
        """Revise outputs in view of all the others. Called once, before summary extraction."""
        return outputs

    def release(self) -> None:  # noqa: B027
        """Free the model or end child processes. Called after generation, also on an interrupt."""
