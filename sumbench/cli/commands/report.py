"""`sumbench report`."""

from pathlib import Path
from typing import Any

import click

import sumbench
from sumbench.cli import options
from sumbench.cli.options import PATH, drop_unset, format_examples
from sumbench.errors import SumbenchError
from sumbench.reports.formats import REPORT_FORMATS, resolve_format
from sumbench.utils.filesystem import write_file_atomically
lazy from sumbench.storage.layout import is_run_file


@click.command(
    epilog=format_examples(
        "report --format latex --columns words,rouge1,rouge2 --sort rouge2",
        "report --by source-length --baseline lead",
        "report --systems lead,qr,coverage --out figure.pdf",
        "report runs/a runs/b --out report.html",
    )
)
@click.argument("runs", nargs=-1, type=PATH, metavar="[RUN_DIR]...")
@options.create_choice_option(
    "--format", REPORT_FORMATS, "Default: by the extension of --out, else table."
)
@options.baseline
@click.option(
    "--systems", multiple=True, metavar="A,B", help="Show and test only these rows, in this order."
)
@options.view
@click.option("--published", is_flag=True, help="Add a table of the data set's published scores.")
@click.option("--sources/--no-sources", default=None, help="Source text in HTML. Default: on.")
@click.option("--out", type=PATH, help="Write to this file instead of standard output.")
def report(out: Path | None, **flags: Any) -> None:
    """Render runs, by default the latest, as a table, a figure or an HTML page."""
    if out and is_run_file(out):
        raise SumbenchError(f"--out {out} is one of a run's own files: choose another path.")
    if out and out.is_dir():
        raise SumbenchError(f"--out {out} is a directory: pass a file, such as {out}/report.html.")
    flags["format"] = resolve_format(flags["format"], out)
    content = sumbench.report(**drop_unset(flags))
    if out is None:
        click.echo(content, nl=False)
    else:
        out.parent.mkdir(parents=True, exist_ok=True)
        write_file_atomically(out, content.encode() if isinstance(content, str) else content)
