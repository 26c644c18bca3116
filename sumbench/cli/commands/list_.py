"""`sumbench list`."""

from collections.abc import Iterator

import click

import sumbench
from sumbench.cli.options import format_examples
from sumbench.utils.escaping import escape_control_characters

# A name, its description, and further details by label.
_Entry = tuple[str, str, dict[str, str]]


def _describe_functions(category: str) -> Iterator[_Entry]:
    for entry in sumbench.list_metrics() if category == "metrics" else sumbench.list_methods():
        options = ", ".join(map(str, entry.options))
        yield entry.name, entry.line, {"options": options, "paper": entry.paper}


def _describe_datasets() -> Iterator[_Entry]:
    for dataset in sumbench.list_datasets():
        splits = dataset.get_splits(dataset.choose_release(None))
        details = {
            "splits": ", ".join(
                f"{name} ({split.rows:,})" if split.rows else name for name, split in splits.items()
            ),
            "releases": ", ".join(dataset.releases),
            "budget": str(dataset.budget or "the mean reference length"),
            "terms": dataset.terms,
        }
        yield dataset.name, dataset.description, details


@click.command("list", epilog=format_examples("list", "list metrics", "list data"))
@click.argument(
    "category",
    type=click.Choice(("algos", "metrics", "data"), case_sensitive=False),
    default="algos",
)
def list_(category: str) -> None:
    """List the systems, metrics or named data sets."""
    entries = list(_describe_datasets() if category == "data" else _describe_functions(category))
    width = max(len(name) for name, _, _ in entries) + 1
    for name, line, details in entries:
        click.echo(escape_control_characters(f"{name:<{width}} {line}"))
        for label, text in details.items():
            if text:
                click.echo(escape_control_characters(f"{'':<{width}} {label}: {text}"))
