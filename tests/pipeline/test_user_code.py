"""User-defined metrics and generative functions, and the extension points for built-in ones."""

import importlib
import math
import shlex
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from sumbench import (
    SumbenchError,
    check,
    list_methods,
    list_metrics,
    load_run,
    run,
    score,
    summarize,
)
from sumbench.utils.fingerprints import compute_code_fingerprint
from sumbench.utils.options import Option, Verbatim
from sumbench.utils.specs import Spec
from tests.helpers.support import (
    build_python_path_environment,
    build_sample_rows,
    read_csv,
    read_rows,
    run_cli,
    write_file,
    write_rows,
)

CODE = '''
from pathlib import Path
print("loading")

def gap(summary, references, *, offset=0):
    """Words more than the reference."""
    print("scoring")
    return len(summary.split()) - len(references[0].split()) + offset
gap.better = "lower"

def shape(summary):
    return {"commas": summary.count(","), **({"quotes": 1} if '"' in summary else {})}

def counted(cluster):
    with Path("calls").open("a") as file:
        file.write(".")
    return cluster.lengths

def opening(articles, budget):
    return " ".join(articles[0].split()[: budget + len(articles) - 2])
'''


@pytest.fixture(autouse=True)
def _write_code():
    write_file("mine.py", CODE)


def test_metric_of_any_sign_where_lower_is_better():
    result = run_cli("run --data sample --algo lead --max-words 30 --metric mine.py:gap --out out")
    assert not {"loading", "scoring"} & set(result.stdout.split())
    expected = [
        len(" ".join(summary["sentences"]).split()) - len(row["summary"].split())
        for summary, row in zip(read_rows("out/summaries.jsonl"), build_sample_rows(), strict=True)
    ]
    assert [float(row["gap"]) for row in read_csv("out/scores.csv")] == expected
    assert load_run("out").report.systems[0].scores["gap"].mean == pytest.approx(np.mean(expected))
    run("lead", data="sample", max_words=30, metric="mine.py:gap", out="same")
    assert check("same", against="out") == []
    assert check("out", ceilings="lead:gap=-1000")


def test_adding_a_metric_summarizes_nothing_and_keeps_the_others():
    first = run("mine.py:counted", data="sample", limit=5, metric="mine.py:gap", jobs=1)
    Path("mine.py").rename("moved.py")
    again = score(first, metric="moved.py:shape")
    assert Path("calls").read_text() == "." * 5
    assert (again.measures()["gap"] == first.measures()["gap"]).all()
    texts = [case.outputs[0].text for case in again.cases()]
    assert again.measures()["commas"].ravel().tolist() == [text.count(",") for text in texts]
    assert "gap" not in score(first, ref=write_file("r.txt", "Other words.\n" * 5)).measures()


def test_metric_may_return_different_columns_per_example():
    summaries = ["One, two."] * 300 + ['"Three."']
    result = score({"a": summaries}, ref=summaries, metric="mine.py:shape", jobs=1)
    assert np.isnan(result.measures()["quotes"][:300]).all()
    assert result.report.systems[0].scores["quotes"].mean == 1


def test_one_metric_with_several_settings():
    result = run("lead", data="sample", limit=2, metric="mine.py:gap:offset=0|5", jobs=1)
    assert (result.measures()["gap_5"] - result.measures()["gap_0"] == 5).all()


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("def f(summary): return 1 / 0", "failed on example sample-01 .ZeroDivisionError"),
        ("def f(summary): return 'good'", "not a finite number"),
        ("def f(summary): return {'words': 1}", "column 'words'"),
        ("def f(prediction, gold): return 1", "expected the parameter summary"),
    ],
)
def test_broken_metric_stops_the_run(code, message):
    with pytest.raises(SumbenchError, match=message):
        run("lead", data="sample", limit=1, metric=f"{write_file('f.py', code)}:f", jobs=1)


def test_metric_from_an_entry_point():
    write_file(
        "site/mine.py", 'def size(summary):\n    """Its letters."""\n    return len(summary)\n'
    )
    write_file("site/mine-1.dist-info/METADATA", "Name: mine\nVersion: 1\n")
    write_file("site/mine-1.dist-info/entry_points.txt", "[sumbench.metrics]\nsize = mine:size\n")
    Path("mine.py").unlink()
    write_file("a.txt", "Four\n")
    assert (
        "Its letters." in run_cli("list metrics", env=build_python_path_environment("site")).stdout
    )
    run_cli("score a.txt --ref a.txt --metric size", env=build_python_path_environment("site"))
    assert load_run().report.systems[0].scores["size"].mean == 4


def test_generative_output_is_not_truncated_and_methods_match_its_length():
    algos = ["lead", "mine.py:opening:name=mine", "qr"]
    result = run(algos, data="sample", max_words=30, match_length="mine", jobs=1)
    words, articles = result.measures()["words"], result.measures()["source_articles"][:, 0]
    assert (words[:, 1] == 28 + articles).all()
    assert (result.measures()["over_budget"][:, 1] == (articles > 2)).all()
    for case, length in zip(result.cases(), words[:, 1], strict=True):
        row = next(r for r in build_sample_rows() if r["summary"] == case.references[0])
        assert (
            case.outputs[2].sentences
            == summarize(row["document"], "qr", max_words=length).sentences
        )
    lead, mine, _ = result.report.systems
    assert (lead.budget, mine.budget) == ("as long as mine", "30 words")
    assert mine.scores["rouge1"].margin is not None
    assert mine.articles == 1


def test_methods_match_the_length_of_external_summaries():
    rows = build_sample_rows(6)
    selected = [summarize(row["document"], "lead", max_sentences=2).text for row in rows]
    outputs = [{"id": row["id"], "output": text} for row, text in zip(rows, selected, strict=True)]
    write_rows("theirs.jsonl", outputs[:1:-1])
    settings = {"data": rows, "outputs": "theirs.jsonl", "match_length": "theirs"}
    with pytest.raises(SumbenchError, match="--common-ids"):
        run("lead", **settings)
    lead, theirs = run("lead", **settings, common_ids=True, baseline="lead").report.systems
    assert lead.scores == theirs.scores
    assert (lead.positions, theirs.versus_baseline["rouge1"].ties) == (theirs.positions, 4)


def test_baseline_does_not_fail_with_the_system_that_it_matches():
    rows, outputs = build_sample_rows(2), ["", " ".join(["word"] * 30)]
    result = run("lead", data=rows, outputs={"mine": outputs}, match_length="mine", max_words=60)
    for case, row, words in zip(result.cases(), rows, (60, 30), strict=True):
        assert case.outputs[0].text == summarize(row["document"], "lead", max_words=words).text
    assert "mine has an empty summary for 1 of" in result.stored.record.notes[0]


def test_corrected_command_may_reuse_an_empty_directory():
    write_file("f.py", "def f(summary): return 1 / 0")
    for out in ("out", None):
        with pytest.raises(SumbenchError, match="ZeroDivisionError"):
            run("lead", data="sample", limit=1, metric="f.py:f", out=out, jobs=1)
    assert not list(Path("runs").iterdir())
    result = run(["lead", "mine.py:opening"], data="sample", limit=1, baseline="opening", out="out")
    assert result.report.baseline == "mine.py:opening"


def test_data_without_references():
    rows = [{"document": row["document"]} for row in build_sample_rows(3)]
    with pytest.raises(SumbenchError, match="--max-words"):
        run("lead", data=rows)
    with pytest.raises(SumbenchError, match="needs references"):
        run("lead", data=rows, max_words=40, metric="mine.py:gap")
    result = run("lead", data=rows, max_words=40, metric="mine.py:shape", jobs=1)
    (with_references,) = run("lead", data=build_sample_rows(3), max_words=40).report.systems
    (system,) = result.report.systems
    assert "rouge1" not in system.scores and "commas" in system.scores
    for name in ("words", "repeated_bigrams", "positions"):
        assert getattr(system, name) == getattr(with_references, name)


def test_row_without_a_reference_has_blank_cells():
    rows = build_sample_rows(2)
    result = run("lead", data=[rows[0] | {"summary": " "}, rows[1]], max_words=40)
    assert [bool(row["rouge1_f"]) for row in read_csv(result.folder / "scores.csv")] == [
        False,
        True,
    ]
    alone = run("lead", data=rows[1:], max_words=40).report.systems[0].scores["rouge1"].f
    assert (result.report.systems[0].scores["rouge1"].f, result.report.empty_references) == (
        alone,
        1,
    )


def test_data_frames_as_input_and_output():
    frame = pd.DataFrame(build_sample_rows(4))
    outputs = frame[["id"]].assign(prediction=frame["summary"])[::-1]
    result = score({"echo": outputs, "none": ["No."] * 4}, data=frame)
    scores = pd.DataFrame(result.scores())
    assert scores.groupby("system")["rouge2_f"].mean().to_dict() == {"echo": 1, "none": 0}
    assert list(pd.DataFrame(result.table())["system"]) == ["echo", "none"]


def test_saved_command_repeats_the_run():
    write_rows("my data.jsonl", build_sample_rows(3))
    flags = "--algo 'lexrank:threshold=0.1|0.2' --no-stem --max-words 20,30 --truncate-source 90"
    run_cli(f"run --data 'my data.jsonl' {flags} --seed 2 --out first")
    command = shlex.split(load_run("first").stored.record.command)
    run_cli(shlex.join([*command[1:], "--out", "second"]))
    assert read_csv("first/scores.csv") == read_csv("second/scores.csv")
    assert len(load_run("second").report.systems) == 4


@pytest.mark.parametrize(
    "importing",
    [
        "from helper import sign\ndef rank(c): return sign * c.lengths",
        "def rank(c):\n    import middle.inner\n    return middle.inner.sign * c.lengths",
        "import importlib\ndef rank(c): return importlib.import_module('helper').sign * c.lengths",
    ],
)
def test_editing_an_imported_module_changes_the_fingerprint(importing):
    write_file("plugin.py", importing)
    write_file("middle/inner.py", "from helper import sign")
    write_file("helper.py", "sign = 1")
    command = "run --data sample --limit 2 --algo plugin.py:rank --jobs 1 --out out"
    run_cli(command)
    write_file("helper.py", "sign = -1")
    assert "differs in the code" in run_cli(command, 2).stderr


def test_fingerprint_covers_closure_values():
    def scaled(factor):
        return lambda cluster: factor * cluster.lengths

    assert (
        compute_code_fingerprint(scaled(1))
        == compute_code_fingerprint(scaled(1))
        != compute_code_fingerprint(scaled(2))
    )
    weights = np.zeros(5000)  # its repr omits the middle
    original = compute_code_fingerprint(scaled({"weights": weights}))
    assert compute_code_fingerprint(scaled({"weights": weights.copy()})) == original
    weights[2500] = 1
    assert compute_code_fingerprint(scaled({"weights": weights})) != original
    assert compute_code_fingerprint(partial(scaled, 1)) != compute_code_fingerprint(
        partial(scaled, 2)
    )


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("x:a=1|2,b=3", [{"a": "1", "b": "3"}, {"a": "2", "b": "3"}]),
        ("x:a=\"1, or|2\",b=it's Ann's", [{"a": "1, or|2", "b": "it's Ann's"}]),
        ("x:run=cut -d ',' -f 1 | head", [{"run": "cut -d ',' -f 1 | head"}]),
        ("dir/x.py:f:a=http://h:1/v1.py", [{"a": "http://h:1/v1.py"}]),
    ],
)
def test_syntax_of_options(text, expected):
    options = {
        name: Option(name, "", Verbatim if name == "run" else str) for name in ("a", "b", "run")
    }
    assert [variant.values for variant in Spec.parse(text).variants(options)] == expected


METRIC_FILE = '''
from sumbench.metrics.metric import Column, Metric, Scores

class Letters(Metric):
    columns = (Column("letters", better="lower"),)

    def score(self, batch):
        return Scores({"letters": [len(o.text) for item in batch for o in item.outputs]})

def letters() -> Metric:
    """Characters in the summary."""
    return Letters()
'''
SYSTEM_FILE = '''
from sumbench.systems.system import Output, System

class Title(System):
    def generate(self, examples, budgets, timeout=None):
        assert not any(example.references for example in examples)
        return [[Output.from_text(example.title)] * len(budgets) for example in examples]

def title() -> System:
    """The title."""
    return Title()
'''


def test_built_in_metric_and_system_are_one_module_each(monkeypatch):
    for package, path in {
        "sumbench.metrics": write_file("metrics/letters.py", METRIC_FILE),
        "sumbench.systems.generative": write_file("systems/title.py", SYSTEM_FILE),
    }.items():
        module = importlib.import_module(package)
        monkeypatch.setattr(module, "__path__", [*module.__path__, str(path.parent.resolve())])
    assert {"letters", "title"} <= {actual.name for actual in (*list_metrics(), *list_methods())}
    result = run(
        ["title", "lead"], data=build_sample_rows(9), metric="letters", baseline="lead", jobs=1
    )
    title = result.report.systems[0]
    assert math.isclose(title.scores["letters"].mean, len("t1"))
    assert title.versus_baseline["letters"].wins == 9


def test_unresolvable_annotations_are_ignored():
    source = "def rank(cluster: Unknown, *, power: float = 1) -> Unknown:\n"
    write_file("typed.py", source + "    return cluster.lengths**power\n")
    result = run_cli("run --data sample --algo typed.py:rank:power=0.5 --max-sentences 1")
    assert "typed.py:rank:power=0.5" in result.stdout
