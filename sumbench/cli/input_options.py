"""Flags that say how input files are read and joined."""

import click

from sumbench.cli.options import combine_options, create_choice_option
from sumbench.io.options import INPUT_FORMATS, REFERENCE_LISTS, SOURCE_LISTS

encoding = combine_options(
    click.option(
        "--encoding",
        multiple=True,
        metavar="[FILE=]NAME",
        help="Encoding of all files, or of one. Default: utf-8.",
    ),
    click.option(
        "--input-format",
        multiple=True,
        metavar="[FILE=]NAME",
        help=f"Format of all files, or of one: {', '.join(INPUT_FORMATS)}.",
    ),
)
reference_field = combine_options(
    click.option("--reference-field", metavar="NAME", help="Field or column of the references."),
    create_choice_option("--reference-list", REFERENCE_LISTS, "What a list in that field holds."),
)
source_field = combine_options(
    click.option("--source-field", metavar="NAME", help="Field or column of the sources."),
    create_choice_option("--source-list", SOURCE_LISTS, "What a list in that field holds."),
)
reading = combine_options(
    encoding,
    click.option(
        "--header", multiple=True, metavar="[FILE=]N", help="Row of a table's header; 0 for none."
    ),
    reference_field,
    click.option(
        "--id-field", metavar="NAME", help="The key that joins rows; A,B if files differ; or none."
    ),
    click.option("--id-pattern", metavar="REGEX", help="Takes ids from the names of files."),
)
source_reading = combine_options(
    source_field,
    click.option("--title-field", metavar="NAME", help="Field or column of the titles, or none."),
    reading,
)
outputs = combine_options(
    click.option("--summary-field", metavar="NAME", help="Field or column of outside summaries."),
    click.option("--extract", metavar="REGEX", help="The summary is this pattern's first group."),
    click.option("--common-ids", is_flag=True, help="Use only the examples that all inputs have."),
)
