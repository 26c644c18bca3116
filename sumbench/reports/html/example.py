"""The texts of one example, as example.js reads them.

Each distinct line is stored once: first the source's sentences, then the lines that only
summaries have. An extractive summary is therefore only a list of line indices.
"""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from sumbench.datasets.example import Example
from sumbench.reports.html.details import DetailSection
from sumbench.systems.origins import find_fragments
from sumbench.text.cluster import Cluster
from sumbench.text.language import Language
from sumbench.text.tokenization.lexicon import get_lexicon

# In characters. Past the second limit, a source keeps only the sentences that a summary uses.
_MAX_TEXT_LENGTH, _MAX_SOURCE_LENGTH = 30_000, 100_000


class PageSummary(NamedTuple):
    text: str  # as it was scored
    origins: Sequence[Sequence[int]]
    error: str | None
    details: list[DetailSection]


class _LineTable:
    def __init__(self, cluster: Cluster | None) -> None:
        self.lines = [] if cluster is None else list(cluster.sentences)
        self._sentence_count = len(self.lines)
        self._articles = [] if cluster is None else cluster.articles.tolist()
        self._indices = {line: index for index, line in reversed(list(enumerate(self.lines)))}

    def add_summary(self, summary: PageSummary) -> list[int]:
        """Return the summary's line indices.

        Origins only disambiguate equal sentences, since another splitter may have counted them.
        """
        selected = {}
        for article, position, _ in summary.origins:
            index = bisect_left(self._articles, article) + position
            if index < self._sentence_count:
                selected[self.lines[index]] = index
        lines = _truncate_text(summary.text).split("\n") if summary.text else []
        return [selected[line] if line in selected else self._add_line(line) for line in lines]

    def _add_line(self, line: str) -> int:
        if line not in self._indices:
            self._indices[line] = len(self.lines)
            self.lines.append(line)
        return self._indices[line]


def encode_example(
    summaries: Sequence[PageSummary],
    references: Sequence[str],
    source: Example | None,
    language: Language,
) -> dict[str, Any]:
    cluster = None if source is None else source.cluster
    table = _LineTable(cluster)
    encoded_summaries = [_encode_summary(summary, table) for summary in summaries]
    used_indices = {index for summary in encoded_summaries for index in summary["lines"]}
    references = list(map(_truncate_text, references))
    used_lines = [table.lines[index] for index in used_indices]
    encoded = {
        "references": references,
        "summaries": encoded_summaries,
        "inflections": _group_inflections(references, used_lines, language),
    }
    if cluster is None:
        return encoded | {"lines": table.lines}
    generated_lines = table.lines[len(cluster) :]
    fragments = _find_line_fragments(generated_lines, cluster)
    used_indices.update(sentence for line in fragments for _, _, sentence, _ in line)
    return encoded | {
        "lines": [*_select_source_lines(cluster, used_indices), *generated_lines],
        "title": _truncate_text(cluster.title),
        "articles": cluster.articles.tolist(),
        "paragraphStarts": np.flatnonzero(np.diff(cluster.paragraphs, prepend=-1)).tolist(),
        "fragments": fragments,
    }


def _truncate_text(text: str) -> str:
    return text if len(text) <= _MAX_TEXT_LENGTH else text[:_MAX_TEXT_LENGTH] + " […]"


def _encode_summary(summary: PageSummary, table: _LineTable) -> dict[str, Any]:
    encoded: dict[str, Any] = {"lines": table.add_summary(summary)}
    if summary.error is not None:
        encoded["error"] = _truncate_text(summary.error)
    if summary.details:
        encoded["details"] = summary.details
    return encoded


def _select_source_lines(cluster: Cluster, used_indices: set[int]) -> list[str | None]:
    """Return the source's sentences, with None for each one that is omitted."""
    lines: list[str | None] = []
    total_length = 0
    for index, sentence in enumerate(cluster.sentences):
        is_included = total_length < _MAX_SOURCE_LENGTH or index in used_indices
        lines.append(_truncate_text(sentence) if is_included else None)
        total_length += len(sentence)
    return lines


def _find_line_fragments(lines: list[str], cluster: Cluster) -> list[list[list[int]]]:
    """Return each line's copied fragments, as [start, end, source sentence, offset] in words."""
    fragments: list[list[list[int]]] = [[] for _ in lines]
    if not lines:
        return fragments
    word_ids, starts = cluster.lexicon.encode(lines)
    # One search serves all the lines. An id that no source word has separates them.
    word_ids = np.insert(word_ids, starts[1:], len(cluster.lexicon))
    offsets = (starts + np.arange(len(starts))).tolist()
    for start, end, sentence, source_offset in find_fragments(word_ids, cluster).tolist():
        line = bisect_right(offsets, start) - 1
        fragments[line].append(
            [start - offsets[line], end - offsets[line], sentence, source_offset]
        )
    return fragments


def _group_inflections(
    references: list[str], lines: list[str], language: Language
) -> list[list[str]]:
    """Group the words that share a stem with a reference's word, since the page has no stemmer."""
    lexicon = get_lexicon(language)
    reference_ids, summary_ids = lexicon.encode(references).ids, lexicon.encode(lines).ids
    stem_ids = lexicon.get_stem_ids(language.stem)
    is_shared = np.isin(stem_ids[summary_ids], stem_ids[reference_ids])
    word_ids = np.union1d(reference_ids, summary_ids[is_shared])
    groups, words = defaultdict(list), lexicon.words
    for word_id, stem_id in zip(word_ids.tolist(), stem_ids[word_ids].tolist(), strict=True):
        groups[stem_id].append(words[word_id])
    return sorted(sorted(group) for group in groups.values() if len(group) > 1)
