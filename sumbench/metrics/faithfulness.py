"""The fraction of a summary's claims that its source supports."""

from collections.abc import Iterable, Sequence
from statistics import fmean
from typing import TypedDict

from sumbench.errors import SumbenchError, format_item_list
from sumbench.inference.checkpoint import Checkpoint
from sumbench.inference.devices import Precision, resolve_device, resolve_precision
from sumbench.metrics.entailment.evidence import Evidence, SourceIndex
from sumbench.metrics.entailment.formats import FormatName, resolve_input_format
from sumbench.metrics.metric import Column, Metric, Scores, Summarized
from sumbench.utils.execution import Execution
from sumbench.utils.options import Count
lazy from sumbench.metrics.entailment.classifier import ClaimClassifier

DEFAULT_MODEL = "MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli"
_VERSION = "v2"  # in the signature: increment it with any change to a score
_GPU_EXAMPLES_PER_BATCH = 16

# Chosen on the ratings of CLIFF, FRANK and RAGTruth.
_UNSUPPORTED_LOG_ODDS, _SUPPORTED_LOG_ODDS = -6.0, 2.0
_NOVEL_WORD_PENALTY = 4.0


class Verdict(TypedDict):
    sentence: str
    score: float
    evidence: str


def compute_support(log_odds: float, evidence: Evidence) -> float:
    """Return a claim's score from 0 to 1. Models overlook added details, which novel words show."""
    log_odds -= _NOVEL_WORD_PENALTY * evidence.novel_word_fraction
    score = (log_odds - _UNSUPPORTED_LOG_ODDS) / (_SUPPORTED_LOG_ODDS - _UNSUPPORTED_LOG_ODDS)
    return min(max(score, 0.0), 1.0)


class Faithfulness(Metric):
    name = "faithfulness"
    columns = (Column("faithfulness", "Faithful", "Support by the source.", scale=100, failure=0),)
    needs = frozenset({"source"})
    execution = Execution.MODEL
    has_details = True

    def __init__(
        self,
        model: str,
        format_name: FormatName,
        precision: Precision,
        device: str,
        batch_size: int | None,
    ) -> None:
        self._model_name = model
        self._format_name, self._precision = format_name, precision
        self._device, self._batch_size = device, batch_size
        self._classifier: ClaimClassifier | None = None

    def configure(self, language: str, references: Iterable[list[str]]) -> None:
        self._checkpoint = Checkpoint.resolve(self._model_name)
        self._device = resolve_device(self._device)
        self._precision = resolve_precision(self._precision, self._device)
        languages = self._checkpoint.read_languages() or ["en"]
        if language not in languages and languages != ["multilingual"]:
            raise SumbenchError(
                f"faithfulness does not support language '{language}': its model supports only "
                f"{format_item_list(languages)}. Set model= to an entailment model whose card "
                "lists that language."
            )
        config = self._checkpoint.load_config()
        self._input_format = resolve_input_format(self._format_name, self._model_name, config)
        if self._device == "cpu":
            # One pair saturates a CPU, and then no score depends on the other summaries.
            self._batch_size = self._batch_size or 1
        else:
            self.examples_per_batch = _GPU_EXAMPLES_PER_BATCH

    @property
    def signature(self) -> dict[str, str]:
        settings = f"format={self._input_format.name},precision={self._precision}"
        return {"faithfulness": f"{_VERSION},{self._checkpoint},{settings}"}

    def start(self) -> None:
        self._classifier = self._classifier or ClaimClassifier(
            self._checkpoint, self._input_format, self._device, self._precision
        )

    def release(self) -> None:
        self._classifier = None

    def score(self, batch: Sequence[Summarized]) -> Scores:
        assert self._classifier, "start() has not been called"
        details: list[list[Verdict]] = []
        pending: list[tuple[Verdict, Evidence]] = []
        for example, outputs in batch:
            cluster = example.prepared()
            index = SourceIndex(cluster)
            claims_by_output = [index.split_claims(output.sentences) for output in outputs]
            verdicts = {}  # systems often share a claim
            for claim in dict.fromkeys(claim for claims in claims_by_output for claim in claims):
                verdict = verdicts[claim] = Verdict(sentence=claim, score=0.0, evidence="")
                if copied_sentence := index.find_copy(claim):
                    verdict["score"], verdict["evidence"] = 1.0, copied_sentence
                elif len(cluster):
                    pending.append((verdict, index.retrieve_evidence(claim)))
            details += [[verdicts[claim] for claim in claims] for claims in claims_by_output]

        pairs = [(evidence.text, verdict["sentence"]) for verdict, evidence in pending]
        all_log_odds = self._classifier.compute_log_odds(pairs, self._batch_size)
        for (verdict, evidence), log_odds in zip(pending, all_log_odds, strict=True):
            verdict["score"] = compute_support(log_odds, evidence)
            verdict["evidence"] = evidence.best_passage
        # A summary without claims scores 0; otherwise an empty response would rank first.
        means = [fmean([verdict["score"] for verdict in summary] or [0]) for summary in details]
        return Scores({"faithfulness": means}, details)


def faithfulness(
    *,
    model: str = DEFAULT_MODEL,
    format: FormatName = "auto",
    precision: Precision = "auto",
    device: str = "auto",
    batch_size: Count | None = None,
) -> Metric:
    """The fraction of a summary's claims that its source supports, by an entailment model."""
    return Faithfulness(model, format, precision, device, batch_size)
