"""The named data sets, on real rows in their publishers' layouts, through a mirror."""

import gzip
import io
import json
import re
import subprocess
import sys
from pathlib import Path

import pyarrow
import pyarrow.parquet
import pytest

import sumbench.datasets.catalog
from sumbench import Reading, SumbenchError, load_run, report, run
from sumbench.api.download import download
from sumbench.datasets import load_corpus, reload_corpus
from sumbench.datasets.dataset import HUB
from sumbench.datasets.registry import find_corpus_dataset, find_dataset, list_datasets
from sumbench.settings import Budget
from tests.helpers.mirror import get_size_and_checksum, serve_mirror, write_manifest
from tests.helpers.support import (
    ROOT,
    build_cluster,
    build_sample_rows,
    read_rows,
    run_cli,
    write_file,
    write_rows,
)

ROWS = 30


@pytest.fixture(autouse=True)
def mirror(monkeypatch):
    with serve_mirror() as server:
        monkeypatch.setenv("HF_ENDPOINT", server.url)
        monkeypatch.setenv("HF_TOKEN", "hf_for_tests")
        yield server


def open_corpus(data, **options):
    return load_corpus(data, **options).corpus


def parquet(rows):
    buffer = io.BytesIO()
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(rows), buffer)
    return buffer.getvalue()


def serve(mirror, file, body):
    """Put a file where the hub has it. One from another host gets an address in the manifest."""
    entry = {"name": file.name} | get_size_and_checksum(body)
    if file.url.startswith(HUB):
        mirror.files[file.url.removeprefix(f"{HUB}/")] = body
        return entry
    mirror.files[file.name] = body
    return entry | {"url": f"{mirror.url}/{file.name}"}


def publish(mirror, name, rows, split="test", /, **changes):
    (file,) = find_dataset(name).splits[split].files
    is_parquet = file.name.endswith(".parquet")
    body = parquet(rows) if is_parquet else gzip.compress(json.dumps(rows).encode())
    write_manifest(name, split, [serve(mirror, file, body) | {"rows": len(rows)} | changes])


def real_rows(shared, name):
    directory = shared / "data/other"
    if name == "pubmed":
        return read_rows(directory / "pubmed.jsonl")[:ROWS]
    with gzip.open(directory / f"{name}.jsonl.gz") as file:
        return [json.loads(next(file)) for _ in range(ROWS)]


def reports(count):
    return [{"report": f"Report {n} is long.", "summary": f"Report {n}."} for n in range(count)]


@pytest.mark.parametrize(
    ("name", "saved_as", "source", "reference", "budget"),
    [
        ("cnn-dailymail", "cnn-dailymail-hub", "article", "highlights", Budget("sentences", 3)),
        ("xsum", "xsum", "document", "summary", Budget("sentences", 1)),
    ],
)
def test_news_keeps_its_ids_and_line_breaks(
    shared, mirror, name, saved_as, source, reference, budget
):
    rows = [row | {"id": str(row["id"])} for row in real_rows(shared, saved_as)]
    rows[3][source] = ""  # XSum has such rows
    publish(mirror, name, rows)
    corpus = (loaded := load_corpus(name, split="test")).corpus
    assert (corpus.name, corpus.language) == (f"{name}/test", "en")
    assert loaded.compute_default_budget() == budget
    assert corpus.ids == [row["id"] for row in rows]
    assert ["".join(e.articles) for e in corpus] == [row[source].strip() for row in rows]
    assert [e.references for e in corpus] == [[row[reference].strip()] for row in rows]


@pytest.mark.parametrize("name", ["pubmed", "arxiv"])
def test_papers_are_not_split_at_their_line_breaks(shared, mirror, name):
    papers = real_rows(shared, name)
    rows = [
        {"article": " \n ".join(p["text"]), "abstract": " \n ".join(p["summary"])} for p in papers
    ]
    publish(mirror, name, rows)
    corpus = open_corpus(name, split="test")
    assert corpus.ids == [str(number + 1) for number in range(ROWS)]
    assert not corpus.is_split
    for example, row in zip(corpus, rows, strict=True):
        (article,), (reference,) = example.articles, example.references
        assert article.split() == row["article"].split()
        assert reference.split() == row["abstract"].split()
        assert "\n" not in article + reference
    if name == "pubmed":  # its first paper has a break after "yet ,"
        third = build_cluster(next(iter(corpus)).articles[0]).sentences[2]
        assert third.startswith("yet , our current understanding")


def test_bills_are_unwrapped_and_their_titles_reach_no_system(shared, mirror):
    rows = [
        {k: row[k] for k in ("text", "summary", "title")} for row in real_rows(shared, "billsum")
    ]
    publish(mirror, "billsum", rows)
    corpus = open_corpus("billsum")
    assert corpus.name == "billsum/test"
    for example, row in zip(corpus, rows, strict=True):
        assert example.articles[0].split() == row["text"].split()
        assert (example.references, example.title) == ([row["summary"].strip()], "")
        assert not example.fields
    first = next(iter(corpus)).articles[0]
    assert "Survival and Illegal Immigrant Care Act''.\n\nSEC. 2." in first
    with pytest.raises(
        SumbenchError, match=r"billsum: unknown --split 'val'.*test, ca-test, train"
    ):
        open_corpus("billsum", split="val")
    publish(mirror, "billsum", rows, "ca-test")
    assert open_corpus("billsum", split="ca_test").name == "billsum/ca-test"


def test_multi_xscience_reads_the_abstract_as_a_source(shared, mirror):
    papers = real_rows(shared, "multi-xscience")
    rows = [
        {
            "aid": paper["id"],
            "mid": "1",
            "abstract": paper["abstract"],
            "related_work": paper["summary"],
            "ref_abstract": {"@cite_99": {"mid": "", "abstract": ""}}
            | {
                mark: {"mid": "2", "abstract": text}
                for mark, text in zip(paper["document_ids"], paper["document"], strict=True)
            },
        }
        for paper in papers
    ]
    publish(mirror, "multi-xscience", [*rows, rows[0]])
    corpus = open_corpus("multi-xscience", split="test")
    assert len(set(corpus.ids)) == ROWS + 1, "one paper may give several rows"
    examples = list(corpus)
    for example, paper in zip(examples, papers, strict=False):
        texts = [text.strip() for text in (paper["abstract"], *paper["document"])]
        assert example.articles == [text for text in texts if text]
        assert "@cite_" not in example.references[0]
    assert examples[0].references[0].startswith("cite proposes the so-called bottleneck block")


def test_govreport_from_a_mirror_without_a_manifest(shared, mirror, monkeypatch):
    """It has no published checksum, so its row count alone decides. Bills stand in for reports."""
    monkeypatch.delenv("SUMBENCH_MANIFEST")
    path = (
        "datasets/ccdv/govreport-summarization/resolve/4e21184e01ae8017e2c036e180fe5e541fef60a0"
        "/document/validation-00000-of-00001.parquet"
    )
    rows = [{"report": r["text"], "summary": r["summary"]} for r in real_rows(shared, "billsum")]
    mirror.files[path] = parquet(rows)
    with pytest.raises(SumbenchError, match="30 rows, not 973"):
        open_corpus("govreport", limit=2)
    mirror.files[path] = parquet(rows + reports(973 - ROWS))
    corpus = open_corpus("GovReport", limit=2)
    assert (corpus.name, corpus.ids) == ("govreport/val", ["1", "2"])
    assert next(iter(corpus)).references == [rows[0]["summary"]]

    (copy,) = download(data="govreport")
    copy.write_bytes(mirror.files[path][:-20])
    assert open_corpus("govreport", limit=2).checksum == corpus.checksum
    assert len(mirror.requests) == 3


def test_shards_are_read_in_order_and_counted_together(mirror):
    write_file("manifest.json", "{}")
    files, rows = find_dataset("govreport").splits["train"].files, reports(17_517)
    serve(mirror, files[0], parquet(rows[:9000]))
    serve(mirror, files[1], parquet(rows[9001:]))
    with pytest.raises(SumbenchError, match="17,516 rows, not 17,517"):
        open_corpus("govreport", split="train", limit=1)
    write_file(f"cache/govreport/{files[1].name}", parquet(rows[9000:]))
    corpus = open_corpus("govreport", split="train")
    assert [example.articles for example in corpus] == [[row["report"]] for row in rows]


@pytest.mark.parametrize(
    ("name", "changes", "cause"),
    [
        ("govreport", {"rows": 4}, "3 rows, not 4"),
        ("multi-xscience", {"rows": 4}, "3 rows, not 4"),
        ("govreport", {"sha256": "0" * 64}, "checksum is wrong"),
        ("xsum", {}, "row 1: the row is not in its publisher's layout"),
    ],
)
def test_a_wrong_file_is_rejected(mirror, name, changes, cause):
    publish(mirror, name, reports(3), **changes)
    with pytest.raises(SumbenchError, match=cause):
        open_corpus(name, split="test")


def test_a_published_checksum_rejects_another_file(mirror):
    write_file("manifest.json", "{}")
    serve(mirror, find_dataset("billsum").splits["test"].files[0], parquet(reports(3_269)))
    with pytest.raises(SumbenchError, match="checksum is wrong"):
        download(data="billsum")


def test_multi_news_and_the_sample_keep_the_checksums_of_saved_runs(shared, mirror):
    """The two values were printed by version 0.1."""
    directory = shared / "data/multi-news"
    files = find_dataset("multi-news").splits["val"].files
    entries = [serve(mirror, file, (directory / file.name).read_bytes()) for file in files]
    write_manifest("cleaned", "val", entries)
    corpus = open_corpus("multi-news")
    assert (corpus.name, corpus.ids[-1]) == ("multi-news/cleaned/val", "306")
    assert corpus.checksum.startswith("240bf4804a68d7ef")
    assert load_corpus("multi-news").compute_default_budget() == Budget("words", 250)
    assert open_corpus("sample", limit=5).checksum.startswith("9383b3d65a8757cb")


def test_a_corpus_reloads_from_its_origin(mirror, monkeypatch):
    publish(mirror, "govreport", reports(5))
    write_rows("rows.jsonl", [{"a": "One. Two.", "b": "One."}])
    corpora = [
        load_corpus("govreport", split="test", limit=3),
        load_corpus("sample"),
        load_corpus("rows.jsonl", reading=Reading(source_field="a", reference_field="b")),
        load_corpus(write_file("in.txt", "One. Two.\n"), ref=[write_file("ref.txt", "One.\n")]),
    ]
    cached = Path("cache/govreport/test-00000-of-00001.parquet").absolute()
    monkeypatch.chdir(write_file("elsewhere/govreport", "").parent)
    for loaded in corpora:
        reloaded = reload_corpus(json.loads(json.dumps(loaded.origin)), download=False)
        assert reloaded.corpus.data_id == loaded.corpus.data_id
    cached.unlink()
    with pytest.raises(SumbenchError, match="run sumbench download govreport --split test"):
        reload_corpus(corpora[0].origin, download=False)
    assert len(mirror.requests) == 1
    assert len(reload_corpus(corpora[0].origin, download=True).corpus) == 3


def test_a_path_with_a_data_set_s_name_is_never_taken_for_a_download(mirror):
    write_file("pubmed/one.txt", "Cells divide. They grow.")
    write_file("abstracts/one.txt", "Cells divide.")
    corpus = open_corpus("pubmed", ref=["abstracts"])
    assert corpus.ids == ["one"]
    assert find_corpus_dataset(corpus.name) is None
    with pytest.raises(SumbenchError, match=r"write \./pubmed for the path, or add --split val"):
        open_corpus("pubmed")
    assert not mirror.requests
    publish(mirror, "pubmed", [{"article": "a b .", "abstract": "a ."}])
    assert open_corpus("pubmed", split="test").name == "pubmed/test"


def test_a_file_named_sample_is_not_the_built_in_sample():
    write_file("sample/one.txt", "Cells divide.")
    write_rows("sample.jsonl", build_sample_rows(2))
    assert "model-written" in find_corpus_dataset(open_corpus("sample").name).note
    assert find_corpus_dataset(open_corpus("sample.jsonl").name) is None


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        ("cnn-daily", {}, "did you mean 'cnn-dailymail'"),
        ("registry", {}, "unknown data set"),
        ("xsum", {"ref": ["mine.txt"]}, "XSum has its own references"),
        ("sample", {"split": "test"}, "drop it to read sample"),
        ("multi-news", {"release": "clean"}, "did you mean 'cleaned'"),
    ],
)
def test_invalid_options_are_rejected_before_a_download(mirror, data, options, message):
    with pytest.raises(SumbenchError, match=message):
        open_corpus(data, **options)
    assert not mirror.requests


def test_every_url_is_pinned_and_every_split_has_a_row_count():
    for dataset in list_datasets():
        assert find_dataset(dataset.name) is dataset
        for split in dataset.splits.values():
            assert split.rows
            for file in split.files:
                assert re.search(rf"^https://.*/[0-9a-f]{{40}}/.*{file.name}$", file.url)
                assert re.fullmatch("[0-9a-f]{64}|", file.sha256 or "")


def test_the_manual_s_table_agrees_with_the_data_sets():
    lines = (ROOT / "docs/datasets.md").read_text(encoding="utf-8").splitlines()
    for dataset in list_datasets():
        row = next(line for line in lines if line.startswith(f"| `{dataset.name}` |"))
        assert str(dataset.budget or "").removesuffix("s") in row
        for name, split in dataset.splits.items():
            assert f"{name} {split.rows:,}" in row


def test_no_http_library_is_imported_for_cached_data(mirror):
    publish(mirror, "govreport", reports(2))
    download("test", data="govreport")
    program = (
        "import sys; from sumbench.datasets import loading, registry; registry.list_datasets(); "
        "loading.load_corpus('govreport', split='test'); "
        "print(*{'huggingface_hub', 'requests', 'gdown', 'filelock'} & set(sys.modules))"
    )
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, check=True)
    assert done.stdout.split() == []


SHORT_POEMS = """
from sumbench.datasets.dataset import Dataset, Published, Repository, build_published_row
from sumbench.datasets.example import Example
from sumbench.settings import Budget

_HUB = Repository.on_hub("someone/poems", "a" * 40, "data")

short_poems = Dataset(
    name="short-poems",
    title="Short Poems",
    description="Poems and their first lines.",
    terms="Made up for this test.",
    splits={"test": _HUB.split("test.parquet", rows=2)},
    convert_row=lambda row: Example("", [row["poem"]], [row["line"]], fields={"form": row["form"]}),
    budget=Budget("sentences", 1),
    published=Published([build_published_row("Guesswork", "No paper", 12.5, 3.25)]),
    note="These poems are model-written.",
)
"""


@pytest.fixture
def short_poems(mirror, monkeypatch):
    """One more file in the package `sumbench.datasets`, and nothing else."""
    directory = write_file("more/short_poems.py", SHORT_POEMS).parent.absolute()
    monkeypatch.setattr(
        sumbench.datasets.catalog, "__path__", [*sumbench.datasets.catalog.__path__, str(directory)]
    )
    write_file("manifest.json", "{}")
    rows = [
        {"poem": "The pond is old. A frog jumps in.", "line": "The pond is old.", "form": "a"},
        {
            "poem": "Snow falls all night. No one comes.",
            "line": "Snow falls all night.",
            "form": "b",
        },
    ]
    mirror.files[f"datasets/someone/poems/resolve/{'a' * 40}/data/test.parquet"] = parquet(rows)
    yield
    sys.modules.pop("sumbench.datasets.catalog.short_poems", None)


def test_a_data_set_is_one_file(short_poems):
    assert "short-poems" in [dataset.name for dataset in list_datasets()]
    assert [path.name for path in download(data="short-poems")] == ["test.parquet"]
    corpus = open_corpus("short-poems")
    assert [example.fields["form"] for example in corpus] == ["a", "b"]
    assert find_corpus_dataset(corpus.name).title == "Short Poems"


def test_a_data_set_of_one_file_runs_with_its_budget_note_and_published_scores(short_poems):
    done = run("lead", data="short-poems", jobs=1)
    assert done.report.systems[0].scores["rouge1"].f == 1
    assert "data:short-poems/test@" in done.report.signature
    table = report(done.folder, published=True)
    assert "These poems are model-written." in table
    assert re.search(r"Guesswork.*12\.50", table)


def test_from_download_to_score_on_real_rows(shared, mirror):
    directory = shared / "data/multi-news"
    files = find_dataset("multi-news").splits["val"].files
    write_manifest(
        "cleaned", "val", [serve(mirror, f, (directory / f.name).read_bytes()) for f in files]
    )
    assert "non-commercial" in run_cli("download").stderr
    assert "data:multi-news/cleaned/val@" in run_cli("run --algo qr --max-sentences 6").stdout
    assert len(mirror.requests) == 2
    first = load_run()
    scores = first.report.systems[0].scores

    as_rows = run("qr", data=directory / "validation.jsonl", max_sentences=6).report
    assert as_rows.systems[0].scores["rouge2"].f == scores["rouge2"].f
    lines = (" <n> ".join(row["sentences"]) for row in read_rows(first.folder / "summaries.jsonl"))
    write_file("mine.txt", "\n".join(lines))
    run_cli("score mine.txt --split val")
    assert load_run().report.systems[0].scores["rougeLsum"].f == scores["rougeLsum"].f


def test_score_and_fit_take_a_data_set_s_name(shared, mirror):
    rows = real_rows(shared, "cnn-dailymail-hub")
    publish(mirror, "cnn-dailymail", rows)
    write_rows("mine.jsonl", [{"id": row["id"], "output": row["highlights"]} for row in rows[::-1]])
    run_cli("score mine.jsonl --data cnn-dailymail --split test")
    assert load_run().report.systems[0].scores["rouge2"].f == 1
    publish(mirror, "xsum", real_rows(shared, "xsum"), "train")
    run_cli("fit --data xsum --out model.npz")
    assert mirror.requests[-1].path.endswith("/train-00000-of-00001.parquet")
