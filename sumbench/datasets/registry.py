"""Finds the named data sets."""

from sumbench.datasets.dataset import Dataset
from sumbench.errors import build_unknown_name_error
from sumbench.utils.discovery import find_built_in, list_built_ins

DEFAULT_DATASET = "multi-news"
_PACKAGE = "sumbench.datasets.catalog"


def list_datasets() -> list[Dataset]:
    """Return the named data sets, in alphabetical order."""
    return [item for item in list_built_ins(_PACKAGE).values() if isinstance(item, Dataset)]


def find_dataset(name: str) -> Dataset | None:
    """Return the data set with this name, in any letter case, or None."""
    dataset = find_built_in(_PACKAGE, name)
    return dataset if isinstance(dataset, Dataset) else None


def require_dataset(name: str) -> Dataset:
    if (dataset := find_dataset(name)) is None:
        raise build_unknown_name_error(
            "data set", name, [dataset.name for dataset in list_datasets()]
        )
    return dataset


def find_corpus_dataset(corpus_name: str) -> Dataset | None:
    """Return the data set of a corpus such as `xsum/test` or `sample`; None for a user's data."""
    name, _, split = corpus_name.partition("/")
    dataset = find_dataset(name)
    if dataset is None or dataset.name != name:
        return None
    return dataset if split or dataset.bundled else None  # xsum.jsonl is named `xsum`
