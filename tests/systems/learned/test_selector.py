"""The selections of `coverage` and `learned`: overlap and readability. Texts are model-written."""

import gzip
import json
from collections import Counter
from itertools import islice, pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sumbench.datasets.example import clean_reference, split_articles
from sumbench.metrics.rouge.pairs import score_pairs
from sumbench.settings import Budget
from sumbench.systems.extractive.selection import select_summary
from sumbench.systems.learned.network import Estimate
from sumbench.systems.learned.readability import find_passages
from sumbench.systems.learned.selector import build_selector
from sumbench.text.context import count_orphans, find_leading_quotations
from sumbench.text.segmentation.typography import Typography
from tests.helpers.support import build_sample_rows
from tests.systems.learned.support import (
    STORY,
    build_cluster,
    build_source,
    generate_examples,
    summarize,
)

both_methods = pytest.mark.parametrize("algo", ["coverage", "learned"])

DEPENDENT = [
    "They were wrapped in blankets and given soup at a school.",
    "‘Never have islanders seen weather like this,’ she told reporters.",
    "But ticket sales had been falling for several years already.",
]
QUOTATION = [
    '"We could not see the lighthouse at all.',
    "The fog came down in a minute or two.",
    'Nobody on board was hurt," the captain said.',
]


def find_readable(*articles):
    source = build_source(*articles)
    pairs = zip(source.cluster.sentences, find_passages(source).is_readable, strict=True)
    return [text for text, is_readable in pairs if is_readable]


def get_occurrence_sentences(source):
    return source.cluster.token_sentences[source.ngrams.occurrence_tokens]


def match_sentences(source, indices):
    """Return the match probabilities for a reference that consists of these sentences."""
    ids = source.ngrams.occurrence_ngrams
    counts = np.bincount(ids, np.isin(get_occurrence_sentences(source), indices))
    ranks = np.arange(len(ids)) - source.ngrams.occurrence_starts[ids]
    return (ranks < counts[ids]).astype(float)


def select_with_estimate(source, probabilities, max_words, fill=False, context=True):
    selector = build_selector(source, lambda _: Estimate(probabilities, 10), 1, fill, context)
    return select_summary(source.cluster, selector, Budget("words", max_words))


@pytest.mark.parametrize(
    "fragment",
    [
        "Photo: Harbour Press",
        "Related: Ten ferries that you should ride at least once this summer.",
        "Get our harbour letter every single week.",
        "Do you have a story about the harbour that we should hear?",
        "For more information on ferries in the area, visit the harbour office.",
        "Ann Lee is a reporter for the harbour desk of this paper.",
        "The ferry lies on the rocks near the lighthouse on Monday. (Ann Lee/Harbour Press)",
        "Ferry runs aground near the old lighthouse in thick fog",
        "SIGN UP TODAY FOR ALL THE HARBOUR NEWS.",
        "Write to the harbour desk at desk@harbour.example with your story.",
        "[Read more about the history of the harbour ferry.]",
        "The ferry was built in a yard that has since...",
        '"We could not see the lighthouse at all from the bridge of the ferry.',
        'Nobody on board the ferry was hurt," the captain said.',
    ],
)
def test_boilerplate_and_fragments_are_unreadable(fragment):
    assert find_readable("\n\n".join([*STORY[:2], fragment, *STORY[2:]])) == STORY


def test_a_short_unrelated_article_is_unreadable():
    notice = "This site stores small files on your device to remember your choices."
    assert find_readable(notice, " ".join(STORY)) == STORY


@pytest.mark.parametrize("restyle", [str.lower, str.upper, lambda text: text.rstrip(".")])
def test_the_style_of_the_entire_text_is_no_defect(restyle):
    lines = list(map(restyle, STORY))
    assert find_readable("\n\n".join(lines)) == lines


@both_methods
@pytest.mark.parametrize("words", [30, 45, 60, 250])
def test_a_quotation_is_selected_atomically(algo, words):
    cluster = build_cluster("\n\n".join([" ".join(QUOTATION), *STORY]))
    sentences = summarize(algo, cluster, amount=words).sentences
    assert [line for line in sentences if line in QUOTATION] in ([], QUOTATION)


@both_methods
def test_a_near_duplicate_is_excluded(algo):
    paraphrase = "On Monday a harbour ferry ran aground close to the old lighthouse."
    summary = summarize(f"{algo}:fill=true", build_cluster(" ".join(STORY), paraphrase)).sentences
    assert len(summary) == len(STORY)
    assert (paraphrase in summary) != (STORY[0] in summary)


@both_methods
@pytest.mark.parametrize(("unit", "amount"), [("words", 3), ("words", 250), ("ratio", 0.5)])
@pytest.mark.parametrize(
    ("language", "articles"),
    [
        ("en", ["Go"]),
        ("en", ["It is what it is. They were there."]),
        ("en", ["STORM WARNING ISSUED. BOATS MUST STAY IN PORT."]),
        ("en", ["", "...", STORY[0], STORY[0]]),
        ("en", ['the mill reopened . " about 40 staff returned , " he said .']),
        ("ru", ["В городе открыли новый парк. Жители посадили в парке липы."]),
        ("zh", ["新的地铁今天开通。他说：“乘客超过十万人。”"]),
    ],
)
def test_degenerate_sources_get_a_summary(algo, unit, amount, language, articles):
    with np.errstate(divide="raise", invalid="raise", over="raise"):
        summary = summarize(algo, build_cluster(*articles, language=language), unit, amount)
    assert 0 < len(set(summary.sentences)) == len(summary.sentences)


@both_methods
@given(
    st.lists(st.sampled_from([*STORY, *DEPENDENT, " ".join(QUOTATION), "|||||"]), max_size=12),
    st.sampled_from(
        [("words", 15), ("words", 40), ("words", 90), ("sentences", 1), ("ratio", 0.6)]
    ),
)
def test_no_sentence_is_an_orphan_and_articles_keep_their_order(algo, lines, budget):
    cluster = build_cluster(*split_articles("\n\n".join([STORY[0], *lines])))
    summary = summarize(algo, cluster, *budget)
    assert summary.indices
    assert count_orphans(cluster, summary.indices) == 0
    articles = cluster.articles[summary.indices].tolist()
    assert summary.indices == sorted(
        summary.indices, key=lambda index: (articles.index(cluster.articles[index]), index)
    )


@both_methods
def test_a_long_summary_is_filled_without_duplicates(algo):
    article = " ".join(example.articles[0] for example in generate_examples(60, 0))
    assert len(set(summarize(algo, build_cluster(article), "sentences", 300).sentences)) == 300


@pytest.mark.parametrize(("context", "expected"), [(True, [0, 1, 2]), (False, [0, 2])])
def test_a_sentence_is_selected_with_its_dependency(context, expected):
    source = build_source("\n\n".join([*STORY[:2], DEPENDENT[0], *STORY[2:]]))
    summary = select_with_estimate(source, match_sentences(source, [0, 2]), 40, context=context)
    assert summary.indices == expected


@pytest.mark.parametrize(("context", "expected"), [(True, [4, 3]), (False, [3, 4])])
def test_the_article_with_the_lead_sentence_comes_first(context, expected):
    source = build_source(f"Harbour news\n\nShare\n\nPrint\n\n{STORY[2]}", " ".join(STORY[:2]))
    summary = select_with_estimate(source, match_sentences(source, [3, 4]), 26, context=context)
    assert summary.indices == expected


@pytest.mark.parametrize(("context", "expected"), [(True, [0, 2]), (False, [0, 3])])
def test_the_sentence_that_introduces_a_name_is_preferred(context, expected):
    introduction = "Captain Ann Lee commanded many large boats across northern waters proudly."
    use = "Owners gave Lee several medals honouring courage shown amid past gales."
    source = build_source("\n\n".join([STORY[0], STORY[3], introduction, use]))
    # The sentence that only uses the name has a slightly higher value.
    probabilities = np.array([0.9, 0.0, 0.300, 0.303])[get_occurrence_sentences(source)]
    assert select_with_estimate(source, probabilities, 25, True, context).indices == expected


def test_a_sentence_score_is_its_clipped_overlap_per_token():
    def count_ngrams(sentence):
        words = source.cluster.words(sentence)
        return Counter([*words, *pairwise(words)])

    source = build_source(" ".join(STORY))
    summary = select_with_estimate(source, match_sentences(source, [1]), 100, fill=True)
    assert len(summary.indices) > 1
    for index, score in zip(summary.indices, summary.scores, strict=True):
        overlap = (count_ngrams(index) & count_ngrams(1)).total()
        assert score == pytest.approx(overlap / len(source.cluster.words(index)))


@both_methods
def test_a_chat_is_summarized_by_its_content_and_names_both_speakers(algo):
    turns = [
        "Ann: hey",
        "Bo: oh yeah you know I think I just like you, you know",
        "Ann: can you bring the ferry tickets on Monday?",
        "Bo: the tickets are at the harbour office",
        "Ann: ok ok thanks, yeah I know",
    ]
    assert summarize(algo, build_cluster("\n".join(turns)), amount=20).sentences == turns[2:4]


@both_methods
def test_a_heading_of_a_technical_text_is_not_selected(algo):
    heading = "Why the harbour ferry ran aground"
    body = [line.replace("ferry", "ferry (a) (b)") for line in STORY]
    source = build_source("\n\n".join([heading, *body]))
    assert source.is_technical
    assert summarize(f"{algo}:fill=true", source.cluster).sentences == body


def test_the_search_finds_one_long_sentence_that_beats_short_ones_of_a_higher_rate():
    source = build_source("\n\n".join(["Six men rowed out past buoys.", *STORY[:2]]))
    probabilities = np.array([0.5, 0.45, 0.0])[get_occurrence_sentences(source)]
    assert select_with_estimate(source, probabilities, 12).indices == [1]


@both_methods
def test_long_reports_fill_most_of_a_long_budget(algo, shared):
    with gzip.open(shared / "data/domains/validation/govreport.jsonl.gz") as file:
        documents = [json.loads(line)["document"] for line in islice(file, 0, 10, 2)]
    summaries = [summarize(algo, build_cluster(text), amount=570) for text in documents]
    assert np.mean([len(summary.text.split()) for summary in summaries]) > 0.85 * 570


def test_coverage_beats_lead_on_the_sample():
    rows = build_sample_rows()
    assert compute_mean_scores("coverage", rows, 70)[0] > compute_mean_scores("lead", rows, 70)[0]


def compute_mean_scores(algo, rows, words):
    clusters = (build_cluster(*split_articles(row["document"])) for row in rows)
    summaries = [summarize(algo, cluster, amount=words).text for cluster in clusters]
    pairs = score_pairs(summaries, [clean_reference(row["summary"]) for row in rows])
    return 100 * np.mean([[pair["rouge1"].f, pair["rouge2"].f] for pair in pairs], axis=0)


@pytest.mark.parametrize(
    ("algo", "minimums"), [("coverage", [47.6, 17.5]), ("learned", [48.3, 18.2])]
)
def test_scores_on_validation(clusters, algo, minimums):
    """Also fails if the features change and the default model is not fitted again."""
    assert (compute_mean_scores(algo, clusters, 250) > minimums).all()


@both_methods
def test_summaries_of_validation_start_with_a_lead_sentence(clusters, algo):
    has_lead = []
    for row in clusters[:100]:
        cluster = build_cluster(*split_articles(row["document"]))
        first = summarize(algo, cluster).indices[0]
        is_quotation = find_leading_quotations(Typography(cluster))[first]
        has_lead.append(cluster.positions[first] < 3 and not is_quotation)
    assert np.mean(has_lead) >= 0.95
