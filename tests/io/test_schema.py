"""The role of each field, or of each file in an example's directory."""

import json

import pytest

from sumbench import SumbenchError
from sumbench.datasets.example import Example
from tests.helpers.files import DOCUMENTS, GOLD, OUTPUTS, PAIRS, pairs, read, rows_of, table, texts
from tests.helpers.support import write_file, write_rows

DATA = [([document], [gold]) for document, gold in zip(DOCUMENTS, GOLD, strict=True)]
PUBLISHERS = ["Reuters", "The New York Times", "BBC News", "AP"]
CITED = [["Smith J. Mills. 1990. Oxford.", "Lee K. Snow. 2001. Leeds."]] * 4


@pytest.mark.parametrize(
    "name",
    [
        *("predictions", "pred", "predict", "Generated Summary", "generated_text", "modelOutput"),
        *("response", "completion", "hypothesis", "system_summary", "decoded", "output"),
    ],
)
def test_an_output_is_preferred_to_the_gold_column(name):
    rows = rows_of(text=DOCUMENTS, summary=GOLD, **{name: OUTPUTS})
    assert pairs(rows, rows) == PAIRS


@pytest.mark.parametrize(
    "columns",
    [
        {"document": DOCUMENTS, "summary": OUTPUTS},
        {"text": [2 * text for text in DOCUMENTS], "summary": OUTPUTS, "title": GOLD},
        {"text": OUTPUTS, "reference": GOLD},
        {"summary": OUTPUTS, "gold_summary": GOLD, "prompt": ["Sum it up for me."] * 4},
        {"summary": OUTPUTS, "model": ["Our large model, tuned twice"] * 4},
        {"name": "abcd", "my model": OUTPUTS},
        {"response": [{"role": "assistant", "content": text} for text in OUTPUTS]},
        {"choices": [[{"text": text, "finish_reason": "stop"}] for text in OUTPUTS]},
    ],
)
def test_a_weak_alias_applies_without_a_second_candidate(columns):
    assert pairs(rows_of(**columns), GOLD) == PAIRS


@pytest.mark.parametrize(
    ("columns", "flag"),
    [
        ({"summary": GOLD, "bart": OUTPUTS}, "bart"),
        ({"summary": GOLD, "text": OUTPUTS}, "text"),
        ({"summary": GOLD, "content": OUTPUTS}, "content"),
        ({"text": DOCUMENTS, "mine": OUTPUTS}, "mine"),
        ({"summary": OUTPUTS, "candidate": ["gpt-4"] * 4}, "summary"),
        ({"instruction": DOCUMENTS, "output": GOLD, "tuned": OUTPUTS}, "tuned"),
        ({"prediction": OUTPUTS, "output": GOLD}, "prediction"),
        ({"output": [[text, text] for text in DOCUMENTS]}, "output.0"),
        ({"choices": [[{"text": text}, {"text": "No."}] for text in OUTPUTS]}, "choices.0.text"),
    ],
)
def test_ambiguous_summary_fields_require_the_flag(columns, flag):
    with pytest.raises(SumbenchError, match="--summary-field"):
        pairs(rows_of(**columns), GOLD)
    result = pairs(rows_of(**columns), GOLD, summary_field=flag)
    assert [text for _, text in result] == (DOCUMENTS if flag == "output.0" else OUTPUTS)


def test_a_blank_output_column_is_not_replaced_by_the_gold_one():
    rows = rows_of(summary=GOLD, prediction=[None] * 4)
    assert pairs(rows, rows) == [([gold], "") for gold in GOLD]


def test_data_without_outputs_is_not_scored_as_a_system():
    for name in ("text", "sentences", "document"):
        with pytest.raises(SumbenchError, match="--summary-field"):
            pairs(rows_of(**{name: DOCUMENTS}, highlights=GOLD), GOLD)


def test_short_outputs_and_titles_are_candidates():
    short = ["Ferry resumes service", "Frost ruins cherries", "Library approved", "Climbers saved"]
    with pytest.raises(SumbenchError, match="'summary', 'mine' could each be"):
        pairs(rows_of(summary=GOLD, mine=short), GOLD)
    with pytest.raises(SumbenchError, match="'text', 'title' could each be"):
        pairs(OUTPUTS, rows_of(text=DOCUMENTS, title=short))


@pytest.mark.parametrize(
    "columns",
    [
        {"abstract": GOLD, "references": CITED},
        {"summary": GOLD, "references": CITED},
        {"headline": GOLD, "text": DOCUMENTS},
        {"gist": GOLD, "text": DOCUMENTS},
        {"label": GOLD, "summary": OUTPUTS},
    ],
)
def test_ambiguous_reference_fields_require_the_flag(columns):
    with pytest.raises(SumbenchError, match="could each be the reference: set --reference-field"):
        pairs(OUTPUTS, rows_of(**columns))
    assert pairs(OUTPUTS, rows_of(**columns), reference_field=next(iter(columns))) == PAIRS


@pytest.mark.parametrize(
    "columns",
    [
        {"source": PUBLISHERS, "content": DOCUMENTS, "summary": GOLD},
        {"source": PUBLISHERS, "text": DOCUMENTS, "summary": GOLD, "label": [0, 1, 0, 1]},
        {"source": DOCUMENTS, "target": GOLD, "notes": ["We like this one."] * 4},
        {"dialogue": DOCUMENTS, "summary": GOLD, "target": ["0", "1", "0", "1"]},
        {"source": rows_of(name=PUBLISHERS), "content": DOCUMENTS, "summary": GOLD},
        {"input_text": DOCUMENTS, "target_text": GOLD},
        {"article": "abcd", "Text": DOCUMENTS, "ground_truth": GOLD},
        {"row": rows_of(article=DOCUMENTS, highlights=GOLD)},
    ],
)
def test_source_aliases(columns):
    assert texts(rows_of(**columns)) == DATA


@pytest.mark.parametrize(
    "columns", [{"source": PUBLISHERS, "piece": DOCUMENTS}, {"text": GOLD, "body": DOCUMENTS}]
)
def test_ambiguous_source_fields_are_rejected(columns):
    with pytest.raises(SumbenchError, match="could each be the source: set --source-field"):
        read(rows_of(**columns), GOLD)


def test_prose_of_no_known_role_may_be_the_reference():
    rows = rows_of(input=DOCUMENTS, output=GOLD)
    with pytest.raises(SumbenchError, match="'output' could be the reference"):
        read(rows)
    assert texts(rows, reference_field="output") == DATA
    assert texts(rows, reference_field="none") == [([text], []) for text in DOCUMENTS]


def test_a_title_that_is_the_reference_reaches_no_summarizer():
    rows = [{"text": "Body.", "title": "Head", "abstract": "Gist."}]
    assert read(rows)[0].title == "Head"
    assert read(rows, reference_field="title")[0].title == ""
    assert read(rows, rows, reference_field="title")[0].title == ""


def test_dotted_paths_and_patterns():
    turns = [[{"content": "Sum it up."}, {"content": text}] for text in OUTPUTS]
    rows = rows_of(messages=turns, ref1=GOLD, ref2=OUTPUTS)
    result = pairs(rows, rows, summary_field="messages.-1.content", reference_field="ref*")
    assert result == [([*gold, text], text) for gold, text in PAIRS]
    assert pairs(rows, GOLD, summary_field="messages[1].content") == PAIRS
    with pytest.raises(SumbenchError, match=r"'messages.5.content' is not among.*messages.\*"):
        pairs(rows, GOLD, summary_field="messages.5.content")
    cluster = {"articles": [{"title": "A head of five words", "text": d} for d in DOCUMENTS]}
    assert texts([cluster]) == [(DOCUMENTS, [])]


def test_an_openai_batch_needs_no_flags_and_a_failed_request_is_empty():
    def reply(n):
        body = {"id": f"c{n}", "choices": [{"index": 0, "message": {"content": OUTPUTS[n]}}]}
        response = {"status_code": 200, "body": body} if n else None
        return {"id": f"batch_req_{9 - n}", "custom_id": f"d{n}", "response": response}

    batch = write_rows("batch.jsonl", map(reply, [2, 0, 3, 1]))
    gold = rows_of(id=["d0", "d1", "d2", "d3"], summary=GOLD)
    assert pairs(batch, gold) == [([GOLD[0]], ""), *PAIRS[1:]]


def test_the_samples_of_lm_evaluation_harness():
    rows = rows_of(
        [2, 0, 3, 1],
        doc_id=range(4),
        doc=rows_of(article=DOCUMENTS, highlights=GOLD, id="wxyz"),
        target=GOLD,
        resps=[[[text]] for text in OUTPUTS],
        filtered_resps=[[text] for text in OUTPUTS],
    )
    gold = rows_of(id="wxyz", summary=GOLD)
    assert pairs(rows, gold) == pairs(rows, gold, summary_field="resps") == PAIRS
    assert sorted(pairs(rows, rows)) == sorted(PAIRS)


def test_sources_and_references_may_not_be_the_same():
    write_file("a.txt", "One text.\n")
    write_file("d.csv", table(rows_of(text=DOCUMENTS, summary=GOLD)))
    write_file("docs/1.txt", "One text.")
    assert texts("d.csv", "d.csv") == DATA
    for name, flags in [("a.txt", {}), ("docs", {}), ("d.csv", {"reference_field": "1"})]:
        with pytest.raises(SumbenchError, match="are the same files"):
            read(name, f"./{name}", **flags)


def write_numbered_files(pattern, contents):
    for number, content in enumerate(contents, 1):
        write_file(pattern.format(number), content)


def test_directories():
    for name, text in {
        "docs/10.txt": "Ten.", "docs/2.5.txt": "Two.", "docs/.DS_Store": "\0",
        "docs/pair/a.txt": "A.", "docs/pair/b.txt": "B.", "refs/pair/1.gold": "P.",
        "refs/10.A.txt": "X.", "refs/10.B.txt": "Y.", "refs/2.5.txt": "Z.",
    }.items():  # fmt: skip
        write_file(name, text)
    assert read("docs", "refs") == [
        Example("2.5", ["Two."], ["Z."]),
        Example("10", ["Ten."], ["X.", "Y."]),
        Example("pair", ["A.", "B."], ["P."]),
    ]
    write_file("refs/11.txt", "Stray.")
    with pytest.raises(SumbenchError, match="extra ids '11'"):
        read("docs", "refs")


def test_the_files_of_an_example_are_its_fields():
    write_numbered_files("papers/p{}/text.txt", DOCUMENTS)
    write_numbered_files("papers/p{}/abstract.txt", GOLD)
    write_numbered_files("papers/p{}/figure.png", [b"\x89PNG\0"] * 4)
    flags = {"source_field": "text.txt", "reference_field": "abstract"}
    assert texts("papers") == texts("papers", "papers", **flags) == DATA
    assert pairs(OUTPUTS, "papers") == PAIRS
    with pytest.raises(SumbenchError, match="are the same files"):
        read("papers", "papers")
    with pytest.raises(SumbenchError, match=r"'body' is not among the fields 'abstract\.txt'"):
        read("papers", source_field="body")
    with pytest.raises(SumbenchError, match=r"figure\.png is an image"):
        read("papers", source_field="figure.png")


def test_a_reference_among_numbered_articles_is_no_article():
    for name, content in {"doc1": DOCUMENTS[0], "doc2": DOCUMENTS[1], "summary": GOLD[0]}.items():
        write_file(f"data/c/{name}.txt", content)
    with pytest.raises(SumbenchError, match="--source-field"):
        read("data")
    assert texts("data", source_field="doc*") == [(DOCUMENTS[:2], GOLD[:1])]


def test_one_flat_directory_with_both_roles():
    write_numbered_files("flat/{}.src", DOCUMENTS)
    write_numbered_files("flat/{}.tgt", GOLD)
    assert texts("flat") == DATA
    write_numbered_files("rouge/cand.{}.txt", OUTPUTS)
    write_numbered_files("rouge/ref.{}.txt", GOLD)
    assert pairs("rouge", "rouge", id_pattern=r"\d+") == PAIRS


def test_a_json_file_for_each_example():
    write_numbered_files(
        "pred/{}.json", (json.dumps({"model": "m", "prediction": t}, indent=1) for t in OUTPUTS)
    )
    write_numbered_files("listed/{}.txt", (json.dumps([text]) for text in OUTPUTS))
    write_numbered_files("gold/{}.txt", GOLD)
    assert pairs("pred", "gold") == pairs("listed", "gold") == PAIRS
    write_file("gold/5.txt", table(rows_of(id="abcd", summary=GOLD)))
    with pytest.raises(SumbenchError, match=r"5\.txt is CSV, not one example's text"):
        pairs("pred", "gold")


@pytest.mark.parametrize("pattern", [r"(\d+)", r"sys\.(\d+)\.txt|Task#ID#_"])
def test_ids_from_file_names(pattern):
    write_numbered_files("system/sys.00{}.txt", OUTPUTS)
    write_numbered_files("model/Task{}_reference1.txt", GOLD)
    assert pairs("system", "model", id_field="none") == PAIRS
    with pytest.raises(SumbenchError, match=r"--id-pattern '\(\\d\+\)'"):
        pairs("system", "model")
    write_numbered_files("model/Task{}_reference2.txt", DOCUMENTS)
    result = pairs("system", "model", id_pattern=pattern)
    assert result == [([*gold, d], text) for (gold, text), d in zip(PAIRS, DOCUMENTS, strict=True)]
    write_file("model/notes.txt", "Stray.")
    with pytest.raises(SumbenchError, match=r"notes\.txt: --id-pattern finds no id"):
        pairs("system", "model", id_pattern=pattern)


def test_the_pages_that_pyrouge_writes():
    page = '<html>\n<body bgcolor="white">\n<a name="1">[1]</a> <a href="#1" id=1>{}</a>\n</body>'
    write_numbered_files("system/{}.txt", map(page.format, OUTPUTS))
    assert pairs("system", GOLD) == PAIRS
