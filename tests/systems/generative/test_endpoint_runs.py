"""Runs with an endpoint, from the command line: what is paid for, kept and retried."""

import json
import os
import signal
import threading
from pathlib import Path

import pytest

from tests.helpers.chat_server import ChatServer, build_completion, build_error, echo_last_words
from tests.helpers.support import (
    build_sample_rows,
    read_rows,
    run_cli,
    start_cli,
    wait_until,
    write_file,
    write_rows,
)

KEY, EXAMPLE_COUNT = "sk-test-0123456789abcdef", 40


@pytest.fixture
def server(monkeypatch, tmp_path):
    monkeypatch.setenv("SUMBENCH_CACHE", str(tmp_path / "replies"))
    monkeypatch.setenv("MY_KEY", KEY)
    rows = [
        row | {"document": f"{row['document']} Row {row['id']}."}
        for row in build_sample_rows(EXAMPLE_COUNT)
    ]
    write_rows("data.jsonl", rows)
    with ChatServer() as server:
        algo = f"openai:model=m,url={server.url},key_env=MY_KEY,retries=0,name=llm"
        server.command = f"run --data data.jsonl --algo {algo}"
        yield server


def read_llm_row():
    return json.loads(Path("out/report.json").read_text())["systems"][0]


@pytest.mark.parametrize("flags", ["", "--out out --no-cache"])
def test_after_a_kill_only_the_requests_in_flight_are_sent_again(server, flags):
    permits, killed = threading.Semaphore(10), threading.Event()

    def respond_to_ten(request):
        if not permits.acquire(blocking=False):
            killed.wait()
        return echo_last_words(request)

    server.respond = respond_to_ten
    with start_cli(f"{server.command} {flags}") as process:
        wait_until(lambda: len(server.requests) == 10 + 8)
        os.killpg(process.pid, signal.SIGKILL)
    killed.set()
    assert (
        f"30 requests go to 127.0.0.1:{server.server_port}"
        in run_cli(f"{server.command} {flags}").stderr
    )
    assert len(server.requests) == EXAMPLE_COUNT + 8


def test_rerun_retries_only_failures_and_the_key_is_never_written(server):
    def fail_every_tenth(request):
        is_down = request.prompt.endswith("7.")
        return (
            build_error(503, request.headers["authorization"])
            if is_down
            else echo_last_words(request)
        )

    command = f"{server.command} --algo lead --match-length llm --out out"
    server.respond = fail_every_tenth
    result = run_cli(command, code=1)
    assert read_llm_row()["failed"] == 4
    assert "HTTP 503: Bearer [key]" in result.stderr
    files = [path.read_bytes() for path in Path().rglob("*") if path.is_file()]
    assert KEY.encode() not in b"".join([*files, result.stdout.encode(), result.stderr.encode()])

    server.respond = echo_last_words
    run_cli(command)
    assert len(server.requests) == EXAMPLE_COUNT + 4
    assert (read_llm_row()["failed"], read_llm_row()["words"], read_llm_row()["tokens_in"]) == (
        0,
        20,
        11 * EXAMPLE_COUNT,
    )
    leads = [row for row in read_rows("out/summaries.jsonl") if row["system"] == "lead"]
    assert len(leads) == EXAMPLE_COUNT
    assert all(0 < len(" ".join(row["sentences"]).split()) <= 20 for row in leads)


@pytest.mark.parametrize(
    ("status", "cause", "max_count"), [(401, "MY_KEY", 8), (503, "in a row", 28)]
)
def test_persistent_failure_stops_the_run_early(server, status, cause, max_count):
    server.respond = lambda request: build_error(status)
    assert cause in run_cli(server.command, code=2).stderr
    assert len(server.requests) <= max_count


def test_report_has_the_cost_the_cached_count_and_the_served_model(server):
    server.respond = lambda request: build_completion("A flood.", model="m-2025")
    run_cli(f"{server.command} --limit 10 --out first")
    stdout = run_cli(f"{server.command},price=1000/2000 --out out").stdout
    assert f"10 of {EXAMPLE_COUNT} responses came from the cache" in stdout
    assert "m-2025" in stdout
    assert read_llm_row()["cost"] == pytest.approx(0.025)


def test_run_directory_is_not_reused_after_a_model_change(server):
    for model in ("m-2024", "m-2025"):
        server.respond = lambda request, model=model: build_completion("A flood.", model=model)
        assert model in run_cli(f"{server.command} --limit 2").stdout


def test_rows_with_equal_options_are_separate_samples(server):
    algo = f"openai:model=m,url={server.url},temperature=1,retries=0|1"
    run_cli(f"run --data data.jsonl --limit 3 --algo {algo}")
    assert len(server.requests) == 6


def test_prompt_gets_fields_but_never_the_reference(server):
    rows = [{"document": "It rose.", "summary": "A flood.", "query": "Why? " * 200}]
    write_rows("data.jsonl", rows)
    write_file("query.txt", "{query} {source}")
    write_file("leak.txt", "{summary} {source}")
    assert "{summary}" in run_cli(f"{server.command},prompt=leak.txt", code=2).stderr
    run_cli(f"{server.command},prompt=query.txt")
    assert [request.prompt for request in server.requests] == [rows[0]["query"] + " It rose."]
