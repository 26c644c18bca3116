"""Loads what `--data` means: a named data set, a user's files, or data in memory."""

import re
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from sumbench.datasets.assembly import Subset, assemble_corpus, list_row_numbers, load_files
from sumbench.datasets.corpus import DataId, LoadedCorpus
from sumbench.datasets.dataset import Dataset, Row
from sumbench.datasets.example import Example
from sumbench.datasets.registry import find_corpus_dataset, find_dataset, list_datasets
from sumbench.errors import SumbenchError, build_unknown_name_error, format_exception
from sumbench.io.keys import ROW_NUMBER
from sumbench.io.loader import read_path
from sumbench.io.options import Reading
from sumbench.io.records import Records, validate_unique_ids
from sumbench.io.spool import LazySequence, load_value
from sumbench.io.table import RowStream, build_table
from sumbench.settings import is_path, validate_count
lazy from sumbench.datasets.downloads.cache import obtain_split


def split_data_label(data: Any) -> tuple[str | None, Any]:
    """Split `NAME=PATH`. An existing path has no label, even if it contains `=`."""
    match = isinstance(data, str) and re.fullmatch(r"(?s)(\w[\w .+-]*)=(.+)", data)
    return (match[1], match[2]) if match and not Path(data).exists() else (None, data)


def find_named_dataset(
    data: Any, ref: Sequence[Any] = (), split: str | None = None
) -> Dataset | None:
    """Return the data set that `data` names, or None for a user's data.

    If a path has a data set's name, then `ref` selects the path, and `split` the data set.
    """
    _, data = split_data_label(data)
    if not isinstance(data, str) or (dataset := find_dataset(data)) is None:
        return None
    if split or (dataset.reserved and data == dataset.name) or not Path(data).exists():
        return dataset
    if ref or not dataset.splits:
        return None
    raise SumbenchError(
        f"'{data}' is both a data set and a path here: write ./{data} for the path, or add "
        f"--split {dataset.choose_split(None)} for the data set."
    )


def _iter_examples(
    paths: Sequence[Path], convert_row: Callable[[Row], Example]
) -> Iterator[tuple[str, dict[str, Any]]]:
    for stream in map(read_path, paths):
        for location, row in stream.rows:
            try:
                yield stream.format_location(location), convert_row(row)._asdict()
            except (LookupError, TypeError, AttributeError) as error:
                raise SumbenchError(
                    f"{stream.format_location(location)}: the row is not in its publisher's layout "
                    f"({format_exception(error)}): delete the file and download it again, or pass "
                    "its path as --data."
                ) from None


def _load_split(dataset: Dataset, paths: Sequence[Path], subset: Subset) -> LoadedCorpus:
    if dataset.convert_row is None:
        return replace(load_files(paths[0], paths[1:], subset=subset), report=())
    table = build_table(RowStream(dataset.name, "", _iter_examples(paths, dataset.convert_row)))

    def read_column(name: str) -> Sequence[Any]:
        column = LazySequence(lambda row: load_value(row[name]), table.rows)
        return column if table.is_spooled and name == "articles" else list(column)

    row_numbers = list_row_numbers(len(table.rows))
    ids = [key or number for key, number in zip(read_column("id"), row_numbers, strict=True)]
    validate_unique_ids(table, ids, "delete the file and download it again")
    records = Records(
        dataset.name,
        read_column("articles"),
        read_column("fields"),
        ids,
        ROW_NUMBER if ids == row_numbers else "id",
        references=read_column("references"),
        titles=read_column("title"),
    )
    return assemble_corpus(dataset.name, records, subset)


def _rename(loaded: LoadedCorpus, name: str, **changes: Any) -> LoadedCorpus:
    corpus = replace(loaded.corpus, data_id=DataId(name, loaded.corpus.checksum), **changes)
    return replace(loaded, corpus=corpus)


def load_corpus(
    data: Any,
    *,
    ref: Sequence[Any] = (),
    split: str | None = None,
    release: str | None = None,
    limit: int | None = None,
    sample: int | None = None,
    seed: int = 0,
    common_ids: bool = False,
    used_fields: Collection[str] = (),
    reading: Reading = Reading(),
    progress: bool = False,
    download: bool = True,
) -> LoadedCorpus:
    """`data` is a name, a path, `NAME=PATH` or data in memory.

    `seed` determines the sample. `used_fields` are read by a prompt or a metric, so that they are
    not mistaken for references.
    """
    validate_count("--limit", limit)
    validate_count("--sample", sample)
    if limit and sample:
        raise SumbenchError("--limit and --sample both select the examples: pass only one.")
    subset = Subset(limit and int(limit), sample and int(sample), int(seed))
    label, data = split_data_label(data)
    dataset = find_named_dataset(data, ref, split)
    if split and not (dataset and dataset.splits):
        description = data if is_path(data) else "data in memory"
        raise SumbenchError(
            f"--split is for named data sets with splits: drop it to read {description}."
        )

    if release and not (dataset and dataset.releases):
        raise SumbenchError(f"--release is '{release}', but this data has no releases: drop it.")

    if dataset is None:
        if (
            isinstance(data, str)
            and data.replace("-", "_").isidentifier()
            and not Path(data).exists()
        ):
            error = build_unknown_name_error("data set", data, [d.name for d in list_datasets()])
            raise SumbenchError(f"{data}: no such file or directory, and {error}")
        loaded = load_files(data, ref, reading, subset, common_ids, used_fields)
        name = label or loaded.corpus.name
        # A user's sample.jsonl must not be mistaken for the built-in sample.
        loaded = _rename(loaded, f"./{name}" if find_corpus_dataset(name) else name)
    else:
        if dataset.bundled:
            loaded = load_files(dataset.bundled, ref, reading, subset, common_ids, is_built_in=True)
            loaded, name = replace(loaded, report=loaded.report[1:]), dataset.name
        elif ref:
            raise SumbenchError(
                f"{dataset.title} has its own references: drop --ref, or pass other --data."
            )
        else:
            release = dataset.choose_release(release)
            split = dataset.choose_split(split, release)
            paths = obtain_split(dataset, release, split, progress=progress, download=download)
            loaded = _load_split(dataset, paths, subset)
            name = "/".join(filter(None, [dataset.name, release, split]))
        loaded = _rename(loaded, label or name, language=dataset.language)
        loaded = replace(loaded, budget=dataset.budget)

    if not all(map(is_path, [data, *ref])):
        return loaded
    location = dataset.name if dataset else str(Path(data).absolute())
    origin = {
        "data": f"{label}={location}" if label else location,
        "ref": [str(Path(path).absolute()) for path in ref],
        "split": split,
        "release": release,
        "limit": subset.limit,
        "sample": subset.sample,
        "seed": subset.seed if sample else 0,
        "common_ids": bool(common_ids and ref),
        "used_fields": sorted(used_fields),
        "reading": asdict(reading.resolve_paths()),
    }
    return replace(loaded, origin=origin)


def reload_corpus(origin: Mapping[str, Any], download: bool) -> LoadedCorpus:
    """Load the data that `LoadedCorpus.origin` describes. The caller compares the checksums."""
    if not origin:
        raise SumbenchError("the data was in memory, so it cannot be read again: pass --data.")
    try:
        arguments = {**origin, "reading": Reading(**origin.get("reading", {}))}
        dataset = find_dataset(split_data_label(str(origin.get("data")))[1])
        if not (dataset and dataset.releases):
            arguments["release"] = None  # earlier versions stored the flag, and ignored it
        return load_corpus(**arguments, download=download)
    except TypeError as error:
        raise SumbenchError(
            f"the stored origin of the data is corrupt ({format_exception(error)}): pass --data."
        ) from None
