import pickle

import numpy as np
import pytest
from nltk.stem import PorterStemmer
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.feature_extraction.text import CountVectorizer, TfidfTransformer

from tests.helpers.support import build_cluster, build_sample_rows


@pytest.mark.parametrize("row", build_sample_rows(3), ids=lambda row: row["id"])
def test_matrices_match_scikit_learn(row):
    cluster = build_cluster(row["document"])
    stem_word = PorterStemmer().stem
    term_ids, documents = {}, []
    for words in map(cluster.words, range(len(cluster))):
        stems = [stem_word(word) if len(word) > 3 and word.isascii() else word for word in words]
        for stem in stems:
            term_ids.setdefault(stem, len(term_ids))
        pairs = zip(stems, words, strict=True)
        documents.append([stem for stem, word in pairs if word not in cluster.language.stop_words])
    counts = CountVectorizer(analyzer=list, vocabulary=term_ids).transform(documents).toarray()
    unit_tfidf = TfidfTransformer().fit_transform(counts).toarray()
    by_article = [counts[cluster.articles == article].any(0) for article in set(cluster.articles)]

    assert_array_equal(cluster.counts.to_scipy().toarray(), counts)
    assert_array_equal(cluster.term_frequencies, counts.sum(axis=0))
    assert_array_equal(cluster.sentence_frequencies, np.count_nonzero(counts, axis=0))
    assert_array_equal(cluster.article_frequencies, np.sum(by_article, axis=0))
    assert_allclose(cluster.unit_tfidf.to_scipy().toarray(), unit_tfidf)
    assert_allclose(cluster.cosines, unit_tfidf @ unit_tfidf.T)


def test_per_sentence_and_per_token_arrays():
    cluster = build_cluster("Ice came. Ships left early. ||||| * ||||| ICE came!")
    assert cluster.articles.tolist() == [0, 0, 2]
    assert cluster.positions.tolist() == [0, 1, 0]
    assert cluster.article_sizes.tolist() == [2, 2, 1]
    assert cluster.token_sentences.tolist() == [0, 0, 1, 1, 1, 2, 2]
    assert cluster.bigrams.tolist() == [1, 0, 2, 3, 0, 1, 0]
    assert cluster.first_occurrences.tolist() == [0, 1, 0]
    assert cluster.is_duplicate.tolist() == [False, False, True]


def test_source_without_words_gives_an_empty_cluster():
    cluster = build_cluster("... ||||| ?")
    assert (len(cluster), cluster.sentences, cluster.counts.row_count) == (0, [], 0)


def test_copy_is_independent():
    cluster = build_cluster("Ice came. Ships left.")
    copy = cluster.copy()
    copy.sentences.clear()
    copy.lengths[:] = copy.positions[:] = copy.counts.data[:] = 0
    assert cluster.sentences == ["Ice came.", "Ships left."]
    assert (cluster.lengths.sum(), cluster.positions.sum(), cluster.counts.data.sum()) == (4, 1, 4)


def test_cluster_can_be_pickled():
    restored = pickle.loads(pickle.dumps(build_cluster("Ships came. The ship left.")))
    assert restored.words(1) == ["the", "ship", "left"]
    assert restored.term_frequencies.tolist() == [2, 1, 0, 1]
