import numpy as np

from sumbench.text.cluster import Cluster
from sumbench.utils.arrays import Floats
from sumbench.utils.options import Count

# By the decile of a sentence's position in its article.
_POSITION_SCORES = np.array([0.17, 0.23, 0.14, 0.08, 0.05, 0.04, 0.06, 0.04, 0.04, 0.15])


def teaser(cluster: Cluster, *, keywords: Count = 10, ideal_length: Count = 20) -> Floats:
    """TextTeaser: keywords, title words, sentence length and position.

    Paper: Balbin 2013 (TextTeaser), with PyTeaser 2.0's formulas
    Words are stemmed, and position counts within the article. Of equally frequent keywords,
    the earlier one ranks higher.
    """
    size, sentences, frequencies = len(cluster), cluster.token_sentences, cluster.term_frequencies
    top_terms = np.argsort(-frequencies, kind="stable")[:keywords]
    term_weights = np.zeros(len(frequencies))
    term_weights[top_terms] = 1 + 1.5 * frequencies[top_terms] / len(cluster.terms)
    weights = np.where(cluster.is_content, term_weights[cluster.terms], 0)
    summation = np.bincount(sentences, weights, size) / (10 * cluster.token_counts)

    keyword_tokens = weights.nonzero()[0]
    left, right = keyword_tokens[:-1], keyword_tokens[1:]
    pair_scores = weights[left] * weights[right] / (right - left) ** 2
    pair_scores[sentences[left] != sentences[right]] = 0
    distinct = 1 + cluster.sum_by_sentence(np.sign(term_weights)[cluster.counts.indices])
    density = np.bincount(sentences[right], pair_scores, size) / (distinct * (distinct + 1))

    length = 1 - np.abs(ideal_length - cluster.token_counts) / ideal_length
    position = _POSITION_SCORES[(10 * (cluster.positions + 1) - 1) // cluster.article_sizes]
    frequency = 10 * (summation + density)
    return (1.5 * _compute_title_overlap(cluster) + frequency + length + position) / 4


def _compute_title_overlap(cluster: Cluster) -> Floats | float:
    lexicon, language = cluster.lexicon, cluster.language
    words = lexicon.encode([cluster.title]).ids
    words = words[lexicon.map_words(language.is_stop_word)[words] == 0]
    if not len(words):
        return 0.0
    stem_ids = lexicon.get_stem_ids(language.stem)
    is_in_title = np.isin(stem_ids[cluster.word_ids], stem_ids[words]) & cluster.is_content
    return np.bincount(cluster.token_sentences, is_in_title, len(cluster)) / len(words)
