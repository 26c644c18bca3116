"""Resolves a model on the Hugging Face hub to a commit, and finds its safetensors weights."""

from __future__ import annotations

import contextlib
import logging
from pathlib import Path
from typing import Any

from sumbench.errors import SumbenchError, format_exception, import_extra
from sumbench.utils.filesystem import get_cache_directory, write_file_atomically

WEIGHT_FILES = ("model.safetensors", "model.safetensors.index.json")
_CONVERSION_BOT = "SFconvertbot"


def _import_hub() -> Any:
    return import_extra("huggingface_hub", "models")


def resolve_commit(repository: str, revision: str | None) -> tuple[str, bool]:
    """Return `(commit, is_offline)`. The hub gets one attempt, so being offline costs no wait."""
    hub = _import_hub()
    url = hub.hf_hub_url(repository, "config.json", revision=revision)
    is_offline = False
    try:
        hub.get_hf_file_metadata(url)
    except Exception as error:
        if not _is_cached(repository, "config.json", revision):
            raise _build_lookup_error(repository, error) from None
        is_offline = True
    path = hub.hf_hub_download(
        repository, "config.json", revision=revision, local_files_only=is_offline
    )
    return Path(path).parent.name, is_offline  # the cache layout is snapshots/COMMIT/FILE


def _is_cached(repository: str, filename: str, revision: str | None) -> bool:
    path = _import_hub().try_to_load_from_cache(repository, filename, revision=revision)
    return isinstance(path, str)


def _build_lookup_error(repository: str, error: Exception) -> SumbenchError:
    status_code = getattr(getattr(error, "response", None), "status_code", None)
    if status_code in (401, 403, 404):
        return SumbenchError(
            f"model '{repository}' is not a directory, and the hub returned HTTP {status_code} "
            "for it: check its name and revision, or set HF_TOKEN if it is private or gated."
        )
    return SumbenchError(
        f"model '{repository}' is not in the cache, and the request to the hub failed "
        f"({format_exception(error)}): check the network, or pass a model directory."
    )


def find_weights_commit(repository: str, commit: str, is_offline: bool) -> str:
    """Return `commit` if it has safetensors weights, else the commit of their conversion."""
    record_path = get_cache_directory() / "conversions" / commit
    candidates = [commit]
    with contextlib.suppress(OSError):
        candidates.append(record_path.read_text())
    for candidate in candidates:
        if any(_is_cached(repository, filename, candidate) for filename in WEIGHT_FILES):
            return candidate
    if is_offline:
        raise SumbenchError(
            f"the weights of model '{repository}' are not in the cache, and the hub is "
            "unreachable: check the network, or pass a model directory."
        )
    hub = _import_hub()
    if not any(hub.file_exists(repository, filename, revision=commit) for filename in WEIGHT_FILES):
        commit = _find_conversion_commit(repository, commit)
        with contextlib.suppress(OSError):  # the record only serves offline loads
            record_path.parent.mkdir(parents=True, exist_ok=True)
            write_file_atomically(record_path, commit.encode())
    logging.getLogger("sumbench").info("downloading model %s", repository)
    return commit


def _find_conversion_commit(repository: str, commit: str) -> str:
    """Find the pull request in which the hub's bot converted `commit` to safetensors.

    transformers looks for it only when the revision is `main`, never for a pinned commit.
    """
    hub = _import_hub()
    cause = "the hub has no conversion of them"
    try:
        for request in hub.get_repo_discussions(
            repository, author=_CONVERSION_BOT, discussion_type="pull_request"
        ):
            history = hub.list_repo_commits(repository, revision=request.git_reference)
            if request.author == _CONVERSION_BOT and history[1].commit_id == commit:
                return history[0].commit_id
    except hub.errors.HfHubHTTPError as error:
        cause = f"the search for a conversion returned HTTP {error.response.status_code}"
    raise SumbenchError(
        f"model '{repository}' has no safetensors weights, and {cause}: pass "
        f"{repository}@refs/pr/N for a pull request that adds them, or convert them into a "
        "directory with save_pretrained."
    )
