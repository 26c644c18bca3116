"""PubMed (Cohan et al. 2018): lower-cased and tokenized."""

from sumbench.datasets.dataset import (
    Dataset,
    Published,
    Repository,
    Row,
    build_published_row,
    get_text,
)
from sumbench.datasets.example import Example
from sumbench.settings import Budget

_HUB = Repository.on_hub(
    "ccdv/pubmed-summarization", "6b30a2cae59b11ed77cb19959bffccbbd18e1106", "document"
)
_COHAN = "Cohan et al. 2018"


def _join_lines(text: str) -> str:
    """Many line breaks are inside a sentence. Each becomes one space: two would end a paragraph."""
    return " ".join(filter(None, map(str.strip, text.split("\n"))))


def convert_paper(row: Row) -> Example:
    article, abstract = get_text(row, "article"), get_text(row, "abstract")
    return Example("", [_join_lines(article)], [_join_lines(abstract)])


pubmed = Dataset(
    name="pubmed",
    title="PubMed",
    description="Biomedical papers with their abstracts (Cohan et al. 2018).",
    terms="No licence is stated: https://huggingface.co/datasets/ccdv/pubmed-summarization",
    splits={
        "val": _HUB.split("validation-00000-of-00001.parquet", 6_633),
        "test": _HUB.split(
            "test-00000-of-00001.parquet",
            6_658,
            bytes=58_464_984,
            sha256="d315d092a3b2d9eeec9cc5869f5526ade3c5b4495693f0f8c7f1de1feeb8e6c3",
        ),
        "train": _HUB.shards("train", 5, rows=119_924),
    },
    convert_row=convert_paper,
    budget=Budget("words", 200),
    published=Published(
        [
            build_published_row("LSA", _COHAN, 33.89, 9.93, rougeLsum=29.70),
            build_published_row("SumBasic", _COHAN, 37.15, 11.36, rougeLsum=33.43),
            build_published_row("LexRank", _COHAN, 39.19, 13.89, rougeLsum=34.59),
            build_published_row(
                "MemSum (supervised, extractive)", "Gu et al. 2022", 49.25, 22.94, rougeLsum=44.42
            ),
        ]
    ),
)
