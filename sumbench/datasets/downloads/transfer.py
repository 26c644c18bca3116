"""Downloads one URL to a file: from the hub with huggingface_hub, from elsewhere with gdown."""

import logging
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from http import HTTPStatus
from pathlib import Path

lazy import gdown
lazy import requests
lazy from gdown.exceptions import DownloadCancelled, DownloadError, FileURLRetrievalError
lazy from huggingface_hub import constants, errors, get_session, get_token

# Both are in its `__all__`, which is computed and so hidden from mypy.
lazy from huggingface_hub.utils import http_stream_backoff, httpx  # type: ignore[attr-defined]

from sumbench.datasets.downloads.errors import (
    RETRYABLE_STATUS_CODES,
    RetryableTransferError,
    TransferError,
    build_ca_bundle_error,
    build_connection_error,
    build_status_error,
)
from sumbench.utils.progress import create_progress_bar
from sumbench.version import __version__

READ_TIMEOUT_SECONDS = 20.0
MAX_RETRIES = 4
INITIAL_BACKOFF_SECONDS = 1.0
# Below this rate, a file of 60 MB would take most of a day.
MIN_BYTES_PER_SECOND = 1000
RATE_WINDOW_SECONDS = 20.0

_MAX_RETRY_AFTER_SECONDS = 60
_GDOWN_CHUNK_BYTES = 512 * 1024  # gdown reports progress once for each chunk
_log = logging.getLogger("sumbench")

# Called with the bytes received so far and the total, if it is known.
type ProgressCallback = Callable[[int, int | None], None]


def download_file(url: str, target: Path, max_bytes: int, is_hub: bool, progress: bool) -> None:
    """Download to `target`, whose directory holds nothing else. A partial file is resumed."""
    with create_progress_bar(progress, desc=target.name, unit="B", unit_scale=True) as bar:

        def report_progress(byte_count: int, total: int | None) -> None:
            if byte_count > max_bytes:
                raise TransferError(
                    f"the server sent more than {max_bytes:,} bytes", "Check the URL"
                )
            bar.total = total
            bar.update(byte_count - bar.n)

        download = _download_from_hub if is_hub else _download_with_gdown
        max_size, retry_count = _get_partial_size(target), 0
        while True:
            try:
                return download(url, target, report_progress)
            except RetryableTransferError as error:
                # Only attempts without progress count against MAX_RETRIES.
                if (size := _get_partial_size(target)) >= max_size + MIN_BYTES_PER_SECOND:
                    max_size, retry_count = size, 0
                elif retry_count < MAX_RETRIES:
                    time.sleep(error.retry_after or INITIAL_BACKOFF_SECONDS * 2**retry_count)
                    retry_count += 1
                else:
                    raise
                _log.info("%s: %s; retrying", target.name, error.cause)


def _get_partial_size(target: Path) -> int:
    return sum(path.stat().st_size for path in target.parent.iterdir())


def _build_rate_error() -> TransferError:
    return TransferError(f"the transfer is too slow, at under {MIN_BYTES_PER_SECOND:,} bytes/s")


def _download_from_hub(url: str, target: Path, report_progress: ProgressCallback) -> None:
    size = target.stat().st_size if target.exists() else 0
    with _request_from_hub(url, size) as response:
        if size and response.status_code == HTTPStatus.REQUESTED_RANGE_NOT_SATISFIABLE:
            return  # the partial file is complete, or verification rejects it
        if response.status_code == HTTPStatus.OK:
            size = 0  # a server may ignore the range
        elif response.status_code != HTTPStatus.PARTIAL_CONTENT:
            raise build_status_error(response.status_code, is_hub=True)
        length = response.headers.get("Content-Length", "")
        total = size + int(length) if length.isdecimal() else None
        window_start, size_at_start = time.monotonic(), size
        with target.open("ab" if size else "wb") as file:
            for chunk in response.iter_bytes():
                report_progress(size + len(chunk), total)
                size += file.write(chunk)
                if (elapsed := time.monotonic() - window_start) > RATE_WINDOW_SECONDS:
                    if size - size_at_start < MIN_BYTES_PER_SECOND * elapsed:
                        raise _build_rate_error()
                    window_start, size_at_start = time.monotonic(), size


@contextmanager
def _request_from_hub(url: str, offset: int) -> Iterator[httpx.Response]:
    """Send the user's token, and obey the hub's rate limit and HF_HUB_OFFLINE.

    `hf_hub_download` does so too, but it deletes its partial file after any failure.
    """
    try:
        get_session()
    except OSError:
        raise build_ca_bundle_error("SSL_CERT_FILE") from None
    except ValueError, ImportError, httpx.InvalidURL:
        raise TransferError("the proxy is invalid", "Check HTTPS_PROXY and ALL_PROXY") from None
    # A range counts encoded bytes, so the file must arrive unencoded.
    headers = {"User-Agent": f"sumbench/{__version__}", "Accept-Encoding": "identity"}
    if offset:
        headers["Range"] = f"bytes={offset}-"
    if not constants.HF_HUB_DISABLE_IMPLICIT_TOKEN and (token := get_token()):
        if not token.isascii():
            raise TransferError("the hub token has non-ASCII characters", "Check HF_TOKEN")
        headers["Authorization"] = f"Bearer {token}"  # httpx drops it on a redirect to another host
    try:
        with http_stream_backoff(
            "GET",
            url,
            headers=headers,
            timeout=READ_TIMEOUT_SECONDS,
            max_retries=MAX_RETRIES,
            base_wait_time=INITIAL_BACKOFF_SECONDS,
            retry_on_exceptions=(),
            retry_on_status_codes=RETRYABLE_STATUS_CODES,
        ) as response:
            yield response
    except errors.OfflineModeIsEnabled:
        raise TransferError("the hub is in offline mode", "Unset HF_HUB_OFFLINE") from None
    except errors.HfHubHTTPError as error:
        raise build_status_error(error.response.status_code, is_hub=True) from None
    except httpx.InvalidURL, httpx.UnsupportedProtocol, httpx.TooManyRedirects:
        raise TransferError("the URL is invalid", "Check HF_ENDPOINT") from None
    except httpx.RequestError as error:
        raise build_connection_error(error, "SSL_CERT_FILE") from None


def _download_with_gdown(url: str, target: Path, report_progress: ProgressCallback) -> None:
    """gdown takes any URL, follows Google Drive's confirmation pages, and never sees HF_TOKEN."""
    stalled = threading.Event()

    def start_watchdog() -> threading.Timer:
        timer = threading.Timer(_GDOWN_CHUNK_BYTES / MIN_BYTES_PER_SECOND, stalled.set)
        timer.daemon = True
        timer.start()
        return timer

    watchdog = start_watchdog()

    def handle_chunk(byte_count: int, total: int | None) -> None:
        nonlocal watchdog
        watchdog.cancel()
        watchdog = start_watchdog()
        report_progress(byte_count, total)

    try:
        with _translate_gdown_errors(target):
            gdown.download(
                url,
                str(target),
                quiet=True,
                resume=True,
                use_cookies=False,
                timeout=READ_TIMEOUT_SECONDS,
                progress=handle_chunk,
                cancel=stalled,
            )
    finally:
        watchdog.cancel()


@contextmanager
def _translate_gdown_errors(target: Path) -> Iterator[None]:
    try:
        yield
    except DownloadCancelled:
        raise _build_rate_error() from None
    except FileURLRetrievalError:  # gdown raises this for each of the three causes
        cause = "Google Drive does not serve the file, which may be deleted, private or over quota"
        raise TransferError(cause, "Open the URL in a browser to see which") from None
    except requests.HTTPError as error:
        assert error.response is not None
        status_error = build_status_error(error.response.status_code)
        retry_after = error.response.headers.get("Retry-After", "")
        if isinstance(status_error, RetryableTransferError) and retry_after.isdecimal():
            status_error.retry_after = min(int(retry_after), _MAX_RETRY_AFTER_SECONDS)
        raise status_error from None
    except ValueError, requests.TooManyRedirects:
        raise TransferError("the URL is invalid", "Check the URL") from None
    except (DownloadError, requests.RequestException) as error:
        if isinstance(error, DownloadError) and error.__cause__ is None:
            # The server ignored or rejected the range, so the partial file cannot be resumed.
            for path in target.parent.iterdir():
                path.unlink()
        raise build_connection_error(error, "REQUESTS_CA_BUNDLE") from None
    except OSError as error:
        if error.errno is not None:  # a disk error; requests raises the one below without a number
            raise
        raise build_ca_bundle_error("REQUESTS_CA_BUNDLE or CURL_CA_BUNDLE") from None
