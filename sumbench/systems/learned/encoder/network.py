"""A pretrained encoder with low-rank adapters, and a head that turns its states into log-odds."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils import rnn

from sumbench.errors import SumbenchError
from sumbench.inference.checkpoint import Checkpoint
from sumbench.inference.devices import resolve_precision
from sumbench.inference.linear import optimize_linear_layers
from sumbench.systems.learned.encoder.inputs import Inputs, build_inputs
from sumbench.systems.learned.features import NGRAM_FEATURE_COUNT, SOURCE_FEATURE_COUNT, Features
from sumbench.systems.learned.network import Float32Array
from sumbench.systems.learned.source import Source

_ADAPTER_RANK = 32
_HEAD_WIDTH = 96
_MIN_FEATURE_SCALE = 0.05
_CPU_BATCH_WINDOWS, _GPU_BATCH_WINDOWS = 12, 2048


class Architecture(NamedTuple):
    layer_count: int  # only the encoder's first layers are run
    adapted_layer_count: int  # the last of those get adapters
    level_count: int


class LowRankAdapter(nn.Module):
    """A frozen linear layer plus a trained one of low rank (LoRA, Hu et al. 2022)."""

    def __init__(self, frozen: nn.Linear) -> None:
        super().__init__()
        self.frozen = frozen
        down = torch.randn(_ADAPTER_RANK, frozen.in_features) / frozen.in_features**0.5
        self.down = nn.Parameter(down)
        self.up = nn.Parameter(torch.zeros(frozen.out_features, _ADAPTER_RANK))

    def forward(self, states: Tensor) -> Tensor:
        reduced = functional.linear(states, self.down.to(states.dtype))
        return functional.linear(reduced, self.up.to(states.dtype)).add_(self.frozen(states))

    @torch.no_grad()
    def merge(self) -> nn.Linear:
        """Add the low-rank product to the frozen layer, and return that."""
        self.frozen.weight.copy_(self.frozen.weight + self.up @ self.down)
        return self.frozen


def _add_adapters(module: nn.Module) -> None:
    for name, child in module.named_children():
        if isinstance(child, nn.Linear):
            setattr(module, name, LowRankAdapter(child))
        else:
            _add_adapters(child)


def _pool(values: Tensor, group_sizes: Tensor, reduction: str) -> Tensor:
    """Reduce consecutive groups of rows. Unlike `index_add`, this is deterministic on CUDA."""
    return torch.segment_reduce(values, reduction, lengths=group_sizes, unsafe=True)


def _repeat(values: Tensor, group_sizes: Tensor) -> Tensor:
    return values.repeat_interleave(group_sizes, dim=0)


def _pool_and_repeat(values: Tensor, group_sizes: Tensor, reduction: str) -> Tensor:
    return _repeat(_pool(values, group_sizes, reduction), group_sizes)


def _compute_centrality(sentences: Tensor, inputs: Inputs) -> Tensor:
    """Per sentence: its cosine to its source, to its article, and to the other articles."""
    units = functional.normalize(sentences)
    source = _pool_and_repeat(units, inputs.source_sentence_counts, "sum")
    article = _pool_and_repeat(units, inputs.article_sentence_counts, "sum")
    others = functional.normalize(source - article, eps=1e-2)  # zero for a single article
    centroids = (functional.normalize(source), functional.normalize(article), others)
    return torch.stack([(units * centroid).sum(1) for centroid in centroids], 1)


class Head(nn.Module):
    """Reads tokens, then sentences, then occurrences, and returns a correction for each n-gram."""

    center: Tensor
    scale: Tensor

    def __init__(self, encoder_width: int, level_count: int) -> None:
        super().__init__()
        width, feature_count = _HEAD_WIDTH, NGRAM_FEATURE_COUNT + SOURCE_FEATURE_COUNT + level_count
        self.register_buffer("center", torch.zeros(feature_count))
        self.register_buffer("scale", torch.ones(feature_count))
        self.ngram = nn.Linear(feature_count, width)
        self.token = nn.Sequential(nn.LayerNorm(encoder_width), nn.Linear(encoder_width, width))
        self.neighbors = nn.Linear(5 * width, width)
        self.recurrent = nn.GRU(2 * width + 4, width // 2, bidirectional=True)
        self.start, self.end = nn.Linear(2 * width, width), nn.Linear(width, width)
        self.mix = nn.Linear(3 * width, width)
        self.out = nn.Linear(width, level_count)
        # Training starts from the estimate of `learned`.
        nn.init.zeros_(self.out.weight)
        nn.init.zeros_(self.out.bias)

    def fit_scaler(self, inputs: Inputs) -> None:
        """Standardize the features for which no initial model has set a center or a scale."""
        is_unset = (self.center == 0) & (self.scale == 1)
        features = torch.cat([inputs.features, inputs.logits], 1).to(self.center.device)[
            :, is_unset
        ]
        self.center[is_unset] = features.mean(0)
        self.scale[is_unset] = features.std(0, correction=0).clip(_MIN_FEATURE_SCALE)

    def forward(self, states: Tensor, inputs: Inputs) -> Tensor:
        features = (torch.cat([inputs.features, inputs.logits], 1) - self.center) / self.scale
        ngrams = functional.silu(self.ngram(features))
        bigrams = ngrams.index_select(0, inputs.token_bigrams.clip(0))
        tokens = self.token(states) + ngrams.index_select(0, inputs.token_unigrams)
        tokens = tokens + bigrams * (inputs.token_bigrams >= 0)[:, None]
        padded = functional.pad(tokens, (0, 0, 2, 2))
        neighbors = torch.cat([padded[shift : shift + len(tokens)] for shift in range(5)], 1)
        tokens = tokens + functional.silu(self.neighbors(neighbors))

        sentences = _repeat(
            self._read_sentences(states, tokens, inputs), inputs.sentence_token_counts
        )
        starts = self.start(torch.cat([tokens, sentences], 1))
        occurrences = functional.silu(
            _repeat(ngrams, inputs.ngram_occurrence_counts)
            + starts.index_select(0, inputs.occurrence_first_tokens)
            + self.end(tokens).index_select(0, inputs.occurrence_last_tokens)
        )
        pooled = [_pool(occurrences, inputs.ngram_occurrence_counts, r) for r in ("mean", "max")]
        correction: Tensor = self.out(functional.silu(self.mix(torch.cat([ngrams, *pooled], 1))))
        return correction

    def _read_sentences(self, states: Tensor, tokens: Tensor, inputs: Inputs) -> Tensor:
        """Per sentence: its state in a bidirectional pass over its source."""
        sentences = _pool(tokens, inputs.sentence_token_counts, "mean")
        topics = _pool_and_repeat(sentences, inputs.source_sentence_counts, "mean")
        centrality = _compute_centrality(
            _pool(states, inputs.sentence_token_counts, "mean"), inputs
        )
        article_sizes = inputs.article_sentence_counts
        starts_article = sentences.new_zeros(len(sentences), 1)
        starts_article[article_sizes.cumsum(0) - article_sizes] = 1
        sequence = torch.cat([sentences, topics, 4 * centrality, starts_article], 1)
        sources = sequence.split(inputs.source_sentence_counts.tolist())
        packed, _ = self.recurrent(rnn.pack_sequence(list(sources), enforce_sorted=False))
        padded, sizes = rnn.pad_packed_sequence(packed, batch_first=True)
        return padded[(torch.arange(padded.shape[1]) < sizes[:, None]).to(padded.device)]


class TunedEncoder(nn.Module):
    """Returns each n-gram's log-odds at every count level. Only adapters and head are trained."""

    def __init__(self, checkpoint: Checkpoint, architecture: Architecture, device: str) -> None:
        super().__init__()
        self.device, self.precision = device, resolve_precision("auto", device)
        self.tokenizer: Any = checkpoint.load_tokenizer()
        if not self.tokenizer.is_fast or self.tokenizer.cls_token_id is None:
            raise SumbenchError(
                f"the model '{checkpoint.name}' is not a BERT-style encoder: choose another."
            )
        # On a CPU, eager attention on short windows trains much faster than the fused kernel.
        attention = {"attn_implementation": "eager"} if device == "cpu" else {}
        self.encoder: Any = checkpoint.load_model(device=device, dtype=self.precision, **attention)
        self.encoder.requires_grad_(False)
        layers = next(part for part in self.encoder.modules() if isinstance(part, nn.ModuleList))
        del layers[architecture.layer_count :]
        _add_adapters(layers[-architecture.adapted_layer_count :])
        self.head = Head(self.encoder.config.hidden_size, architecture.level_count)
        self.to(device)
        for layer in layers[: -architecture.adapted_layer_count]:
            self._optimize(layer)

    def _optimize(self, frozen: nn.Module) -> None:
        if self.precision == "float32":
            optimize_linear_layers(frozen, self.precision, self.device)

    def merge_adapters(self) -> None:
        """Make inference faster. The weights can no longer be read, set or trained."""
        for name, module in list(self.encoder.named_modules()):
            if isinstance(module, LowRankAdapter):
                self.encoder.set_submodule(name, module.merge())
        self._optimize(self.encoder)

    def get_tuned_weights(self) -> dict[str, Tensor]:
        trained = {name: value for name, value in self.named_parameters() if value.requires_grad}
        return {**trained, **dict(self.head.named_buffers("head"))}

    @torch.no_grad()
    def set_tuned_weights(self, weights: Mapping[str, NDArray[Any] | Tensor]) -> None:
        for name, tensor in self.get_tuned_weights().items():
            tensor.copy_(torch.asarray(weights[name], copy=True, requires_grad=False))

    @torch.inference_mode()
    def correct_logits(
        self, source: Source, features: Features, logits: Float32Array
    ) -> Float32Array:
        inputs = build_inputs(self.tokenizer, source, features, logits)
        corrected: Float32Array = self(inputs.to(self.device)).cpu().numpy()
        return corrected

    def forward(self, inputs: Inputs) -> Tensor:
        batch_size = _CPU_BATCH_WINDOWS if self.device == "cpu" else _GPU_BATCH_WINDOWS
        batches = inputs.windows.split(batch_size)
        states = torch.cat([self.encoder(batch).last_hidden_state for batch in batches])
        token_states = states.flatten(0, 1).index_select(0, inputs.token_pieces).float()
        logits: Tensor = inputs.logits + self.head(token_states, inputs)
        return logits
