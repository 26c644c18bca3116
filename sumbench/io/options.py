"""The options for reading input files."""

import codecs
import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from sumbench.errors import SumbenchError, build_unknown_name_error
from sumbench.settings import is_path, validate_choice
from sumbench.utils.argument_types import validate_argument_types
lazy from sumbench.text.extraction import compile_extract_pattern

SOURCE_LISTS = ("articles", "sentences")
REFERENCE_LISTS = ("references", "sentences")
INPUT_FORMATS = ("text", "jsonl", "json", "csv", "tsv", "parquet", "arrow", "xlsx", "fairseq")
_PER_FILE_OPTIONS = ("encoding", "input_format", "header")


@validate_argument_types
@dataclass(frozen=True)
class Reading:
    """How to read a user's files. A field is a name, a dotted path or a column number from 1.

    `encoding`, `input_format` and `header` take `VALUE` for all files, `FILE=VALUE` for one file
    or directory, or a list of those.
    """

    encoding: str | Sequence[str] = "utf-8"
    source_field: str | None = None
    reference_field: str | None = None
    summary_field: str | None = None
    id_field: str | None = None
    title_field: str | None = None
    source_list: str | None = None
    reference_list: str | None = None
    id_pattern: str | None = None
    extract: str | None = None
    input_format: str | Sequence[str] | None = None
    header: str | Sequence[str] | None = None

    def __post_init__(self) -> None:
        validate_choice("--source-list", self.source_list, SOURCE_LISTS)
        validate_choice("--reference-list", self.reference_list, REFERENCE_LISTS)
        for option in _PER_FILE_OPTIONS:  # one spelling, however the value was passed or stored
            if not isinstance(items := getattr(self, option), str | None):
                object.__setattr__(self, option, items[0] if len(items) == 1 else tuple(items))
        for _, name in self._parse_option("encoding"):
            try:
                "".encode(codecs.lookup(name).name)
            except LookupError, ValueError:
                choices = ("utf-8", "utf-16", "cp1252")
                raise build_unknown_name_error("--encoding", name, choices) from None
        for _, name in self._parse_option("input_format"):
            validate_choice("--input-format", name.lower(), INPUT_FORMATS)
        for _, number in self._parse_option("header"):
            if not re.fullmatch(r"[0-9]{1,9}", number):
                raise SumbenchError(f"--header is '{number}': pass a row number, or 0 for none.")
        if self.extract is not None:
            compile_extract_pattern(self.extract)
        try:
            re.compile(self.id_pattern or "")
        except re.error as error:
            raise SumbenchError(f"--id-pattern is not a regular expression: {error}.") from None

    @property
    def id_names(self) -> list[str]:
        """The names in `--id-field`: one, or one for each file that names its key differently."""
        if not self.id_field or is_disabled(self.id_field):
            return []
        return [name.strip() for name in self.id_field.split(",")]

    def _parse_option(self, option: str) -> list[tuple[str, str]]:
        """Return `(file, value)` pairs. `file` is empty for the value that applies to all."""
        value = getattr(self, option) or ()
        return [
            item.rpartition("=")[::2] for item in ([value] if isinstance(value, str) else value)
        ]

    def get_file_option(self, option: str, path: Path) -> str | None:
        """Return the value whose FILE is `path`, the nearest directory above it, or its name."""
        value, best_length = None, 0
        for file, candidate in self._parse_option(option):
            target = os.path.realpath(file) if file else ""
            is_name = file == path.name and not Path(file).exists()
            is_match = not file or is_name or Path(os.path.realpath(path)).is_relative_to(target)
            if is_match and len(target) >= best_length:
                value, best_length = candidate, len(target)
        return value

    def validate_files(self, inputs: Sequence[object]) -> None:
        """Reject a FILE that neither exists nor names a path among a command's `inputs`."""
        names = {"", *(Path(str(item)).name for item in inputs if is_path(item))}
        for option in _PER_FILE_OPTIONS:
            for file, _ in self._parse_option(option):
                if file not in names and not Path(file).exists():
                    flag = f"--{option.replace('_', '-')}"
                    raise SumbenchError(f"{flag} names '{file}', which is no file: check the path.")

    def resolve_paths(self) -> Reading:
        """Return options that mean the same from any working directory."""
        changes: dict[str, Any] = {
            option: [
                f"{Path(file).absolute() if Path(file).exists() else file}={value}"
                if file
                else value
                for file, value in pairs
            ]
            for option in _PER_FILE_OPTIONS
            if (pairs := self._parse_option(option))
        }
        return replace(self, **changes)


def is_disabled(flag: str | None) -> bool:
    """Whether a field flag has the value `none`."""
    return flag is not None and flag.lower() == "none"
