"""Builds stored runs from given per-example values, so that a test knows the expected report."""

import base64
import contextlib
import hashlib
import json
import re
import zlib
from pathlib import Path

import numpy as np

from sumbench import report
from sumbench.api.results import Run
from sumbench.datasets import DataId
from sumbench.metrics.metric import Column
from sumbench.storage.reader import StoredRun
from sumbench.storage.schema import (
    EXAMPLE_MEASURES,
    OUTPUT_MEASURES,
    MetricRecord,
    RunRecord,
    RunSettings,
    SystemRecord,
)
from sumbench.storage.signature import Signature
from tests.helpers.support import ROOT, write_rows

QUALITY = Column("quality", "Quality", scale=100, failure=0.0)
ERRORS = Column("errors", better="lower")
FORMAT_1_RUN = ROOT / "tests/fixtures/run-format-1"
TEXT_FORMATS = ("table", "csv", "json", "markdown", "latex", "html")


def generate_values(mean, count=60, deviation=0.01, seed=0):
    """Return normally distributed values with exactly this mean."""
    noise = np.random.default_rng(seed).normal(0, deviation, count)
    return mean + noise - noise.mean()


def generate_quality(mean, seed, words=100, random_score=None):
    measures = {"quality": generate_values(mean, seed=seed), "words": words}
    return measures if random_score is None else measures | {"quality_random": random_score}


def build_run(
    systems,
    columns=(QUALITY,),
    *,
    directory="run",
    data="news",
    fields=None,
    references=None,
    signature=None,
    system_fields=None,
    **record_fields,
):
    """`systems` maps NAME or NAME@BUDGET to its measures, each a list or one value for all."""
    count = max(np.size(values) for measures in systems.values() for values in measures.values())
    names = [*OUTPUT_MEASURES, *EXAMPLE_MEASURES]
    names += [name for measures in systems.values() for name in measures]
    names = list(dict.fromkeys(names + [name for c in columns for name in c.value_names]))
    values = np.full((count, len(systems), len(names)), np.nan)
    system_records = []
    for row, (label, measures) in enumerate(systems.items()):
        for name, column in ({"words": 100, "failed": 0} | measures).items():
            values[:, row, names.index(name)] = column
        name, _, budget = label.partition("@")
        extra_fields = (system_fields or {}).get(name, {})
        system_records.append(SystemRecord(name, budget or None, name == "oracle", **extra_fields))
    rows = [
        {
            "id": f"e{index}",
            "references": [references[index] if references else "text"],
            "fields": fields[index] if fields else {},
        }
        for index in range(count)
    ]
    write_rows(f"{directory}/references.jsonl", rows)
    values.tofile(f"{directory}/measures.bin")
    data_id = DataId(data, hashlib.sha256(data.encode()).hexdigest())
    metrics = [
        MetricRecord(
            column.name,
            {column.name: "default"},
            [column],
            measures=[name for name in names if name.startswith(column.name)],
            has_details=Path(directory, f"details-{column.name}.jsonl").exists(),
        )
        for column in columns
    ]
    defaults = {"metrics": metrics, "seed": 0, "settings": RunSettings(language="en")}
    record = RunRecord(
        systems=system_records,
        example_count=count,
        data=data_id,
        signature=Signature(signature or {"data": str(data_id), "examples": str(count)}),
        version="1",
        measures=names,
        **defaults | record_fields,
    )
    return Run(StoredRun(Path(directory), record))


def build_sweep():
    systems = {
        "lead@50 words": generate_quality(0.2, 0, 50),
        "lead@100 words": generate_quality(0.3, 1, 100),
        "qr@50 words": generate_quality(0.25, 2, 50),
        "qr@100 words": generate_quality(0.5, 3, 100),
        "file": generate_quality(0.4, 4, 55),
    }
    return build_run(systems, baseline="lead")


def build_runs_on_two_datasets():
    means_by_dataset = {
        "news": {"a": 0.1, "b": 0.3, "c": 0.2, "oracle": 0.9, "only": 0.8},
        "bills": {"a": 0.5, "b": 0.5, "c": 0.6, "oracle": 0.9},
    }
    return [
        build_run(
            {
                f"{name}@{len(data)} words": generate_quality(mean, 0)
                for name, mean in means.items()
            },
            data=data,
            directory=data,
        )
        for data, means in means_by_dataset.items()
    ]


def read_json_report(runs, **options):
    return json.loads(report(runs, "json", **options))


def read_first_table(runs, **options):
    """Return the first Markdown table's cells by heading, without their intervals."""
    lines = report(runs, "markdown", **options).split("\n\n")[1].split("\n")
    header, _, *rows = [[cell.strip() for cell in line.split("|")[1:-1]] for line in lines]
    return {
        heading: [row[index].partition(" ±")[0] for row in rows]
        for index, heading in enumerate(header)
    }


def decompress_page(page):
    texts = [page]
    for blob in re.findall(r"[A-Za-z0-9+/]{16,}={0,2}", page):
        with contextlib.suppress(ValueError, zlib.error):
            texts.append(zlib.decompress(base64.b64decode(blob)).decode(errors="replace"))
    return "\n".join(texts)
