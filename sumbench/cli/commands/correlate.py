"""`sumbench correlate`."""

from pathlib import Path
from typing import Any

import click

import sumbench
from sumbench.cli import input_options, options
from sumbench.cli.options import PATH, drop_unset, format_examples, pop_fields
from sumbench.io.options import Reading
from sumbench.settings import FORMATS, Scoring


@click.command(
    epilog=format_examples(
        "correlate ratings.jsonl --human relevance --metric chrf --metric bertscore",
        "correlate ratings.csv --human consistency --metric faithfulness --format json",
    )
)
@click.argument("file", type=PATH)
@click.argument("more_human", nargs=-1, metavar="--human FIELD...")
@click.option(
    "--human", multiple=True, required=True, metavar="FIELD...", help="Fields of human ratings."
)
@click.option(
    "--metric",
    multiple=True,
    metavar="NAME[:key=value,...]",
    help="A metric, FILE.py:FUNCTION or a field of scores, beside ROUGE. Repeats.",
)
@options.create_choice_option("--format", FORMATS, "Default: table.", default="table")
@click.option("--summary-field", metavar="NAME", help="Field or column of the summaries.")
@click.option("--system-field", metavar="NAME", help="Field or column of the systems, or none.")
@click.option("--id-field", metavar="NAME", help="Field or column of the examples' ids, or none.")
@options.combine_options(
    input_options.reference_field, input_options.source_field, input_options.encoding
)
@options.combine_options(options.rouge, options.language, options.seed)
def correlate(
    file: Path, human: tuple[str, ...], more_human: tuple[str, ...], format: str, **flags: Any
) -> None:
    """Measure how well each metric agrees with human ratings of summaries."""
    reading, scoring = Reading(**pop_fields(Reading, flags)), Scoring(**pop_fields(Scoring, flags))
    agreement = sumbench.correlate(
        file,
        human + more_human,
        **drop_unset(flags),
        reading=reading,
        scoring=scoring,
        progress=True,
    )
    click.echo(agreement.render(format), nl=False)
