"""Figures: what they plot, and the files that they are saved as."""

import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest

from sumbench import SumbenchError, report
from sumbench.reports.renderers.figure import draw_figure
from sumbench.reports.tables.view import View
from tests.helpers.stored_runs import (
    FORMAT_1_RUN,
    build_run,
    build_runs_on_two_datasets,
    build_sweep,
    generate_quality,
)
from tests.helpers.support import run_cli


def test_each_dataset_has_a_panel_of_means_with_intervals():
    runs = build_runs_on_two_datasets()
    figure = draw_figure(View([run.report for run in runs]))
    names = [label.get_text().split()[0] for label in figure.axes[0].get_yticklabels()]
    for axes, run in zip(figure.axes, runs, strict=True):
        assert axes.get_title().startswith(run.report.data_name)
        for (point, _, (bar,)), system in zip(axes.containers, run.report.systems, strict=True):
            score, y = system.scores["quality"], names.index(system.name)
            assert list(point.get_xydata()[0]) == pytest.approx([100 * score.mean, y])
            expected = [100 * score.low, y, 100 * score.high, y]
            assert list(bar.get_segments()[0].ravel()) == pytest.approx(expected)


def test_sweep_plots_score_against_length():
    figure = draw_figure(View([build_sweep().report]))
    lines = [line for line in figure.axes[0].lines if line.get_marker() != "None"]
    expected = [[50, 20, 100, 30], [50, 25, 100, 50], [55, 40]]
    assert [list(line.get_xydata().ravel()) for line in lines] == list(map(pytest.approx, expected))
    labels = [text.get_text() for text in figure.legends[0].get_texts()]
    assert labels == ["lead [baseline]", "qr", "file"]


def test_svg_is_reproducible_and_keeps_names_as_text():
    name = r"_a$\frac$<b>&"
    run = build_run({name: generate_quality(0.3, 0)})
    svg = report(run, "svg")
    assert svg == report(run, "svg")
    texts = list(ElementTree.fromstring(svg).itertext())
    assert name in texts
    assert any(run.report.signature in text for text in texts)


def test_command_writes_the_format_of_the_extension():
    run_cli(f"report {FORMAT_1_RUN} --out figure.pdf")
    content = Path("figure.pdf").read_bytes()
    assert content.startswith(b"%PDF")
    assert b"/Type3" not in content
    assert report(FORMAT_1_RUN, "png", columns="rouge1").startswith(b"\x89PNG")


def test_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    with pytest.raises(SumbenchError, match="plots"):
        report(build_sweep(), "pdf")
