"""GovReport (Huang et al. 2021)."""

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
    "ccdv/govreport-summarization", "4e21184e01ae8017e2c036e180fe5e541fef60a0", "document"
)


def _convert_row(row: Row) -> Example:
    return Example("", [get_text(row, "report")], [get_text(row, "summary")])


govreport = Dataset(
    name="govreport",
    title="GovReport",
    description="Long reports of US agencies, with experts' summaries (Huang et al. 2021).",
    terms="CC BY 4.0, by its authors' copy: https://huggingface.co/datasets/launch/gov_report",
    splits={
        "val": _HUB.split("validation-00000-of-00001.parquet", 973),
        "test": _HUB.split("test-00000-of-00001.parquet", 973),
        "train": _HUB.shards("train", 2, rows=17_517),
    },
    convert_row=_convert_row,
    budget=Budget("words", 550),
    published=Published(
        [
            build_published_row(
                "MemSum (supervised, extractive)", "Gu et al. 2022", 59.43, 28.60, rougeLsum=56.69
            ),
        ]
    ),
)
