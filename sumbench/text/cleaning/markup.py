"""Converts a source in Markdown, HTML, XML or newswire SGML to plain text. Prose is unchanged."""

import re
lazy import html.entities

from sumbench.text.cleaning.markdown import extract_markdown_prose, is_markdown
lazy from sumbench.text.cleaning.html_text import extract_visible_text
lazy from sumbench.text.cleaning.web_page import extract_main_text, is_web_page

_TAG = (
    r"<(?P<slash>/?)(?P<name>[A-Za-z][\w:.-]*+)"
    r"""(?P<attributes>\s(?:[^<>"']++|"[^"<]*+"|'[^'<]*+'|["'])*+)?/?>"""
)
_DECLARATION = r"<!--(?:(?!<!--).)*?-->|<![Dd][Oo][Cc][^<>]*+>|<\?xml[^<>]*+>"
_ENTITY = r"&(?:#\d{1,7}|#[xX][0-9a-fA-F]{1,6}|[A-Za-z][A-Za-z0-9]{1,30});"
# Elements that are commonly left unclosed.
_UNCLOSED = frozenset({"br", "hr", "p", "li", "dt", "dd", "tr", "td", "th", "wbr", "html", "body"})
_MAX_SMALL_PAGE_LENGTH = 400


def _is_mentioned(tag: re.Match[str]) -> bool:
    """Whether the tag is used as a noun, as in "wrap it in a <p> element"."""
    before = tag.string[max(tag.start() - 5, 0) : tag.start()]
    return bool(re.search(r"\b(?:an?|[Tt]he) $", before))


def _find_element_names(text: str) -> set[str]:
    """The names in angle brackets that are markup, unlike those of `List<String>` or `<mara>`."""
    opened, closed, certain = set(), set(), set()
    for tag in re.finditer(_TAG, text):
        name, attributes = tag["name"].lower(), (tag["attributes"] or "").strip()
        if tag["slash"]:
            closed.add(name)
        else:
            opened.add(name)
        stands_alone = name in _UNCLOSED and not attributes and not _is_mentioned(tag)
        if stands_alone or re.match(r"[\w:-]+=\S", attributes) or tag[0].endswith("/>"):
            certain.add(name)
    names = certain | (opened & closed)
    return names | closed if names else names


def _decode_entities(text: str) -> str:
    """Only whole entities: `html.unescape` alone would also change "?a=1&copy=2"."""
    if not re.search(_ENTITY, text):
        return text

    def decode(entity: re.Match[str]) -> str:
        known = entity[0][1] == "#" or entity[0][1:] in html.entities.html5
        return html.unescape(entity[0]).replace("\xa0", " ") if known else entity[0]

    return re.sub(_ENTITY, decode, text)


def _strip_markup(text: str, names: set[str]) -> str:
    def escape_unless_markup(match: re.Match[str]) -> str:
        if match["name"]:
            if match["name"].lower() not in names:
                return match[0].replace("<", "&lt;")
            # Attributes are dropped, as an unclosed quote in one would hide the text after it.
            return f"<{match['slash']}{match['name']}{'/' * match[0].endswith('/>')}>"
        return "&lt;" if match[0] == "<" else ""

    pattern = rf"{_TAG}|{_DECLARATION}|<!\[CDATA\[|\]\]>|<"
    return extract_visible_text(re.sub(pattern, escape_unless_markup, text, flags=re.DOTALL))


def _extract_page_text(page: str) -> str:
    """A page with hardly any text has no boilerplate to tell from its main text."""
    if len(page) > _MAX_SMALL_PAGE_LENGTH and (main_text := extract_main_text(page)):
        return main_text
    return _strip_markup(page, _find_element_names(page))


def extract_plain_text(source: str) -> str:
    """Return the text to summarize, with a blank line between blocks."""
    has_bracket = "<" in source
    if has_bracket and is_web_page(source):
        return _extract_page_text(source)
    if is_markdown(source):
        return extract_markdown_prose(source)
    if has_bracket and (names := _find_element_names(source)):
        return _strip_markup(source, names)
    if "&" in source:
        source = _decode_entities(source)
        if "</" in source and (names := _find_element_names(source)):  # feeds escape their HTML
            return _strip_markup(source, names)
    return source
