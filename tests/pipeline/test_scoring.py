"""What a metric receives, and how its own stage runs."""

import contextlib
import math

import numpy as np
import pytest

from sumbench import SumbenchError, run, score
from sumbench.metrics.metric import Column, Metric, Scores
from sumbench.utils.execution import Execution
from tests.helpers.support import build_sample_rows, read_csv, write_file


class LengthDifference(Metric):
    name, columns = "difference", (Column("difference"),)
    needs, execution, examples_per_batch = frozenset({"baseline"}), Execution.THREADS, 2
    is_available = True

    def score(self, batch):
        outputs = [output for item in batch for output in item.outputs]
        if not LengthDifference.is_available:
            return Scores({"difference": [math.nan] * len(outputs), "errors": [1] * len(outputs)})
        differences = [len(each.text.split()) - len(each.baseline_text.split()) for each in outputs]
        return Scores({"difference": differences, "errors": [0] * len(outputs)})

    def finalize_values(self, values):
        return {"error_total": np.full_like(values["errors"], np.nansum(values["errors"]))}

    def count_failures(self, values):
        return int(np.nansum(values["errors"]))


@pytest.fixture
def _use_length_difference(monkeypatch):
    monkeypatch.setattr("sumbench.api.run_builder.find_metrics", lambda _: [LengthDifference()])


@pytest.mark.usefixtures("_use_length_difference")
def test_metric_receives_the_baseline_output_at_the_same_budget():
    arguments = {"data": build_sample_rows(5), "max_sentences": [1, 3], "jobs": 1}
    measures = run(["qr", "lead"], **arguments, baseline="lead").measures()
    words = measures["words"]
    assert (measures["difference"][:, :2] == words[:, :2] - words[:, 2:]).all()
    assert np.isnan(measures["difference"][:, 2:]).all()
    with pytest.raises(SumbenchError, match="needs a baseline"):
        run(["qr", "lead"], **arguments)


@pytest.mark.usefixtures("_use_length_difference")
def test_failures_of_a_metric_are_counted_and_retried(monkeypatch):
    arguments = {"data": build_sample_rows(3), "baseline": "lead", "jobs": 1, "out": "out"}
    with monkeypatch.context() as patch:
        patch.setattr(LengthDifference, "is_available", False)
        failed = run(["qr", "lead"], **arguments)
        assert failed.stored.record.metric_failures == {"difference": 3}
        assert (failed.measures()["error_total"] == 3).all()
    retried = run(["qr", "lead"], **arguments)
    assert retried.stored.record.metric_failures == {}
    assert not np.isnan(retried.measures()["difference"][:, 0]).any()


class RemoteMetric(Metric):
    name, columns = "remote", (Column("remote"),)
    execution, has_details, examples_per_batch = Execution.THREADS, True, 2
    served_model, interrupts_at = "v1", None

    def score(self, batch):
        if batch[0].id == RemoteMetric.interrupts_at:
            raise KeyboardInterrupt
        return Scores({"remote": [1] * len(batch)}, [RemoteMetric.served_model] * len(batch))

    def detect_change(self, stored_details, timeout):
        models = list(stored_details)
        return None if set(models) == {RemoteMetric.served_model} else f"was {models}"


@pytest.mark.parametrize(("interrupts_at", "expected_count"), [("e2", 2), (None, 3)])
def test_change_behind_a_remote_metric_rejects_the_directory(
    monkeypatch, interrupts_at, expected_count
):
    monkeypatch.setattr("sumbench.api.run_builder.find_metrics", lambda _: [RemoteMetric()])
    monkeypatch.setattr(RemoteMetric, "interrupts_at", interrupts_at)
    arguments = {"data": build_sample_rows(3), "jobs": 1, "out": "out"}
    with contextlib.suppress(KeyboardInterrupt):
        run("lead", **arguments)
    monkeypatch.setattr(RemoteMetric, "served_model", "v2")
    with pytest.raises(SumbenchError, match="remote has changed") as error:
        run("lead", **arguments)
    assert str(error.value).count("'v1'") == expected_count


def test_extraction_edits_summaries_but_only_the_markers_of_references():
    write_file("o.txt", "<think>Draft one.</think>Snow fell.<n>Buses waited.\n")
    write_file("r.txt", "<think>Draft one.</think>Snow fell.<n>Buses waited.\n")
    (row,) = read_csv(score("o.txt", ref="r.txt").folder / "scores.csv")
    assert (row["words"], float(row["rouge1_p"]), float(row["rouge1_r"])) == ("4", 1, 4 / 8)


def test_content_is_scored_by_default_only_without_references():
    rows = build_sample_rows(3)
    sources = [{"document": row["document"]} for row in rows]
    first = run("lead", data=sources, max_words=40, jobs=1)
    for result in (first, score(first, jobs=1)):
        assert list(result.report.systems[0].scores) == ["content"]
        assert result.report.systems[0].scores["content"].margin is not None
    assert "content" not in run("lead", data=rows, jobs=1).report.systems[0].scores
