"""Quotations, and the sentences that depend on the previous one. The texts are model-written."""

import numpy as np
import pytest

from sumbench.text.context import count_orphans, count_speaker_tokens, find_headings
from sumbench.text.segmentation.typography import Typography
from tests.helpers.support import build_cluster

LEAD = "The harbour ferry ran aground on Monday."
MARKS = ['""', "“”", "„“", "«»", "''", "‘’", "`'", "\x93\x94", "\x91\x92", ("``", "''")]


def find_quoted_words(text):
    cluster = build_cluster(text, splitter="lines")
    words = np.array([word for i in range(len(cluster)) for word in cluster.words(i)])
    return " ".join(words[Typography(cluster).is_quoted])


@pytest.mark.parametrize("marks", [*MARKS, ('" ', ' "')])
def test_quoted_words_are_found_in_every_style(marks):
    text = "She said {}We lost.\nWe sank fast,{} and left.".format(*marks)
    assert find_quoted_words(text) == "we lost we sank fast"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("The crews' boats weren't seen in the '90s, so go get 'em.", ""),
        ("'The crews' boats sank,' she said.", "the crews boats sank"),
        ("It was 'a mess' for the crews' wives.", "a mess"),
        ("\"We lost.\nHe said 'go' to us,\" she said.", "we lost he said go to us"),
        ("parkinson 's disease is n't the patients ' fault .", ""),
    ],
)
def test_apostrophes_are_distinguished_from_quotation_marks(text, expected):
    assert find_quoted_words(text) == expected


@pytest.mark.parametrize(
    "sentence",
    [
        "He was not on the bridge.",
        "They're still on board.",
        "This was the second wreck of the year.",
        "However, nobody was hurt.",
        "In addition, the radar failed.",
        '"Nobody was hurt," she said.',
        '"Nobody was hurt," the captain said Monday.',
        '"He was asleep," Ann Lee said.',
        'Asked about the fog, he said "nobody could see a thing."',
        *("{}Nobody told Ann Lee a thing.{}".format(*marks) for marks in MARKS),
    ],
)
def test_a_dependent_sentence_is_an_orphan_without_its_predecessor(sentence):
    cluster = build_cluster(f"{LEAD}\n{sentence}", splitter="lines")
    assert count_orphans(cluster, [1]) == 1
    assert count_orphans(cluster, [1, 0]) == 0


@pytest.mark.parametrize(
    "sentence",
    [
        "Helicopters took forty people off.",
        "In March the radar had failed.",
        '"We could not see," Ann Lee said.',
        "‘Nobody was hurt,’ said Captain Lee.",
        'Ann Lee said she "could not see a thing."',
    ],
)
def test_an_independent_sentence_is_no_orphan(sentence):
    assert count_orphans(build_cluster(f"{LEAD}\n{sentence}", splitter="lines"), [1]) == 0


def test_the_first_sentence_of_an_article_has_no_predecessor():
    cluster = build_cluster(f"{LEAD} ||||| It was foggy. It was cold. It was late.")
    assert [count_orphans(cluster, indices) for indices in ([], [1], [2, 3], [1, 3])] == [
        0,
        0,
        1,
        1,
    ]


def test_other_languages_count_only_quotations():
    lines = ["Die Fähre sank.", "So viele kamen nie.", "„Wir sahen nichts.“", "„Ja“, sagte Lee."]
    cluster = build_cluster("\n".join(lines), "de", splitter="lines")
    assert [count_orphans(cluster, [index]) for index in (1, 2, 3)] == [0, 1, 0]


@pytest.mark.parametrize(
    ("other_lines", "expected"),
    [
        ([], 0),  # nobody is quoted, so "we" are the authors
        (['"I saw the rocks, and we turned," Ann Lee said.'], 1),
        (["Ann: Where were you?", "Bo: Not far.", "Ann: Where?"], 1),
    ],
)
@pytest.mark.parametrize("sentence", ["We were on board at the time.", "This report says why."])
def test_the_first_person_needs_context_only_where_others_speak(other_lines, sentence, expected):
    cluster = build_cluster("\n".join([LEAD, sentence, *other_lines]), splitter="lines")
    assert count_orphans(cluster, [1]) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Ann: Is it late? It is dark.\nBo Lee: No.", [1, 0, 2]),
        ("#Person1#: Hello there.\n#Person2#: Hello.", [1, 1]),
        ("Photo: Ann Lee.\n\nThe ferry sank.\n\nDivers came.", [0, 0, 0]),
        ("It sank at 10:30.\n\nThey came at 11:15.", [0, 0]),
    ],
)
def test_speaker_labels_are_found_only_in_dialogue(text, expected):
    cluster = build_cluster(text)
    assert count_speaker_tokens(cluster, Typography(cluster)).tolist() == expected


def test_a_heading_is_a_short_unterminated_paragraph_before_other_text():
    cluster = build_cluster(f"Causes\n\n{LEAD}\n\nIt sank.\n\nWhat comes next\n\nThe end")
    assert find_headings(cluster, Typography(cluster)).nonzero()[0].tolist() == [0, 3]
