"""Sentence boundaries in English, in lower-cased or tokenized text, and in other scripts.

Each decision reads only the words next to the terminator, so a text splits the same in any
layout, and an unclosed quotation cannot absorb the sentences after it. In all functions, `mark` is
the terminator's offset. Those named `_find_end_...` return where the sentence ends, or 0 if it
continues. The rules share one module so that the C compiler can inline the character tests.
"""

import cython
from cython.cimports.sumbench.text.hash_table import HashTable
from cython.cimports.sumbench.text.int_vector import IntVector
from cython.cimports.sumbench.text.segmentation.sentence_rules import Offset
from cython.cimports.sumbench.text.text_buffer import TextBuffer, acquire_buffer, release_buffer

from sumbench.text.punctuation import CLOSERS, PARTICLES, TERMINATORS
from sumbench.text.segmentation import abbreviations
from sumbench.text.strings import AnyString, to_exact_str

# Character classes

# Per code point: a bit for each class. The last entry stands for all code points above it.
_CLASSES = cython.declare(cython.uint[0x10000])
_class_bits = iter(range(32))


@cython.cfunc
def _define_class(members: str) -> cython.uint:
    bit: cython.uint = 1 << next(_class_bits)
    for character in members:
        _CLASSES[ord(character)] |= bit
    return bit


SPACE = cython.declare(cython.uint, _define_class(""))
LETTER = cython.declare(cython.uint, _define_class(""))
DIGIT = cython.declare(cython.uint, _define_class(""))
UPPER = cython.declare(cython.uint, _define_class(""))
HAN = cython.declare(cython.uint, _define_class(""))
WORD = cython.declare(cython.uint, LETTER | DIGIT)
ASCII_UPPER = cython.declare(cython.uint, _define_class("ABCDEFGHIJKLMNOPQRSTUVWXYZ"))
ASCII_LOWER = cython.declare(cython.uint, _define_class("abcdefghijklmnopqrstuvwxyz"))
CONSONANT = cython.declare(cython.uint, _define_class("bcdfghjklmnpqrstvwxzBCDFGHJKLMNPQRSTVWXZ"))
ROMAN = cython.declare(cython.uint, _define_class("IVX"))
PARTICLE = cython.declare(cython.uint, _define_class(PARTICLES))
TERMINATOR = cython.declare(cython.uint, _define_class(TERMINATORS))
CLOSER = cython.declare(cython.uint, _define_class(CLOSERS))
OPENER = cython.declare(cython.uint, _define_class('"“‘(*_'))
OPENING_TOKEN = cython.declare(cython.uint, _define_class("(“"))
LEFT_BRACKET = cython.declare(cython.uint, _define_class("(["))
SECTION_SIGN = cython.declare(cython.uint, _define_class("§¶"))
SUPERSCRIPT = cython.declare(cython.uint, _define_class("⁰¹²³⁴⁵⁶⁷⁸⁹⁻˒†‡"))
LINE_PREFIX = cython.declare(cython.uint, _define_class("*# "))  # Markdown
OUTSIDE = cython.declare(cython.uint, _define_class("\0"))  # beyond either end of the text


@cython.cfunc
def _assign_unicode_classes() -> None:
    for code_point in range(0x3001):
        character = cython.cast(cython.Py_UCS4, code_point)
        _CLASSES[code_point] |= SPACE * character.isspace()
        if code_point < 0x2000:  # the alphabets
            _CLASSES[code_point] |= LETTER * character.isalpha() | DIGIT * character.isdecimal()
            _CLASSES[code_point] |= UPPER * character.isupper()
    for code_point in range(0x3041, 0xD7A4):  # kana to Hangul
        _CLASSES[code_point] |= LETTER | HAN * (0x4E00 <= code_point < 0xA000)


_assign_unicode_classes()


@cython.cfunc
@cython.inline
def _get_char(text: TextBuffer, position: Offset) -> cython.Py_UCS4:
    """Return the character at `position`, or NUL if that is outside the text."""
    if cython.cast(cython.size_t, position) < cython.cast(cython.size_t, text.length):
        return text.code_points[position]
    return 0


@cython.cfunc
@cython.inline
def _has_class(text: TextBuffer, position: Offset, classes: cython.uint) -> cython.bint:
    code_point = cython.cast(cython.uint, _get_char(text, position))
    return _CLASSES[min(code_point, 0xFFFF)] & classes != 0


@cython.cfunc
@cython.inline
def _skip_forward(text: TextBuffer, position: Offset, classes: cython.uint) -> Offset:
    """Return the end of the run of `classes` that starts at `position`."""
    while _has_class(text, position, classes):
        position += 1
    return position


@cython.cfunc
@cython.inline
def _skip_backward(text: TextBuffer, position: Offset, classes: cython.uint) -> Offset:
    """Return the start of the run of `classes` that ends at `position`."""
    while _has_class(text, position - 1, classes):
        position -= 1
    return position


# Word roles

TITLE = cython.declare(cython.int, abbreviations.TITLE)
NUMBERED = cython.declare(cython.int, abbreviations.NUMBERED)
CITATION = cython.declare(cython.int, abbreviations.CITATION)
ABBREVIATION = cython.declare(cython.int, abbreviations.ABBREVIATION)
STATE = cython.declare(cython.int, abbreviations.STATE)
STARTER = cython.declare(cython.int, abbreviations.STARTER)
NAME_SUFFIX = cython.declare(cython.int, abbreviations.NAME_SUFFIX)
EXCLAIMED_NAME = cython.declare(cython.int, abbreviations.EXCLAIMED_NAME)
EXCLAIMED_SUFFIX = cython.declare(cython.int, abbreviations.EXCLAIMED_SUFFIX)
NAME_LINK = cython.declare(cython.int, abbreviations.NAME_LINK)
CITATION_SIGNAL = cython.declare(cython.int, abbreviations.CITATION_SIGNAL)

_ROLE_KEYS = cython.declare(HashTable, HashTable(1024))
_ROLES = cython.declare(IntVector, IntVector())  # per id in `_ROLE_KEYS`


@cython.cfunc
@cython.inline
def _pack_word(text: TextBuffer, start: Offset, end: Offset) -> cython.longlong:
    """Return up to 9 ASCII characters in lower case, at 7 bits each, or 0 for any other word."""
    key: cython.longlong = 0
    if end - start <= 9:
        for position in range(start, end):
            if text.code_points[position] > 127:
                return 0
            key = key << 7 | text.code_points[position] | 0x20
    return key


@cython.cfunc
def _index_roles() -> None:
    text = acquire_buffer()
    for role, words in abbreviations.WORDS_BY_ROLE.items():
        for word in words.split():
            text.append(word, 0, len(word))
            key_id = _ROLE_KEYS.add(_pack_word(text, 0, text.length))
            if key_id == _ROLES.size:
                _ROLES.append(0)
            _ROLES.values[key_id] |= role
            text.clear()
    release_buffer(text)


_index_roles()


@cython.cfunc
def _get_roles(text: TextBuffer, start: Offset, end: Offset) -> cython.int:
    """Return the role bits of the word `text[start:end]`, in any letter case."""
    key_id = _ROLE_KEYS.find(_pack_word(text, start, end))
    return _ROLES.values[key_id] if key_id >= 0 else 0


# Footnotes and citations

_MAX_NOTE_LENGTH = cython.declare(Offset, 30)  # "[better source needed]"
_MAX_NOTE_COUNT = cython.declare(Offset, 100)  # in a row; "[?][?]..." would take quadratic time
_MAX_ABBREVIATION_LENGTH = cython.declare(Offset, 7)
_MAX_CODE_NAME_LENGTH = cython.declare(Offset, 5)  # "Tex.", "Compl."
_MAX_URL_LENGTH = cython.declare(Offset, 300)
_MAX_ABBREVIATION_COUNT = cython.declare(Offset, 6)  # in a row


@cython.cfunc
def _skip_footnote_numbers(text: TextBuffer, start: Offset) -> Offset:
    """Return the end of "12", "3,4" or "5–7". A year or any longer number is not a footnote."""
    end = position = start
    while 0 < _skip_forward(text, position, DIGIT) - position <= 3:
        end = _skip_forward(text, position, DIGIT)
        if _get_char(text, end) not in ",-–":
            break
        position = end + 1
    return end


@cython.cfunc
def _skip_bracketed_note(text: TextBuffer, start: Offset) -> Offset:
    """Return the end of "[1]", "[citation needed]" or "(2)", else `start`."""
    if _get_char(text, start) == "(":
        end = _skip_footnote_numbers(text, start + 1)
        return end + 1 if end > start + 1 and _get_char(text, end) == ")" else start
    if _get_char(text, start) == "[":
        for position in range(start + 1, start + _MAX_NOTE_LENGTH):
            if _get_char(text, position) == "]":
                return position + 1
            if _get_char(text, position) in ".\n":
                break
    return start


@cython.cfunc
def _skip_link_target(text: TextBuffer, start: Offset) -> Offset:
    """Return the end of the URL in Markdown's "[Read this.](url)", else `start`."""
    if _get_char(text, start - 1) == "]" and _get_char(text, start) == "(":
        for position in range(start, start + _MAX_URL_LENGTH):
            if _get_char(text, position) == ")":
                return position + 1
            if _has_class(text, position, SPACE):
                break
    return start


@cython.cfunc
def _skip_footnotes(text: TextBuffer, mark: Offset, start: Offset) -> Offset:
    """Return the end of the footnotes at `start`, which is past `mark` and its closing quotes."""
    if _has_class(text, start, DIGIT):
        # A flattened superscript: "in mice.12 The", but not "3.12" or "v.2".
        is_footnote: cython.bint = (
            mark - _skip_backward(text, mark, LETTER) >= 2
            or _has_class(text, mark - 1, CLOSER)
            or start > mark + 1
            or _get_char(text, mark - 1) == "%"
        )
        end = _skip_footnote_numbers(text, start)
        precedes_capital = _has_class(text, _skip_forward(text, end, SPACE), UPPER)
        return end if is_footnote and precedes_capital else start
    end = _skip_link_target(text, start)
    is_spaced: cython.bint = _get_char(text, start) == " "
    if is_spaced:
        if _get_char(text, start + 1) != "[" or not _has_class(text, start + 2, DIGIT):
            return start
        end += 1
    for _ in range(_MAX_NOTE_COUNT):
        if (note_end := _skip_bracketed_note(text, end)) == end:
            break
        end = note_end
    end = _skip_forward(text, end, SUPERSCRIPT)
    # After a space, a note is the next sentence's subject unless a capital follows: "[3] shows".
    if is_spaced and not _has_class(text, _skip_forward(text, end, SPACE), UPPER | OUTSIDE):
        return start
    return end


@cython.cfunc
def _is_number(text: TextBuffer, start: Offset) -> cython.bint:
    """Whether a number or a label starts at `start`: "4", "§ 4", "(4)", "S4" or "IV"."""
    if _has_class(text, start, DIGIT | SECTION_SIGN):
        return True
    if _has_class(text, start, LEFT_BRACKET | UPPER):
        end = _skip_forward(text, start, ROMAN)
        is_roman: cython.bint = end > start + 1 or (
            end > start and _get_char(text, end) == ","
        )  # not "I said"
        return _has_class(text, start + 1, DIGIT) or (is_roman and not _has_class(text, end, WORD))
    return False


@cython.cfunc
def _is_capitalized(text: TextBuffer, start: Offset, end: Offset) -> cython.bint:
    return _has_class(text, start, UPPER) and _skip_forward(text, start + 1, ASCII_LOWER) == end


@cython.cfunc
def _may_be_abbreviation(text: TextBuffer, start: Offset, end: Offset) -> cython.bint:
    return (
        _get_char(text, end) == "."
        and end - start <= _MAX_ABBREVIATION_LENGTH
        and _is_capitalized(text, start, end)
    )


@cython.cfunc
def _follows_citation_start(text: TextBuffer, start: Offset) -> cython.bint:
    """Whether a volume number, a bracket or another abbreviation precedes the word at `start`."""
    for _ in range(_MAX_ABBREVIATION_COUNT):
        end = _skip_backward(text, start, SPACE)
        if not _has_class(text, end - 1, TERMINATOR):
            follows_number = _has_class(text, _skip_backward(text, end, WORD), DIGIT)
            return follows_number or _get_char(text, end - 1) == "("
        start = _skip_backward(text, end - 1, WORD)
        if not _may_be_abbreviation(text, start, end - 1):
            return False
        if end - start > 2 and not _get_roles(text, start, end - 1) & TITLE:  # not "J." or "Mr."
            return True
    return False


@cython.cfunc
def _precedes_section_sign(text: TextBuffer, position: Offset) -> cython.bint:
    """Whether only the name of a code precedes a section sign: "Penal Code Ann. § 22"."""
    for _ in range(_MAX_ABBREVIATION_COUNT):
        if not _has_class(text, position, UPPER):
            break
        end = _skip_forward(text, position, WORD)
        if _get_roles(text, position, end) & (STARTER | CITATION_SIGNAL):
            break
        position = _skip_forward(text, end + (_get_char(text, end) == "."), SPACE)
    return _has_class(text, position, SECTION_SIGN)


@cython.cfunc
def _is_inside_citation(text: TextBuffer, start: Offset, mark: Offset) -> cython.bint:
    """Whether the word before `mark` is in a run of abbreviations that leads to a number.

    That is the form of "100 Harv. L. Rev. 1" and "J. Biol. Chem. 270", whatever the words.
    """
    if not _may_be_abbreviation(text, start, mark):
        return False
    position = _skip_forward(text, mark + 1, SPACE)
    if mark - start <= _MAX_CODE_NAME_LENGTH and _precedes_section_sign(text, position):
        return True
    if _is_number(text, position):
        return _follows_citation_start(text, start)
    for count in range(_MAX_ABBREVIATION_COUNT):
        end = _skip_forward(text, position, WORD)
        is_initial: cython.bint = end - position == 1
        if not _may_be_abbreviation(text, position, end):
            return False
        if count == 0 and not is_initial and _get_roles(text, position, end) & NUMBERED:
            return _follows_citation_start(text, start)  # else "Fig. 2" starts a sentence
        position = _skip_forward(text, end + 1, SPACE)
        if _is_number(text, position) or (_get_char(text, position) == "," and not is_initial):
            return True
    return False


# Sentence ends


@cython.cfunc
def _is_sentence_starter(text: TextBuffer, start: Offset) -> cython.bint:
    """Whether a word that often starts sentences, such as "The", is at `start`."""
    start = _skip_forward(text, start, OPENER)
    end = _skip_forward(text, start + 1, ASCII_LOWER)
    if not _has_class(text, start, UPPER) or _has_class(text, end, WORD):
        return False
    return _get_char(text, end) != "." and _get_roles(text, start, end) & STARTER != 0


@cython.cfunc
@cython.inline
def _can_start_sentence(text: TextBuffer, position: Offset) -> cython.bint:
    return _get_char(text, position) not in "\0,;"


@cython.cfunc
def _is_abbreviation(
    text: TextBuffer, start: Offset, mark: Offset, roles: cython.int
) -> cython.bint:
    """Whether the period belongs to an initial, an ellipsis or an abbreviation."""
    if roles & ABBREVIATION or _get_char(text, mark - 1) == ".":
        return True
    if mark - start == 1:
        is_clitic: cython.bint = (
            _get_char(text, start - 1) in "'’" and _get_char(text, start) in "st"
        )
        return _has_class(text, start, LETTER) and not is_clitic
    if not _is_capitalized(text, start, mark):
        return False
    if roles & STATE:
        return _get_char(text, start - 2) == "," and _get_char(text, start - 1) == " "
    has_no_vowel: cython.bint = _skip_forward(text, start, CONSONANT) == mark
    # "Mfg.", but not "Hmm."
    return has_no_vowel and _get_char(text, mark - 1) != _get_char(text, mark - 2)


@cython.cfunc
def _is_list_number(text: TextBuffer, start: Offset, mark: Offset) -> cython.bint:
    if _skip_forward(text, start, DIGIT) != mark or not 0 < mark - start <= 2:
        return False
    start = _skip_backward(text, start, LINE_PREFIX)
    return start == 0 or _get_char(text, start - 1) == "\n"


@cython.cfunc
def _is_unspaced_boundary(text: TextBuffer, mark: Offset) -> cython.bint:
    """Scraped text loses the space after a period ("at noon.Patients were"); Chinese has none."""
    if _has_class(text, mark + 1, HAN):
        return True
    end = _skip_forward(text, mark + 2, ASCII_LOWER)
    return (
        _has_class(text, mark + 1, ASCII_UPPER)
        and end > mark + 2
        and _has_class(text, mark - 1, ASCII_LOWER)
        and _has_class(text, mark - 2, ASCII_LOWER)
        and _get_char(text, end) == " "
    )


@cython.cfunc
def _is_lower_after_capitalized(text: TextBuffer, start: Offset, following: Offset) -> cython.bint:
    """Cased text starts no sentence in lower case: "Mot. to Dismiss". "eBay" is an exception."""
    if not (_has_class(text, start, UPPER) and _has_class(text, start + 1, ASCII_LOWER)):
        return False
    end = _skip_forward(text, following, ASCII_LOWER)
    return end > following and _get_char(text, end) == " "


@cython.cfunc
def _binds_to_following(
    text: TextBuffer, start: Offset, mark: Offset, following: Offset, roles: cython.int
) -> cython.bint:
    """Whether the word before `mark` requires the one at `following`, as "Fig." requires "2"."""
    if roles & (NUMBERED | CITATION) and _is_number(text, following):
        return True
    if roles & CITATION and _has_class(text, following, ASCII_LOWER):
        return True
    if not _has_class(text, start, UPPER):
        return False
    if _is_lower_after_capitalized(text, start, following):
        return True
    end = _skip_forward(text, following, WORD)
    if _get_char(text, end) == "." and _get_roles(text, following, end) & NAME_SUFFIX:
        return end - following > 1 or _has_class(text, following, ASCII_LOWER)  # "V." is an initial
    return _is_inside_citation(text, start, mark)


@cython.cfunc
def _find_end_at_period(text: TextBuffer, mark: Offset, is_source: cython.bint) -> Offset:
    closers_end = _skip_forward(text, mark + 1, CLOSER)
    is_closed: cython.bint = closers_end > mark + 1
    end = _skip_footnotes(text, mark, closers_end)
    following = _skip_forward(text, end, SPACE)
    if following == end:
        if not _is_unspaced_boundary(text, mark):
            return 0
    elif not _can_start_sentence(text, following) or (
        is_closed and _has_class(text, following, ASCII_LOWER)
    ):
        return 0

    start = _skip_backward(text, mark, WORD)
    roles = _get_roles(text, start, mark)
    if mark - start == 1 and _get_char(text, start - 1) == ".":  # "e.g."
        roles |= _get_roles(text, _skip_backward(text, start - 1, WORD), mark)
    if roles & TITLE or (is_source and _is_list_number(text, start, mark)):
        return 0
    if is_closed:
        return end
    if roles & NUMBERED and _has_class(text, closers_end, DIGIT):  # "Fig.2" has no footnote
        return 0
    if following > end and _binds_to_following(text, start, mark, following, roles):
        return 0
    if _is_abbreviation(text, start, mark, roles):
        return end if following > end and _is_sentence_starter(text, following) else 0
    return end


@cython.cfunc
def _find_end_at_spaced_period(text: TextBuffer, mark: Offset, is_source: cython.bint) -> Offset:
    """In tokenized text a period is a separate token, and so are the brackets after it."""
    is_ellipsis: cython.bint = _get_char(text, mark - 2) == "." or _get_char(text, mark + 2) == "."
    if is_ellipsis or not _has_class(text, mark + 1, SPACE):
        return 0
    # Summarizers need complete sentences; scoring keeps the tokenizer's own decision.
    if is_source and _get_char(text, mark - 1) == " ":
        roles = _get_roles(text, _skip_backward(text, mark - 1, WORD), mark - 1)
        if roles & TITLE or (roles & (NUMBERED | CITATION) and _has_class(text, mark + 2, DIGIT)):
            return 0
    end = mark + 1
    while _get_char(text, end) == " ":
        if _get_char(text, end + 1) in ")”":
            token_end = end + 2
        elif _get_char(text, end + 1) == "'" and _get_char(text, end + 2) == "'":
            token_end = end + 3
        else:
            break
        if not _has_class(text, token_end, SPACE | OUTSIDE):
            break
        end = token_end
    return end


@cython.cfunc
def _is_exclaimed_name(text: TextBuffer, mark: Offset, following: Offset) -> cython.bint:
    """Whether an exclamation mark belongs to a name: "E! News", or "e ! news" when tokenized."""
    next_roles = _get_roles(text, following, _skip_forward(text, following, WORD))
    if next_roles & EXCLAIMED_SUFFIX:
        return True
    end = _skip_backward(text, mark, SPACE)
    is_name: cython.bint = (
        _get_roles(text, _skip_backward(text, end, WORD), end) & EXCLAIMED_NAME != 0
    )
    return is_name and (next_roles & NAME_LINK != 0 or not _is_sentence_starter(text, following))


@cython.cfunc
def _find_end_at_question_or_exclamation(
    text: TextBuffer, mark: Offset, is_source: cython.bint
) -> Offset:
    closers_end = _skip_forward(text, mark + 1, CLOSER)
    end = _skip_footnotes(text, mark, closers_end)
    following = _skip_forward(text, end, SPACE)
    if following == end or not _can_start_sentence(text, following):
        return 0
    is_exclamation: cython.bint = _get_char(text, mark) == "!"
    is_spaced: cython.bint = _has_class(text, mark - 1, SPACE)
    if closers_end > mark + 1:
        return 0 if _has_class(text, following, ASCII_LOWER) else end
    if (
        is_exclamation
        and (is_source or not is_spaced)
        and _is_exclaimed_name(text, mark, following)
    ):
        return 0
    if not is_spaced and not _has_class(text, following, ASCII_LOWER):
        return end
    if _is_lower_after_capitalized(text, _skip_backward(text, mark, WORD), following):
        return 0
    # Lower-cased or tokenized text has no capital to decide by.
    if is_exclamation and _has_class(text, mark - 1, WORD):
        return 0
    if _get_char(text, following) == '"':
        return 0 if following == end + 1 and _get_char(text, following + 1) == " " else end
    return end if _has_class(text, following, WORD | OPENING_TOKEN) else 0


@cython.cfunc
def _find_end_at_ellipsis(text: TextBuffer, mark: Offset) -> Offset:
    end = _skip_forward(text, mark + 1, CLOSER)
    following = _skip_forward(text, end, SPACE)
    return end if following > end and _is_sentence_starter(text, following) else 0


@cython.cfunc
def _find_end_at_other_terminator(text: TextBuffer, mark: Offset) -> Offset:
    """The terminators of Chinese, Hindi or Arabic are unambiguous, so no space need follow."""
    end = _skip_forward(text, mark + 1, CLOSER)
    if _has_class(text, mark + 1, TERMINATOR) or (
        end > mark + 1 and _has_class(text, end, PARTICLE)
    ):
        return 0
    return end if _has_class(text, end, DIGIT) else _skip_footnotes(text, mark, end)


@cython.cfunc
def _find_end(text: TextBuffer, mark: Offset, is_source: cython.bint) -> Offset:
    character = _get_char(text, mark)
    if character == "\n":
        return mark + 1 if is_source else 0
    if _get_char(text, mark + 1) == "\n":
        return 0
    if character == "." and _has_class(text, mark - 1, SPACE):
        return _find_end_at_spaced_period(text, mark, is_source)
    if character == ".":
        return _find_end_at_period(text, mark, is_source)
    if character == "…":
        return _find_end_at_ellipsis(text, mark)
    if character in "?!":
        return _find_end_at_question_or_exclamation(text, mark, is_source)
    return _find_end_at_other_terminator(text, mark)


@cython.cfunc
@cython.inline
def _precedes_spaced_quote(text: TextBuffer, end: Offset) -> cython.bint:
    return (
        _get_char(text, end + 1) == '"'
        and _get_char(text, end) == " "
        and _has_class(text, end + 2, SPACE)
    )


@cython.cfunc
@cython.exceptval(-1, check=False)
def find_sentence_ends(text: TextBuffer, is_source: cython.bint) -> cython.int:
    """Store in `text.sentence_ends` the boundaries inside lines, and in a source also line ends."""
    ends = text.sentence_ends
    ends.size = 0
    last_end: Offset = 0
    counted_end: Offset = 0
    is_in_quote: cython.bint = False
    mark: Offset = -1
    while (mark := text.find_terminator(mark + 1)) < text.length:
        end = _find_end(text, mark, is_source)
        # In tokenized text, only parity tells whether the quote in `. " ` closes or opens.
        if is_source and end > mark and _precedes_spaced_quote(text, end):
            for position in range(counted_end, end):
                character = _get_char(text, position)
                is_in_quote = character != "\n" and is_in_quote != (character == '"')
            counted_end = max(counted_end, end)
            end += 2 * is_in_quote
        if last_end < end < text.length and (
            _get_char(text, end) != "\n" or _get_char(text, mark) == "\n"
        ):
            ends.append(end)
            last_end = end
    return 0


@cython.cfunc
def _split_text(string: str, is_source: cython.bint) -> list[str]:
    text = acquire_buffer()
    text.append(string, 0, len(string))
    text.classify()
    find_sentence_ends(text, is_source)
    text.sentence_ends.append(len(string))
    segments = []
    start: Offset = 0
    for index in range(text.sentence_ends.size):
        end = text.sentence_ends.values[index]
        segments.append(string[start:end])
        start = end
    release_buffer(text)
    return segments


def insert_sentence_breaks(text: AnyString, is_source: cython.bint = False) -> str:
    """Return `text` with at least one newline after each sentence but the last."""
    return "\n".join(_split_text(to_exact_str(text), is_source))


def split_by_rules(paragraphs: list[str]) -> list[str]:
    """Return the sentences, unstripped, with a blank string after each paragraph."""
    return _split_text("\n\n".join([*paragraphs, ""]), True)
