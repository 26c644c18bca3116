import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from sumbench import load_run, summarize
from sumbench.cli.commands import cli as commands
from sumbench.systems.extractive import BUILT_IN
from tests.helpers.support import build_sample_rows, run_cli, write_file, write_rows


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("run --data nowhere.jsonl", "nowhere.jsonl: no such file"),
        ("run --algo lexrnak", "did you mean 'lexrank'"),
        ("run --algo lexrank:treshold=1", "did you mean 'threshold'"),
        ("run --algo lexrank:threshold=2", "from 0 to 1"),
        ("run --algo lexrank:threshold=nan", "from 0 to 1"),
        ("run --algo qr:weighting=x", "Choose from: salience"),
        ("run --algo nowhere.py:f", "check the path"),
        ("run --algo broken.py:f", "SyntaxError"),
        ("run --algo learned:model=broken.py", "broken.py"),
        ("run --max-words 0", "1 or more"),
        ("run --max-words 2.5", "expected an integer"),
        ("run --max-words ten", "not a number"),
        ("run --max-ratio 2", "up to 1"),
        ("run --max-words 9 --max-sentences 2", "only one"),
        ("run --jobs 0", "--jobs is 0"),
        ("run --algo qr --baseline lead", "unknown --baseline"),
        ("run --data sample --encoding rot13", "--encoding"),
        ("run --data sample --out broken.py", "is a file"),
        ("run --data sample --seed -1", "--seed"),
        ("run --config broken.py", "not valid TOML"),
        ("run --config typo.toml", "did you mean 'max-words'"),
        ("run --config type.toml", "type.toml: limit is 2.5"),
        ("run --algo openai", "needs the option model"),
        ("run --algo lead:name=x --algo qr:name=x", "two systems are named 'x'"),
        ("run --metric rogue", "unknown metric"),
        ("run --algo lead --match-length mine", "unknown --match-length"),
        ("run --timeout 0", "--timeout is 0"),
        ("run --data a.txt --data b.txt --ref c.txt", "one --data"),
        ("run --data sample --language klingon", "unknown --language"),
        ("run --data sample --extract '('", "--extract"),
        ("run --data sample --release bogus", "--release"),
        ("run --data sample --sample 0", "--sample"),
        ("run --data sample --sort rogue1", "did you mean 'rouge1'"),
        ("run --data sample --columns rogue1", "did you mean 'rouge1'"),
        ("run --data sample --by nothing", "nothing"),
        ("run --data sample --scheduler nonsense://127.0.0.1:9", "Dask cluster"),
        ("score broken.py --ref broken.py --sort rogue1", "did you mean 'rouge1'"),
        ("score broken.py --ref broken.py --release bogus", "--release"),
        ("score broken.py --ref broken.py --baseline other", "unknown --baseline"),
        ("run --data sample --encoding missing.txt=cp1252", "missing.txt"),
        ("score broken.py --ref broken.py --header missing.txt=2", "missing.txt"),
        ("run --nonsense", "--help"),
        ("score", "no finished run"),
        ("summarize nowhere.txt", "nowhere.txt"),
        ("summarize broken.py --algo oracle", "needs a reference"),
        ("report .", "not a run directory"),
    ],
)
def test_bad_input_gets_one_line(command, message):
    write_file("broken.py", "def (")
    write_file("typo.toml", "max-word = 5")
    write_file("type.toml", "limit = 2.5")
    result = run_cli(command, 2)
    assert message in result.stderr
    # An error that depends on the data follows the lines that report how it was read.
    assert (result.stderr.partition("sumbench: ")[2].count("\n"), result.stdout) == (1, "")
    assert not Path("runs").exists()


def test_flags_override_the_config():
    write_file(
        "c.toml",
        '\ufeffdata = "sample"\r\nalgo = "lead"\r\nmax_words = [20, 30]\r\nno-stem = true\r\n',
    )
    assert "budget:20 words,30 words" in run_cli("run --config c.toml").stdout
    assert "|stem:no|" in load_run().report.signature
    run_cli("run --config c.toml --max-sentences 2 --algo qr --stem")
    report = load_run().report
    assert [(system.name, system.budget) for system in report.systems] == [("qr", "2 sentences")]
    assert "|stem:porter|" in report.signature


def test_command_table_overrides_top_level_keys():
    write_file(
        "c.toml",
        'data = "sample"\nmax-words = 30\nout = "result"\n'
        '[run]\nalgo = "lead"\nmax-sentences = 1\n[score]\nrouge = "perl"\n',
    )
    assert "data:sample@" in run_cli("run --config c.toml").stdout
    assert load_run("result").report.systems[0].budget == "1 sentences"
    assert "|rouge:perl|" in run_cli("score result --config c.toml").stdout


def test_sample_replaces_the_limit_of_the_config_and_is_recorded():
    write_file("c.toml", 'algo = "lead"\nlimit = 2\n')
    write_rows("d.jsonl", build_sample_rows(12))
    run_cli("run --config c.toml --data news=d.jsonl --sample 5 --seed 3 --out first")
    first = load_run("first")
    assert (first.report.data["name"], len(first.ids())) == ("news", 5)
    assert first.ids() != [f"e{index}" for index in range(5)]
    run_cli(first.stored.record.command.removeprefix("sumbench ") + " --out second")
    run_cli("score first --data d.jsonl --metric copying --out third")
    assert load_run("second").ids() == load_run("third").ids() == first.ids()


def test_baselines_config():
    assert (
        "oracle [reads reference]"
        in run_cli("run --config baselines --data sample --limit 2").stdout
    )


def test_summarize_files_and_standard_input():
    first, *others = build_sample_rows()[0]["document"].split("|||||")
    write_file("first.txt", first.replace("\n", "\r\n"))
    printed = run_cli("summarize first.txt - --algo qr --json", input="|||||".join(others)).stdout
    expected = summarize([first, *others], "qr")
    assert json.loads(printed) == {"sentences": expected.sentences, "scores": expected.scores}
    assert len(expected.sentences) == 6
    assert run_cli("summarize -", input="Red \x1b[31m alert.").stdout == "Red \\x1b[31m alert.\n"


def test_list_shows_every_method_its_options_and_its_paper():
    printed = run_cli("list").stdout
    assert [line.split()[0] for line in printed.splitlines() if line[0] != " "] == [
        *BUILT_IN,
        "command",
        "hf",
        "openai",
    ]
    assert "threshold=0.1" in printed
    assert "Erkan and Radev 2004" in printed


@pytest.mark.parametrize("name", ["", *commands.commands])
def test_help_has_an_example_and_imports_nothing_heavy(name):
    command = [sys.executable, "-X", "importtime", "-m", "sumbench", *name.split(), "--help"]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    assert f"  sumbench {name}" in result.stdout.partition("Examples:")[2]
    assert "click" in result.stderr
    assert "numpy" not in result.stderr


def test_shell_completion():
    words = {
        "_SUMBENCH_COMPLETE": "bash_complete",
        "COMP_WORDS": "sumbench run --algo lex",
        "COMP_CWORD": "3",
    }
    assert run_cli("", env=os.environ | words).stdout == "plain,lexrank\n"
