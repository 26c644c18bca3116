"""Each method against an independent computation, on words that stemming does not change."""

import math
from collections import Counter
from itertools import combinations, pairwise
from types import SimpleNamespace

import networkx
import numpy as np
import pytest
import scipy.linalg
import scipy.stats
import summa.summarizer
from scipy.optimize import LinearConstraint, milp
from scipy.sparse import csr_array
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.metrics.pairwise import cosine_similarity
from sumy.models.dom import ObjectDocumentModel, Paragraph, Sentence
from sumy.summarizers.luhn import LuhnSummarizer

from sumbench import score_pair, summarize
from sumbench.settings import Budget
from sumbench.systems.extractive import icsi, keyphrase, submodular
from sumbench.systems.extractive.selection import Selection, select_summary
from sumbench.systems.registry import find_systems
from sumbench.text.tokenization.parts_of_speech import tag_parts_of_speech
from tests.helpers.support import build_cluster

SENTENCE_COUNT = 5


@pytest.fixture(params=range(8))
def text(request):
    rng = np.random.default_rng(request.param)
    probabilities = 1 / np.arange(3, 63)
    words = [
        [
            f"w{n}"
            for n in rng.choice(60, rng.integers(5, 18), p=probabilities / probabilities.sum())
        ]
        for _ in range(14)
    ]
    lines = [" ".join(sentence) for sentence in words]
    source = " ||||| ".join("\n".join(lines[start : start + 5]) for start in (0, 5, 10))
    return SimpleNamespace(
        words=words,
        lines=lines,
        cluster=build_cluster(source, title="w0 w7", splitter="lines"),
        counts=CountVectorizer().fit_transform(lines).toarray().astype(float),
        tfidf=TfidfVectorizer(norm=None).fit_transform(lines).toarray(),
    )


def find_method(algo):
    return find_systems([algo])[0]


def rank(algo, text):
    return find_method(algo).rank(text.cluster)


def select_in_order(algo, text, *references, count=SENTENCE_COUNT):
    """Return the sentence indices in order of selection."""
    selection = Selection(text.cluster, Budget("sentences", count))
    find_method(algo).rank(text.cluster, *references)(selection)
    return selection.indices


def select_greedily(objective, size=14):
    selected = []
    for _ in range(SENTENCE_COUNT):
        remaining = [index for index in range(size) if index not in selected]
        selected.append(max(remaining, key=lambda index: round(objective(selected, index), 10)))
    return selected


def approx_pagerank(weights):
    graph = networkx.from_numpy_array(np.array(weights, float), create_using=networkx.DiGraph)
    return pytest.approx(
        list(networkx.pagerank(graph, tol=1e-13, max_iter=1000).values()), abs=1e-9
    )


def test_plain_qr_selects_the_pivots_of_scipy(text):
    pivots = scipy.linalg.qr(text.counts.T, pivoting=True)[2]
    norms = (text.counts**2).sum(axis=1)
    assert norms[pivots[0]] == norms.max()
    assert select_in_order("qr:weighting=count,position=0", text, count=14) == pivots.tolist()


def test_qr_options_weigh_the_matrix_as_documented(text):
    positions, sizes = np.arange(14) % 5, np.repeat([5, 5, 4], [5, 5, 4])
    scale = (1 + 2 * np.exp(-8 * positions / sizes)) / np.sqrt(text.counts.sum(axis=1))
    contains = text.counts > 0
    articles = sum(contains[start : start + 5].any(axis=0) for start in (0, 5, 10))
    salience = contains * np.sqrt(np.log(1 + contains.sum(axis=0)) * articles)
    for weighting, matrix in (("tfidf", text.tfidf), ("salience", salience)):
        weighted, algo = matrix.T * scale, f"qr:weighting={weighting},normalize=0.5,position=2"
        assert (
            select_in_order(algo, text)
            == scipy.linalg.qr(weighted, pivoting=True)[2][:SENTENCE_COUNT].tolist()
        )
        _, values, vectors = np.linalg.svd(weighted, full_matrices=False)
        reduced = (values[:, None] * vectors)[:6]
        assert (
            select_in_order(f"{algo},rank=6", text)
            == scipy.linalg.qr(reduced, pivoting=True)[2][:SENTENCE_COUNT].tolist()
        )


def test_qr_skips_a_paraphrase_that_leverage_selects():
    text = "Owls hunt voles nightly. Voles hunt owls nightly. Rain fell."
    assert summarize(text, "qr", max_sentences=2).indices == [0, 2]
    assert summarize(text, "leverage", max_sentences=2).indices == [0, 1]


def test_luhn_equals_sumy(text):
    tokenizer = SimpleNamespace(to_words=str.split)
    sumy_luhn = LuhnSummarizer()
    sumy_luhn.max_gap_size = 5
    sentences = [Sentence(line, tokenizer) for line in text.lines]
    significant = sumy_luhn._get_significant_words(
        ObjectDocumentModel([Paragraph(sentences)]).words
    )
    assert rank("luhn", text) == pytest.approx(
        [sumy_luhn.rate_sentence(s, significant) for s in sentences]
    )


def test_luhn_ends_a_run_after_four_other_words():
    cluster = build_cluster("Owl a a a a owl. Owl a a a a a owl.")
    assert find_method("luhn").rank(cluster).tolist() == [4 / 6, 1]


def test_lsa_equals_a_direct_svd(text):
    _, values, vectors = np.linalg.svd(text.counts.T, full_matrices=False)
    assert select_in_order("lsa", text) == select_greedily(
        lambda selected, index: abs(vectors[len(selected), index])
    )
    strong = (values[:, None] * vectors)[values >= values[0] / 2]
    assert rank("lsa:variant=steinberger-jezek", text) == pytest.approx(
        np.linalg.norm(strong, axis=0)
    )


def test_textrank_equals_summa_weights_under_networkx(text):
    similarity = summa.summarizer._get_similarity
    weights = [[similarity(a, b) * (a is not b) for b in text.lines] for a in text.lines]
    assert rank("textrank", text) == approx_pagerank(weights)


def test_lexrank_equals_scikit_learn_under_networkx(text):
    cosines = cosine_similarity(text.tfidf)
    assert rank("lexrank:threshold=0.3", text) == approx_pagerank(cosines > 0.3)
    assert rank("lexrank:continuous=true", text) == approx_pagerank(cosines)


def test_bm25_equals_a_naive_loop_under_networkx(text):
    frequencies = Counter(word for words in text.words for word in set(words))
    idf = {
        word: math.log((14 - count + 0.5) / (count + 0.5)) for word, count in frequencies.items()
    }
    floor, mean = 0.25 * np.mean(list(idf.values())), np.mean(list(map(len, text.words)))

    def weight(query, other):
        damping = 1.2 * (0.25 + 0.75 * len(other) / mean)
        return sum(
            (idf[w] if idf[w] >= 0 else floor) * other.count(w) * 2.2 / (other.count(w) + damping)
            for w in query
        )

    assert rank("bm25", text) == approx_pagerank(
        [[weight(a, b) * (a is not b) for b in text.words] for a in text.words]
    )


def test_sumbasic_equals_a_naive_loop(text):
    counts = Counter(word for words in text.words for word in words)

    def objective(selected, index):
        probabilities = {
            w: (n / counts.total()) ** 2 ** sum(w in text.words[c] for c in selected)
            for w, n in counts.items()
        }
        best = max(
            probabilities[w]
            for i, words in enumerate(text.words)
            if i not in selected
            for w in words
        )
        sentence_probabilities = [probabilities[word] for word in text.words[index]]
        return np.mean(sentence_probabilities) * (best in sentence_probabilities)

    assert select_in_order("sumbasic", text) == select_greedily(objective)


def test_kl_equals_scipy_entropy(text):
    def objective(selected, index):
        return -scipy.stats.entropy(
            text.counts.sum(axis=0), text.counts[[*selected, index]].sum(axis=0) + 0.5
        )

    assert select_in_order("kl", text) == select_greedily(objective)


def test_teaser_equals_a_naive_loop(text):
    counts = Counter(word for words in text.words for word in words)
    keywords = {word: 1 + 1.5 * count / counts.total() for word, count in counts.most_common(10)}
    by_decile, expected = [0.17, 0.23, 0.14, 0.08, 0.05, 0.04, 0.06, 0.04, 0.04, 0.15], []
    for index, words in enumerate(text.words):
        matches = [
            (offset, keywords[word]) for offset, word in enumerate(words) if word in keywords
        ]
        k = 1 + len(keywords.keys() & words)
        dbs = sum(a * b / (j - i) ** 2 for (i, a), (j, b) in pairwise(matches)) / (k * (k + 1))
        sbs = sum(weight for _, weight in matches) / (10 * len(words))
        title = sum(word in ("w0", "w7") for word in words) / 2
        position = by_decile[math.ceil(10 * (index % 5 + 1) / (5 if index < 10 else 4)) - 1]
        expected.append(
            (1.5 * title + 10 * (sbs + dbs) + 1 - abs(20 - len(words)) / 20 + position) / 4
        )
    assert rank("teaser", text) == pytest.approx(expected)


def test_keyphrase_stages_on_given_tags():
    cluster = build_cluster("Red fox digs. Red hen flees. Old fox naps.")
    graph = networkx.DiGraph()
    for words in (["red", "fox", "digs"], ["red", "hen", "flees"], ["old", "fox", "naps"]):
        graph.add_edges_from(combinations(words, 2))
    rank = networkx.pagerank(graph, tol=1e-13, max_iter=1000)
    phrases = {"red fox": rank["fox"], "red hen": rank["hen"], "old fox": rank["fox"] / 2}
    phrases |= {verb: rank[verb] / 2 for verb in ("digs", "flees", "naps")}
    expected = [
        sum(v * len(words & {*p.split()}) / len(words | {*p.split()}) for p, v in phrases.items())
        for words in (set(cluster.words(index)) for index in range(3))
    ]
    actual = keyphrase.score_tagged_sentences(cluster, "JNV" * 3, phrase_count=25, window=3)
    assert actual == pytest.approx(np.array(expected) / sum(phrases.values()))


def test_part_of_speech_tags():
    assert tag_parts_of_speech(build_cluster("The angry farmer quickly sold potatoes.")) == "-JN-VN"


@pytest.mark.parametrize("weight", [0.5, 1])
def test_mmr_equals_a_naive_loop(text, weight):
    cosines = cosine_similarity(text.tfidf)
    relevance = cosine_similarity(text.tfidf, [text.tfidf.sum(axis=0)])[:, 0]
    expected = select_greedily(
        lambda c, i: weight * relevance[i] - (1 - weight) * cosines[i, c].max(initial=0)
    )
    assert select_in_order(f"mmr:relevance={weight}", text) == expected


def test_centroid_equals_a_naive_loop(text):
    center = text.tfidf.sum(axis=0)
    center[center < 0.1 * center.max()] = 0
    expected = select_greedily(
        lambda c, i: cosine_similarity([text.tfidf[[*c, i]].sum(axis=0)], [center]).item()
    )
    assert select_in_order("centroid", text) == expected


def test_pacsum_equals_a_naive_loop(text):
    edges = {(i, j): text.tfidf[i] @ text.tfidf[j] for i in range(14) for j in range(14) if i != j}
    low, high, expected = min(edges.values()), max(edges.values()), [0] * 14
    for (i, j), edge in edges.items():
        factor = -0.3 if j % 5 < i % 5 else 0.7 if j % 5 > i % 5 else 0.2
        expected[i] += factor * max(edge - low - 0.2 * (high - low), 0)
    assert rank("pacsum:beta=0.2", text) == pytest.approx(expected)


def test_submodular_equals_naive_greedy_and_has_diminishing_returns(text):
    cosines = cosine_similarity(text.tfidf)
    topics, rewards = submodular.assign_topics(cosines), cosines.sum(axis=1) / 14

    def evaluate(selected):
        coverage = sum(min(cosines[i, selected].sum(), 5 * rewards[i]) for i in range(14))
        return coverage + 6 * sum(
            math.sqrt(sum(rewards[j] for j in selected if topics[j] == g)) for g in {*topics}
        )

    assert select_in_order("submodular", text) == select_greedily(
        lambda selected, index: evaluate([*selected, index])
    )
    objective = submodular.Objective(cosines, topics, 5, 6)
    assert (objective.compute_gains([1, 2, 3]) <= objective.compute_gains([1]) + 1e-12).all()


def test_submodular_groups_planted_topics():
    topics = submodular.assign_topics(np.kron(np.eye(2), np.full((5, 5), 0.5)) + np.eye(10) / 2)
    assert topics.tolist() == [0] * 5 + [1] * 5


@pytest.mark.parametrize("budget", [20, 40])
def test_icsi_equals_brute_force(text, budget):
    bigrams = [set(pairwise(words)) for words in text.words]
    weights = Counter(
        bigram for start in (0, 5, 10) for bigram in set().union(*bigrams[start : start + 5])
    )

    def evaluate(selected, min_weight):
        return sum(
            w
            for g in set().union(*(bigrams[i] for i in selected))
            if (w := weights[g]) >= min_weight
        )

    subsets = (s for size in range(9) for s in combinations(range(14), size))
    feasible = [s for s in subsets if sum(len(text.words[i]) for i in s) <= budget]
    summary = select_summary(text.cluster, rank("icsi:min_words=1", text), Budget("words", budget))
    assert evaluate(summary.indices, 2) == max(evaluate(subset, 2) for subset in feasible)
    selected = icsi.maximize_coverage(
        *icsi.find_concepts(text.cluster), np.ones(14, bool), text.cluster.lengths, budget
    )
    assert evaluate(selected.nonzero()[0], 1) == max(evaluate(subset, 1) for subset in feasible)


def test_oracle_equals_a_naive_loop_over_the_scorer(text):
    # Each sentence ends in a unique word, so no bigram across sentences can match.
    lines = [f"{line} end{number}" for number, line in enumerate(text.lines[:10])]
    source = SimpleNamespace(cluster=build_cluster("\n".join(lines), splitter="lines"))
    reference = " ".join(text.lines[10:])

    def objective(selected, index):
        actual = score_pair("\n".join(lines[i] for i in [*selected, index]), reference)
        return actual["rouge1"].f + actual["rouge2"].f

    expected = select_greedily(objective, size=10)
    step_scores = [objective(expected[:step], index) for step, index in enumerate(expected)]
    stop = next(
        (n for n in range(1, SENTENCE_COUNT) if step_scores[n] <= step_scores[n - 1]),
        SENTENCE_COUNT,
    )
    assert select_in_order("oracle", source, [reference]) == expected[:stop]


@pytest.mark.parametrize("budget", [Budget("words", 25), Budget("sentences", 3)])
def test_icsi_ties_do_not_depend_on_variable_order(text, budget, monkeypatch):
    def solve_reversed(costs, constraints, integrality, **options):
        flipped = [LinearConstraint(csr_array(c.A)[:, ::-1], c.lb, c.ub) for c in constraints]
        result = milp(costs[::-1], constraints=flipped, integrality=integrality[::-1], **options)
        return SimpleNamespace(x=result.x[::-1])

    selector = rank("icsi:min_words=1", text)
    expected = select_summary(text.cluster, selector, budget)
    monkeypatch.setattr(icsi, "milp", solve_reversed)
    assert select_summary(text.cluster, selector, budget) == expected
