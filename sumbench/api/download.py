"""`sumbench download`."""

from pathlib import Path

from sumbench.datasets.downloads.cache import obtain_split
from sumbench.datasets.registry import DEFAULT_DATASET, find_dataset, require_dataset
from sumbench.errors import SumbenchError
from sumbench.settings import PathLike
from sumbench.utils.argument_types import validate_argument_types


@validate_argument_types
def download(
    split: str | None = None,
    release: str | None = None,
    origin: PathLike | None = None,
    progress: bool = False,
    *,
    data: str = DEFAULT_DATASET,
) -> list[Path]:
    """Download and verify a named data set's split (or `all`), and return the files' paths.

    `origin` is a directory or a base URL that holds the files under their own names.
    """
    if split and find_dataset(split):
        raise SumbenchError(f"'{split}' is a data set, not a split: give it as data.")
    dataset = require_dataset(data)
    if dataset.bundled:
        return [dataset.bundled]
    release = dataset.choose_release(release)
    if split and split.lower() == "all":
        splits = list(dataset.get_splits(release))
    else:
        splits = [dataset.choose_split(split, release)]
    source = str(origin) if origin else None
    return [
        path for name in splits for path in obtain_split(dataset, release, name, source, progress)
    ]
