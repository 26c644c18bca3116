import json
from pathlib import Path

import pytest

from sumbench import SumbenchError, summarize
from sumbench.datasets.checksum import compute_row_checksum
from tests.helpers.files import load
from tests.helpers.support import run_cli, write_file

MARKDOWN = "The mill **reopened** on Friday.\n\n    grind --fine\n\nStaff are _back_.\n"


@pytest.mark.parametrize(
    "text", ["my notes", "missing.txt", "https://example.org/a", Path("my notes"), ["my notes"]]
)
def test_a_path_is_no_text(text):
    write_file("my notes", "It rained.")
    with pytest.raises(SumbenchError, match=r"summarize\(\): text"):
        summarize(text, "lead")


@pytest.mark.parametrize(
    "arguments", [{"text": None}, {"text": b"Rain."}, {"max_words": "9"}, {"algo": 3}, {"title": 1}]
)
def test_an_argument_of_the_wrong_type_is_named(arguments):
    with pytest.raises(SumbenchError, match=f"{next(iter(arguments))} must be"):
        summarize(**{"text": "It rained."} | arguments)


def test_a_lone_surrogate_is_replaced():
    summary = summarize("Суд отменил штраф \ud83d. Решение вступило в силу.", "lead", max_words=4)
    assert summary.sentences == ["Суд отменил штраф \ufffd."]


def test_a_directory_gives_one_summary_for_each_file():
    write_file("docs/10.md", MARKDOWN)
    write_file("docs/2.txt", "Snow shut the pass.")
    write_file("docs/logo.png", b"\x89PNG\0")
    write_file("docs/news/a.story", "Rain fell all day.\n\n@highlight\n\nRain")
    result = run_cli("summarize docs --algo lead --json")
    rows = list(map(json.loads, result.stdout.splitlines()))
    assert [(Path(row["file"]).name, row["sentences"]) for row in rows] == [
        ("2.txt", ["Snow shut the pass."]),
        ("10.md", ["The mill reopened on Friday.", "Staff are back."]),
        ("a.story", ["Rain fell all day."]),
    ]
    assert "logo.png is an image" in result.stderr


def test_an_unreadable_file_fails_after_the_others_are_summarized():
    write_file("a.txt", b"caf\xe9")
    write_file("b.txt", "Snow shut the pass.")
    result = run_cli("summarize a.txt b.txt --each --algo lead", 2)
    assert result.stdout == "==> b.txt <==\nSnow shut the pass.\n\n"
    assert "--encoding a.txt=cp1252" in result.stderr


def test_markdown_data_is_its_prose_and_has_the_checksum_of_its_text():
    write_file("docs/mill.md", MARKDOWN)
    corpus = load("docs").corpus
    assert corpus.sources == load("docs/mill.md").corpus.sources
    assert corpus.sources == [["The mill reopened on Friday.\n\nStaff are back."]]
    assert corpus.checksum == compute_row_checksum("mill", "", MARKDOWN.strip(), "", "")
