"""Each text format of the report, and the `report` command."""

import csv
import json
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from sumbench import SumbenchError, report
from sumbench.metrics.metric import Column
from sumbench.reports.formats import resolve_format
from tests.helpers.stored_runs import (
    FORMAT_1_RUN,
    TEXT_FORMATS,
    build_run,
    generate_values,
)
from tests.helpers.support import require_tool, run_cli, write_file

# Has a character with a special meaning in each format.
SPECIAL_NAME = "=a_b|c%&#{x}$[1]\\<img src=x onerror=alert(1)>\x1b[31mé雨\n^^M"


@pytest.fixture
def special_run():
    """A run in which a system, a column, the data, a field and a note have that name."""
    return build_run(
        {
            SPECIAL_NAME: {SPECIAL_NAME: generate_values(-1), "source_articles": 2},
            "plain": {SPECIAL_NAME: generate_values(2, seed=1)},
        },
        [Column(SPECIAL_NAME, better="lower")],
        data=SPECIAL_NAME,
        baseline=SPECIAL_NAME,
        fields=[{SPECIAL_NAME: SPECIAL_NAME}] * 60,
        notes=[SPECIAL_NAME],
        load_report=[SPECIAL_NAME],
    )


def test_user_text_is_escaped_in_every_format(special_run):
    format_names = TEXT_FORMATS
    texts = {
        format_name: report(special_run, format_name, by=SPECIAL_NAME)
        for format_name in format_names
    }
    assert not any("\x1b" in text for text in texts.values())
    assert json.loads(texts["json"])["systems"][0]["name"] == SPECIAL_NAME
    cells = [cell for row in csv.reader(texts["csv"].splitlines()) for cell in row]
    assert cells.count("'" + SPECIAL_NAME.replace("\x1b", "\\x1b").replace("\n", "\\n")) >= 4
    assert not any(cell.startswith("=") for cell in cells)
    outside_code = re.sub(r"(?m)^`.*`$", "", texts["markdown"])
    for text in (outside_code, texts["html"], special_run._repr_html_()):
        assert "<img" not in text
    first_table = texts["markdown"].split("\n\n")[1].split("\n")
    assert len({len(re.findall(r"(?<!\\)\|", line)) for line in first_table}) == 1


def test_terminal_table_aligns_digits_wide_characters_and_groups():
    runs = [
        build_run(
            {
                "雨": {"quality": generate_values(-0.00001)},
                "lead": {"quality": generate_values(0.25, seed=1)},
            },
            data=data,
            directory=data,
            baseline="lead",
        )
        for data in ("a-long-name-of-data", "b")
    ]
    assert report(runs).split("\n")[1:6] == [
        "        a-long-name-of-data  b",
        "System       Words  Quality  Words  Quality  Mean rank",
        "------  ----------  -------  -----  -------  ---------",
        "雨           100.0    0.00▽  100.0    0.00▽       2.00",
        "lead         100.0   25.00   100.0   25.00        1.00",
    ]


def test_notebook_displays_run_and_report_as_tables():
    run = build_run({"a": {"quality": [0.25, 0.25]}})
    for displayed in (run, run.report, report(run)):
        assert re.search("<table>.*<th.*Quality.*<td.*25.00", displayed._repr_html_())


def test_load_report_is_included():
    run = build_run({"a": {"quality": [0.1, 0.2]}}, load_report=["news.csv as CSV"])
    for format_name in ("json", "markdown", "latex"):
        assert "news.csv as CSV" in report(run, format_name)


def test_published_scores_are_shown_only_on_request():
    run = build_run({"a": {"quality": [0.1, 0.2]}}, data="multi-news/cleaned/test")
    for format_name in TEXT_FORMATS:
        assert "MatchSum" not in report(run, format_name)
        assert re.search("MatchSum.*Zhong.*500", report(run, format_name, published=True), re.S)


def test_published_scores_are_those_of_the_named_dataset():
    def render_published(data):
        return report(build_run({"a": {"quality": [0.1, 0.2]}}, data=data), published=True)

    assert "Published on the whole XSum test split" in render_published("xsum/test")
    for data in ("multi-xscience/test", "sample", "tickets"):
        assert "no published scores" in render_published(data)
        assert "Published on" not in render_published(data)


def test_latex_always_has_tests_and_signature_comment():
    run = build_run(
        {"a": {"quality": generate_values(0.4)}, "lead": {"quality": generate_values(0.3, seed=1)}}
    )
    latex = report(run, "latex")
    assert f"\n% Signature: {run.report.signature}\n" in latex
    caption = re.search(r"\\caption.*", latex)[0]
    assert "Baseline: lead" in caption
    assert "version" not in caption
    assert r"\textbf{40.00}$^{*}" in latex


def generate_large_runs():
    """Long names, many columns, more rows than a page holds, and eight data sets."""
    columns = [Column(f"measure_{n}", scale=100) for n in range(9)]
    names = ["lead", "openai:model=HuggingFaceTB/SmolLM2-135M-Instruct,temperature=0.7", "W" * 70]
    names += [f"lexrank:threshold=0.{n}" for n in range(20)]

    def build_wide_run(labels, columns, data):
        systems = {
            label: {c.name: generate_values(0.2 + n / 100, 12, seed=n) for c in columns}
            for n, label in enumerate(labels)
        }
        return build_run(systems, columns, data=data, directory=data)

    yield build_wide_run(
        [f"{name}@{words} words" for name in names for words in (50, 250)], columns, "sweep"
    )
    yield build_wide_run(names[:3], columns[:4], "few")
    yield [build_wide_run(names[:6], columns[:4], f"multi-news/cleaned/val{n}") for n in range(8)]
    yield [build_wide_run(names[3:], columns[:3], f"set{n}") for n in range(2)]


def compile_latex(tables, page=r"\documentclass{article}"):
    require_tool(shutil.which("pdflatex"), "pdflatex")
    body = "\n\\clearpage\n".join(tables)
    write_file(
        "paper.tex",
        page + r"\usepackage{booktabs,graphicx}\begin{document}" + f"\n{body}\\end{{document}}",
    )
    command = ["pdflatex", "-halt-on-error", "-draftmode", "paper.tex"]
    process = subprocess.run(command, capture_output=True, stdin=subprocess.DEVNULL)
    log = process.stdout.decode(errors="replace")
    assert process.returncode == 0, log[-1000:]
    return log


def test_latex_compiles_with_special_characters(special_run):
    assert "Error" not in compile_latex([report(special_run, "latex", by=SPECIAL_NAME)])


def test_latex_fits_two_column_page():
    tables = [report(runs, "latex") for runs in generate_large_runs()]
    run = build_run({"a": {"quality": [0.1, 0.2]}}, data="multi-news/cleaned/test")
    tables.append(report(run, "latex", published=True))
    for page in (
        r"\documentclass[twocolumn]{article}",
        r"\documentclass[11pt,a4paper,twocolumn]{article}\textwidth=16cm\textheight=24.7cm",
    ):
        assert re.findall("Overfull.*|Float too large.*", compile_latex(tables, page)) == []


def test_command_follows_extension_and_protects_run_files():
    shutil.copytree(FORMAT_1_RUN, "runs/a")
    assert "runs/a" in run_cli("report --out new/r.TEX").stderr
    assert Path("new/r.TEX").read_text() == report("runs/a", "latex")
    run_cli("report runs/a --format csv --sort rouge2 --out r.html")
    assert Path("r.html").read_text() == report("runs/a", "csv", sort="rouge2")
    assert "run's own" in run_cli("report runs/a --out runs/a/report.json", 2).stderr


@pytest.mark.parametrize(
    ("format_name", "path", "cause"),
    [
        (None, "report.docx", "unknown extension '.docx'"),
        ("table", "figure.pdf", "conflicts with the extension"),
        ("png", "table.csv", "conflicts with the extension"),
        ("pdf", None, "requires --out"),
    ],
)
def test_mismatched_output_path_is_rejected(format_name, path, cause):
    with pytest.raises(SumbenchError, match=cause):
        resolve_format(format_name, path and Path(path))
