"""Resolves `--language auto`: English, unless the text clearly is not."""

import re
from collections import Counter
from collections.abc import Iterable
from functools import cache
from itertools import islice
from typing import Any

lazy from py3langid.langid import MODEL_FILE, LanguageIdentifier

from sumbench.text.cleaning.markup import extract_plain_text
from sumbench.text.language import LANGUAGE_NAMES, Language, find_language, get_detected_language
from sumbench.text.tokenization.words import tokenize_unicode

_SAMPLE_COUNT, _SAMPLE_LENGTH = 50, 600
# Frequent in English and in no other language: "in", "is", "to" and "was" are not here.
_ENGLISH_WORDS = """the and that with from this have has were are been which they their it its you
    she his not but would said what there"""
_ENGLISH = frozenset(_ENGLISH_WORDS.split())
_MIN_ENGLISH_RATIO = 0.06  # of the words; English prose has about twice that
_NOT_LATIN_LETTER = re.compile(r"[^\W\d_a-z\xaa-\u02af\u1e00-\u1eff\uff00-\uff5f]")
# The identifier's labels for varieties that have no entry in LANGUAGE_NAMES.
_VARIETIES = {
    "nb": "no",
    "nn": "no",
    "bs": "hr",
    "wuu": "zh",
    "yue": "zh",
    "ary": "ar",
    "arz": "ar",
}
# Its labels for non-linguistic text, for placeholder text (Latin) and for Nigerian Pidgin.
_NO_EVIDENCE = ("zxx", "la", "pcm")
_CERTAIN, _CONFIDENT, _LIKELY = 0.99, 0.6, 0.3
_MIN_DISTINCT_WORDS = 40


def resolve_language(requested: str, texts: Iterable[str]) -> Language:
    """Return the language that `requested` names or, for "auto", that of the first few `texts`."""
    if requested.lower() != "auto":
        return find_language(requested)
    samples = [
        _sample_middle(extract_plain_text(text))
        for text in islice(filter(str.strip, texts), _SAMPLE_COUNT)
    ]
    foreign = [sample for sample in samples if not _looks_english(sample)]
    if 2 * len(foreign) <= len(samples) or _looks_english(" ".join(samples)):
        return find_language("en")
    return get_detected_language(_identify_language(" ".join(foreign)))


def _sample_middle(text: str) -> str:
    """A text's ends are the likeliest to be in another language: abstracts, bibliographies."""
    start = max(len(text) - _SAMPLE_LENGTH, 0) // 2
    return text[start : start + _SAMPLE_LENGTH].lower()


def _is_latin(text: str) -> bool:
    # Other scripts need fewer letters for a word, and their texts quote Latin names freely.
    return text.isascii() or 4 * len(_NOT_LATIN_LETTER.findall(text)) < sum(map(str.isalpha, text))


def _looks_english(text: str) -> bool:
    words = text.split()
    english = sum(map(_ENGLISH.__contains__, words))
    return english >= _MIN_ENGLISH_RATIO * len(words) and _is_latin(text)


@cache
def _load_identifier() -> Any:
    return LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)


def _identify_language(text: str) -> str:
    """Return a language code, or `xx` for a script or a language that has no entry."""
    probabilities: Counter[str] = Counter()
    for label, probability in _load_identifier().rank(text):
        probabilities[_VARIETIES.get(label, label)] += probability
    code, probability = probabilities.most_common(1)[0]
    if not _is_latin(text):
        return code if code in LANGUAGE_NAMES and code != "en" else "xx"
    words = tokenize_unicode(text)
    if code not in LANGUAGE_NAMES:
        is_certain = probability >= _CERTAIN and len(set(words)) >= _MIN_DISTINCT_WORDS
        return "xx" if is_certain and code not in _NO_EVIDENCE else "en"
    # Names, keywords and code can mislead the identifier, so the words must confirm it.
    english = find_language("en").stop_words
    stop_words = find_language(code).stop_words - english
    evidence = {word for word in words if word in stop_words or not word.isascii()}
    min_word_count = 2 if probability >= _CONFIDENT else 3
    return code if probability >= _LIKELY and len(evidence) >= min_word_count else "en"
