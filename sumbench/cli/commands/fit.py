"""`sumbench fit`."""

from typing import Any

import click

import sumbench
from sumbench.cli import input_options, options
from sumbench.cli.options import PATH, drop_unset, format_examples, pop_fields
from sumbench.io.options import Reading
from sumbench.settings import Preparation
from sumbench.utils.escaping import escape_control_characters


@click.command(
    epilog=format_examples(
        "fit --data train.jsonl --out mine.npz", "run --algo learned:model=mine.npz"
    )
)
@click.option(
    "--data", type=click.Path(), multiple=True, help="Repeatable. Default: Multi-News train."
)
@click.option(
    "--weight", type=float, multiple=True, help="A sampling factor for each --data. Default: 1."
)
@click.option("--out", type=PATH, help="The model file. Default: model.npz.")
@click.option("--force", is_flag=True, help="Replace the model file if it exists.")
@click.option("--method", metavar="NAME", help="learned (default) or neural.")
@click.option(
    "--encoder", metavar="MODEL", help="For neural: the encoder to tune, by name or directory."
)
@click.option(
    "--steps", type=int, help="For neural: the maximum number of steps. Default: one epoch."
)
@click.option("--init", type=PATH, help="For neural: a neural model to start tuning from.")
@click.option("--batch-size", type=int, help="For neural: examples per step. Default: 4.")
@click.option("--device", metavar="NAME", help="For neural: auto (default), cpu, cuda or mps.")
@options.combine_options(
    options.references,
    options.limit,
    options.sample,
    input_options.source_reading,
    options.preparation,
)
@options.combine_options(options.language, options.seed, options.config)
def fit(**flags: Any) -> None:
    """Fit a model for the method `learned` or `neural`."""
    reading, preparation = (
        Reading(**pop_fields(Reading, flags)),
        Preparation(**pop_fields(Preparation, flags)),
    )
    path = sumbench.fit(
        **drop_unset(flags), reading=reading, preparation=preparation, progress=True
    )
    click.echo(escape_control_characters(str(path)))
