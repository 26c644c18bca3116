import shutil
from pathlib import Path

import pytest

from sumbench import Reading, Scoring, SumbenchError, load_run, run, score, score_pairs
from tests.helpers.support import (
    build_sample_rows,
    read_csv,
    read_rows,
    run_cli,
    write_file,
    write_rows,
)

REFERENCES = ["The cats sat. Dogs ran.", "Rain fell on the town.", "Owls nest early."]
SUMMARIES = ["A cat sat.<n>Dogs ran.", "", "Owls nest."]


def get_means(result, metric="rougeLsum"):
    return {system.name: system.scores[metric].f for system in result.report.systems}


@pytest.fixture
def input_files():
    write_file("refs.txt", "\n".join(REFERENCES) + "\n")
    write_file("a.txt", "\n".join(SUMMARIES))
    write_rows("refs.jsonl", [{"id": n, "reference": text} for n, text in enumerate(REFERENCES)])
    write_rows("b.jsonl", [{"id": str(n), "summary": SUMMARIES[n]} for n in (2, 0, 1)])


def test_rows_pair_by_id_or_position_and_equal_the_api(input_files):
    run_cli("score a.txt b.jsonl --ref refs.jsonl --baseline a --out out")
    rows, expected = read_csv("out/scores.csv"), score_pairs(SUMMARIES, REFERENCES)
    for system in (rows[::2], rows[1::2]):
        assert [float(row["rougeLsum_f"]) for row in system] == [e["rougeLsum"].f for e in expected]
        assert [row["words"] for row in system] == ["5", "0", "2"]
    assert load_run("out").report.systems[1].versus_baseline["rouge1"].p_holm == 1
    by_position = score("b.jsonl", ref="refs.jsonl", reading=Reading(id_field="none"))
    assert get_means(by_position) == {"b": 0}


@pytest.mark.parametrize(
    ("ids", "message"),
    [
        ([0, 1], "lacks the ids '2'"),
        ([0, 1, 2, 9], "extra ids '9'"),
        ([0, 1, 1], "repeated ids, first '1'"),
    ],
)
def test_mismatched_ids_are_rejected(input_files, ids, message):
    write_rows("c.jsonl", [{"id": n, "summary": "A."} for n in ids])
    with pytest.raises(SumbenchError, match=message):
        score("c.jsonl", ref="refs.jsonl")
    assert not Path("runs").exists()


def test_unequal_row_counts_and_missing_references_are_rejected(input_files):
    with pytest.raises(SumbenchError, match=r"refs.txt has 3 rows but c.txt has 2"):
        score(write_file("c.txt", "a\nb\n"), ref="refs.txt")
    with pytest.raises(SumbenchError, match="pass --ref"):
        score("a.txt")


def test_empty_summary_keeps_its_index_in_a_single_column_file(input_files):
    write_file("a.csv", f'prediction\n{SUMMARIES[0]}\n""\n{SUMMARIES[2]}\n\n')
    assert get_means(score("a.csv", ref="refs.txt")) == get_means(score("a.txt", ref="refs.txt"))


def test_json_under_another_name_is_not_scored_as_text(input_files):
    expected = get_means(score("b.jsonl", ref="refs.jsonl"))
    assert get_means(score(Path("b.jsonl").rename("b.txt"), ref="refs.jsonl")) == expected


def test_systems_are_named_after_their_files(input_files):
    paths = [
        write_file(name, "a\nb\nc\n") for name in ("x/out.txt", "y/out.txt", "y/b.txt", "y/b.md")
    ]
    assert list(get_means(score([*paths, "a.txt"], ref="refs.txt"))) == [
        "x/out",
        "y/out",
        "b.txt",
        "b.md",
        "a",
    ]


@pytest.mark.parametrize("protocol", ["standard", "perl"])
def test_several_references_as_files_or_a_list(input_files, protocol):
    others = ["A cat sat.", "Snow.", ""]
    lists = [list(filter(None, pair)) for pair in zip(REFERENCES, others, strict=True)]
    write_file("more.txt", "\n".join(others) + "\n")
    write_rows("lists.jsonl", [{"summary": texts} for texts in lists])
    expected = sum(s["rougeLsum"].f for s in score_pairs(SUMMARIES, lists, Scoring(protocol))) / 3
    for ref in (["refs.txt", "more.txt"], "lists.jsonl"):
        assert get_means(score("a.txt", ref=ref, scoring=Scoring(protocol))) == {
            "a": pytest.approx(expected)
        }


def test_all_protocols_side_by_side(input_files):
    assert run_cli("score a.txt --ref refs.txt --rouge all --out all").stdout.count("|rouge:") == 4
    for table in load_run("all").report.tables:
        alone = score("a.txt", ref="refs.txt", scoring=Scoring(table.protocol)).report
        assert (table.signature, table.systems[0].scores) == (
            alone.signature,
            alone.systems[0].scores,
        )
    assert "perl_rougeSU4_f" in read_csv("all/scores.csv")[0]


def test_dropped_text_is_reported_on_stderr():
    write_file("ru.txt", "Мост откроют в 2027\n")
    assert "dropped 75.0%" in run_cli("score ru.txt --ref ru.txt --rouge perl").stderr


def test_rescoring_inherits_settings_unless_overridden():
    first = run(
        ["lead", "qr"], data="sample", scoring=Scoring("perl", stem=False), baseline="lead", seed=3
    )
    again = score()
    assert again.folder != first.folder
    assert again.report.signature == first.report.signature
    for name in ("summaries.jsonl", "scores.csv"):
        assert (again.folder / name).read_bytes() == (first.folder / name).read_bytes()
    assert again.report.systems[1].versus_baseline == first.report.systems[1].versus_baseline

    shutil.move(first.folder, "elsewhere")
    changed = score("elsewhere", scoring={"rouge": "google"}).report
    direct = run(
        ["lead", "qr"], data="sample", scoring=Scoring("google", stem=False), seed=3
    ).report
    assert (changed.signature, changed.systems[1].scores) == (
        direct.signature,
        direct.systems[1].scores,
    )


def test_runs_and_files_mix_in_one_table():
    write_rows("d.jsonl", build_sample_rows())
    for name in ("one", "two"):
        run("lead", data="d.jsonl", out=name)
    rows = read_rows("one/summaries.jsonl")
    write_file("lead.txt", "".join("<q>".join(row["sentences"]) + "\n" for row in rows))
    write_rows(
        "shuffled.jsonl", [{"id": r["id"], "prediction": r["sentences"]} for r in rows[::-1]]
    )
    actual = get_means(score(["shuffled.jsonl", "one", "two", "lead.txt"]))
    assert list(actual) == ["shuffled", "one/lead", "two/lead", "lead"]
    assert len(set(actual.values())) == 1
    with pytest.raises(SumbenchError, match="differ in data"):
        score(["one", run("lead", data="d.jsonl", limit=5).folder])


def test_lone_surrogates_and_line_separators_round_trip():
    write_rows("odd.jsonl", [{"summary": "Cut \ud83d off\u2028here\x85."}])
    result = score(score("odd.jsonl", ref="odd.jsonl").folder)
    assert next(result.cases()).outputs[0].sentences == ["Cut \ufffd off\u2028here\x85."]
    assert get_means(result) == {"odd": 1}
