"""The inputs of the networks: a row of features per n-gram, and features of the whole source.

Saved models depend on each feature's definition and column. Only add features, and then raise
`archive.FORMAT_VERSION` and give older models zero weights for them in `migrations.py`.
"""

from typing import Any, NamedTuple

import cython
import numpy as np
from cython.cimports.libc.math import expf, logf, sqrtf
from cython.cimports.sumbench.systems.learned.views import (
    Float32MatrixView,
    Float32View,
    Int32MatrixView,
)
from cython.cimports.sumbench.utils.views import BoolView, IntView

from sumbench.systems.learned.network import Float32Array
from sumbench.systems.learned.source import Source
from sumbench.systems.learned.statistics import EXPECTED_SCALE, SALIENCE_SCALE, Statistics

# The column groups of the n-gram matrix, in order. The first network reads all but the last.
GROUP_WIDTHS = {
    "distribution": 23,
    "history": 9,
    "words": 24,
    "sentences": 38,
    "placement": 11,
    "context": 28,
}
NGRAM_FEATURE_COUNT = sum(GROUP_WIDTHS.values())
FIRST_STAGE_FEATURE_COUNT = NGRAM_FEATURE_COUNT - GROUP_WIDTHS["context"]
SOURCE_FEATURE_COUNT = 15  # the last is the logarithm of the budget

# Columns that other groups read.
_LOG_COUNT = cython.declare(cython.int, 1)
_LOG_ARTICLE_COUNT = cython.declare(cython.int, 2)
_EARLY_FREQUENCY = cython.declare(cython.int, 5)
_DISPERSION = cython.declare(cython.int, 19)
_NAME_FRACTION = cython.declare(cython.int, 22)
_IS_KNOWN = cython.declare(cython.int, 23)
_RARITY = cython.declare(cython.int, 24)
_LIFT = cython.declare(cython.int, 26)
_REUSE = cython.declare(cython.int, 27)
_RELATIVE_REUSE = cython.declare(cython.int, 30)
_SALIENCE = cython.declare(cython.int, 31)

_SEGMENT_COUNT = cython.declare(cython.int, 16)  # equal parts of the source, for dispersion
_LOG_BATCH_SIZE = cython.declare(cython.int, 2048)
_NEIGHBOR_COUNT = cython.declare(cython.int, 4)  # bigrams on each side of an occurrence
_PERSONS = {
    **dict.fromkeys(["i", "me", "my", "you", "your"], 1),
    **dict.fromkeys(["we", "us", "our"], 2),
}


class Features(NamedTuple):
    ngrams: Float32Array  # a row per n-gram; `add_context_features` fills the last group
    source: Float32Array  # the caller fills in the budget

    def to_matrix(self, rows: slice | np.ndarray = slice(None)) -> Float32Array:
        """Return these rows, each followed by the source features."""
        selected = self.ngrams[rows]
        repeated = np.broadcast_to(self.source, (len(selected), len(self.source)))
        return np.hstack([selected, repeated])


@cython.final
@cython.cclass
class _RowWriter:
    """Writes consecutive columns of a matrix, from `first_column` on in each row.

    Logarithms are computed in batches by NumPy's vectorized loop, so end with `flush`.
    """

    values: Float32View
    width: cython.Py_ssize_t
    first_column: cython.Py_ssize_t
    position: cython.Py_ssize_t
    log_array: Any
    log_values: Float32View
    log_positions: IntView
    log_count: cython.Py_ssize_t

    def __init__(self, matrix: Float32Array, first_column: int = 0) -> None:
        self.values, self.width = matrix.reshape(-1), matrix.shape[1]
        self.first_column = self.position = first_column
        # One more row may be written after the batch is full.
        self.log_values = self.log_array = np.ones(_LOG_BATCH_SIZE + self.width, np.float32)
        self.log_positions = np.empty(len(self.log_values), np.int64)

    @cython.cfunc
    def flush(self) -> cython.void:
        pending = self.log_array[: self.log_count]
        np.log(pending, pending)
        for index in range(self.log_count):
            self.values[self.log_positions[index]] = self.log_values[index]
        self.log_count = 0

    @cython.cfunc
    @cython.inline
    @cython.exceptval(-1)
    def seek(self, row: cython.Py_ssize_t) -> cython.int:
        if self.log_count >= _LOG_BATCH_SIZE:
            self.flush()
        self.position = row * self.width + self.first_column
        return 0

    @cython.cfunc
    @cython.inline
    @cython.exceptval(check=False)
    def write(self, value: cython.float) -> cython.void:
        self.values[self.position] = value
        self.position += 1

    @cython.cfunc
    @cython.inline
    @cython.exceptval(check=False)
    def write_log(self, value: cython.float) -> cython.void:
        self.log_values[self.log_count], self.log_positions[self.log_count] = value, self.position
        self.log_count += 1
        self.position += 1

    @cython.cfunc
    @cython.inline
    @cython.exceptval(check=False)
    def copy_pair(
        self, first_row: cython.Py_ssize_t, second_row: cython.Py_ssize_t, column: cython.int
    ) -> cython.void:
        self.write(self.values[first_row * self.width + column])
        self.write(self.values[second_row * self.width + column])


def _create_writer(matrix: Float32Array, group: str) -> _RowWriter:
    preceding_widths = list(GROUP_WIDTHS.values())[: list(GROUP_WIDTHS).index(group)]
    return _RowWriter(matrix, sum(preceding_widths))


def _is_number(word: str) -> bool:
    return word[0].isdigit()


def _get_person(word: str) -> int:
    return _PERSONS.get(word, 0)


def compute_features(source: Source, statistics: Statistics) -> Features:
    """Compute every feature that depends on neither the budget nor the first network."""
    matrix = np.empty((len(source.ngrams), NGRAM_FEATURE_COUNT), np.float32)
    persons = source.cluster.lexicon.map_words(_get_person).take(source.cluster.word_ids)
    _write_distribution(source, _create_writer(matrix, "distribution"))
    _write_history(source, statistics, _create_writer(matrix, "history"))
    _write_words(source, _create_writer(matrix, "words"))
    sentence_features = _describe_sentences(source, matrix, persons)
    _pool_sentences(source, sentence_features, 2, _create_writer(matrix, "sentences"))
    _write_placement(source, _create_writer(matrix, "placement"))
    return Features(matrix, _describe_source(source, matrix, persons))


@cython.cfunc
def _write_distribution(source: Source, writer: _RowWriter) -> cython.void:
    """How often, how widely and where the source contains each n-gram."""
    cluster, ngrams = source.cluster, source.ngrams
    starts: IntView = ngrams.occurrence_starts
    tokens: IntView = ngrams.occurrence_tokens
    article_counts: IntView = ngrams.article_counts
    article_starts: IntView = ngrams.article_starts
    article_ends: IntView = ngrams.article_ends
    copy_counts: IntView = ngrams.copy_counts
    sentences: IntView = cluster.token_sentences
    token_starts: IntView = cluster.token_starts
    articles: IntView = cluster.articles
    positions: IntView = cluster.positions
    duplicate_counts: IntView = np.bincount(cluster.first_occurrences)[cluster.first_occurrences]
    speaker_token_counts: IntView = source.speaker_token_counts
    is_name: BoolView = source.is_name
    is_heading: BoolView = source.is_heading
    unigram_count: cython.Py_ssize_t = ngrams.unigram_count
    total_articles: cython.double = np.count_nonzero(cluster.positions == 0)
    segments_per_token: cython.double = _SEGMENT_COUNT / cython.cast(cython.double, len(sentences))
    for ngram in range(len(article_counts)):
        within_50 = within_200 = within_600 = near_end = 0.0
        in_first_article: cython.double = 0
        in_leads: cython.double = 0
        speaker_count: cython.double = 0
        segment_count: cython.double = 0
        by_article_rank = without_duplicates = without_copies = density = 0.0
        heading_count = name_count = 0.0
        min_depth = min_remaining = cython.cast(cython.double, len(sentences))
        min_relative_depth, max_relative_depth, last_segment = 1.0, 0.0, -1
        for index in range(starts[ngram], starts[ngram + 1]):
            token = tokens[index]
            sentence = sentences[token]
            depth: cython.double = token - article_starts[sentence]
            remaining: cython.double = article_ends[sentence] - token
            inverse_length = 1.0 / (depth + remaining)
            weight = 1.0 / copy_counts[sentence]  # copies of a sentence share one occurrence
            within_50 += weight * 50.0**2 / (50.0**2 + depth * depth)
            within_200 += weight * 200.0**2 / (200.0**2 + depth * depth)
            within_600 += weight * 600.0**2 / (600.0**2 + depth * depth)
            near_end += weight * 200.0**2 / (200.0**2 + remaining * remaining)
            in_first_article += weight * (articles[sentence] == articles[0])
            in_leads += weight * (positions[sentence] == 0)
            by_article_rank += 1.0 / (1 + articles[sentence])
            without_duplicates += 1.0 / duplicate_counts[sentence]
            without_copies += weight
            density += 150 * inverse_length
            min_depth, min_remaining = min(min_depth, depth), min(min_remaining, remaining)
            min_relative_depth = min(min_relative_depth, depth * inverse_length)
            max_relative_depth = max(max_relative_depth, depth * inverse_length)
            segment = cython.cast(cython.int, token * segments_per_token)
            segment_count += segment != last_segment
            last_segment = segment
            heading_count += is_heading[sentence]
            speaker_count += token < token_starts[sentence] + speaker_token_counts[sentence]
            name_count += is_name[token]
        count = starts[ngram + 1] - starts[ngram]
        writer.seek(ngram)
        writer.write(ngram >= unigram_count)
        writer.write_log(count)
        writer.write_log(article_counts[ngram])
        writer.write(article_counts[ngram] / total_articles)
        writer.write_log(0.02 + within_50)
        writer.write_log(0.02 + within_200)
        writer.write_log(0.02 + within_600)
        writer.write_log(1 + in_first_article)
        writer.write_log(1 + in_leads)
        writer.write_log(by_article_rank)
        writer.write_log(without_duplicates)
        writer.write_log(without_copies)
        writer.write_log(density)
        writer.write_log(10 + min_depth)
        writer.write(-min_relative_depth)
        writer.write_log(10 + tokens[starts[ngram]])
        writer.write_log(0.02 + near_end)
        writer.write_log(10 + min_remaining)
        writer.write(max_relative_depth)
        writer.write_log(segment_count)
        writer.write_log(1 + heading_count)
        writer.write(speaker_count / count)
        writer.write(name_count / count)
    writer.flush()


@cython.cfunc
def _write_history(source: Source, statistics: Statistics, writer: _RowWriter) -> cython.void:
    """Smoothed ratios of each n-gram's counts in the training data."""
    counts: Int32MatrixView = statistics.look_up(source.ngrams.keys)
    per_thousand: cython.double = 1000 / (statistics.example_count + 1)
    expected_unit: cython.double = 1 / EXPECTED_SCALE
    salience_unit: cython.double = 1 / SALIENCE_SCALE
    for ngram in range(len(counts)):
        sources, references, both = counts[ngram, 0], counts[ngram, 1], counts[ngram, 2]
        occurrences, matches = counts[ngram, 3], counts[ngram, 4]
        writer.seek(ngram)
        writer.write(sources > 0 or references > 0)
        writer.write_log(1.0 / ((sources + 1.0) * per_thousand))
        writer.write_log((references + 1.0) * per_thousand)
        writer.write_log((references + 1.0) / (sources + 1.0))
        writer.write_log((both + 0.5) / (sources - both + 3.0))
        writer.write_log((matches + 0.5) / (occurrences - matches + 3.0))
        writer.write_log((occurrences + 1.0) / (sources + 1.0))
        writer.write_log((both + 1.5) / (counts[ngram, 5] * expected_unit + 1.5))
        writer.write_log((counts[ngram, 6] * salience_unit + 10) / (sources + 10.0))
    writer.flush()


@cython.cfunc
def _write_words(source: Source, writer: _RowWriter) -> cython.void:
    """Features of each n-gram's first and last word, mostly copied from their unigram rows."""
    cluster, ngrams = source.cluster, source.ngrams
    unigram_count: cython.Py_ssize_t = ngrams.unigram_count
    word_ids = cluster.word_ids.take(ngrams.first_tokens[:unigram_count])
    is_number: IntView = cluster.lexicon.map_words(_is_number).take(word_ids)
    word_lengths = cluster.lexicon.map_words(len).take(word_ids)
    log_lengths: Float32View = np.log(word_lengths, dtype=np.float32)
    is_content: IntView = ngrams.content_word_counts
    first_tokens: IntView = ngrams.first_tokens
    terms: IntView = cluster.terms
    for ngram in range(len(first_tokens)):
        first = terms[first_tokens[ngram]]
        extent: cython.int = ngram >= unigram_count
        last = terms[first_tokens[ngram] + extent]
        writer.seek(ngram)
        writer.copy_pair(first, last, _LOG_COUNT)
        writer.copy_pair(first, last, _LOG_ARTICLE_COUNT)
        writer.copy_pair(first, last, _EARLY_FREQUENCY)
        writer.copy_pair(first, last, _RARITY)
        writer.copy_pair(first, last, _REUSE)
        writer.copy_pair(first, last, _LIFT)
        writer.write(is_content[first])
        writer.write(is_content[last])
        writer.write(is_number[first])
        writer.write(is_number[last])
        writer.write(log_lengths[first])
        writer.write(log_lengths[last])
        writer.copy_pair(first, last, _RELATIVE_REUSE)
        writer.copy_pair(first, last, _NAME_FRACTION)
        writer.copy_pair(first, last, _DISPERSION)


@cython.cfunc
def _describe_sentences(
    source: Source, matrix: Float32MatrixView, persons: IntView
) -> Float32Array:
    """Per sentence: its length, vocabulary, punctuation, section and speaker.

    Means over a sentence's n-grams have 1 added to the denominator, which shrinks short ones.
    """
    cluster, ngrams, typography = source.cluster, source.ngrams, source.typography
    terms: IntView = cluster.terms
    token_starts: IntView = cluster.token_starts
    positions: IntView = cluster.positions
    bigrams: IntView = ngrams.token_bigrams
    first_tokens: IntView = ngrams.first_tokens
    is_content: IntView = ngrams.content_word_counts
    article_counts: IntView = ngrams.article_counts
    article_starts: IntView = ngrams.article_starts
    article_ends: IntView = ngrams.article_ends
    speaker_token_counts: IntView = source.speaker_token_counts
    is_name: BoolView = source.is_name
    is_heading: BoolView = source.is_heading
    is_quoted: BoolView = typography.is_quoted
    is_finished: BoolView = typography.is_finished
    starts_in_quote: BoolView = typography.starts_in_quote
    ends_in_quote: BoolView = typography.ends_in_quote
    quotes: IntView = typography.marks["quote"]
    openers: IntView = typography.marks["opener"]
    colons: IntView = typography.marks["colon"]
    questions: IntView = typography.marks["question"]
    symbols: IntView = typography.marks["slash"] + typography.marks["markup"]
    commas: IntView = typography.marks["comma"]
    digits: IntView = typography.marks["digit"]

    result = np.empty((len(positions), GROUP_WIDTHS["sentences"] - 2), np.float32)
    writer: _RowWriter = _RowWriter(result)
    previous_salience: cython.double = 0
    recent_salience: cython.double = 0
    heading_salience: cython.double = 0
    section_start: cython.Py_ssize_t = 0
    for sentence in range(len(positions)):
        first, end = token_starts[sentence], token_starts[sentence + 1]
        content_count = quoted_count = name_count = 0.0
        shared_terms: cython.double = 0
        log_counts: cython.double = 0
        novelty: cython.double = 0
        topicality: cython.double = 0
        lift: cython.double = 0
        rarity: cython.double = 0
        word_salience: cython.double = 0
        personal_count: cython.double = 0
        plural_count: cython.double = 0
        shared_bigrams: cython.double = 0
        bigram_lift: cython.double = 0
        bigram_reuse: cython.double = 0
        bigram_salience: cython.double = 0
        max_salience: cython.double = 0
        opening_salience: cython.double = 0
        for token in range(first, end):
            term, bigram = terms[token], bigrams[token]
            content_count += is_content[term]
            shared_terms += is_content[term] * (article_counts[term] > 1)
            log_counts += is_content[term] * matrix[term, _LOG_COUNT]
            novelty += is_content[term] * (first_tokens[term] == token) * matrix[term, _LOG_COUNT]
            topicality += max(matrix[term, _RARITY] + 6.0, 0.0) * matrix[term, _DISPERSION]
            lift += matrix[term, _LIFT]
            rarity += matrix[term, _RARITY]
            word_salience += matrix[term, _SALIENCE]
            quoted_count += is_quoted[token]
            name_count += is_name[token]
            personal_count += persons[token] == 1
            plural_count += persons[token] == 2
            if bigram >= 0:
                shared_bigrams += article_counts[bigram] > 1
                bigram_lift += matrix[bigram, _LIFT]
                bigram_reuse += matrix[bigram, _REUSE]
                bigram_salience += matrix[bigram, _SALIENCE]
                max_salience = max(max_salience, matrix[bigram, _SALIENCE])
                opening_salience += matrix[bigram, _SALIENCE] * (token < first + 4)
        size: cython.double = end - first
        salience: cython.double = (word_salience + bigram_salience) / size
        if positions[sentence] == 0:
            previous_salience = recent_salience = heading_salience = 0.0
            section_start = sentence
        if is_heading[sentence]:
            heading_salience, section_start = salience, sentence

        writer.seek(sentence)
        writer.write_log(size)
        writer.write_log(article_ends[sentence] - article_starts[sentence])
        writer.write(shared_terms / (content_count + 1))
        writer.write(0)  # the article's mean of the previous column, set below
        writer.write(log_counts / (content_count + 1))
        writer.write(shared_bigrams / size)
        writer.write(bigram_lift / size)
        writer.write(bigram_reuse / size)
        writer.write(lift / (size + 1))
        writer.write(rarity / (size + 1))
        writer.write(quoted_count / size)
        writer.write(is_finished[sentence])
        writer.write(starts_in_quote[sentence])
        writer.write(ends_in_quote[sentence])
        writer.write(quotes[sentence] > 0)
        writer.write(openers[sentence] > 0)
        writer.write(colons[sentence] > 0)
        writer.write(questions[sentence] > 0)
        writer.write(symbols[sentence] > 0)
        writer.write(commas[sentence] / size)
        writer.write_log(1 + digits[sentence] / size)
        writer.write_log(1 + positions[sentence])
        writer.write(is_heading[sentence])
        writer.write(1.0 / (1 + sentence - section_start))
        writer.write(heading_salience)
        writer.write(speaker_token_counts[sentence] > 0)
        writer.write(personal_count > 0)
        writer.write(plural_count > 0)
        writer.write(name_count / size)
        writer.write(novelty / (content_count + 1))
        writer.write(previous_salience)
        writer.write(recent_salience)
        writer.write(opening_salience)
        writer.write(max_salience)
        writer.write(salience)
        writer.write_log(1 + topicality / (size + 3))
        previous_salience, recent_salience = salience, 0.8 * recent_salience + 0.2 * salience
    writer.flush()
    articles, token_counts = cluster.articles, cluster.token_counts
    article_totals = np.bincount(articles, result[:, 2] * token_counts)
    result[:, 3] = article_totals[articles] / (ngrams.article_ends - ngrams.article_starts)
    return result


@cython.cfunc
def _pool_sentences(
    source: Source, values: Float32MatrixView, max_pooled_count: cython.int, writer: _RowWriter
) -> cython.void:
    """Write each column's mean over an n-gram's occurrences, then the last columns' maxima."""
    starts: IntView = source.ngrams.occurrence_starts
    tokens: IntView = source.ngrams.occurrence_tokens
    sentences: IntView = source.cluster.token_sentences
    pooled: Float32View = writer.values
    width = values.shape[1]
    for ngram in range(len(starts) - 1):
        writer.seek(ngram)
        means, maxima = writer.position, writer.position + max_pooled_count
        sentence = sentences[tokens[starts[ngram]]]
        for column in range(width):
            pooled[means + column] = values[sentence, column]
        for column in range(width - max_pooled_count, width):
            pooled[maxima + column] = values[sentence, column]
        if starts[ngram + 1] - starts[ngram] == 1:
            continue
        for index in range(starts[ngram] + 1, starts[ngram + 1]):
            sentence = sentences[tokens[index]]
            for column in range(width):
                pooled[means + column] += values[sentence, column]
            for column in range(width - max_pooled_count, width):
                pooled[maxima + column] = max(pooled[maxima + column], values[sentence, column])
        scale: cython.float = 1.0 / (starts[ngram + 1] - starts[ngram])
        for column in range(width):
            pooled[means + column] *= scale


@cython.cfunc
def _write_placement(source: Source, writer: _RowWriter) -> cython.void:
    """Where in its sentences each n-gram occurs: next to punctuation, or inside a quotation."""
    cluster, ngrams, typography = source.cluster, source.ngrams, source.typography
    starts: IntView = ngrams.occurrence_starts
    tokens: IntView = ngrams.occurrence_tokens
    article_starts: IntView = ngrams.article_starts
    sentences: IntView = cluster.token_sentences
    token_starts: IntView = cluster.token_starts
    is_before_pause: BoolView = typography.is_before_pause
    is_quoted: BoolView = typography.is_quoted
    unigram_count: cython.Py_ssize_t = ngrams.unigram_count
    logs: Float32View = np.log(np.arange(1, cluster.token_counts.max() + 1, dtype=np.float32))

    # A span is the tokens between two consecutive quotation marks.
    spans: IntView = typography.quotes_before
    span_count = spans[len(spans) - 1] + 1
    quoted_counts: IntView = np.zeros(span_count, np.int64)
    span_starts: IntView = np.zeros(span_count, np.int64)
    earlier_quotations: IntView = np.zeros(span_count, np.int64)
    for token in range(len(spans) - 1, -1, -1):
        quoted_counts[spans[token]] += is_quoted[token]
        span_starts[spans[token]] = token
    for span in range(1, span_count):
        earlier_quotations[span] = earlier_quotations[span - 1] + (quoted_counts[span - 1] > 0)

    for ngram in range(len(starts) - 1):
        log_offsets = log_remainders = pauses_before = pauses_inside = pauses_after = 0.0
        quoted_count = inside_count = 0.0
        inside_article_count: cython.double = 0
        shortness = closeness_to_mark = earliness = 0.0
        previous_article_start: cython.longlong = -1
        extent: cython.int = ngram >= unigram_count
        for index in range(starts[ngram], starts[ngram + 1]):
            token = tokens[index]
            sentence, last = sentences[token], token + extent
            log_offsets += logs[token - token_starts[sentence]]
            log_remainders += logs[token_starts[sentence + 1] - token - 1]
            pauses_before += is_before_pause[token - 1] if token else 1
            pauses_inside += is_before_pause[token]
            pauses_after += is_before_pause[last]
            if is_quoted[token]:
                span = spans[token]
                quoted_count += 1
                shortness = max(shortness, 1.0 / sqrtf(quoted_counts[span] + 1))
                offset = token - span_starts[span]
                closeness_to_mark = max(closeness_to_mark, 1.0 / sqrtf(offset + 2))
                if span == spans[last]:
                    inside_count += 1
                    inside_article_count += article_starts[sentence] != previous_article_start
                    first_span = spans[article_starts[sentence]]
                    rank = earlier_quotations[span] - earlier_quotations[first_span]
                    earliness = max(earliness, 1.0 / sqrtf(rank + 1))
            previous_article_start = article_starts[sentence]
        scale = 1.0 / (starts[ngram + 1] - starts[ngram])
        writer.seek(ngram)
        writer.write(log_offsets * scale)
        writer.write(log_remainders * scale)
        writer.write(pauses_before * scale)
        writer.write(pauses_inside * scale)
        writer.write(pauses_after * scale)
        writer.write(quoted_count * scale)
        writer.write_log(1 + inside_count)
        writer.write_log(1 + inside_article_count)
        writer.write(shortness)
        writer.write(closeness_to_mark)
        writer.write(earliness)
    writer.flush()


def _describe_source(source: Source, matrix: Float32Array, persons: np.ndarray) -> Float32Array:
    """Features that tell the genre and the size of the source."""
    cluster, ngrams, typography = source.cluster, source.ngrams, source.typography
    token_count, unigram_count = len(cluster.terms), ngrams.unigram_count
    known_count = np.count_nonzero(matrix[:unigram_count, _IS_KNOWN])
    known_bigram_count = np.count_nonzero(matrix[unigram_count:, _IS_KNOWN])
    _, personal_count, plural_count = np.bincount(persons, minlength=3).tolist()
    counts: list[Any] = [
        personal_count,
        plural_count,
        np.count_nonzero(source.is_name),
        np.count_nonzero(source.speaker_token_counts),
        typography.marks["opener"].sum(),
        typography.marks["digit"].sum(),
    ]
    values = [
        logf(token_count),
        logf(np.count_nonzero(cluster.positions == 0)),
        np.count_nonzero(typography.is_quoted) / token_count,
        np.count_nonzero(ngrams.article_counts[:unigram_count] > 1) / unigram_count,
        known_count / unigram_count,
        known_bigram_count / (len(ngrams) - unigram_count + 1),
        logf(token_count) - logf(len(cluster)),
        logf(token_count) - logf(unigram_count),
        *[logf(1 + 200.0 * count / token_count) for count in counts],
        0,
    ]
    return np.array(values, np.float32)


def add_context_features(source: Source, matrix: Float32Array, first_logits: Float32Array) -> None:
    """Fill the last column group with the first network's estimates around each n-gram."""
    cluster, ngrams = source.cluster, source.ngrams
    logits: Float32MatrixView = first_logits
    starts: IntView = ngrams.occurrence_starts
    tokens: IntView = ngrams.occurrence_tokens
    bigrams: IntView = ngrams.token_bigrams
    is_content: IntView = ngrams.content_word_counts
    terms: IntView = cluster.terms
    sentences: IntView = cluster.token_sentences
    token_starts: IntView = cluster.token_starts
    unigram_count: cython.Py_ssize_t = ngrams.unigram_count
    sentence_count = len(token_starts) - 1

    # Order 0 stands for the content unigrams, and order 1 for the bigrams.
    probabilities: Float32View = np.empty(len(logits), np.float32)
    log_totals: Float32View = np.ones(2, np.float32)
    for ngram in range(len(logits)):
        probabilities[ngram] = 1 / (1 + expf(-min(max(logits[ngram, 0], -30), 30)))
        order: cython.int = ngram >= unigram_count
        log_totals[order] += probabilities[ngram] * (order or is_content[ngram])
    sentence_means = np.empty((2, sentence_count), np.float32)
    means: Float32MatrixView = sentence_means
    # Reference writers copy runs of words, so adjacent bigrams are correlated.
    padded_bigrams: Float32View = np.zeros(len(terms) + 2 * _NEIGHBOR_COUNT, np.float32)
    for sentence in range(sentence_count):
        content_total: cython.double = 0
        content_count: cython.double = 0
        bigram_total: cython.double = 0
        for token in range(token_starts[sentence], token_starts[sentence + 1]):
            content_total += is_content[terms[token]] * probabilities[terms[token]]
            content_count += is_content[terms[token]]
            if bigrams[token] >= 0:
                bigram_total += probabilities[bigrams[token]]
                padded_bigrams[token + _NEIGHBOR_COUNT] = probabilities[bigrams[token]]
        means[0, sentence] = content_total / (content_count + 1)
        means[1, sentence] = bigram_total / (token_starts[sentence + 1] - token_starts[sentence])
    ranks = (-sentence_means).argsort(kind="stable").argsort()
    rank_scores: Float32MatrixView = -np.log(ranks + 2, dtype=np.float32)
    article_totals = [
        np.bincount(cluster.articles, row)[cluster.articles] for row in sentence_means
    ]
    article_means: Float32MatrixView = np.divide(
        article_totals, cluster.article_sizes, dtype=np.float32
    )
    inverse_maxima: Float32View = 1 / (sentence_means.max(axis=1) + 1e-3)
    for order in range(2):
        log_totals[order] = logf(log_totals[order])

    writer: _RowWriter = _create_writer(matrix, "context")
    for ngram in range(len(logits)):
        first, end = starts[ngram], starts[ngram + 1]
        extent: cython.int = ngram >= unigram_count
        scale = 1.0 / (end - first)
        writer.seek(ngram)
        writer.write(logits[ngram, 0])
        writer.write(logits[ngram, 1])
        writer.write(logits[terms[tokens[first]], 0])
        writer.write(logits[terms[tokens[first] + extent], 0])
        for order in range(2):
            total: cython.float = 0
            squares: cython.float = 0
            previous_total: cython.float = 0
            next_total: cython.float = 0
            article_total: cython.float = 0
            best: cython.float = 0
            best_rank_score: cython.float = -100
            for index in range(first, end):
                sentence = sentences[tokens[index]]
                mean = means[order, sentence]
                total += mean
                squares += mean * mean
                best = max(best, mean)
                best_rank_score = max(best_rank_score, rank_scores[order, sentence])
                previous_total += means[order, max(sentence - 1, 0)]
                next_total += means[order, min(sentence + 1, sentence_count - 1)]
                article_total += article_means[order, sentence]
            writer.write(total * scale)
            writer.write(best)
            writer.write(best * inverse_maxima[order])
            writer.write_log(squares + 1e-4)
            writer.write(best_rank_score)
            writer.write(previous_total * scale)
            writer.write(next_total * scale)
            writer.write(article_total * scale)
            writer.write(log_totals[order])
        left_total: cython.float = 0
        left_max: cython.float = 0
        right_total: cython.float = 0
        right_max: cython.float = 0
        window_total: cython.float = 0
        window_max: cython.float = 0
        for index in range(first, end):
            left = tokens[index] + _NEIGHBOR_COUNT - 1
            right = tokens[index] + _NEIGHBOR_COUNT + extent
            window: cython.float = 0
            for step in range(_NEIGHBOR_COUNT):
                window += padded_bigrams[left - step] + padded_bigrams[right + step]
            left_total += padded_bigrams[left]
            left_max = max(left_max, padded_bigrams[left])
            right_total += padded_bigrams[right]
            right_max = max(right_max, padded_bigrams[right])
            window_total += window
            window_max = max(window_max, window)
        writer.write(left_total * scale)
        writer.write(left_max)
        writer.write(right_total * scale)
        writer.write(right_max)
        writer.write(window_total * scale)
        writer.write(window_max)
    writer.flush()
