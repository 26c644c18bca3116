"""Scores the summaries of a rated file, without a run directory."""

import contextlib
import hashlib
from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import batched
from typing import Any, NamedTuple

import msgspec
import numpy as np

from sumbench.datasets import RatedSummaries
from sumbench.datasets.preparer import Preparer
from sumbench.metrics.metric import Metric, Summarized
from sumbench.pipeline.scoring import extract_summaries, score_batch
from sumbench.systems.origins import find_origins
from sumbench.systems.system import Output
from sumbench.utils.arrays import Floats
from sumbench.utils.execution import Execution
from sumbench.utils.filesystem import get_cache_directory
from sumbench.utils.progress import create_progress_bar
from sumbench.version import __version__

type _Values = Mapping[str, Sequence[float | None]]  # JSON stores NaN as null


class _Group(NamedTuple):
    """The rated summaries that are scored as the outputs for one example."""

    row_indices: list[int]
    item: Summarized


class _ScoreCache:
    """An append-only file of a local model's values by batch, so that a command resumes."""

    def __init__(self, metric: Metric) -> None:
        filename = f"{_compute_key(__version__, metric.signature)}.jsonl"
        self._path = get_cache_directory() / "scores" / filename
        self.values: dict[str, _Values] = {}
        with contextlib.suppress(OSError), self._path.open("rb") as file:
            for line in file:
                with contextlib.suppress(msgspec.DecodeError):  # blank, or truncated by a kill
                    self.values |= msgspec.json.decode(
                        line, type=dict[str, dict[str, list[float | None]]]
                    )

    def add(self, key: str, values: _Values) -> None:
        self.values[key] = values
        with contextlib.suppress(OSError):  # the next command then recomputes the batch
            self._path.parent.mkdir(parents=True, exist_ok=True)
            with self._path.open("ab") as file:
                file.write(b"\n" + msgspec.json.encode({key: values}))


def score_rated_summaries(
    rated: RatedSummaries, metric: Metric, preparer: Preparer, keep_markers: bool, progress: bool
) -> tuple[dict[str, Floats], list[str]]:
    """Return the values of the configured `metric` for each rated summary, and its notes."""
    row_count = len(rated.summaries)
    values: dict[str, Floats] = defaultdict(lambda: np.full((row_count, 1), np.nan))
    groups = _group_summaries(rated, metric, keep_markers)
    cache = _ScoreCache(metric) if metric.execution is Execution.MODEL else None
    metric.plan_requests(row_count, 1)
    options: dict[str, Any] = {"total": row_count, "desc": metric.name, "delay": 1, "leave": False}
    try:
        with create_progress_bar(progress, unit=" summaries", **options) as bar:
            for batch in batched(groups, metric.examples_per_batch, strict=False):
                row_indices = [index for group in batch for index in group.row_indices]
                items = [group.item for group in batch]
                for name, column in _score_items(items, metric, preparer, cache).items():
                    values[name][row_indices, 0] = np.array(column, float)
                bar.update(len(row_indices))
    finally:
        metric.release()
    values = {**values, **metric.finalize_values(dict(values))}
    return {name: column[:, 0] for name, column in values.items()}, metric.get_notes(values)


def _group_summaries(rated: RatedSummaries, metric: Metric, keep_markers: bool) -> list[_Group]:
    # Fields can differ between the rows of one example, but a comparison needs all those rows.
    is_per_row = "fields" in metric.needs and "baseline" not in metric.needs
    indices_by_key = defaultdict(list)
    for index, example in enumerate(rated.examples):
        key = index if is_per_row else rated.example_indices.item(index)
        indices_by_key[key, tuple(example.articles), tuple(example.references)].append(index)
    groups = []
    for indices in indices_by_key.values():
        outputs = [Output.from_text(rated.summaries[index]) for index in indices]
        item = Summarized(rated.examples[indices[0]], outputs)
        groups.append(_Group(indices, item if keep_markers else extract_summaries(item)))
    return groups


def _score_items(
    items: Sequence[Summarized], metric: Metric, preparer: Preparer, cache: _ScoreCache | None
) -> _Values:
    def compute_values() -> _Values:
        metric.start()
        scores = score_batch(metric, [_prepare_item(item, metric, preparer) for item in items])
        return {name: list(map(float, column)) for name, column in scores.values.items()}

    if cache is None:
        return compute_values()
    texts = [
        (example.articles, example.references, [output.text for output in outputs])
        for example, outputs in items
    ]
    if (key := _compute_key(preparer.language.key, texts)) not in cache.values:
        cache.add(key, compute_values())
    return cache.values[key]


def _prepare_item(item: Summarized, metric: Metric, preparer: Preparer) -> Summarized:
    if not metric.needs & {"source", "origins"}:
        return item
    example, outputs = preparer(item.example), item.outputs
    if "origins" in metric.needs:
        cluster = example.prepared()
        outputs = [
            output._replace(origins=find_origins(output.text, cluster)) for output in outputs
        ]
    return Summarized(example, outputs)


def _compute_key(*parts: object) -> str:
    return hashlib.sha256(msgspec.json.encode(parts)).hexdigest()[:32]
