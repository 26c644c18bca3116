"""`sumbench download`."""

from typing import Any

import click

import sumbench
from sumbench.cli import options
from sumbench.cli.options import drop_unset, format_examples
from sumbench.utils.escaping import escape_control_characters
lazy from sumbench.datasets.registry import DEFAULT_DATASET, require_dataset


@click.command(
    epilog=format_examples(
        "download", "download xsum billsum --split test", "download --split all --from ~/Downloads"
    )
)
@click.argument("names", nargs=-1, metavar="[NAME]...")
@click.option(
    "--data", multiple=True, metavar="NAME", help="The same as NAME. Default: multi-news."
)
@click.option("--split", metavar="NAME", help="A split, or all. Default: val, else test.")
@options.release
@click.option("--from", "origin", metavar="DIR|URL", help="Take the files from here instead.")
def download(names: tuple[str, ...], data: tuple[str, ...], **flags: Any) -> None:
    """Download named data sets and verify them.

    `sumbench list data` shows the names and their splits.
    """
    datasets = [require_dataset(name) for name in [*names, *data] or [DEFAULT_DATASET]]
    for dataset in datasets:
        for path in sumbench.download(**drop_unset(flags), data=dataset.name, progress=True):
            click.echo(escape_control_characters(str(path)))
