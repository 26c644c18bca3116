"""CNN/DailyMail (Hermann et al. 2015; See et al. 2017), version 3.0.0, with names left in."""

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
    "abisee/cnn_dailymail", "96df5e686bee6baa90b8bee7c28b81fa3fa6223d", "3.0.0"
)
_LIU = "Liu and Lapata 2019"


def _convert_row(row: Row) -> Example:
    """The highlights come one on each line, and stay so."""
    return Example(str(row["id"]), [get_text(row, "article")], [get_text(row, "highlights")])


cnn_dailymail = Dataset(
    name="cnn-dailymail",
    title="CNN/DailyMail",
    description="News stories with their highlights (Hermann et al. 2015; See et al. 2017).",
    terms="Apache-2.0, by its data card: https://huggingface.co/datasets/abisee/cnn_dailymail",
    splits={
        "val": _HUB.split(
            "validation-00000-of-00001.parquet",
            13_368,
            sha256="65a5ccce932b08f050114ce6e3c39355d563fa24f194052bb2f27d1c6c499c91",
        ),
        "test": _HUB.split(
            "test-00000-of-00001.parquet",
            11_490,
            bytes=30_000_471,
            sha256="04e322d2634a96dba76bf9a6294fbbe48e0b36abeae43f13d86ba2c3bebffe4e",
        ),
        "train": _HUB.shards("train", 3, rows=287_113),
    },
    convert_row=_convert_row,
    budget=Budget("sentences", 3),
    published=Published(
        [
            build_published_row("Lead-3", "See et al. 2017", 40.34, 17.70, rougeLsum=36.57),
            build_published_row("Lead-3", _LIU, 40.42, 17.62, rougeLsum=36.67),
            build_published_row(
                "NeuSum (supervised, extractive)", "Zhou et al. 2018", 41.59, 19.01, rougeLsum=37.98
            ),
            build_published_row("Oracle", _LIU, 52.59, 31.24, rougeLsum=48.87),
        ]
    ),
)
