"""Loads the examples that `score` needs: from its flags, or from the runs that it is given."""

import logging
from collections.abc import Collection, Sequence
from copy import replace
from dataclasses import dataclass
from typing import Any

from sumbench.api.inputs import Input
from sumbench.datasets import JoinedOutput, LoadedCorpus, SavedIds, join_outputs, load_corpus
from sumbench.errors import SumbenchError
from sumbench.io.options import Reading
from sumbench.settings import DEFAULT_DATA, Preparation
from sumbench.storage.reader import StoredRun
from sumbench.storage.schema import SourceRecord
from sumbench.storage.sources import load_corpus_with_sources, read_saved_corpus

# By name: a saved run, or the path or in-memory data of external summaries.
ScoreInputs = dict[str, StoredRun | Input]


@dataclass(frozen=True)
class DataArguments:
    """The arguments of `score` that select its references and sources."""

    data: Input
    ref: Sequence[Input]
    split: str | None
    release: str | None
    reading: Reading
    common_ids: bool
    used_fields: Sequence[str]
    progress: bool

    def __post_init__(self) -> None:
        if self.ref and (self.split or self.release):
            flag = "--split" if self.split else "--release"
            raise SumbenchError(f"--ref and {flag} both select the references: pass only one.")

    def load(self, **subset: Any) -> LoadedCorpus:
        return load_corpus(
            DEFAULT_DATA if self.data is None else self.data,
            ref=self.ref,
            split=self.split,
            release=self.release,
            common_ids=self.common_ids,
            used_fields=self.used_fields,
            reading=self.reading,
            progress=self.progress,
            **subset,
        )


def load_examples(
    inputs: ScoreInputs, arguments: DataArguments, needs: Collection[str]
) -> tuple[LoadedCorpus, dict[str, JoinedOutput], SourceRecord | None]:
    """Return the examples, each input joined to them, and where their sources can be loaded."""
    run = next((each for each in inputs.values() if isinstance(each, StoredRun)), None)
    source = run.record.source if run else None
    needs_sources = "source" in needs or "origins" in needs or bool("fields" in needs and source)
    selects_split, references = bool(arguments.split or arguments.release), arguments.ref
    loaded: LoadedCorpus | None = None
    if arguments.data is not None or (selects_split and needs_sources):
        (loaded, source), references = _load_given_data(run, arguments), ()
    elif selects_split:
        loaded = arguments.load()
        loaded = replace(loaded, corpus=loaded.corpus.without_sources())
    elif run and (needs_sources or _benefits_from_sources(run, inputs)):
        loaded = _load_recorded_data(run, needs_sources)
    elif run and not references:
        loaded = LoadedCorpus(read_saved_corpus(run))
    elif not references:
        raise SumbenchError("these summaries have no references: pass --ref FILE, or --data.")
    outputs = {
        name: _read_saved_ids(each) if isinstance(each, StoredRun) else each
        for name, each in inputs.items()
    }
    loaded, joined = join_outputs(
        loaded, outputs, ref=references, reading=arguments.reading, common_ids=arguments.common_ids
    )
    return loaded, joined, source


def _benefits_from_sources(run: StoredRun, inputs: ScoreInputs) -> bool:
    """External summaries need sources for their margin, and saved sources pass to the new run."""
    has_external = not all(isinstance(each, StoredRun) for each in inputs.values())
    return run.has_saved_sources or (has_external and run.record.source is not None)


def _read_saved_ids(run: StoredRun) -> SavedIds:
    return SavedIds(str(run.directory), [example.id for example in run.read_examples()])


def _load_given_data(
    run: StoredRun | None, arguments: DataArguments
) -> tuple[LoadedCorpus, SourceRecord]:
    """A run keeps its own examples and references, and takes only their sources from the data."""
    recorded = run.record.source.load_arguments if run and run.record.source else {}
    loaded = arguments.load(
        **{k: recorded[k] for k in ("limit", "sample", "seed") if k in recorded}
    )
    data = loaded.corpus
    source = SourceRecord(loaded.origin, data.checksum, Preparation())
    if run and run.record.source and not arguments.ref:
        return LoadedCorpus(load_corpus_with_sources(run, data), loaded.report), source
    if run and not data.has_references:
        _, joined = join_outputs(loaded, {"": _read_saved_ids(run)}, reading=arguments.reading)
        data_indices = sorted(range(len(data)), key=joined[""].row_indices.__getitem__)
        corpus = read_saved_corpus(run).with_sources(data, data_indices)
        return LoadedCorpus(corpus, loaded.report), source
    return loaded, source


def _load_recorded_data(run: StoredRun, is_required: bool) -> LoadedCorpus:
    try:
        return LoadedCorpus(load_corpus_with_sources(run, download=is_required))
    except SumbenchError as error:
        if is_required:
            raise
        logging.getLogger("sumbench").warning("external summaries get no margin: %s", error)
        return LoadedCorpus(read_saved_corpus(run))
