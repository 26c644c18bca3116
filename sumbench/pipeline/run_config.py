"""The complete definition of a run, from which its rows, signature and identity derive."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, field, fields
from functools import cached_property
from itertools import accumulate, pairwise
from typing import Any

from sumbench.datasets import Corpus
from sumbench.datasets.preparer import Preparer
from sumbench.errors import SumbenchError, build_unknown_name_error
from sumbench.io.options import Reading
from sumbench.metrics.metric import Metric
from sumbench.pipeline.saved_run import SavedRun
from sumbench.settings import Budget, Preparation
from sumbench.storage.jsonl import encode_json
from sumbench.storage.schema import (
    MatchedBudget,
    RunSettings,
    SourceRecord,
    SystemRecord,
    resolve_budget_labels,
)
from sumbench.storage.signature import Signature, merge_signatures
from sumbench.systems.precomputed import PrecomputedSystem
from sumbench.systems.system import System
from sumbench.text.language import Language
from sumbench.utils.secrets import mask_secrets
from sumbench.version import __version__

# The metadata of a field that `RunConfig.identity` includes under its own keys. Every field
# without it enters the identity under its name, so a new field cannot be omitted by accident.
_HAS_OWN_KEYS = {"is_implicit": False}


@dataclass(frozen=True)
class Provenance:
    """How a run was requested. It is saved, but does not affect any result."""

    settings: RunSettings = field(default_factory=RunSettings)
    command: str = ""
    load_report: Sequence[str] = ()


@dataclass(frozen=True)
class RunConfig:
    """Every input of a run, resolved and validated."""

    corpus: Corpus = field(metadata=_HAS_OWN_KEYS)
    systems: Sequence[System] = field(metadata=_HAS_OWN_KEYS)
    metrics: Sequence[Metric] = field(metadata=_HAS_OWN_KEYS)
    language: Language = field(metadata=_HAS_OWN_KEYS)
    source: SourceRecord | None = field(default=None, metadata=_HAS_OWN_KEYS)
    preparation: Preparation = field(default=Preparation(), metadata=_HAS_OWN_KEYS)
    budgets: Sequence[Budget] = field(default=(), metadata=_HAS_OWN_KEYS)
    keep_markers: bool = field(default=False, metadata=_HAS_OWN_KEYS)
    baseline: str | None = field(default=None, metadata=_HAS_OWN_KEYS)
    seed: int = field(default=0, metadata=_HAS_OWN_KEYS)
    match_length: str | None = field(default=None, metadata=_HAS_OWN_KEYS)
    keep_repeats: bool = field(default=False, metadata=_HAS_OWN_KEYS)
    reading: Reading = Reading()

    def __post_init__(self) -> None:
        validate_name("--match-length", self.match_length, [each.name for each in self.systems])
        validate_name("--baseline", self.baseline, [row.name for row in self.rows])
        for metric in self.metrics:
            self._validate_metric(metric)
        for system in self.systems:
            if system.reads_references and not self.corpus.has_references:
                raise SumbenchError(f"{system.name} needs references: pass --ref, or remove it.")

    def _validate_metric(self, metric: Metric) -> None:
        if "references" in metric.needs and not self.corpus.has_references:
            raise SumbenchError(f"the metric {metric.name} needs references: pass --ref.")
        if metric.needs & {"source", "origins"} and not self.corpus.has_sources:
            raise SumbenchError(f"the metric {metric.name} needs the sources: pass --data.")
        if "baseline" in metric.needs and self.baseline is None:
            raise SumbenchError(f"the metric {metric.name} needs a baseline: pass --baseline NAME.")
        if "fields" in metric.needs:
            metric.validate_fields({name: None for row in self.corpus.fields for name in row})

    @property
    def preparer(self) -> Preparer:
        return Preparer(self.preparation, self.language, self.seed)

    @property
    def saved_runs(self) -> list[SavedRun]:
        return [system for system in self.systems if isinstance(system, SavedRun)]

    @cached_property
    def match_target_index(self) -> int | None:
        """The index of the system that `--match-length` names."""
        names = [system.name for system in self.systems]
        return None if self.match_length is None else names.index(self.match_length)

    def is_matched(self, system: System) -> bool:
        """Return whether `system` gets the length of the target's output as its budget."""
        return system.is_extractive and self.match_length not in (None, system.name)

    def _build_rows(self, system: System) -> list[SystemRecord]:
        if isinstance(system, SavedRun):
            return system.rows
        labels: Sequence[str | None] = [str(budget) for budget in self.budgets]
        if isinstance(system, PrecomputedSystem):
            labels = [None]
        elif self.match_target_index is not None and self.is_matched(system):
            targets = self._build_rows(self.systems[self.match_target_index])
            labels = [
                str(MatchedBudget(row.name, row.budget if len(targets) > 1 else None))
                for row in targets
            ]
        return [
            SystemRecord(
                system.name, label, system.reads_references, system.fingerprint, system.method
            )
            for label in labels
        ]

    @cached_property
    def rows(self) -> list[SystemRecord]:
        """The rows of the table: each system at each of its budgets."""
        return [row for system in self.systems for row in self._build_rows(system)]

    @cached_property
    def row_slices(self) -> list[slice]:
        """For each system, its part of `rows`."""
        counts = [len(self._build_rows(system)) for system in self.systems]
        return [slice(*bounds) for bounds in pairwise(accumulate(counts, initial=0))]

    @cached_property
    def baseline_indices(self) -> list[int | None]:
        """For each row, the baseline's row at its budget, else the baseline's first row.

        None for the baseline's own rows, and for all rows without `--baseline`.
        """
        labels = resolve_budget_labels(self.rows)
        candidates = [index for index, row in enumerate(self.rows) if row.name == self.baseline]
        return [
            next((other for other in candidates if labels[other] == label), candidates[0])
            if candidates and index not in candidates
            else None
            for index, label in enumerate(labels)
        ]

    @cached_property
    def signature(self) -> Signature:
        """The part of the printed signature that describes the data and the budgets."""
        signature = Signature(data=str(self.corpus.data_id), examples=str(len(self.corpus)))
        if self.corpus.has_sources:
            signature["source"] = str(self.preparation)
        signature["language"] = self.language.code
        if records := [saved.run.record for saved in self.saved_runs]:
            if records[0].data == self.corpus.data_id:
                del signature["examples"]  # the saved count includes the skipped examples
            return merge_signatures([record.signature for record in records]) | signature
        labels = [*map(str, self.budgets), *(row.budget for row in self.rows if row.budget)]
        if labels:
            signature["budget"] = ",".join(dict.fromkeys(labels)).replace("|", "/")
            signature["repeats"] = "kept" if self.keep_repeats else "skipped"
        return signature

    @cached_property
    def generation_identity(self) -> Signature:
        """Everything that determines the raw outputs of the systems."""
        identity = self.signature | {"systems": ", ".join(each.name for each in self.systems)}
        for system in self.systems:
            if (spec := mask_secrets(system.spec)) not in ("", system.name):
                identity[f"the options of {system.name}"] = spec
            if system.fingerprint:
                identity[f"the code, model or summaries of {system.name}"] = system.fingerprint
            if isinstance(system, PrecomputedSystem) and system.join_checksum:
                identity[f"the pairing of {system.name}"] = system.join_checksum
        if self.source and self.source.sha256 != self.corpus.checksum:
            identity["sources"] = self.source.sha256[:12]
        if any(self.corpus.fields):
            identity["fields"] = _compute_checksum(self.corpus.fields)
        if self.language.detected:
            identity["language detection"] = self.language.key
        return identity | {"seed": str(self.seed), "version": __version__}

    @cached_property
    def identity(self) -> Signature:
        """Everything that must be equal for a directory to belong to this run."""
        identity = Signature(self.generation_identity)
        for metric in self.metrics:
            identity |= {
                metric.prefix + key: mask_secrets(value) for key, value in metric.signature.items()
            }
        identity["markers"] = "words" if self.keep_markers else "breaks"
        identity["baseline"] = str(self.baseline)
        for config_field in fields(self):
            if config_field.metadata.get("is_implicit", True):
                value = getattr(self, config_field.name)
                identity |= _describe_setting(config_field.name, value, config_field.default)
        return identity


def _describe_setting(name: str, value: Any, default: Any) -> dict[str, str]:
    """Return the identity keys of a setting, or of a group of settings, unless it is default."""
    if value == default:
        return {}
    if not hasattr(value, "__dataclass_fields__"):
        return {"--" + name.replace("_", "-"): str(value)}
    return {
        key: text
        for part in fields(value)
        for key, text in _describe_setting(
            part.name, getattr(value, part.name), getattr(default, part.name)
        ).items()
    }


def _compute_checksum(rows: Sequence[Any]) -> str:
    digest = hashlib.sha256()
    for row in rows:
        digest.update(encode_json(row))
    return digest.hexdigest()[:12]


def validate_name(flag: str, name: str | None, names: Sequence[str]) -> None:
    if name is not None and name not in names:
        raise build_unknown_name_error(flag, name, dict.fromkeys(names))
