"""The interface of every metric, and its input and output types."""

import math
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from sumbench.datasets.example import Example
from sumbench.systems.system import Output
from sumbench.utils.arrays import Floats
from sumbench.utils.execution import Execution

# source, origins: each example has its articles and its cluster. origins: so has each output.
# fields: each example has all the other fields of its row, lists and long texts included.
# baseline: each output has `baseline_text`. The baseline's own rows are not passed, and stay blank.
Need = Literal["source", "references", "origins", "fields", "baseline"]


@dataclass(frozen=True)
class Column:
    """One score of a metric. With `has_parts`, its values are NAME_p, NAME_r and NAME_f."""

    name: str
    label: str = ""  # the table header; defaults to `name`
    description: str = ""
    better: Literal["higher", "lower", "neither"] = "higher"
    scale: float = 1.0  # the multiplier in tables and `check`: 100 for a fraction
    failure: float | None = None  # the score of a failed summary; None excludes it from the mean
    has_parts: bool = False
    optimized_by: tuple[str, ...] = ()  # the built-in methods that optimize this score

    @property
    def value_names(self) -> list[str]:
        return [f"{self.name}_{part}" for part in "prf"] if self.has_parts else [self.name]

    @property
    def main_value(self) -> str:
        """The name of the value that is ranked and tested."""
        return self.value_names[-1]

    @property
    def failure_value(self) -> float:
        return math.nan if self.failure is None else self.failure


class Summarized(NamedTuple):
    """An example with every system's output."""

    example: Example
    outputs: list[Output]

    @property
    def id(self) -> str:
        return self.example.id

    @property
    def references(self) -> list[str]:
        return self.example.references


class Scores(NamedTuple):
    """One entry for each output of a batch, in example order."""

    values: Mapping[str, Sequence[float] | Floats]  # the columns' values, and any other measures
    details: Sequence[Any] | None = None  # a JSON value to save with each output, such as evidence


class Metric(ABC):
    """A metric with its options set. It must be picklable, so it holds no model until `start`.

    `score` receives only the outputs that satisfy `needs`, after summary extraction. The pipeline
    fills in NaN for the others, and `Column.failure` for failed summaries.
    """

    name: str = ""
    label: str = ""  # the name in captions; defaults to `name`
    spec: str = ""  # the `--metric` value that recreates it
    columns: Sequence[Column] = ()
    needs: frozenset[Need] = frozenset()
    # With MODEL or THREADS it runs in its own stage, in the main process, after generation.
    execution: Execution = Execution.PROCESSES
    used_fields: tuple[str, ...] = ()  # the row fields that its options name
    examples_per_batch: int = 2  # in that stage, `score` receives fixed blocks of this size
    is_user_code: bool = False
    uses_cache: bool = True  # false under `--no-cache`
    timeout: float | None = None  # `--timeout`, in seconds per request
    # The maximum number of random summaries of equal length to score with each output, for the
    # margin over random. 0 for a score that length alone does not raise.
    random_draws: int = 0
    # Prepended to its value names in the run's measures, so that variants do not collide.
    prefix: str = ""
    is_alternative: bool = False  # an additional variant, which gets its own table
    # If true, `score` receives every output, and fills in the missing values itself.
    handles_missing_values: bool = False
    has_details: bool = False
    # False if `score` reads only `Output.text`, which then need not be split and joined again.
    reads_sentences: bool = True
    general_values: Sequence[str] = ()  # general measures that it computes as a by-product

    @property
    def key(self) -> str:
        return self.prefix + self.name

    def configure(self, language: str, references: Iterable[list[str]]) -> None:  # noqa: B027
        """Adapt to `language` or reject it, and read `references`. Called once, before any work."""

    def validate_fields(self, field_names: Collection[str]) -> None:  # noqa: B027
        """Reject data without a required field. Called before any work if it needs "fields"."""

    @property
    def signature(self) -> dict[str, str]:
        """Every setting that affects a score, after `configure`. No value contains `|`."""
        return {self.name: "default"}

    def plan_requests(self, example_count: int, row_count: int) -> None:  # noqa: B027
        """Log the requests that it will send. Called before any system generates."""

    def detect_change(self, stored_details: Iterable[Any], timeout: float | None) -> str | None:
        """Describe a change since `stored_details` were saved that `signature` cannot show.

        Called before a run directory is reused. A description rejects that directory.
        """
        return None

    def start(self) -> None:  # noqa: B027
        """Load the model. Called before each chunk or stage, so it must be idempotent."""

    @abstractmethod
    def score(self, batch: Sequence[Summarized]) -> Scores: ...

    def release(self) -> None:  # noqa: B027
        """Free the model. Called after the metric's own stage."""

    def finalize_values(self, values: Mapping[str, Floats]) -> Mapping[str, Floats]:
        """Return the values to add or replace, given all values as arrays of [example, row]."""
        return {}

    def count_failures(self, values: Mapping[str, Floats]) -> int:
        """Count the outputs that the metric itself failed on. The same command retries them."""
        return 0

    def get_columns(self, value_names: Sequence[str]) -> Sequence[Column]:
        """Return the columns, given the names of the values that `score` returned."""
        return self.columns

    def get_notes(self, values: Mapping[str, Floats]) -> list[str]:
        """Return notes for the report, given all values as arrays of [example, row]."""
        return []
