"""Classifies a failed transfer: its cause, the fix, and whether a retry can help."""

import socket
import ssl
from collections.abc import Iterator
from http import HTTPStatus

RETRYABLE_STATUS_CODES = (408, 429, 500, 502, 503, 504)


class TransferError(Exception):
    """A transfer failed. `advice` is the start of a sentence."""

    def __init__(self, cause: str, advice: str = "Try again later") -> None:
        super().__init__(cause)
        self.cause, self.advice = cause, advice


class RetryableTransferError(TransferError):
    """A transient failure. `retry_after` is the delay in seconds that the server requested."""

    retry_after: float = 0


def build_status_error(status_code: int, is_hub: bool = False) -> TransferError:
    cause = f"the server returned HTTP {status_code}"
    if status_code in RETRYABLE_STATUS_CODES:
        # huggingface_hub has already retried.
        return TransferError(cause) if is_hub else RetryableTransferError(cause)
    if status_code in (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN):
        return TransferError(cause, "Check HF_TOKEN" if is_hub else "Check that you have access")
    return TransferError(cause, "Check the URL")


def build_ca_bundle_error(variable: str) -> TransferError:
    return TransferError("the CA certificates cannot be loaded", f"Correct {variable}")


def build_connection_error(error: BaseException, ca_variable: str) -> TransferError:
    """Classify an HTTP library's exception by the system error that caused it."""
    for cause in _iterate_causes(error):
        if isinstance(cause, ssl.SSLCertVerificationError):
            return TransferError(
                f"the server's TLS certificate is not trusted ({cause.verify_message})",
                f"Set {ca_variable} to your network's CA certificates",
            )
        if isinstance(cause, ssl.SSLError) and cause.library == "X509":
            return build_ca_bundle_error(ca_variable)
        if isinstance(cause, TimeoutError):
            return RetryableTransferError("the read timed out")
        if isinstance(cause, socket.gaierror):
            return RetryableTransferError("the host name is not found", "Check your connection")
        if isinstance(cause, ConnectionRefusedError):
            return RetryableTransferError("the connection was refused", "Check the URL and proxy")
    return RetryableTransferError("the connection failed or closed early")


def _iterate_causes(error: BaseException | None) -> Iterator[BaseException]:
    while error is not None:
        yield error
        error = error.__cause__ or error.__context__
