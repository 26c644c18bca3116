"""The definition of a named data set. The module `catalog/some_name.py` defines `some_name`."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from sumbench.datasets.example import Example
from sumbench.errors import SumbenchError, build_unknown_name_error
from sumbench.settings import Budget

HUB = "https://huggingface.co"

Row = Mapping[str, Any]


@dataclass(frozen=True)
class RemoteFile:
    """A file's URL, and the properties that a download is verified against."""

    name: str
    url: str
    bytes: int | None = None
    sha256: str | None = None
    rows: int | None = None
    separator: str | None = None  # a text that most of its lines contain


class Split(NamedTuple):
    """A split's files, and its number of examples."""

    files: Sequence[RemoteFile]
    rows: int | None = None
    failure_note: str = ""  # shown when a download fails


class Repository(NamedTuple):
    """A directory of files at a fixed commit."""

    url: str

    @classmethod
    def on_hub(cls, name: str, commit: str, directory: str) -> Repository:
        return cls(f"{HUB}/datasets/{name}/resolve/{commit}/{directory}")

    def file(
        self, name: str, rows: int | None, bytes: int | None = None, sha256: str | None = None
    ) -> RemoteFile:
        return RemoteFile(name, f"{self.url}/{name}", bytes, sha256, rows)

    def split(
        self, name: str, rows: int, bytes: int | None = None, sha256: str | None = None
    ) -> Split:
        """A split that is one file."""
        return Split([self.file(name, rows, bytes, sha256)], rows)

    def shards(self, prefix: str, count: int, rows: int) -> Split:
        """A split in several Parquet files, named as the hub names them."""
        names = [f"{prefix}-{index:05}-of-{count:05}.parquet" for index in range(count)]
        return Split([self.file(name, None) for name in names], rows)


class PublishedRow(NamedTuple):
    """A system's scores in a paper, x 100, under the names of our columns."""

    system: str
    paper: str
    read: str  # how much of each source the system was given
    scores: Mapping[str, float]


class Published(NamedTuple):
    """Scores from papers, on one whole split."""

    rows: Sequence[PublishedRow]
    split: str = "test"
    caveat: str = (
        "each under its own ROUGE protocol: for orientation, not for ranking against the rows above"
    )


def build_published_row(
    system: str,
    paper: str,
    rouge1: float,
    rouge2: float,
    read: str = "not recorded",
    **others: float,
) -> PublishedRow:
    return PublishedRow(system, paper, read, {"rouge1": rouge1, "rouge2": rouge2, **others})


@dataclass(frozen=True, kw_only=True)
class Dataset:
    """A data set that users name, as in `--data xsum`."""

    name: str
    title: str  # as papers write it
    description: str
    terms: str
    splits: Mapping[str, Split] = field(default_factory=dict)  # the first is the default
    # The splits of each release, if there are several. The first is the default.
    releases: Mapping[str, Mapping[str, Split]] = field(default_factory=dict)
    bundled: Path | None = None  # instead of splits, a file that ships with sumbench
    # An example with an empty id gets its row number. Without this function, a
    # split's first file is read as a user's `--data` is, and the others as `--ref`.
    convert_row: Callable[[Row], Example] | None = None
    language: str = "en"
    budget: Budget | None = None  # the default; else the mean reference length
    published: Published | None = None
    note: str | None = None  # shown under every table
    reserved: bool = False  # the name means this data set even beside a path of that name

    def choose_release(self, release: str | None) -> str | None:
        """Return the requested or default release, or None for a data set that has no releases."""
        if not self.releases:
            return None
        if release is not None and release not in self.releases:
            raise build_unknown_name_error("--release", release, self.releases)
        return release or next(iter(self.releases))

    def get_splits(self, release: str | None) -> Mapping[str, Split]:
        return self.releases[release] if release else self.splits

    def choose_split(self, split: str | None, release: str | None = None) -> str:
        """Return the name of the requested or default split."""
        splits = self.get_splits(release)
        if split is None:
            return next(iter(splits))
        name = split.lower().replace("_", "-")
        name = "val" if name == "validation" else name
        if name not in splits:
            raise SumbenchError(
                f"{self.name}: {build_unknown_name_error('--split', split, splits)}"
            )
        return name


def get_text(row: Row, name: str) -> str:
    """Return a text field of a row. A null is an empty text."""
    value = row[name]
    if value is not None and not isinstance(value, str):
        raise TypeError(f"'{name}' is not a text")
    return value or ""
