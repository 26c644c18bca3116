"""What to render: the results of each data set, with the user's columns and sort order."""

from collections.abc import Sequence
from dataclasses import dataclass

from sumbench.reports.model import DatasetResults, ResultTable
from sumbench.reports.tables.columns import (
    TableColumn,
    find_column,
    list_columns,
    list_default_columns,
    require_column,
)

# The values of `--sort` that are not columns.
SORT_BY_NAME = ("system", "name")
SORT_BY_RANK = ("rank", "mean-rank", "mean_rank")


def validate_column_names(
    column_names: Sequence[str], sort: str | None, available: Sequence[TableColumn]
) -> None:
    for name in column_names:
        require_column(name, available, "--columns")
    if sort is not None and sort not in (*SORT_BY_NAME, *SORT_BY_RANK):
        require_column(sort, available, "--sort")


@dataclass(frozen=True)
class View:
    datasets: Sequence[DatasetResults]
    column_names: Sequence[str] = ()  # empty for the default columns
    sort: str | None = None
    show_published: bool = False

    @property
    def has_multiple_datasets(self) -> bool:
        return len(self.datasets) > 1

    def validate(self) -> None:
        tables = [table for results in self.datasets for table in results.tables]
        available = [column for table in tables for column in list_columns(table)]
        validate_column_names(self.column_names, self.sort, available)

    def select_columns(self, table: ResultTable, with_details: bool = False) -> list[TableColumn]:
        if not self.column_names:
            return list_default_columns(table, with_details)
        available = list_columns(table)
        return [column for name in self.column_names if (column := find_column(name, available))]

    def shows_tests(self, column: TableColumn) -> bool:
        """A descriptive score, with no better direction, is tested only if `--columns` names it."""
        return column.better != "neither" or bool(self.column_names)

    def get_dataset_label(self, results: DatasetResults) -> str:
        """Return the data set's name, with its checksum if another has the same name."""
        if sum(other.data_name == results.data_name for other in self.datasets) > 1:
            return f"{results.data_name}@{results.data_checksum[:6]}"
        return results.data_name

    def prefix_dataset(self, results: DatasetResults, text: str) -> str:
        return f"{self.get_dataset_label(results)}: {text}" if self.has_multiple_datasets else text
