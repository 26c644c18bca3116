"""Multi-XScience (Lu et al. 2020)."""

import re

from sumbench.datasets.dataset import Dataset, Repository, Row, get_text
from sumbench.datasets.example import Example
from sumbench.settings import Budget

_GITHUB = Repository(
    "https://raw.githubusercontent.com/yaolu/Multi-XScience/65597703a3d458a2ce4c80611d93675a21aa840c/data"
)
_CITATION = re.compile(r"@cite_\d+")


def _convert_row(row: Row) -> Example:
    """The paper's own abstract is part of the source. The reference is its related work.

    As in PRIMERA's code (Xiao et al. 2022), each citation mark becomes the word "cite". A paper
    may give several rows, so its `aid` is no id.
    """
    articles = [get_text(paper, "abstract") for paper in (row, *row["ref_abstract"].values())]
    reference = _CITATION.sub("cite", get_text(row, "related_work"))
    return Example("", articles, [reference], fields={"aid": get_text(row, "aid")})


multi_xscience = Dataset(
    name="multi-xscience",
    title="Multi-XScience",
    description="Related-work paragraphs, from a paper's and cited abstracts (Lu et al. 2020).",
    terms="MIT: https://github.com/yaolu/Multi-XScience",
    splits={
        "val": _GITHUB.split(
            "val.json.gz",
            5_066,
            bytes=7_675_614,
            sha256="fc5a84edad99d9d9fe6e71567b1c198f410e34a3b1e71a56e73b77b930258a8a",
        ),
        "test": _GITHUB.split(
            "test.json.gz",
            5_093,
            bytes=7_601_038,
            sha256="40b08749cc676c28b44e9c328dc3befa659eb2a752344e9388918e47efde3444",
        ),
        "train": _GITHUB.split(
            "train.json.gz",
            30_369,
            bytes=46_052_652,
            sha256="447590bb3580b489fe388ccaf563b771ce310d4054b188e4d4055916653ce915",
        ),
    },
    convert_row=_convert_row,
    budget=Budget("words", 120),  # the references' mean is 116
)
