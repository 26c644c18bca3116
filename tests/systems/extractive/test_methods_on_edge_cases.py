import time

import pytest

from sumbench import summarize
from sumbench.datasets.example import Example
from sumbench.settings import Budget
from sumbench.systems.extractive import CORE, lsa
from sumbench.systems.extractive.selection import select_summary
from sumbench.systems.registry import find_systems
from sumbench.text import cluster as cluster_module
from sumbench.text.tokenization.words import count_words
from tests.helpers.support import build_cluster, build_sample_rows

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

VARIANTS = (
    "qr:rank=2",
    "qr:weighting=tfidf",
    "lsa:variant=steinberger-jezek",
    "lexrank:continuous=true",
)
ALL = (*CORE, *VARIANTS)
BUDGETS = [Budget("sentences", 2), Budget("words", 1), Budget("words", 12), Budget("ratio", 0.5)]
EDGE_CASES = [
    ("", "en"),
    ("?! ||||| ...", "en"),
    ("Whale.", "en"),
    ("It is what it is. They were there. So was he.", "en"),
    ("STORM WARNING ISSUED. BOATS MUST STAY IN PORT. WINDS WILL EASE.", "en"),
    ("Jets were grounded. Flights moved. ||||| " * 3, "en"),
    ("Penguins huddle. Copper slid. Lava buried roads. It is.", "en"),
    ("Dogs chase geese. Geese chase dogs. Dogs chase dogs. Geese chase.", "en"),
    *(
        ("В городе открыли парк. Парк большой. Жители посадили липы.", code)
        for code in ("en", "ru")
    ),
    *(("地铁今天开通。首日乘客很多。明年延长线路。", code) for code in ("en", "zh")),
]


def summarize_budgets(algo, text, language="en", budgets=BUDGETS):
    method, cluster = find_systems([algo])[0], build_cluster(text, language)
    ranking = method.rank(cluster, ["Dogs and the storm."])
    return cluster, [select_summary(cluster, ranking, budget) for budget in budgets]


@pytest.mark.parametrize("algo", ALL)
def test_summary_is_valid_under_every_budget(algo):
    for text, language in EDGE_CASES:
        cluster, summaries = summarize_budgets(algo, text, language)
        for budget, summary in zip(BUDGETS, summaries, strict=True):
            assert bool(summary.sentences) == bool(len(cluster)), (text, budget)
            assert summary.indices == sorted(summary.indices)
            assert len(set(summary.sentences)) == len(summary.sentences)
            assert all(sentence in text for sentence in summary.sentences)
            size = (
                count_words([summary.text])[0] if budget.unit == "words" else len(summary.indices)
            )
            assert size <= (2 if budget.unit == "ratio" else budget.amount)
        if algo != "oracle":
            assert len(summaries[0].sentences) == min(2, len(cluster)), text


@pytest.mark.parametrize("algo", [algo for algo in ALL if algo != "oracle"])
def test_summarizing_cases(cases, algo):
    for case in (case for case in cases if case["task"] == "summarize"):
        text = " ".join(case["text"].replace("{i}", str(i)) for i in range(case.get("repeat", 1)))
        method = "first-k:k=1" if "method" in case else algo.replace("first-k", "first-k:k=9")
        summary = summarize(text, method, max_sentences=case["max_sentences"])
        expect, sentences = case["expect"], summary.sentences
        assert len(sentences) == expect.get("sentences", 2) == len(set(sentences)), case["id"]
        assert expect.get("contains", "") in summary.text, case["id"]
        assert expect.get("not_contains", "\0") not in summary.text, case["id"]
        assert len(summary.text.split()) <= expect.get("max_words", 999), case["id"]


@pytest.mark.parametrize("algo", ALL)
def test_a_sweep_equals_each_budget_alone(algo):
    text, budgets = build_sample_rows()[3]["document"], [Budget("words", n) for n in (200, 30, 90)]
    separate = [summarize_budgets(algo, text, budgets=[budget])[1][0] for budget in budgets]
    assert summarize_budgets(algo, text, budgets=budgets)[1] == separate


def test_shared_computation_counts_toward_each_budget(monkeypatch):
    clock, calls, compute_svd = [0.0], [], lsa.compute_svd

    def compute_svd_in_one_second(*arguments):
        clock[0] += 1
        calls.append(arguments)
        return compute_svd(*arguments)

    monkeypatch.setattr(time, "perf_counter", lambda: clock[0])
    monkeypatch.setattr(lsa, "compute_svd", compute_svd_in_one_second)
    example = Example("a", [], [], cluster=build_cluster(build_sample_rows()[0]["document"]))
    budgets = [Budget("words", n) for n in (30, 60, 90)]
    (outputs,) = find_systems(["lsa"])[0].generate([example], budgets)
    assert len(calls) == 1
    assert [output.seconds for output in outputs] == [1, 1, 1]


@pytest.mark.parametrize("algo", ["textrank", "lexrank", "bm25", "pacsum", "submodular"])
def test_large_clusters_are_shortlisted_and_still_fill_the_budget(algo, monkeypatch):
    monkeypatch.setattr(cluster_module, "SHORTLIST_SIZE", 8)
    budgets = [Budget("sentences", 5), Budget("sentences", 12)]
    cluster, (few, many) = summarize_budgets(
        algo, build_sample_rows()[0]["document"], budgets=budgets
    )
    assert cluster.cosines.shape == (8, 8)
    assert set(few.indices) < set(cluster.shortlist) < set(many.indices)
    assert len(many.indices) == 12
