"""The per-example numbers from which a report is computed."""

from dataclasses import dataclass

import numpy as np

from sumbench.utils.arrays import Floats


@dataclass(frozen=True)
class Measures:
    """Indexed as `measures["words"][example, row]`. NaN marks an unknown value."""

    columns: list[str]
    values: Floats  # [example, row, column]

    def __contains__(self, column: str) -> bool:
        return column in self.columns

    def get(self, column: str) -> Floats:
        """Return the column, or all NaN if the run does not have it."""
        return self[column] if column in self else np.full(self.values.shape[:2], np.nan)

    def __getitem__(self, column: str) -> Floats:
        return self.values[:, :, self.columns.index(column)]
