"""The stored form of a report: the keys of report.json, and a reader for every released format."""

import json
import math
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import msgspec

from sumbench.errors import SumbenchError, format_exception
from sumbench.metrics.rouge.columns import build_rouge_columns
from sumbench.reports.model import (
    Comparison,
    DatasetResults,
    ResultTable,
    ScoreResult,
    Slice,
    SystemResult,
)
from sumbench.storage.schema import REPORT_FORMAT_VERSION, MetricRecord
from sumbench.storage.signature import Signature

type JsonObject = dict[str, Any]

# The stored keys, in their stored order. Each is also the name of an attribute of the model.
_REPORT_KEYS = (
    "skipped_ids", "empty_sources", "empty_references", "baseline", "data", "read", "notes",
    "settings", "columns",
)  # fmt: skip
_SYSTEM_KEYS = (
    "name", "budget", "words", "failed", "scores", "empty", "oracle", "fitted", "fingerprint",
    "seconds", "repeated_bigrams", "articles", "positions", "over_budget", "empty_replies",
    "refused", "reply_cut", "input_cut", "tokens_in", "tokens_out", "latency_median",
    "latency_p95", "versus_baseline", "baseline_budget",
)  # fmt: skip
# Omitted when None.
_OPTIONAL_SYSTEM_KEYS = ("cost", "cached", "served_models", "first_error", "optimizes")
_SCORE_KEYS = ("low", "high", "margin", "margin_low", "margin_high", "examples")
_TEST_KEYS = ("difference", "low", "high", "wins", "ties", "losses", "p", "p_holm")
_COMPARISON_KEYS = (*_TEST_KEYS, "verdict", "length_check")
_SLICE_KEYS = ("by", "value", "examples")


def _get_attributes(record: object, keys: Iterable[str]) -> JsonObject:
    return {key: getattr(record, key) for key in keys}


def _encode_score(score: ScoreResult) -> JsonObject:
    return _get_attributes(score, (*(["mean"] if score.p is None else "prf"), *_SCORE_KEYS))


def _encode_comparison(comparison: Comparison) -> JsonObject:
    margin_test = comparison.margin_test and _get_attributes(comparison.margin_test, _TEST_KEYS)
    return _get_attributes(comparison, _COMPARISON_KEYS) | {"margin_test": margin_test}


def encode_system(system: SystemResult) -> JsonObject:
    optional_keys = [key for key in _OPTIONAL_SYSTEM_KEYS if getattr(system, key) is not None]
    comparisons = system.versus_baseline or {}
    return _get_attributes(system, (*_SYSTEM_KEYS, *optional_keys)) | {
        "scores": {name: _encode_score(score) for name, score in system.scores.items()},
        "versus_baseline": {name: _encode_comparison(test) for name, test in comparisons.items()}
        or None,
    }


def _encode_table(table: ResultTable) -> JsonObject:
    return {
        "signature": table.signature,
        "systems": list(map(encode_system, table.systems)),
        "metrics": [metric.to_dict() for metric in table.metrics],
    }


def encode_results(results: DatasetResults) -> JsonObject:
    main_table, *other_tables = map(_encode_table, results.tables)
    encoded = {
        "format": REPORT_FORMAT_VERSION,
        "signature": results.signature,
        "examples": results.examples,
        "skipped": len(results.skipped_ids),
        **main_table,
        "other_protocols": other_tables,
        **_get_attributes(results, _REPORT_KEYS),
    }
    if results.metric_failures:
        encoded["metric_failures"] = results.metric_failures
    if results.slices:
        encoded["slices"] = [
            _get_attributes(subset, _SLICE_KEYS)
            | {"systems": list(map(encode_system, subset.systems))}
            for subset in results.slices
        ]
    return encoded


def format_json(document: JsonObject) -> str:
    # msgspec spells exponents and non-ASCII characters differently from released reports.
    return json.dumps(document, indent=2, allow_nan=False) + "\n"


def read_results(path: Path) -> list[DatasetResults]:
    """Return the results of each data set in a report.json."""
    try:
        document = json.loads(path.read_bytes())
        if document["format"] > REPORT_FORMAT_VERSION:
            raise SumbenchError(
                f"{path} has format {document['format']}, and this sumbench reads formats up to "
                f"{REPORT_FORMAT_VERSION}: upgrade sumbench."
            )
        return list(map(_decode_results, document.get("datasets") or [document]))
    except OSError as error:
        raise SumbenchError(f"{path}: {error.strerror}: check the path.") from None
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
        raise SumbenchError(
            f"{path} is not a sumbench report ({format_exception(error)}): "
            "pass the report.json of a finished run."
        ) from None


def _decode_results(encoded: JsonObject) -> DatasetResults:
    example_count = encoded["examples"]
    tables = [encoded, *encoded.get("other_protocols", [])]
    return DatasetResults(
        tables=[_decode_table(table, example_count) for table in tables],
        examples=example_count,
        slices=[
            Slice(**subset | {"systems": _decode_systems(subset["systems"], subset["examples"])})
            for subset in encoded.get("slices", [])
        ],
        metric_failures=encoded.get("metric_failures", {}),
        **{key: encoded[key] for key in _REPORT_KEYS if key in encoded},
    )


def _decode_table(encoded: JsonObject, example_count: int) -> ResultTable:
    signature = Signature.parse(encoded["signature"])
    if not (systems := _decode_systems(encoded["systems"], example_count)):
        raise ValueError("'systems' is empty")
    if "metrics" in encoded:
        metrics = list(map(MetricRecord.from_dict, encoded["metrics"]))
    else:  # format 1 had only ROUGE, and did not describe it
        columns = build_rouge_columns(list(systems[0].scores))
        metrics = [MetricRecord("rouge", {}, columns, prefix=f"{signature['rouge']}/")]
    return ResultTable(signature, metrics, systems)


def _decode_systems(encoded_systems: list[JsonObject], example_count: int) -> list[SystemResult]:
    systems = []
    for encoded in encoded_systems:
        scores = {
            name: {"examples": example_count, "mean": score.get("f")} | score
            for name, score in encoded["scores"].items()
        }
        systems.append(system := msgspec.convert(encoded | {"scores": scores}, SystemResult))
        for name, score in system.scores.items():
            if not math.isfinite(score.mean):  # a gate against NaN could never fail
                raise ValueError(f"{name} of {system.name} is {score.mean}")
    return systems
