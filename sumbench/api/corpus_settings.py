"""Resolves the settings whose default depends on the data: the language and the splitter."""

import logging
from copy import replace

from sumbench.datasets import Corpus, LoadedCorpus
from sumbench.settings import Preparation
from sumbench.text.language import Language
from sumbench.text.language_detection import resolve_language
from sumbench.text.segmentation.splitters import resolve_splitter


def resolve_corpus_language(corpus: Corpus, requested: str) -> Language:
    if requested.lower() == "auto" and corpus.language:
        requested = corpus.language
    texts = (text for example in corpus for text in (example.articles or example.references)[:1])
    return resolve_language(requested, texts)


def resolve_preparation(
    preparation: Preparation, corpus: Corpus, language: Language
) -> Preparation:
    """Sources that were given as sentences are not split again, unless a splitter is requested."""
    splitter = preparation.splitter
    if corpus.is_split and splitter == "auto":
        splitter = "lines"
    return replace(preparation, splitter=resolve_splitter(splitter, language))


def log_load_report(loaded: LoadedCorpus, language: Language) -> list[str]:
    """Log and return how each file was read, with the language at the end of the last line."""
    corpus, detected = loaded.corpus, ", detected" if language.detected else ""
    *lines, last = loaded.report or [f"{corpus.name}: {len(corpus):,} examples"]
    lines.append(
        f"{last.rstrip('.')}; language {language.code} ({language.name.title()}{detected})"
    )
    for line in lines:
        logging.getLogger("sumbench").info(line)
    return lines
