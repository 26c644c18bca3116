import pytest
from hypothesis import given
from hypothesis import strategies as st

from sumbench.text.cleaning.markdown import extract_markdown_prose
from sumbench.text.cleaning.markup import extract_plain_text

DOCUMENT = """---
title: Mill
---
# The mill {#top}

[![Build](https://example.org/b.svg)](https://example.org) [Home](/)

It **reopened** on
[Friday](https://example.org/friday).[^1] Staff run `grind`. For example:

```sh
grind --fine
```

![The mill in 1990](mill.png)

Orders
------

| Year | Tons |
|---|---|
| 2020 | 15 |

> [!NOTE]
> Sales ~~fell~~ rose &amp; costs held.

- [x] Two millers start in May
- A driver starts in June.

$$
x = 1
$$

<!-- A draft. -->

[^1]: A footnote.
"""
PARAGRAPHS = [
    "The mill",
    "It reopened on Friday. Staff run grind.",
    "Orders",
    "Sales rose & costs held.",
    "Two millers start in May",
    "A driver starts in June.",
]


@pytest.mark.parametrize("line_ending", ["\n", "\r\n"])
def test_markdown_is_read_as_its_prose(line_ending):
    assert extract_plain_text(DOCUMENT.replace("\n", line_ending)).split("\n\n") == PARAGRAPHS


@pytest.mark.parametrize(
    "text",
    [
        "#Person1#: Hello.\n#Person2#: Hi.\n",
        "Results\n# genes analysed\n> 2 fold change\n# linked genes\n    An indented paragraph.",
        "He is # 1 in the *world*.\n\n* A bullet\n* Another",
        "The vote [1](a) passed -- narrowly | Reuters",
    ],
)
def test_prose_with_similar_characters_is_unchanged(text):
    assert extract_plain_text(text) == text


def test_line_breaks_before_speakers_and_in_chinese():
    assert extract_markdown_prose("Al: hi\nBo: hello\nagain") == "Al: hi\nBo: hello again"
    assert extract_markdown_prose("地铁明年\n开通。") == "地铁明年开通。"


PARTS = ["# ", "\n", "```", "|", "---", "[", "](", ")", "$$", "<p>", "> ", "- ", ":", "~~", " x"]


@given(st.lists(st.sampled_from(PARTS), max_size=30))
def test_malformed_markdown_keeps_the_first_paragraph(parts):
    assert extract_markdown_prose("It rained.\n\n" + "".join(parts)).startswith("It rained.")
