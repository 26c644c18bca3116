"""Loads pretrained models from the hub or a directory: safetensors only, no remote code."""

from __future__ import annotations

import hashlib
import importlib.util
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from sumbench.errors import (
    SumbenchError,
    format_exception,
    format_item_list,
    import_extra,
    reraise_keyboard_interrupt,
)
from sumbench.inference.devices import is_out_of_memory
from sumbench.inference.hub import WEIGHT_FILES, find_weights_commit, resolve_commit

_UNSET_MAX_LENGTH = 10**8  # a tokenizer without a limit reports a larger value
# By precedence: an LED configuration may keep the `max_position_embeddings` of its BART origin.
_POSITION_LIMIT_KEYS = ("max_encoder_position_embeddings", "max_position_embeddings", "n_positions")


@dataclass(frozen=True)
class Checkpoint:
    """A model pinned to a revision. It holds no weights, so it is hashable and picklable."""

    name: str  # a hub repository, or the absolute path of a directory
    revision: str  # a hub commit, or the checksum of the directory's files
    is_offline: bool = False  # load from local files only

    @classmethod
    def resolve(cls, name: str) -> Checkpoint:
        """`name` is a directory, or `NAME` or `NAME@REVISION` on the hub."""
        import_extra("transformers", "models")
        with _translate_load_errors(name):
            if (directory := Path(name).expanduser()).is_dir():
                if not (directory / "config.json").is_file():
                    raise SumbenchError(
                        f"model directory {directory} has no config.json: pass the directory "
                        "that save_pretrained wrote."
                    )
                return cls(str(directory.resolve()), _hash_directory(directory), is_offline=True)
            if name.startswith((".", "~")) or directory.is_absolute() or directory.is_file():
                raise SumbenchError(f"model path {name} is not a directory: check the path.")
            repository, _, revision = name.partition("@")
            return cls(repository, *resolve_commit(repository, revision or None))

    def __str__(self) -> str:
        """The form used in signatures, which does not change when a directory is moved."""
        return f"{'folder' if self._is_directory else self.name}@{self.revision[:12]}"

    @property
    def _is_directory(self) -> bool:
        return Path(self.name).is_absolute()

    def load_config(self, **overrides: Any) -> Any:
        return self._load("AutoConfig", **overrides)

    def load_tokenizer(self) -> Any:
        tokenizer = self._load("AutoTokenizer")
        # Without vocabulary files, transformers builds a tokenizer that maps every word to <unk>.
        if len(tokenizer) <= len(tokenizer.added_tokens_decoder) + 1:
            raise SumbenchError(
                f"model '{self.name}' has no vocabulary: save its tokenizer in its directory, or "
                "connect to the hub to complete its download."
            )
        return tokenizer

    def load_model(self, auto_class: str = "AutoModel", *, device: str, **options: Any) -> Any:
        """Return the model on `device` in eval mode. `options` go to `from_pretrained`."""
        options = {"dtype": "float32", "use_safetensors": True, **options}
        if (revision := self.find_weights()) != self.revision:
            options["revision"] = revision
        model, loading_info = self._load(auto_class, output_loading_info=True, **options)
        # transformers initializes missing weights randomly. A bare encoder's pooler is unused.
        unused_prefix = "pooler." if auto_class == "AutoModel" else ()
        missing = [key for key in loading_info["missing_keys"] if not key.startswith(unused_prefix)]
        if missing:
            raise SumbenchError(
                f"model '{self.name}' has no weights for {format_item_list(sorted(missing), 2)}: "
                f"choose a model that was trained as {type(model).__name__}."
            )
        with _translate_load_errors(self.name):
            return model.to(device).eval()

    def find_weights(self) -> str:
        """Return the revision that has safetensors weights, without downloading them."""
        if not self._is_directory:
            with _translate_load_errors(self.name):
                return find_weights_commit(self.name, self.revision, self.is_offline)
        if not any((Path(self.name) / filename).is_file() for filename in WEIGHT_FILES):
            raise SumbenchError(
                f"model directory {self.name} has no model.safetensors, and pickled weights are "
                "not loaded: convert them with save_pretrained."
            )
        return self.revision

    def get_max_length(self, tokenizer: Any, default: int = 512) -> int:
        """Return the maximum input length in tokens, or `default` if the model states none."""
        config = self.load_config().get_text_config()
        limits = [getattr(config, key, None) for key in _POSITION_LIMIT_KEYS]
        # The RoBERTa family reserves the first two positions.
        limits = [limit - 2 if limit % 128 == 2 else limit for limit in limits if limit][:1]
        if tokenizer.model_max_length < _UNSET_MAX_LENGTH:
            limits.append(tokenizer.model_max_length)
        return min((limit for limit in limits if limit > 0), default=default)

    def read_languages(self) -> list[str]:
        """Return the languages in the model card, or [] if there is none."""
        hub = import_extra("huggingface_hub", "models")
        try:
            path = Path(self.name) / "README.md"
            if not self._is_directory:
                path = Path(hub.hf_hub_download(self.name, "README.md", **self._hub_options))
            languages = (hub.metadata_load(path) or {}).get("language") or []
        except (OSError, ValueError, hub.errors.EntryNotFoundError):
            return []
        return [languages] if isinstance(languages, str) else list(map(str, languages))

    @property
    def _hub_options(self) -> dict[str, Any]:
        if self._is_directory:
            return {}
        return {"revision": self.revision, "local_files_only": self.is_offline}

    def _load(self, auto_class: str, **options: Any) -> Any:
        import_extra("torch", "models")
        transformers = import_extra("transformers", "models")
        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        with _translate_load_errors(self.name):
            return getattr(transformers, auto_class).from_pretrained(
                self.name, trust_remote_code=False, **(self._hub_options | options)
            )


def _hash_directory(directory: Path) -> str:
    digest = hashlib.sha256()
    for path in sorted(path for path in directory.iterdir() if path.is_file()):
        with path.open("rb") as file:
            digest.update(path.name.encode() + hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()[:40]


@contextmanager
def _translate_load_errors(name: str) -> Iterator[None]:
    """Hub calls, deserialization and device transfers can raise any exception type."""
    try:
        yield
    except SumbenchError:
        raise
    except Exception as error:
        reraise_keyboard_interrupt(error)
        raise SumbenchError(f"cannot load model '{name}': {_describe_load_error(error)}") from None


def _describe_load_error(error: BaseException) -> str:
    message = str(error)
    if "trust_remote_code" in message:
        return "it requires code from its repository, which is never run: choose another model."
    if is_out_of_memory(error):
        return "out of memory: use a smaller model or another device=."
    if "tiktoken" in message and not importlib.util.find_spec("sentencepiece"):
        return "its tokenizer requires sentencepiece and protobuf: install the models extra."
    # transformers wraps network and file errors in an OSError with generic advice.
    cause = error.__cause__ if isinstance(error, OSError) and error.__cause__ else error
    return f"{format_exception(cause).rstrip('.')}."
