"""Runs an entailment model or a fact checker on (evidence, claim) pairs."""

from collections.abc import Sequence
from typing import Any

import torch

from sumbench.inference.batching import map_token_batches
from sumbench.inference.checkpoint import Checkpoint
from sumbench.inference.devices import Precision
from sumbench.inference.linear import optimize_linear_layers
from sumbench.metrics.entailment.deberta import DebertaClassifier, is_deberta_v3
from sumbench.metrics.entailment.formats import T5_ANSWER_TOKEN_IDS, InputFormat


class ClaimClassifier:
    def __init__(
        self,
        checkpoint: Checkpoint,
        input_format: InputFormat,
        device: str,
        precision: Precision,
    ) -> None:
        self._input_format, self._device = input_format, device
        self._tokenizer = checkpoint.load_tokenizer()
        self._max_length = checkpoint.get_max_length(self._tokenizer)
        if input_format.template:
            self._tokenizer.truncation_side = "left"  # a template ends with the claim
        auto_class = "AutoModelForSequenceClassification"
        if input_format.is_generative:
            auto_class = "AutoModelForSeq2SeqLM"
        self._model = checkpoint.load_model(auto_class, device=device)
        if is_deberta_v3(self._model.config):
            self._model = DebertaClassifier(self._model).eval()
        optimize_linear_layers(self._model, precision, device)

    def compute_log_odds(
        self, pairs: Sequence[tuple[str, str]], batch_size: int | None = None
    ) -> list[float]:
        """Return the log-odds that each `(evidence, claim)` pair's evidence supports its claim."""
        if not pairs:
            return []
        texts = self._input_format.format_pairs(pairs, self._tokenizer.eos_token)
        encodings = self._tokenizer(*texts, truncation=True, max_length=self._max_length)
        pad_token_id = self._tokenizer.pad_token_id
        return map_token_batches(self._forward, encodings, pad_token_id, self._device, batch_size)

    def _forward(self, inputs: dict[str, Any]) -> list[float]:
        if isinstance(self._model, DebertaClassifier):
            logits = self._model(inputs["input_ids"], inputs["attention_mask"])
        elif self._input_format.is_generative:
            start_tokens = torch.zeros_like(inputs["input_ids"][:, :1])
            logits = self._model(**inputs, decoder_input_ids=start_tokens).logits
            logits = logits[:, 0, T5_ANSWER_TOKEN_IDS]
        else:
            logits = self._model(**inputs).logits
        logits, label = logits.float(), self._input_format.supported_label
        others = torch.cat([logits[:, :label], logits[:, label + 1 :]], dim=1)
        log_odds: list[float] = (logits[:, label] - others.logsumexp(1)).tolist()
        return log_odds
