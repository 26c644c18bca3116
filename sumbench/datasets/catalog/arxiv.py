"""arXiv (Cohan et al. 2018): lower-cased and tokenized, with @xmath and @xcite left in."""

from sumbench.datasets.catalog.pubmed import convert_paper
from sumbench.datasets.dataset import Dataset, Published, Repository, build_published_row
from sumbench.settings import Budget

_HUB = Repository.on_hub(
    "ccdv/arxiv-summarization", "240aaf1a969b3f8cd0ade6986bfad0cd730ee288", "document"
)
_COHAN = "Cohan et al. 2018"

arxiv = Dataset(
    name="arxiv",
    title="arXiv",
    description="Scientific papers with their abstracts (Cohan et al. 2018).",
    terms="No licence is stated: https://huggingface.co/datasets/ccdv/arxiv-summarization",
    splits={
        "val": _HUB.split("validation-00000-of-00001.parquet", 6_436),
        "test": _HUB.split("test-00000-of-00001.parquet", 6_440),
        "train": _HUB.shards("train", 15, rows=203_037),
    },
    convert_row=convert_paper,
    budget=Budget("words", 220),
    published=Published(
        [
            build_published_row("LSA", _COHAN, 29.91, 7.42, rougeLsum=25.67),
            build_published_row("SumBasic", _COHAN, 29.47, 6.95, rougeLsum=26.30),
            build_published_row("LexRank", _COHAN, 33.85, 10.73, rougeLsum=28.99),
            build_published_row(
                "MemSum (supervised, extractive)", "Gu et al. 2022", 48.42, 20.30, rougeLsum=42.54
            ),
        ]
    ),
)
