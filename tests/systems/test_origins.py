import numpy as np
import pytest
from nltk.tokenize import TreebankWordTokenizer

from sumbench.settings import Budget
from sumbench.systems.extractive.selection import select_summary
from sumbench.systems.origins import find_origins
from tests.helpers.support import build_cluster

FLOOD = "The river burst its banks (again) on Monday, and the town didn't sleep that night."
MAYOR = "The mayor of the town asked all residents to leave their homes before noon."
SCHOOLS = "Schools will stay closed until the water has gone down, the council said."
SOURCE = f"{FLOOD} {MAYOR}\n\nThe mayor\n\nNobody died. ||||| {SCHOOLS} {MAYOR}"


@pytest.mark.parametrize(
    ("summary", "origins"),
    [
        (f"{SCHOOLS}\n{FLOOD}", [[1, 0, 2], [0, 0, 4]]),
        (f"{SCHOOLS} {FLOOD}".upper().replace(" THE ", "\r\nTHE "), [[1, 0, 2], [0, 0, 4]]),
        (
            "the river burst its banks -lrb- again -rrb- on monday , and the town did n't sleep",
            [[0, 0, 4]],
        ),
        (f"{MAYOR} {MAYOR}", [[0, 1, 4]]),
        ("Officials say schools will stay closed until the water has gone.", [[1, 0, 2]]),
        ("The river burst its banks (again)", [[0, 0, 4]]),
        ("It flooded. Nobody died.", [[0, 3, 4]]),
        (f"The mayor {SCHOOLS}", [[0, 2, 4], [1, 0, 2]]),
        ("Luckily nobody died, as the mayor had warned all residents to leave.", []),
        ("A flood emptied the town and shut its schools.", []),
        ("", []),
    ],
)
def test_copied_sentences_are_found_in_the_summarys_order(summary, origins):
    assert find_origins(summary, build_cluster(SOURCE)) == origins


def test_an_empty_source_has_no_origins():
    assert find_origins(FLOOD, build_cluster("")) == []


def test_the_exact_one_of_many_similar_sentences_is_found():
    lines = [f"The count in district {n} of the county rose by {n % 7} votes." for n in range(300)]
    summary = f"{lines[250]} {lines[3]}"
    assert find_origins(summary, build_cluster("\n\n".join(lines))) == [[0, 250, 300], [0, 3, 300]]


def test_a_script_without_spaces():
    cluster = build_cluster("河水在星期一冲破了堤岸。市长要求所有居民离开家园。", language="zh")
    assert find_origins("据报道，市长要求所有居民离开家园。", cluster) == [[0, 1, 2]]


def format_as_treebank(sentences):
    tokenize = TreebankWordTokenizer().tokenize
    lines = [" ".join(tokenize(sentence, convert_parentheses=True)) for sentence in sentences]
    return " ".join(lines).lower()


@pytest.mark.parametrize(
    ("format_summary", "min_recall"), [("\n".join, 0.99), (format_as_treebank, 0.97)]
)
def test_real_selections_are_recovered(clusters, format_summary, min_recall):
    generator, expected, actual = np.random.default_rng(0), set(), set()
    for row_index, row in enumerate(clusters[:100]):
        cluster = build_cluster(row["document"])
        summary = select_summary(cluster, generator.random(len(cluster)), Budget("words", 250))
        origins = find_origins(format_summary(summary.sentences), cluster)
        indices = [
            cluster.articles.searchsorted(article) + position for article, position, _ in origins
        ]
        expected |= {(row_index, cluster.first_occurrences[index]) for index in summary.indices}
        actual |= {(row_index, cluster.first_occurrences[index]) for index in indices}
    assert len(expected & actual) >= min_recall * len(expected)
    assert len(expected & actual) >= 0.995 * len(actual)
