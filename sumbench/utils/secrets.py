"""Masks API keys, tokens and passwords in text that is printed or saved."""

import os
import re
from functools import cache

MASK = "***"

# A shorter word, such as `true` or `length`, is masked only next to an unambiguous name.
_MIN_SECRET_LENGTH, _MIN_SHORT_SECRET_LENGTH = 8, 6
_UNAMBIGUOUS_NAME = r"(?i)pass(word|wd|phrase)|secret|api.?key"
_SECRET_WORD = (
    r"[a-z]*(key|token|secret|pass(word|wd|phrase))|pass|pwd|auth(orization)?|credentials?"
)
_SECRET_WORD_STEMS = ("key", "token", "secret", "pass", "pwd", "auth", "credential")
# With one of these as its last word, a name refers to the location of a secret.
_LOCATION_WORDS = {"env", "file", "path", "dir", "sock", "url", "field", "column", "type"}

_NAME = r"(?<![\w.-])(?P<name>[\w.-]{1,80}+)"
_VALUE = r"""(?P<value>"[^"]+"|'[^']+'|[^\s,&;"']+)"""
# The value is in a lookahead, because it may contain another pair, as in url=host?key=VALUE.
_NAME_VALUE_PATTERNS = (
    rf"{_NAME}(?=={_VALUE})",
    rf"(?=-){_NAME}(?= +(?!-){_VALUE})",
    # An HTTP header or a JSON member. Without a digit it is more likely a sentence.
    rf"(?i){_NAME}(?=[\"']?: *[\"']?(?:(?:bearer|basic|token) +)?(?=[^\s,&;:=\"']*\d){_VALUE})",
)
_URL_PASSWORD = r"(://[^\s/:@]*:)([^\s/@]+)(?=@)"
_CREDENTIAL = r"(?<![!-~])(?=[!-~]*[\d_])[!-~]{16,}"

_registered_secrets: set[str] = set()


def _mentions_secret(text: str) -> bool:
    """A fast precheck, which spares most commands the compilation of the patterns."""
    return any(map(text.lower().__contains__, _SECRET_WORD_STEMS))


@cache
def is_secret_name(name: str) -> bool:
    """Return whether an option or environment variable is named as a key, token or password."""
    if not _mentions_secret(name):
        return False
    words = re.findall("[a-z]+", name.lower())
    if not words or words[-1] in _LOCATION_WORDS or name == "PWD":
        return False
    return any(re.fullmatch(_SECRET_WORD, word) for word in words)


def _is_distinctive(value: str, is_password: bool = False) -> bool:
    """Return whether `value` can be masked wherever it occurs, without hitting ordinary text."""
    if len(value) >= _MIN_SECRET_LENGTH:
        return True
    is_word_or_number = value.isalpha() or value.isdigit()
    return len(value) >= _MIN_SHORT_SECRET_LENGTH and (is_password or not is_word_or_number)


def register_secret(value: str) -> None:
    """Mask `value` from now on, for instance the value of the variable that `key_env=` names."""
    if _is_distinctive(value := value.strip()):
        _registered_secrets.add(value)


def register_option_secrets(spec: str) -> None:
    """Register the values of the secret options in a spec or a command line."""
    for start, end in _find_option_values(spec):
        register_secret(spec[start:end].strip("\"'"))
    for _, password in re.findall(_URL_PASSWORD, spec):
        register_secret(password)


def get_secret_values() -> list[str]:
    """Return the registered secrets and those in the environment, longest first."""
    values = {
        value.strip()
        for name, value in os.environ.items()
        if is_secret_name(name) and _is_distinctive(value.strip(), "pass" in name.lower())
    }
    return sorted(values | _registered_secrets, key=lambda value: (-len(value), value))


def mask_secrets(text: str) -> str:
    """Mask known secret values, the values of secret options, and passwords in URLs."""
    for value in get_secret_values():
        text = text.replace(value, MASK)
        # An error message may have been truncated in the middle of the value.
        start = text.rfind(value[:_MIN_SECRET_LENGTH])
        if start >= 0 and value.startswith(text[start:]):
            text = text[:start] + MASK
    parts, offset = [], 0
    for start, end in sorted(_find_option_values(text)):
        if start >= offset:
            parts += [text[offset:start], MASK]
        offset = max(offset, end)
    return re.sub(_URL_PASSWORD, rf"\1{MASK}", "".join([*parts, text[offset:]]))


def mask_credentials(text: str) -> str:
    """Mask only the known secrets that cannot be ordinary words. This is safe for a summary."""
    if re.search(_CREDENTIAL, text):
        for value in get_secret_values():
            if re.fullmatch(_CREDENTIAL, value):
                text = text.replace(value, MASK)
    return text


def _find_option_values(text: str) -> list[tuple[int, int]]:
    if not _mentions_secret(text):
        return []
    return [
        match.span("value")
        for pattern in _NAME_VALUE_PATTERNS
        for match in re.finditer(pattern, text)
        if is_secret_name(match["name"])
        if len(match["value"]) >= _MIN_SECRET_LENGTH or re.search(_UNAMBIGUOUS_NAME, match["name"])
    ]
