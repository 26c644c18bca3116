"""BERTScore, with the values of the bert-score package."""

import csv
import hashlib
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import batched
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
lazy import torch

from sumbench.errors import SumbenchError
from sumbench.inference.devices import Precision, resolve_device, resolve_precision
from sumbench.metrics.metric import Column, Metric, Scores, Summarized
from sumbench.metrics.parts.lines import join_lines
from sumbench.utils.arrays import Floats
from sumbench.utils.execution import Execution
from sumbench.utils.options import Count, CountOrZero
lazy from sumbench.inference.checkpoint import Checkpoint
lazy from sumbench.inference.encoder import Encoder, Tokenized

# bert-score's defaults: a model for each language, and each model's best layer on WMT16.
_DEFAULT_MODELS = {
    "en": "FacebookAI/roberta-large",
    "tr": "dbmdz/bert-base-turkish-cased",
    "zh": "google-bert/bert-base-chinese",
}
_MULTILINGUAL_MODEL = "google-bert/bert-base-multilingual-cased"
DEFAULT_LAYERS = {
    "bart-base": 6, "bart-large": 10, "bart-large-cnn": 10, "bart-large-mnli": 11,
    "bert-base-chinese": 8, "bert-base-multilingual-cased": 9, "bert-base-turkish-cased": 10,
    "bert-base-uncased": 9, "bert-large-uncased": 18, "deberta-base-mnli": 9,
    "deberta-large-mnli": 18, "deberta-v3-base": 9, "deberta-v3-large": 12,
    "deberta-xlarge-mnli": 40, "distilbert-base-multilingual-cased": 5,
    "distilbert-base-uncased": 5, "distilroberta-base": 5, "longformer-base-4096": 7,
    "longformer-large-4096": 14, "roberta-base": 10, "roberta-large": 17,
    "roberta-large-mnli": 19, "scibert_scivocab_uncased": 8, "t5-base": 11, "t5-large": 23,
    "t5-small": 6, "xlm-roberta-base": 9, "xlm-roberta-large": 17,
}  # fmt: skip

_COLUMN = Column(
    "bertscore", "BERTScore", "Tokens matched by meaning.", scale=100, failure=0, has_parts=True
)
_SUMMARY_TRUNCATED, _REFERENCES_TRUNCATED = "bertscore_summary_cut", "bertscore_references_cut"


class _Embedding(NamedTuple):
    vectors: Any  # a tensor with a unit vector for each token
    weights: Any  # a tensor of token weights that sum to 1, or are all 0


def _match_tokens(summary: _Embedding, reference: _Embedding) -> Any:
    """Return a tensor of precision and recall, matching each token to its nearest counterpart."""
    cosines = summary.vectors @ reference.vectors.T
    return torch.stack([cosines.amax(1) @ summary.weights, cosines.amax(0) @ reference.weights])


def _read_baseline(path: str, layer: int) -> Floats:
    """Return the P, R and F of unrelated texts at `layer`, from a bert-score baseline file."""
    try:
        with Path(path).expanduser().open(encoding="utf-8-sig", newline="") as file:
            row = next(row for row in csv.DictReader(file) if float(row["LAYER"]) == layer)
        if (baseline := np.array([float(row[part]) for part in "PRF"])).max() < 1:
            return baseline
    except OSError as error:
        raise SumbenchError(f"bertscore: cannot read baseline={path}: {error.strerror}.") from None
    except KeyError, StopIteration, TypeError, ValueError, csv.Error:
        pass
    raise SumbenchError(
        f"bertscore: baseline={path} has no valid row for layer {layer}: pass a CSV file with the "
        "columns LAYER,P,R,F and values below 1, as in bert-score's rescale_baseline directory."
    )


class BertScore(Metric):
    name, label = "bertscore", "BERTScore"
    columns = (_COLUMN,)
    needs = frozenset({"references"})
    execution = Execution.MODEL

    def __init__(
        self,
        model: str | None,
        layer: int | None,
        idf: bool,
        baseline: str | None,
        precision: Precision,
        prefix_space: bool,
        device: str,
        batch_size: int | None,
    ) -> None:
        self._model_name, self._requested_layer, self._baseline_path = model, layer, baseline
        self._uses_idf, self._precision, self._prefix_space = idf, precision, prefix_space
        self._device, self._batch_size = device, batch_size
        self._baseline = np.zeros(3)
        self._document_frequencies: Counter[int] = Counter()  # by token id, over the references
        self._reference_count = 0

    def configure(self, language: str, references: Iterable[list[str]]) -> None:
        device = resolve_device(self._device)
        self._precision = resolve_precision(self._precision, device)
        self.examples_per_batch = 32 if device == "cpu" else 512
        name = self._model_name or _DEFAULT_MODELS.get(language, _MULTILINGUAL_MODEL)
        checkpoint = Checkpoint.resolve(name)
        self._layer = self._resolve_layer(checkpoint)
        self._encoder = Encoder(checkpoint, device, self._precision, self._batch_size, self._layer)
        if self._baseline_path:
            self._baseline = _read_baseline(self._baseline_path, self._layer)
            self.columns = (replace(_COLUMN, failure=self._rescale(np.zeros(3))[2].item()),)
        if self._uses_idf:
            self._count_document_frequencies(text for texts in references for text in texts)

    def _resolve_layer(self, checkpoint: Checkpoint) -> int:
        layer, layer_count = self._requested_layer, checkpoint.load_config().num_hidden_layers
        if layer is None:
            layer = DEFAULT_LAYERS.get(Path(checkpoint.name).name)
        if layer is None or layer > layer_count:
            raise SumbenchError(
                f"bertscore: model '{checkpoint.name}' requires layer=N, from 0 to {layer_count}."
            )
        return layer

    def _count_document_frequencies(self, references: Iterable[str]) -> None:
        frequencies, count = Counter[int](), 0
        for texts in batched(map(join_lines, references), 1024, strict=False):
            tokenized = self._tokenize(texts)
            for text in texts:
                frequencies.update(set(tokenized[text].token_ids))
            count += len(texts)
        if count and min(frequencies.values(), default=count) == count:
            raise SumbenchError(
                "bertscore: with only one distinct reference, idf=true gives every token a weight "
                "of 0: remove that option."
            )
        self._document_frequencies, self._reference_count = frequencies, count

    @property
    def signature(self) -> dict[str, str]:
        counts = repr((self._reference_count, sorted(self._document_frequencies.items())))
        checksum = hashlib.sha256(counts.encode()).hexdigest()[:8]
        baseline = "/".join(f"{value:.8g}" for value in self._baseline)
        parts = [
            str(self._encoder.checkpoint),
            f"layer={self._layer}",
            f"precision={self._precision}",
            f"idf={checksum}" if self._uses_idf else "no-idf",
            f"baseline={baseline}" if self._baseline_path else "not-rescaled",
            *(["prefix-space"] if self._prefix_space else []),
        ]
        return {"bertscore": ",".join(parts)}

    def start(self) -> None:
        self._encoder.load()
        tokenizer = self._encoder.tokenizer
        weights = np.ones(len(tokenizer), np.float32)
        if self._uses_idf:
            weights[list(self._document_frequencies)] += list(self._document_frequencies.values())
            weights = np.log((self._reference_count + 1) / weights)
        else:
            weights[list({tokenizer.cls_token_id, tokenizer.sep_token_id} - {None})] = 0
        self._token_weights = weights

    def release(self) -> None:
        self._encoder.release()

    def _tokenize(self, texts: Iterable[str]) -> dict[str, Tokenized]:
        """Tokenize each distinct text once."""
        distinct, prefix = list(dict.fromkeys(texts)), " " if self._prefix_space else ""
        tokenized = self._encoder.tokenize([prefix + text for text in distinct])
        return dict(zip(distinct, tokenized, strict=True))

    def _score_pairs(
        self, pairs: Iterable[tuple[str, str]], tokenized: Mapping[str, Tokenized]
    ) -> dict[tuple[str, str], tuple[float, float, float]]:
        """Return P, R and F for each `(summary, reference)` in which neither text is empty.

        Only the references' states are kept: each batch of summaries is matched and discarded.
        """
        special_count = self._encoder.tokenizer.num_special_tokens_to_add()
        references_by_summary = defaultdict(list)
        for pair in dict.fromkeys(pairs):
            if all(text and len(tokenized[text].token_ids) > special_count for text in pair):
                references_by_summary[pair[0]].append(pair[1])
        if not (summaries := list(references_by_summary)):
            return {}
        pairs = [(text, other) for text in summaries for other in references_by_summary[text]]
        references = list(dict.fromkeys(reference for _, reference in pairs))
        weights = self._build_weights({t: tokenized[t] for t in [*references, *summaries]})

        def embed(text: str, states: Any) -> _Embedding:
            return _Embedding(torch.nn.functional.normalize(states), weights[text])

        def match_summary(index: int, states: Any) -> list[Any]:
            summary, texts = (
                embed(summaries[index], states),
                references_by_summary[summaries[index]],
            )
            return [_match_tokens(summary, embeddings[text]) for text in texts]

        encoded = self._encoder.map_states(
            lambda index, states: embed(references[index], states),
            [tokenized[text].token_ids for text in references],
        )
        embeddings = dict(zip(references, encoded, strict=True))
        matches = self._encoder.map_states(
            match_summary, [tokenized[text].token_ids for text in summaries]
        )
        values = torch.stack([match for group in matches for match in group]).tolist()
        return {
            pair: (precision, recall, 2 * precision * recall / (precision + recall or 1))
            for pair, (precision, recall) in zip(pairs, values, strict=True)
        }

    def _build_weights(self, tokenized: Mapping[str, Tokenized]) -> dict[str, Any]:
        """Return each text's normalized token weights, moved to the device in one transfer."""
        rows = [self._token_weights[token_ids] for token_ids, _ in tokenized.values()]
        flat = torch.from_numpy(np.concatenate([row / (row.sum() or 1) for row in rows]))
        tensors = flat.to(self._encoder.device).split(list(map(len, rows)))
        return dict(zip(tokenized, tensors, strict=True))

    def _rescale(self, values: Floats) -> Floats:
        return (values - self._baseline) / (1 - self._baseline)

    def score(self, batch: Sequence[Summarized]) -> Scores:
        rows = []
        for example, outputs in batch:
            references = list(map(join_lines, example.references))
            rows += [(join_lines(output.text), references) for output in outputs]
        pairs = [(summary, reference) for summary, references in rows for reference in references]
        tokenized = self._tokenize(text for pair in pairs for text in pair)
        scores = self._score_pairs(pairs, tokenized)
        values = np.empty((len(rows), 5))
        for row, (summary, references) in zip(values, rows, strict=True):
            # As in bert-score, P, R and F each take their own best reference.
            candidates = np.array([scores.get((summary, text), (0, 0, 0)) for text in references])
            row[:3] = self._rescale(candidates.max(axis=0))
            row[3] = tokenized[summary].is_truncated
            row[4] = sum(tokenized[text].is_truncated for text in references)
        names = [*_COLUMN.value_names, _SUMMARY_TRUNCATED, _REFERENCES_TRUNCATED]
        return Scores(dict(zip(names, values.T, strict=True)))

    def get_notes(self, values: Mapping[str, Floats]) -> list[str]:
        if _SUMMARY_TRUNCATED not in values:  # no summary was scored
            return []
        summary_count = int(np.nansum(values[_SUMMARY_TRUNCATED]))
        reference_count = int(np.nan_to_num(values[_REFERENCES_TRUNCATED]).max(axis=1).sum())
        if not summary_count and not reference_count:
            return []
        return [
            f"bertscore truncated {summary_count} of the summaries and {reference_count} of the "
            f"references at its model's limit of {self._encoder.max_length} tokens."
        ]


def bertscore(
    *,
    model: str | None = None,
    layer: CountOrZero | None = None,
    idf: bool = False,
    baseline: str | None = None,
    precision: Precision = "auto",
    prefix_space: bool = False,
    device: str = "auto",
    batch_size: Count | None = None,
) -> Metric:
    """Tokens matched with the reference's by meaning, through a language model.

    Paper: Zhang et al. 2020
    """
    return BertScore(model, layer, idf, baseline, precision, prefix_space, device, batch_size)
