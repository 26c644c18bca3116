"""`sumbench summarize`."""

import math
from collections.abc import Iterator, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any
lazy import json

import click

from sumbench.cli import input_options, options
from sumbench.cli.options import drop_unset, format_examples, pop_fields
from sumbench.errors import SumbenchError
from sumbench.io.options import Reading
from sumbench.settings import Preparation
from sumbench.utils.escaping import escape_control_characters
lazy from sumbench.api.summarize import Summarizer
lazy from sumbench.io.readers.detection import UnsupportedFormatError
lazy from sumbench.io.readers.directory import list_entries
lazy from sumbench.io.readers.document import read_document
lazy from sumbench.io.streams import replace_surrogates
lazy from sumbench.systems.extractive.selection import Summary


def _iter_files(paths: Sequence[Path]) -> Iterator[Path]:
    for path in paths:
        if str(path) != "-" and path.is_dir():
            entries = list_entries(path)  # a link to a directory could form a cycle
            yield from _iter_files([e for e in entries if not (e.is_symlink() and e.is_dir())])
        else:
            yield path


def _print_summary(summary: Summary, as_json: bool, path: Path | None = None) -> None:
    file = {"file": replace_surrogates(str(path))} if path else {}
    if as_json:
        scores = [score if math.isfinite(score) else None for score in summary.scores]
        click.echo(json.dumps(file | {"sentences": summary.sentences, "scores": scores}))
        return
    lines = [f"==> {file['file']} <==", *summary.sentences, ""] if file else summary.sentences
    for line in lines:
        click.echo(escape_control_characters(" ".join(line.split())))


def _summarize_each(
    summarizer: Summarizer, paths: Sequence[Path], reading: Reading, title: str, as_json: bool
) -> None:
    """An unreadable file does not stop the others. A directory's non-text files are skipped."""
    summary_count = failure_count = 0
    for path in _iter_files(paths):
        try:
            text = read_document(path, reading)
        except SumbenchError as error:
            is_skipped = isinstance(error, UnsupportedFormatError) and path not in paths
            failure_count += not is_skipped
            message = f"{'skipped' if is_skipped else 'failed'}: {error}"
            click.echo(escape_control_characters(replace_surrogates(message)), err=True)
            continue
        _print_summary(summarizer.summarize_texts([text], title), as_json, path)
        summary_count += 1
    if failure_count:
        raise SumbenchError(
            f"{failure_count} of {failure_count + summary_count} files could not be read: "
            "the lines above name each cause."
        )
    if not summary_count:
        raise SumbenchError(f"{paths[0]} contains no document: check the path.")


@click.command(
    epilog=format_examples(
        "summarize a.txt b.txt --max-words 100", "summarize docs/ --json", "summarize - --algo qr"
    )
)
@click.argument("files", nargs=-1, required=True, type=click.Path(path_type=Path, allow_dash=True))
@click.option(
    "--algo",
    metavar="NAME[:key=value,...]",
    shell_complete=options.complete_algo,
    help="Default: learned.",
)
@options.budget
@click.option("--title", default="", help="The document's title, for methods that use one.")
@click.option("--each", is_flag=True, help="One summary for each file, as for a directory.")
@click.option("--json", "as_json", is_flag=True, help="Print sentences and scores as JSON.")
@options.combine_options(
    input_options.encoding, options.preparation, options.language, options.seed
)
def summarize(files: tuple[Path, ...], title: str, each: bool, as_json: bool, **flags: Any) -> None:
    """Summarize files, or - for standard input, as one cluster. Default: 6 sentences.

    Markdown is read as its prose, and a web page as its main text.
    """
    reading = Reading(**pop_fields(Reading, flags))
    reading.validate_files(files)
    preparation = Preparation(**pop_fields(Preparation, flags))
    title = replace_surrogates(title)
    with closing(Summarizer(**drop_unset(flags), preparation=preparation)) as summarizer:
        if each or any(str(path) != "-" and path.is_dir() for path in files):
            _summarize_each(summarizer, files, reading, title, as_json)
        else:
            texts = [read_document(path, reading) for path in files]
            _print_summary(summarizer.summarize_texts(texts, title), as_json)
