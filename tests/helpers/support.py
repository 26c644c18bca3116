import csv
import json
import os
import shlex
import subprocess
import sys
import time
from pathlib import Path

import pytest

from sumbench import Preparation
from sumbench.datasets.example import split_articles
from sumbench.text.language import find_language
from sumbench.text.preparation import prepare_cluster

ROOT = Path(__file__).parents[2]
SHARED = ROOT.parent / "shared"
SUMBENCH = [sys.executable, "-m", "sumbench"]


def read_rows(path):
    return [json.loads(line) for line in Path(path).read_bytes().splitlines()]


def read_csv(path):
    with Path(path).open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def write_file(name, content):
    (path := Path(name)).parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def write_rows(name, rows):
    return write_file(name, "".join(json.dumps(row) + "\n" for row in rows))


def build_sample_rows(count=20):
    rows = read_rows(ROOT / "sumbench/datasets/catalog/sample.jsonl")
    return [rows[n % len(rows)] | {"id": f"e{n}", "title": f"t{n}"} for n in range(count)]


def build_cluster(text, language="en", title="", **preparation):
    return prepare_cluster(
        split_articles(text), Preparation(**preparation), find_language(language), title
    )


def build_python_path_environment(directory):
    """Return an environment with `directory` on PYTHONPATH."""
    paths = [str(Path(directory).resolve()), os.environ.get("PYTHONPATH")]
    return os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, paths))}


def run_cli(command, code=0, **options):
    result = subprocess.run(
        [*SUMBENCH, *shlex.split(command)], capture_output=True, text=True, timeout=300, **options
    )
    assert "Traceback" not in result.stderr, result.stderr
    assert result.returncode == code, result.stderr
    return result


def start_cli(command, **options):
    arguments = [*SUMBENCH, *shlex.split(command)]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    return subprocess.Popen(arguments, start_new_session=True, **pipes, **options)


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline, "timed out after 120 s"
        time.sleep(0.01)


def require_tool(condition, description):
    """Skip without a program that `.ci/run` installs; in CI, fail."""
    if not condition:
        (pytest.fail if os.environ.get("SUMBENCH_REQUIRE_TOOLS") else pytest.skip)(
            f"needs {description}"
        )
