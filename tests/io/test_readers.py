"""Each format, in the shapes that libraries and people save it in."""

import bz2
import contextlib
import csv
import gzip
import io
import json
import lzma
import os
import pickle
import random
import resource
import sys
import tarfile
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow
import pyarrow.feather
import pyarrow.parquet
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from sumbench import SumbenchError
from sumbench.datasets.example import Example, select_short_fields
from sumbench.io.loader import count_rows
from sumbench.io.readers.document import read_document
from sumbench.settings import Budget
from tests.helpers import files
from tests.helpers.files import (
    DOCUMENTS,
    GOLD,
    OUTPUTS,
    PAIRS,
    lines,
    load,
    pairs,
    read,
    rows_of,
    texts,
)
from tests.helpers.support import read_rows, run_cli, write_file, write_rows

ROWS = [
    {
        "id": "a",
        "document": 'Rain, "hail"; wind.\n\nCafé shut. ||||| Roads\tflooded.',
        "summary": "– Rain.",
    },
    {"id": "b", "document": "", "summary": "Nothing, at all."},
    {"id": "c", "document": "Long. " * 5_000 + "End.", "summary": "Long."},
]
EXAMPLES = [
    Example("a", ['Rain, "hail"; wind.\n\nCafé shut.', "Roads\tflooded."], ["Rain."]),
    Example("b", [], ["Nothing, at all."]),
    Example("c", [ROWS[2]["document"]], ["Long."]),
]
LINES = "".join(json.dumps(row) + "\n" for row in ROWS)


FRAME = pd.DataFrame(ROWS)
COLUMNS = {name: [row[name] for row in ROWS] for name in ROWS[0]}


def table(rows=ROWS, header=None, **dialect):
    return files.table(rows, header, **dialect)


def save_to_bytes(save):
    save(buffer := io.BytesIO())
    return buffer.getvalue()


def parquet(rows=ROWS):
    return save_to_bytes(
        lambda file: pyarrow.parquet.write_table(pyarrow.Table.from_pylist(rows), file)
    )


def arrow_stream(file):
    with pyarrow.ipc.new_stream(file, pyarrow.table(COLUMNS).schema) as writer:
        writer.write(pyarrow.table(COLUMNS))


def build_zip(content, name="inner", **more):
    def save(file):
        with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
            for member, data in {name: content, **more}.items():
                archive.writestr(member, data)

    return save_to_bytes(save)


def write_tar(file):
    with tarfile.open(fileobj=file, mode="w:gz") as archive:
        archive.addfile(tarfile.TarInfo("data.jsonl"))


FILES = {
    "clean.jsonl": LINES,
    "windows file.JSONL": "\ufeff" + LINES.replace("\n", "\r\n\r\n"),
    "names.jsonl": LINES.replace('"document"', '"Article"').replace('"summary"', '"HIGHLIGHTS"'),
    "array.json": json.dumps(ROWS, indent=1),
    "lines.json": LINES,
    "wrapped.json": json.dumps({"version": 1, "data": ROWS}),
    "columns.json": json.dumps({key: dict(enumerate(r[key] for r in ROWS)) for key in ROWS[0]}),
    "keyed.json": json.dumps(
        {r["id"]: {"text": r["document"], "target": r["summary"]} for r in ROWS}
    ),
    "clean.csv": table(),
    "excel.csv": "\ufeffsep=;\r\nMy data;;\r\n;;\r\n" + table(delimiter=";") + ";;\r\n\r\n",
    "header.csv": "Summary, 2027\n" + table(header=(" ID", "Text ", "Abstract")),
    "tabs.csv": table(delimiter="\t"),
    "mac.tsv": table(delimiter="\t", lineterminator="\r", quoting=csv.QUOTE_ALL),
    "joined.csv": table(ROWS[:1]) + "\ufeff" + table(ROWS[1:]),
    "reordered.csv": table(ROWS[:1]) + FRAME[["summary", "id", "document"]][1:].to_csv(index=False),
    "cases.csv": table(ROWS[:1]) + table(ROWS[1:], header=("ID", "Document", "Summary")),
    "titled.txt": "Results of today\n\n" + table(delimiter="\t"),
    "index.csv": FRAME.to_csv(),
    "lists.json": json.dumps(COLUMNS),
    "described.json": json.dumps({"version": 2, "data": COLUMNS}),
    "hub.json": json.dumps({"features": [{"name": "id"}], "rows": ROWS}),
    "grid.json": json.dumps([list(ROWS[0]), *(list(row.values()) for row in ROWS)]),
    "pretty.json": lines(json.dumps(row, indent=2) for row in ROWS),
    "printed.txt": lines(ROWS),
    "printed whole.txt": repr(ROWS),
    **{
        f"{orient}.json": FRAME.to_json(orient=orient)
        for orient in ("columns", "index", "split", "table", "records")
    },
}
BINARY_FILES = {
    "data.parquet": parquet(),
    "data.feather": save_to_bytes(lambda file: pyarrow.feather.write_feather(FRAME, file)),
    "data.arrow": save_to_bytes(arrow_stream),
    "data.xlsx": save_to_bytes(lambda file: FRAME.to_excel(file, startrow=2)),
}


@pytest.mark.parametrize("name", FILES | BINARY_FILES)
def test_every_format_gives_the_same_examples(name):
    path = write_file(name, (FILES | BINARY_FILES)[name])
    result = load(path).corpus
    assert [example._replace(fields={}) for example in result] == EXAMPLES
    assert result.checksum == load(write_file("other.jsonl", LINES)).corpus.checksum
    if name not in ("excel.csv", "header.csv", "mac.tsv"):
        assert (
            load(write_file("misnamed.txt", path.read_bytes())).corpus.checksum == result.checksum
        )


@pytest.mark.parametrize("form", ["clean.jsonl", "clean.csv", "data.parquet"])
@pytest.mark.parametrize(
    ("suffix", "compress"),
    [
        ("gz", gzip.compress),
        ("bz2", bz2.compress),
        ("xz", lzma.compress),
        ("zip", build_zip),
        ("zst", lambda data: pyarrow.compress(data, "zstd", asbytes=True)),
        ("lz4", lambda data: pyarrow.compress(data, "lz4", asbytes=True)),
    ],
)
def test_compressions_under_any_name(form, suffix, compress):
    compressed = compress(write_file(form, (FILES | BINARY_FILES)[form]).read_bytes())
    assert (
        read(write_file(f"{form}.{suffix}", compressed))
        == read(write_file("plain", compressed))
        == EXAMPLES
    )
    assert load(f"{form}.{suffix}").corpus.name == Path(form).stem
    with pytest.raises(SumbenchError, match="truncated"):
        read(write_file("cut", compressed[:-30]))


def test_the_checksum_is_that_of_earlier_reports(shared):
    directory = shared / "data/multi-news"
    assert load(directory / "validation.jsonl").corpus.checksum.startswith("8fbeafe009cd")
    assert load(directory / "val.src.cleaned", directory / "val.tgt").corpus.checksum.startswith(
        "240bf4804a"
    )


def test_the_load_report():
    write_file("news.csv.gz", gzip.compress(table(rows_of(ID="abcd", Body=DOCUMENTS)).encode()))
    write_file("gold.txt", lines([*GOLD, ""]))
    assert list(load("news.csv.gz", "gold.txt").report) == [
        "news.csv.gz: CSV (gzip), 4 rows; source 'Body', id 'ID'",
        "gold.txt: a text on each line, 4 rows; reference; 1 blank at the end left out; "
        "paired by position",
    ]


def test_line_files():
    write_file(
        "src", "A\u2028b\x85c\rd NEWLINE_CHAR e ||||| f |||||\r\n\ng story_separator_special_tag h"
    )
    write_file("tgt", "\ufeff– one\r\ntwo\r\nthree\r\n\r\n")
    assert read("src", "tgt") == [
        Example("1", ["A\u2028b\x85c\rd \n e", "f"], ["one"]),
        Example("2", [], ["two"]),
        Example("3", ["g", "h"], ["three"]),
    ]
    with pytest.raises(SumbenchError, match="src has 3 rows but short has 2"):
        read("src", write_file("short", "a\nb\n"))


def test_lists():
    articles = {"text": ["One. Two.", "Three. Four."], "summary": ["First.", "Second."]}
    assert read(write_rows("a.jsonl", [articles])) == [Example("1", *articles.values())]
    sentences = write_rows("s.jsonl", [articles | {"text": ["One .", "Two ."]}])
    assert read(sentences) == [Example("1", ["One .\nTwo ."], ["First.\nSecond."])]
    assert read(sentences, source_list="articles")[0].articles == ["One .", "Two ."]
    assert read(sentences, reference_list="references")[0].references == ["First.", "Second."]


@pytest.mark.parametrize(
    "serialize",
    [
        json.dumps,
        repr,
        lambda items: repr(tuple(items)),
        np.array,
        lambda items: list(np.array(items)),
    ],
)
def test_lists_saved_in_cells(serialize):
    sentences = ['It\'s "on", he said.', "A line\nbreak [here].", "Done, dtype=object)."]
    row = {"sentences": str(serialize(sentences)), "references": str(serialize(GOLD))}
    assert texts(write_file("cells.csv", table([row]))) == [(["\n".join(sentences)], GOLD)]


def test_texts_that_only_look_like_lists_stay():
    odd = ["[1, 2]", '["Go"] he said.', "[Applause] Thanks.", "('a')", '{"a": 1}']
    rows = [{"prediction": text, "reference": text} for text in (*GOLD, *odd)]
    assert pairs(rows, rows)[4:] == [([text], text) for text in odd]


def test_lists_of_lists():
    row = {"documents": [["A b.", "C d."], ["E f."]], "references": [["G h.", "I j."], ["K l."]]}
    assert texts([row]) == [(["A b.\nC d.", "E f."], ["G h.\nI j.", "K l."])]
    assert load([row]).corpus.is_split
    words = [{"prediction": [text.split(), ["Yes", "."]]} for text in OUTPUTS]
    assert pairs(words, GOLD) == [(gold, f"{text}\nYes .") for gold, text in PAIRS]


def test_a_header_without_aliases_is_no_example():
    path = write_file("n.csv", "story,gist\nA long story is told at length.,A.\n")
    assert len(read(path, source_field="1", reference_field="2")) == 1


@pytest.mark.parametrize(
    "cells",
    [['"Go," he said.'], ['"It will reopen, he', "said.", 'It is big."'], ['A 5" nail.', '"Open.']],
)
def test_plain_tsv_has_no_quoting(cells):
    path = write_file("q.tsv", lines(["text\tsummary", *(f"{cell}\t{cell}" for cell in cells)]))
    assert texts(path) == [([cell], [cell]) for cell in cells]


OUTPUT_FILES = {
    "array.txt": json.dumps(OUTPUTS, indent=1),
    "one line.txt": json.dumps(OUTPUTS),
    "printed.txt": repr(OUTPUTS),
    "pipeline.txt": lines([{"summary_text": text}] for text in OUTPUTS),
    "pipeline.csv": table(rows_of(output=[[{"summary_text": text}] for text in OUTPUTS])),
    "by id.json": json.dumps({f"d{n}": text for n, text in enumerate(OUTPUTS)}),
    "column.json": json.dumps({"predictions": OUTPUTS}),
    "values.json": json.dumps(list(enumerate(OUTPUTS))),
    "series.json": pd.Series(OUTPUTS).to_json(orient="split"),
    "series.csv": pd.Series(OUTPUTS).to_csv(),
    "one column.csv": lines(["prediction", *OUTPUTS]),
    "header.txt": table(rows_of(key="abcd", mine=OUTPUTS), delimiter="\t"),
    "numbered.txt": lines(f"{n}\t{text}" for n, text in enumerate(OUTPUTS)),
    "commas.txt": lines(f"d{n},{text}" for n, text in enumerate(OUTPUTS)),
    "scored.txt": lines(f"-0.{n}1\t{text}" for n, text in enumerate(OUTPUTS)),
    "fairseq.txt": "2027-01-01 | INFO | loading\n"
    + lines(
        f"S-{n}\ts\nH-{n}\t-0.4\tsub@@ words\nD-{n}\t-0.4\t{OUTPUTS[n]}\nP-{n}\t-0.1 -0.2"
        for n in files.SHUFFLED
    ),
}


@pytest.mark.parametrize("name", OUTPUT_FILES)
def test_structure_is_never_scored_as_prose(name):
    assert pairs(write_file(name, OUTPUT_FILES[name]), GOLD) == PAIRS


@pytest.mark.parametrize(
    "first",
    [
        '["Go"] he said, and left.',
        "[Applause] Thanks.",
        "{Braces} open it.",
        '"All of it is quoted."',
        "Summary, in short, is hard.",
        "1,000 staff left.",
        "One.\tTwo.",
        "<t> tagged . </t>",
        "('Tis true) it rained.",
        "Summary.",
    ],
)
def test_prose_is_never_parsed_as_structure(first):
    outputs = [first, "Rain fell, and fell.", *OUTPUTS[2:]]
    assert [text for _, text in pairs(write_file("o.txt", lines(outputs)), GOLD)] == outputs
    assert read_document(Path("o.txt")) == lines(outputs)


def test_a_single_column_keeps_empty_texts_and_commas():
    path = write_file("a.csv", 'prediction\nA, b.\n""\n\n"Go," he said.\n\n')
    assert [text for _, text in pairs(path, GOLD)] == ["A, b.", "", "", '"Go," he said.']


def test_parquet_columns_that_are_not_used():
    frame = FRAME.assign(
        when=pd.to_datetime([1, 2, 3]),
        image=[{"bytes": b"\xff", "path": "a.png"}] * 3,
        vector=[[0.5] * 8] * 3,
        topic=pd.Categorical(["x", "y", "x"]),
        span=pd.to_timedelta([1, 2, 3]),
    )
    frame.to_parquet("wide.parquet")
    assert texts("wide.parquet") == texts(ROWS)
    assert select_short_fields(read("wide.parquet")[1].fields) == {
        "when": "1970-01-01 00:00:00.000000002",
        "image.path": "a.png",
        "topic": "y",
        "(index)": 1,
    }
    assert count_rows(Path("wide.parquet")) == 3


def test_directories_of_parts():
    write_file("spark/_SUCCESS", "")
    write_file("spark/part-10.parquet", parquet(ROWS[2:]))
    write_file("spark/part-2.parquet", parquet(ROWS[:2]))
    write_rows("shards/part-0.json", ROWS)
    write_file("saved/test/data-00000-of-00001.arrow", save_to_bytes(arrow_stream))
    write_file("saved/test/cache-1.arrow", save_to_bytes(arrow_stream))
    write_file("saved/test/dataset_info.json", "{}")
    write_file(
        "saved/test/state.json", '{"_data_files": [{"filename": "data-00000-of-00001.arrow"}]}'
    )
    assert read("spark") == read("shards") == read("saved/test") == read("saved") == EXAMPLES
    write_file("alone/all.json", json.dumps(COLUMNS))
    assert read("alone") == EXAMPLES
    FRAME.assign(year=[1, 1, 2]).to_parquet("hive", partition_cols=["year"])
    assert [example.fields["year"] for example in read("hive")] == ["1", "1", "2"]
    write_file("saved/train/data.parquet", parquet())
    with pytest.raises(SumbenchError, match="contains the splits 'test', 'train'"):
        read("saved")


class Iterated:
    """Stands in for a library's data set, which gives rows one by one."""

    def __iter__(self):
        return iter(ROWS)


@pytest.mark.parametrize(
    "make",
    [
        lambda: ROWS,
        lambda: COLUMNS,
        lambda: {name: np.array(column) for name, column in COLUMNS.items()},
        lambda: FRAME.replace("", pd.NA),
        lambda: FRAME.set_index("id"),
        lambda: FRAME.itertuples(index=False),
        lambda: pyarrow.table(COLUMNS),
        Iterated,
    ],
)
def test_data_in_memory(make):
    assert [example._replace(fields={}) for example in read(make())] == EXAMPLES


def test_a_hugging_face_data_set():
    datasets = pytest.importorskip("datasets")
    data = datasets.Dataset.from_list(ROWS)
    data.save_to_disk("saved")
    assert read(data) == read(data.with_format("pandas")) == read("saved") == EXAMPLES
    assert texts(data["document"], data["summary"]) == texts(ROWS)
    with pytest.raises(SumbenchError, match="the splits 'test'"):
        read(datasets.DatasetDict(test=data))


def test_data_without_references_and_rows_without_one():
    for data in (
        DOCUMENTS,
        rows_of(document=DOCUMENTS),
        write_file("d.txt", lines([*DOCUMENTS, ""])),
    ):
        result = load(data)
        assert (len(result.corpus), result.corpus.has_references) == (4, False)
        assert result.compute_default_budget() is None
    some = load(rows_of(document=DOCUMENTS, summary=["word " * 38, "nan", None, " "]), limit=2)
    assert [example.references for example in some.corpus] == [[("word " * 38).strip()], []]
    assert some.compute_default_budget() == Budget("words", 40)


def test_other_short_fields_are_kept_but_no_summary_among_them():
    row = {"text": "A b.", "summary": "C d.", "year": 2027, "meta": {"topic": "rain"}, "tags": []}
    row |= {"score": float("nan"), "prompt": "long " * 50, "prediction": "C d e."}
    fields = read([row])[0].fields
    assert list(fields) == ["year", "meta", "tags", "score", "prompt", "prediction"]
    assert select_short_fields(fields) == {"year": 2027, "meta.topic": "rain", "score": None}
    assert "summary" not in read([row], ["Other."])[0].fields


def test_lone_surrogates_are_replaced():
    rows = [{"id": "\udc00", "text": "Cut \ud83d off 😀.", "summary": ["\ud83d"], "a": "\ud83d"}]
    expected = [Example("\ufffd", ["Cut \ufffd off 😀."], ["\ufffd"], "", {"a": "\ufffd"})]
    for data in (rows, write_rows("r.jsonl", rows), write_file("r.json", json.dumps(rows))):
        assert read(data) == expected


@pytest.mark.parametrize("ref", [(), ("gold.txt",)])
def test_large_data_is_parsed_once_and_spooled(monkeypatch, ref):
    gold = [f"{GOLD[n % 4]} Item {n}." for n in range(400)]
    documents = [f"{DOCUMENTS[n % 4] * 20} ||||| Item {n}." for n in range(400)]
    write_file("gold.txt", lines(gold))
    rows = rows_of(range(400), document=documents, summary=gold, facts=[DOCUMENTS * 5] * 400)
    path = write_rows("d.jsonl", rows)
    in_memory = load(path, *ref).corpus
    monkeypatch.setattr("sumbench.io.table.MAX_CHARACTERS_IN_MEMORY", 200)
    spooled = load(path, *ref).corpus
    path.unlink()
    assert isinstance(in_memory.sources, list)
    assert not isinstance(spooled.sources, list)
    assert (spooled.checksum, list(spooled)) == (in_memory.checksum, list(in_memory))
    assert spooled[399].articles[1] == "Item 399."
    assert spooled[399].fields == {"facts": DOCUMENTS * 5}


def test_outputs_may_be_a_pipe_but_data_may_not():
    reading, writing = os.pipe()
    os.write(writing, gzip.compress(table(rows_of(id="abcd", output=OUTPUTS)).encode()))
    os.close(writing)
    with pytest.raises(SumbenchError, match="save the pipe to a file"):
        read(f"/dev/fd/{reading}")
    assert pairs(f"/dev/fd/{reading}", GOLD) == PAIRS
    os.close(reading)


SRT = "1\r\n00:00:01,000 --> 00:00:04,200\r\n<i>The river</i> rose\r\n\r\n2\r\n"
SRT += "00:00:04,300 --> 00:00:07,000\r\nby 2\r\nmetres.\r\n"
VTT = "WEBVTT\n\nNOTE ours\n\nfirst\n00:01.000 --> 00:04.200 align:start\n<v Al>The river rose\n\n"
VTT += "00:04.300 --> 00:07.000\nThe river rose\nby 2<00:05.000><c> metres.</c>\n"


SBV = "0:00:01.000,0:00:04.200\nThe river rose\n\n0:00:04.300,0:00:07.000\nby 2 metres.\n"
WHISPER = "[00:01.000 --> 00:04.200]  The river rose\n[00:04.300 --> 00:07.000]  by 2 metres.\n"


@pytest.mark.parametrize(
    "content",
    [
        SRT,
        SRT.replace("\r\n\r\n", "\n"),
        VTT,
        SBV,
        WHISPER,
        gzip.compress(b"The river rose by 2 metres."),
    ],
    ids=range(6),
)
def test_a_document_may_be_subtitles_or_compressed(content):
    assert read_document(write_file("talk", content)) == "The river rose by 2 metres."


@pytest.mark.parametrize(
    ("content", "what"),
    [(LINES, "JSON Lines"), (json.dumps(ROWS), "JSON"), (table(), "CSV"), (parquet(), "Parquet")],
    ids=range(4),
)
def test_a_table_is_no_document(content, what):
    with pytest.raises(SumbenchError, match=f"^in.txt is {what}, not one text"):
        read_document(write_file("in.txt", content))


ROW = '{"id": 1, "document": "A.", "summary": "A."}\n'
ERRORS = {
    "cut.jsonl": (ROW + ROW[:20], "line 2: not valid JSON"),
    "twice.jsonl": (ROW + "\n" + ROW, "line 3: repeated ids, first '1'"),
    "missing.jsonl": (
        ROW + '{"id": 2, "document": "B."}',
        "line 2: the field 'summary' is missing",
    ),
    "number.jsonl": (ROW.replace('"A.",', "5,"), "line 1: 'document' is not a text"),
    "scalar.jsonl": (ROW + "7", "line 2: the row is not a JSON object"),
    "both.jsonl": (
        ROW.replace('"id": 1', '"text": "B."'),
        "could each be the source: set --source-field",
    ),
    "unknown.jsonl": (
        ROW.replace('"summary": "A."', '"gist": "A b."').replace('"A."', '"A b c."'),
        "'gist'.*--reference-field",
    ),
    "mixed.jsonl": ('{"text": ["Go on. Do it.", "Stop."], "summary": "A."}', "--source-list"),
    "deep.jsonl": (ROW + "[" * 10**6 + "]" * 10**6, "line 2: nested past the limit"),
    "deep field.jsonl": (ROW[:-2] + ', "a": ' + '{"a": ' * 3000 + "1" + "}" * 3001, "nested"),
    "deeper.json": ("[" * 100_000, "nested past the limit"),
    "cut.json": (f"[{ROW},\n{ROW}", "line 3: not valid JSON"),
    "empty.jsonl": ("\n", "has no rows"),
    "latin.jsonl": (ROW.encode() + b'"caf\xe9"\n', "line 2: the bytes are not utf-8.*--encoding"),
    "wide.jsonl": (ROW.encode("utf-16-le"), "--encoding wide.jsonl=utf-16-le"),
    "cut.jsonl.gz": (gzip.compress(ROW.encode())[:-9], "truncated"),
    "cut.csv": ('text,summary\nA.,A.\nB.,"B', "line 3: a quote is not closed"),
    "short.csv": ('text,summary\n"A.\nB.",A.\nB.\n', "line 4: 1 cells where 2"),
    "long.csv": ("text,summary\nA, b.,A.\n", "line 2: 3 cells where 2"),
    "double.csv": ("text,text,summary\nA.,B.,A.\n", "could each be the source"),
    "cut.parquet": (parquet()[:-20], "not readable as Parquet"),
    "names.csv": ("story,gist\nA long story is told at length.,A b.\n", "'gist'"),
    "uneven.json": ('{"text": ["A.", "B."], "summary": ["A."]}', "columns differ in length"),
    "splits.json": (json.dumps({"train": ROWS, "test": ROWS}), "'train', 'test' are each"),
    "elided.csv": (table([{"sentences": "['A.', ..., 'B.']"}]), "not a text or a complete list"),
    "noted.json": (json.dumps(COLUMNS | {"source": "wire"}), "remove 'source' from beside"),
    "headers.csv": (table() + table(header=("id", "text", "gold")), "a second header"),
    "cut list.csv": (table([{"text": "['A.']"}, {"text": "['A.', 'B"}]), "line 3: the list"),
    "aligned.txt": (FRAME.to_string(max_colwidth=20), "separated by spaces"),
    "unknown.br": (random.Random(0).randbytes(500), "binary or compressed"),
    "paper.txt": (b"%PDF-1.7\n", "a PDF file"),
    "rows.txt": (pickle.dumps(ROWS), "a Python pickle"),
    "all.tgz": (save_to_bytes(write_tar), "a tar archive"),
    "two.zip": (build_zip("A.", other="B."), "a zip archive of 2 files"),
    "word.txt": (build_zip("", "word/document.xml", other=""), "a Word document"),
    "page.jsonl": ("<!DOCTYPE html>\n<html>Not result</html>", "HTML or XML"),
    "lfs.csv": ("version https://git-lfs.github.com/spec/v1\n", "a Git LFS pointer"),
    "talk.txt": (SRT, "subtitles"),
    "table.txt": ("| text | summary |\n|---|---|\n| A. | B. |\n", "a Markdown table"),
    "long.xlsx": (
        save_to_bytes(pd.DataFrame({"text": ["a" * 32_767]}).to_excel),
        "row 2: Excel has truncated",
    ),
}


@pytest.mark.parametrize("name", ERRORS)
def test_errors_name_the_file_the_row_and_the_cause(name):
    content, message = ERRORS[name]
    with pytest.raises(SumbenchError, match=f"^{name}.*{message}"):
        read(write_file(name, content))


@pytest.mark.parametrize(
    ("name", "module", "extra"),
    [("data.parquet", "pyarrow", "parquet"), ("data.xlsx", "openpyxl", "excel")],
)
def test_a_missing_extra_names_its_install_command(monkeypatch, name, module, extra):
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(SumbenchError, match=rf"^{name} is .*pip install '.*\[{extra}\]'"):
        read(write_file(name, BINARY_FILES[name]))


@pytest.mark.parametrize(
    ("name", "head", "filler"),
    [
        ("a.jsonl", '{"text": "', "a"),
        ("a.jsonl", "", "\n"),
        ("a.json", '[{"text": "', "a"),
        ("a.json", "[", " "),
        ("a.csv", 'text,summary\n"', "a\n"),
        ("a.csv", "text,summary\n", "\n"),
        ("a.txt", "", "a" * 999 + "\n"),
    ],
    ids=range(7),
)
def test_a_gzip_bomb_is_rejected_within_resource_limits(name, head, filler):
    member = gzip.compress((filler * (10**7 // len(filler))).encode())
    write_file(f"{name}.gz", gzip.compress(head.encode()) + member * 300)

    def set_limits():
        resource.setrlimit(resource.RLIMIT_DATA, (10**9, 10**9))
        resource.setrlimit(resource.RLIMIT_CPU, (60, 60))

    command = f"run --algo lead --max-words 9 --data {name}.gz"
    assert "past the limit" in run_cli(command, 2, preexec_fn=set_limits).stderr


cells = st.text(st.sampled_from('ab ,;\t"\n\\{]é\u2028'), max_size=12).map(lambda text: f"x{text}y")


@given(st.lists(st.tuples(cells, cells), min_size=1, max_size=5), st.sampled_from(",;\t"))
def test_what_libraries_write_reads_back(pairs, delimiter):
    rows = [{"id": str(n), "document": d, "summary": s} for n, (d, s) in enumerate(pairs)]
    expected = [Example(row["id"], [row["document"]], [row["summary"]]) for row in rows]
    content = table(rows, delimiter=delimiter)
    tab_counts = {line.count("\t") for line in content.split("\n") if line.strip()}
    # Quoted cells that leave the same number of tabs on each line look like unquoted TSV.
    assume(tab_counts != {2} or content.count("\n") == len(rows) + 1)
    assert read(write_file("f.csv", content)) == expected
    assert read(write_file("f.json", json.dumps(rows, indent=1))) == expected
    assert read(write_rows("f.jsonl", rows)) == expected


@given(
    st.sampled_from(list(FILES)),
    st.lists(
        st.tuples(
            st.integers(0, 400),
            st.integers(0, 30),
            st.binary(max_size=2)
            | st.sampled_from([b'"', b"[", b"{}", b"null", b",", b"\r", b"[]", b"1e999"]),
        ),
        max_size=3,
    ),
)
def test_corrupt_files_are_read_or_raise_sumbench_error(name, edits):
    content = bytearray(FILES[name].replace("Long. ", "").encode())
    for at, removed, added in edits:
        content[at : at + removed] = added
    with contextlib.suppress(SumbenchError):
        examples = read(write_file(name, bytes(content)))
        assert 0 < len(examples) == len({example.id for example in examples})
        assert all(isinstance(text, str) for e in examples for text in (*e.articles, *e.references))


def test_real_data(shared):
    other = shared / "data/other"
    assert len(read(other / "cnn-dailymail.jsonl")) == len(read_rows(other / "cnn-dailymail.jsonl"))

    first = read_rows(other / "pubmed.jsonl")[0]
    assert texts(other / "pubmed.jsonl")[0] == (
        ["\n".join(first["text"]).strip()],
        ["\n".join(first["summary"]).strip()],
    )

    folders = (other / "opinosis/topics", other / "opinosis/summaries-gold")
    with pytest.raises(SumbenchError, match="--encoding"):
        read(*folders)
    opinosis = read(*folders, encoding="cp1252")
    assert len(opinosis) == 51
    assert len(opinosis[0].references) == 5

    with pytest.raises(SumbenchError, match="column number with --source-field"):
        read(other / "csl-chinese.tsv")
    chinese = read(other / "csl-chinese.tsv", source_field="2", reference_field="3")
    assert len(chinese) == (other / "csl-chinese.tsv").read_bytes().count(b"\n")
