import numpy as np
import pytest

from sumbench import Preparation
from sumbench.text.language import find_language
from sumbench.text.preparation import prepare_cluster
from tests.helpers.support import build_cluster


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        ({"article_order": "shortest-first"}, ["C.", "A a a.", "B b b b b b."]),
        ({"article_order": "longest-first"}, ["B b b b b b.", "A a a.", "C."]),
        ({"longest_article": True}, ["B b b b b b."]),
        ({"truncate_source": 8}, ["A a a.", "B b b b", "C."]),
        ({"truncate_source": 5}, ["A a", "B b", "C."]),
    ],
)
def test_article_order_and_truncation(flags, expected):
    assert build_cluster("A a a. ||||| B b b b b b. ||||| C.", **flags).sentences == expected


@pytest.mark.parametrize("splitter", ["rules", "sentencex", "lines"])
def test_str_subclass_is_accepted(splitter):
    articles = list(np.array(["Ice came.", "Ships left."]))
    preparation = Preparation(splitter=splitter, truncate_source=3)
    cluster = prepare_cluster(articles, preparation, find_language("en"))
    assert cluster.sentences == ["Ice came.", "Ships"]


def test_large_article_between_small_ones():
    assert len(build_cluster("One. Two.")) == 2
    cluster = build_cluster("The ferry, at last, is “back”. " * 40_000)
    assert (len(cluster), len(cluster.word_ids)) == (40_000, 240_000)
    assert build_cluster("One. Two.").sentences == ["One.", "Two."]
