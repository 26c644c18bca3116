"""An immutable data set, its identity, and the report of how it was loaded."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from sumbench.datasets.checksum import compute_checksum, compute_row_checksum
from sumbench.datasets.example import Example
from sumbench.io.spool import select_items
from sumbench.settings import Budget
lazy from sumbench.io.records import Records
lazy from sumbench.text.tokenization.words import count_words


class DataId(NamedTuple):
    """A data set's name, and the checksum of its texts in whatever format they were saved."""

    name: str  # multi-news/cleaned/val, sample, a file's stem or a label
    sha256: str

    def __str__(self) -> str:
        return f"{self.name}@{self.sha256[:12]}"

    @classmethod
    def parse(cls, text: str) -> DataId:
        """Parse the form of a signature, in which the checksum is abbreviated."""
        name, separator, sha256 = text.rpartition("@")
        return cls(name, sha256) if separator else cls(text, "")


@dataclass(frozen=True)
class Corpus:
    """Parallel columns with one item for each example."""

    data_id: DataId
    ids: Sequence[str]
    references: Sequence[list[str]]
    titles: Sequence[str]
    fields: Sequence[Mapping[str, Any]]
    sources: Sequence[list[str]] | None = None  # the articles; on disk if the data is large
    is_split: bool = False  # the sources came as sentences, and have one on each line
    language: str | None = None  # of a named data set

    @classmethod
    def from_examples(
        cls, data_id: DataId, examples: Iterable[Example], has_sources: bool = False
    ) -> Corpus:
        rows = list(examples)
        return cls(
            data_id,
            [row.id for row in rows],
            [row.references for row in rows],
            [row.title for row in rows],
            [row.fields for row in rows],
            [row.articles for row in rows] if has_sources else None,
        )

    @property
    def name(self) -> str:
        return self.data_id.name

    @property
    def checksum(self) -> str:
        return self.data_id.sha256

    @property
    def has_sources(self) -> bool:
        return self.sources is not None

    @property
    def has_references(self) -> bool:
        """Whether at least one example has a reference."""
        return any(self.references)

    def __len__(self) -> int:
        return len(self.ids)

    def __iter__(self) -> Iterator[Example]:
        sources = ([] for _ in self.ids) if self.sources is None else self.sources
        columns = self.ids, sources, self.references, self.titles, self.fields
        return map(Example, *columns, strict=True)

    def __getitem__(self, index: int) -> Example:
        articles = [] if self.sources is None else self.sources[index]
        references, title = self.references[index], self.titles[index]
        return Example(self.ids[index], articles, references, title, self.fields[index])

    def select(self, indices: Sequence[int]) -> Corpus:
        """Return a subset, whose checksum covers this corpus and the selected ids."""
        ids = select_items(self.ids, indices)
        return replace(
            self,
            data_id=DataId(self.name, compute_row_checksum(self.checksum, *ids)),
            ids=ids,
            references=select_items(self.references, indices),
            titles=select_items(self.titles, indices),
            fields=select_items(self.fields, indices),
            sources=None if self.sources is None else select_items(self.sources, indices),
        )

    def with_sources(self, other: Corpus, indices: Sequence[int]) -> Corpus:
        """Give example `i` the source, title and fields of `other[indices[i]]`."""
        fields = zip(self.fields, select_items(other.fields, indices), strict=True)
        return replace(
            self,
            titles=select_items(other.titles, indices),
            fields=[{**stored, **loaded} for stored, loaded in fields],
            sources=None if other.sources is None else select_items(other.sources, indices),
            is_split=other.is_split,
        )

    def without_sources(self) -> Corpus:
        """Return the references alone, with the checksum that they have as a `--ref` file."""
        checksum = compute_checksum(("", *texts) for texts in self.references)
        data_id = DataId(f"{self.name}/references", compute_row_checksum(checksum))
        return replace(self, data_id=data_id, sources=None)


@dataclass(frozen=True)
class LoadedCorpus:
    """A corpus, and what is known from loading it."""

    corpus: Corpus
    report: tuple[str, ...] = ()  # one line for each file: its format, fields and join
    origin: dict[str, Any] = field(default_factory=dict)  # for `reload_corpus`; empty if in memory
    budget: Budget | None = None  # of a named data set
    # All rows of the data, whatever the limit, with only a prefix of each source: for joins.
    superset: Records | None = None
    superset_indices: Sequence[int] = ()  # the row of each example

    def compute_default_budget(self) -> Budget | None:
        """Return the data set's budget, else the mean reference length to the nearest ten words."""
        references = (self.superset and self.superset.references) or self.corpus.references
        if self.budget or not any(references):
            return self.budget
        means = [float(count_words(texts).mean()) for texts in references if texts]
        return Budget("words", max(10, 10 * int(sum(means) / len(means) / 10 + 0.5)))
