import json
import os
from pathlib import Path

import numpy as np
import pytest

from sumbench import Preparation, Scoring, SumbenchError, load_run, run, score_pair
from sumbench.systems.extractive import CORE, DEFAULT
from tests.helpers.support import (
    build_python_path_environment,
    build_sample_rows,
    read_csv,
    read_rows,
    run_cli,
    write_file,
    write_rows,
)

METHODS = list(CORE)
EVERY_METHOD = " ".join(f"--algo {name}" for name in METHODS)
PLUGIN = """
def longest(cluster, *, power=1.0):
    print("chatter")
    if cluster.title == "t3":
        raise KeyError("no luck")
    scores = [len(sentence) ** power for sentence in cluster.sentences]
    cluster.sentences.reverse()
    return scores
"""


def test_run_directory_files_agree_with_each_other_and_the_api():
    rows = [*build_sample_rows(), {"id": "=empty", "document": " ||||| ", "summary": "Gone."}]
    run(["qr", "oracle"], data=write_rows("data.jsonl", rows), max_sentences=3, out="out")
    actual = json.loads(Path("out/report.json").read_text())
    summaries, scores = read_rows("out/summaries.jsonl"), read_csv("out/scores.csv")
    assert (actual["format"], actual["examples"], actual["empty_sources"]) == (2, 21, 1)
    assert list(scores[0])[:7] == [
        "id",
        "system",
        "budget",
        "words",
        "rouge1_p",
        "rouge1_r",
        "rouge1_f",
    ]
    assert (summaries[-1]["sentences"], scores[-1]["id"], scores[-1]["rouge1_f"]) == (
        [],
        "'=empty",
        "0.0",
    )
    for number, (summary, row) in enumerate(zip(summaries, scores, strict=True)):
        text = "\n".join(summary["sentences"])
        assert int(row["words"]) == len(text.split())
        for metric, expected in score_pair(text, rows[number // 2]["summary"]).items():
            assert tuple(float(row[f"{metric}_{part}"]) for part in "prf") == expected
    for system, exported in zip(actual["systems"], read_csv("out/report.csv"), strict=True):
        result = system["scores"]["rougeLsum"]
        mean = np.mean(
            [float(row["rougeLsum_f"]) for row in scores if row["system"] == system["name"]]
        )
        assert result["low"] < result["f"] == pytest.approx(mean) == float(exported["rougeLsum_f"])
        assert (system["budget"], system["oracle"]) == ("3 sentences", system["name"] == "oracle")
        assert system["seconds"] > 0


def test_results_are_the_same_at_any_jobs_and_hash_seed():
    for jobs in "12":
        run_cli(
            f"run --data sample {EVERY_METHOD} --jobs {jobs} --out {jobs}",
            env=os.environ | {"PYTHONHASHSEED": jobs},
        )
    for name in ("summaries.jsonl", "scores.csv", "random.jsonl"):
        assert Path("1", name).read_bytes() == Path("2", name).read_bytes()
    one, two = load_run("1").report, load_run("2").report
    assert [system.name for system in one.systems] == METHODS
    assert [system.scores for system in one.systems] == [system.scores for system in two.systems]


def test_only_the_oracle_sees_the_reference():
    changed = [row | {"summary": row["document"][-300:]} for row in build_sample_rows(4)]
    runs = [
        run(METHODS, data=write_rows("d.jsonl", rows), max_words=60)
        for rows in (build_sample_rows(4), changed)
    ]
    pairs = zip(*(read_rows(result.folder / "summaries.jsonl") for result in runs), strict=True)
    assert {before["system"] for before, after in pairs if before != after} == {"oracle"}


def test_random_method_is_seeded_per_example():
    def get_selections(rows, seed):
        result = run("random", data=write_rows("d.jsonl", rows), max_sentences=3, seed=seed)
        return {case.id: case.outputs[0].sentences for case in result.cases()}

    assert (
        get_selections(build_sample_rows(), 1)
        == get_selections(build_sample_rows()[::-1], 1)
        != get_selections(build_sample_rows(), 2)
    )


def test_sweep_equals_single_runs():
    swept = run(["qr", "lead"], data="sample", max_words=[30, 90], baseline="lead").report.systems
    for index, words in enumerate([30, 90]):
        alone = run(["qr", "lead"], data="sample", max_words=words, baseline="lead").report.systems[
            0
        ]
        assert swept[index].budget == alone.budget
        assert vars(swept[index].scores["rouge2"]) == pytest.approx(vars(alone.scores["rouge2"]))
        assert swept[index].versus_baseline["rouge1"].p == alone.versus_baseline["rouge1"].p


def test_margin_is_over_random_text_of_the_same_length():
    result = run(["lead", "leverage"], data="sample", limit=4, max_sentences=3)
    drawn = [[row["text"], *row["more"]] for row in read_rows(result.folder / "random.jsonl")]
    for number, system in enumerate(result.report.systems):
        margins = []
        for case, row, draws in zip(result.cases(), build_sample_rows(4), drawn, strict=True):
            words = case.outputs[number].text.split()
            for draw in draws:
                assert all(sentence in row["document"] for sentence in draw.split("\n"))
                truncated = draw.split()[: len(words)]
                assert len(truncated) == len(words)
                ours, random = (
                    score_pair(" ".join(w), case.references) for w in (words, truncated)
                )
                margins.append(ours["rouge1"].f - random["rouge1"].f)
        assert system.scores["rouge1"].margin == pytest.approx(np.mean(margins))


def test_margin_is_stable_across_seeds_on_small_data(shared):
    data = shared / "data/other/cnn-dailymail.jsonl"
    runs = [run("lead", data=data, limit=100, seed=seed) for seed in range(5)]
    assert 100 * np.ptp([result.report.systems[0].scores["rouge1"].margin for result in runs]) < 0.6


def test_random_has_no_margin_over_random(shared):
    result = run("random", data=shared / "data/multi-news/validation.jsonl", max_sentences=6)
    assert abs(result.report.systems[0].scores["rouge1"].margin) < 0.01


def test_position_and_repeated_bigram_measures():
    row = {"document": "Big cat big cat ran. Two. Three. Four. Five. ||||| Owl.", "summary": "Cat."}
    system = run("lead", data=write_rows("d.jsonl", [row]), max_sentences=2).report.systems[0]
    assert (system.articles, system.positions, system.repeated_bigrams) == (
        1,
        [0.5, 0.5, 0, 0, 0],
        0.2,
    )


def test_default_budget_is_mean_reference_length_before_limit():
    rows = [{"document": "A.", "summary": "word " * count} for count in (10, 80)]
    actual = run("lead", data=write_rows("d.jsonl", rows), limit=1).report
    assert (actual.examples, actual.systems[0].budget) == (1, "50 words")


def test_signature_covers_every_setting_that_changes_a_score():
    preparations = [
        Preparation(splitter="sentencex"),
        Preparation(article_order="longest-first"),
        Preparation(longest_article=True),
        Preparation(truncate_source=50),
        Preparation(skip_longer_than=500),
    ]
    changes = [{}, {"limit": 3}, {"max_words": 20}, {"seed": 1}, {"language": "de"}]
    changes += [{"keep_repeats": True}, *({"preparation": p} for p in preparations)]
    # One value beside the default for every field, so that a new setting cannot be forgotten.
    scorings = {
        "rouge": Scoring("perl"),
        "stem": Scoring(stem=False),
        "wordnet": Scoring("perl", wordnet=False),
        "keep_markers": Scoring(keep_markers=True),
        "breaks": Scoring(breaks="given"),
        "multi_ref": Scoring(multi_ref="pooled"),
        "word_limit": Scoring(word_limit=20),
    }
    assert list(scorings) == list(vars(Scoring()))
    assert len(preparations) == len(vars(Preparation()))
    changes += [{"scoring": s} for s in (*scorings.values(), Scoring("google"), Scoring("pltrdy"))]
    changes += [{"metric": "chrf"}, {"max_sentences": 2}, {"max_ratio": 0.5}]
    changes += [{"match_length": "qr"}, {"data": write_rows("d.jsonl", build_sample_rows(2))}]
    defaults = {"algo": ["lead", "qr"], "data": "sample", "limit": 2}
    assert len({run(**defaults | change).report.signature for change in changes}) == len(changes)


def test_exception_in_user_method_fails_only_its_row():
    write_file("my methods.py", PLUGIN)
    write_rows("d.jsonl", build_sample_rows(6))
    result = run_cli(
        "run --data d.jsonl --algo 'my methods.py:longest:power=2' --algo lead --max-sentences 1", 1
    )
    assert "example e3: KeyError: 'no luck'" in result.stderr
    assert "chatter" not in result.stdout
    saved = load_run()
    assert [system.failed for system in saved.report.systems] == [1, 0]
    assert (saved.measures()["standard/rouge1_f"][:, 0] == 0).tolist() == [n == 3 for n in range(6)]
    for case, row in zip(saved.cases(), build_sample_rows(6), strict=True):
        assert row["document"].startswith(case.outputs[1].sentences[0])


def test_entry_point_method_is_listed_and_runs():
    write_file(
        "site/mine.py", 'def last(cluster):\n    """The end."""\n    return range(len(cluster))\n'
    )
    write_file("site/mine-1.dist-info/METADATA", "Name: mine\nVersion: 1\n")
    write_file(
        "site/mine-1.dist-info/entry_points.txt", "[sumbench.summarizers]\nlast = mine:last\n"
    )
    options = {"env": build_python_path_environment("site")}
    assert "The end." in run_cli("list", **options).stdout
    run_cli("run --data sample --algo last --max-sentences 1", **options)
    assert load_run().report.systems[0].positions == [0, 0, 0, 0, 1]


def test_function_argument_runs_and_invalid_return_value_fails():
    def first(cluster):
        return -np.arange(len(cluster))

    def broken(cluster):
        return [1.0]

    first_row, lead_row, broken_row = run([first, "lead", broken], data="sample").report.systems
    assert first_row.scores == lead_row.scores
    assert broken_row.failed == 20


def test_model_scored_on_its_own_training_data_is_marked():
    write_rows("train.jsonl", build_sample_rows(15))
    run_cli("fit --data train.jsonl --out m.npz")
    assert "exists" in run_cli("fit --data train.jsonl --out m.npz", 2).stderr
    assert (
        "[fitted on 15 of these]" in run_cli("run --data sample --algo learned:model=m.npz").stdout
    )
    assert "[fitted on 15 of these]" in run_cli("score").stdout
    assert "fitted" not in run_cli("run --data sample --algo learned").stdout


def test_default_methods_exclude_the_oracle_without_references():
    arguments = {"data": [{"document": build_sample_rows(1)[0]["document"]}], "max_words": 30}
    names = [system.name for system in run(**arguments, jobs=1).report.systems]
    assert names == [name for name in DEFAULT if name != "oracle"]
    with pytest.raises(SumbenchError, match="oracle needs references"):
        run(["all", "oracle"], **arguments)
