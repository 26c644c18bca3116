"""XSum (Narayan et al. 2018)."""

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

_HUB = Repository.on_hub("EdinburghNLP/xsum", "7d4d486c2f8ef850b1a11aead99b894ff3dd7da9", "data")
_NARAYAN = "Narayan et al. 2018"


def _convert_row(row: Row) -> Example:
    return Example(str(row["id"]), [get_text(row, "document")], [get_text(row, "summary")])


xsum = Dataset(
    name="xsum",
    title="XSum",
    description="BBC articles with summaries of one sentence (Narayan et al. 2018).",
    terms="No licence is stated: https://huggingface.co/datasets/EdinburghNLP/xsum",
    splits={
        "val": _HUB.split("validation-00000-of-00001.parquet", 11_332),
        "test": _HUB.split(
            "test-00000-of-00001.parquet",
            11_334,
            bytes=16_731_226,
            sha256="224e9dbc6fed987759c1954603b43cb280b8d475d78893779130aa707d967ed7",
        ),
        "train": _HUB.split("train-00000-of-00001.parquet", 204_045),
    },
    convert_row=_convert_row,
    budget=Budget("sentences", 1),
    published=Published(
        [
            build_published_row("Random", _NARAYAN, 15.16, 1.78, rougeL=11.27),
            build_published_row("Lead", _NARAYAN, 16.30, 1.60, rougeL=11.95),
            build_published_row("Oracle", _NARAYAN, 29.79, 8.81, rougeL=22.66),
        ]
    ),
)
