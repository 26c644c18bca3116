"""`sumbench run`."""

from typing import Any

import click

import sumbench
from sumbench.cli import input_options, options
from sumbench.cli.config import drop_overridden
from sumbench.cli.options import drop_unset, format_examples, pop_fields
from sumbench.cli.printing import pop_view_options, print_report
from sumbench.io.options import Reading
from sumbench.settings import Preparation, Scoring


@click.command(
    epilog=format_examples(
        "run --algo qr --max-sentences 6",
        "run --algo lead --algo lexrank:threshold=0.2 --max-words 100,200 --baseline lead",
        "run --data my.csv --algo my_method.py:rank --metric chrf",
        "run --algo lead --outputs mine.txt --match-length mine",
    )
)
@click.option(
    "--algo",
    multiple=True,
    metavar="NAME[:key=value,...]",
    shell_complete=options.complete_algo,
    help="A system, FILE.py:FUNCTION or all. Repeats. Default: the fast built-in methods.",
)
@options.budget
@click.option(
    "--match-length", metavar="SYSTEM", help="Give each method this system's length as its budget."
)
@click.option(
    "--data",
    type=click.Path(readable=False),
    multiple=True,
    help="A data set's name, PATH or NAME=PATH. Repeats. Default: multi-news.",
)
@click.option("--outputs", type=options.PATH, multiple=True, help="External summaries. Repeats.")
@input_options.outputs
@options.combine_options(
    options.references,
    options.limit,
    options.sample,
    input_options.source_reading,
    options.preparation,
)
@options.create_count_option(
    "--skip-longer-than", "Skip, and count, sources of more than N sentences."
)
@options.scoring
@click.option("--scheduler", metavar="ADDRESS", help="Run on this Dask cluster.")
@options.config
def run(**flags: Any) -> int:
    """Summarize a data set, and score and compare the systems.

    Saves the run and prints its table. The default budget is a named data set's standard one, else
    the mean reference length.
    """
    drop_overridden(flags)
    view_options = pop_view_options(flags)
    reading, scoring = Reading(**pop_fields(Reading, flags)), Scoring(**pop_fields(Scoring, flags))
    preparation = Preparation(**pop_fields(Preparation, flags))
    settings = {"reading": reading, "scoring": scoring, "preparation": preparation}
    runs = sumbench.run(**drop_unset(flags | settings), progress=True, view_options=view_options)
    return print_report(runs, view_options)
