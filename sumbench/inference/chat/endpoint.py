"""An endpoint's base URL, and the API key and headers that it may be sent."""

from __future__ import annotations

import os
import re
from urllib.parse import urlsplit

from sumbench.errors import SumbenchError
from sumbench.utils.secrets import register_secret
from sumbench.version import __version__

OPENAI_URL = "https://api.openai.com/v1"
COMPLETIONS_PATH = "/chat/completions"

# Local servers accept keys such as "EMPTY" or "ollama", which a summary may contain as words.
_MIN_SECRET_LENGTH = 12
_PARTIALLY_MASKED_KEY = r"[\w/+-]+\*{3,}[\w/+-]*"
_KEY_MASK = "[key]"


class Endpoint:
    """Without `url`, it is configured from the environment as OpenAI's own client is."""

    def __init__(self, url: str | None, key_env: str | None) -> None:
        self.headers = {"content-type": "application/json", "user-agent": f"sumbench/{__version__}"}
        if url is None:
            url = os.environ.get("OPENAI_BASE_URL") or OPENAI_URL
            self.url = _validate_url(url, "OPENAI_BASE_URL")
            if not key_env and (self.url == OPENAI_URL or os.environ.get("OPENAI_API_KEY")):
                key_env = "OPENAI_API_KEY"
            self.headers |= _read_environment_headers()
        else:
            self.url = _validate_url(url, "url=")
        self.host = urlsplit(self.url).netloc
        self.key_env = key_env
        self._key = _read_key(key_env) if key_env else ""
        if self._key:
            self.headers["authorization"] = f"Bearer {self._key}"
            register_secret(self._key)

    def mask_key(self, text: str) -> str:
        """Mask the API key in a response's text."""
        if len(self._key) < _MIN_SECRET_LENGTH:
            return text
        return text.replace(self._key, _KEY_MASK).replace(self._key.replace("/", r"\/"), _KEY_MASK)

    def format_message(self, message: str) -> str:
        """Return a server's message as one short printable line without the API key."""
        message = self.mask_key(message)[:2000]
        if self._key:
            message = re.sub(rf"(?<!\w){re.escape(self._key)}(?!\w)", _KEY_MASK, message)
        line = re.sub(_PARTIALLY_MASKED_KEY, _KEY_MASK, " ".join(message.split())[:300])
        return "".join(filter(str.isprintable, line))


def _validate_url(url: str, setting: str) -> str:
    """Return the base URL. No error repeats it, because it may contain a secret."""
    try:
        parts = urlsplit(url)
        is_valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        is_valid = False
    if not is_valid or " " in url or not url.isprintable():
        raise SumbenchError(f"{setting} is not a valid URL: write it as http://localhost:8000/v1.")
    if "@" in parts.netloc or parts.query or parts.fragment:
        raise SumbenchError(
            f"{setting} contains a user name, password or query, which would be saved with the "
            "run: remove it, and name the API key's environment variable with key_env=NAME."
        )
    return url.rstrip("/").removesuffix(COMPLETIONS_PATH)


def _read_key(variable: str) -> str:
    if not (key := os.environ.get(variable, "").strip()):
        # Anything but a conventional variable name may be the key itself.
        is_name = re.fullmatch("[A-Z][A-Z0-9]*(_[A-Z0-9]+)+|[A-Z]{1,12}", variable)
        raise SumbenchError(
            f"the environment variable {variable if is_name else 'named by key_env='} is not "
            "set: export it with the API key as its value."
        )
    if not re.fullmatch("[ -~]+", key):
        raise SumbenchError(f"the API key in {variable} is not printable ASCII: set it again.")
    return key


def _read_environment_headers() -> dict[str, str]:
    pairs = [
        ("openai-organization", os.environ.get("OPENAI_ORG_ID", "")),
        ("openai-project", os.environ.get("OPENAI_PROJECT_ID", "")),
        *(
            line.partition(":")[::2]
            for line in os.environ.get("OPENAI_CUSTOM_HEADERS", "").splitlines()
        ),
    ]
    headers = {name.strip().lower(): value.strip() for name, value in pairs if value.strip()}
    for name, value in headers.items():
        if not re.fullmatch("[!-~]+:[ -~]+", f"{name}:{value}"):
            raise SumbenchError(
                "a header in OPENAI_CUSTOM_HEADERS, OPENAI_ORG_ID or OPENAI_PROJECT_ID is not "
                "printable ASCII: set it again."
            )
    return headers
