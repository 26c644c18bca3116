"""Runs a model over inputs in batches: sorted by length, bounded by tokens, halved on OOM."""

from __future__ import annotations

import gc
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from sumbench.errors import SumbenchError, format_exception, import_extra
from sumbench.inference.devices import is_out_of_memory


@dataclass(frozen=True)
class BatchLimits:
    """Bounds on one batch. An input longer than `max_tokens` forms a batch of its own."""

    max_tokens: int  # padding included
    max_size: int | None = None
    max_padding_ratio: float = 1.0  # the fraction of a batch's tokens that may be padding

    @classmethod
    def for_encoder(cls, device: str, batch_size: int | None = None) -> BatchLimits:
        """A CPU is saturated by a small batch and pays for all padding; a GPU needs large ones."""
        if device == "cpu":
            return cls(2048, batch_size, max_padding_ratio=0.05)
        return cls(32768, batch_size, max_padding_ratio=0.25)


def plan_batches(lengths: Sequence[int], limits: BatchLimits) -> list[list[int]]:
    """Return the indices of each batch, longest inputs first. Depends only on the arguments."""
    batches: list[list[int]] = []
    token_count = 0
    for index in sorted(range(len(lengths)), key=lambda index: -lengths[index]):
        token_count += lengths[index]
        if batches and len(batch := batches[-1]) != limits.max_size:
            padded_count = (len(batch) + 1) * lengths[batch[0]]
            if (
                padded_count <= limits.max_tokens
                and padded_count - token_count <= limits.max_padding_ratio * padded_count
            ):
                batch.append(index)
                continue
        batches.append([index])
        token_count = lengths[index]
    return batches


def map_batches[Result](
    process: Callable[[list[int]], Iterable[Result]], lengths: Sequence[int], limits: BatchLimits
) -> list[Result]:
    """Return one result per input, in input order. `process` maps a batch's indices to results."""
    results: dict[int, Result] = {}
    pending = plan_batches(lengths, limits)[::-1]
    while pending:
        batch = pending.pop()
        try:
            results.update(zip(batch, process(batch), strict=True))
            continue
        except (RuntimeError, MemoryError, IndexError, ValueError) as error:
            if not is_out_of_memory(error):
                raise SumbenchError(
                    f"the model failed on a batch of {len(batch)} inputs of up to "
                    f"{lengths[batch[0]]} tokens ({format_exception(error)})."
                ) from error
            if len(batch) == 1:
                raise SumbenchError(
                    f"out of memory on a single input of {lengths[batch[0]]} tokens: use a "
                    "smaller model, shorter inputs or another device=."
                ) from None
        gc.collect()  # outside the handler, whose traceback references the batch's tensors
        middle = len(batch) // 2
        pending += [batch[middle:], batch[:middle]]
    return [results[index] for index in range(len(lengths))]


def pad_sequences(
    sequences: Sequence[Sequence[float]], value: float, device: str, left: bool = False
) -> Any:
    """Return a 2-D tensor on `device`: int64 for an int `value`, float32 for a float."""
    width = max(map(len, sequences))
    dtype = np.int64 if isinstance(value, int) else np.float32
    array = np.full((len(sequences), width), value, dtype)
    for row, sequence in zip(array, sequences, strict=True):
        start = width - len(sequence) if left else 0
        row[start : start + len(sequence)] = sequence
    return import_extra("torch", "models").from_numpy(array).to(device)


def map_token_batches[Result](
    forward: Callable[[dict[str, Any]], Iterable[Result]],
    encodings: Mapping[str, Sequence[Sequence[int]]],
    pad_token_id: int | None,
    device: str,
    batch_size: int | None = None,
) -> list[Result]:
    """Apply `map_batches` to a tokenizer's unpadded output, in inference mode.

    `forward` gets each key of `encodings`, and `attention_mask`, as right-padded tensors.
    """
    torch = import_extra("torch", "models")
    lengths = [len(token_ids) for token_ids in encodings["input_ids"]]

    def process(indices: list[int]) -> list[Result]:
        inputs = {
            name: pad_sequences(
                [rows[index] for index in indices],
                (pad_token_id or 0) if name == "input_ids" else 0,
                device,
            )
            for name, rows in encodings.items()
            if name != "attention_mask"
        }
        inputs["attention_mask"] = build_attention_mask([lengths[i] for i in indices], device)
        with torch.inference_mode():
            return list(forward(inputs))

    return map_batches(process, lengths, BatchLimits.for_encoder(device, batch_size))


def build_attention_mask(lengths: Sequence[int], device: str, left: bool = False) -> Any:
    mask = np.arange(max(lengths)) < np.array(lengths)[:, None]
    mask = (mask[:, ::-1] if left else mask).astype(np.int64)
    return import_extra("torch", "models").from_numpy(mask).to(device)
