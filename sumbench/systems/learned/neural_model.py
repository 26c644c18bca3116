"""The model of `neural`: that of `learned`, and tuned weights for a pretrained encoder."""

from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from sumbench.errors import SumbenchError, import_extra
from sumbench.inference.checkpoint import Checkpoint
from sumbench.inference.devices import resolve_device, resolve_precision
from sumbench.systems.learned.archive import Archive, encode_text, parse_archive, serialize_archive
from sumbench.systems.learned.features import Features
from sumbench.systems.learned.model import MAX_WEIGHT, Model
from sumbench.systems.learned.network import Float32Array
from sumbench.systems.learned.source import Source
lazy from sumbench.systems.learned.encoder.network import Architecture, TunedEncoder

DEFAULT_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
TUNED_PREFIX = "tuned."


def serialize_neural_model(
    base: Model,
    encoder: Checkpoint,
    layer_counts: tuple[int, int],
    tuned_weights: Mapping[str, NDArray[Any]],
) -> bytes:
    """`layer_counts` is how many of the encoder's layers are run, and how many are adapted."""
    arrays = {
        **parse_archive(base.data),
        "encoder": encode_text(encoder.name),
        "revision": encode_text(encoder.revision),
        "encoder_layers": np.array(layer_counts, np.int64),
    }
    arrays |= {TUNED_PREFIX + name: w.astype(np.float16) for name, w in tuned_weights.items()}
    return serialize_archive(arrays)


def _resolve_encoder(name: str, revision: str) -> Checkpoint:
    """Resolve the exact revision that was tuned: the weights are meaningless with any other."""
    is_directory = Path(name).is_absolute()
    encoder = Checkpoint.resolve(name if is_directory else f"{name}@{revision}")
    if encoder.revision != revision:
        raise SumbenchError(
            f"its encoder in {name} has changed since it was fitted: restore it, or fit again."
        )
    return encoder


class NeuralModel(Model):
    """Corrects the estimate of its `learned` model with a tuned encoder."""

    default_path = Path(__file__).with_name("neural.npz")
    holds_model = True

    @classmethod
    def load(cls, text: str | PathLike[str]) -> Self:
        import_extra("transformers", "models")
        import_extra("torch", "models")
        return super().load(text)

    def _read(self, arrays: Archive) -> None:
        super()._read(arrays)
        if "encoder" not in arrays:
            raise SumbenchError(
                "this model has no encoder: give it to learned, or create one with "
                "sumbench fit --method neural."
            )
        self._checkpoint = _resolve_encoder(arrays.get_text("encoder"), arrays.get_text("revision"))
        layer_count, adapted_count = arrays.get_array("encoder_layers", np.int64, (2,)).tolist()
        self._architecture = Architecture(layer_count, adapted_count, len(self.levels))
        self._encoder = TunedEncoder(self._checkpoint, self._architecture, "cpu")
        self._weights = {
            name: arrays.get_array(TUNED_PREFIX + name, np.float16, tuple(tensor.shape))
            for name, tensor in self._encoder.get_tuned_weights().items()
        }
        if not all((np.abs(array) <= MAX_WEIGHT).all() for array in self._weights.values()):
            raise ValueError("its tuned weights are too large or NaN")
        self._load_weights()
        self._copies: dict[str, NeuralModel] = {"cpu": self}
        # The precision can change a selection.
        self.digest += "," + resolve_precision("auto", resolve_device())

    def _load_weights(self) -> None:
        self._encoder.set_tuned_weights(self._weights)
        self._encoder.merge_adapters()

    def to_device(self, device: str) -> NeuralModel:
        """Return a cached copy whose encoder is on `device`, which may be `auto`."""
        if (device := resolve_device(device)) not in self._copies:
            moved = object.__new__(type(self))  # `copy` would go through `__reduce__`
            vars(moved).update(vars(self))
            moved._encoder = TunedEncoder(self._checkpoint, self._architecture, device)
            moved._load_weights()
            self._copies[device] = moved
        return self._copies[device]

    def _compute_logits(self, source: Source, features: Features) -> Float32Array:
        logits = super()._compute_logits(source, features)
        if source.cluster.language.code != self.language:
            return logits
        return self._encoder.correct_logits(source, features, logits)
