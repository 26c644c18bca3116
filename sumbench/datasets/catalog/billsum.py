"""BillSum (Kornilova and Eidelman 2019). It has no validation split."""

import re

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

_HUB = Repository.on_hub("FiscalNote/billsum", "3d8510441c06a3d9dfb32eb0d7f80151730bcc4f", "data")
# The bills are wrapped at a fixed width, and a line that continues ends in a space.
_WRAP = re.compile(r" \n *(?=\S)")


def _convert_row(row: Row) -> Example:
    """The title is left out: it describes the bill, and so is close to a reference."""
    return Example("", [_WRAP.sub(" ", get_text(row, "text"))], [get_text(row, "summary")])


billsum = Dataset(
    name="billsum",
    title="BillSum",
    description="US and Californian bills with their summaries (Kornilova and Eidelman 2019).",
    terms="CC0: https://huggingface.co/datasets/FiscalNote/billsum",
    splits={
        "test": _HUB.split(
            "test-00000-of-00001.parquet",
            3_269,
            sha256="2733cb656a2a6fbff0fc012ca50bbf159615ff6451c0adb229884bbd474780b3",
        ),
        "ca-test": _HUB.split("ca_test-00000-of-00001.parquet", 1_237),
        "train": _HUB.split("train-00000-of-00001.parquet", 18_949),
    },
    convert_row=_convert_row,
    budget=Budget("words", 300),  # about the 2,000 characters that the paper allows
    published=Published(
        [
            build_published_row(
                "PEGASUS (HugeNews, abstractive)", "Zhang et al. 2020", 57.31, 40.19, rougeL=45.82
            )
        ]
    ),
)
