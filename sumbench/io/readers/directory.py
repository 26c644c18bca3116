"""A directory with a file or a subdirectory for each example, whose name is the example's id."""

import re
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any

from sumbench.errors import SumbenchError
from sumbench.io.aliases import ALL_ALIASES, Alias, Role, find_alias
from sumbench.io.options import Reading, is_disabled
from sumbench.io.readers.detection import Format, detect_format
from sumbench.io.readers.document import read_content
from sumbench.io.streams import InputFile, replace_surrogates, strip_compression_suffix
from sumbench.io.table import DIRECTORY, FILE_NAME, TEXT, Location, Row, RowStream

type Files = dict[str, Path]  # an example's files, by the part of their name that is not the id

# A sentence in the HTML that pyrouge writes for ROUGE-1.5.5.
_PYROUGE_SENTENCE = r'<a [^>]*name="\d+">\[\d+\]</a>\s*<a href="#\d+" id=\d+>(.*)</a>'


def list_entries(directory: Path) -> list[Path]:
    """List in natural order (2 before 10), without hidden, backup and file manager entries."""
    try:
        entries = [
            path
            for path in directory.iterdir()
            if not re.fullmatch(r"(?is)\..*|.*~|thumbs\.db|desktop\.ini|__macosx", path.name)
        ]
    except OSError as error:
        raise SumbenchError(f"{directory}: {error.strerror}: check the path.") from None
    return sorted(entries, key=lambda p: (re.sub(r"\d+", lambda n: n[0].zfill(20), p.name), p.name))


def _split_by_pattern(entry: Path, name: str, pattern: re.Pattern[str]) -> tuple[str, str]:
    match = pattern.search(name)
    groups = [group for group in range(1, pattern.groups + 1) if match and match[group]] or [0]
    if not match or not match[groups[0]]:
        raise SumbenchError(
            f"{entry}: --id-pattern finds no id in its name: change the pattern, or move the file."
        )
    remainder = name[: match.start(groups[0])].rstrip("._- ") + name[match.end(groups[-1]) :]
    return "-".join(match[group] for group in groups), remainder


def _split_name(entry: Path, name: str, ids: Collection[str]) -> tuple[str, str]:
    """Return the id and the remainder. If `7` is in `ids`, `7.1.txt` and `7.A.txt` belong to it."""
    parts = name.split(".")
    prefixes = (".".join(parts[:end]) for end in range(len(parts), 0, -1))
    stem = name if entry.is_dir() else re.sub(r"(?<=.)(\.[a-zA-Z]{2,}\d?)+$", "", name)
    example_id = next((prefix for prefix in prefixes if prefix in ids), stem)
    return example_id, name[len(example_id) :]


def _group_files(directory: Path, reading: Reading, ids: Collection[str]) -> dict[str, Files]:
    names = {entry: replace_surrogates(entry.name) for entry in list_entries(directory)}
    pattern = re.compile((reading.id_pattern or "").replace("#ID#", r"(\d+)"))  # as in pyrouge
    # A pattern that matches no name is meant for another directory.
    uses_pattern = reading.id_pattern and any(map(pattern.search, names.values()))
    groups: dict[str, Files] = {}
    for entry, name in names.items():
        example_id, remainder = (
            _split_by_pattern(entry, name, pattern)
            if uses_pattern
            else _split_name(entry, name, ids)
        )
        files = groups.setdefault(example_id, {})
        for path in list_entries(entry) if entry.is_dir() else [entry]:
            label = remainder.lstrip("._- ") if path is entry else replace_surrogates(path.name)
            label = strip_compression_suffix(Path(label)).name
            files[f"{label} {len(files)}" if label in files else label] = path
    return groups


def _has_named_files(files: Files, role: Role, flag: str | None, directory: Path) -> bool:
    """Whether an example's files have different roles, so that their names are field names."""
    if len(files) == 1 and next(iter(files.values())).parent == directory:
        return False
    if flag and not is_disabled(flag) and len(files) > 1:
        return True
    aliases = {find_alias(re.sub(r"\d+", "", name)) for name in files}
    role_aliases = aliases & set[Alias]().union(*ALL_ALIASES.values())
    if role == "source":
        return len(files) > 1 and not role_aliases <= ALL_ALIASES[role]
    has_other_role = not role_aliases <= ALL_ALIASES[role] - {Alias.TEXT}
    return len(aliases) > 1 and (len(role_aliases) > 1 or has_other_role)


def _read_example_file(path: Path, role: Role, reading: Reading) -> Any:
    if path.is_dir():
        raise SumbenchError(f"{path} is nested in an example's directory: pass {path.parent}.")
    file = InputFile(path, reading)
    content = read_content(file, file_format := detect_format(file, is_document=True))
    if file_format is not Format.MARKUP or role == "source":
        return content
    if (sentences := re.findall(_PYROUGE_SENTENCE, content)) or 'bgcolor="white"' in content:
        return "\n".join(sentences)
    raise SumbenchError(f"{path} is HTML or XML, whose tags would be scored: save its text alone.")


def _read_named_files(files: Files, reading: Reading) -> Row:
    row = {}
    for name, path in files.items():
        try:
            row[name] = _read_example_file(path, "source", reading)
        except SumbenchError as error:
            row[name] = error  # such as a figure: raised only if the field is used
    return row


def _read_unnamed_files(files: Files, role: Role, reading: Reading) -> Row:
    contents = [_read_example_file(path, role, reading) for path in files.values()]
    if all(isinstance(content, str) for content in contents):
        return {TEXT: tuple(contents)}  # a tuple has separate texts, never the sentences of one
    if len(contents) > 1:
        return {TEXT: contents}
    return contents[0] if isinstance(contents[0], dict) else {TEXT: contents[0]}


def read_directory(
    directory: Path, reading: Reading, role: Role, ids: Collection[str] = ()
) -> RowStream:
    groups, flag = _group_files(directory, reading, ids), getattr(reading, f"{role}_field")
    is_named = any(_has_named_files(files, role, flag, directory) for files in groups.values())
    may_share_id = is_named or role == "reference" or (role == "source" and reading.id_pattern)

    def iter_rows() -> Iterator[tuple[Location, Row]]:
        for example_id, files in groups.items():
            paths = [path for path in files.values() if path.parent == directory]
            if len(paths) > 1 and not may_share_id:
                raise SumbenchError(
                    f"{paths[1]}: its id '{example_id}' is that of {paths[0].name}: rename one "
                    "file, or distinguish them with --id-pattern."
                )
            if is_named:
                row = _read_named_files(files, reading)
            else:
                row = _read_unnamed_files(files, role, reading)
            yield str(directory / example_id), row | {FILE_NAME: example_id}

    return RowStream(str(directory), DIRECTORY, iter_rows())
