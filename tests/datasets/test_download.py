import logging
import os
import resource
import shutil
import signal
import socket
import ssl
import stat
import subprocess
import threading
from pathlib import Path

import gdown
import huggingface_hub
import pytest

from sumbench import SumbenchError
from sumbench.api.download import download
from sumbench.datasets.downloads import transfer
from tests.helpers.mirror import get_size_and_checksum, serve_mirror, write_manifest
from tests.helpers.support import require_tool, run_cli, start_cli, wait_until, write_file

SOURCE = b"".join(
    b"Story %d ran. story_separator_special_tag It ran again.\n" % n for n in range(40_000)
)
FILES = {"val.src.cleaned": SOURCE, "val.tgt": b"It ran.\n" * 40_000}
CACHE = Path("cache/multi-news/cleaned")
PINNED = "datasets/alexfabbri/multi_news/resolve/713d9814275decacf84b5b7dbe7a4cd3d21fc8d9/data"


def publish(server, files=FILES, release="cleaned", **checks):
    """Under addresses of the manifest's own."""
    server.files |= files
    entries = [
        {"name": name, "url": f"{server.url}/{name}"} | (checks or get_size_and_checksum(body))
        for name, body in files.items()
    ]
    entries[1].pop("separator", None)
    write_manifest(release, "val", entries)


def publish_on_hub(server, monkeypatch):
    """Under the data set's own addresses, with the server as the hub."""
    monkeypatch.setenv("HF_ENDPOINT", server.url)
    server.files |= {f"{PINNED}/{name}": body for name, body in FILES.items()}
    write_manifest(
        "cleaned", "val", [{"name": n} | get_size_and_checksum(b) for n, b in FILES.items()]
    )


def get_resume_offset(server):
    ranges = [request.range for request in server.requests if request.range]
    return int(ranges[-1][6:-1]) if ranges else 0


@pytest.fixture(autouse=True)
def _use_loopback_without_backoff(monkeypatch):
    monkeypatch.setattr(transfer, "INITIAL_BACKOFF_SECONDS", 0)
    monkeypatch.setattr(transfer, "READ_TIMEOUT_SECONDS", 1)
    monkeypatch.setenv("HF_ENDPOINT", "http://127.0.0.1:9")
    monkeypatch.setenv("HF_TOKEN", "hf_for_tests")
    huggingface_hub.close_session()  # it keeps the certificates that it first loaded
    yield
    huggingface_hub.close_session()


@pytest.fixture
def server():
    with serve_mirror() as server:
        publish(server)
        yield server


@pytest.fixture(params=["hub", "other"])
def route(request, monkeypatch):
    """Makes a server the source of the files, through each of the two clients."""
    if request.param == "hub":
        return lambda server: publish_on_hub(server, monkeypatch)
    return publish


@pytest.fixture
def host(route):
    with serve_mirror() as server:
        route(server)
        yield server


@pytest.mark.parametrize(
    "faults", [[429], [503, 503], ["cut"], ["stall"], ["cut", "whole"], ["cut", 503]], ids=str
)
def test_transient_errors_are_retried(host, faults):
    host.faults = faults.copy()
    assert download()[0].read_bytes() == SOURCE
    is_resumed = faults[0] in ("cut", "stall")
    assert (get_resume_offset(host) > len(SOURCE) // 3) == is_resumed
    assert sorted(p.name for p in CACHE.iterdir() if p.name != ".lock") == list(FILES)


def test_attempts_with_progress_do_not_count_as_retries(server, monkeypatch):
    publish_on_hub(server, monkeypatch)
    server.faults = ["a little"] * 30
    assert download()[0].read_bytes() == SOURCE
    assert [r.range for r in server.requests[1:31]] == [f"bytes={5000 * n}-" for n in range(1, 31)]


def test_partial_file_survives_exhausted_retries(host):
    host.faults = ["cut"] + [503] * 9
    with pytest.raises(SumbenchError, match=r"HTTP 503\. Try again later"):
        download()
    host.faults = []
    assert download()[0].read_bytes() == SOURCE
    assert get_resume_offset(host) > len(SOURCE) // 3


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        (404, r"HTTP 404\. Check the URL"),
        (401, r"HTTP 401\. Check (HF_TOKEN|that you have access)"),
        (429, "HTTP 429"),
        ("html", "HTML page"),
        ("wrong", "checksum"),
        ("cut", "closed early"),
        ("whole cut", "closed early"),
        ("cut unsized", "bytes, not"),
        ("endless", "sent more"),
        ("stall", "timed out"),
        ("trickle", "too slow"),
    ],
)
def test_permanent_errors_leave_no_final_file(host, monkeypatch, fault, cause):
    host.faults = [fault] * 20
    with monkeypatch.context() as patch, pytest.raises(SumbenchError, match=f"{cause}.*--from DIR"):
        if fault in ("stall", "trickle"):
            patch.setattr(transfer, "READ_TIMEOUT_SECONDS", 0.3 if fault == "stall" else 5)
            patch.setattr(transfer, "RATE_WINDOW_SECONDS", 0.3)
        if fault == "trickle":
            patch.setattr(transfer, "MIN_BYTES_PER_SECOND", 10**6)
        download()
    assert host.faults, "it gave up by itself"
    assert not list(CACHE.glob("val*"))
    host.faults = []
    assert download()[0].read_bytes() == SOURCE


@pytest.mark.parametrize("part", [SOURCE, SOURCE[:900].upper(), SOURCE * 2], ids=len)
def test_any_partial_file_ends_in_the_correct_file(host, part):
    write_file(CACHE / ".val.src.cleaned.incoming/val.src.cleaned", part)
    assert download()[0].read_bytes() == SOURCE


def test_the_hub_gets_the_pinned_commit_and_the_token_and_no_one_else_does(server, monkeypatch):
    with serve_mirror() as hub:
        publish_on_hub(hub, monkeypatch)
        hub.faults = [(302, {"Location": f"{server.url}/val.src.cleaned"})]
        download()
    assert [(r.path, r.authorization) for r in hub.requests] == [
        (f"/{PINNED}/{name}", "Bearer hf_for_tests") for name in FILES
    ]
    shutil.rmtree(CACHE)
    download(origin=server.url)
    assert [r.authorization for r in server.requests] == [None] * 3


def test_hub_rate_limit_is_obeyed(server, monkeypatch):
    publish_on_hub(server, monkeypatch)
    server.faults = [(429, {"RateLimit": '"resolvers";r=0;t=1'})]
    download()
    assert server.requests[1].time - server.requests[0].time >= 1


def test_retry_after_is_obeyed(server):
    server.faults = [(503, {"Retry-After": 1})]
    download()
    assert server.requests[1].time - server.requests[0].time >= 1


def test_offline_mode_stops_only_the_hub(server, monkeypatch):
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_OFFLINE", True)
    publish_on_hub(server, monkeypatch)
    with pytest.raises(SumbenchError, match="Unset HF_HUB_OFFLINE"):
        download()
    monkeypatch.setenv("HF_ENDPOINT", "http://127.0.0.1:9")
    assert download(origin=server.url)[0].read_bytes() == SOURCE


@pytest.fixture
def tls():
    require_tool(shutil.which("openssl"), "openssl")
    command = (
        "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -days 1 "
        "-subj /CN=mirror -addext subjectAltName=IP:127.0.0.1 -keyout key.pem -out cert.pem"
    )
    subprocess.run(command.split(), check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain("cert.pem", "key.pem")
    return context


def test_certificate_errors_are_distinguished(route, tls, monkeypatch):
    def trust(path):
        for variable in ("SSL_CERT_FILE", "REQUESTS_CA_BUNDLE"):
            monkeypatch.setenv(variable, path)
        huggingface_hub.close_session()

    with serve_mirror(tls) as server:
        route(server)
        with pytest.raises(SumbenchError, match="certificate is not trusted"):
            download()
        for broken in ("missing.pem", str(write_file("empty.pem", "no certificate"))):
            trust(broken)
            with pytest.raises(SumbenchError, match="CA certificates cannot be loaded"):
                download()
        trust("cert.pem")
        assert download()[0].read_bytes() == SOURCE


def test_a_dropped_handshake_is_retried_and_not_blamed_on_the_certificate(route, server):
    dropped = []

    def drop_each():
        while (connection := listener.accept()[0]).recv(4096):
            dropped.append(connection)
            connection.close()
        connection.close()

    with socket.create_server(("127.0.0.1", 0)) as listener:
        thread = threading.Thread(target=drop_each, daemon=True)
        thread.start()
        server.url = f"https://127.0.0.1:{listener.getsockname()[1]}"
        route(server)
        with pytest.raises(SumbenchError, match="connection failed or closed early"):
            download()
        socket.create_connection(listener.getsockname()).close()
        thread.join()
    assert len(dropped) > 1


def test_dead_drive_link_is_reported(monkeypatch):
    def raise_error(*_, **__):
        raise gdown.exceptions.FileURLRetrievalError("Failed to retrieve file url")

    monkeypatch.setattr(gdown, "download", raise_error)
    write_manifest("preprocessed", "val", [{"name": "val.txt.src"}, {"name": "val.txt.tgt"}])
    with pytest.raises(SumbenchError, match=r"may be deleted.*reported dead.*--release cleaned"):
        download(release="preprocessed")


@pytest.mark.parametrize(
    ("body", "cause"),
    [(SOURCE[:-9], "39,999 complete lines"), (SOURCE.replace(b"_tag", b""), "lack story_sep")],
    ids=["cut", "no separator"],
)
def test_the_preprocessed_release_is_checked_by_lines_and_separator(server, body, cause):
    files = {"val.txt.src": body, "val.txt.tgt": b"a\n" * 40_000}
    publish(server, files, "preprocessed", lines=40_000, separator="story_separator_special_tag")
    with pytest.raises(SumbenchError, match=cause):
        download(release="preprocessed")
    server.files["val.txt.src"] = SOURCE
    assert download("validation", "preprocessed")[0].read_bytes() == SOURCE


def test_valid_copy_is_kept_and_corrupt_copy_is_replaced(server):
    write_file(CACHE / "val.src.cleaned", SOURCE.upper())
    write_file(CACHE / "val.tgt", FILES["val.tgt"])
    assert download()[0].read_bytes() == SOURCE
    assert [request.path for request in server.requests] == ["/val.src.cleaned"]


def test_origin_is_a_directory_or_a_url(server):
    write_file("mine/val.src.cleaned", SOURCE)
    with pytest.raises(SumbenchError, match=r"val\.tgt.*no such file"):
        download(origin="mine")
    server.files["mirror/val.tgt"] = server.files.pop("val.tgt")
    assert len(download("val", "cleaned", f"{server.url}/mirror/")) == 2
    assert len(server.requests) == 1


def test_a_wrong_local_file_is_no_reason_to_try_later(server):
    write_file("mine/val.src.cleaned", SOURCE.upper())
    with pytest.raises(SumbenchError, match=r"mine.val\.src\.cleaned: its SHA-256") as caught:
        download(origin="mine")
    assert "later" not in str(caught.value)
    assert Path("mine/val.src.cleaned").exists()


def test_password_in_url_is_not_printed(server):
    with pytest.raises(SumbenchError, match="HTTP 404") as caught:
        download(origin=server.url.replace("//", "//me:secret@") + "/nowhere")
    assert "secret" not in str(caught.value)


def test_file_permissions_follow_the_umask(host):
    before = os.umask(0o022)
    try:
        paths = download()
    finally:
        os.umask(before)
    assert [stat.S_IMODE(path.stat().st_mode) for path in paths] == [0o644, 0o644]


def test_the_terms_are_shown_once(server, caplog):
    with caplog.at_level(logging.WARNING, "sumbench"):
        download()[1].unlink()
        download()
    assert caplog.text.count("non-commercial") == 1


@pytest.mark.parametrize("data", ["multi-news", "xsum", "multi-xscience"])
def test_what_a_manifest_does_not_list_is_not_fetched_from_another_machine(data, monkeypatch):
    monkeypatch.setattr(transfer, "download_file", lambda *_: pytest.fail("it tried to fetch"))
    monkeypatch.delenv("HF_ENDPOINT")
    write_file("manifest.json", "{}")
    with pytest.raises(SumbenchError, match=r"lists no .* val files.*unset SUMBENCH_MANIFEST"):
        download(data=data)


@pytest.mark.parametrize(
    ("entries", "cause"),
    [
        ([{"name": "../val.tgt", "url": ""}] * 2, "not a plain file name"),
        ([{"name": "val.tgt", "bytes": "7"}] * 2, "bytes is '7'"),
        ([{"name": "val.tgt", "size": 7}] * 2, "'size' is none of"),
        ([{"name": "other"}] * 2, "other has no url"),
        ([{"name": "val.tgt"}], "1 files, not 2"),
    ],
)
def test_invalid_manifest_is_rejected(entries, cause):
    write_manifest("cleaned", "val", entries)
    with pytest.raises(SumbenchError, match=rf"manifest\.json.*{cause}"):
        download()


def test_ctrl_c_then_resume(server):
    server.faults = ["stall"]
    process = start_cli("download")
    wait_until(lambda: any(path.stat().st_size for path in CACHE.glob(".*.incoming/*")))
    os.kill(process.pid, signal.SIGINT)
    assert "Traceback" not in process.communicate()[1]
    assert process.returncode == 130
    assert not list(CACHE.glob("val*"))
    assert download()[0].read_bytes() == SOURCE
    assert get_resume_offset(server)


def test_two_downloads_at_once_fetch_each_file_once(server):
    processes = [start_cli("download multi-news"), start_cli("download --data multi-news")]
    printed = [process.communicate()[0].split() for process in processes]
    assert printed == [[str(CACHE.absolute() / name) for name in FILES]] * 2
    assert (CACHE / "val.src.cleaned").read_bytes() == SOURCE
    assert len(server.requests) == 2


def test_full_disk_is_reported(host):
    done = run_cli(
        "download", 2, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (10**6, 10**6))
    )
    assert "free some space" in done.stderr
    assert not list(CACHE.glob("val*"))
