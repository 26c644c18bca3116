"""Turns data sets into n-gram statistics and training samples, in bounded memory."""

import logging
from collections.abc import Iterable, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np

from sumbench.datasets import Corpus
from sumbench.datasets.example import Example
from sumbench.errors import SumbenchError
from sumbench.settings import Preparation
from sumbench.systems.learned.features import Features, compute_features
from sumbench.systems.learned.model import hash_reference, run_first_stage
from sumbench.systems.learned.network import Network
from sumbench.systems.learned.ngrams import Ngrams, compute_reference_keys, count_keys
from sumbench.systems.learned.source import Source
from sumbench.systems.learned.statistics import (
    EMPTY_STATISTICS,
    StatisticsCounter,
    merge_statistics,
)
from sumbench.text.cluster import Cluster
from sumbench.text.language import Language
from sumbench.text.preparation import prepare_cluster
from sumbench.text.tokenization.words import count_words, truncate_words
from sumbench.utils.arrays import Floats, Ints
from sumbench.utils.progress import create_progress_bar

_FOLD_COUNT = 8
_MAX_SAMPLE_TOKENS = 48_000_000  # in all training samples, repetitions included
_MAX_LOADED_CHARACTERS = 200_000_000  # of the examples that are held in memory for them
_MAX_SOURCE_TOKENS = 50_000  # a longer source contributes only to the statistics
_MAX_REPETITIONS = 6
_SIZE_EXPONENT = 0.25  # a data set's number of samples grows with this power of its size
# This fraction of the samples gets no statistics, as text in another language does.
_STATISTICS_DROPOUT = 0.04
# This fraction of long references is cut to a prefix, so that short budgets occur in every genre.
_PREFIX_RATE, _MIN_PREFIX_WORDS = 0.08, 20
_BUDGET_NOISE = 0.25  # the standard deviation of a sample's log budget around its center

_log = logging.getLogger("sumbench")


class Dataset(NamedTuple):
    examples: Corpus | Sequence[Example]  # iterated twice
    preparation: Preparation
    weight: float = 1.0  # multiplies its number of samples


class Item(NamedTuple):
    example: Example
    preparation: Preparation
    mean_reference_words: float  # of its data set, which is the default budget


class Sample(NamedTuple):
    source: Source
    features: Features
    reference_counts: Ints  # per n-gram
    reference_tokens: int


def assign_fold(example: Example) -> int:
    """Copies of an example share a reference, and so a fold, whatever their ids and case."""
    return min(map(hash_reference, example.references)) % _FOLD_COUNT


def plan_repetitions(
    dataset_indices: Ints,
    dataset_weights: Floats,
    token_counts: Ints,
    character_counts: Ints,
    rng: np.random.Generator,
) -> Ints:
    """Return how many samples each example gives.

    Small data sets are oversampled, so that a large one does not dominate. The total is then
    scaled to the limits: little data is repeated, and much data is subsampled.
    """
    is_usable = (token_counts > 0) & (token_counts <= _MAX_SOURCE_TOKENS)
    if not is_usable.any():
        raise SumbenchError(
            f"no example has a reference and a source of 1 to {_MAX_SOURCE_TOKENS:,} words: "
            "check the data, or shorten its sources with --truncate-source."
        )
    sizes = np.bincount(dataset_indices, is_usable).clip(1)
    weights = (
        is_usable
        * dataset_weights[dataset_indices]
        * sizes[dataset_indices] ** (_SIZE_EXPONENT - 1)
    )
    weights = (weights * _MAX_SAMPLE_TOKENS / (weights @ token_counts)).clip(max=_MAX_REPETITIONS)
    if weights.clip(max=1) @ character_counts > _MAX_LOADED_CHARACTERS:
        weights *= _MAX_LOADED_CHARACTERS / (weights @ character_counts)
    return (weights + rng.random(len(weights))).astype(np.int64)


class TrainingSet:
    """Reads the data twice: to count n-grams by fold, and to load the examples to train on."""

    def __init__(
        self, datasets: Sequence[Dataset], language: Language, seed: int = 0, progress: bool = False
    ) -> None:
        self.language, self.seed, self.progress = language, seed, progress
        self.reference_hashes: set[int] = set()
        rng = np.random.default_rng(seed)
        dataset_indices = np.arange(len(datasets)).repeat([len(each.examples) for each in datasets])
        token_counts, character_counts, reference_words = self._count_ngrams(datasets, rng)
        weights = np.array([dataset.weight for dataset in datasets])
        repetitions = plan_repetitions(
            dataset_indices, weights, token_counts, character_counts, rng
        )
        is_used = token_counts > 0
        totals = np.bincount(dataset_indices, reference_words * is_used)
        mean_words = totals / np.bincount(dataset_indices, is_used).clip(1)
        examples = chain.from_iterable(dataset.examples for dataset in datasets)
        self.items: list[Item] = []
        for example, index, count in zip(
            examples, dataset_indices.tolist(), repetitions, strict=True
        ):
            self.items += [Item(example, datasets[index].preparation, mean_words[index])] * count

    def track[T](self, items: Iterable[T], description: str, total: int) -> Iterable[T]:
        return create_progress_bar(
            self.progress, iterable=items, desc=description, total=total, unit=" examples"
        )

    def _prepare(self, example: Example, preparation: Preparation) -> Cluster:
        return prepare_cluster(example.articles, preparation, self.language)

    def _count_ngrams(self, datasets: Sequence[Dataset], rng: np.random.Generator) -> Ints:
        """Set the statistics, and return three rows with an entry for each example.

        They are the source's tokens (0 if it is unusable), all characters, and reference words.
        """
        counters = [StatisticsCounter(rng) for _ in range(_FOLD_COUNT)]
        total = sum(len(dataset.examples) for dataset in datasets)
        sizes, unreferenced_count = np.zeros((3, total), np.int64), 0
        pairs = ((example, each.preparation) for each in datasets for example in each.examples)
        for index, (example, preparation) in enumerate(self.track(pairs, "counting", total)):
            if not any(map(str.strip, example.references)):
                unreferenced_count += 1
                continue
            cluster = self._prepare(example, preparation)
            if not 0 < len(cluster) <= (preparation.skip_longer_than or len(cluster)):
                continue
            character_count = sum(map(len, [*example.articles, *example.references]))
            reference_words = count_words(example.references).mean()
            sizes[:, index] = len(cluster.terms), character_count, reference_words
            self.reference_hashes.update(map(hash_reference, example.references))
            reference_keys = compute_reference_keys(cluster, example.references)
            counters[assign_fold(example)].add(Ngrams(cluster), reference_keys)
        excluded_counts = {
            "no reference": unreferenced_count,
            "an empty or skipped source": (sizes[0] == 0).sum() - unreferenced_count,
            f"over {_MAX_SOURCE_TOKENS:,} words": (sizes[0] > _MAX_SOURCE_TOKENS).sum(),
        }
        for cause, count in excluded_counts.items():
            if count:
                _log.warning("excluded %d of %d examples, with %s", count, total, cause)
        folds = [counter.compute_total() for counter in counters]
        self.statistics = merge_statistics(folds).prune()
        self._out_of_fold_statistics = [self.statistics.subtract(fold) for fold in folds]
        return sizes

    def create_sample(
        self, item: Item, first_network: Network | None, rng: np.random.Generator
    ) -> Sample:
        """Draw a reference and a budget. Without `first_network`, context columns stay unset.

        Users set budgets by a data set's mean or by each reference, so the center of the budget
        is drawn between those two lengths.
        """
        example = item.example
        source = Source(self._prepare(example, item.preparation))
        statistics = self._out_of_fold_statistics[assign_fold(example)]
        is_dropped = rng.random() < _STATISTICS_DROPOUT
        features = compute_features(source, EMPTY_STATISTICS if is_dropped else statistics)
        reference = example.references[rng.integers(len(example.references))]
        word_count, mean_word_count = int(count_words([reference])[0]), item.mean_reference_words
        if word_count >= 4 * _MIN_PREFIX_WORDS and rng.random() < _PREFIX_RATE:
            log_word_count = rng.uniform(*np.log([_MIN_PREFIX_WORDS, word_count / 2]))
            word_count = mean_word_count = int(np.exp(log_word_count))
            reference = truncate_words(reference, word_count)
        (keys,) = compute_reference_keys(source.cluster, [reference])
        lengths = np.log(np.maximum([word_count, mean_word_count], 1))
        center = lengths[0] + rng.random() * (lengths[1] - lengths[0])
        features.source[-1] = max(rng.normal(center, _BUDGET_NOISE), 0)
        if first_network:
            run_first_stage(source, features, first_network)
        return Sample(source, features, count_keys(keys, source.ngrams.keys), len(keys) // 2 + 1)
