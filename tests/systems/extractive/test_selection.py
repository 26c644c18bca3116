import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sumbench.settings import Budget
from sumbench.systems.extractive.selection import Selection, select_summary
from tests.helpers.support import build_cluster


def select_by_scores(lengths, scores, budget):
    text = "\n".join(" ".join([f"w{n}"] * length) for n, length in enumerate(lengths))
    return select_summary(build_cluster(text, splitter="lines"), np.array(scores, float), budget)


@given(st.lists(st.tuples(st.integers(1, 12), st.integers(0, 4)), min_size=1), st.integers(1, 40))
def test_word_budget_equals_a_naive_loop(sentences, max_words):
    lengths, scores = zip(*sentences, strict=True)
    order = sorted(range(len(lengths)), key=lambda index: -scores[index])
    selected, words_left, min_length = [], max_words, 1
    for index in order:
        if lengths[index] > words_left:
            min_length = 6
        elif lengths[index] >= min_length:
            selected.append(index)
            words_left -= lengths[index]
    summary = select_by_scores(lengths, scores, Budget("words", max_words))
    assert summary.indices == (sorted(selected) or order[:1])
    assert len(summary.text.split()) == (max_words - words_left if selected else max_words)


def test_ties_go_to_the_earlier_sentence_despite_rounding():
    assert select_by_scores(
        [3] * 4, [0.3, 0.1 + 0.2, 0.1, 0.9], Budget("sentences", 2)
    ).indices == [0, 3]


@pytest.mark.parametrize(("keep_repeats", "expected"), [(False, [0, 2]), (True, [0, 1])])
def test_duplicates_are_skipped_unless_kept(keep_repeats, expected):
    cluster = build_cluster("The river rose. ||||| THE RIVER, ROSE! Boats sank.")
    assert (
        select_summary(cluster, np.array([3.0, 2, 1]), Budget("sentences", 2), keep_repeats).indices
        == expected
    )


@pytest.mark.parametrize(("ratio", "count"), [(0.01, 1), (0.29, 29), (1, 100)])
def test_ratio_is_a_fraction_of_the_longest_article(ratio, count):
    cluster = build_cluster("Short one. ||||| " + " ".join(f"Boat {n} sank." for n in range(100)))
    assert len(select_summary(cluster, np.zeros(101), Budget("ratio", ratio)).sentences) == count


@pytest.mark.parametrize(
    ("group", "budget", "expected"),
    [
        ([0, 1], Budget("words", 5), [0, 1]),
        ([0, 1], Budget("words", 4), []),
        ([0, 1], Budget("sentences", 1), []),
        ([0, 1, 2], Budget("words", 50), []),
    ],
)
def test_a_group_is_selected_atomically(group, budget, expected):
    cluster = build_cluster("The river rose. Boats sank. The river rose.")
    summary = select_summary(
        cluster, lambda selection: selection.take_group(group, [1.0] * len(group)), budget
    )
    assert summary.indices == expected


def test_a_selector_may_put_articles_first():
    def select(selection):
        selection.fill(np.array([1.0, 2, 3, 4]))
        selection.first_articles = [2]

    cluster = build_cluster("Rain fell. ||||| Boats sank. ||||| Dams broke. Towns flooded.")
    summary = select_summary(cluster, select, Budget("sentences", 4))
    assert summary.indices == [2, 3, 0, 1]
    assert summary.scores == [3, 4, 1, 2]
    assert summary.sentences == ["Dams broke.", "Towns flooded.", "Rain fell.", "Boats sank."]


def build_selection(budget):
    return Selection(build_cluster("The river rose. Boats sank. Dams broke."), budget)


def test_a_copy_is_independent_until_it_is_adopted():
    selection = build_selection(Budget("words", 5))
    allowed, trial = selection.allowed, selection.copy()
    assert trial.take_best([3, 2, 1]) == 0
    assert (selection.indices, selection.words_left, allowed.all()) == ([], 5, True)
    selection.adopt(trial)
    assert (selection.indices, selection.words_left) == ([0], 2)
    assert allowed.tolist() == [False, True, True]


@pytest.mark.parametrize(
    "scores",
    [
        (1, 3, 2),
        np.array([1, 3, 2], np.float32),
        np.array([2.0, 3, 1])[::-1],
        np.frombuffer(np.array([1.0, 3, 2]).tobytes()),  # read-only
        [-np.inf, np.inf, 1e308],
    ],
)
def test_scores_may_be_any_array_like(scores):
    selection = build_selection(Budget("sentences", 2))
    assert [selection.take_best(scores) for _ in range(3)] == [1, 2, None]


@pytest.mark.parametrize("scores", [[], [1, 2], [1, 2, 3, 4], [[1], [2], [3]], 1])
def test_scores_of_the_wrong_shape_are_rejected(scores):
    with pytest.raises(ValueError, match="one score for each of 3 sentences"):
        build_selection(Budget("sentences", 2)).take_best(scores)


def test_invalid_arguments_raise_before_any_memory_access():
    selection = build_selection(Budget("sentences", 2))
    with pytest.raises(IndexError):
        selection.take_group([3], [1.0])
    with pytest.raises(TypeError):
        selection.adopt(None)
    with pytest.raises(ValueError):
        selection.adopt(Selection(build_cluster("Rain fell."), Budget("sentences", 1)))
    assert selection.is_empty
