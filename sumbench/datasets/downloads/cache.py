"""The cache of the named data sets. A file gets its final name only once it is verified."""

import logging
import os
import re
import shutil
from dataclasses import dataclass
from pathlib import Path

lazy import platformdirs

from sumbench.datasets.dataset import HUB, Dataset, RemoteFile, Split
from sumbench.datasets.downloads.manifest import get_manifest_path, is_loopback, read_listed_split
from sumbench.datasets.downloads.verification import count_rows, find_mismatch
from sumbench.errors import SumbenchError, import_extra
from sumbench.utils.locking import hold_file_lock
lazy from sumbench.datasets.downloads.errors import TransferError
lazy from sumbench.datasets.downloads.transfer import download_file

_MAX_FILE_BYTES = 2**31
_log = logging.getLogger("sumbench")


def get_data_directory() -> Path:
    if directory := os.environ.get("SUMBENCH_DATA"):
        return Path(directory).expanduser()

    return platformdirs.user_cache_path("sumbench")


def get_hub_endpoint() -> str:
    return (os.environ.get("HF_ENDPOINT") or HUB).rstrip("/")


def obtain_split(
    dataset: Dataset,
    release: str | None,
    split: str,
    origin: str | None = None,
    progress: bool = False,
    download: bool = True,
) -> list[Path]:
    """Return the verified files of a split, and download those that are missing.

    `origin` is a directory or a base URL that holds the files under their own names.
    """
    listed = read_listed_split(dataset, release, split)
    expected = listed or dataset.get_splits(release)[split]
    if any(file.name.endswith(".parquet") for file in expected.files):
        import_extra("pyarrow.parquet", "parquet")  # before a long download, not after it
    is_unlisted = listed is None and get_manifest_path() is not None
    request = _SplitRequest(dataset, release, split, origin, progress, is_unlisted)
    paths = [request.directory / file.name for file in expected.files]
    for file, path in zip(expected.files, paths, strict=True):
        mismatch = _find_cache_mismatch(file, path)
        if mismatch and not download:
            raise SumbenchError(f"{path} cannot be used ({mismatch}): run {request.command}.")
        if mismatch:
            request.obtain_file(file, path)
    _validate_row_total(expected, paths)
    return paths


def _find_cache_mismatch(file: RemoteFile, path: Path) -> str | None:
    try:
        if not path.is_file():
            return "it is not downloaded"
        return find_mismatch(file, path, trust_checksum=True)
    except OSError as error:
        raise SumbenchError(
            f"{path} cannot be read ({error.strerror}): ask its owner to run chmod a+r on it, "
            "or set SUMBENCH_DATA to another directory."
        ) from None


def _validate_row_total(split: Split, paths: list[Path]) -> None:
    """For a sharded split, only the total row count is published."""
    if split.rows is None or all(file.rows is not None for file in split.files):
        return
    rows = sum(count_rows(path) or 0 for path in paths)
    if rows != split.rows:
        raise SumbenchError(
            f"{paths[0]} and the rest of its split have {rows:,} rows, not {split.rows:,}: "
            "delete these files, and download them from another mirror."
        )


@dataclass(frozen=True)
class _SplitRequest:
    """A requested split, and the origin of its missing files."""

    dataset: Dataset
    release: str | None
    split: str
    origin: str | None
    progress: bool
    is_unlisted: bool  # a manifest is set, and this split is not in it

    @property
    def directory(self) -> Path:
        return get_data_directory() / self.dataset.name / (self.release or "")

    @property
    def command(self) -> str:
        command = f"sumbench download {self.dataset.name} --split {self.split}"
        return f"{command} --release {self.release}" if self.release else command

    def obtain_file(self, file: RemoteFile, path: Path) -> None:
        source = self._locate_source(file)
        try:
            self.directory.mkdir(parents=True, exist_ok=True)
            self._log_terms()
            with hold_file_lock(self.directory / ".lock", wait=True):
                mismatch = _find_cache_mismatch(file, path)
                if mismatch is None:  # another download finished while this one waited
                    return
                if path.exists():
                    _log.warning("%s is corrupt (%s): downloading it again", path, mismatch)
                self._transfer_and_verify(file, source, path)
        except OSError as error:
            raise SumbenchError(
                f"{path} cannot be written ({error.strerror}): free some space, or set "
                "SUMBENCH_DATA to a directory that you can write to, and run this again."
            ) from None

    def _locate_source(self, file: RemoteFile) -> Path | str:
        """Return the local file to copy, or the URL to download."""
        if self.origin and "://" not in self.origin:
            local = Path(self.origin).expanduser() / file.name
            if not os.path.isfile(local):  # noqa: PTH113 (Path.is_file raises without permission)
                raise self._build_error(file, local, "no such file")
            if not os.access(local, os.R_OK):
                raise self._build_error(file, local, "permission denied", "Change its permissions")
            return local
        url = file.url
        if self.origin:
            url = f"{self.origin.rstrip('/')}/{file.name}"
        elif url.startswith(f"{HUB}/"):
            url = get_hub_endpoint() + url.removeprefix(HUB)
        if self.is_unlisted and not is_loopback(url):
            raise SumbenchError(
                f"{get_manifest_path()} lists no {self.release or self.dataset.name} {self.split} "
                "files, so they are not downloaded: add them, or unset SUMBENCH_MANIFEST."
            )
        return url

    def _log_terms(self) -> None:
        path = get_data_directory() / self.dataset.name / "TERMS.txt"
        if not path.exists():
            terms = f"{self.dataset.title}: {self.dataset.terms}"
            _log.warning("%s", terms)
            path.write_text(terms + "\n", encoding="utf-8")

    def _transfer_and_verify(self, file: RemoteFile, source: Path | str, path: Path) -> None:
        incoming = path.parent / f".{path.name}.incoming" / path.name
        incoming.parent.mkdir(exist_ok=True)
        is_resumed = any(incoming.parent.iterdir())
        if isinstance(source, Path):
            shutil.copyfile(source, incoming)
        else:
            self._download(file, source, incoming)
        mismatch = find_mismatch(file, incoming)
        if mismatch is None:
            # gdown creates a private file. The new directory has the permissions of the umask.
            incoming.chmod(incoming.parent.stat().st_mode & 0o666)
            incoming.replace(path)
        shutil.rmtree(incoming.parent)
        if mismatch is None:
            return
        if isinstance(source, Path):
            raise self._build_error(file, source, mismatch)
        if not is_resumed:
            raise self._build_error(file, source, mismatch, "Check the URL")
        self._transfer_and_verify(file, source, path)  # the earlier partial file may be corrupt

    def _download(self, file: RemoteFile, url: str, incoming: Path) -> None:
        max_bytes = max(2 * file.bytes, 2**20) if file.bytes else _MAX_FILE_BYTES
        is_hub = url.startswith(f"{get_hub_endpoint()}/")
        try:
            download_file(url, incoming, max_bytes, is_hub, self.progress)
        except TransferError as error:
            raise self._build_error(file, url, error.cause, error.advice) from None

    def _build_error(
        self, file: RemoteFile, source: Path | str, cause: str, advice: str | None = None
    ) -> SumbenchError:
        manual_steps = (
            f"{file.url} manually, save it as DIR/{file.name} and run {self.command} --from DIR."
        )
        fix = f"{advice}, or download {manual_steps}" if advice else f"Download {manual_steps}"
        message = f"cannot download {file.name} from {source}: {cause}. {fix}"
        failure_note = self.dataset.get_splits(self.release)[self.split].failure_note
        if failure_note and not self.origin:
            message += f" {failure_note}"
        return SumbenchError(re.sub(r"(?<=://)[^/\s]*@", "", message))  # hides passwords
