import re
from collections.abc import Iterator
from itertools import pairwise

import numpy as np
from scipy.sparse import csr_array

from sumbench.systems.extractive.pagerank import compute_pagerank
from sumbench.text.cluster import Cluster
from sumbench.text.tokenization.parts_of_speech import tag_parts_of_speech
from sumbench.utils.arrays import Floats
from sumbench.utils.options import Count

# Matches tags, one letter per token: adjectives and nouns that end in a noun, or a verb.
_PHRASE = re.compile("[JN]*N|V")


def keyphrase(cluster: Cluster, *, phrases: Count = 25, window: Count = 3) -> Floats:
    """PyTextRank's four stages: tag words, rank key phrases, match sentences to them, select.

    Paper: Mihalcea and Tarau 2004; Nathan 2016 (PyTextRank 1.1)
    It stems instead of lemmatizing, chunks by a tag pattern instead of a parser, and uses the
    exact Jaccard index instead of MinHash's estimate.
    """
    return score_tagged_sentences(cluster, tag_parts_of_speech(cluster), phrases, window)


def score_tagged_sentences(cluster: Cluster, tags: str, phrase_count: int, window: int) -> Floats:
    """Run the stages after tagging. `tags` has N, V, J or - for each token."""
    scores = np.zeros(len(cluster))
    ranks = _rank_terms(cluster, tags, window)
    ranked_phrases = sorted(_rank_phrases(cluster, tags, ranks), key=lambda pair: -pair[1])
    top_phrases, terms = ranked_phrases[:phrase_count], cluster.counts.indices
    term_counts = cluster.sum_by_sentence(np.ones(len(terms)))
    total_rank = sum(rank for _, rank in top_phrases)
    for phrase, rank in top_phrases:
        is_in_phrase = np.zeros(len(ranks))
        is_in_phrase[list(phrase)] = 1
        overlap = cluster.sum_by_sentence(is_in_phrase[terms])
        scores += rank / total_rank * overlap / (term_counts + len(phrase) - overlap)
    return scores


def _rank_terms(cluster: Cluster, tags: str, window: int) -> Floats:
    """PageRank over edges from each tagged word to those up to `window` tokens later."""
    is_tagged = np.frombuffer(tags.encode(), np.uint8) != ord("-")
    sentences, terms = cluster.token_sentences, cluster.terms
    edges = [np.zeros((2, 0), np.int64)]
    for gap in range(1, min(window, int(cluster.token_counts.max())) + 1):
        is_edge = is_tagged[:-gap] & is_tagged[gap:] & (sentences[:-gap] == sentences[gap:])
        edges.append(np.stack([terms[:-gap][is_edge], terms[gap:][is_edge]]))
    sources, targets = np.concatenate(edges, axis=1)
    shape = (len(cluster.term_frequencies),) * 2
    return compute_pagerank(csr_array((np.ones(len(sources)), (sources, targets)), shape=shape))


def _rank_phrases(
    cluster: Cluster, tags: str, ranks: Floats
) -> Iterator[tuple[frozenset[int], float]]:
    """A phrase gets its best term's rank, divided by the number of phrases that have used it."""
    terms, term_ranks = cluster.terms.tolist(), ranks.tolist()
    phrases = dict.fromkeys(
        frozenset(terms[match.start() : match.end()])
        for start, end in pairwise(cluster.token_starts.tolist())
        for match in _PHRASE.finditer(tags, start, end)
    )
    use_counts = [0] * len(ranks)
    for phrase in phrases:
        term = max(sorted(phrase), key=term_ranks.__getitem__)
        if len(phrase) == 1:
            yield phrase, term_ranks[term] / 2
        else:
            use_counts[term] += 1
            yield phrase, term_ranks[term] / use_counts[term]
