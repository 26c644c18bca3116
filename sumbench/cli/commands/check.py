"""`sumbench check`."""

from typing import Any

import click

import sumbench
from sumbench.cli import options
from sumbench.cli.options import PATH, drop_unset, format_examples
from sumbench.utils.escaping import escape_control_characters

_LIMIT_METAVAR = "SYSTEM:COLUMN=NUMBER"


@click.command(
    epilog=format_examples(
        "check runs/a --min qr:rouge1=40 --max qr:ms=5",
        "check runs/a --against report.json --tolerance 0.2",
    )
)
@click.argument("run", type=PATH, metavar="RUN_DIR")
@click.option(
    "--min",
    "floors",
    multiple=True,
    metavar=_LIMIT_METAVAR,
    help="A floor, in the units of the table.",
)
@click.option(
    "--max",
    "ceilings",
    multiple=True,
    metavar=_LIMIT_METAVAR,
    help="A ceiling, in the units of the table.",
)
@click.option("--against", type=PATH, help="A saved report.json that no score may be worse than.")
@click.option("--tolerance", type=float, help="How much worse a score may be. Default: 0.")
@options.config
def check(**flags: Any) -> int:
    """Gate CI on a run: exit with 1 and list each violation."""
    violations = sumbench.check(**drop_unset(flags))
    for line in [f"FAIL {text}" for text in violations] or ["passed"]:
        click.echo(escape_control_characters(line))
    return int(bool(violations))
