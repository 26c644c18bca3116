"""Trains the adapters and the head. An interrupted run resumes from its state file."""

import hashlib
import logging
import math
import multiprocessing
import os
from collections.abc import Iterable, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits
from torch.utils.data import DataLoader, Dataset

from sumbench.errors import SumbenchError
from sumbench.inference.checkpoint import Checkpoint
from sumbench.systems.learned.archive import (
    encode_text,
    parse_archive,
    read_model_file,
    serialize_archive,
    translate_file_errors,
)
from sumbench.systems.learned.encoder.inputs import Inputs, build_inputs, concatenate_inputs
from sumbench.systems.learned.encoder.network import Architecture, TunedEncoder
from sumbench.systems.learned.migrations import upgrade_archive
from sumbench.systems.learned.model import Model, hash_reference
from sumbench.systems.learned.network import COUNT_LEVELS
from sumbench.systems.learned.neural_model import TUNED_PREFIX, serialize_neural_model
from sumbench.systems.learned.training_set import Item, TrainingSet
from sumbench.utils.filesystem import write_file_atomically
from sumbench.utils.progress import create_progress_bar

_ARCHITECTURE = Architecture(layer_count=4, adapted_layer_count=2, level_count=len(COUNT_LEVELS))
_ADAPTER_LEARNING_RATE, _HEAD_LEARNING_RATE = 3e-4, 1e-3
_TYPICAL_NGRAM_COUNT = 1000  # a source's weight in the loss grows with the root of its size
_AVERAGING_FACTOR = 5  # the running mean of the weights spans about the last fifth of the steps
_SCALER_SAMPLE_COUNT = 64
_HOLDOUT_MODULUS = 37  # one reference in this many is held out
_MIN_HOLDOUT_COUNT, _MAX_HOLDOUT_COUNT = 20, 400
_EVALUATION_INTERVAL_SAMPLES, _SAVE_INTERVAL_STEPS = 4000, 100
_MAX_STALE_EVALUATIONS = 3  # without a lower held-out loss, before tuning stops
_MAX_WORKERS = 14
_MOMENTS = ("exp_avg", "exp_avg_sq")

_log = logging.getLogger("sumbench")


class _Batch(NamedTuple):
    inputs: Inputs
    reference_counts: Tensor  # per n-gram
    weights: Tensor  # per n-gram


def _concatenate_batches(batches: list[_Batch]) -> _Batch:
    inputs, counts, weights = zip(*batches, strict=True)
    return _Batch(concatenate_inputs(inputs), torch.cat(counts), torch.cat(weights))


class _Batches(Dataset[list[_Batch]]):
    """Endless batches, reshuffled in each epoch. Each depends only on the seed and its index.

    A batch is a list of micro-batches: one on CUDA, and elsewhere one per source, to save memory.
    """

    def __init__(
        self,
        training_set: TrainingSet,
        items: Sequence[Item],
        base: Model,
        tokenizer: Any,
        batch_size: int,
        device: str,
    ) -> None:
        self._is_cuda = device.startswith("cuda")
        self._training_set, self._items, self._base = training_set, items, base
        self._tokenizer, self._batch_size = tokenizer, batch_size

    def __getitem__(self, index: int) -> list[_Batch]:
        seed, parts = self._training_set.seed, []
        for number in range(index * self._batch_size, (index + 1) * self._batch_size):
            epoch, position = divmod(number, len(self._items))
            item = self._items[_shuffle_indices(len(self._items), seed, epoch)[position]]
            rng = np.random.default_rng([seed, 2, number])
            source, features, reference_counts, _ = self._training_set.create_sample(
                item, self._base.first, rng
            )
            logits = self._base.second.compute_logits(*features)
            inputs = build_inputs(self._tokenizer, source, features, logits)
            weight = 1 / (math.sqrt(len(logits) * _TYPICAL_NGRAM_COUNT) * self._batch_size)
            weights = torch.full((len(logits),), weight)
            parts.append(_Batch(inputs, torch.from_numpy(reference_counts), weights))
        return [_concatenate_batches(parts)] if self._is_cuda else parts

    def load(self, indices: range) -> Iterable[list[_Batch]]:
        """On CUDA, forked workers prepare the batches, which would otherwise be the bottleneck."""
        if not (self._is_cuda and "fork" in multiprocessing.get_all_start_methods()):
            return map(self.__getitem__, indices)
        return DataLoader(
            self,
            batch_size=None,
            sampler=indices,
            num_workers=min(os.cpu_count() or 1, _MAX_WORKERS),
            multiprocessing_context="fork",
            pin_memory=True,
        )


@lru_cache(maxsize=2)
def _shuffle_indices(count: int, seed: int, epoch: int) -> NDArray[np.int64]:
    return np.random.default_rng([seed, 3, epoch]).permutation(count)


def _split_holdout(items: list[Item]) -> tuple[list[Item], list[Item]]:
    """Split by reference into training and held-out items. Small data has none held out."""
    parts: tuple[list[Item], list[Item]] = [], []
    for item in items:
        parts[hash_reference(item.example.references[0]) % _HOLDOUT_MODULUS == 0].append(item)
    return parts if parts[0] and len(parts[1]) >= _MIN_HOLDOUT_COUNT else (items, [])


class Tuner:
    """The learning rate is constant, and the result is a running mean of the weights.

    So no step depends on how many will follow, and a run can be interrupted or extended.
    """

    def __init__(self, encoder: Checkpoint, seed: int, device: str, batch_size: int) -> None:
        self._encoder, self._device, self._batch_size = encoder, device, batch_size
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(seed % 2**63)
            self._network = TunedEncoder(encoder, _ARCHITECTURE, device)
        self._weights = self._network.get_tuned_weights()
        self._means, self._best = _clone(self._weights), _clone(self._weights)
        self._trained = {n: tensor for n, tensor in self._weights.items() if tensor.requires_grad}
        adapters = [tensor for tensor in self._network.encoder.parameters() if tensor.requires_grad]
        groups = [
            {"params": adapters, "lr": _ADAPTER_LEARNING_RATE},
            {"params": list(self._network.head.parameters()), "lr": _HEAD_LEARNING_RATE},
        ]
        self._optimizer = torch.optim.AdamW(groups, betas=(0.9, 0.99))
        self._step_count, self._initial_digest = 0, ""
        self._losses: list[float] = []  # held out, one per evaluation

    def load_initial_weights(self, path: Path) -> None:
        """Start from the tuned weights of the `neural` model at `path`."""
        with translate_file_errors(path):
            data = read_model_file(path)
            arrays = upgrade_archive(parse_archive(data))
            if "revision" not in arrays or arrays.get_text("revision") != self._encoder.revision:
                raise SumbenchError(
                    f"--init needs a neural model that was fitted with the encoder {self._encoder}."
                )
            for name, tensor in self._weights.items():
                # A model of format 1 has fewer count levels: the last inputs and outputs.
                saved = torch.tensor(arrays[TUNED_PREFIX + name])
                tensor.detach()[tuple(map(slice, saved.shape))] = saved
        self._initial_digest = hashlib.sha256(data).hexdigest()

    def tune(
        self, training_set: TrainingSet, base: Model, state_path: Path, max_steps: int | None
    ) -> bytes:
        """Return a model file after `max_steps` or one epoch, or once held-out loss converges."""
        items, held_out = _split_holdout(training_set.items)
        batch_size = self._batch_size

        def create_batches(batch_items: list[Item], size: int = batch_size) -> _Batches:
            tokenizer = self._network.tokenizer
            return _Batches(training_set, batch_items, base, tokenizer, size, self._device)

        max_steps = max_steps or -(-len(items) // batch_size)
        # The base model's bytes depend on all of the data, the settings and the seed.
        identity = f"{base.digest} {self._encoder.revision} {batch_size} {self._initial_digest}"
        if state_path.exists():
            self._resume(state_path, identity, max_steps)
        else:
            scaler_batch = _concatenate_batches(create_batches(items, _SCALER_SAMPLE_COUNT)[0])
            self._network.head.fit_scaler(scaler_batch.inputs)
        holdout_indices = range(-(-min(len(held_out), _MAX_HOLDOUT_COUNT) // batch_size))
        if max_steps * batch_size <= _EVALUATION_INTERVAL_SAMPLES:
            holdout_indices = range(0)  # a single evaluation would decide nothing
        holdout_batches = [create_batches(held_out)[index] for index in holdout_indices]

        for batch in create_progress_bar(
            training_set.progress,
            iterable=create_batches(items).load(range(self._step_count, max_steps)),
            desc="tuning",
            unit=" steps",
            initial=self._step_count,
            total=max_steps,
        ):
            self._train_step(batch)
            is_evaluation_step = (
                self._step_count % -(-_EVALUATION_INTERVAL_SAMPLES // batch_size) == 0
            )
            if is_evaluation_step or self._step_count == max_steps:
                self._evaluate(holdout_batches)
                if len(self._losses) - np.argmin(self._losses or [0]) > _MAX_STALE_EVALUATIONS:
                    break
            if self._step_count % _SAVE_INTERVAL_STEPS == 0 and self._step_count < max_steps:
                self._save(state_path, identity)
        return serialize_neural_model(
            base, self._encoder, _ARCHITECTURE[:2], _to_arrays(self._best)
        )

    def _compute_loss(self, batch: _Batch) -> Tensor:
        counts, weights = (tensor.to(self._device, non_blocking=True) for tensor in batch[1:])
        targets = counts[:, None] >= torch.from_numpy(COUNT_LEVELS).to(self._device)
        logits = self._network(batch.inputs.to(self._device))
        return binary_cross_entropy_with_logits(
            logits, targets.float(), weights[:, None], reduction="sum"
        )

    def _train_step(self, batch: list[_Batch]) -> None:
        for micro_batch in batch:
            torch.autograd.backward(self._compute_loss(micro_batch))
        torch.nn.utils.clip_grad_norm_(self._trained.values(), 1.0)
        self._optimizer.step()
        self._optimizer.zero_grad()
        self._step_count += 1
        for name, mean in self._means.items():
            mean.lerp_(self._weights[name].detach(), min(1, _AVERAGING_FACTOR / self._step_count))

    @torch.no_grad()
    def _evaluate(self, batches: list[list[_Batch]]) -> None:
        """Keep the averaged weights, unless earlier ones had a lower loss on `batches`."""
        if batches:
            current = _clone(self._weights)
            self._network.set_tuned_weights(self._means)
            losses = [self._compute_loss(part).item() for batch in batches for part in batch]
            self._losses.append(sum(losses) / len(batches))
            self._network.set_tuned_weights(current)
            _log.info("step %d: held-out loss %.5f", self._step_count, self._losses[-1])
        if not batches or self._losses[-1] == min(self._losses):
            self._best = _clone(self._means)

    def _save(self, path: Path, identity: str) -> None:
        arrays = {
            "identity": encode_text(identity),
            "steps": np.int64(self._step_count),
            "losses": np.array(self._losses),
            **_to_arrays(self._weights, "weight."),
            **_to_arrays(self._means, "mean."),
            **_to_arrays(self._best, "best."),
        }
        for moment in _MOMENTS:
            states = {n: self._optimizer.state[t][moment] for n, t in self._trained.items()}
            arrays |= _to_arrays(states, f"{moment}.")
        write_file_atomically(path, serialize_archive(arrays, compress=False))

    def _resume(self, path: Path, identity: str, max_steps: int) -> None:
        with translate_file_errors(path):
            arrays = parse_archive(read_model_file(path))
            self._step_count = arrays.get_int("steps")
            if arrays.get_text("identity") != identity or self._step_count >= max_steps:
                raise SumbenchError(
                    "this checkpoint is from other data or settings: repeat the command that "
                    "created it, or delete it to start again."
                )
            self._losses = arrays["losses"].tolist()

            def load_tensor(prefix: str, name: str) -> Tensor:
                return torch.tensor(arrays[f"{prefix}.{name}"]).to(self._weights[name])

            for name, tensor in self._weights.items():
                tensor.detach().copy_(load_tensor("weight", name))
                self._means[name] = load_tensor("mean", name)
                self._best[name] = load_tensor("best", name)
            for name, tensor in self._trained.items():
                moments = {moment: load_tensor(moment, name) for moment in _MOMENTS}
                step = torch.tensor(float(self._step_count))
                self._optimizer.state[tensor] = {"step": step, **moments}


def _clone(tensors: dict[str, Tensor]) -> dict[str, Tensor]:
    return {name: tensor.detach().clone() for name, tensor in tensors.items()}


def _to_arrays(tensors: dict[str, Tensor], prefix: str = "") -> dict[str, NDArray[Any]]:
    return {prefix + name: tensor.detach().cpu().numpy() for name, tensor in tensors.items()}
