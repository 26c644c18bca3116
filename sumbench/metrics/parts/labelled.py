"""Renames a metric, so that one table can hold it with several settings."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from sumbench.metrics.metric import Column, Metric, Scores, Summarized
from sumbench.utils.arrays import Floats


def _delegate(name: str) -> Any:
    """Return a property that reads and writes the attribute `name` of the wrapped metric."""
    return property(
        lambda self: getattr(self.metric, name),
        lambda self, value: setattr(self.metric, name, value),
    )


class LabelledMetric(Metric):
    """In each value's name, `label` replaces the metric's name, or else becomes a prefix."""

    spec = _delegate("spec")
    needs = _delegate("needs")
    used_fields = _delegate("used_fields")
    execution = _delegate("execution")
    examples_per_batch = _delegate("examples_per_batch")
    is_user_code = _delegate("is_user_code")
    uses_cache = _delegate("uses_cache")
    timeout = _delegate("timeout")
    random_draws = _delegate("random_draws")
    handles_missing_values = _delegate("handles_missing_values")
    has_details = _delegate("has_details")

    def __init__(self, metric: Metric, label: str) -> None:
        self.metric, self.name = metric, label

    def _rename(self, name: str) -> str:
        if name.startswith(self.metric.name):
            return self.name + name.removeprefix(self.metric.name)
        return f"{self.name}_{name}"

    def _rename_values[Value](self, values: Mapping[str, Value]) -> dict[str, Value]:
        return {self._rename(name): value for name, value in values.items()}

    def _restore_names(self, values: Mapping[str, Floats]) -> dict[str, Floats]:
        """Invert `_rename`. It is not injective, so each value gets both possible names."""
        suffixes = {name.removeprefix(self.name): value for name, value in values.items()}
        restored = {self.metric.name + suffix: value for suffix, value in suffixes.items()}
        return restored | {suffix.removeprefix("_"): value for suffix, value in suffixes.items()}

    def configure(self, language: str, references: Iterable[list[str]]) -> None:
        self.metric.configure(language, references)
        self.columns = [
            replace(column, name=self._rename(column.name), label="")
            for column in self.metric.columns
        ]

    def validate_fields(self, field_names: Collection[str]) -> None:
        self.metric.validate_fields(field_names)

    @property
    def signature(self) -> dict[str, str]:
        return {f"{self.name}/{key}": value for key, value in self.metric.signature.items()}

    def plan_requests(self, example_count: int, row_count: int) -> None:
        self.metric.plan_requests(example_count, row_count)

    def detect_change(self, stored_details: Iterable[Any], timeout: float | None) -> str | None:
        return self.metric.detect_change(stored_details, timeout)

    def start(self) -> None:
        self.metric.start()

    def score(self, batch: Sequence[Summarized]) -> Scores:
        values, details = self.metric.score(batch)
        return Scores(self._rename_values(values), details)

    def release(self) -> None:
        self.metric.release()

    def finalize_values(self, values: Mapping[str, Floats]) -> Mapping[str, Floats]:
        return self._rename_values(self.metric.finalize_values(self._restore_names(values)))

    def count_failures(self, values: Mapping[str, Floats]) -> int:
        return self.metric.count_failures(self._restore_names(values))

    def get_columns(self, value_names: Sequence[str]) -> Sequence[Column]:
        return self.columns or self.metric.get_columns(value_names)

    def get_notes(self, values: Mapping[str, Floats]) -> list[str]:
        notes = self.metric.get_notes(self._restore_names(values))
        return [f"{self.name}: {note}" for note in notes]
