"""Joins of outputs, references and data."""

import gzip
import random

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sumbench import SumbenchError
from sumbench.datasets import SavedIds, join_outputs
from tests.helpers.files import (
    DOCUMENTS,
    GOLD,
    OUTPUTS,
    PAIRS,
    SHUFFLED,
    join,
    lines,
    load,
    pairs,
    read,
    rows_of,
    texts,
)
from tests.helpers.support import write_file

NAMES = ["ferry", "frost", "library", "ridge"]
UNRELATED = ["Aa.", "Bb.", "Cc.", "Dd."]  # texts that say nothing of how they pair


@pytest.mark.parametrize(
    ("own", "other"),
    [
        ({"doc_id": range(4)}, {"doc_id": range(4)}),
        ({"custom_id": NAMES}, {"id": NAMES}),
        ({"slug": NAMES}, {"story_name": NAMES}),
        ({"k": [7, 3, 9, 5]}, {"k": [7, 3, 9, 5]}),
        ({"idx": [1.0, 2.0, 3.0, 4.0]}, {"id": ["001", "002", "003", "004"]}),
        ({"id": "wxyz", "custom_id": NAMES}, {"id": NAMES}),
        ({"item": [701, 702, 705, 709]}, {"story": [701, 702, 705, 709]}),
        ({"document": DOCUMENTS}, {"article": DOCUMENTS}),
        ({"reference": GOLD}, {}),
    ],
)
def test_rows_join_on_a_shared_key_of_any_name(own, other):
    outputs = rows_of(SHUFFLED, **own, prediction=UNRELATED)
    expected = [([gold], text) for gold, text in zip(GOLD, UNRELATED, strict=True)]
    assert pairs(outputs, rows_of(**other, summary=GOLD)) == expected
    data = rows_of(**{"article": DOCUMENTS} | other, summary=GOLD)
    assert pairs(outputs, data=load(data)) == expected


def test_a_key_has_priority_over_a_reset_counter():
    outputs = pd.DataFrame(rows_of(SHUFFLED, url=NAMES, prediction=OUTPUTS))
    gold = pd.DataFrame(rows_of(url=NAMES, summary=GOLD))
    assert pairs(outputs, gold) == PAIRS
    assert pairs(outputs.assign(id=range(4)), gold.assign(id=range(4))) == PAIRS
    assert pairs(outputs.sort_values("url"), gold) == PAIRS


@pytest.mark.parametrize("save", ["to_csv", "to_json", "to_parquet"])
@pytest.mark.parametrize("order", [SHUFFLED, [3, 2, 1, 0]])
def test_rows_join_on_a_saved_index(save, order):
    outputs = pd.DataFrame({"prediction": OUTPUTS})
    getattr(outputs[::-1] if order[0] == 3 else outputs.iloc[order], save)("outputs")
    getattr(pd.DataFrame({"summary": GOLD}), save)("gold")
    assert pairs("outputs", "gold") == pairs("outputs", GOLD, id_field="index") == PAIRS
    with pytest.raises(SumbenchError, match="another order by the saved index"):
        pairs("outputs", GOLD)


def test_a_shuffled_index_against_a_default_index_is_rejected():
    gold = pd.DataFrame({"summary": GOLD}).iloc[SHUFFLED]
    outputs = pd.DataFrame({"prediction": [OUTPUTS[row] for row in SHUFFLED]})
    with pytest.raises(SumbenchError, match="--id-field none"):
        pairs(outputs, gold)
    assert sorted(pairs(outputs, gold, id_field="none")) == sorted(PAIRS)


@pytest.mark.parametrize("ids", [range(4), range(1, 5), ["d-8", "d-9", "d-10", "d-11"]])
def test_numbered_ids_against_rows_without_ids(ids):
    assert pairs(rows_of(SHUFFLED, id=ids, output=OUTPUTS), GOLD, id_field="id") == PAIRS
    gold = rows_of(SHUFFLED, id=ids, summary=GOLD)
    in_its_order = [PAIRS[row] for row in SHUFFLED]
    assert pairs(OUTPUTS, gold, id_field="id") == in_its_order
    assert pairs([text for _, text in in_its_order], gold, id_field="none") == in_its_order
    with pytest.raises(SumbenchError, match="another order"):
        pairs(OUTPUTS, gold)

    unrelated_rows = rows_of(SHUFFLED, id=ids, output=UNRELATED)
    with pytest.raises(SumbenchError, match=r"another order.*--id-field 'id'.*--id-field none"):
        pairs(unrelated_rows, GOLD)
    assert [text for _, text in pairs(unrelated_rows, GOLD, id_field="id")] == UNRELATED
    assert pairs(unrelated_rows, GOLD, id_field="none")[0][1] == UNRELATED[2]


def test_labels_in_one_input_keep_the_positional_join():
    for ids in (NAMES[::-1], [907, 12, 5531, 40]):
        result = pairs(UNRELATED, rows_of(id=ids, summary=GOLD))
        assert [text for _, text in result] == UNRELATED
    assert pairs(rows_of(doc_id=range(4), output=OUTPUTS), rows_of(id=NAMES, gold=GOLD)) == PAIRS


def test_small_numbers_under_other_names_need_the_flag():
    gold = rows_of(id=range(4), summary=GOLD)
    numbered = rows_of(SHUFFLED, item=range(4), output=OUTPUTS)
    rated = rows_of(rating=SHUFFLED, output=OUTPUTS)
    for outputs in (numbered, rated):
        with pytest.raises(SumbenchError, match="another order"):
            pairs(outputs, gold)
    assert pairs(numbered, gold, id_field="item") == pairs(rated, gold, id_field="none") == PAIRS


def test_shuffled_labels_against_rows_without_ids_fail_the_alignment_check():
    with pytest.raises(SumbenchError, match="order"):
        pairs(rows_of(SHUFFLED, id="abcd", output=OUTPUTS), GOLD)


def test_a_key_among_the_fields_of_a_saved_run_may_be_named():
    data = load(rows_of(SHUFFLED, doc_id=range(4), text=DOCUMENTS, summary=GOLD))
    result = pairs(UNRELATED, data=data, id_field="doc_id")
    assert result == [([GOLD[row]], UNRELATED[row]) for row in SHUFFLED]


def test_real_outputs_pass_in_order_and_are_rejected_when_shifted(shared):
    gold, outputs = (
        gzip.decompress((shared / f"data/outputs/{name}.txt.gz").read_bytes()).decode().split("\n")
        for name in ("references", "transformer")
    )
    for start in range(0, 600, 30):
        own, other = outputs[start : start + 30], gold[start : start + 30]
        assert len(pairs([*own[:-1], ""], other)) == 30
        with pytest.raises(SumbenchError, match="shifted by 1"):
            pairs(["Here they are:", *own], [*other, ""])
        ids = random.Random(start).sample(range(30), 30)
        shuffled, labelled = (
            rows_of(ids, id=range(30), output=own),
            rows_of(range(30), id=ids, output=own),
        )
        assert pairs(shuffled, other, id_field="id") == pairs(own, other)
        assert pairs(labelled, other, id_field="none") == pairs(own, other)
        assert pairs(own, rows_of(range(30), id=ids, gold=other)) == pairs(own, other)
        with pytest.raises(SumbenchError, match="different order"):
            pairs(shuffled, other, id_field="none")


def test_each_input_may_name_its_key_differently():
    outputs = rows_of(SHUFFLED, a=[5, 6, 7, 8], output=UNRELATED)
    gold = rows_of(id="wxyz", b=[5, 6, 7, 8], summary=GOLD)
    assert [text for _, text in pairs(outputs, gold, id_field="a,b")] == UNRELATED
    with pytest.raises(SumbenchError, match="'c' is in none of the files"):
        pairs(outputs, gold, id_field="c")
    data = load(rows_of(id=NAMES, text=DOCUMENTS, summary=GOLD), id_field="custom_id")
    outputs = rows_of(SHUFFLED, custom_id=NAMES, output=OUTPUTS)
    assert pairs(outputs, data=data, id_field="custom_id") == PAIRS


@pytest.mark.parametrize(
    ("own", "other", "message"),
    [
        ({"id": [0, 1, 2, 9]}, {"id": range(4)}, "lacks the ids '3' and has the extra ids '9'"),
        ({"custom_id": [*NAMES[:3], "x"]}, {"id": NAMES}, "lacks the ids 'ridge'"),
        ({"doc_id": [0, 1, 1, 2]}, {"doc_id": range(4)}, "repeated or empty ids '1'"),
        ({"id": [0, 1, 1, 2]}, {"id": range(4)}, "row 3: repeated ids, first '1'"),
        ({"uuid": "wxyz"}, {"id": NAMES}, "lacks the ids"),
        ({"url": [*NAMES[:0:-1], "x"]}, {"url": NAMES}, "'url' in another order"),
        ({"topic": "abab"}, {"topic": "aabb"}, "'topic' in another order"),
        ({"id": NAMES, "guid": "abcd"}, {"id": NAMES, "guid": "badc"}, "in one way by 'id'"),
    ],
)
def test_mismatched_keys_are_rejected_unless_position_is_requested(own, other, message):
    outputs, gold = rows_of(**own, output=OUTPUTS), rows_of(**other, summary=GOLD)
    with pytest.raises(SumbenchError, match=message):
        pairs(outputs, gold)
    assert pairs(outputs, gold, id_field="none") == PAIRS


def test_position_is_not_advised_where_the_counts_differ():
    with pytest.raises(SumbenchError, match="--common-ids") as error:
        pairs(rows_of(range(3), id=NAMES, output=OUTPUTS), rows_of(id=NAMES, summary=GOLD))
    assert "none" not in str(error.value)


def test_outputs_that_order_their_ids_differently_need_references_with_ids():
    outputs = [rows_of(order, id=NAMES, output=UNRELATED) for order in (range(4), SHUFFLED)]
    with pytest.raises(SumbenchError, match="order their ids differently"):
        join_outputs(None, dict(zip("ab", outputs, strict=True)), ref=[GOLD])


def test_blank_last_lines():
    gold, blank_gold = (
        write_file("gold", lines(GOLD)),
        write_file("blank gold", lines([*GOLD, "", " "])),
    )
    padded = write_file("padded", lines([*OUTPUTS, ""]))
    assert pairs(padded, blank_gold) == pairs(padded, gold) == PAIRS
    assert len(read(write_file("src", lines([*DOCUMENTS, ""])), blank_gold)) == 4
    assert pairs(write_file("failed", lines([*OUTPUTS[:3], ""])), gold)[3] == ([GOLD[3]], "")
    absent = write_file("absent", lines([*GOLD[:3], ""]))
    assert pairs(OUTPUTS, absent, id_field="none")[3] == ([], OUTPUTS[3])
    with pytest.raises(SumbenchError, match=r"trailing blank lines.*--id-field none"):
        pairs(OUTPUTS, absent)
    assert pairs(OUTPUTS, gold, absent)[3] == PAIRS[3]


@pytest.mark.parametrize(
    ("outputs", "gold"),
    [
        (["Here is a summary:", *OUTPUTS], [*GOLD, ""]),
        ([*OUTPUTS[:3], "and a second line.", OUTPUTS[3]], [*GOLD, ""]),
        ([*OUTPUTS[1:], ""], GOLD),
    ],
)
def test_a_blank_last_line_hides_no_shift(outputs, gold):
    with pytest.raises(SumbenchError, match="shifted by 1"):
        pairs(write_file("outputs", lines(outputs)), write_file("gold", lines(gold)))


def test_references_join_sources_by_key():
    sources = rows_of(name=NAMES, text=DOCUMENTS)
    result = texts(sources, rows_of(SHUFFLED, doc=NAMES, summary=GOLD), OUTPUTS)
    assert result == [([d], [g, o]) for d, g, o in zip(DOCUMENTS, GOLD, OUTPUTS, strict=True)]


def test_under_a_limit_outputs_cover_the_data_or_the_limit():
    data = load(rows_of(id=NAMES, text=DOCUMENTS, summary=GOLD), limit=2)
    by_id = [rows_of(order, id=NAMES, output=OUTPUTS) for order in (SHUFFLED, [1, 0], [3, 1, 0])]
    for outputs in (OUTPUTS, OUTPUTS[:2], *by_id):
        assert pairs(outputs, data=data) == PAIRS[:2]
    with pytest.raises(SumbenchError, match="data has 4 rows but outputs has 3"):
        pairs(OUTPUTS[:3], data=data)
    with pytest.raises(SumbenchError, match="lacks the ids 'ferry'"):
        pairs(rows_of([1, 2], id=NAMES, output=OUTPUTS), data=data)


def test_common_ids():
    data = load(rows_of(id=NAMES, text=DOCUMENTS, summary=GOLD))
    outputs = [*rows_of([3, 0, 1], key=NAMES, output=OUTPUTS), {"key": "x", "output": "Extra."}]
    run = SavedIds("run", NAMES[1:])
    loaded, joined = join_outputs(data, {"file": outputs, "run": run}, common_ids=True)
    assert loaded.corpus.ids == [example.id for example in loaded.corpus] == ["frost", "ridge"]
    assert joined["file"].texts == [OUTPUTS[1], OUTPUTS[3]]
    assert joined["run"].row_indices == [0, 2]
    assert loaded.corpus.checksum != data.corpus.checksum
    assert "kept 2 of 4" in loaded.report[-1]
    assert join(OUTPUTS, data=data, common_ids=True)[0].corpus.checksum == data.corpus.checksum
    with pytest.raises(SumbenchError, match="needs ids in both"):
        join(OUTPUTS[:3], data=data, common_ids=True)


def test_data_without_ids_is_numbered_from_one():
    data = load(rows_of(text=DOCUMENTS, summary=GOLD))
    some = rows_of([3, 1], id=range(1, 5), output=OUTPUTS)
    assert pairs(some, data=data, common_ids=True) == [PAIRS[1], PAIRS[3]]
    assert pairs(rows_of(id=range(4), output=OUTPUTS), data=data) == PAIRS
    with pytest.raises(SumbenchError):
        pairs(rows_of([0, 2], id=range(4), output=OUTPUTS), data=data, common_ids=True)


def test_reference_files_replace_references_and_provide_fields():
    data = load(rows_of(id=NAMES, text=DOCUMENTS, summary=UNRELATED))
    gold = rows_of(SHUFFLED, id=NAMES, summary=GOLD, year=range(2020, 2024))
    assert pairs(OUTPUTS, gold, data=data) == PAIRS
    alone = join(rows_of(id=NAMES, output=OUTPUTS), gold)[0].corpus
    assert (alone.name, alone.has_sources) == ("references", False)
    assert [example.fields["year"] for example in alone] == [2020 + row for row in SHUFFLED]


@given(
    st.permutations(range(4)),
    st.permutations(range(4)),
    st.sampled_from(["id", "doc_id", "index", "url", "k"]),
    st.sampled_from([range(4), NAMES, [40, 7, 19, 3], ["d1", "d2", "d3", "d4"]]),
    st.booleans(),
)
def test_with_a_shared_key_no_order_gives_a_wrong_pair(own, other, name, ids, with_counter):
    outputs = pd.DataFrame(rows_of(own, **{name: ids}, output=OUTPUTS))
    gold = pd.DataFrame(rows_of(other, **{name: ids}, summary=GOLD))
    if not with_counter:
        outputs, gold = outputs.to_dict("records"), gold.to_dict("records")
    assert sorted(pairs(outputs, gold)) == sorted(PAIRS)
