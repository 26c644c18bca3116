"""The check after every join: outputs must not match other rows' references better than their own.

A bad system matches no reference in particular. Shuffled or shifted outputs each match exactly one
reference, and a different one each time. Only that pattern is rejected.
"""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import pairwise

from sumbench.errors import SumbenchError
from sumbench.text.tokenization.tokenizers import tokenize_unicode

_SAMPLE_SIZE = 20
_MAX_CHARACTERS = 600  # of each text
_MAX_SHIFT = 10  # larger shifts count as shuffles
# A shift is confirmed on consecutive rows: a few with clear matches, or more with weak ones.
_CLEAR_BLOCK_SIZE, _WEAK_BLOCK_SIZE = 8, 16
_MAX_BLOCK_COUNT = 4
_MIN_ROWS = 3
# A match is clear with this many shared terms, this cosine, and this ratio over its alternatives.
_MIN_SHARED_TERMS = 3
_MIN_SIMILARITY = 0.06
_MIN_RATIO = 2.0

type Terms = set[str | tuple[str, str]]


def _extract_terms(texts: Iterable[str]) -> Terms:
    terms: Terms = set()
    for text in texts:
        words = tokenize_unicode(text[:_MAX_CHARACTERS])
        terms.update(words, pairwise(words))
    return terms


class _ReferenceIndex:
    """Compares outputs with the references of some rows, by the cosine of IDF-weighted terms."""

    def __init__(self, references: Sequence[Sequence[str]], rows: Iterable[int]) -> None:
        self._terms = {row: _extract_terms(references[row]) for row in rows}
        self._frequencies: Counter[object] = Counter()
        for terms in self._terms.values():
            self._frequencies.update(terms)
        size = len(self._terms) + 1
        self._weights = [math.log(size / max(count, 1)) ** 2 for count in range(size)]

    def _sum_weights(self, terms: Terms) -> float:
        return math.fsum(map(self._weights.__getitem__, map(self._frequencies.__getitem__, terms)))

    def find_best_row(self, output: Terms) -> int:
        """Return the row whose references share the greatest weight with `output`."""
        return max(self._terms, key=lambda row: self._sum_weights(output & self._terms[row]))

    def find_clear_match(self, output: Terms, own_row: int) -> int | None:
        """Return another row whose references match `output` far better than all the others."""
        overlaps = Counter({row: self._sum_weights(output & t) for row, t in self._terms.items()})
        (best_row, overlap), *others = overlaps.most_common(2)
        terms = self._terms[best_row]
        if best_row == own_row or len(output & terms) < _MIN_SHARED_TERMS:
            return None
        norm = math.sqrt(self._sum_weights(output) * self._sum_weights(terms))
        is_distinct = all(overlap > _MIN_RATIO * other for _, other in others)
        return best_row if is_distinct and overlap >= _MIN_SIMILARITY * norm else None


def validate_alignment(
    name: str, outputs: Sequence[str], references: Sequence[Sequence[str]]
) -> None:
    """Raise if the `outputs` of the system `name` are shifted or shuffled against `references`."""
    row_count = len(outputs)
    # A missing line shifts all later rows, so the sample starts from the end.
    rows = range(row_count - 1, -1, -max(1, row_count // _SAMPLE_SIZE))
    rows_by_output = {outputs[row]: row for row in (*rows, *range(row_count)[-3:])}
    sample = {
        row: terms
        for output, row in rows_by_output.items()
        if references[row] and (terms := _extract_terms([output]))
    }
    if len(sample) < _MIN_ROWS:
        return
    index = _ReferenceIndex(references, sample)
    suspects = {row: terms for row, terms in sample.items() if index.find_best_row(terms) != row}
    # A shift affects a range of rows, so it makes two consecutive sampled rows suspect.
    if run_starts := [a for a, b in pairwise(sorted(sample)) if a in suspects and b in suspects]:
        _validate_offsets(name, outputs, references, run_starts)
    min_count = 2 + 0.35 * len(sample)
    if len(suspects) < min_count:
        return
    matches = _find_matches(_ReferenceIndex(references, range(row_count)), suspects)
    if len(set(matches.values())) >= min_count:
        row = min(matches)
        raise SumbenchError(
            f"{name}: the outputs are in a different order than the references: {len(matches)} of "
            f"{len(sample)} sampled outputs match another example's reference, such as output "
            f"{row + 1} that of example {matches[row] + 1}. Restore the order, or give both files "
            "the same ids and join on them with --id-field."
        )


def _find_matches(index: _ReferenceIndex, outputs: dict[int, Terms]) -> dict[int, int]:
    matches = {row: index.find_clear_match(terms, row) for row, terms in outputs.items()}
    return {row: match for row, match in matches.items() if match is not None}


def _validate_offsets(
    name: str, outputs: Sequence[str], references: Sequence[Sequence[str]], suspects: Iterable[int]
) -> None:
    """Raise if most rows of a block at a suspect row match the references at one offset."""
    all_rows = range(len(outputs))
    starts = sorted({max(0, min(row, len(outputs) - _CLEAR_BLOCK_SIZE)) for row in suspects})
    for start in starts[:: -math.ceil(len(starts) / _MAX_BLOCK_COUNT)]:
        rows = all_rows[: start + _WEAK_BLOCK_SIZE][-_WEAK_BLOCK_SIZE:]
        window = all_rows[max(0, rows.start - _MAX_SHIFT) : rows.stop + _MAX_SHIFT]
        index = _ReferenceIndex(references, window)
        terms = {row: _extract_terms([outputs[row]]) for row in rows}
        block = {row: terms[row] for row in all_rows[start : start + _CLEAR_BLOCK_SIZE]}
        _reject_common_offset(name, _find_matches(index, block), len(block))
        if len(rows) == _WEAK_BLOCK_SIZE:
            best_rows = {row: index.find_best_row(terms[row]) for row in rows}
            matches = {row: best for row, best in best_rows.items() if best != row}
            # Where neighbours share a source, a weak system matches its own row just as often.
            if len(matches) >= len(rows) - 1:
                _reject_common_offset(name, matches, len(rows))


def _reject_common_offset(name: str, matches: dict[int, int], row_count: int) -> None:
    offsets = Counter(match - row for row, match in matches.items())
    for offset, count in offsets.most_common(1):
        if count >= _MIN_ROWS and count > row_count / 2:
            row = min(row for row, match in matches.items() if match - row == offset)
            raise SumbenchError(
                f"{name}: the outputs are shifted by {abs(offset)} against the references: "
                f"output {row + 1} matches the reference of example {row + offset + 1}, and its "
                "neighbours do likewise. Look for a missing or extra line, or for ids that start "
                "at 0 in one file and at 1 in the other."
            )
