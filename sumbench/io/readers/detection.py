"""Determines a file's format: by `--input-format`, else by extension, else by content."""

import re
from enum import Enum
from itertools import pairwise

from sumbench.errors import SumbenchError
from sumbench.io.aliases import is_known_name
from sumbench.io.streams import InputFile
from sumbench.io.values import parse_literal


class UnsupportedFormatError(SumbenchError):
    """The file is not of a kind that the command reads."""


class Format(Enum):
    """The lower-case names are the values of `--input-format`."""

    TEXT = "text"
    JSONL = "JSON Lines"
    JSON = "JSON"
    CSV = "CSV"
    TSV = "TSV"
    PARQUET = "Parquet"
    ARROW = "Arrow"
    XLSX = "an Excel spreadsheet"
    FAIRSEQ = "a fairseq log"
    STORY = "a story with its reference"
    SUBTITLES = "subtitles"
    MARKUP = "HTML or XML"
    MARKDOWN = "Markdown"


_EXTENSIONS = {
    Format.JSONL: ".jsonl .ndjson",
    Format.JSON: ".json",
    Format.CSV: ".csv",
    Format.TSV: ".tsv",
    Format.PARQUET: ".parquet .pq",
    Format.ARROW: ".arrow .feather",
    Format.XLSX: ".xlsx",
    Format.STORY: ".story",
    Format.SUBTITLES: ".srt .vtt .sbv",
}
FORMAT_BY_EXTENSION = {name: key for key, names in _EXTENSIONS.items() for name in names.split()}
MARKDOWN_EXTENSIONS = (".md", ".markdown", ".mdx")

_SAVE_TEXT = "save its text as UTF-8"
_SAVE_TABLE = "save its rows as JSON Lines, CSV or Parquet"
_EXTRACT = "extract it, and pass the file or directory inside"
# Magic numbers, with the name of the format and the fix.
_UNSUPPORTED = [
    (rb"%PDF-\d", "a PDF file", _SAVE_TEXT),
    (rb"\{\\rtf", "an RTF document", _SAVE_TEXT),
    (rb"\xd0\xcf\x11\xe0", "an old Excel spreadsheet or Word document", "save it as CSV or text"),
    (rb"\x80[\x02-\x05][\x95\]}(cX]", "a Python pickle, which could run code", _SAVE_TABLE),
    (rb"\x93NUMPY|\x89HDF|SQLite format 3\0|Obj\x01", "NumPy, HDF5, SQLite or Avro", _SAVE_TABLE),
    (rb"\x89PNG|\xff\xd8\xff|GIF8[79]a", "an image", "pass a text file"),
    (rb"7z\xbc\xaf|Rar!\x1a", "a 7z or RAR archive", _EXTRACT),
    (rb"(?s:.{257})ustar(?:\0|  \0)", "a tar archive", _EXTRACT),
    (rb"\x1f[\x8b\x9d]|\x5d\0\0|\xff\x06\0\0sNaPpY", "compressed in an unsupported way", _EXTRACT),
    (rb"version https://git-lfs", "a Git LFS pointer", "download the data with git lfs pull"),
    (rb"(?:\xef\xbb\xbf)?\[Script Info\]", "SubStation subtitles", "convert it to SRT"),
]
_TIME = r"(?:\d+:)?\d\d:\d\d[.,]\d+"
CUE_TIMES = rf"{_TIME}(?: *--> *|,){_TIME}"  # of SRT, WebVTT, YouTube and Whisper
XSUM_SECTION = r"(?m)^\[(?:XSUM|SN)\]([A-Z-]+)\[(?:XSUM|SN)\] *\r?$"
HIGHLIGHT = r"(?m)^@highlight *\r?$"
FAIRSEQ_SCORE = r"(?:-?[\d.]+(?:e-?\d+)?|-inf|nan)"
_STRING = r'"(?:[^"\\]|\\.)*+"'
# An object's first key or an array's first item, in JSON and as Python prints them.
_JSON = rf'[\[\s]*+\{{\s*{_STRING}\s*:|\[[\[\s]*+((-?\d+|null)\s*,\s*)*({_STRING}\s*[,\]]|"[^"]*\Z)'
_PYTHON = r"""[\[(\s]*+\{\s*(\d+|'[^']*')\s*:|[\[(][\[(\s]*+'(?:[^'\\]|\\.)*+'\s*[,'\]]"""


def _detect_binary_format(file: InputFile, head: str) -> Format | None:
    if file.head.startswith(b"PAR1\x15"):
        return Format.PARQUET
    if file.head.startswith((b"ARROW1\0", b"\xff\xff\xff\xff")):
        return Format.ARROW
    if file.head.startswith((b"PK\x03\x04", b"PK\x05\x06")):
        names = {member.filename for member in file.members}
        if "xl/workbook.xml" in names:
            return Format.XLSX
        if "word/document.xml" in names:
            raise UnsupportedFormatError(f"{file.path} is a Word document: {_SAVE_TEXT}.")
        if names & {"content.xml", "xl/workbook.bin"}:
            raise UnsupportedFormatError(
                f"{file.path} is an office document: save it as CSV or text."
            )
        what = (
            "a compressed zip archive"
            if file.compression
            else f"a zip archive of {len(names)} files"
        )
        raise UnsupportedFormatError(f"{file.path} is {what}: {_EXTRACT}.")
    if match := re.match(b"|".join(b"(%b)" % magic for magic, *_ in _UNSUPPORTED), file.head):
        _, description, fix = _UNSUPPORTED[(match.lastindex or 1) - 1]
        raise UnsupportedFormatError(f"{file.path} is {description}: {fix}.")
    control_count = len(re.findall("[\x01-\x08\x0e-\x1a\x1c-\x1f]", head[:2000]))
    is_utf16 = file.head.startswith((b"\xff\xfe", b"\xfe\xff"))  # the decoder's error names the fix
    if 25 * control_count > max(len(head[:2000]), 50) and not is_utf16:
        raise UnsupportedFormatError(
            f"{file.path} is binary or compressed, in an unknown format: {_SAVE_TABLE}."
        )
    return None


def _detect_syntax(head: str, lines: list[str]) -> Format | None:
    """Detect the text formats that their first characters identify."""
    if re.match(r"(?i)<(\?xml|!doctype|html[ >]|doc[ >])", head):
        return Format.MARKUP
    if not head.startswith(("[", "{", "(")) or not (
        re.match(_JSON, head) or re.match(_PYTHON, head)
    ):
        return None
    if len(lines) > 1 and parse_literal(lines[0]) is not None:
        return Format.JSONL
    # Prose may start with a quotation in brackets.
    return Format.JSON if len(lines) == 1 or lines[0].strip()[-1] in "[{,'\"]}" else None


def _has_header(lines: list[str], delimiter: str) -> bool:
    for index, (line, next_line) in enumerate(pairwise(lines[:5])):
        cells = [cell.strip('"') for cell in line.split(delimiter, 200)]
        if len(cells) < 2 or not (delimiter in next_line or '"' in next_line):
            continue
        if sum(is_known_name(cell.strip()) for cell in cells) > 1:
            return all(len(cell.split()) < 4 for cell in cells)
        if index == 0 and all(re.fullmatch(r"[\w.-]{0,40}", cell, re.ASCII) for cell in cells):
            return any(cell[:1].isalpha() for cell in cells)
    return False


def _detect_layout(file: InputFile, head: str, lines: list[str], is_document: bool) -> Format:
    if head.startswith("WEBVTT") or any(re.match(rf"\[?{CUE_TIMES}", x) for x in lines[:3]):
        return Format.SUBTITLES
    if re.match(XSUM_SECTION, head) or ("@highlight" in head and re.search(HIGHLIGHT, head)):
        return Format.STORY
    for delimiter in "\t,;|":
        if _has_header(lines, delimiter) and not lines[0].startswith("|"):
            return Format.TSV if delimiter == "\t" else Format.CSV
    if is_document:
        return Format.TEXT
    if "\t" in head and re.search(rf"(?m)^([HD]-\d+\t{FAIRSEQ_SCORE}\t|[ST]-\d+\t[^\t\n]*$)", head):
        return Format.FAIRSEQ
    # Prose may be quoted too, but contains no escapes.
    if head[0] == '"' and all(re.fullmatch(_STRING, line.strip()) for line in lines):
        return Format.JSONL if re.search(r'\\["nu]', head) else Format.TEXT
    if file.suffix in (".yaml", ".yml", ".toml"):
        raise UnsupportedFormatError(f"{file.path} is {file.suffix[1:].upper()}: {_SAVE_TABLE}.")
    if len(lines) > 1 and re.fullmatch(r"[ :|-]*-\s*:?\|[ :|-]*", lines[1].strip()):
        raise UnsupportedFormatError(f"{file.path} is a Markdown table: {_SAVE_TABLE}.")
    words = lines[0].replace('"', "").split()
    if len(words) > 1 and all(map(is_known_name, words)) and not is_known_name(lines[0]):
        raise UnsupportedFormatError(
            f"{file.path} is a table with columns separated by spaces: {_SAVE_TABLE}."
        )
    # Without a header, only tabs or an id on every line show a table.
    if len(lines) > 1 and not all(line[0] == "\t" for line in lines):
        is_regular = len({line.count("\t") for line in lines}) == 1
        if (is_regular and any("\t" in line.strip() for line in lines)) or all(
            re.match(r"(?=[\w-]*\d)[\w-]++\t", line) for line in lines
        ):
            return Format.TSV
        if all(re.match(r"(?=[\w-]*\d)[\w-]++([;|]|,(?!\d))(\S|\s*$)", line) for line in lines):
            return Format.CSV
    return Format.TEXT


def detect_format(file: InputFile, is_document: bool = False) -> Format:
    """`is_document` means that one text is expected, which may contain tabs or a heading."""
    if requested := file.reading.get_file_option("input_format", file.path):
        return Format[requested.upper()]
    head = file.head.decode(file.encoding, "replace").lstrip("\ufeff \r\n")
    lines = [line.rstrip("\r") for line in head.split("\n", 50)[:50] if line.strip()]
    if len(lines) > 2 and not file.is_head_complete:
        lines.pop()  # it may be truncated
    detected = _detect_binary_format(file, head)
    if is_document and not detected and file.suffix in MARKDOWN_EXTENSIONS:
        return Format.MARKDOWN
    detected = detected or _detect_syntax(head, lines)
    if (declared := FORMAT_BY_EXTENSION.get(file.suffix)) is None:
        if file.suffix in (".xml", ".html", ".htm") and head.startswith("<"):
            return Format.MARKUP
        return detected or (
            _detect_layout(file, head, lines, is_document) if lines else Format.TEXT
        )
    if {declared, detected} == {Format.JSON, Format.JSONL}:
        return Format.JSONL  # Spark and Hugging Face write JSON Lines as .json
    if detected not in (None, declared):
        fix = f"pass {file.format_option('--input-format', detected.name.lower())}"
        raise UnsupportedFormatError(
            f"{file.path} has the extension of {declared.value} but contains {detected.value}: "
            f"{'download or save it again' if detected is Format.MARKUP else fix}."
        )
    return declared
