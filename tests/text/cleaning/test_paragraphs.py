# ruff: noqa: E501
"""Unwrapping of lines. The samples are model-written."""

import textwrap

import pytest

from sumbench.text.cleaning.paragraphs import find_paragraphs
from tests.helpers.support import build_cluster


def test_wrapped_lines_are_joined_except_headings():
    text = "Tour\nThe band will visit five towns\nalong the coast before reaching\nPort Ash. Go."
    assert build_cluster(text).sentences[:2] == [
        "Tour",
        "The band will visit five towns along the coast before reaching Port Ash.",
    ]


@pytest.mark.parametrize(
    ("language", "space", "width", "sentences"),
    [
        ("zh", "", 14, ["市政府昨天宣布新的地铁线路将在明年春天正式开通。", "该线路共设有十九座车站。"]),
        ("ko", " ", 18, ["시청은 어제 새 지하철 노선이 내년 봄에 개통된다고 밝혔다.", "노선에는 모두 열아홉 개의 역이 들어선다."]),
        ("hi", " ", 37, ["नगर निगम ने कल घोषणा की कि नई मेट्रो लाइन अगले वसंत में शुरू होगी।", "इस लाइन पर उन्नीस स्टेशन होंगे और यात्रा का समय आधा होगा।"]),
        ("he", " ", 30, ["העירייה הודיעה אתמול כי קו הרכבת החדש ייפתח באביב הבא.", "לאורך הקו יוקמו תשע עשרה תחנות חדשות."]),
    ],
)  # fmt: skip
def test_wrapped_text_without_capitals(language, space, width, sentences):
    heading = sentences[0][:4].strip()
    wrapped = "\n".join([heading, *textwrap.wrap(space.join(sentences), width)])
    assert build_cluster(wrapped, language).sentences == [heading, *sentences]


@pytest.mark.parametrize(
    ("wrapped", "joined"),
    [
        ("The environ-\nmental study", "The environmental study"),
        ("The environ\xad\nmental study", "The environmental study"),
        ("THE ENVIRON-\nMENTAL STUDY", "THE ENVIRONMENTAL STUDY"),
        ("Die Umwelt-\nprüfung endet", "Die Umweltprüfung endet"),
        ("A well-\nknown study", "A well-known study"),
        ("A long-term and a long-\nterm study", "A long-term and a long-term study"),
        ("A state-of-\nthe-art study", "A state-of-the-art study"),
        ("The Anglo-\nFrench study of COVID-\n19", "The Anglo-French study of COVID-19"),
        ("The pre-\nand post-war study", "The pre- and post-war study"),
        ("The study -\na long one", "The study - a long one"),
    ],
)
def test_hyphen_at_a_line_end(wrapped, joined):
    assert find_paragraphs(wrapped) == [joined]


@pytest.mark.parametrize(
    "lines",
    [
        ["mara: are we on for friday", "tomas: yes but,", "mara: fine"],
        ["#Person1#: we could go to", "#Person2#: the lake"],
        ["[10:15] mara: lunch at", "[10:16] dr lee: noon"],
        ["3/4/21, 10:15 - mara: lunch at", "3/4/21, 10:16 - tomas: noon"],
        ["Mara (10:15): lunch at", "tomas (10:16): noon"],
        ["mara - lunch at", "tomas - noon"],
        ["<mara> lunch at", "<tomas> noon"],
        ["小王：我们周五还见面吗", "小李：可以。我六点以后到", "小王：那我来订七点的位子"],
        ["Bring these,", "- a tent and", "- boots"],
        ["# what to", "bring a tent."],
        [
            "the ferry is back",
            "a frost ruined most of the cherry crop this year",
            "ok",
            "rain fell",
        ],
    ],
)
def test_chat_turns_and_list_items_are_not_joined(lines):
    assert find_paragraphs("\n".join(lines)) == lines


def test_wrapped_turn_is_joined_and_prose_colon_starts_no_turn():
    chat = "mara: we could go to\nthe lake\ntomas: fine"
    assert find_paragraphs(chat) == ["mara: we could go to the lake", "tomas: fine"]
    prose = "The plan of the council was as\nfollows: close the old bridge and\nbuild a new one."
    assert find_paragraphs(prose) == [prose.replace("\n", " ")]


NEWSWIRE = [
    "Ines Varga, the chair and main owner of North Sound Interisland Ferries, said that two more "
    "ships would be built for the route.",
    "The order was confirmed on Monday by Harbor Commissioner Bartholomew Achterberg.",
]


@pytest.mark.parametrize("separator", ["\n", "\n\n", "\r\n"])
@pytest.mark.parametrize("indent", ["  ", "     ", "\t", "\t   "])
@pytest.mark.parametrize("width", [50, 60, 70])
def test_indented_first_line_is_joined(width, indent, separator):
    spaces = indent.expandtabs()
    wrapped = [textwrap.fill(text, width, initial_indent=spaces) for text in NEWSWIRE]
    article = separator.join(text.replace(spaces, indent, 1) for text in wrapped)
    assert find_paragraphs(article) == find_paragraphs(article.strip()) == NEWSWIRE


@pytest.mark.parametrize(
    "heading", ["    New Ships", "Two New Ferries Ordered".center(70), "Ferries"]
)
def test_heading_above_indented_paragraphs_is_not_joined(heading):
    first, second = textwrap.fill(NEWSWIRE[0]), textwrap.fill(NEWSWIRE[1], initial_indent="    ")
    assert find_paragraphs(f"{heading}\n{first}\n{second}") == [heading.strip(), *NEWSWIRE]
