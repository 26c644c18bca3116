"""Upgrades the description of a run from each earlier format. The files are never rewritten."""

from typing import Any

from sumbench.storage.schema import MetricRecord
from sumbench.storage.signature import Signature
lazy from sumbench.metrics.rouge.columns import build_rouge_columns


def migrate_record(data: dict[str, Any]) -> dict[str, Any]:
    """Return the current form of a `run.json`, or of a `report.json` of format 1."""
    if data["format"] == 1:
        data = _migrate_format_1(data)
    if data["format"] == 2:
        data = data | {"format": 3, "source": data["source"] or None}
    return data


def _migrate_format_1(report: dict[str, Any]) -> dict[str, Any]:
    """Format 1 had no `run.json`, no checksums, and no metric but ROUGE."""
    settings = report["settings"]
    tables = [report, *report["other_protocols"]]
    return {
        **{key: report[key] for key in ("systems", "examples", "data", "baseline", "skipped_ids")},
        "format": 2,
        "metrics": [_build_rouge_record(table, report).to_dict() for table in tables],
        "origin": settings["origin"],
        "seed": settings["seed"],
        "version": Signature.parse(report["signature"])["version"],
        "measures": report["columns"],
        "settings": settings,
        "source": _build_source_entry(settings, report["data"]),
    }


def _build_rouge_record(table: dict[str, Any], report: dict[str, Any]) -> MetricRecord:
    signature = Signature.parse(table["signature"])
    run_keys = {*report["settings"]["origin"], "seed", "version"}
    prefix = signature["rouge"] + "/"
    return MetricRecord(
        name="rouge",
        label="ROUGE",
        signature={key: value for key, value in signature.items() if key not in run_keys},
        columns=build_rouge_columns(list(table["systems"][0]["scores"])),
        prefix=prefix,
        is_alternative=table is not report,
        measures=[name for name in report["columns"] if name.startswith(prefix)],
    )


def _build_source_entry(settings: dict[str, Any], data: dict[str, str]) -> dict[str, Any]:
    if "preparation" not in settings:  # written by `score`, which read no sources
        return {}
    origin = {name: settings[name] for name in ("data", "ref", "limit", "reading")}
    if "/" in data["name"]:
        _, origin["release"], origin["split"] = data["name"].split("/")
    return {"origin": origin, "sha256": data["sha256"], "preparation": settings["preparation"]}
