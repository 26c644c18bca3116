"""N-grams, their statistics, features and probabilities."""

from collections import Counter
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sumbench.systems.learned import features as features_module
from sumbench.systems.learned.features import add_context_features, compute_features
from sumbench.systems.learned.model import Model
from sumbench.systems.learned.network import COUNT_LEVELS, compute_occurrence_probabilities
from sumbench.systems.learned.ngrams import Ngrams, compute_reference_keys, count_keys
from sumbench.systems.learned.statistics import Statistics, StatisticsCounter, merge_statistics
from sumbench.text.tokenization.porter import porter_stem
from tests.systems.learned.support import STORY, build_cluster, build_source, generate_examples

FRAGMENTS = ["ferry ", "the ", "Ann ", "Lee: ", '"', ". ", "(", ") ", "\n\n", "7, ", "? ", "港"]


def count_ngrams_naively(words):
    stems = list(map(porter_stem, words))
    return Counter([*stems, *pairwise(stems)])


def spell_ngrams(ngrams):
    """Return each n-gram as `count_ngrams_naively` keys it."""
    cluster = ngrams.cluster
    stems = [porter_stem(word) for i in range(len(cluster)) for word in cluster.words(i)]
    return [
        stems[token] if index < ngrams.unigram_count else (stems[token], stems[token + 1])
        for index, token in enumerate(ngrams.first_tokens)
    ]


def count_statistics(examples):
    counter = StatisticsCounter(np.random.default_rng(0))
    for example in examples:
        cluster = build_cluster(*example.articles)
        counter.add(Ngrams(cluster), compute_reference_keys(cluster, example.references))
    return counter.compute_total()


def test_ngram_counts_equal_those_of_a_naive_loop():
    cluster = build_cluster(" ".join(STORY), "The ferries ran. The ferry runs aground.")
    ngrams = Ngrams(cluster)
    expected = sum((count_ngrams_naively(cluster.words(i)) for i in range(len(cluster))), Counter())
    assert dict(zip(spell_ngrams(ngrams), ngrams.counts, strict=True)) == expected

    reference = "the ferries ran aground and the ferry sank"
    counts = count_keys(compute_reference_keys(cluster, [reference])[0], ngrams.keys)
    expected = count_ngrams_naively(reference.split())
    assert counts.tolist() == [expected[ngram] for ngram in spell_ngrams(ngrams)]


def test_probabilities_match_the_levels_and_decrease_between_them():
    ngrams = Ngrams(build_cluster("go " * 20 + ". " + "Go " * 20 + ". " + "Go " * 30))
    logits = np.tile(np.float32([3, 2, 1, 0, -1, -2, -3, -4]), (len(ngrams), 1))
    probabilities = compute_occurrence_probabilities(ngrams, logits, COUNT_LEVELS)[:70]
    assert probabilities[COUNT_LEVELS - 1] == pytest.approx(1 / (1 + np.exp(-logits[0])))
    assert (np.diff(probabilities) < 0).all()


@given(st.lists(st.lists(st.sampled_from(FRAGMENTS), max_size=25).map("".join), max_size=3))
def test_every_feature_is_written_and_finite(articles):
    source, statistics = build_source(*articles, "Go"), Model.default().statistics
    original_empty = np.empty

    def fill_with_nan(shape, dtype=float):
        return (
            np.full(shape, np.nan, dtype) if dtype is np.float32 else original_empty(shape, dtype)
        )

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(np, "empty", fill_with_nan)
        features = compute_features(source, statistics)
        assert np.isfinite(features.ngrams[:, : features_module.FIRST_STAGE_FEATURE_COUNT]).all()
        add_context_features(source, features.ngrams, np.zeros((len(source.ngrams), 2), np.float32))
    assert np.isfinite(features.to_matrix()).all()
    assert len(features.source) == features_module.SOURCE_FEATURE_COUNT


@given(st.lists(st.sampled_from([0, 1, 2, 2**31, 2**31 + 1, 2**32 - 1]), max_size=12))
def test_merged_statistics_are_looked_up_as_a_counter_would(keys):
    rows = np.ones((len(keys), 7), np.int32)
    merged = merge_statistics([Statistics(np.array(keys, np.int64), rows, 1)] * 2)
    queries = [0, 1, 3, 2**31 + 1, 2**32 - 2, 2**32 - 1]
    assert merged.look_up(np.array(queries)).tolist() == [[2 * keys.count(q)] * 7 for q in queries]


def test_subtracting_a_fold_gives_the_statistics_of_the_other_folds():
    examples = generate_examples(40, 0)
    remainder = count_statistics(examples).prune().subtract(count_statistics(examples[:10]))
    expected = count_statistics(examples[10:]).prune()
    assert np.array_equal(remainder.keys, expected.keys)
    assert np.array_equal(remainder.counts[:, :5], expected.counts[:, :5])


def test_statistics_show_a_word_that_references_always_copy():
    statistics = count_statistics(generate_examples(30, 0))
    ((*counts, expected, salience),) = statistics.look_up(Ngrams(build_cluster("verdicts")).keys)
    assert counts == [30] * 5
    # One sentence in eight is copied: 7 matches against 7 / 8 expected, each smoothed by 0.5.
    assert expected / 32 == pytest.approx(30 / 8, rel=0.1)
    assert salience / 4 == pytest.approx(30 * 7.5 / (7 / 8 + 0.5), rel=0.05)
