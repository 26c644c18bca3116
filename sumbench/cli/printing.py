"""Prints the report of `run` and `score`."""

from typing import Any

import click

import sumbench
from sumbench.errors import SumbenchError
from sumbench.settings import as_list


def pop_view_options(flags: dict[str, Any]) -> dict[str, Any]:
    """Remove and return the flags that affect only the printed table."""
    return {name: flags.pop(name) for name in ("by", "columns", "sort")}


def print_report(runs: sumbench.Run | list[sumbench.Run], view_options: dict[str, Any]) -> int:
    """Print the table, and return the exit code: 1 if a summary or a metric failed."""
    try:
        click.echo(sumbench.report(runs, **view_options), nl=False)
    except SumbenchError:
        # The columns of a user's metric function are known only after the run.
        click.echo(sumbench.report(runs), nl=False)
        raise
    return int(any(run.report.failed or run.report.metric_failures for run in as_list(runs)))
