"""Small data for the tests of users' files, and short ways to read it."""

import csv
import io
from pathlib import Path

from sumbench.datasets import join_outputs, load_corpus
from sumbench.io.options import Reading

DOCUMENTS = [
    "The harbour ferry resumes service on Monday after repairs. Fares stay the same. "
    "Commuters had used buses since the storm damaged the pier.",
    "A late frost ruined most of the cherry crop in the valley. Growers asked for aid. "
    "Prices are expected to double by the middle of summer.",
    "Council members approved a new library budget last night. Building starts in May. "
    "The old reading room will be sold to a housing trust.",
    "Two climbers were rescued from the north ridge at dawn. Both are in hospital. "
    "A helicopter had been turned back twice by strong wind.",
]
GOLD = [
    "The harbour ferry resumes on Monday.",
    "Frost ruined the cherry crop.",
    "A library budget was approved.",
    "Two climbers were rescued.",
]
OUTPUTS = [document.split(". ")[0] + "." for document in DOCUMENTS]
PAIRS = [([gold], output) for gold, output in zip(GOLD, OUTPUTS, strict=True)]
SHUFFLED = [2, 0, 3, 1]


def rows_of(order=range(4), **columns):
    return [{name: column[row] for name, column in columns.items()} for row in order]


def lines(texts):
    return "".join(f"{text}\n" for text in texts)


def table(rows, header=None, **dialect):
    buffer = io.StringIO()
    header = list(rows[0]) if header is None else header
    csv.writer(buffer, **dialect).writerows(filter(None, [header, *(r.values() for r in rows)]))
    return buffer.getvalue()


def as_input(data):
    return Path(data) if isinstance(data, str) else data


def load(data, *ref, limit=None, **reading):
    references = list(map(as_input, ref))
    return load_corpus(as_input(data), ref=references, reading=Reading(**reading), limit=limit)


def read(data, *ref, **reading):
    return list(load(data, *ref, **reading).corpus)


def texts(data, *ref, **reading):
    return [(example.articles, example.references) for example in read(data, *ref, **reading)]


def join(outputs, *ref, data=None, common_ids=False, **reading):
    loaded, joined = join_outputs(
        data,
        {"system": as_input(outputs)},
        ref=list(map(as_input, ref)),
        reading=Reading(**reading),
        common_ids=common_ids,
    )
    return loaded, joined["system"]


def pairs(outputs, *ref, **options):
    """Return each example's references, with the summary that is scored against them."""
    loaded, output = join(outputs, *ref, **options)
    return list(zip(loaded.corpus.references, output.texts, strict=True))
