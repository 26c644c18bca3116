"""Formats by extension, roles from all rows, per-file options, and published layouts."""

import io
import json
import re
import shlex
from pathlib import Path

import openpyxl
import pandas as pd
import pyarrow
import pyarrow.parquet
import pytest

from sumbench import Reading, SumbenchError
from sumbench.datasets import load_corpus, load_rated_summaries, reload_corpus
from sumbench.datasets.example import Example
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
    table,
    texts,
)
from tests.helpers.support import write_file, write_rows

DATA = [([document], [gold]) for document, gold in zip(DOCUMENTS, GOLD, strict=True)]
IDS = ["ferry", "frost", "library", "ridge"]


def follow_advice(function, flag, *arguments):
    """Expect an error, then call `function` again with the first value of `flag` that it names."""
    with pytest.raises(SumbenchError, match=flag) as error:
        function(*arguments)
    advice = re.search(rf"{flag} ('[^']*'|\S+)", str(error.value))[1].rstrip(".,")
    return function(*arguments, **{flag[2:].replace("-", "_"): shlex.split(advice)[0]})


@pytest.mark.parametrize("name", ["t.tsv", "t.txt"])
def test_ids_like_those_of_fairseq_do_not_make_a_log(name):
    rows = rows_of(id=["D-1", "D-2", "H-3", "S-4"], prediction=OUTPUTS, reference=GOLD)
    path = write_file(name, table(rows, delimiter="\t"))
    assert pairs(path, path) == PAIRS


@pytest.mark.parametrize("word", ["Error", "Summary", "None", "prediction"])
def test_one_word_on_the_first_line_is_an_output(word):
    assert pairs(write_file("o.txt", lines([word, *OUTPUTS[1:]])), GOLD)[0] == ([GOLD[0]], word)


def test_a_header_above_lines_needs_the_format():
    outputs = write_file("my outputs.txt", lines(["prediction", *OUTPUTS]))
    assert follow_advice(pairs, "--input-format", outputs, GOLD) == PAIRS
    gold = write_file("gold.txt", lines(["summary", *GOLD]))
    assert follow_advice(pairs, "--input-format", OUTPUTS, gold) == PAIRS
    assert len(pairs(outputs, gold, input_format="text")) == 5


ROWS = rows_of(document=DOCUMENTS, summary=GOLD)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("array.jsonl", json.dumps(ROWS)),
        ("indented.jsonl", json.dumps(ROWS, indent=2)),
        ("objects.jsonl", lines(json.dumps(row, indent=2) for row in ROWS)),
        ("lines.csv", lines(map(json.dumps, ROWS))),
        ("parquet.json", pd.DataFrame(ROWS).to_parquet()),
    ],
    ids=range(5),
)
def test_content_that_contradicts_the_extension_needs_the_format(name, content):
    assert follow_advice(texts, "--input-format", write_file(name, content)) == DATA


def test_one_line_of_json_lines_is_one_example():
    path = write_rows("one.jsonl", [{"articles": DOCUMENTS, "references": GOLD}])
    assert texts(path) == [(DOCUMENTS, GOLD)]
    assert texts(path, input_format="json") == DATA


def test_a_header_of_prompts_is_no_example():
    header = [
        "blurb",
        "wanted",
        "[m] Shorten this for a reader: {{blurb}}",
        "[m] Sum up {{blurb}}.",
    ]
    path = write_file("o.csv", table(rows_of(a=DOCUMENTS, b=GOLD, c=OUTPUTS, d=OUTPUTS), header))
    assert pairs(path, path, summary_field="3", reference_field="2") == PAIRS


def test_a_header_of_phrases_is_no_example():
    header = ["The summary that an editor wrote", "What the first model wrote for it"]
    path = write_file("o.csv", table(rows_of(a=GOLD, b=OUTPUTS), header))
    assert pairs(path, path, summary_field="2", reference_field="1") == PAIRS


@pytest.mark.parametrize("first_row", ["0,Error", "id,[m] Shorten this."])
def test_one_known_name_beside_data_is_ambiguous(first_row):
    path = write_file("o.csv", lines([first_row, *(f"d-{n},{OUTPUTS[n]}" for n in (1, 2, 3))]))
    with pytest.raises(SumbenchError, match="--header"):
        pairs(path, GOLD)


def test_an_ambiguous_first_row_needs_the_header_flag():
    rows = rows_of(a=GOLD, b=OUTPUTS)
    path = write_file("o.csv", table(rows, ["wanted", "Shorten the text in one line."]))
    flags = {"summary_field": "2", "reference_field": "1"}
    with pytest.raises(SumbenchError, match=r"--header o\.csv=1, or --header o\.csv=0"):
        pairs(path, path, **flags)
    assert pairs(path, path, header="o.csv=1", **flags) == PAIRS
    assert len(pairs(path, path, header="0", **flags)) == 5


@pytest.mark.parametrize("first_row", [30, 777, 999])
def test_a_field_in_late_rows_only_is_not_replaced_by_the_reference(first_row):
    rows = [{"summary": f"Reference {n} is here."} for n in range(1000)]
    for row in rows[first_row : first_row + 2]:
        row["prediction"] = "An output is here."
    with pytest.raises(SumbenchError, match="row 1: the field 'prediction' is missing"):
        pairs(rows, rows)


def test_a_second_candidate_in_late_rows_only_is_ambiguous():
    rows = [{"summary": f"Reference {n} is here."} for n in range(1000)]
    rows[501]["bart"] = "The output of a model is here."
    with pytest.raises(SumbenchError, match="'summary', 'bart' could each be"):
        pairs(rows, rows)


def test_the_targets_of_scitldr_are_never_joined_silently():
    sentences = [document.replace(". ", ".\n").split("\n") for document in DOCUMENTS]
    rows = rows_of(
        source=sentences, target=[list(pair) for pair in zip(GOLD, OUTPUTS, strict=True)]
    )
    examples = follow_advice(read, "--reference-list", rows)
    assert [example.references for example in examples] == [row["target"] for row in rows]
    with pytest.raises(SumbenchError, match="--reference-list"):
        pairs(OUTPUTS, rows)


def test_a_key_that_both_inputs_repeat_is_an_error():
    rows = rows_of([0, 1, 2, 3] * 2, doc_id=range(4), target=GOLD, prediction=OUTPUTS)
    with pytest.raises(SumbenchError, match=r"repeated or empty ids '0'.*--id-field none"):
        pairs(rows, rows)
    assert pairs(rows, rows, id_field="none") == PAIRS * 2


def test_ids_from_0_against_ids_from_1():
    outputs, gold = rows_of(id=range(4), prediction=OUTPUTS), rows_of(id=range(1, 5), summary=GOLD)
    with pytest.raises(SumbenchError, match="same start") as error:
        pairs(outputs, gold)
    assert "--common-ids" not in str(error.value)
    words = [f"alpha{n} beta{n} gamma{n} delta{n}." for n in range(9)]
    outputs = rows_of(range(9), id=range(9), prediction=words)
    with pytest.raises(SumbenchError, match="shifted by 1"):
        pairs(outputs, rows_of(range(9), id=range(1, 10), summary=words), common_ids=True)


def test_references_that_are_shuffled_against_their_sources_are_an_error():
    with pytest.raises(SumbenchError, match="shifted or shuffled"):
        read(DOCUMENTS, [OUTPUTS[row] for row in SHUFFLED])


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-16-le", "utf-16-be"])
def test_the_decoding_error_advises_an_encoding_for_one_file(encoding):
    content = "Le café a rouvert à Orléans cet été.\nLes élèves sont rentrés.\n"
    files = write_file("my out.txt", content.encode(encoding)), write_file("refs.txt", content)
    expected = [([line], line) for line in content.splitlines()]
    assert follow_advice(pairs, "--encoding", *files) == expected


def test_an_encoding_for_a_directory_is_kept_in_the_origin(monkeypatch):
    write_file("docs/1.txt", "Un café.".encode("cp1252"))
    write_file("gold/1.txt", "Un thé.")
    loaded = load("docs", "gold", encoding=["docs=cp1252", "utf-8"])
    assert list(loaded.corpus) == [Example("1", ["Un café."], ["Un thé."])]
    monkeypatch.chdir("gold")
    origin = json.loads(json.dumps(loaded.origin))
    assert reload_corpus(origin, download=False).corpus.data_id == loaded.corpus.data_id


@pytest.mark.parametrize(
    "options",
    [
        {"encoding": "a=klingon"},
        {"input_format": "yaml"},
        {"header": "x"},
        {"extract": "a"},
        {"id_field": 1},
    ],
)
def test_invalid_options_are_rejected(options):
    with pytest.raises(SumbenchError, match=next(iter(options)).replace("_", ".")):
        Reading(**options)


def test_a_per_file_option_must_name_a_file():
    path = write_file("outputs/o.txt", "Un café.".encode("cp1252"))
    reading = Reading(encoding="o.txt=cp1252")
    reading.validate_files([path, GOLD])
    assert pairs(path, GOLD[:1], encoding=reading.encoding) == [(GOLD[:1], "Un café.")]
    with pytest.raises(SumbenchError, match=r"--encoding names 'o\.txt'"):
        reading.validate_files(["other.txt"])


def test_story_files():
    write_file(
        "s/a1.story",
        "One came.\r\n\r\nTwo left.\r\n\r\n@highlight\r\n\r\nOne\r\n\r\n@highlight\r\n\r\nTwo",
    )
    write_file("s/b2.txt", "Rain fell.\n\n@highlight\n\nRain\n")
    assert read("s") == [
        Example("a1", ["One came.\n\nTwo left."], ["One\nTwo"]),
        Example("b2", ["Rain fell."], ["Rain"]),
    ]
    assert texts("s/a1.story") == texts("s")[:1]
    assert pairs(["One.", "Rain."], "s") == [(["One\nTwo"], "One."), (["Rain"], "Rain.")]


@pytest.mark.parametrize(
    ("name", "mark", "section"),
    [("7.data", "XSUM", "INTRODUCTION"), ("7.summary", "SN", "FIRST-SENTENCE")],
)
def test_xsum_files(name, mark, section):
    sections = {"URL": "http://example.org/7", section: GOLD[0], "RESTBODY": DOCUMENTS[0]}
    write_file(
        f"x/{name}", lines(f"[{mark}]{key}[{mark}]\n{text}\n" for key, text in sections.items())
    )
    assert read("x") == [Example("7", *DATA[0], "", {"url": "http://example.org/7"})]


def build_blocks(text):
    return [{"type": "thinking", "thinking": "Be brief."}, {"type": "text", "text": text}]


def build_openai_row(text):
    body = {"choices": [{"message": {"role": "assistant", "content": text}}], "model": "m"}
    return {"response": {"status_code": 200, "body": body}, "error": None}


def build_gemini_row(text):
    parts = [{"text": "I should be brief here.", "thought": True}, {"text": text}]
    return {
        "request": {"contents": [{"parts": [{"text": f"Please shorten this story: {text}"}]}]},
        "response": {"candidates": [{"content": {"role": "model", "parts": parts}}]},
    }


def build_chat(text):
    return [{"role": "user", "content": "Shorten this."}, {"role": "assistant", "content": text}]


RESPONSES = {
    "openai batch": build_openai_row,
    "openai completion": lambda text: build_openai_row(text)["response"]["body"],
    "openai responses": lambda text: {
        "output": [
            {"type": "reasoning", "summary": [{"type": "summary_text", "text": "Be brief."}]},
            {
                "type": "message",
                "role": "assistant",
                "content": [{"type": "output_text", "text": text}],
            },
        ]
    },
    "anthropic batch": lambda text: {
        "result": {
            "type": "succeeded",
            "message": {"role": "assistant", "content": build_blocks(text)},
        }
    },
    "anthropic message": lambda text: {"role": "assistant", "content": build_blocks(text)},
    "gemini batch": build_gemini_row,
    "gemini response": lambda text: build_gemini_row(text)["response"],
    "bedrock batch": lambda text: {
        "modelInput": {"messages": build_chat(text)[:1]},
        "modelOutput": {"role": "assistant", "content": build_blocks(text)},
    },
    "ollama": lambda text: {
        "message": {"role": "assistant", "content": text, "thinking": "Be brief."}
    },
    "transformers chat": lambda text: {"generated_text": build_chat(text)},
    "chat in a cell": lambda text: {"generated_text": repr(build_chat(text))},
    "messages": lambda text: {"messages": build_chat(text)},
}


@pytest.mark.parametrize("name", RESPONSES)
def test_published_responses_need_no_flag(name):
    rows = [{"custom_id": IDS[n]} | RESPONSES[name](OUTPUTS[n]) for n in SHUFFLED]
    assert pairs(write_rows("o.jsonl", rows), rows_of(id=IDS, summary=GOLD)) == PAIRS


@pytest.mark.parametrize(
    ("name", "path"),
    [
        ("anthropic batch", "result.message.content.*.text"),
        ("anthropic batch", "result.message.content"),
        ("gemini batch", "response.candidates.0.content.parts.*.text"),
        ("messages", "messages"),
    ],
)
def test_a_path_into_a_response_skips_thoughts(name, path):
    assert pairs(list(map(RESPONSES[name], OUTPUTS)), GOLD, summary_field=path) == PAIRS


@pytest.mark.parametrize(
    ("name", "failure", "path"),
    [
        (
            "openai batch",
            {"response": {"status_code": 400, "body": {"error": {"message": "too long"}}}},
            "response.body.choices.0.message.content",
        ),
        ("openai batch", {"response": None, "error": {"message": "too long"}}, "response"),
        (
            "anthropic batch",
            {"result": {"type": "errored", "error": {"message": "too long"}}},
            "result.message.content.*.text",
        ),
        ("bedrock batch", {"error": {"errorMessage": "too long"}}, "modelOutput"),
    ],
)
@pytest.mark.parametrize("index", [0, 2])
def test_a_failed_request_is_a_failed_example(name, failure, path, index):
    rows = [failure if n == index else RESPONSES[name](OUTPUTS[n]) for n in range(4)]
    rows = [{"custom_id": IDS[n]} | rows[n] for n in SHUFFLED]
    for flag in (None, path):
        loaded, output = join(rows, rows_of(id=IDS, summary=GOLD), summary_field=flag)
        assert output.texts == [*OUTPUTS[:index], "", *OUTPUTS[index + 1 :]]
        assert list(output.errors) == [index]
        assert "too long" in output.errors[index]
        assert "1 failed" in loaded.report[-1]


def test_extract_applies_to_the_raw_text():
    outputs = [json.dumps({"gist": text, "note": "It is short enough."}) for text in OUTPUTS]
    assert pairs(rows_of(prediction=outputs), GOLD, extract='"gist": "(.*?)"') == PAIRS
    verdicts = [f"[PASS] (1.00)\n\n{text}\n\nPass Reason: none" for text in OUTPUTS]
    with pytest.raises(SumbenchError, match="--extract"):
        pairs(verdicts, GOLD)
    assert pairs(verdicts, GOLD, extract=r"\n\n(.*)\n\n") == PAIRS


def test_common_ids_and_field_flags_apply_to_references():
    sources, gold = rows_of(id=IDS, text=DOCUMENTS), rows_of([3, 1], id=IDS, summary=GOLD)
    with pytest.raises(SumbenchError, match="--common-ids"):
        read(sources, gold)
    loaded = load_corpus(sources, ref=[gold], common_ids=True)
    assert list(loaded.corpus) == [Example(IDS[n], *DATA[n]) for n in (1, 3)]
    rows = [{"gold": f"Gold {n} is here.", "other": f"Other {n} is here."} for n in range(20)]
    corpus = load_corpus("sample", ref=[rows], reading=Reading(reference_field="other")).corpus
    assert corpus.references == [[row["other"]] for row in rows]


def test_a_sample_is_seeded_and_outputs_cover_it_or_all_rows():
    rows = [{"text": f"Source {n} is here.", "summary": f"Gold {n}."} for n in range(100)]
    loaded = load_corpus(path := write_rows("d.jsonl", rows), sample=10, seed=1)
    numbers = list(map(int, loaded.corpus.ids))
    assert len(set(numbers)) == 10 < numbers[-1]
    assert numbers == sorted(numbers)
    assert loaded.corpus.references == [[f"Gold {n - 1}."] for n in numbers]
    assert reload_corpus(loaded.origin, download=False).corpus.data_id == loaded.corpus.data_id
    assert load_corpus(path, sample=10, seed=2).corpus.ids != loaded.corpus.ids
    assert load_corpus(path, sample=101).corpus.data_id == load_corpus(path).corpus.data_id
    outputs = [f"Output {n + 1}." for n in range(100)]
    expected = [outputs[n - 1] for n in numbers]
    assert join(outputs, data=loaded)[1].texts == join(expected, data=loaded)[1].texts == expected
    with pytest.raises(SumbenchError, match="--limit and --sample"):
        load_corpus(path, sample=1, limit=1)


def test_a_label_names_the_data():
    write_rows("year=2027/d.jsonl", ROWS)
    loaded = load_corpus("news=year=2027/d.jsonl")
    assert loaded.corpus.data_id == ("news", load_corpus("year=2027/d.jsonl").corpus.checksum)
    assert reload_corpus(loaded.origin, download=False).corpus.name == "news"


def test_fields_have_lists_and_long_texts_but_no_reference():
    row = {
        "doc": {"article": DOCUMENTS[0], "highlights": GOLD[0], "topic": "sea"},
        "target": GOLD[0],
    }
    row |= {"claims": GOLD, "question": "Why? " * 100}
    assert read([row])[0].fields == {
        "doc": {"topic": "sea"},
        "claims": GOLD,
        "question": row["question"],
    }
    rows = [{"text": DOCUMENTS[0], "claims": GOLD[:2]}]
    assert load_corpus(rows, used_fields=["claims"]).corpus.fields == [{"claims": GOLD[:2]}]


def test_a_binary_column_of_text():
    columns = {"text": [d.encode() for d in DOCUMENTS], "summary": GOLD, "image": [b"\xff"] * 4}
    pyarrow.parquet.write_table(pyarrow.table(columns), "b.parquet")
    assert texts("b.parquet") == DATA


def test_a_spreadsheet_text_that_starts_with_an_equals_sign():
    def save(value):
        book, buffer = openpyxl.Workbook(), io.BytesIO()
        book.active.append(["text", "summary"])
        book.active.append([value, "A mill."])
        book.save(buffer)
        return write_file("d.xlsx", buffer.getvalue())

    assert texts(save("= Mills = One opened.")) == [(["= Mills = One opened."], ["A mill."])]
    with pytest.raises(SumbenchError, match="row 2: a formula has no stored value"):
        read(save("=CONCAT(A1,B1)"))


def test_ratings_with_a_decimal_comma():
    path = write_file(
        "r.csv", table(rows_of(summary=OUTPUTS, score=["4,5", "1", "", "0,125"]), delimiter=";")
    )
    numbers = load_rated_summaries(Path(path), Reading(), None).get_numbers("score")
    assert numbers.tolist() == pytest.approx([4.5, 1, float("nan"), 0.125], nan_ok=True)
