"""The report as one HTML page that needs no network."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import jinja2
import msgspec

from sumbench.reports.html.data import build_dataset_payload
from sumbench.reports.html.findings import build_findings
from sumbench.reports.html.layout import split_at_break_points
from sumbench.reports.html.redaction import Redactor
from sumbench.reports.html.tables import build_page_tables
from sumbench.reports.merging import MergedRuns
from sumbench.reports.tables.notes import OPTIMIZED_MEANING, VERDICT_MEANINGS, build_caveats
from sumbench.reports.tables.view import View

MAX_PAGE_BYTES = 9_800_000
_DATA_PLACEHOLDER = "<!-- data -->"


class Fact(NamedTuple):
    """An entry of the section "This run"."""

    dataset: str
    label: str
    text: str
    is_copyable: bool = True


def render_html(view: View, runs: Sequence[MergedRuns], with_sources: bool) -> str:
    """`runs` holds the unsorted runs behind each of `view.datasets`."""
    records = [run.record for merged in runs for run in merged.runs]
    redactor = Redactor(record.command for record in records)
    page = _load_template(redactor).render(
        dataset_labels=list(map(view.get_dataset_label, view.datasets)),
        datasets=view.datasets,
        findings=build_findings(view),
        # An error message may quote the source.
        caveats=build_caveats(view, with_errors=with_sources),
        tables=build_page_tables(view),
        facts=_build_facts(view, runs),
        has_all_commands=all(record.command for record in records),
    )
    remaining_bytes = MAX_PAGE_BYTES - len(page.encode())
    payloads: list[bytes] = []
    for results, merged in zip(view.datasets, runs, strict=True):
        # Bytes that one data set leaves unused go to those after it.
        max_bytes = remaining_bytes // (len(runs) - len(payloads))
        payload = build_dataset_payload(view, results, merged, redactor, with_sources, max_bytes)
        # Without a `<`, no text can close the script element that holds it.
        payloads.append(msgspec.json.encode(payload).replace(b"<", rb"\u003c"))
        remaining_bytes -= len(payloads[-1])
    head, _, tail = page.rpartition(_DATA_PLACEHOLDER)
    return f"{head}[{b','.join(payloads).decode()}]{tail}"


def _load_template(redactor: Redactor) -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).with_name("templates")),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "label": redactor.format_label,
        "redact": redactor.redact,
        "split_at_break_points": split_at_break_points,
    }
    environment.globals |= {
        "verdict_meanings": VERDICT_MEANINGS,
        "optimized_meaning": OPTIMIZED_MEANING,
    }
    return environment.get_template("report.html")


def _build_facts(view: View, runs: Sequence[MergedRuns]) -> list[Fact]:
    facts = []
    for results, merged in zip(view.datasets, runs, strict=True):
        label = view.get_dataset_label(results)
        commands = dict.fromkeys(run.record.command for run in merged.runs)
        facts.append(Fact(label, "Data", label))
        facts += [Fact(label, "Signature", table.signature) for table in results.tables]
        facts += [Fact(label, "Command", command) for command in commands if command]
        facts += [Fact(label, "Read", line, is_copyable=False) for line in results.read]
    return facts
