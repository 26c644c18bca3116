"""The docs' examples run, and their links hold."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from sumbench.cli.commands import cli as commands
from tests.helpers.support import ROOT, build_sample_rows, run_cli, write_file, write_rows

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.S | re.M)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_run(page):
    """Blocks marked `text` need a download or another machine: only their flags are checked."""
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    for language, program in (("sh", ["bash", "-eo", "pipefail"]), ("python", [sys.executable])):
        for block in blocks(page, language):
            options = {"env": os.environ | {"PATH": path}, "capture_output": True, "text": True}
            done = subprocess.run([*program, "-c", block], **options)
            assert done.returncode == 0, f"{block}\n{done.stderr}"
    for name, rest in re.findall(
        r"^\W*(?:run: )?sumbench (\w+)([^`\n]*)", "".join(blocks(page, "(?:text|yaml)")), re.M
    ):
        known = {flag for option in commands.commands[name].params for flag in option.opts}
        assert set(re.findall(r"--[\w-]+", rest)) <= known


def test_the_ci_config_works():
    (config,) = blocks(ROOT / "docs/ci.md", "toml")
    write_file("bench.toml", config)
    write_file("my_method.py", "def rank(cluster):\n    return -cluster.positions\n")
    write_rows("eval/news.jsonl", build_sample_rows())
    run_cli("run --config bench.toml --out result")
    run_cli("report result --format json --out eval/report.json")
    assert run_cli("check result --config bench.toml").stdout == "passed\n"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_hold(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        linked = page.parent / target if target else page
        assert linked.is_file()
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]
