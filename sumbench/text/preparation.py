"""Source preparation: from an example's articles to its Cluster."""

from collections.abc import Sequence

from sumbench.settings import Preparation
from sumbench.text.cleaning.markup import extract_plain_text
from sumbench.text.cluster import Cluster
from sumbench.text.language import Language
from sumbench.text.segmentation.sentence_table import build_sentence_table
from sumbench.text.segmentation.splitters import (
    resolve_splitter,
    restore_paragraph_breaks,
    split_article,
)
from sumbench.text.tokenization.lexicon import get_lexicon
from sumbench.text.tokenization.words import count_words, truncate_words


def _truncate_articles(articles: Sequence[str], max_words: int) -> list[str]:
    """Divide `max_words` equally among the articles' beginnings, as Fabbri et al. (2019) do.

    What a short article leaves unused goes to the longer ones.
    """
    lengths = count_words(articles).tolist()
    truncated = list(articles)
    by_length = sorted(range(len(articles)), key=lengths.__getitem__)
    for rank, index in enumerate(by_length):
        quota = min(lengths[index], -(-max_words // (len(articles) - rank)))
        truncated[index] = truncate_words(articles[index], quota)
        max_words -= quota
    return truncated


def prepare_articles(articles: Sequence[str], preparation: Preparation) -> list[str]:
    """Return the articles as plain text, ordered and truncated as `preparation` specifies."""
    # Punkt reproduces other tools, which read markup as text.
    texts = list(articles if preparation.splitter == "punkt" else map(extract_plain_text, articles))
    if preparation.longest_article and texts:
        texts = [max(texts, key=len)]
    if preparation.article_order != "given":
        texts.sort(key=len, reverse=preparation.article_order == "longest-first")
    if preparation.truncate_source:
        texts = _truncate_articles(texts, preparation.truncate_source)
    return texts


def build_cluster(
    prepared_articles: Sequence[str],
    splitter: str,
    language: Language,
    title: str = "",
    seed: int = 0,
) -> Cluster:
    """Split the result of `prepare_articles` into sentences and tokens."""
    splitter, lexicon = resolve_splitter(splitter, language), get_lexicon(language)
    uses_rules = splitter == "rules"
    fields = build_sentence_table(
        map(restore_paragraph_breaks, prepared_articles) if uses_rules else prepared_articles,
        lexicon,
        lambda article: split_article(article, splitter, language),
        uses_rules,
    )
    return Cluster(**fields, lexicon=lexicon, language=language, title=title, seed=seed)


def prepare_cluster(
    articles: Sequence[str],
    preparation: Preparation,
    language: Language,
    title: str = "",
    seed: int = 0,
) -> Cluster:
    prepared = prepare_articles(articles, preparation)
    return build_cluster(prepared, preparation.splitter, language, title, seed)
