"""Systems whose outputs already exist."""

from collections.abc import Mapping, Sequence

from sumbench.datasets import JoinedOutput
from sumbench.datasets.example import Example
from sumbench.settings import Budget
from sumbench.systems.system import Output, System
from sumbench.utils.execution import Execution
from sumbench.utils.fingerprints import compute_fingerprint


class PrecomputedSystem(System):
    """`generate` looks its outputs up by example id, and ignores the budgets."""

    execution = Execution.STORED

    def __init__(self, name: str, fingerprint: str, joined: JoinedOutput) -> None:
        self.name, self.fingerprint = name, fingerprint
        # The same texts score differently under another join. Empty for a join by position.
        self.join_checksum = ""
        row_indices = list(joined.row_indices)
        if joined.errors or row_indices != list(range(len(row_indices))):
            self.join_checksum = compute_fingerprint(row_indices, sorted(joined.errors.items()))


class ExternalSummaries(PrecomputedSystem):
    """Summaries from a file or from memory."""

    def __init__(self, name: str, example_ids: Sequence[str], joined: JoinedOutput) -> None:
        super().__init__(name, joined.checksum[:12], joined)
        self._texts = dict(zip(example_ids, joined.texts, strict=True))
        self._errors: Mapping[str, str] = {
            example_ids[index]: message for index, message in joined.errors.items()
        }

    def generate(
        self, examples: Sequence[Example], budgets: Sequence[Budget], timeout: float | None = None
    ) -> list[list[Output]]:
        return [
            [Output([], error=self._errors[example.id])]
            if example.id in self._errors
            else [Output.from_text(self._texts[example.id])]
            for example in examples
        ]
