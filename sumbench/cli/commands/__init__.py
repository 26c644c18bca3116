"""One module for each command. Each imports its part of the API only when it runs."""

import click

import sumbench
from sumbench.cli.commands import (
    check,
    correlate,
    download,
    fit,
    list_,
    report,
    run,
    score,
    summarize,
)
from sumbench.cli.options import format_examples


@click.group(
    commands=[
        download.download,
        run.run,
        score.score,
        summarize.summarize,
        list_.list_,
        report.report,
        check.check,
        correlate.correlate,
        fit.fit,
    ],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    epilog=format_examples(
        "run --data sample",
        "run --algo qr --max-sentences 6",
        "score mine.txt theirs.txt --ref refs.txt --baseline theirs",
        "run --data tickets.csv --algo openai:model=MODEL --algo lead --max-words 50",
        "report --out report.html",
        "check --min lead:rouge1=30",
    ),
)
@click.version_option(sumbench.__version__)
def cli() -> None:
    """Benchmark summarizers, with verified data, exact metrics and paired tests.

    Run extractive methods, local models, chat endpoints or your own code on a data set, or score
    summaries that already exist. Compare them by ROUGE, BERTScore or, without references, by
    content, faithfulness or an LLM judge. Export the table, or gate CI on it.
    """
