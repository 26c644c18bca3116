"""Assembles a corpus from the records of sources and references."""

import operator
from collections import deque
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple
lazy import random

from sumbench.datasets.checksum import compute_checksum
from sumbench.datasets.corpus import Corpus, DataId, LoadedCorpus
from sumbench.datasets.example import clean_reference, is_absent, split_articles
from sumbench.errors import SumbenchError
from sumbench.io.join import Join, join_records, validate_id_flag
from sumbench.io.keys import ROW_NUMBER, get_prefix, list_keys
from sumbench.io.loader import load_records
from sumbench.io.options import Reading
from sumbench.io.records import Records
from sumbench.io.spool import LazySequence, map_items, select_items
from sumbench.io.streams import replace_surrogates, strip_compression_suffix
from sumbench.io.table import DIRECTORY, LINES, TEXT, MarkdownText
from sumbench.settings import is_path
lazy from sumbench.io.alignment import validate_alignment
lazy from sumbench.text.cleaning.markdown import extract_markdown_prose


class Subset(NamedTuple):
    """Which rows become examples: the first `limit`, a random `sample`, or all."""

    limit: int | None = None
    sample: int | None = None
    seed: int = 0

    def select_indices(self, row_count: int) -> Sequence[int]:
        if self.sample is None or self.sample >= row_count:
            return range(row_count)[: self.limit]
        return sorted(random.Random(self.seed).sample(range(row_count), self.sample))


_ALL_ROWS = Subset()


def list_row_numbers(row_count: int) -> list[str]:
    return list(map(str, range(1, row_count + 1)))


def list_labels(noun: str, count: int) -> list[str]:
    """Return names for inputs in memory."""
    return [noun] if count == 1 else [f"{noun} {number}" for number in range(1, count + 1)]


def load_references(ref: Sequence[Any], reading: Reading, ids: Collection[str]) -> list[Records]:
    files = [
        load_records(data, reading, "reference", label, ids)
        for data, label in zip(ref, list_labels("references", len(ref)), strict=True)
    ]
    if files and all(is_absent(text) for file in files for row in file.texts for text in row):
        raise SumbenchError(
            f"{files[0].name}: every reference is empty: check the file and --reference-field."
        )
    return files


def merge_references(files: Sequence[Records], rows: Sequence[Sequence[int]]) -> list[list[str]]:
    """Return each example's references. `rows[k][i]` is the row of example `i` in `files[k]`."""
    merged, *others = (select_items(f.texts, r) for f, r in zip(files, rows, strict=True))
    for column in others:
        merged = list(map(operator.add, merged, column, strict=True))
    if not any(map(is_absent, chain.from_iterable(merged))):
        return list(merged)
    return [[text for text in texts if not is_absent(text)] for texts in merged]


def select_common_rows(joins: Sequence[Join], count: int) -> tuple[Sequence[int], list[Any]]:
    """Return the examples that every input has, and each input's rows for them."""
    kept: Sequence[int] = range(count)
    for join in joins:
        if not isinstance(join.indices, range) and None in join.indices:
            kept = [index for index in kept if join.indices[index] is not None]
    if not kept:
        raise SumbenchError("no id is common to all inputs: check that they are of one data set.")
    return kept, [select_items(join.indices, kept) for join in joins]


def _select_records(records: Records, indices: Sequence[int]) -> Records:
    """Return the rows at `indices`, with their row numbers as ids if they have none."""
    ids = records.ids or list_row_numbers(len(records))
    return replace(
        records,
        texts=select_items(records.texts, indices),
        fields=select_items(records.fields, indices),
        ids=select_items(ids, indices),
        id_name=records.id_name if records.ids else ROW_NUMBER,
        references=records.references and select_items(records.references, indices),
        titles=select_items(records.titles or [""] * len(records), indices),
    )


def _iter_checksum_rows(records: Records, has_reference_files: bool) -> Iterator[Sequence[str]]:
    """References from their own files come after all sources. Stored runs depend on this order."""
    assert records.ids and records.titles and records.references
    columns = records.ids, records.titles, records.texts, records.references
    for example_id, title, articles, references in zip(*columns, strict=True):
        texts = [article.strip() for article in articles]
        if not has_reference_files:
            yield example_id, title, *texts, "", *(references or [""])
        elif any(texts):
            yield example_id, title, *texts, ""
    if has_reference_files:
        yield from (references or [""] for references in records.references)


def _split_sources(texts: list[str]) -> list[str]:
    sources = [extract_markdown_prose(x) if isinstance(x, MarkdownText) else x for x in texts]
    texts[:] = [article for source in sources for article in split_articles(source)]
    return texts  # changed in place, which frees the original strings


def assemble_corpus(
    name: str, records: Records, subset: Subset, has_reference_files: bool = False
) -> LoadedCorpus:
    """Split the sources at Multi-News's separators, in place, and drop blank references."""
    references = [
        [text for text in map(clean_reference, texts) if not is_absent(text)]
        for texts in records.references or [[]] * len(records)
    ]
    records = _select_records(replace(records, references=references), range(len(records)))
    superset = replace(records, texts=map_items(lambda texts: [get_prefix(texts)], records.texts))
    selected = _select_records(records, indices := subset.select_indices(len(records)))
    if len(indices) < len(records):
        deque(records.texts, maxlen=0)  # spooled sources are validated when they are read
    assert selected.ids and selected.titles and selected.references
    corpus = Corpus(
        DataId(name, compute_checksum(_iter_checksum_rows(selected, has_reference_files))),
        selected.ids,
        selected.references,
        selected.titles,
        selected.fields,
        map_items(_split_sources, selected.texts),
        records.is_split,
    )
    return LoadedCorpus(corpus, superset=superset, superset_indices=indices)


def _derive_name(data: Any) -> str:
    if not is_path(data):
        return "data"
    path = Path(data)
    name = path.resolve().name if path.is_dir() else strip_compression_suffix(path).stem
    return str(replace_surrogates(name))


def _validate_distinct(
    data: Any, ref: Any, sources: Records, file: Records, reading: Reading
) -> None:
    """One table may contain both roles. In one directory, flags must tell the files apart."""
    if not (data is ref or (is_path(data) and is_path(ref) and Path(data).samefile(ref))):
        return
    has_flags = reading.source_field or reading.reference_field
    if sources.field_name == file.field_name or (sources.format == DIRECTORY and not has_flags):
        fix = ", or select each one's field or file with --source-field and --reference-field"
        raise SumbenchError(
            f"{sources.name}: the sources and the references are the same files: pass another "
            f"--ref{'' if sources.field_name == TEXT else fix}."
        )


def _validate_reference_order(name: str, sources: Records, references: Sequence[list[str]]) -> None:
    try:
        validate_alignment(name, LazySequence(" ".join, references), sources.texts)
    except SumbenchError:
        raise SumbenchError(
            f"{name}: its references match other rows of {sources.name} better than their own, so "
            "they are shifted or shuffled: look for a missing or extra line, or give both inputs "
            "the same ids and join on them with --id-field."
        ) from None


def load_files(
    data: Any,
    ref: Sequence[Any] = (),
    reading: Reading = Reading(),
    subset: Subset = _ALL_ROWS,
    common_ids: bool = False,
    used_fields: Collection[str] = (),
    is_built_in: bool = False,
) -> LoadedCorpus:
    """Read and validate all of `data` and `ref`. Built-in data is read without the field flags."""
    for path in (Path(item) for item in (data, *ref) if is_path(item)):
        if str(path) == "-" or path.is_fifo() or path.is_char_device():
            raise SumbenchError(f"{path}: a run reopens its data, so save the pipe to a file.")
    source_reading = Reading() if is_built_in else reading
    sources = load_records(data, source_reading, "source", "data", (), not ref, used_fields)
    files = load_references(ref, reading, set(sources.ids or ()) if ref else ())
    for item, file in zip(ref, files, strict=True):
        _validate_distinct(data, item, sources, file, reading)
    # If the data has its own key, --id-field may name that of an output file.
    is_lines = sources.format.startswith(LINES)
    if (files or not is_lines) and not any(key.is_named for key in list_keys(sources, reading)):
        validate_id_flag([sources, *files], reading)

    rows, joins = join_records(sources, files, reading, common_ids=common_ids)
    if not files and not is_lines:
        rows = range(len(sources))  # in a table, a blank row is an example
    if not rows:
        raise SumbenchError(f"{sources.name} has no rows: check the path and the file's content.")
    report = [sources.format_report(len(rows))]
    report += [f.format_report(len(rows), j.description) for f, j in zip(files, joins, strict=True)]
    kept, file_rows = select_common_rows(joins, len(rows))
    if len(kept) < len(rows):
        report.append(f"--common-ids kept {len(kept):,} of {len(rows):,} sources")
    sources = _select_records(sources, kept)
    if files:
        references = merge_references(files, file_rows)
        is_flagged = any(records.is_id_flagged for records in (sources, *files))
        sources = replace(sources, references=references, is_id_flagged=is_flagged)
    for file, indices in zip(files, file_rows, strict=True):
        _validate_reference_order(file.name, sources, select_items(file.texts, indices))
    loaded = assemble_corpus(_derive_name(data), sources, subset, bool(files))
    return replace(loaded, report=tuple(report))
