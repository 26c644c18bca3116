"""Uses one extra, in an install that has no other."""

import os
import subprocess
import sys
from pathlib import Path
from runpy import run_path

import sumbench

ROWS = [{"document": "The mill reopened. It rained.", "summary": "The mill reopened."}]


def use_parquet() -> sumbench.Run:
    import pyarrow.parquet

    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(ROWS), "rows.parquet")
    return sumbench.run("lead", data="rows.parquet", max_sentences=1)


def use_excel() -> sumbench.Run:
    import openpyxl

    book = openpyxl.Workbook()
    for row in (ROWS[0].keys(), ROWS[0].values()):
        book.active.append(list(row))
    book.save("rows.xlsx")
    return sumbench.run("lead", data="rows.xlsx", max_sentences=1)


def use_dask() -> sumbench.Run:
    from distributed import LocalCluster

    with LocalCluster(n_workers=1, host="127.0.0.1", dashboard_address=None) as cluster:
        return sumbench.run("lead", data=ROWS, max_sentences=1, scheduler=cluster.scheduler_address)


def use_llm() -> sumbench.Run:
    mock = run_path(str(Path(__file__).parents[1] / "tests/helpers/chat_server.py"))
    os.environ["no_proxy"] = "127.0.0.1"
    with mock["ChatServer"](lambda _: mock["build_completion"](ROWS[0]["summary"])) as server:
        return sumbench.run(f"openai:model=m,url={server.url}", data=ROWS, cache=False)


def use_plots() -> sumbench.Run:
    run = sumbench.run("lead", data=ROWS, max_sentences=1)
    command = [sys.executable, "-m", "sumbench", "report", run.folder, "--out", "figure.pdf"]
    subprocess.run(command, check=True)
    assert Path("figure.pdf").read_bytes().startswith(b"%PDF")
    return run


def use_models() -> sumbench.Run:
    metric = "bertscore:model=distilbert/distilbert-base-uncased"
    run = sumbench.run("lead", data=ROWS, max_sentences=1, metric=metric)
    assert run.report.systems[0].scores["bertscore"].f > 0.99
    return run


if __name__ == "__main__":
    assert globals()[f"use_{sys.argv[1]}"]().report.systems[0].scores["rouge1"].f == 1
    print(f"the extra {sys.argv[1]} works alone")
