"""The output formats of `report`. Imports nothing heavy, because the command line needs it."""

from pathlib import Path

from sumbench.errors import SumbenchError
from sumbench.settings import FORMATS

FIGURE_FORMATS = ("pdf", "svg", "png")
REPORT_FORMATS = (*FORMATS, *FIGURE_FORMATS)

_FORMATS_BY_EXTENSION = {
    ".txt": "table", ".csv": "csv", ".json": "json", ".md": "markdown", ".markdown": "markdown",
    ".tex": "latex", ".html": "html", ".htm": "html", ".pdf": "pdf", ".svg": "svg", ".png": "png",
}  # fmt: skip


def resolve_format(requested_format: str | None, output_path: Path | None) -> str:
    """Return the format that `--format` and the extension of `--out` select."""
    extension = output_path.suffix.lower() if output_path else ""
    implied_format = _FORMATS_BY_EXTENSION.get(extension)
    if requested_format is None:
        if extension and implied_format is None:
            raise SumbenchError(
                f"--out {output_path} has the unknown extension '{extension}': use one of "
                f"{', '.join(_FORMATS_BY_EXTENSION)}, or pass --format."
            )
        return implied_format or "table"
    is_figure = requested_format in FIGURE_FORMATS or implied_format in FIGURE_FORMATS
    if is_figure and implied_format not in (None, requested_format):
        raise SumbenchError(
            f"--format {requested_format} conflicts with the extension of --out {output_path}: "
            "change one of them."
        )
    if is_figure and output_path is None:
        raise SumbenchError(
            f"--format {requested_format} requires --out, as in --out figure.{requested_format}."
        )
    return requested_format
