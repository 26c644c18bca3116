"""Converts Markdown to its prose: one paragraph for each heading, paragraph and list item."""

import re
from collections.abc import Iterator, Sequence
from functools import cache

lazy from markdown_it import MarkdownIt
lazy from markdown_it.token import Token

lazy from sumbench.text.cleaning.html_text import extract_visible_text

_FRONT_MATTER = r"(?s)\A(---|\+\+\+)[ \r]*\n[\w\"'#-][^\n:=]*+[:=].*?\n(?:\1|\.\.\.)[ \r]*\n"
# Extensions of CommonMark that are not prose: display math, footnotes, alerts, link targets.
_EXTENSION_SYNTAX = (
    r"(?m)^\$\$(?:[^$]|\$(?!\$))*+\$\$[ \r]*$|^\[\^[\w-]+\]: .*|\[\^[\w-]+\]|\[![A-Z]+\]"
    r"|^(?:!!!|\?\?\?\+?|:::+)(?: ?\w.*)?$| \{#[\w-]+\}[ \r]*$"
)
_FENCE = r"(?m)^ {0,3}```[\w+#.-]*[ \r]*$"
_TABLE_RULE = r"(?m)^\|? ?:?-{3,}+:? ?\|(?: ?:?-{3,}+:? ?\|?)++[ \r]*$"
_HEADING = r"(?:\n\r?\n#|\n##)#{0,5} (?!#)\S[^\n]{0,150}(?=\n)"
_LINK = r"\[[^\[\]\n]{0,200}\]\((?:https?://|[./#])[^\s()]*+\)"
_MAX_LEAD_IN_WORDS = 12


def is_markdown(text: str) -> bool:
    """Whether a text without a file name is Markdown. One stray construct does not suffice."""
    if "`" in text and "```" in text and len(re.findall(_FENCE, text)) > 1:
        return True
    if "|" in text and "--" in text and re.search(_TABLE_RULE, text):
        return True
    has_heading_mark = "#" in text and "# " in text
    if has_heading_mark and re.match(_HEADING, f"\n\n{text[:200]}"):
        return True
    heading_count = len(re.findall(_HEADING, text)) if has_heading_mark else 0
    link_count = len(re.findall(_LINK, text)) if "]" in text and "](" in text else 0
    return heading_count + link_count > 1 and "\n" in text


@cache
def _create_parser() -> MarkdownIt:
    return MarkdownIt("commonmark").enable(["table", "strikethrough"])


def _render_inline(tokens: Sequence[Token]) -> str:
    """Return the visible words, or nothing if they are only links, as in badges and navigation."""
    parts, has_prose, link_depth, deletion_depth = [], False, 0, 0
    for token in tokens:
        link_depth += token.nesting if token.tag == "a" else 0
        deletion_depth += token.nesting if token.tag == "s" else 0
        if token.type in ("text", "code_inline") and not deletion_depth:
            parts.append(token.content)
            has_prose |= not link_depth and any(map(str.isalpha, token.content))
        elif token.type == "softbreak":
            parts.append("\n")
        elif token.type == "hardbreak" or re.match(r"(?i)<br\b", token.content):
            parts.append("\n\n")
    # A line break is a space, except in scripts without spaces and before a speaker's name.
    text = re.sub(r"(?<=[\u3000-\u9fff\uff00-\uffef])\n(?=[\u3000-\u9fff])", "", "".join(parts))
    text = re.sub(r"(?<!\n)\n(?!\n|\w{1,20}(?: \w{1,20})?: )", " ", text)
    return re.sub(r"^\[[ xX]\] ", "", re.sub(r"  +", " ", text).strip()) if has_prose else ""


def remove_lead_in(paragraph: str) -> str:
    """Remove a short last sentence such as "For example:", whose code or table is left out."""
    if not paragraph.endswith(":"):
        return paragraph
    *_, sentence = re.split(r"(?<=[.!?]) (?=[A-Z])", paragraph)
    is_short = len(sentence.split()) <= _MAX_LEAD_IN_WORDS
    return paragraph.removesuffix(sentence).rstrip() if is_short else paragraph


def _iter_blocks(source: str) -> Iterator[str | None]:
    """Yield the text of each block, and None for code or a table."""
    is_in_table = False
    for token in _create_parser().parse(source):
        if token.tag == "table":
            is_in_table = token.nesting > 0
        if token.type in ("fence", "code_block", "table_open"):
            yield None
        elif token.type == "inline" and not is_in_table:
            yield _render_inline(token.children or [])
        elif token.type == "html_block" and not re.search(r"(?i)<(table|pre)\b", token.content):
            yield extract_visible_text(token.content)


def extract_markdown_prose(source: str) -> str:
    """Return the prose, without code blocks, tables, images, front matter and markup."""
    paragraphs = [""]
    for block in _iter_blocks(re.sub(_EXTENSION_SYNTAX, "", re.sub(_FRONT_MATTER, "", source))):
        if block is None:
            paragraphs[-1:] = [remove_lead_in(paragraphs[-1]), ""]
        else:
            paragraphs.append(block)
    return "\n\n".join(filter(None, paragraphs))
