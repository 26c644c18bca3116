"""Converts examples to the form that every system and metric of a run receives."""

import hashlib
from dataclasses import dataclass

from sumbench.datasets.example import Example
from sumbench.settings import Preparation
from sumbench.text.language import Language
from sumbench.text.preparation import build_cluster, prepare_articles


def derive_example_seed(seed: int, example_id: str) -> int:
    return int.from_bytes(hashlib.blake2b(f"{seed}:{example_id}".encode(), digest_size=8).digest())


@dataclass(frozen=True)
class Preparer:
    preparation: Preparation
    language: Language
    seed: int

    def __call__(self, example: Example, split: bool = True) -> Example:
        """Return `example` with its articles ordered and truncated, and a cluster if `split`."""
        articles, cluster = prepare_articles(example.articles, self.preparation), None
        if split:
            splitter, seed = self.preparation.splitter, derive_example_seed(self.seed, example.id)
            cluster = build_cluster(articles, splitter, self.language, example.title, seed)
        return example._replace(articles=articles, cluster=cluster)

    def is_skipped(self, example: Example) -> bool:
        max_count = self.preparation.skip_longer_than
        return max_count is not None and len(example.prepared()) > max_count
