"""A pretrained encoder that maps texts to token states, for BERTScore and sentence embeddings."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from typing import Any, NamedTuple

from sumbench.errors import import_extra
from sumbench.inference.batching import (
    BatchLimits,
    build_attention_mask,
    map_batches,
    pad_sequences,
)
from sumbench.inference.checkpoint import Checkpoint
from sumbench.inference.devices import Precision


class Tokenized(NamedTuple):
    token_ids: list[int]
    is_truncated: bool


class Encoder:
    """Holds the tokenizer. The weights are loaded on first use, up to layer `layer_count`."""

    def __init__(
        self,
        checkpoint: Checkpoint,
        device: str,
        precision: Precision = "float32",
        batch_size: int | None = None,
        layer_count: int | None = None,
    ) -> None:
        self.checkpoint, self.device = checkpoint, device
        self.tokenizer = checkpoint.load_tokenizer()
        self.max_length = checkpoint.get_max_length(self.tokenizer)
        self._precision, self._layer_count = precision, layer_count
        self._limits = BatchLimits.for_encoder(device, batch_size)

    def tokenize(self, texts: Sequence[str]) -> list[Tokenized]:
        """Return each text's token ids, special tokens included, truncated to `max_length`."""
        if not texts:
            return []
        options = {"truncation": True, "return_attention_mask": False}
        # One token of slack shows which texts exceed the limit.
        rows = self.tokenizer(list(texts), max_length=self.max_length + 1, **options)["input_ids"]
        return [
            Tokenized(row, False)
            if len(row) <= self.max_length
            else Tokenized(self.tokenizer.encode(text, max_length=self.max_length, **options), True)
            for text, row in zip(texts, rows, strict=True)
        ]

    def map_states[Result](
        self, reduce: Callable[[int, Any], Result], token_ids: Sequence[Sequence[int]]
    ) -> list[Result]:
        """Return `reduce(index, states)` for each input; `states` is float32 [token, feature]."""
        torch, model = import_extra("torch", "models"), self._model
        lengths = list(map(len, token_ids))

        def process(indices: list[int]) -> Iterable[Result]:
            rows, pad_token_id = [token_ids[i] for i in indices], self.tokenizer.pad_token_id or 0
            states = model(
                input_ids=pad_sequences(rows, pad_token_id, self.device),
                attention_mask=build_attention_mask([lengths[i] for i in indices], self.device),
            )[0].float()
            return [reduce(i, row[: lengths[i]]) for i, row in zip(indices, states, strict=True)]

        with torch.inference_mode():
            return map_batches(process, lengths, self._limits)

    def load(self) -> None:
        _ = self._model

    def release(self) -> None:
        vars(self).pop("_model", None)

    @cached_property
    def _model(self) -> Any:
        from sumbench.inference.linear import optimize_linear_layers

        config = self.checkpoint.load_config()
        if self._layer_count is not None:  # later layers are never read from disk
            config.num_hidden_layers = self._layer_count
            for key in ("attention_window", "layer_types"):  # one entry per layer
                if isinstance(entries := getattr(config, key, None), list):
                    setattr(config, key, entries[: self._layer_count])
        model = self.checkpoint.load_model(device=self.device, config=config)
        encoder = model.get_encoder() if config.is_encoder_decoder else model
        optimize_linear_layers(encoder, self._precision, self.device)
        return encoder
