"""Reads and packs the texts of as many examples as a size limit allows."""

import logging
from collections.abc import Iterator, Sequence
from itertools import repeat
from typing import Any, NamedTuple

from sumbench.datasets.example import Example
from sumbench.errors import SumbenchError
from sumbench.reports.html.details import encode_details
from sumbench.reports.html.example import PageSummary, encode_example
from sumbench.reports.html.packing import pack_json
from sumbench.reports.html.redaction import Redactor
from sumbench.reports.merging import MergedRuns
from sumbench.storage import layout
from sumbench.storage.reader import StoredRun
from sumbench.storage.sources import load_prepared_examples
from sumbench.text.cleaning.markers import replace_sentence_markers
from sumbench.text.extraction import extract_summary
from sumbench.text.language import find_language

_MAX_EXAMPLE_COUNT = 3000
_MAX_OVERSIZED_COUNT = 10  # packing stops after this many examples did not fit
_KEY_BYTES, _NOTE_BYTES = 16, 500

_SOURCES_OMITTED = "The sources were left out of this page (--no-sources)."
_SOURCES_UNKNOWN = "These summaries were scored without their sources."
_SOURCES_UNAVAILABLE = (
    "The sources could not be read again when this page was made: the data has moved or changed."
)


class PackedTexts(NamedTuple):
    packed: dict[int, str]  # by example index
    note: str
    language: str | None = None


def pack_texts(
    merged: MergedRuns,
    rows: Sequence[int],
    indices: Sequence[int],
    redactor: Redactor,
    with_sources: bool,
    max_bytes: int,
) -> PackedTexts:
    """Pack the first examples of `indices` that fit, with the summaries of the systems `rows`."""
    if not merged.has_summaries:
        return PackedTexts({}, f"The run directory lacks {layout.SUMMARIES}.")
    indices, remaining_bytes = indices[:_MAX_EXAMPLE_COUNT], max_bytes - _NOTE_BYTES
    settings = merged.runs[0].record.settings
    language = find_language(settings.language)
    keep_markers = settings.scoring.keep_markers
    sources: Iterator[Example | None] = repeat(None)
    note = _SOURCES_OMITTED
    if with_sources:
        sources, note = _load_sources(merged.runs, indices)
    items_by_run = zip(*(run.read_outputs(indices) for run in merged.runs), strict=True)
    details_by_run = zip(*(_read_details(run, indices) for run in merged.runs), strict=True)
    packed, oversized_count = {}, 0
    for index, items, run_details, source in zip(
        indices, items_by_run, details_by_run, sources, strict=False
    ):
        outputs = [output for item in items for output in item.outputs]
        details = [entry for entries in run_details for entry in entries]
        summaries = []
        for row in rows:
            output, error = outputs[row], outputs[row].error
            if error is not None:  # an error message may quote the source
                error = redactor.redact(error) if with_sources else ""
            text = output.text if keep_markers else extract_summary(output.text)
            sections = encode_details(details[row], with_sources)
            summaries.append(PageSummary(text, output.origins or (), error, sections))
        references = items[0].example.references
        if not keep_markers:
            references = list(map(replace_sentence_markers, references))
        text = pack_json(encode_example(summaries, references, source, language))
        if len(text) + _KEY_BYTES <= remaining_bytes:
            packed[index] = text
            remaining_bytes -= len(text) + _KEY_BYTES
        elif (oversized_count := oversized_count + 1) == _MAX_OVERSIZED_COUNT:
            break
    return PackedTexts(packed, note, language.code)


def _load_sources(
    runs: Sequence[StoredRun], indices: Sequence[int]
) -> tuple[Iterator[Example | None], str]:
    """Return the prepared examples of the first run whose data is readable, or a note why not."""
    errors = []
    for run in runs:
        if run.record.source is not None:
            try:
                return load_prepared_examples(run, indices), ""
            except SumbenchError as error:
                errors.append(str(error))
    if not errors:
        return repeat(None), _SOURCES_UNKNOWN
    cause = errors[0].rpartition(": ")[0] or errors[0]  # its fix, --data, is not a flag of `report`
    logging.getLogger("sumbench").warning("the page shows no sources: %s", cause)
    return repeat(None), _SOURCES_UNAVAILABLE


def _read_details(run: StoredRun, indices: Sequence[int]) -> Iterator[list[dict[str, Any]]]:
    """Yield, for each example, each system's details by the label of their metric."""
    readers = {
        metric.columns[0].label or metric.columns[0].name: run.read_details(metric.name, indices)
        for metric in run.record.metrics
        if metric.has_details and metric.columns
    }
    for _ in indices:
        entries = {label: next(reader) for label, reader in readers.items()}
        yield [
            {label: values[row] for label, values in entries.items()}
            for row in range(len(run.record.systems))
        ]
