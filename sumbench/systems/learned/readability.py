"""Distinguishes prose from captions, credits, headings and broken quotations, mostly by form."""

import re
from typing import NamedTuple

import cython
import numpy as np
from cython.cimports.sumbench.utils.views import BoolView, IntView

from sumbench.systems.extractive.selection import MIN_FILLER_WORDS
from sumbench.systems.learned.notices import find_notices
from sumbench.systems.learned.search import Names
from sumbench.systems.learned.source import Source
from sumbench.utils.arrays import Bools, Ints

_MAX_SENTENCE_WORDS = cython.declare(cython.int, 70)  # longer ones are mostly lists and menus
_MIN_UTTERANCE_TOKENS = 2
_MAX_CAPTION_SENTENCES = cython.declare(cython.int, 4)
_MAX_ASIDE_WORDS = cython.declare(cython.int, 8)
_MIN_TITLE_CASE_FRACTION = cython.declare(cython.double, 0.7)
_LABEL_PATTERN = re.compile(r"\S+(?: \S+)?: ")
# A short article that shares few content words with the others is a notice or an error page.
_MAX_UNRELATED_TERMS = cython.declare(cython.double, 100)
_MIN_SHARED_FRACTION = cython.declare(cython.double, 0.25)
_MAX_NOTICE_FRACTION = cython.declare(cython.double, 0.2)
# A defect that covers this fraction of the words is the text's style, such as lower case.
_MIN_STYLE_FRACTION = cython.declare(cython.double, 0.6)
_DEFECT_COUNT = cython.declare(cython.int, 18)


class Passages(NamedTuple):
    """A passage is a sentence, or the sentences of one quotation. Arrays are per sentence."""

    is_continuation: Bools  # whether it belongs to the passage of the previous sentence
    is_readable: Bools


def find_passages(source: Source) -> Passages:
    cluster, typography = source.cluster, source.typography
    if source.is_dialogue:  # questions, fragments and unterminated lines are its prose
        is_long = cluster.token_counts - source.speaker_token_counts >= _MIN_UTTERANCE_TOKENS
        return Passages(np.zeros(len(cluster), np.bool_), is_long & ~source.is_heading)
    if source.is_technical:  # long clauses, lists and formulas are its prose
        is_long = cluster.lengths >= MIN_FILLER_WORDS
        return Passages(np.zeros(len(cluster), np.bool_), is_long & ~source.is_heading)
    starts_in_quote: BoolView = typography.starts_in_quote
    ends_in_quote: BoolView = typography.ends_in_quote
    starts_with_quote: BoolView = typography.starts_with("quote")
    paragraphs: IntView = cluster.paragraphs
    positions: IntView = cluster.positions
    passages = Passages(np.zeros(len(cluster), np.bool_), _find_well_formed(source))
    is_continuation: BoolView = passages.is_continuation
    is_readable: BoolView = passages.is_readable
    count = len(paragraphs)
    for index in range(1, count):
        if paragraphs[index] == paragraphs[index - 1]:
            is_continuation[index] = ends_in_quote[index - 1] and starts_in_quote[index]
        elif positions[index] > 0:
            # A quotation of several paragraphs opens each with a mark, and closes only the last.
            is_continuation[index] = ends_in_quote[index - 1] and starts_with_quote[index]
    for index in range(count):
        is_continued: cython.bint = index + 1 < count and is_continuation[index + 1]
        if starts_in_quote[index] and not is_continuation[index]:
            is_readable[index] = False
        if ends_in_quote[index] and not is_continued:
            is_readable[index] = False
    return passages


def _find_well_formed(source: Source) -> Bools:
    """Per sentence: whether it has no defect, other than those that most of the text has."""
    defect_masks = _find_defects(source)
    defects: IntView = defect_masks
    lengths: IntView = source.cluster.lengths
    word_count: cython.longlong = source.cluster.lengths.sum()
    style_mask: cython.longlong = 0
    for bit in range(_DEFECT_COUNT):
        affected_count: cython.longlong = 0
        for index in range(len(defects)):
            affected_count += (defects[index] >> bit & 1) * lengths[index]
        style_mask |= (affected_count > _MIN_STYLE_FRACTION * word_count) << bit
    return (defect_masks & ~style_mask) == 0


def _find_defects(source: Source) -> Ints:
    """Per sentence: a bit mask with one bit for each type of defect."""
    cluster, typography = source.cluster, source.typography
    lengths: IntView = cluster.lengths
    positions: IntView = cluster.positions
    paragraphs: IntView = cluster.paragraphs
    token_starts: IntView = cluster.token_starts
    copy_counts: IntView = source.ngrams.copy_counts
    openers: IntView = typography.marks["opener"]
    closers: IntView = typography.marks["closer"]
    slashes: IntView = typography.marks["slash"]
    colons: IntView = typography.marks["colon"]
    quotes: IntView = typography.marks["quote"]
    markup: IntView = typography.marks["markup"]
    upper_counts: IntView = typography.marks["upper"]
    lower_counts: IntView = typography.marks["lower"]
    is_capitalized: BoolView = typography.is_capitalized
    is_finished: BoolView = typography.is_finished
    starts_in_quote: BoolView = typography.starts_in_quote
    ends_in_quote: BoolView = typography.ends_in_quote
    starts_with_lower: BoolView = typography.starts_with("lower")
    starts_with_quote: BoolView = typography.starts_with("quote")
    starts_with_opener: BoolView = typography.starts_with("opener")
    starts_with_punctuation: BoolView = typography.starts_with("closer", "comma", "colon", "stop")
    ends_with_quote: BoolView = typography.ends_with("quote")
    ends_with_closer: BoolView = typography.ends_with("closer")
    ends_with_colon: BoolView = typography.ends_with("colon")
    ends_with_question: BoolView = typography.ends_with("question")
    is_notice: BoolView = find_notices(cluster, typography.is_quoted)
    is_unrelated: BoolView = _find_unrelated_articles(source, is_notice)
    min_words: cython.int = MIN_FILLER_WORDS

    count = len(lengths)
    result = np.empty(count, np.int64)
    defects: IntView = result
    paragraph_end: cython.Py_ssize_t = 0
    is_caption: cython.bint = False
    is_alone: cython.bint = False
    for index in range(count):
        if index == paragraph_end:
            while paragraph_end < count and paragraphs[paragraph_end] == paragraphs[index]:
                paragraph_end += 1
            # A caption is a short paragraph that ends in a credit, which has no terminator.
            last = paragraph_end - 1
            is_alone = last == index
            is_caption = (
                paragraph_end - index <= _MAX_CAPTION_SENTENCES
                and (ends_with_closer[last] or slashes[last] + colons[last] > 0)
                and not (is_finished[last] or ends_with_colon[last])
            )
        capitalized_count = 0
        for token in range(token_starts[index], token_starts[index + 1]):
            capitalized_count += is_capitalized[token]
        token_count = token_starts[index + 1] - token_starts[index]
        is_quoted: cython.bint = starts_in_quote[index] or ends_in_quote[index]
        # A heading or a link: a few words on their own, or a label and a colon.
        is_aside: cython.bint = is_alone and lengths[index] <= _MAX_ASIDE_WORDS
        if colons[index] and not is_aside:
            is_aside = _LABEL_PATTERN.match(cluster.get_sentence(index)) is not None
        # Re-casing misses the start of a sentence that follows a quotation.
        follows_quotation = ends_with_quote[index - 1 if index else count - 1]

        mask: cython.longlong = 0
        mask = _push(mask, lengths[index] < min_words and not is_quoted)
        mask = _push(mask, lengths[index] > _MAX_SENTENCE_WORDS)
        mask = _push(mask, not is_finished[index])
        mask = _push(mask, starts_with_lower[index] and not follows_quotation)
        mask = _push(mask, starts_with_punctuation[index])
        mask = _push(mask, starts_with_opener[index] and ends_with_closer[index])
        mask = _push(mask, openers[index] != closers[index])
        mask = _push(mask, markup[index] > 0)
        mask = _push(mask, slashes[index] + (openers[index] > 0) > 1)  # a URL, or a credit
        mask = _push(mask, upper_counts[index] > 0.4 * lower_counts[index] + 1)
        mask = _push(mask, copy_counts[index] > 1)  # captions recur within an article
        mask = _push(mask, is_caption)
        mask = _push(mask, is_aside and quotes[index] == 0 and not is_quoted)
        mask = _push(mask, capitalized_count > _MIN_TITLE_CASE_FRACTION * token_count)
        mask = _push(mask, is_notice[index])
        mask = _push(mask, ends_with_question[index] and not is_quoted)  # it addresses the reader
        mask = _push(mask, is_unrelated[index])
        is_quotation: cython.bint = starts_in_quote[index] or starts_with_quote[index]
        defects[index] = _push(mask, positions[index] == 0 and is_quotation)  # it has no speaker
    return result


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _push(mask: cython.longlong, flag: cython.bint) -> cython.longlong:
    return mask << 1 | (flag != 0)


@cython.cfunc
def _find_unrelated_articles(source: Source, is_notice: BoolView) -> Bools:
    """Per sentence: whether its article is short or full of notices, and unlike the others."""
    articles: IntView = source.cluster.articles
    terms: IntView = source.cluster.terms
    token_starts: IntView = source.cluster.token_starts
    article_counts: IntView = source.ngrams.article_counts
    is_content_term: IntView = source.ngrams.content_word_counts
    last_article = articles[len(articles) - 1]
    if articles[0] == last_article:
        return np.zeros(len(articles), np.bool_)
    totals = np.zeros((4, last_article + 1), np.int64)
    term_counts: IntView = totals[0]
    shared_counts: IntView = totals[1]
    sentence_counts: IntView = totals[2]
    notice_counts: IntView = totals[3]
    max_term_count: cython.longlong = 0
    for sentence in range(len(articles)):
        article = articles[sentence]
        sentence_counts[article] += 1
        notice_counts[article] += is_notice[sentence]
        for token in range(token_starts[sentence], token_starts[sentence + 1]):
            term = terms[token]
            term_counts[article] += is_content_term[term]
            shared_counts[article] += is_content_term[term] * (article_counts[term] > 1)
        max_term_count = max(max_term_count, term_counts[article])
    result = np.empty(len(articles), np.bool_)
    is_unrelated: BoolView = result
    for sentence in range(len(articles)):
        article = articles[sentence]
        is_unrelated[sentence] = (
            term_counts[article] < min(_MAX_UNRELATED_TERMS, 0.5 * max_term_count)
            or notice_counts[article] > _MAX_NOTICE_FRACTION * sentence_counts[article]
        ) and shared_counts[article] < _MIN_SHARED_FRACTION * term_counts[article]
    return result


def find_names(source: Source) -> Names:
    """Find the tokens that end a full name, or stand alone for a name first given in full."""
    terms: IntView = source.cluster.terms
    token_starts: IntView = source.cluster.token_starts
    first_tokens: IntView = source.ngrams.first_tokens
    is_name: BoolView = source.is_name
    is_before_pause: BoolView = source.typography.is_before_pause
    ends_full_name: BoolView = np.zeros(len(terms), np.bool_)
    names = Names(
        np.empty(len(terms), np.int64),
        np.empty(len(terms), np.bool_),
        np.zeros(len(token_starts), np.int64),
    )
    name_terms: IntView = names.terms
    is_introduction: BoolView = names.is_introduction
    name_starts: IntView = names.starts
    count: cython.Py_ssize_t = 0
    for sentence in range(len(token_starts) - 1):
        first, end = token_starts[sentence], token_starts[sentence + 1]
        for token in range(first, end):
            if not is_name[token]:
                continue
            if token + 1 < end and is_name[token + 1] and not is_before_pause[token]:
                continue
            ends_full_name[token] = (
                token > first and is_name[token - 1] and not is_before_pause[token - 1]
            )
            # York needs no introduction if it occurs before New York does.
            if ends_full_name[token] or ends_full_name[first_tokens[terms[token]]]:
                name_terms[count], is_introduction[count] = terms[token], ends_full_name[token]
                count += 1
        name_starts[sentence + 1] = count
    return names
