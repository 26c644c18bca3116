"""An earlier run as a precomputed system, and its metrics as precomputed metrics."""

import math
from collections.abc import Iterator, Mapping, Sequence
from copy import replace
from typing import Any

import numpy as np

from sumbench.datasets import JoinedOutput
from sumbench.datasets.example import Example
from sumbench.metrics.metric import Metric, Scores, Summarized
from sumbench.settings import Budget
from sumbench.storage import layout
from sumbench.storage.integrity import compute_file_checksum
from sumbench.storage.reader import StoredRun
from sumbench.storage.schema import MetricRecord
from sumbench.systems.precomputed import PrecomputedSystem
from sumbench.systems.system import Output, System
from sumbench.utils.arrays import Floats
from sumbench.utils.execution import Execution


class SavedRun(PrecomputedSystem):
    """Returns an output for each row of the run, under that row's entry in `labels`."""

    def __init__(
        self,
        run: StoredRun,
        labels: Sequence[str],
        example_ids: Sequence[str],
        joined: JoinedOutput,
    ) -> None:
        fingerprint = f"{compute_file_checksum(run.directory / layout.REPORT):08x}"
        super().__init__(", ".join(dict.fromkeys(labels)), fingerprint, joined)
        self.run = run
        self.rows = [
            replace(row, name=label) for row, label in zip(run.record.systems, labels, strict=True)
        ]
        self.example_indices = list(joined.row_indices)  # in `run`, of each example of the new run
        self._indices_by_id = dict(zip(example_ids, self.example_indices, strict=True))

    def generate(
        self, examples: Sequence[Example], budgets: Sequence[Budget], timeout: float | None = None
    ) -> list[list[Output]]:
        return [item.outputs for item in self.run.read_outputs(self._get_indices(examples))]

    @property
    def has_random_draws(self) -> bool:
        return self.run.verify_file(layout.RANDOM).stat().st_size > 0

    def read_random_draws(self, examples: Sequence[Example]) -> Iterator[list[str]]:
        return self.run.read_random_draws(self._get_indices(examples))

    def _get_indices(self, examples: Sequence[Example]) -> list[int]:
        return [self._indices_by_id[example.id] for example in examples]


def _count_rows(system: System) -> int:
    """`score` combines saved runs only with external summaries, which have one row each."""
    return len(system.rows) if isinstance(system, SavedRun) else 1


def gather_measure(name: str, systems: Sequence[System], providers: Sequence[SavedRun]) -> Floats:
    """Return the measure as `providers` stored it, with NaN in the rows of the other systems."""
    example_count = len(providers[0].example_indices)
    return np.hstack(
        [
            system.run.read_measures().get(name)[system.example_indices]
            if isinstance(system, SavedRun) and system in providers
            else np.full((example_count, _count_rows(system)), math.nan)
            for system in systems
        ]
    )


class SavedMetric(Metric):
    """A metric whose values are copied from the saved runs that have it with the same settings."""

    execution = Execution.STORED

    def __init__(self, record: MetricRecord, systems: Sequence[System]) -> None:
        self._record, self._systems = record, systems
        self._providers = [
            system
            for system in systems
            if isinstance(system, SavedRun)
            and any(
                (other.name, other.signature) == (record.name, record.signature)
                for other in system.run.record.metrics
            )
        ]
        self.name, self.label, self.columns = record.name, record.label, record.columns
        self.prefix, self.is_alternative = record.prefix, record.is_alternative
        self.has_details = record.has_details

    @property
    def signature(self) -> dict[str, str]:
        return self._record.signature

    def score(self, batch: Sequence[Summarized]) -> Scores:
        return Scores({})  # `finalize_values` provides all values at once

    def finalize_values(self, values: Mapping[str, Floats]) -> Mapping[str, Floats]:
        return {
            name.removeprefix(self.prefix): gather_measure(name, self._systems, self._providers)
            for name in self._record.measures
        }

    def count_failures(self, values: Mapping[str, Floats]) -> int:
        return sum(each.run.record.metric_failures.get(self.name, 0) for each in self._providers)

    def read_details(self) -> Iterator[list[Any]]:
        """Yield each example's details for every row."""
        example_count = len(self._providers[0].example_indices)
        details_by_system = [
            system.run.read_details(self.name, system.example_indices)
            if isinstance(system, SavedRun) and system in self._providers
            else [[None] * _count_rows(system)] * example_count
            for system in self._systems
        ]
        for parts in zip(*details_by_system, strict=True):
            yield [entry for part in parts for entry in part]


def build_saved_metrics(systems: Sequence[System], computed: Sequence[Metric]) -> list[Metric]:
    """Return the metrics of the saved runs among `systems`, except those in `computed`."""
    records: dict[str, MetricRecord] = {}
    for system in reversed(systems):
        if isinstance(system, SavedRun):
            records |= {record.name: record for record in system.run.record.metrics}
    computed_names = {metric.name for metric in computed}
    return [
        SavedMetric(record, systems)
        for name, record in records.items()
        if name not in computed_names
    ]
