"""Sources as tensors: their word pieces in windows, and how their n-grams map onto them."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from sumbench.systems.learned.features import Features
from sumbench.systems.learned.network import Float32Array
from sumbench.systems.learned.source import Source

# In word pieces. Attention over longer windows is slow, and the head reads across windows.
_WINDOW_SIZE = 62
_STRAIGHT_QUOTES = str.maketrans("“”„\x93\x94‘’\x91\x92", '"' * 5 + "'" * 4)


class Inputs(NamedTuple):
    """One source, or several concatenated. A `*_counts` tensor gives consecutive group sizes."""

    windows: Tensor  # word piece ids, a row per window
    token_pieces: Tensor  # per token: its first piece, as an index into the flattened windows
    token_unigrams: Tensor
    token_bigrams: Tensor  # per token: the bigram that starts there, or -1
    sentence_token_counts: Tensor
    article_sentence_counts: Tensor
    source_sentence_counts: Tensor
    ngram_occurrence_counts: Tensor
    occurrence_first_tokens: Tensor
    occurrence_last_tokens: Tensor
    features: Tensor  # per n-gram: the input of `learned`'s second network
    logits: Tensor  # per n-gram: that network's output

    def to(self, device: str) -> Inputs:
        return Inputs(*(tensor.to(device, non_blocking=True) for tensor in self))


def build_inputs(
    tokenizer: Any, source: Source, features: Features, logits: Float32Array
) -> Inputs:
    cluster, ngrams, typography = source.cluster, source.ngrams, source.typography
    text = typography.text.translate(_STRAIGHT_QUOTES)
    encoded = tokenizer(text, add_special_tokens=False, return_offsets_mapping=True, verbose=False)
    pieces = encoded["input_ids"] or [tokenizer.unk_token_id]
    piece_ends = np.array([end for _, end in encoded["offset_mapping"]])
    first_pieces = piece_ends.searchsorted(typography.token_offsets, "right")
    first_pieces = first_pieces.clip(max=len(pieces) - 1)

    # The last window is filled with the first pieces, so that no window needs an attention mask.
    window_count = -(-len(pieces) // _WINDOW_SIZE)
    windows = np.empty((window_count, _WINDOW_SIZE + 2), np.int64)
    windows[:, 0], windows[:, -1] = tokenizer.cls_token_id, tokenizer.sep_token_id
    windows[:, 1:-1] = np.resize(pieces, (window_count, _WINDOW_SIZE))
    arrays = (
        windows,
        first_pieces + 2 * (first_pieces // _WINDOW_SIZE) + 1,
        cluster.terms,
        ngrams.token_bigrams,
        cluster.token_counts,
        np.unique_counts(cluster.articles).counts,
        [len(cluster)],
        ngrams.counts,
        ngrams.occurrence_tokens,
        ngrams.occurrence_tokens + (ngrams.occurrence_ngrams >= ngrams.unigram_count),
        features.to_matrix(),
        logits,
    )
    return Inputs(*map(torch.tensor, arrays))


def concatenate_inputs(parts: Sequence[Inputs]) -> Inputs:
    shifted = []
    piece_offset = token_offset = ngram_offset = 0
    for part in parts:
        shifted.append(
            part._replace(
                token_pieces=part.token_pieces + piece_offset,
                token_unigrams=part.token_unigrams + ngram_offset,
                token_bigrams=part.token_bigrams + ngram_offset * (part.token_bigrams >= 0),
                occurrence_first_tokens=part.occurrence_first_tokens + token_offset,
                occurrence_last_tokens=part.occurrence_last_tokens + token_offset,
            )
        )
        piece_offset += part.windows.numel()
        token_offset += len(part.token_pieces)
        ngram_offset += len(part.features)
    return Inputs(*map(torch.cat, zip(*shifted, strict=True)))
