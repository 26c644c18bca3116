"""Extracts the visible text of HTML, XML or SGML, as paragraphs."""

import re
from collections import Counter
from html.parser import HTMLParser


def _parse_names(names: str) -> frozenset[str]:
    return frozenset(names.split())


_BLOCKS = _parse_names("""address article aside blockquote caption dd details div dl dt figcaption
    figure h1 h2 h3 h4 h5 h6 header li main ol p section summary table td th tr ul""")
_INLINE = _parse_names("""a abbr b bdi bdo big cite code data del dfn em font i img ins kbd label
    mark q ruby samp small span strike strong sub sup time tt u var wbr""")
# Elements that are invisible, or that are a page's navigation.
_HIDDEN = _parse_names("""head script style noscript template svg iframe select button rt rp nav
    footer""")


class _TextCollector(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.parts: list[str] = []
        self._open: Counter[str] = Counter()
        self._inline_tags: set[str] = set()
        self._in_sentence = False

    def _is_inside(self, names: frozenset[str]) -> bool:
        return not names.isdisjoint(self._open)

    def _add_break(self, line_breaks: str) -> None:
        self.parts.append(line_breaks)
        self._in_sentence = False

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self._open[tag] += 1
        if tag == "br":
            self._add_break("\n")
        # An element that HTML does not know is a block, unless it opens inside a sentence.
        elif tag in _INLINE or (self._in_sentence and tag not in _BLOCKS | {"hr", "pre"}):
            self._inline_tags.add(tag)
        else:
            self._inline_tags.discard(tag)
            self._add_break("\n\n")

    def handle_endtag(self, tag: str) -> None:
        self._open[tag] -= 1
        if self._open[tag] <= 0:
            del self._open[tag]
        if tag != "br" and tag not in self._inline_tags:
            self._add_break("\n\n")

    def handle_data(self, data: str) -> None:
        if self._is_inside(_HIDDEN):
            return
        # Outside blocks this may be plain text with a stray tag, whose line breaks count.
        if self._is_inside(_BLOCKS) and "pre" not in self._open:
            data = re.sub(r"\s+", _collapse_whitespace, data)
        self.parts.append(data)
        if last := data.rstrip(" \t")[-1:]:
            self._in_sentence = last not in ".?!。\n"


def _collapse_whitespace(space: re.Match[str]) -> str:
    """Return a space, but keep a blank line inside text unless a lower-case letter follows."""
    following = space.string[space.end() : space.end() + 1]
    is_inside_text = space.start() > 0 and following and not following.islower()
    return "\n\n" if is_inside_text and space[0].count("\n") > 1 else " "


def _remove_unclosed_hidden_tags(document: str) -> str:
    """Scraped text keeps stray tags, and one such <script> would hide all that follows it."""
    last_closed = {tag[1].lower(): tag.start() for tag in re.finditer(r"</(\w+)", document)}

    def keep_if_closed(tag: re.Match[str]) -> str:
        return tag[0] if tag.start() < last_closed.get(tag[1].lower(), 0) else " "

    return re.sub(rf"<({'|'.join(_HIDDEN)})(?:\s[^<>]*)?>", keep_if_closed, document, flags=re.I)


def _extract_story(document: str) -> str:
    """Newswire SGML (TREC, DUC, Gigaword) has its story in TEXT, among catalogue fields."""
    if not re.search(r"<DOC[\s>]", document, re.I):
        return document
    parts = re.split(r"</?TEXT>", document, flags=re.I)
    return "\n\n".join(parts[1::2]) or document


def extract_visible_text(document: str) -> str:
    collector = _TextCollector()
    collector.feed(_remove_unclosed_hidden_tags(_extract_story(document)))
    collector.close()
    lines = (" ".join(line.split()) for line in "".join(collector.parts).split("\n"))
    return re.sub(r"\n{3,}", "\n\n", "\n".join(lines)).strip()
