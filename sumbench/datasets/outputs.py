"""Joins existing summaries, from files or from saved runs, to the examples of a corpus."""

import operator
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import repeat
from typing import Any, NamedTuple

from sumbench.datasets.assembly import (
    list_row_numbers,
    load_references,
    merge_references,
    select_common_rows,
)
from sumbench.datasets.checksum import compute_checksum, compute_row_checksum
from sumbench.datasets.corpus import Corpus, DataId, LoadedCorpus
from sumbench.errors import SumbenchError
from sumbench.io.alignment import validate_alignment
from sumbench.io.join import BY_POSITION, Join, join_records, validate_id_flag
from sumbench.io.keys import ROW_NUMBER
from sumbench.io.loader import load_records
from sumbench.io.options import Reading
from sumbench.io.records import Records
from sumbench.io.spool import LazySequence, select_items
from sumbench.text.extraction import apply_extract_pattern, extract_summary, validate_outputs


class SavedIds(NamedTuple):
    """A run directory, as a join sees it."""

    name: str
    ids: Sequence[str]


class JoinedOutput(NamedTuple):
    """One system's summaries, in the order of a corpus."""

    row_indices: Sequence[int]  # for each example, its row in the file or the run
    texts: list[str]  # raw, but after --extract; empty for a saved run
    errors: dict[int, str]  # failed requests, by example index
    checksum: str  # of the whole file


def _compute_file_checksum(records: Records) -> str:
    """Trailing blank rows do not count."""
    count = len(records)
    while count and records.ids is None and not any(map(str.strip, records.texts[count - 1])):
        count -= 1
    keys = map(list, zip(records.ids, strict=True)) if records.ids else repeat([""])
    return compute_checksum(map(operator.add, keys, records.texts[:count], strict=False))


def _load_output(data: Any, reading: Reading, label: str) -> Records:
    if not isinstance(data, SavedIds):
        return load_records(data, reading, "summary", label)
    if len(set(data.ids)) < len(data.ids):
        raise SumbenchError(f"{data.name} repeats an id: restore it, or run it again.")
    return Records(
        data.name, [[""]] * len(data.ids), [{}] * len(data.ids), data.ids, role="summary"
    )


def _get_left_input(loaded: LoadedCorpus, has_saved_run: bool) -> tuple[Records, Sequence[int]]:
    """Return all rows of the data, and the indices of those that are examples."""
    corpus = loaded.corpus
    if loaded.superset and len(loaded.superset_indices) == len(corpus):
        return replace(loaded.superset, name=corpus.name), loaded.superset_indices
    is_numbered = not has_saved_run and corpus.ids == list_row_numbers(len(corpus))
    records = Records(
        corpus.name,
        corpus.sources or [[]] * len(corpus),
        corpus.fields,
        corpus.ids,
        ROW_NUMBER if is_numbered else "id",
        references=corpus.references,
        titles=corpus.titles,
    )
    return records, range(len(corpus))


def _build_reference_corpus(
    file: Records, count: int, others: Sequence[Records], joins: Sequence[Join]
) -> Corpus:
    """If the references have no ids, those of a system are more useful than row numbers."""
    ids = file.ids
    for records, join in zip(others, joins, strict=True):
        if ids is None and records.ids and None not in join.indices:
            ids = [records.ids[index or 0] for index in join.indices]
    ids = ids or list_row_numbers(count)
    return Corpus(DataId("references", ""), ids, [[]] * count, [""] * count, file.fields[:count])


def _align_output(
    records: Records, join: Join, rows: Sequence[int], corpus: Corpus, pattern: str | None
) -> JoinedOutput:
    texts = [row[0] for row in select_items(records.texts, rows)]
    sources = LazySequence(" ".join, corpus.sources) if corpus.sources else None
    validate_outputs(records.name, texts, sources, pattern)
    checksum = _compute_file_checksum(records)
    if pattern:
        texts = [apply_extract_pattern(text, pattern) for text in texts]
        checksum = compute_row_checksum(checksum, pattern)
    try:
        targets = (
            corpus.references if corpus.has_references else corpus.sources or corpus.references
        )
        validate_alignment(records.name, LazySequence(extract_summary, texts), targets)
    except SumbenchError as error:
        if join.description == BY_POSITION:
            raise
        raise SumbenchError(
            f"{error} They were joined {join.description}; --id-field none joins by position."
        ) from None
    failures = records.errors
    errors = {i: failures[row] for i, row in enumerate(rows if failures else ()) if row in failures}
    return JoinedOutput(rows, texts, errors, checksum)


def join_outputs(
    loaded: LoadedCorpus | None,
    outputs: Mapping[str, Any],
    *,
    ref: Sequence[Any] = (),
    reading: Reading = Reading(),
    common_ids: bool = False,
) -> tuple[LoadedCorpus, dict[str, JoinedOutput]]:
    """Return the examples to score, and each output in their order.

    An output is a path, data in memory or `SavedIds`. `ref` replaces the corpus's references.
    """
    if loaded is None and not ref:
        raise SumbenchError("these summaries have no references: pass --ref FILE, or --data.")
    systems = [
        _load_output(data, reading, "outputs" if len(outputs) == 1 else name)
        for name, data in outputs.items()
    ]
    is_saved = [isinstance(data, SavedIds) for data in outputs.values()]
    ids = set(loaded.corpus.ids if loaded else ()).union(*(s.ids or () for s in systems))
    files = load_references(ref, reading, ids)
    inputs = [*files, *systems]
    if loaded:
        left, requested = _get_left_input(loaded, any(is_saved))
        validate_id_flag([left, *inputs], reading)
        _, joins = join_records(left, inputs, reading, requested, common_ids)
    else:
        validate_id_flag(inputs, reading)
        requested, joins = join_records(inputs[0], inputs[1:], reading, None, common_ids)
        loaded = LoadedCorpus(_build_reference_corpus(inputs[0], len(requested), inputs[1:], joins))
        joins.insert(0, Join(requested, ""))

    corpus, count = loaded.corpus, len(requested)
    report = [
        r.format_report(count, j.description)
        for r, j in zip(inputs, joins, strict=True)
        if r.format
    ]
    if files:
        checksum = compute_row_checksum(*map(_compute_file_checksum, files))
        if any(file.filled_count > count for file in files):
            checksum = compute_row_checksum(checksum, *corpus.ids)
        corpus = replace(corpus, data_id=DataId(corpus.name, checksum))
    kept, rows = select_common_rows(joins, count)
    if common_ids:
        report.append(f"--common-ids kept {len(kept):,} of {count:,} examples")
    if len(kept) < count:
        corpus = corpus.select(kept)
    if files:
        corpus = replace(corpus, references=merge_references(files, rows[: len(files)]))

    joined = {}
    for index, (name, records) in enumerate(zip(outputs, systems, strict=True)):
        join, indices = joins[len(files) + index], rows[len(files) + index]
        if is_saved[index]:
            joined[name] = JoinedOutput(indices, [], {}, compute_row_checksum(*records.ids or ()))
        else:
            joined[name] = _align_output(records, join, indices, corpus, reading.extract)
    loaded = replace(loaded, corpus=corpus, superset_indices=select_items(requested, kept))
    return replace(loaded, report=(*loaded.report, *report)), joined
