"""The sample that ships with sumbench."""

from pathlib import Path

from sumbench.datasets.dataset import Dataset

sample = Dataset(
    name="sample",
    title="The sample",
    description="20 model-written news clusters for trying the tool; no download.",
    terms="Part of sumbench.",
    bundled=Path(__file__).with_name("sample.jsonl"),
    note="The sample is model-written, and no basis for comparing methods.",
    reserved=True,
)
