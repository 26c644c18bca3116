"""Flags that several commands share."""

from collections.abc import Callable, Sequence
from dataclasses import fields
from pathlib import Path
from typing import Any

import click
from click.shell_completion import CompletionItem

from sumbench import settings
from sumbench.cli.config import load_config
lazy from sumbench.systems.extractive import BUILT_IN

Decorator = Callable[[Any], Any]
PATH = click.Path(path_type=Path, readable=False)


class Amounts(click.ParamType):  # type: ignore[type-arg]
    """One number, or a comma-separated list for a sweep."""

    name = "N[,N...]"

    def convert(self, value: Any, param: Any, ctx: Any) -> list[float]:
        try:
            return value if isinstance(value, list) else [float(part) for part in value.split(",")]
        except ValueError:
            self.fail(
                f"'{value}' is not a number, or a comma-separated list of numbers.", param, ctx
            )


def format_examples(*lines: str) -> str:
    return "\b\nExamples:\n" + "\n".join(f"  sumbench {line}" for line in lines)


def create_choice_option(
    flag: str, choices: Sequence[str], help: str, **attributes: Any
) -> Decorator:
    return click.option(
        flag, type=click.Choice(choices, case_sensitive=False), help=help, **attributes
    )


def create_count_option(flag: str, help: str) -> Decorator:
    return click.option(flag, type=int, metavar="N", help=help)


def combine_options(*options: Decorator) -> Decorator:
    def decorate(command: Any) -> Any:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


def drop_unset(flags: dict[str, Any]) -> dict[str, Any]:
    """Remove the unset flags, so that each default is defined only in the API."""
    return {name: value for name, value in flags.items() if value is not None and value != ()}


def pop_fields(settings_class: type, flags: dict[str, Any]) -> dict[str, Any]:
    """Remove and return the flags that are fields of a settings class."""
    return drop_unset({field.name: flags.pop(field.name, None) for field in fields(settings_class)})


def complete_algo(_: click.Context, __: click.Parameter, prefix: str) -> list[CompletionItem]:
    return [CompletionItem(name) for name in (*BUILT_IN, "all") if name.startswith(prefix)]


config = click.option(
    "--config",
    type=PATH,
    is_eager=True,
    expose_value=False,
    callback=load_config,
    help="TOML file with these flags as keys. Flags override it.",
)
budget = combine_options(
    click.option("--max-sentences", type=Amounts(), help="Budget in sentences."),
    click.option("--max-words", type=Amounts(), help="Budget in words, never exceeded."),
    click.option(
        "--max-ratio", type=Amounts(), help="Budget as a fraction of the longest article."
    ),
    click.option("--keep-repeats/--skip-repeats", default=None, help="Allow duplicate sentences."),
)
release = click.option(
    "--release", metavar="NAME", type=str.lower, help="Of Multi-News: cleaned or preprocessed."
)
references = combine_options(
    click.option("--ref", type=PATH, multiple=True, help="References. Repeat for several."),
    click.option("--split", metavar="NAME", type=str.lower, help="Split of a named data set."),
    release,
)
limit = create_count_option("--limit", "Use only the first N examples.")
sample = create_count_option("--sample", "Use a random sample of N examples, drawn with --seed.")
language = click.option("--language", metavar="CODE", help="Language of the texts. Default: auto.")
seed = create_count_option("--seed", "Seed of all random choices. Default: 0.")
preparation = combine_options(
    create_choice_option(
        "--splitter", settings.SPLITTERS, "Sentence splitter. Default: auto, by language."
    ),
    create_choice_option(
        "--article-order", settings.ARTICLE_ORDERS, "Order of a cluster's articles."
    ),
    click.option("--longest-article/--all-articles", default=None, help="Read only the longest."),
    create_count_option("--truncate-source", "Read N words, divided among the articles."),
)
metric = click.option(
    "--metric",
    multiple=True,
    metavar="NAME[:key=value,...]",
    help="A metric or FILE.py:FUNCTION, added to ROUGE. Repeats.",
)
baseline = click.option("--baseline", metavar="NAME", help="Test every system against this one.")
rouge = combine_options(
    create_choice_option(
        "--rouge", (*settings.PROTOCOLS, "all"), "ROUGE protocol. Default: standard."
    ),
    click.option("--stem/--no-stem", default=None, help="Stem words. Default: on."),
    click.option(
        "--wordnet/--no-wordnet", default=None, help="Perl's irregular forms. Default: on."
    ),
    click.option(
        "--keep-markers/--drop-markers", default=None, help="Score <n> and other markers as words."
    ),
    create_choice_option(
        "--breaks", settings.BREAKS, "Use only existing sentence breaks, or detect more."
    ),
    create_choice_option("--multi-ref", settings.COMBINATIONS, "How several references combine."),
    create_count_option("--word-limit", "Score the first N words of each text, as Perl's -l."),
)
view = combine_options(
    click.option(
        "--by",
        multiple=True,
        metavar="FIELD",
        help="Slice by articles, source-length, reference-length or a field of the data.",
    ),
    click.option("--columns", metavar="A,B", help="Show only these columns, in this order."),
    click.option("--sort", metavar="COLUMN", help="Order the rows by this column, best first."),
)
scoring = combine_options(
    metric,
    view,
    rouge,
    baseline,
    language,
    seed,
    create_count_option("--jobs", "Worker processes. Default: all cores."),
    click.option(
        "--timeout",
        type=float,
        metavar="SECONDS",
        help="Fail a summary or request that takes longer.",
    ),
    click.option("--cache/--no-cache", default=None, help="Reuse cached responses. Default: on."),
    click.option("--out", type=PATH, help="Run directory. Default: a new one under ./runs."),
)
