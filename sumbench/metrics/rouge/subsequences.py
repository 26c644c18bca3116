"""Bit-parallel longest common subsequences (LCS), 64 table cells per step (Hyyrö 2004).

The reference's tokens are the rows of the table, one bit each, in blocks of 64. A guard row
precedes each of its lines and stops the carry, so the tables of all lines are filled at once.
The candidate's tokens are the columns. In a column's state, a set bit is a row where the LCS
length does not increase. Tokens that the other text lacks get no row or column.
"""

import cython
import numpy as np
from cython.cimports.sumbench.utils.views import BitsView, Int32View, IntView

from sumbench.text.tokenization.lexicon import EncodedTexts
from sumbench.utils.arrays import Ints


def count_lcs_matches(texts: EncodedTexts, references: IntView, candidates: IntView) -> Ints:
    """Return three rows with an entry for each pair of text indices.

    They are the LCS length of the full texts, the clipped union LCS of their lines, and the
    number of distinct tokens in that union. Consecutive pairs with the same reference share its
    preprocessing.
    """
    result = np.empty((3, len(references)), np.int64)
    lcs_lengths: IntView = result[0]
    union_sizes: IntView = result[1]
    distinct_counts: IntView = result[2]
    table = _LcsTable(texts, references, candidates)
    for pair in range(len(references)):
        if pair == 0 or references[pair] != references[pair - 1]:
            table.load_reference(references[pair])
        table.load_columns(candidates[pair])
        table.load_rows()
        lcs_lengths[pair] = table.fill()
        distinct_counts[pair] = table.backtrack()
        union_sizes[pair] = table.count_marked_tokens()
    return result


@cython.final
@cython.cclass
class _LcsTable:
    """Buffers for one pair at a time.

    A token's local id is its last index in `_reference_ids`, which keeps the lookup tables small.
    Guards, and tokens that the reference lacks, have local id 0.
    """

    _ids: IntView
    _line_starts: IntView
    _text_starts: IntView
    _local_ids: Int32View  # by token id
    _reference: cython.Py_ssize_t
    _reference_ids: Int32View  # local ids, with a guard before each line
    _reference_length: cython.Py_ssize_t
    _block_count: cython.Py_ssize_t
    _column_count: cython.Py_ssize_t
    _rows: Int32View  # local ids
    _columns: Int32View  # local ids
    # By column. The two masks have all bits set or none.
    _line_start_masks: BitsView
    _next_match_masks: BitsView  # whether the reference contains the candidate's next token
    _text_carries: BitsView
    _line_carries: BitsView
    # By block and column: the rows at which backtracking leaves the column.
    _stops: BitsView
    # By local id.
    _match_masks: BitsView  # the token's rows in the current block
    _mark_counts: Int32View
    _is_in_candidate: Int32View

    def __init__(self, texts: EncodedTexts, references: IntView, candidates: IntView) -> None:
        self._ids, self._line_starts, self._text_starts, vocabulary_size = texts
        max_blocks: cython.Py_ssize_t = 0
        max_columns: cython.Py_ssize_t = 0
        max_stops: cython.Py_ssize_t = 0
        for pair in range(len(references)):
            reference, candidate = references[pair], candidates[pair]
            line_count = self._text_starts[reference + 1] - self._text_starts[reference]
            block_count = (self._count_tokens(reference) + line_count + 63) // 64
            max_blocks = max(max_blocks, block_count)
            max_columns = max(max_columns, self._count_tokens(candidate))
            max_stops = max(max_stops, block_count * self._count_tokens(candidate))
        self._reference = -1
        self._local_ids = np.zeros(vocabulary_size, np.int32)
        self._rows = np.empty(64 * max_blocks + 1, np.int32)
        self._reference_ids = np.empty(len(self._rows), np.int32)
        self._is_in_candidate = np.zeros(len(self._rows), np.int32)
        self._match_masks = np.zeros(len(self._rows), np.uint64)
        self._mark_counts = np.zeros(len(self._rows), np.int32)
        self._columns = np.empty(max_columns + 1, np.int32)
        self._line_start_masks = np.empty(max_columns + 1, np.uint64)
        self._next_match_masks = np.empty(max_columns + 1, np.uint64)
        self._text_carries = np.empty(max_columns, np.uint64)
        self._line_carries = np.empty(max_columns, np.uint64)
        self._stops = np.empty(max_stops, np.uint64)

    @cython.cfunc
    def _get_offset(self, text: cython.Py_ssize_t) -> cython.Py_ssize_t:
        return self._line_starts[self._text_starts[text]]

    @cython.cfunc
    def _count_tokens(self, text: cython.Py_ssize_t) -> cython.Py_ssize_t:
        return self._get_offset(text + 1) - self._get_offset(text)

    @cython.cfunc
    def load_reference(self, text: cython.Py_ssize_t) -> None:
        if self._reference >= 0:
            end = self._get_offset(self._reference + 1)
            for index in range(self._get_offset(self._reference), end):
                self._local_ids[self._ids[index]] = 0
        self._reference = text
        length: cython.Py_ssize_t = 0
        for line in range(self._text_starts[text], self._text_starts[text + 1]):
            self._reference_ids[length] = 0
            length += 1
            for index in range(self._line_starts[line], self._line_starts[line + 1]):
                self._reference_ids[length] = self._ids[index]
                self._local_ids[self._ids[index]] = length
                length += 1
        for index in range(length):
            self._reference_ids[index] = self._local_ids[self._reference_ids[index]]
        self._reference_length = length

    @cython.cfunc
    def load_columns(self, text: cython.Py_ssize_t) -> None:
        """Write a column for each token that the reference contains.

        Any other token's column would equal the previous one. It affects only backtracking, which
        leaves it at a row where the length increases, and so skips the matches below that row.
        """
        column: cython.Py_ssize_t = 0
        for line in range(self._text_starts[text], self._text_starts[text + 1]):
            first_column, last_index = column, self._line_starts[line + 1] - 1
            for index in range(self._line_starts[line], last_index + 1):
                # Written unconditionally and kept only for a match, which avoids a branch.
                local_id = self._local_ids[self._ids[index]]
                next_id = self._local_ids[self._ids[min(index + 1, last_index)]]
                self._columns[column] = local_id
                self._next_match_masks[column] = _broadcast(next_id != 0)
                self._line_start_masks[column] = 0
                column += local_id != 0
            self._line_start_masks[first_column] = _broadcast(True)
        self._line_start_masks[column] = _broadcast(True)
        self._column_count = column

    @cython.cfunc
    def load_rows(self) -> None:
        """Write a row for each guard and each token that the candidate contains.

        Backtracking would pass upward through any other token's row. Guards pad the last block.
        """
        for column in range(self._column_count):
            self._is_in_candidate[self._columns[column]] = 1
        self._is_in_candidate[0] = 1
        row_count: cython.Py_ssize_t = 0
        for index in range(self._reference_length):
            local_id = self._reference_ids[index]
            self._rows[row_count] = local_id
            row_count += self._is_in_candidate[local_id]
        self._block_count = (row_count + 63) // 64
        for row in range(row_count, 64 * self._block_count + 1):
            self._rows[row] = 0
        for index in range(self._reference_length):
            self._is_in_candidate[index] = self._mark_counts[index] = 0

    @cython.cfunc
    def fill(self) -> cython.Py_ssize_t:
        """Return the LCS length of the full texts, and record the stops of the line tables.

        A stop is a match, a row where the length increases, or a guard.
        """
        column_count = self._column_count
        for column in range(column_count):
            self._text_carries[column] = self._line_carries[column] = 0
        length: cython.Py_ssize_t = 0
        for block in range(self._block_count):
            bit: cython.ulonglong = 1
            for row in range(64 * block, 64 * block + 64):
                self._match_masks[self._rows[row]] |= bit
                bit <<= 1
            token_rows = ~self._match_masks[0]
            text_state: cython.ulonglong = _broadcast(True)
            line_state: cython.ulonglong = _broadcast(True)
            for column in range(column_count):
                matches = self._match_masks[self._columns[column]]
                text_state, self._text_carries[column] = _advance_column(
                    text_state, matches, self._text_carries[column]
                )
                line_state = (line_state | self._line_start_masks[column]) & token_rows
                line_state, self._line_carries[column] = _advance_column(
                    line_state, matches, self._line_carries[column]
                )
                stops = (matches & self._next_match_masks[column]) | ~(line_state & token_rows)
                self._stops[block * column_count + column] = stops
            for row in range(64 * block, 64 * block + 64):
                self._match_masks[self._rows[row]] = 0
                length += ~text_state & 1
                text_state >>= 1
        return length

    @cython.cfunc
    def backtrack(self) -> cython.Py_ssize_t:
        """Mark the rows in an LCS of their line and any candidate line. Ties move up, not left.

        Return the number of distinct marked tokens. Each reference line has one bit in `cursors`.
        Blocks are bit-reversed, so one addition carries every cursor up to its next stop.
        """
        column_count = self._column_count
        for column in range(column_count):
            self._line_carries[column] = 0
        distinct_count: cython.Py_ssize_t = 0
        for block in range(self._block_count - 1, -1, -1):
            bit: cython.ulonglong = 1
            for row in range(64 * block + 63, 64 * block - 1, -1):
                self._match_masks[self._rows[row]] |= bit
                bit <<= 1
            guards = self._match_masks[0]
            line_ends: cython.ulonglong = (
                guards << 1 | (self._rows[64 * block + 64] == 0)
            ) & ~guards
            cursors: cython.ulonglong = 0
            matches: cython.ulonglong = 0
            marks: cython.ulonglong = 0
            for column in range(column_count - 1, -1, -1):
                restart = self._line_start_masks[column + 1]
                cursors = (cursors & ~restart) | (line_ends & restart) | self._line_carries[column]
                passable = ~_reverse_bits(self._stops[block * column_count + column])
                moved = cursors + passable
                # A cursor leaves the block past its top row, or by a match there in the last step.
                self._line_carries[column] = (moved < passable) | (matches & ~restart) >> 63
                cursors = moved & ~passable
                matches = cursors & self._match_masks[self._columns[column]]
                marks |= matches
                cursors += matches
            for row in range(64 * block + 63, 64 * block - 1, -1):
                local_id = self._rows[row]
                self._match_masks[local_id] = 0
                distinct_count += marks & (self._mark_counts[local_id] == 0)
                self._mark_counts[local_id] += marks & 1
                marks >>= 1
        return distinct_count

    @cython.cfunc
    def count_marked_tokens(self) -> cython.Py_ssize_t:
        """Return the number of marks, clipped by the candidate's token counts."""
        count: cython.Py_ssize_t = 0
        for column in range(self._column_count):
            count += self._mark_counts[self._columns[column]] > 0
            self._mark_counts[self._columns[column]] -= 1
        return count


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _broadcast(flag: cython.ulonglong) -> cython.ulonglong:
    """Return 64 copies of `flag`, which is 0 or 1."""
    return 0 - flag


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _advance_column(
    state: cython.ulonglong, matches: cython.ulonglong, carry: cython.ulonglong
) -> tuple[cython.ulonglong, cython.ulonglong]:
    """Return one block of the next column's state, and the carry into the block below it."""
    matched = state & matches
    total = state + matched + carry
    return total | (state & ~matches), (matched | (state & ~total)) >> 63


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _reverse_bits(bits: cython.ulonglong) -> cython.ulonglong:
    bits = _swap_groups(bits, 1, 0x5555555555555555)
    bits = _swap_groups(bits, 2, 0x3333333333333333)
    bits = _swap_groups(bits, 4, 0x0F0F0F0F0F0F0F0F)
    bits = _swap_groups(bits, 8, 0x00FF00FF00FF00FF)
    bits = _swap_groups(bits, 16, 0x0000FFFF0000FFFF)
    return bits >> 32 | bits << 32


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _swap_groups(
    bits: cython.ulonglong, width: cython.int, mask: cython.ulonglong
) -> cython.ulonglong:
    """Swap each group of `width` bits in `mask` with the group above it."""
    return (bits >> width & mask) | (bits & mask) << width
