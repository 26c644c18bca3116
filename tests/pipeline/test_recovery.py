"""Recovery from signals, worker deaths, timeouts and a full disk, with real processes."""

import errno
import os
import re
import shlex
import signal
import socket
import subprocess
import sys
from contextlib import ExitStack, contextmanager
from pathlib import Path

import psutil
import pytest

from sumbench import SumbenchError, load_run, run
from tests.helpers.support import (
    SUMBENCH,
    build_sample_rows,
    read_rows,
    run_cli,
    start_cli,
    wait_until,
    write_file,
    write_rows,
)

# Flag files control the faults, so that the method's code is the same in all runs.
PLUGIN = """
import os, pathlib, signal, time

def method(cluster):
    directory = pathlib.Path(os.environ["FAULTS"])
    if cluster.title == "t150":
        while (directory / "block").exists():
            (directory / f"waiting-{os.getpid()}").touch()
            time.sleep(0.01)
        if (directory / "crash").exists():
            os.kill(os.getpid(), signal.SIGKILL)
    return cluster.lengths
"""
RUN = "run --data d.jsonl --algo random --algo slow.py:method --max-words 40"


@pytest.fixture(autouse=True)
def _write_inputs(monkeypatch, tmp_path):
    write_rows("d.jsonl", build_sample_rows(200))
    write_file("slow.py", PLUGIN)
    monkeypatch.setenv("FAULTS", str(tmp_path))


def start_blocked_run(command):
    """Return a run that has saved some chunks and blocks in a later one, and that worker's pid."""
    write_file("block", "")
    process = start_cli(command)
    wait_until(lambda: list(Path().glob("waiting-*")))
    wait_until(
        lambda: any(len(p.read_bytes().split(b"\n")) > 5 for p in Path().rglob("progress.jsonl"))
    )
    return process, int(next(Path().glob("waiting-*")).name[8:])


def assert_equals_uninterrupted_run(directory):
    run_cli(f"{RUN} --jobs 1 --out uninterrupted")
    for name in ("summaries.jsonl", "scores.csv", "references.jsonl"):
        assert Path(directory, name).read_bytes() == Path("uninterrupted", name).read_bytes()


def has_exited(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def read_files(directory):
    return {path.name: path.read_bytes() for path in Path(directory).glob("[!.]*")}


@pytest.mark.parametrize("signal_number", [signal.SIGINT, signal.SIGTERM])
def test_interrupt_prints_the_command_that_resumes(signal_number):
    process, _ = start_blocked_run(f"{RUN} --jobs 2")
    os.killpg(process.pid, signal_number)
    errors = process.communicate()[1]
    assert (process.returncode, "Traceback" in errors) == (130, False)
    Path("block").unlink()
    command = re.search("Resume with: sumbench (.*)", errors)[1]
    assert re.search(r"resuming: [1-9]\d* examples done", run_cli(command).stderr)
    assert_equals_uninterrupted_run(shlex.split(command)[-1])


@pytest.mark.parametrize("signal_number", [signal.SIGINT, signal.SIGTERM])
def test_interrupt_kills_running_commands_and_their_descendants(signal_number):
    write_file(
        "s.sh",
        "(sleep 300 & echo $! >> pids)\nsleep 300 & echo $! >> pids\necho $$ >> pids\nwait\n",
    )
    process = start_cli("run --data sample --algo 'command:run=sh s.sh,concurrency=2' --out out")
    wait_until(lambda: Path("pids").exists() and len(Path("pids").read_text().split()) == 6)
    process.send_signal(signal_number)
    errors = process.communicate()[1]
    assert (process.returncode, "Resume with" in errors, "failed" in errors) == (130, True, False)
    wait_until(lambda: all(map(has_exited, map(int, Path("pids").read_text().split()))))


def test_sigkill_leaves_a_resumable_directory():
    process, worker = start_blocked_run(f"{RUN} --jobs 1 --out out")
    before = read_files("out")
    assert "another process is writing" in run_cli(f"{RUN} --out out", 2).stderr
    process.kill()
    process.communicate()
    wait_until(lambda: has_exited(worker))
    Path("block").unlink()
    assert "unfinished" in run_cli("report out", 2).stderr
    assert "differs in budget" in run_cli(f"{RUN}0 --out out", 2).stderr
    assert read_files("out") == before
    for name in ("summaries.jsonl", "progress.jsonl"):
        with Path("out", name).open("a") as file:
            file.write('{"half a li')
    assert re.search(r"resuming: 1\d\d examples done", run_cli(f"{RUN} --jobs 2 --out out").stderr)
    assert_equals_uninterrupted_run("out")


def test_ctrl_c_inside_compiled_code_is_not_a_failed_example(monkeypatch):
    def interrupted(cluster):
        raise SystemError("returned a result with an exception set") from KeyboardInterrupt()

    monkeypatch.setattr("sumbench.systems.extractive.lead.lead", interrupted)
    with pytest.raises(KeyboardInterrupt):
        run("lead", data="d.jsonl", jobs=1, out="out")
    assert not Path("out/summaries.jsonl").exists()


def test_run_resumes_after_a_full_disk():
    Path("small").mkdir()
    unshare = ["unshare", "--user", "--map-root-user", "--mount", "sh", "-c"]
    mount = "mount -t tmpfs -o size=600k none small"
    if sys.platform != "linux" or subprocess.run([*unshare, mount], capture_output=True).returncode:
        pytest.skip("needs the right to mount a small disk in a namespace")
    script = f"{mount}; {shlex.join(SUMBENCH)} {RUN} --out small/out; echo $?; cp -r small/out out"
    result = subprocess.run([*unshare, script], capture_output=True, text=True)
    assert result.stdout == "2\n"
    assert re.search("No space left.*Resume with: sumbench run", result.stderr)
    assert not Path("out/report.json").exists()
    assert re.search(r"resuming: [1-9]\d* examples done", run_cli(f"{RUN} --out out").stderr)
    assert_equals_uninterrupted_run("out")


def test_directory_of_another_run_is_rejected_unmodified(monkeypatch):
    settings = {"data": "d.jsonl", "limit": 5, "out": "out"}
    run("slow.py:method", **settings)
    before = read_files("out")
    assert run("slow.py:method", **settings).report.examples == 5
    with pytest.raises(SumbenchError, match="differs in systems"):
        run("lead", **settings)
    with monkeypatch.context() as patch, pytest.raises(SumbenchError, match="differs in version"):
        patch.setattr("sumbench.pipeline.run_config.__version__", "9")
        run("slow.py:method", **settings)
    write_file("slow.py", PLUGIN + "# edited")
    write_rows("d.jsonl", build_sample_rows(200)[1:])
    with pytest.raises(SumbenchError, match=r"differs in data.*the code"):
        run("slow.py:method", **settings)
    assert read_files("out") == before
    write_file("mine/notes.txt", "Mine.")
    with pytest.raises(SumbenchError, match="not this run's"):
        run("lead", data="sample", out="mine")
    assert read_files("mine") == {"notes.txt": b"Mine."}


def test_examples_of_a_killed_worker_are_retried():
    process, worker = start_blocked_run(f"{RUN} --jobs 2 --out out")
    os.kill(worker, signal.SIGKILL)
    Path("block").unlink()
    assert "a worker died" in process.communicate(timeout=120)[1]
    assert process.returncode == 0
    assert_equals_uninterrupted_run("out")


@pytest.mark.parametrize("jobs", [1, 2])
def test_example_that_keeps_killing_its_worker_fails_for_that_method_alone(jobs):
    write_file("crash", "")
    run_cli(f"{RUN} --jobs {jobs} --out out", 1)
    rows = read_rows("out/summaries.jsonl")
    assert [(row["id"], row["system"]) for row in rows if "error" in row] == [
        ("e150", "slow.py:method")
    ]
    assert len(rows) == 400
    assert load_run("out").report.failed == 1


@pytest.mark.parametrize("name", ["summaries.jsonl", "values.part", "progress.jsonl"])
def test_corrupt_unfinished_work_is_recomputed(name):
    process, _ = start_blocked_run(f"{RUN} --jobs 1 --out out")
    process.terminate()
    process.communicate()
    Path("block").unlink()
    content = bytearray(Path("out", name).read_bytes())
    if name == "progress.jsonl":
        content = b"\n".join([*content.split(b"\n")[:3], b"{}", b""])
    else:
        content[len(content) // 2 : len(content) // 2 + 400] = bytes(400)
    write_file(Path("out", name), bytes(content))
    assert "saved work is corrupt" in run_cli(f"{RUN} --out out").stderr
    assert_equals_uninterrupted_run("out")


def test_journal_with_corrupt_header_is_rejected():
    write_file("out/progress.jsonl", "{}\n")
    write_file("out/summaries.jsonl", "")
    with pytest.raises(SumbenchError, match=r"progress\.jsonl is corrupt"):
        run("lead", data="sample", out="out")


def test_hanging_method_is_named_and_timed_out():
    write_file("block", "")
    errors = run_cli(f"{RUN} --timeout 6 --jobs 1 --out out", 1).stderr
    assert "slow.py:method is slow on example e150" in errors
    failed = [row for row in read_rows("out/summaries.jsonl") if "error" in row]
    assert [(row["id"], row["error"]) for row in failed] == [("e150", "timed out after 6 s")]


def test_timeout_applies_to_a_method_that_ignores_signals():
    write_file(
        "unresponsive.py",
        "import signal, time\n"
        "def method(cluster):\n"
        "    signal.signal(signal.SIGALRM, signal.SIG_IGN)\n"
        "    time.sleep(600)\n",
    )
    result = run("unresponsive.py:method", data="sample", limit=1, timeout=0.1, jobs=1)
    assert "timed out after 0.1 s" in next(result.cases()).outputs[0].error


def test_closed_pipe_does_not_stop_a_run():
    write_file(
        "loud.py", "print('loading')\ndef method(c):\n    print('x' * 9000)\n    return c.lengths\n"
    )
    process = start_cli("run --data d.jsonl --algo loud.py:method --out out")
    process.stdout.close()
    process.stderr.close()
    assert process.wait(timeout=120) == 0
    assert (load_run("out").report.examples, load_run("out").report.failed) == (200, 0)


def test_workers_end_without_pgrep():
    result = run_cli(f"{RUN} --jobs 2", env=os.environ | {"PATH": str(Path("nowhere").resolve())})
    assert "slow.py:method" in result.stdout


@pytest.mark.parametrize("code", [errno.ENOSYS, errno.ENOLCK])
def test_run_warns_on_a_file_system_without_locks(monkeypatch, caplog, code):
    def flock(*_):
        raise OSError(code, os.strerror(code))

    monkeypatch.setattr("fcntl.flock", flock)
    assert run("lead", data="sample", limit=2).report.examples == 2
    assert "has no file locks" in caplog.text


@contextmanager
def start_dask_cluster(*worker_flags):
    """Yield the address of a loopback scheduler with one worker for each flag."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    address, dask = f"tcp://127.0.0.1:{port}", Path(sys.executable).with_name("dask")
    local = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    workers = [[dask, "worker", address, *local, flag, "--nthreads", "1"] for flag in worker_flags]
    Path("remote").mkdir()
    with ExitStack() as stack:
        for command in ([dask, "scheduler", *local, "--port", str(port)], *workers):
            daemon = stack.enter_context(
                subprocess.Popen(command, cwd="remote", stderr=subprocess.DEVNULL)
            )
            stack.callback(daemon.terminate)
        yield address


def test_timeout_on_dask_fails_the_example_and_spares_the_worker():
    write_file("block", "")
    with start_dask_cluster("--nanny") as address:
        errors = run_cli(f"{RUN} --scheduler {address} --timeout 2 --out out", 1).stderr
    failed = [row for row in read_rows("out/summaries.jsonl") if "error" in row]
    assert [(row["id"], row["error"]) for row in failed] == [("e150", "timed out after 2 s")]
    assert "a worker died" not in errors
    assert len(list(Path().glob("waiting-*"))) == 1


def test_dask_cluster_that_loses_a_worker_gives_the_same_bytes():
    with start_dask_cluster("--no-nanny", "--no-nanny") as address:
        process, stuck = start_blocked_run(f"{RUN} --scheduler {address} --out out")
        # Workers get the method with the chunks, not from a shared disk.
        Path("slow.py").rename("moved.py")
        os.kill(stuck, signal.SIGKILL)
        Path("block").unlink()
        errors = process.communicate(timeout=120)[1]
    assert process.returncode == 0, errors
    Path("moved.py").rename("slow.py")
    assert_equals_uninterrupted_run("out")
