"""`sumbench correlate` on rated files."""

import csv
import io
import json
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

import sumbench
from sumbench import Reading, Scoring, SumbenchError
from sumbench.metrics.chrf import Chrf
from sumbench.utils.execution import Execution
from tests.helpers.metric_support import read_rated_rows
from tests.helpers.support import build_sample_rows, read_rows, run_cli, write_file, write_rows


def build_rated_rows(examples=6, systems=4):
    """Each system keeps more of the reference than the one before. The ratings are noisy."""
    rng = np.random.default_rng(0)
    return [
        {
            "id": row["id"],
            "system": f"s{system}",
            "summary": " ".join(row["summary"].split()[: 4 + 6 * system]),
            "references": [row["summary"]],
            "document": row["document"],
            "quality": int(system + rng.integers(3)),
            "external": rng.random(),
        }
        for row in build_sample_rows(examples)
        for system in range(systems)
    ]


def index_correlations(agreement):
    return {(actual.metric, actual.level): actual for actual in agreement.correlations}


def write_csv(rows):
    writer = csv.DictWriter(text := io.StringIO(), list(rows[0]))
    writer.writeheader()
    writer.writerows(rows)
    return write_file("rated.csv", text.getvalue())


def test_the_command_equals_scipy():
    write_rows("rated.jsonl", rows := build_rated_rows())
    write_file("mine.py", "def size(summary):\n    print('noise')\n    return len(summary)\n")
    flags = "--metric external --metric mine.py:size --metric copying --format json"
    process = run_cli(f"correlate rated.jsonl --human quality external {flags}")
    actual = {
        (c["metric"], c["human"], c["level"]): c for c in json.loads(process.stdout)["correlations"]
    }
    assert len(actual) == (12 + 1 + 1 + 6) * 2 * 3
    quality = np.reshape([row["quality"] for row in rows], (6, 4))
    for name, values in {
        "rouge2_r": [sumbench.score_pair(r["summary"], r["references"])["rouge2"].r for r in rows],
        "external": [row["external"] for row in rows],
        "size": [len(row["summary"]) for row in rows],
    }.items():
        grid = np.reshape(values, (6, 4))
        pooled, example, system = (
            actual[name, "quality", n] for n in ("pooled", "example", "system")
        )
        assert pooled["kendall"] == pytest.approx(stats.kendalltau(values, quality.ravel())[0])
        assert pooled["low"] < pooled["spearman"] < pooled["high"]
        assert example["pearson"] == pytest.approx(stats.pearsonr(grid, quality, axis=1)[0].mean())
        assert system["spearman"] == pytest.approx(
            stats.spearmanr(grid.mean(0), quality.mean(0))[0]
        )


def test_perl_rouge_matches_the_correlations_of_realsumms_published_scores(shared):
    published = {"rouge1_r": "rouge_1_recall", "rouge2_f": "rouge_2_f_score"}
    # The published scores were computed on these references, which are tokenized another way.
    scored = read_rows(shared / "data/outputs/realsumm.jsonl")
    references = {(str(row["id"]), row["system"]): row["reference"] for row in scored}
    rows = [
        row | {"references": references[row["id"], row["system"]]}
        for row in read_rated_rows(shared, "realsumm")[::3]
    ]
    actual = index_correlations(
        sumbench.correlate(
            rows, "litepyramid_recall", metric=list(published.values()), scoring=Scoring("perl")
        )
    )
    for column, field in published.items():
        for level in ("pooled", "example", "system"):
            expected = pytest.approx(actual[field, level].pearson, abs=0.001)
            assert actual[column, level].pearson == expected


def test_csv_in_another_order_with_other_names_gives_equal_correlations():
    rows = build_rated_rows()
    expected = index_correlations(sumbench.correlate(rows, "quality"))
    names = {"id": "Doc ID", "system": "Model", "summary": "prediction", "references": "gold"}
    rows = [row | {"references": row["references"][0]} for row in sorted(rows, key=str)[::-1]]
    path = write_csv([{names.get(key, key): value for key, value in row.items()} for row in rows])
    for key, actual in index_correlations(sumbench.correlate(path, "Quality")).items():
        assert actual.spearman == pytest.approx(expected[key].spearman)


def test_several_annotators_are_averaged_and_blanks_are_excluded():
    rows = build_rated_rows()
    lists = [row | {"quality": [row["quality"] - 1, None, row["quality"] + 1]} for row in rows]
    duplicates = [row | {"quality": row["quality"] + step} for step in (-1, 1) for row in rows]
    expected = sumbench.correlate(rows, "quality").correlations
    for data in (lists, write_csv(lists), [*duplicates, rows[0] | {"quality": "n/a"}]):
        assert sumbench.correlate(data, "quality").correlations == expected
    del rows[0]["quality"]
    assert sumbench.correlate(rows, "quality").correlations[0].n == 23


@pytest.mark.parametrize(
    ("change", "levels"),
    [
        (lambda n: {"id": n}, {"pooled": 24, "example": 6, "system": 4}),
        (lambda n: {"id": n, "system": "only"}, {"pooled": 24}),
    ],
)
def test_sequential_ids_do_not_group_rows(change, levels):
    rows = [row | change(index) for index, row in enumerate(build_rated_rows())]
    actual = sumbench.correlate(rows, "quality").correlations
    assert {c.level: c.n for c in actual if c.metric == "rouge1_r"} == levels


def test_a_built_in_metric_takes_precedence_over_a_field_of_its_name():
    rows = [row | {"chrf": row["external"]} for row in build_rated_rows()]
    scores = sumbench.correlate(rows, "quality", metric=["chrf", "field:chrf"]).scores
    assert (
        scores["field:chrf"].tolist() == [row["external"] for row in rows] != list(scores["chrf"])
    )


@pytest.mark.parametrize("name", ["content", "judge", "keyfacts", "preference"])
def test_a_numeric_field_with_a_common_name_takes_precedence(name):
    rows = [row | {name: row["external"]} for row in build_rated_rows(2)]
    scores = sumbench.correlate(rows, "quality", metric=name).scores
    assert scores[name].tolist() == [row["external"] for row in rows]


def test_a_text_field_does_not_hide_the_metric_of_its_name():
    rows = [row | {"keyfacts": row["references"]} for row in build_rated_rows(2)]
    assert sumbench.correlate(rows, "quality", metric="keyfacts").scores["keyfacts"].max() > 0


def test_each_format_escapes_metric_names():
    name = "=<b>50%_x"
    agreement = sumbench.correlate(
        [row | {name: 1} for row in build_rated_rows()], "quality", metric=name
    )
    escaped = {
        "table": name,
        "json": name,
        "csv": f"'{name}",
        "markdown": r"=&lt;b&gt;50%\_x",
        "html": "=&lt;b&gt;50%_x",
        "latex": r"=\textless{}b\textgreater{}50\%\_x",
    }
    for format_name, text in escaped.items():
        assert text in agreement.render(format_name)
    assert json.loads(agreement.render("json"))["correlations"][0]["pearson"] is None
    assert "No correlation is defined" in agreement.render()


def test_model_scores_are_cached(monkeypatch):
    rows, scored_ids, score = build_rated_rows(), [], Chrf.score
    expected = sumbench.correlate(rows, "quality", metric="chrf").correlations

    def interrupt_third_batch(metric, batch):
        scored_ids.append(batch[0].id)
        if len(scored_ids) == 3:
            raise KeyboardInterrupt
        return score(metric, batch)

    monkeypatch.setattr(Chrf, "execution", Execution.MODEL)
    monkeypatch.setattr(Chrf, "score", interrupt_third_batch)
    with pytest.raises(KeyboardInterrupt):
        sumbench.correlate(rows, "quality", metric="chrf")
    (cache_file,) = Path().glob("*/scores/*.jsonl")
    cache_file.write_bytes(cache_file.read_bytes()[:-9])  # as a kill would leave it
    assert sumbench.correlate(rows, "quality", metric="chrf").correlations == expected
    assert scored_ids == ["e0", "e2", "e4", "e2", "e4"]


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        ({}, {"human": "qualty"}, "no field 'qualty': choose from .*'quality'"),
        ({"quality": "good"}, {}, r"rated\.jsonl.*1: 'quality' is 'good'"),
        ({"quality": None}, {}, "empty in every row"),
        ({"references": []}, {}, "no references for ROUGE"),
        ({"references": []}, {"metric": "bleu"}, "bleu needs references"),
        ({}, {"metric": "copying", "reading": Reading(source_field="none")}, "needs sources"),
        ({}, {"metric": "chrff"}, "did you mean 'chrf'"),
        ({}, {"system_field": "team"}, "--system-field"),
        ({"system": None}, {}, "'system' is empty"),
    ],
)
def test_invalid_input_error_names_its_cause(change, options, message):
    path = write_rows("rated.jsonl", [row | change for row in build_rated_rows(2)])
    with pytest.raises(SumbenchError, match=message):
        sumbench.correlate(path, **{"human": "quality"} | options)
