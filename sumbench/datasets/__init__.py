"""Data sets as examples: the named ones, and those in users' files or in memory."""

lazy from sumbench.datasets.corpus import Corpus, DataId, LoadedCorpus
lazy from sumbench.datasets.loading import (
    find_named_dataset,
    load_corpus,
    reload_corpus,
    split_data_label,
)
lazy from sumbench.datasets.outputs import JoinedOutput, SavedIds, join_outputs
lazy from sumbench.datasets.ratings import RatedSummaries, load_rated_summaries

__all__ = [
    "Corpus",
    "DataId",
    "JoinedOutput",
    "LoadedCorpus",
    "RatedSummaries",
    "SavedIds",
    "find_named_dataset",
    "join_outputs",
    "load_corpus",
    "load_rated_summaries",
    "reload_corpus",
    "split_data_label",
]
