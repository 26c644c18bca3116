"""Extracts the main text of a whole web page, without its navigation, banners and comments."""

import re
from collections.abc import Iterator
from typing import Any

lazy import trafilatura
lazy from trafilatura.settings import Extractor

from sumbench.text.cleaning.markdown import remove_lead_in

_BLOCK_TAGS = ("p", "head", "item", "list", "quote", "div", "body")
_OMITTED_TAGS = ("code", "table", "graphic")
_PRUNED_ELEMENTS = "//pre|//img|//figure|//nav|//*[@role='navigation' or @role='dialog']"


def is_web_page(text: str) -> bool:
    """Whether `text` is an HTML document rather than a fragment."""
    prefix = r"\ufeff?\s*+(?:(?:<\?xml[^<>]*+>|<!--.*?-->)\s*+)*+"
    return bool(re.match(rf"(?is){prefix}<(?:!doctype html|html|head|body)[\s>]", text[:20_000]))


def _iter_segments(element: Any, is_in_text: bool) -> Iterator[str]:
    """Yield text, LF around each block, CR for a line break, and NUL for an omitted block."""
    is_inline_code = (
        element.tag == "code" and is_in_text and "\n" not in "".join(element.itertext())
    )
    if element.tag in _OMITTED_TAGS and not is_inline_code:
        yield "\n\0\n"
        return
    boundary = "\n" if element.tag in _BLOCK_TAGS else ""
    if element.tag == "lb":
        yield "\r"
    if element.tag in ("p", "head"):  # a lead-in before it belonged to a pruned element
        yield "\n\0\n"
    yield boundary + re.sub(r"\s+", " ", element.text or "")
    for child in element:
        yield from _iter_segments(child, element.tag not in ("body", "div"))
        yield re.sub(r"\s+", " ", child.tail or "")
    yield boundary


def extract_main_text(page: str) -> str:
    """Return one paragraph for each heading, paragraph and list item; nothing if none is found."""
    options = Extractor(comments=False, tables=False)
    options.min_extracted_size = 1  # else a short article is replaced by all text of the page
    document = trafilatura.bare_extraction(page, options=options, prune_xpath=_PRUNED_ELEMENTS)
    if document is None or isinstance(document, dict):
        return ""
    paragraphs = [""]
    for line in "".join(_iter_segments(document.body, False)).split("\n"):
        if line == "\0":
            paragraphs[-1] = remove_lead_in(paragraphs[-1])
        elif line.strip():  # the splitter joins lines that are only wrapped
            paragraphs.append(
                "\n".join(" ".join(part.split()) for part in line.strip().split("\r"))
            )
    return "\n\n".join(filter(None, paragraphs))
