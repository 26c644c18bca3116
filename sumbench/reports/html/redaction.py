"""Removes absolute paths and secrets from the labels, commands and messages of the page."""

import contextlib
import re
import shlex
from collections.abc import Iterable
from functools import cache
from pathlib import Path

from sumbench.utils.escaping import escape_control_characters
from sumbench.utils.secrets import mask_secrets, register_option_secrets

_COMPONENT = r"""[^\s/\\'"`:,;|=<>()\[\]]+"""
# A path does not start inside a word, a relative path or a URL.
_PATH_START = r"(?<![\w./\\~*-])(?:file://)?"
_PATH_ROOT = rf"/{_COMPONENT}|[A-Za-z]:(?!//)|\\\\{_COMPONENT}"


class Redactor:
    """Rewrites each absolute path relative to the working directory, else as its file name.

    Different paths get different replacements, so that names and ids stay unique.
    """

    def __init__(self, commands: Iterable[str]) -> None:
        """`commands` reveal the run's secret option values, and its paths that contain spaces."""
        self._working_directory = Path.cwd()
        directories = {self._working_directory}
        for command in commands:
            register_option_secrets(command)
            with contextlib.suppress(ValueError):  # an unbalanced quote
                for argument in shlex.split(command):
                    paths = re.findall(rf"{_PATH_START}((?:[A-Za-z]:)?[/\\][^:,=]+)", argument)
                    directories.update(Path(path).parent for path in paths)
        ancestors = {str(path) for own in directories for path in (own, *own.parents)}
        spaced = sorted((path for path in ancestors if " " in path), key=len, reverse=True)
        roots = "|".join([*map(re.escape, spaced), _PATH_ROOT])
        self._pattern = re.compile(rf"{_PATH_START}((?:{roots})(?:[/\\]+{_COMPONENT})+)")
        self._replacements: dict[str, str] = {}
        self._used_replacements: set[str] = set()
        self.redact = cache(self._redact)

    def _redact(self, text: str) -> str:
        return self.shorten_paths(mask_secrets(text))

    def format_label(self, text: str) -> str:
        return escape_control_characters(self.redact(text))

    def shorten_paths(self, text: str) -> str:
        if "/" not in text and "\\" not in text:
            return text
        return self._pattern.sub(lambda match: self._shorten_path(match[1]), text)

    def _shorten_path(self, path: str) -> str:
        if path not in self._replacements:
            directory = self._working_directory
            if directory.name and Path(path).is_relative_to(directory):
                name = Path(path).relative_to(directory).as_posix()
            else:
                name = re.split(r"[/\\]", path)[-1]
            if name in self._used_replacements:
                name += f"~{len(self._replacements) + 1}"
            self._replacements[path] = name
            self._used_replacements.add(name)
        return self._replacements[path]
