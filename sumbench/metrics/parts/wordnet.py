"""Finds WordNet's files, and opens them with NLTK's reader. Importing this imports NLTK."""

import io
import re
import warnings
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

import nltk.data
from nltk.corpus.reader.wordnet import WordNetCorpusReader

from sumbench.errors import SumbenchError

SYSTEM_DIRECTORY = Path("/usr/share/wordnet")  # of the Debian package wordnet-base
_LEXICOGRAPHER_FILE_COUNT = 45


class _SynonymReader(WordNetCorpusReader):
    """Reads only the files that synonym lookup requires, which every distribution includes."""

    def __init__(self, root: Any) -> None:
        with warnings.catch_warnings(action="ignore"):  # about missing multilingual data
            super().__init__(root, None)
        self.synsets = lru_cache(2**16)(super().synsets)

    def open(self, file: str) -> Any:
        if file == "lexnames":  # topic names, which wordnet-base omits
            indices = range(_LEXICOGRAPHER_FILE_COUNT)
            return io.StringIO("".join(f"{index} topic 0\n" for index in indices))
        return super().open(file)

    def map_wn(self, version: str = "wordnet") -> None:
        """Skips the mapping between WordNet's versions, which takes seconds to build."""


def _find_root() -> Any:
    for resource in ("corpora/wordnet", "corpora/wordnet.zip/wordnet/"):
        try:
            return nltk.data.find(resource)
        except LookupError:
            continue
    if (SYSTEM_DIRECTORY / "data.adj").is_file():
        nltk.data.path.append(str(SYSTEM_DIRECTORY))  # NLTK reads only under these paths
        return nltk.data.FileSystemPathPointer(str(SYSTEM_DIRECTORY))
    raise SumbenchError(
        "meteor requires WordNet: install it with python -m nltk.downloader wordnet, or on "
        "Debian and Ubuntu with apt install wordnet-base."
    )


def read_wordnet_version() -> str:
    """Parse the version from the license header of a data file, without loading WordNet."""
    root = _find_root()
    try:
        with root.join("data.adj").open() as file:
            if match := re.search(rb"Word[Nn]et (\S+) Copyright", file.read(4096)):
                return match[1].decode()
    except OSError:
        pass
    raise SumbenchError(f"WordNet in {root} is corrupt: delete it and install it again.")


@cache
def open_wordnet() -> Any:
    return _SynonymReader(_find_root())
