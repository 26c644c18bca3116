"""Lets a retry reuse the successful outputs of the extractive methods in a finished run."""

from collections.abc import Mapping, Sequence

from sumbench.datasets.example import Example
from sumbench.pipeline.run_config import RunConfig
from sumbench.settings import Budget
from sumbench.storage.reader import StoredRun
from sumbench.systems.system import Output, System
from sumbench.utils.execution import Execution


class _PreviousOutputs(System):
    """The outputs of one extractive method in a finished run, some of which may have failed."""

    execution = Execution.STORED

    def __init__(self, run: StoredRun, rows: slice, indices_by_id: Mapping[str, int]) -> None:
        self._run, self._rows, self._indices_by_id = run, rows, indices_by_id

    def generate(
        self, examples: Sequence[Example], budgets: Sequence[Budget], timeout: float | None = None
    ) -> list[list[Output]]:
        """An example that is not in `indices_by_id` gets no outputs, so the method runs on it."""
        indices = [self._indices_by_id[e.id] for e in examples if e.id in self._indices_by_id]
        outputs = {item.id: item.outputs[self._rows] for item in self._run.read_outputs(indices)}
        return [outputs.get(example.id, []) for example in examples]


def reuse_method_outputs(config: RunConfig, previous: StoredRun) -> dict[int, System]:
    """A matched method cannot reuse its output where the target failed, as the length changes."""
    all_indices = {example.id: index for index, example in enumerate(previous.read_examples())}
    matched_indices = all_indices
    if config.match_target_index is not None:
        target_rows = config.row_slices[config.match_target_index]
        has_failed = previous.read_measures()["failed"][:, target_rows].any(axis=1)
        matched_indices = {name: i for name, i in all_indices.items() if not has_failed[i]}
    return {
        index: _PreviousOutputs(
            previous, rows, matched_indices if config.is_matched(system) else all_indices
        )
        for index, (system, rows) in enumerate(zip(config.systems, config.row_slices, strict=True))
        if system.is_extractive
    }
