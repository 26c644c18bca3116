"""A finished run's examples: as it saved them, and with their sources loaded again."""

from collections.abc import Iterator, Sequence
from copy import replace

from sumbench.datasets import Corpus, reload_corpus
from sumbench.datasets.example import Example
from sumbench.datasets.preparer import Preparer
from sumbench.errors import SumbenchError
from sumbench.settings import Preparation
from sumbench.storage.integrity import build_corruption_error
from sumbench.storage.reader import StoredRun
from sumbench.text.language import find_language


def read_saved_corpus(run: StoredRun) -> Corpus:
    """Return the run's ids, references and short fields."""
    corpus = Corpus.from_examples(run.record.data, run.read_examples())
    if len(set(corpus.ids)) < len(corpus):
        raise build_corruption_error(run.directory, "it contains a duplicate id")
    return corpus


def get_saved_preparation(run: StoredRun) -> Preparation:
    """Return the preparation of the saved examples, from which skipped ones are already absent."""
    source = run.record.source
    return replace(source.preparation, skip_longer_than=None) if source else Preparation()


def load_corpus_with_sources(
    run: StoredRun, data: Corpus | None = None, download: bool = False
) -> Corpus:
    """Return the run's examples with the sources in `data`, or else in the data that it recorded.

    Sources whose checksum differs from the recorded one are rejected.
    """
    corpus, source = read_saved_corpus(run), run.record.source
    if run.has_saved_sources and data is None:
        saved = Corpus.from_examples(corpus.data_id, run.read_saved_sources(), has_sources=True)
        return corpus.with_sources(saved, range(len(corpus)))
    if source is None:
        raise SumbenchError(f"{run.directory} was scored without sources: pass them with --data.")
    try:
        data = data or reload_corpus(source.load_arguments, download).corpus
    except SumbenchError as error:
        raise SumbenchError(
            f"the sources of {run.directory} cannot be loaded ({error}): pass them with --data."
        ) from None
    if data.checksum != source.sha256:
        raise SumbenchError(
            f"{data.name} is not the data that {run.directory} was run on, because its checksum "
            "differs: pass the original with --data, or run it again."
        )
    indices_by_id = {example_id: index for index, example_id in enumerate(data.ids)}
    if indices_by_id.keys() >= set(corpus.ids):
        return corpus.with_sources(data, [indices_by_id[example_id] for example_id in corpus.ids])
    # The data has no ids, so its examples took those of a file of summaries, by position.
    return corpus.with_sources(data, range(len(corpus)))


def load_prepared_examples(run: StoredRun, indices: Sequence[int]) -> Iterator[Example]:
    """Return the examples at `indices` as the run's systems received them.

    Missing sources and a missing splitter raise `SumbenchError` here, not during iteration.
    """
    corpus, language = load_corpus_with_sources(run), find_language(run.record.settings.language)
    preparer = Preparer(get_saved_preparation(run), language, run.record.seed)
    for index in indices[:1]:
        preparer(corpus[index])
    return (preparer(corpus[index]) for index in indices)
