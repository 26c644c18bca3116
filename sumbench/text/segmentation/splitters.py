"""The sentence splitters behind `--splitter`."""

import re
from collections.abc import Callable
from functools import cache

lazy import sentencex
lazy from nltk.tokenize import PunktTokenizer

from sumbench.errors import SumbenchError
from sumbench.text.cleaning.paragraphs import find_paragraphs
from sumbench.text.language import Language
from sumbench.text.segmentation.sentence_rules import split_by_rules
from sumbench.text.segmentation.unpunctuated import split_thai, split_transcript
lazy from sumbench.text.segmentation.merging import SentenceMerger


@cache
def _load_punkt(language: Language) -> Callable[[str], list[str]]:
    try:
        return PunktTokenizer(language.name).tokenize
    except LookupError, OSError:
        raise SumbenchError(
            f"--splitter punkt requires the Punkt tables for {language.name}: "
            "download them with python -m nltk.downloader punkt_tab"
        ) from None


def _build_sentencex_splitter(article: str, language: Language) -> Callable[[str], list[str]]:
    """sentencex, with other rules for what it does not split, or splits wrongly."""
    if language.code == "en":
        return lambda paragraph: sentencex.segment("en", paragraph)
    if language.code in ("th", "lo"):
        return split_thai
    merger = SentenceMerger(article, language)
    # In Latin script sentencex ends no sentence before a lower-case letter.
    if article.islower() and re.search(r"\. [a-z]", article):
        return lambda paragraph: merger.merge_segments(split_by_rules([paragraph]))
    return lambda paragraph: merger.merge_segments(sentencex.segment(language.code, paragraph))


def resolve_splitter(splitter: str, language: Language) -> str:
    """Return the splitter that `auto` stands for. Raise if the splitter is unavailable."""
    if splitter == "auto":
        splitter = "rules" if language.code == "en" else "sentencex"
    if splitter == "punkt":
        _load_punkt(language)
    return splitter


def _split_paragraphs(paragraphs: list[str], split: Callable[[str], list[str]]) -> list[str]:
    return [segment for paragraph in paragraphs for segment in (*split(paragraph), "")]


def restore_paragraph_breaks(article: str) -> str:
    """Multi-News's lower-cased release marks the end of a paragraph with a run of spaces."""
    return re.sub("   +", "\n\n", article) if article.islower() else article


def split_article(article: str, splitter: str, language: Language) -> list[str]:
    """Return the sentences, unstripped, with a blank string at each paragraph's end."""
    if splitter == "lines":
        return [*article.split("\n"), ""]
    if splitter == "punkt":  # it reproduces other tools, so its output is not corrected
        return _split_paragraphs(find_paragraphs(article), _load_punkt(language))
    article = restore_paragraph_breaks(article)
    paragraphs = find_paragraphs(article)
    if splitter == "rules":
        segments = split_by_rules(paragraphs)
    else:
        segments = _split_paragraphs(paragraphs, _build_sentencex_splitter(article, language))
    return split_transcript(segments, article)
