"""Claim extraction: formatting and commentary are removed, and every assertion is kept."""

import pytest

from sumbench.metrics.parts.claims import extract_claims, remove_label
from sumbench.text.language import find_language

FIRST, SECOND = "The school reopens on Friday.", "Parents had waited 3 months."
ENGLISH = find_language("en")


@pytest.mark.parametrize(
    "layout",
    [
        "{} {}",
        "## Summary\n\n{} {}",
        "# School reopening\n{}\n### Background\n{}",
        "Reopening\n=========\n{} {}",
        "**Key points**\n- {}\n- {}",
        "**Latest developments:**\n* {}\n  + {}",
        "Main developments\n• {}\n• {}",
        "Actions taken:\n{}\n{}",
        "The main issues were:\n{}\n{}",
        "Summary\n{} {}",
        "Summary: {} {}",
        "**TL;DR:** {} {}",
        "Here is a summary: {} {}",
        "Here is a short summary of the article.\n{} {}",
        "Sure! Here’s a summary of the story about the school in 50 words:\n\n{} {}",
        "Certainly! Below is a recap of the announcement:\n{} {}",
        "Based on the passage, here is a concise summary:\n{} {}",
        "{} {}\n\nLet me know if you need anything else!",
        "{} {} I hope this helps.\n(Word count: 10)",
        "1. {}\n2. {}",
        "1.{}\n2.{}",
        "1) {}\n\n10) {}",
        "(a) {}\n(b) {}",
        "i. {}\nii. {}",
        "I. {}\nII. {}",
        "1.1 {}\n1.2 {}",
        "**1.** {}\n**2.** {}",
        "1.\n{}\n2.\n{}",
        "1. {} 2. {}",
        "Key points: (1) {} (2) {}",
        "> **{}**\n---\n*{}*",
        "A. {}\nB. {}",
        "• {} • {}",
        "① {}\n✅ {}",
        "1 - {}\n2: {}",
        "#1 {}\n100. {}",
        "Step 1: {}\nStep 2: {}",
        "Of course!\nHere's a brief overview of what happened at the school.\n{} {}",
        "Background\n\n{}\n## What is new\n{}",
        "{}\nIn summary, {}",
        "- [x] {}\n- [ ] {}",
    ],
)
def test_layout_is_not_a_claim(layout):
    assert extract_claims(layout.format(FIRST, SECOND).split("\n"), ENGLISH) == [FIRST, SECOND]


@pytest.mark.parametrize(
    "claim",
    [
        "Two people were killed:",
        "The council fired 40 teachers:",
        "The summary judgment favored the bank.",
        "A summary of the audit shows fraud: the mayor took bribes.",
        "-5 points was the margin.",
        "1995 was the warmest year.",
        "3.5 million people voted.",
        "J. Smith resigned.",
        "Agent: the refund failed.",
        "The team scored 12 points.",
        "They made 12 points.",
        "The file_name_here was 2 * 3 * 4 bytes.",
        "3.5 Million people voted.",
    ],
)
def test_an_assertion_is_kept(claim):
    assert extract_claims([claim, FIRST], ENGLISH) == [claim, FIRST]


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        (["## Mayor arrested"], ["Mayor arrested"]),
        (["## Mayor stole $5 million", FIRST], ["Mayor stole $5 million", FIRST]),
        (["**The mayor was arrested**", FIRST], ["The mayor was arrested", FIRST]),
        (["## Summary", "Here is a summary:"], []),
        (["Refund issued", "Account closed"], ["Refund issued", "Account closed"]),
        ([FIRST, "- Mayor arrested", SECOND], [FIRST, "Mayor arrested", SECOND]),
        ([], []),
    ],
)
def test_a_heading_that_asserts_something_is_a_claim(lines, expected):
    assert extract_claims(lines, ENGLISH) == expected


@pytest.mark.parametrize(
    ("language", "lines"),
    [
        ("de", ["Hier ist eine kurze Zusammenfassung:", "1. Die Schule öffnet wieder."]),
        ("zh", ["摘要：", "1、学校周五重新开放。"]),
    ],
)
def test_other_languages(language, lines):
    assert extract_claims(lines, find_language(language)) == [lines[1][2:].strip()]


def test_remove_label():
    assert remove_label(f"Root cause: {FIRST}", ENGLISH) == FIRST
    assert remove_label("She was clear: no.", ENGLISH) == "She was clear: no."
