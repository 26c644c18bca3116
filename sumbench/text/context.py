"""Finds the sentences that depend on the previous sentence, and the speakers of a dialogue.

A dependent sentence starts with a pronoun, a demonstrative or a connective, or is a quotation
that names no speaker. The word lists are English; in other languages only quotations are found.
"""

from collections.abc import Sequence

import cython
import numpy as np
from cython.cimports.sumbench.utils.views import BoolView, IntView

from sumbench.text.cluster import Cluster
from sumbench.text.segmentation.typography import Typography
from sumbench.utils.arrays import Bools, Ints

_THIRD_PERSON = "he him his she her hers"
_OTHER_PRONOUNS = "it its they them their theirs both neither others another"
_FIRST_AND_SECOND_PERSON = "i me my we us our you your"
_DEMONSTRATIVES = "this that these those such"
_CONNECTIVES = """
    and but or nor so yet also however still then thus hence therefore instead meanwhile moreover
    furthermore besides nevertheless nonetheless otherwise likewise similarly additionally plus
    consequently accordingly conversely indeed later afterward afterwards finally
"""
_CONNECTIVE_PHRASES = """
    in addition, in fact, in contrast, by contrast, in turn, in other words, for example,
    for instance, as a result, even so, after all, on the other, at the same, what s more
"""
_DOCUMENT_NOUNS = "act bill paper study article report review work"  # as in "This paper shows"
_WEEKDAYS = "monday tuesday wednesday thursday friday saturday sunday"
_SPEECH_VERBS = """
    said says say told tells wrote writes added adds asked asks explained explains noted notes
    recalled recalls tweeted stated continued replied
"""

_PHRASES = {tuple(phrase.split()) for phrase in _CONNECTIVE_PHRASES.split(",")}
_SELF_REFERENCES = {tuple(f"this {noun}".split()) for noun in _DOCUMENT_NOUNS.split()}
_SPEECH_VERB = cython.declare(cython.int, 1)
_HE_OR_SHE = cython.declare(cython.int, 2)
_PARTICIPANT = cython.declare(cython.int, 3)
_BACK_REFERENCE = cython.declare(cython.int, 4)
_PHRASE_START = cython.declare(cython.int, 5)
_WEEKDAY = cython.declare(cython.int, 6)
_WORD_CLASSES = {
    **dict.fromkeys([phrase[0] for phrase in _PHRASES], _PHRASE_START),
    **dict.fromkeys(f"{_OTHER_PRONOUNS} {_DEMONSTRATIVES} {_CONNECTIVES}".split(), _BACK_REFERENCE),
    **dict.fromkeys(_FIRST_AND_SECOND_PERSON.split(), _PARTICIPANT),
    **dict.fromkeys(_WEEKDAYS.split(), _WEEKDAY),
    **dict.fromkeys(_THIRD_PERSON.split(), _HE_OR_SHE),
    **dict.fromkeys(_SPEECH_VERBS.split(), _SPEECH_VERB),
}
_MIN_SPEECH_TOKENS = cython.declare(cython.int, 4)  # a shorter quotation is a title or a term
_MAX_HEADING_TOKENS = cython.declare(cython.int, 10)
_MIN_TECHNICAL_BRACKET_RATE = 0.012  # per token; news has about a quarter of that
_MAX_LABEL_CHARACTERS = 60


def _classify_word(word: str) -> int:
    return _WORD_CLASSES.get(word, 0)


def find_name_tokens(cluster: Cluster, typography: Typography) -> Bools:
    """Per token: whether it is capitalized here and also somewhere inside a sentence."""
    terms: IntView = cluster.terms
    token_starts: IntView = cluster.token_starts
    result = typography.is_capitalized & cluster.is_content
    is_name: BoolView = result
    is_name_term: BoolView = np.zeros(len(terms), np.bool_)
    for sentence in range(len(token_starts) - 1):
        for token in range(token_starts[sentence] + 1, token_starts[sentence + 1]):
            is_name_term[terms[token]] |= is_name[token]
    for token in range(len(terms)):
        is_name[token] &= is_name_term[terms[token]]
    return result


def is_technical(cluster: Cluster, typography: Typography) -> bool:
    """Whether the source is one text with many brackets, as laws and papers are."""
    if cluster.articles[0] != cluster.articles[len(cluster) - 1]:
        return False
    min_count = max(_MIN_TECHNICAL_BRACKET_RATE * len(cluster.terms), 4)
    return bool(typography.marks["opener"].sum() > min_count)


def count_speaker_tokens(cluster: Cluster, typography: Typography) -> Ints:
    """Per sentence: the tokens of its speaker label, as in `Ann: Hello`. All 0 outside dialogue.

    In a dialogue, at least half of the sentences or paragraphs start with a label.
    """
    result = np.zeros(len(cluster), np.int64)
    label_sizes: IntView = result
    colon_counts: IntView = typography.marks["colon"]
    paragraphs: IntView = cluster.paragraphs
    token_starts: IntView = cluster.token_starts
    offsets: IntView = typography.token_offsets
    if not _is_majority(colon_counts, paragraphs):
        return result
    text: str = typography.text
    for sentence in range(len(label_sizes)):
        if not colon_counts[sentence]:
            continue
        first, end = token_starts[sentence], token_starts[sentence + 1]
        limit: cython.Py_ssize_t = min(offsets[first] + _MAX_LABEL_CHARACTERS, offsets[end - 1] + 2)
        colon: cython.Py_ssize_t = text.find(": ", offsets[first], limit)
        for token in range(first, end):
            label_sizes[sentence] += offsets[token] < colon
    return result if _is_majority(label_sizes, paragraphs) else np.zeros_like(result)


@cython.cfunc
def _is_majority(flags: IntView, paragraphs: IntView) -> cython.bint:
    """Whether two or more, and half, of all sentences or of paragraph starts are flagged."""
    count = paragraph_count = flagged_paragraph_count = 0
    for sentence in range(len(flags)):
        starts_paragraph: cython.bint = (
            sentence == 0 or paragraphs[sentence] != paragraphs[sentence - 1]
        )
        if starts_paragraph:
            paragraph_count += 1
        if flags[sentence]:
            count += 1
            flagged_paragraph_count += 1 if starts_paragraph else 0
    if count >= 2 and 2 * count >= len(flags):
        return True
    return flagged_paragraph_count >= 2 and 2 * flagged_paragraph_count >= paragraph_count


def find_headings(cluster: Cluster, typography: Typography) -> Bools:
    """Per sentence: whether it is short, unterminated, and a paragraph before other text."""
    paragraphs: IntView = cluster.paragraphs
    token_counts: IntView = cluster.token_counts
    is_finished: BoolView = typography.is_finished
    result = np.zeros(len(paragraphs), np.bool_)
    is_heading: BoolView = result
    for index in range(len(paragraphs) - 1):
        is_heading[index] = (
            token_counts[index] <= _MAX_HEADING_TOKENS
            and not is_finished[index]
            and (index == 0 or paragraphs[index - 1] != paragraphs[index])
            and paragraphs[index + 1] != paragraphs[index]
        )
    return result


@cython.cfunc
def _quotes_speakers(classes: IntView, is_quoted: BoolView) -> cython.bint:
    """Whether first and second person pronouns occur, and at least half are in quotations."""
    count = quoted_count = 0
    for token in range(len(classes)):
        if classes[token] == _PARTICIPANT:
            count += 1
            quoted_count += 1 if is_quoted[token] else 0
    return count > 0 and 2 * quoted_count >= count


def find_leading_quotations(typography: Typography) -> Bools:
    """Per sentence: whether its first token is inside a quotation."""
    return typography.starts_in_quote | typography.starts_with("quote")


@cython.cfunc
def _lacks_speaker(
    classes: IntView,
    is_name: BoolView,
    is_quoted: BoolView,
    first: cython.Py_ssize_t,
    end: cython.Py_ssize_t,
    is_speech: cython.bint,
) -> cython.bint:
    """Whether the tokens report speech, and no unquoted speech verb has a name for its subject."""
    has_name: cython.bint = False
    expects_name: cython.bint = False
    has_pronoun: cython.bint = False
    quoted_count = 0
    for token in range(first, end):
        if is_quoted[token]:
            quoted_count += 1
            expects_name = False
        elif classes[token] == _HE_OR_SHE and not has_name:
            has_pronoun, expects_name = True, False
        elif classes[token] == _SPEECH_VERB and token > first:
            if has_name and classes[token - 1] != _HE_OR_SHE:
                return False
            # In "said Lee" the verb follows the quotation; in "police told CNN" it does not.
            expects_name = is_quoted[token - 1]
        elif is_name[token] and classes[token] != _WEEKDAY:
            if expects_name:
                return False
            has_name = True
    # The second case is as in: Asked about the fog, he said "we could not see".
    return is_speech or (has_pronoun and quoted_count >= _MIN_SPEECH_TOKENS)


def _starts_with_phrase(cluster: Cluster, sentence: int, phrases: set[tuple[str, ...]]) -> bool:
    first, end = cluster.token_starts[sentence : sentence + 2].tolist()
    vocabulary = cluster.lexicon.words
    words = tuple([vocabulary[i] for i in cluster.word_ids[first : min(first + 3, end)].tolist()])
    return words in phrases or words[:2] in phrases


def find_dependent_sentences(cluster: Cluster, typography: Typography) -> Bools:
    """Per sentence: whether it needs the previous one. An article's first sentence never does."""
    leading_quotations = find_leading_quotations(typography)
    if cluster.language.code != "en":
        first_tokens = cluster.token_starts[: len(cluster)]
        is_all_quoted = np.logical_and.reduceat(typography.is_quoted, first_tokens)
        return leading_quotations & is_all_quoted & (cluster.positions > 0)

    classes: IntView = cluster.lexicon.map_words(_classify_word).take(cluster.word_ids)
    token_starts: IntView = cluster.token_starts
    positions: IntView = cluster.positions
    is_quotation: BoolView = leading_quotations
    is_quoted: BoolView = typography.is_quoted
    is_name: BoolView = find_name_tokens(cluster, typography)
    technical: cython.bint = is_technical(cluster, typography)
    # In a paper, a report or an essay, "we" are the authors and "this report" is the text itself.
    is_authorial: cython.bint = technical or not (
        _quotes_speakers(classes, is_quoted) or count_speaker_tokens(cluster, typography).any()
    )
    result = np.zeros(len(cluster), np.bool_)
    is_dependent: BoolView = result
    for sentence in range(len(positions)):
        if positions[sentence] == 0:
            continue
        first, end = token_starts[sentence], token_starts[sentence + 1]
        if classes[first] == _PHRASE_START:
            is_dependent[sentence] = _starts_with_phrase(cluster, sentence, _PHRASES)
        elif classes[first] in (_BACK_REFERENCE, _HE_OR_SHE):
            is_dependent[sentence] = not (
                is_authorial and _starts_with_phrase(cluster, sentence, _SELF_REFERENCES)
            )
        # In technical text, quotations are not speech.
        if not (technical or is_dependent[sentence]):
            is_speech: cython.bint = is_quotation[sentence] or (
                classes[first] == _PARTICIPANT and not is_authorial
            )
            is_dependent[sentence] = _lacks_speaker(
                classes, is_name, is_quoted, first, end, is_speech
            )
    return result


def count_orphans(cluster: Cluster, indices: Sequence[int]) -> int:
    """Count the selected sentences that depend on a previous sentence that is not selected."""
    if not len(indices):
        return 0
    is_dependent, selected = find_dependent_sentences(cluster, Typography(cluster)), set(indices)
    return len([index for index in selected if is_dependent[index] and index - 1 not in selected])
