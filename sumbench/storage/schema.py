"""The records of `run.json`: plain data that names no code to execute.

An attribute whose stored key differs declares it with `field(name=...)`. Stored keys never change.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from typing import Any, NamedTuple, Protocol, Self

import msgspec
from msgspec import UNSET, Struct, UnsetType, field

from sumbench.datasets import DataId
from sumbench.metrics.metric import Column
from sumbench.settings import Preparation, Scoring
from sumbench.storage.jsonl import convert_to_builtin
from sumbench.storage.signature import Signature

RUN_FORMAT_VERSION = 3  # of run.json and the files that it describes
REPORT_FORMAT_VERSION = 2  # of report.json

POSITION_MEASURES = tuple(f"picks_in_fifth_{number}" for number in range(1, 6))
# The measures that every run has for each example and row. NaN marks an unknown value.
OUTPUT_MEASURES = (
    "words", "failed", "seconds", "tokens_in", "tokens_out", "over_budget", "articles",
    *POSITION_MEASURES, "repeated_bigrams", "input_cut", "reply_cut", "refused", "fitted",
    "model_tokens",
)  # fmt: skip
# These are equal for all rows of an example.
EXAMPLE_MEASURES = (
    "empty_source", "empty_reference", "source_articles", "source_words", "reference_words",
)  # fmt: skip
# These are stored only if some system reports them.
OPTIONAL_MEASURES = ("cost", "cached")

_MATCHED_BUDGET_LABEL = r"(?s)as long as (.+?)(?: at ([\d.e+-]+ (?:words|sentences|ratio)))?"


class MatchedBudget(NamedTuple):
    """The budget of a method that gets, for each example, the length of another system's output."""

    system: str
    budget: str | None = None  # the label of that system's budget, if it has several

    @classmethod
    def parse(cls, label: str | None) -> Self | None:
        """Return None for the label of a fixed budget."""
        match = re.fullmatch(_MATCHED_BUDGET_LABEL, label or "")
        return cls(*match.groups()) if match else None

    def __str__(self) -> str:
        return f"as long as {self.system}" + (f" at {self.budget}" if self.budget else "")


def format_row_name(name: str, budget: str) -> str:
    return f"{name} ({budget})" if MatchedBudget.parse(budget) else f"{name} at {budget}"


class TableRow(Protocol):
    @property
    def name(self) -> str: ...
    @property
    def budget(self) -> str | None: ...


def resolve_budget_labels(rows: Sequence[TableRow]) -> list[str | None]:
    """Return each row's budget label. A matched budget resolves to that of its target row."""
    target_budgets: dict[str | None, str | None] = {
        str(MatchedBudget(row.name, budget)): row.budget
        for row in rows
        for budget in (None, row.budget)
    }
    return [target_budgets.get(row.budget, row.budget) for row in rows]


class _Record(Struct, frozen=True):
    def to_dict(self) -> dict[str, Any]:
        """Return the record as JSON values under its stored keys."""
        return msgspec.to_builtins(self, enc_hook=convert_to_builtin)

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> Self:
        """Raise `msgspec.ValidationError` if `data` does not match the schema."""
        return msgspec.convert(data, cls, strict=False, dec_hook=_decode_signature)


def _decode_signature(_: type, value: Any) -> Signature:
    return Signature(msgspec.convert(value, dict[str, str]))


class Failure(_Record, frozen=True):
    example_id: str
    message: str


class SystemRecord(_Record, frozen=True):
    """A row of the table: one system at one budget."""

    name: str
    budget: str | None = None  # the label of a `Budget` or a `MatchedBudget`; None if precomputed
    oracle: bool = False  # it reads the references
    fingerprint: str | None = None
    method: str | None = None  # the built-in name, whatever the label
    served_models: list[str] = []  # the models that an endpoint named in its responses
    first_failure: Failure | None = None


class MetricRecord(_Record, frozen=True):
    """A metric and its columns. Their values are the measures `prefix + value_name`.

    Those of random sentences of equal length are `prefix + column.name + "_random"`.
    """

    name: str
    signature: dict[str, str]
    columns: list[Column]
    prefix: str = ""
    is_alternative: bool = False  # an additional protocol of `--rouge all`, with its own table
    measures: list[str] = []  # every measure that it produced
    has_details: bool = False
    label: str = ""

    def to_dict(self) -> dict[str, Any]:
        columns = [
            {key: value for key, value in asdict(column).items() if value != ()}
            for column in self.columns
        ]
        return super().to_dict() | {"columns": columns}


class RunSettings(_Record, frozen=True, kw_only=True):
    """The arguments of `run` or `score`, under their flag names. Those of the other are unset.

    None in place of a path or a spec stands for an in-memory object.
    """

    algo: list[str | None] | UnsetType = UNSET
    systems: list[str | None] | UnsetType = UNSET
    data: str | list[str | None] | UnsetType | None = UNSET
    ref: list[str | None] = []
    split: str | UnsetType | None = UNSET
    release: str | UnsetType | None = UNSET
    limit: int | UnsetType | None = UNSET
    sample: int | UnsetType = UNSET
    outputs: list[str | None] | UnsetType = UNSET
    common_ids: bool | UnsetType = UNSET
    metric: list[str | None] | UnsetType = UNSET
    max_sentences: str | UnsetType = UNSET
    max_words: str | UnsetType = UNSET
    max_ratio: str | UnsetType = UNSET
    match_length: str | UnsetType | None = UNSET
    keep_repeats: bool | UnsetType = UNSET
    language: str = "auto"  # once stored, a `Language.key`
    reading: dict[str, Any] = {}
    preparation: Preparation | UnsetType = UNSET
    scoring: Scoring = field(default_factory=Scoring)
    baseline: str | UnsetType | None = UNSET
    seed: int = 0
    # Derived from the arguments when the run is saved.
    signature: dict[str, str] = field(name="origin", default_factory=dict)
    identity: dict[str, str] = {}
    generation_checksum: str | UnsetType = field(name="written", default=UNSET)


class SourceRecord(_Record, frozen=True):
    """How to load and prepare a run's sources again."""

    load_arguments: dict[str, Any] = field(name="origin")  # empty for in-memory data
    sha256: str
    preparation: Preparation


class RunRecord(_Record, frozen=True, kw_only=True):
    systems: list[SystemRecord]
    metrics: list[MetricRecord]
    example_count: int = field(name="examples")
    data: DataId
    # The keys data, examples, source, language, budget and repeats. A table's signature continues
    # with its metrics' keys, then seed and version.
    signature: Signature = field(name="origin")
    seed: int
    version: str
    baseline: str | None = None
    skipped_ids: list[str] = []
    measures: list[str] = []  # the columns of measures.bin
    settings: RunSettings = field(default_factory=RunSettings)
    command: str = ""  # repeats the run, with secrets masked; empty if an input was in memory
    load_report: list[str] = field(name="read", default_factory=list)
    notes: list[str] = []
    source: SourceRecord | None = None
    metric_failures: dict[str, int] = {}  # by metric name: the outputs that it failed to score
    checksums: dict[str, int] = {}  # by file name: its CRC-32

    def to_dict(self) -> dict[str, Any]:
        return {"format": RUN_FORMAT_VERSION, **super().to_dict(), "data": self.data._asdict()}

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> Self:
        return super().from_dict({**data, "data": DataId(**data["data"])})
