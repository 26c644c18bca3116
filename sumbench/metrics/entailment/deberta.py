"""A faster forward pass for DeBERTa-v3 classifiers (He et al. 2021), with the same logits.

It reads relative-position scores through a strided view instead of a gather, uses fused attention,
projects the position table once, and computes only the first token in the last layer.
"""

import math
from typing import Any

import torch
from torch.nn import functional

_REQUIRED_CONFIG = {
    "model_type": "deberta-v2",
    "share_att_key": True,
    "relative_attention": True,
    "position_biased_input": False,
    "norm_rel_ebd": "layer_norm",
    "type_vocab_size": 0,
    "position_buckets": 256,
    "max_position_embeddings": 512,
    "max_relative_positions": -1,
}
_BUCKET_COUNT, _MAX_LENGTH = 256, 512


def is_deberta_v3(config: Any) -> bool:
    return (
        all(getattr(config, key, None) == value for key, value in _REQUIRED_CONFIG.items())
        and set(config.pos_att_type) == {"c2p", "p2c"}
        and not getattr(config, "conv_kernel_size", 0)
    )


class DebertaClassifier(torch.nn.Module):
    """Wraps the `DebertaV2ForSequenceClassification` of transformers, for inference only."""

    def __init__(self, model: Any) -> None:
        super().__init__()
        self.model = model
        self._head_count = model.config.num_attention_heads
        self._position_cache: dict[int, tuple[torch.Tensor, torch.Tensor]] = {}

    def forward(self, input_ids: torch.Tensor, attention_mask: torch.Tensor) -> torch.Tensor:
        """Return the logits of a right-padded batch."""
        layers = self.model.deberta.encoder.layer
        states = self.model.deberta.embeddings(input_ids=input_ids)
        padding = None if attention_mask.all() else attention_mask[:, None, None, :] == 0
        for index, layer in enumerate(layers):
            outputs = states[:, :1] if index == len(layers) - 1 else states
            context = self._attend(index, outputs, states, padding)
            states = layer.attention.output(context, outputs)
            states = layer.output(layer.intermediate(states), states)
        logits: torch.Tensor = self.model.classifier(self.model.pooler(states))
        return logits

    def _attend(
        self, index: int, outputs: torch.Tensor, states: torch.Tensor, padding: torch.Tensor | None
    ) -> torch.Tensor:
        """Return the attention of `outputs`, a prefix of `states`, over `states`."""
        attention = self.model.deberta.encoder.layer[index].attention.self
        query = self._split_heads(attention.query_proj(outputs))
        key = self._split_heads(attention.key_proj(states))
        value = self._split_heads(attention.value_proj(states))
        position_keys, position_queries = self._project_positions(index)
        query_count, key_count = query.shape[2], key.shape[2]
        bias = _score_offsets(query, position_keys, key_count)
        bias = bias + _score_offsets(key, position_queries, query_count).mT
        if padding is not None:
            bias = bias.masked_fill_(padding, -math.inf)
        scale = (3 * query.shape[-1]) ** -0.5
        context = functional.scaled_dot_product_attention(query, key, value, bias, scale=scale)
        return context.transpose(1, 2).flatten(2)

    def _split_heads(self, states: torch.Tensor) -> torch.Tensor:
        return torch.unflatten(states, -1, (self._head_count, -1)).transpose(-2, -3)

    def _project_positions(self, index: int) -> tuple[torch.Tensor, torch.Tensor]:
        """Return layer `index`'s scaled position keys and queries, as [head, offset, feature]."""
        if index in self._position_cache:
            return self._position_cache[index]
        encoder = self.model.deberta.encoder
        attention = encoder.layer[index].attention.self
        table = encoder.LayerNorm(encoder.rel_embeddings.weight)
        buckets = _compute_buckets(table.device)
        scale = (3 * table.shape[-1] / self._head_count) ** -0.5
        keys = self._split_heads(attention.key_proj(table)[_BUCKET_COUNT - buckets]) * scale
        queries = self._split_heads(attention.query_proj(table)[_BUCKET_COUNT + buckets]) * scale
        self._position_cache[index] = keys, queries
        return keys, queries


def _compute_buckets(device: torch.device) -> torch.Tensor:
    """Return the bucket of each offset from -511 to 511: linear near 0, then logarithmic."""
    offsets = torch.arange(1 - _MAX_LENGTH, _MAX_LENGTH, device=device)
    linear_range = _BUCKET_COUNT // 2
    ratios = offsets.abs().clamp(min=linear_range) / linear_range
    logarithms = ratios.log() / math.log((_MAX_LENGTH - 1) / linear_range)
    distant = (logarithms * (linear_range - 1)).ceil().long() + linear_range
    return torch.where(offsets.abs() <= linear_range, offsets, distant * offsets.sign()).clamp(
        1 - _BUCKET_COUNT, _BUCKET_COUNT - 1
    )


def _score_offsets(states: torch.Tensor, positions: torch.Tensor, count: int) -> torch.Tensor:
    """Return [batch, head, i, j] = states[i] . positions[offset j - i], for j below `count`."""
    batch_size, _, length, _ = states.shape
    window = positions[:, _MAX_LENGTH - length : _MAX_LENGTH - 1 + count]
    scores = torch.bmm(states.transpose(0, 1).flatten(1, 2), window.mT)
    head_count, _, width = scores.shape
    # Row i starts one column to the left of row i - 1.
    strides = (length * width, batch_size * length * width, width - 1, 1)
    return scores.as_strided((batch_size, head_count, length, count), strides, length - 1)
