"""Derives system labels from file and directory names."""

from collections.abc import Sequence
from pathlib import Path

from sumbench.errors import SumbenchError
from sumbench.io.streams import strip_compression_suffix


def build_distinct_names(paths: Sequence[Path]) -> list[str]:
    """Return each path's stem, extended with parent directories or its suffix until unique."""
    absolute_paths = [path.absolute() for path in paths]
    candidates_by_path = [_list_candidate_names(path, absolute_paths) for path in absolute_paths]
    names = []
    for path, candidates in zip(paths, candidates_by_path, strict=True):
        if absolute_paths.count(path.absolute()) > 1:
            raise SumbenchError(f"{path} is given twice: pass each system once.")
        taken = {name for other in candidates_by_path if other is not candidates for name in other}
        names.append(next((name for name in candidates if name not in taken), str(path.absolute())))
    return names


def _list_candidate_names(path: Path, all_paths: Sequence[Path]) -> list[str]:
    """Return the possible names of `path`, shortest first."""
    stem = path.name if path.is_dir() else strip_compression_suffix(path).stem
    same_stem_count = sum(
        other.parent == path.parent and strip_compression_suffix(other).stem == stem
        for other in all_paths
    )
    parts = [*path.parent.parts[1:], path.name if same_stem_count > 1 else stem]
    return ["/".join(parts[start:]) for start in reversed(range(len(parts)))]


def build_unique_labels(
    rows_by_run: Sequence[Sequence[tuple[str, str | None]]], directories: Sequence[Path]
) -> list[list[str]]:
    """Label each run's `(name, budget)` rows, with a directory prefix where two rows collide."""
    all_rows = [row for rows in rows_by_run for row in rows]
    labels = []
    for rows, prefix in zip(rows_by_run, build_distinct_names(directories), strict=True):
        colliding = {name for name, budget in rows if all_rows.count((name, budget)) > 1}
        labels.append([f"{prefix}/{name}" if name in colliding else name for name, _ in rows])
    return labels
