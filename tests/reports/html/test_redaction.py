"""The page holds no absolute path and no secret."""

import re
from pathlib import Path

import pytest

from sumbench import report
from sumbench.reports.html.redaction import Redactor
from tests.helpers.stored_runs import build_run, decompress_page
from tests.helpers.support import write_rows


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("--data /home/ann/news.csv --x", "--data news.csv --x"),
        ("hf:model=/mnt/models/bart,device=cpu", "hf:model=bart,device=cpu"),
        ("command:/opt/bin/run.sh", "command:run.sh"),
        ('File "/srv/app/m.py", line 3', 'File "m.py", line 3'),
        (r"C:\Users\ann\news.csv as CSV", "news.csv as CSV"),
        ("file:///home/ann/news.csv", "news.csv"),
        ("'/home/ann/My Data/news.csv'", "'news.csv'"),
        ("/a/news.csv and /b/news.csv and /a/news.csv", "news.csv and news.csv~2 and news.csv"),
        ("{cwd}/eval/news.csv", "eval/news.csv"),
        ("url=https://example.org/v1/chat", None),
        ("multi-news/cleaned/test ../data/news.csv ./a/b 12/0/5 price=1/2", None),
    ],
)
def test_absolute_paths_are_shortened(text, expected):
    redactor = Redactor(["sumbench run --data '/home/ann/My Data/news.csv'"])
    assert redactor.redact(text.replace("{cwd}", str(Path.cwd()))) == (expected or text)


def test_page_of_unmasked_run_holds_no_path_or_secret(monkeypatch):
    """Runs of format 2 saved commands, labels and errors unmasked."""
    monkeypatch.setenv("VENDOR_TOKEN", "environment-value-1234")
    name = "/private/code/m.py:f:api_key=option-value-5678"
    error = "cannot open /private/cache/x with environment-value-1234 or option-value-5678"
    rows = [
        {"id": f"e{n}", "system": name, "budget": None, "sentences": [], "error": error}
        for n in range(2)
    ]
    write_rows("run/summaries.jsonl", rows)
    run = build_run(
        {name: {"quality": [0, 0], "failed": 1}},
        command=f"sumbench run --data /private/data/news.csv --algo {name}",
        signature={"data": "news@1", "model": "/private/models/bart"},
        load_report=["/private/data/news.csv as CSV"],
        notes=[f"{name}: a note"],
        fields=[{"file": "/private/data/a.txt"}] * 2,
    )
    page = decompress_page(report(run, "html", by="file"))
    assert page.count("cannot open x with *** or ***") == 3  # in the notes and in both examples
    assert not re.search("/private|value-1234|value-5678", page)
