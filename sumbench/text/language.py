"""A language's stop words, stemmer and case folding."""

from collections.abc import Callable
from functools import cache, cached_property

lazy import Stemmer as pystemmer
lazy import stopwordsiso

from sumbench.errors import build_unknown_name_error
from sumbench.text.tokenization.porter import porter_stem
from sumbench.text.tokenization.stop_words import ENGLISH_STOP_WORDS
from sumbench.text.tokenization.tokenizers import fold_case, lower_turkic_i, tokenize_unicode

Stemmer = Callable[[str], str]

# ISO 639-1 codes, with the names that Snowball and Punkt use.
LANGUAGE_NAMES = {
    "ar": "arabic", "az": "azerbaijani", "bg": "bulgarian", "bn": "bengali", "ca": "catalan",
    "cs": "czech", "da": "danish", "de": "german", "el": "greek", "en": "english",
    "eo": "esperanto", "es": "spanish", "et": "estonian", "eu": "basque", "fa": "persian",
    "fi": "finnish", "fr": "french", "ga": "irish", "gu": "gujarati", "he": "hebrew",
    "hi": "hindi", "hr": "croatian", "hu": "hungarian", "hy": "armenian", "id": "indonesian",
    "it": "italian", "ja": "japanese", "km": "khmer", "ko": "korean", "lo": "lao",
    "lt": "lithuanian", "lv": "latvian", "mr": "marathi", "ms": "malay", "my": "burmese",
    "ne": "nepali", "nl": "dutch", "no": "norwegian", "pl": "polish", "pt": "portuguese",
    "ro": "romanian", "ru": "russian", "sk": "slovak", "sl": "slovene", "sr": "serbian",
    "sv": "swedish", "sw": "swahili", "ta": "tamil", "th": "thai", "tl": "tagalog",
    "tr": "turkish", "uk": "ukrainian", "ur": "urdu", "vi": "vietnamese", "xx": "other",
    "zh": "chinese",
}  # fmt: skip

_DETECTED_PREFIX = "auto:"


class Language:
    """`stem` is Porter's for English, else Snowball's where there is one, else `str`.

    `detected` distinguishes a language that `auto` identified from one that the user named.
    """

    def __init__(self, code: str, detected: bool = False) -> None:
        self.code, self.name, self.detected = code, LANGUAGE_NAMES[code], detected
        self.stem: Stemmer = porter_stem
        self.stemmer_name = "porter"
        self.has_dotless_i = code in ("tr", "az")
        if code != "en":
            has_stemmer = self.name in pystemmer.algorithms()
            self.stem = pystemmer.Stemmer(self.name, 0).stemWord if has_stemmer else str
            self.stemmer_name = f"snowball-{self.name}" if has_stemmer else "no"

    @property
    def key(self) -> str:
        """The argument for which `find_language` returns this language: `ru`, or `auto:ru`."""
        return _DETECTED_PREFIX + self.code if self.detected else self.code

    def __reduce__(self) -> tuple[Callable[[str], Language], tuple[str]]:
        return find_language, (self.key,)

    @cached_property
    def stop_words(self) -> frozenset[str]:
        if self.code == "en":
            return ENGLISH_STOP_WORDS

        words: set[str] = set()
        for entry in stopwordsiso.stopwords(self.code):
            parts = tokenize_unicode(entry)
            # Both halves of "c'est" are stop words; the characters of a Chinese word are not.
            if len(parts) == 1 or "'" in entry:
                words.update(parts)
        return frozenset(words)

    def is_stop_word(self, word: str) -> bool:
        return word in self.stop_words

    def fold_case(self, text: str) -> str:
        """Return `text` case-folded by this language's rules, in NFC."""
        return fold_case(lower_turkic_i(text) if self.has_dotless_i else text)

    def tokenize(self, text: str) -> list[str]:
        """Return the case-folded words of `text`, as this language's lexicon encodes them."""
        return tokenize_unicode(lower_turkic_i(text) if self.has_dotless_i else text)


_get_language = cache(Language)


def get_detected_language(code: str) -> Language:
    return find_language(code if code == "en" else _DETECTED_PREFIX + code)


def find_language(name: str) -> Language:
    """Return the language with this code, English name or `Language.key`."""
    for code, english_name in LANGUAGE_NAMES.items():
        if name.lower().removeprefix(_DETECTED_PREFIX) in (code, english_name):
            return _get_language(code, name.startswith(_DETECTED_PREFIX))
    raise build_unknown_name_error("--language", name, ["auto", *LANGUAGE_NAMES.values()])
