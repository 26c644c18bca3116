import json
import shlex
import sys
from pathlib import Path

import psutil
import pytest

from sumbench.datasets.example import Example
from sumbench.errors import SumbenchError
from sumbench.settings import Budget
from sumbench.systems.generative.command import command, split_arguments
from tests.helpers.support import wait_until, write_file

EXAMPLE = Example("a", ["Café $(touch made) `touch made`; it's", "Second."], [], "Title")


def generate_output(run, example=EXAMPLE, timeout=None, **options):
    return command(run=run, **options).generate([example], [Budget("words", 30)], timeout)[0][0]


def test_source_is_not_interpreted_by_a_shell():
    output = generate_output("sh -c cat")
    assert output.sentences == EXAMPLE.articles
    assert output.seconds > 0
    assert not Path("made").exists()


def test_budget_is_in_the_environment():
    assert generate_output("printenv SUMBENCH_BUDGET SUMBENCH_BUDGET_UNIT").sentences == [
        "30",
        "words",
    ]


def test_json_input_lists_the_articles():
    record = json.loads(generate_output("cat", input="json").text)
    assert record == {"id": "a", "title": "Title", "articles": EXAMPLE.articles}


def test_program_need_not_read_a_large_source():
    assert generate_output("head -c 4", Example("a", ["word " * 500_000], [])).text == "word"


def test_quoted_operator_is_an_argument():
    assert generate_output("""echo '|' "a > b" \\;""").text == "| a > b ;"


@pytest.mark.parametrize(
    ("run", "error"),
    [
        ("sh -c 'echo half; echo no memory >&2; exit 3'", "exit code 3: no memory"),
        ("sh -c 'kill -9 $$'", "killed by signal 9: no message"),
        (r"printf '\377'", "its output is not UTF-8"),
        ("yes", "it wrote more than 64 MB"),
    ],
)
def test_program_failure_fails_only_its_example(run, error):
    output = generate_output(run)
    assert (output.sentences, output.error) == ([], error)


def test_timeout_kills_the_program_and_its_children():
    output = generate_output("sh -c 'sleep 100 & echo $! > child; wait'", timeout=1)
    assert output.error == "timed out after 1 s"

    def has_ended():
        try:
            return psutil.Process(int(Path("child").read_text())).status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    wait_until(has_ended)


@pytest.mark.parametrize(
    ("run", "message"),
    [
        ("", "empty"),
        ("echo 'a", "quotes"),
        ("no-such-program", "not found"),
        ("cat | head", "no shell"),
        ("sh -c no-such-program", "no-such-program"),
        ("./no-first-line", "cannot be started"),
        ("sh missing.sh", "missing.sh"),
    ],
)
def test_command_that_cannot_work_stops_the_run(run, message):
    write_file("no-first-line", "echo a").chmod(0o755)
    with pytest.raises(SumbenchError, match=message):
        generate_output(run)


def test_fingerprint_follows_the_script_and_not_its_log():
    def get_fingerprint(script, log):
        write_file("mine.py", script)
        write_file("calls.log", log)
        return command(run=f"{shlex.quote(sys.executable)} mine.py calls.log").fingerprint

    assert get_fingerprint("a", "") == get_fingerprint("a", "1") != get_fingerprint("b", "")


def test_fingerprint_covers_modules_beside_the_script():
    def get_fingerprint(module):
        write_file("tool/settings.py", module)
        return command(run=f"{shlex.quote(sys.executable)} tool/main.py").fingerprint

    write_file("tool/main.py", "import json, settings")
    assert get_fingerprint("N = 1") == get_fingerprint("N = 1") != get_fingerprint("N = 2")


def test_backslashes_are_literal_only_on_windows():
    line = r"""C:\tools\run.exe "D:\my data\a.txt" #1"""
    assert split_arguments(line, True) == [r"C:\tools\run.exe", r"D:\my data\a.txt", "#1"]
    assert split_arguments(line, False) == shlex.split(line)
