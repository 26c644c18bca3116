from collections import Counter
from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sumbench.pipeline.random_baseline import compute_draw_count, draw_random_texts
from tests.helpers.support import build_cluster

LINES = [f"w{index} x" for index in range(6)]


@pytest.mark.parametrize(("example_count", "expected"), [(1, 24), (300, 7), (5622, 1)])
def test_small_data_gets_more_draws(example_count, expected):
    assert compute_draw_count(example_count) == expected


@given(
    st.lists(st.sampled_from(["a", "b c", "d e f", "g h i j", "k"]), max_size=12),
    st.integers(1, 20),
    st.integers(0, 24),
    st.booleans(),
)
def test_a_draw_stops_at_the_word_count(lines, word_count, draw_count, keep_repeats):
    cluster = build_cluster("\n".join(lines), splitter="lines")
    available = Counter(lines if keep_repeats else set(lines))
    texts = draw_random_texts(cluster, word_count, draw_count, keep_repeats)
    assert len(texts) == draw_count
    for text in texts:
        sentences = text.splitlines()
        assert Counter(sentences) <= available
        assert len(text.split()) >= word_count or Counter(sentences) == available
        assert len(" ".join(sentences[:-1]).split()) < word_count


def test_draws_use_each_sentence_equally_often():
    texts = draw_random_texts(build_cluster("\n".join(LINES), splitter="lines"), 4, 12, False)
    assert Counter("\n".join(texts).splitlines()) == dict.fromkeys(LINES, 4)


def test_the_order_depends_only_on_the_seed():
    cluster = build_cluster("\n".join(LINES), splitter="lines")
    cluster.seed, generator, remaining = 7, Random(7), LINES.copy()
    expected = [remaining.pop(int(generator.random() * len(remaining))) for _ in LINES]
    assert draw_random_texts(cluster, 99, 1, False) == ["\n".join(expected)]
