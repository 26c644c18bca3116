"""`vectors=MODEL`, against embeddings that are computed one sentence at a time."""

import networkx as nx
import numpy as np
import pytest

import sumbench
from sumbench.inference.encoder import Encoder
from sumbench.settings import Budget
from sumbench.systems.extractive.selection import select_summary
from sumbench.systems.registry import find_systems
from tests.helpers.support import build_cluster, build_sample_rows

pytestmark = pytest.mark.models

MODEL = "sentence-transformers/all-MiniLM-L6-v2"


@pytest.fixture(scope="module")
def cluster():
    return build_cluster(build_sample_rows()[0]["document"])


@pytest.fixture(scope="module")
def embeddings(cluster):
    from transformers import AutoModel, AutoTokenizer

    tokenizer, model = AutoTokenizer.from_pretrained(MODEL), AutoModel.from_pretrained(MODEL)
    states = [model(**tokenizer(text, return_tensors="pt"))[0][0] for text in cluster.sentences]
    means = np.array([state.mean(0).tolist() for state in states])
    return means / np.linalg.norm(means, axis=1, keepdims=True)


def rank_sentences(algo, cluster):
    (method,) = find_systems([f"{algo}vectors={MODEL}"])
    return method.rank(cluster)


def compute_cosine(a, b):
    return a @ b / np.linalg.norm(a) / np.linalg.norm(b)


def test_lexrank_is_pagerank_on_the_cosines(cluster, embeddings):
    ranks = nx.pagerank(nx.DiGraph((embeddings @ embeddings.T).clip(0)), tol=1e-10)
    actual = rank_sentences("lexrank:continuous=true,", cluster)
    assert actual == pytest.approx([ranks[index] for index in range(len(cluster))], abs=1e-5)


def test_pacsum_sums_the_cosines(cluster, embeddings):
    cosines = embeddings @ embeddings.T
    expected = (cosines - cosines.min()).sum(axis=1) - (1 - cosines.min())
    assert rank_sentences("pacsum:earlier=1,later=1,", cluster) == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("algo", ["mmr", "centroid"])
def test_greedy_methods_equal_a_naive_loop(algo, cluster, embeddings):
    centroid, selected = embeddings.sum(axis=0), []

    def compute_score(index):
        if algo == "centroid":
            return compute_cosine(embeddings[[*selected, index]].sum(axis=0), centroid)
        return compute_cosine(embeddings[index], centroid) - max(
            [0, *embeddings[selected] @ embeddings[index]]
        )

    for _ in range(4):
        selected.append(max(set(range(len(cluster))) - set(selected), key=compute_score))
    summary = select_summary(cluster, rank_sentences(f"{algo}:", cluster), Budget("sentences", 4))
    assert summary.indices == sorted(selected)


def test_run_encodes_each_cluster_once(monkeypatch):
    tokenize, encoded = Encoder.tokenize, []

    def record(encoder, sentences):
        encoded.append(sentences[0])
        return tokenize(encoder, sentences)

    monkeypatch.setattr(Encoder, "tokenize", record)
    algos = [f"{name}:vectors={MODEL}" for name in ("lexrank", "centroid", "mmr", "pacsum")]
    sumbench.run(algos, data="sample", limit=5, out="run")
    for row in build_sample_rows(5):
        assert encoded.count(build_cluster(row["document"]).sentences[0]) == 1
