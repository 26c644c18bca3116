"""Fits a grid to the page's width, by splitting it or by scaling its font."""

import math
import re
from collections.abc import Sequence

from sumbench.reports.tables.grid import Grid

# In digit widths: what fits both 1,280 px and A4, a column's padding, and where labels wrap.
_PAGE_WIDTH, _COLUMN_PADDING, _MAX_LABEL_WIDTH = 134, 2, 28
_MIN_FONT_SCALE = 0.92  # a grid that fits at this scale is not split
_BREAK_POINT_PATTERN = re.compile(r"(?<=[:,=/])(?=\S)(?!(?<=\d,)\d)")


def split_at_break_points(label: str) -> list[str]:
    """Split where a line may break, as in `lexrank:` `threshold=` `0.2`."""
    return _BREAK_POINT_PATTERN.split(label)


def _estimate_width(grid: Grid, index: int, wrap_labels: bool = False) -> int:
    """Estimate a column's width. Its heading always wraps between words."""
    heading, cells = grid.header[index], [row[index] for row in grid.rows]
    texts = {cell.text + cell.mark for cell in cells}
    if heading.is_text and wrap_labels:
        texts = {word for text in texts for word in " ".join(split_at_break_points(text)).split()}
    width = max(map(len, texts), default=0)
    if heading.is_text:
        width = min(width, _MAX_LABEL_WIDTH)
    if interval_width := max((len(cell.half_width) for cell in cells), default=0):
        width += interval_width + 2
    heading_width = max(map(len, heading.label.split()), default=0) + 2
    return max(width, min(heading_width, _MAX_LABEL_WIDTH)) + _COLUMN_PADDING


def compute_font_scale(grid: Grid) -> float:
    """Return a scale below 1 if the grid is too wide even with wrapped labels."""
    widths = (_estimate_width(grid, index, wrap_labels=True) for index in range(len(grid.header)))
    return min(1.0, _PAGE_WIDTH / sum(widths))


def _group_columns_by_label(grid: Grid) -> list[list[int]]:
    """Group each score with the same score on the other data sets. The mean rank comes first."""
    indices_by_label: dict[str, list[int]] = {}
    for index in range(grid.label_column_count, len(grid.header)):
        indices_by_label.setdefault(grid.header[index].label, []).append(index)
    return sorted(indices_by_label.values(), key=lambda group: bool(grid.header[group[0]].group))


def split_wide_grid(grid: Grid) -> list[Grid]:
    """Split a grid of scores that is too wide into parts of similar width."""
    has_scores = any(heading.column for heading in grid.header)
    if not has_scores or compute_font_scale(grid) >= _MIN_FONT_SCALE:
        return [grid]
    widths = [_estimate_width(grid, index) for index in range(len(grid.header))]

    def sum_widths(indices: Sequence[int]) -> int:
        return sum(widths[index] for index in indices)

    max_width = _PAGE_WIDTH - sum(widths[: grid.label_column_count])
    total_width = sum(widths[grid.label_column_count :])
    target_width = total_width / math.ceil(total_width / max_width)
    parts: list[list[int]] = []
    for group in _group_columns_by_label(grid):
        for block in [group] if sum_widths(group) <= max_width else [[index] for index in group]:
            if (
                not parts
                or sum_widths(parts[-1]) >= target_width
                or sum_widths(parts[-1] + block) > max_width
            ):
                parts.append([])
            parts[-1] += block
    titles = [grid.title, *[f"{grid.title} (continued)"] * (len(parts) - 1)]
    return [
        grid.select_columns(sorted(indices))._replace(title=title)
        for indices, title in zip(parts, titles, strict=True)
    ]
