"""Sentence embeddings, for the methods that compare sentences as vectors."""

from dataclasses import dataclass
from functools import cache
from typing import Self
from weakref import WeakKeyDictionary

import numpy as np
lazy import torch

from sumbench.text.cluster import Cluster
from sumbench.text.sparse import CsrMatrix
from sumbench.utils.arrays import Floats
lazy from sumbench.inference.checkpoint import Checkpoint
lazy from sumbench.inference.devices import resolve_device
lazy from sumbench.inference.encoder import Encoder


@dataclass(frozen=True)
class SentenceEncoder:
    """The value of `vectors=`: the mean of an encoder's token states, normalized to length 1."""

    checkpoint: Checkpoint
    holds_model = True

    @classmethod
    def load(cls, name: str) -> Self:
        checkpoint = Checkpoint.resolve(name)
        checkpoint.find_weights()  # reject a model without weights before the run starts
        return cls(checkpoint)

    @property
    def digest(self) -> str:
        return self.checkpoint.revision[:12]

    def compute_embeddings(
        self, cluster: Cluster, device: str = "auto", batch_size: int | None = None
    ) -> Floats:
        """Return a row per sentence. Methods with the same model and options share the result."""
        encoder, embeddings = _get_shared_state(self.checkpoint, device, batch_size)
        if cluster not in embeddings:
            token_ids = [tokenized.token_ids for tokenized in encoder.tokenize(cluster.sentences)]
            sums = encoder.map_states(lambda _, states: states.sum(0), token_ids)
            matrix = torch.stack(sums).cpu().numpy().astype(np.float64)
            embeddings[cluster] = matrix / np.linalg.norm(matrix, axis=1, keepdims=True)
        return embeddings[cluster]

    def compute_matrix(
        self, cluster: Cluster, device: str = "auto", batch_size: int | None = None
    ) -> CsrMatrix:
        """Return the embeddings in the layout of `Cluster.tfidf`."""
        embeddings = self.compute_embeddings(cluster, device, batch_size)
        count, width = embeddings.shape
        indices, indptr = np.tile(np.arange(width), count), np.arange(count + 1) * width
        return CsrMatrix(embeddings.ravel(), indices, indptr, width)

    def compute_cosines(
        self, cluster: Cluster, device: str = "auto", batch_size: int | None = None
    ) -> Floats:
        """Return the cosine of each pair of shortlisted sentences."""
        embeddings = self.compute_embeddings(cluster, device, batch_size)[cluster.shortlist]
        return embeddings @ embeddings.T


@cache
def _get_shared_state(
    checkpoint: Checkpoint, device: str, batch_size: int | None
) -> tuple[Encoder, WeakKeyDictionary[Cluster, Floats]]:
    return Encoder(checkpoint, resolve_device(device), batch_size=batch_size), WeakKeyDictionary()
