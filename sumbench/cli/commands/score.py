"""`sumbench score`."""

from typing import Any

import click

import sumbench
from sumbench.cli import input_options, options
from sumbench.cli.options import PATH, drop_unset, format_examples, pop_fields
from sumbench.cli.printing import pop_view_options, print_report
from sumbench.io.options import Reading
from sumbench.settings import Scoring


@click.command(
    epilog=format_examples("score", "score mine.txt theirs.jsonl --ref refs.txt --baseline theirs")
)
@click.argument("systems", nargs=-1, type=PATH, metavar="[RUN_DIR | FILE]...")
@options.references
@click.option(
    "--data", type=click.Path(readable=False), help="Sources: a data set's name or a path."
)
@options.combine_options(
    input_options.outputs, input_options.source_reading, options.scoring, options.config
)
def score(**flags: Any) -> int:
    """Score files of summaries and saved runs.

    Without arguments, it scores the latest run again.
    """
    view_options = pop_view_options(flags)
    settings = {
        "reading": Reading(**pop_fields(Reading, flags)),
        "scoring": pop_fields(Scoring, flags),
    }
    runs = sumbench.score(**drop_unset(flags | settings), progress=True, view_options=view_options)
    return print_report(runs, view_options)
