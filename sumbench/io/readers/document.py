"""One file as one example: text, subtitles, or a story that includes its reference."""

import re
from itertools import groupby
from pathlib import Path
from typing import Any
lazy import html

from sumbench.errors import SumbenchError
from sumbench.io import limits
from sumbench.io.options import Reading
from sumbench.io.readers.detection import (
    CUE_TIMES,
    HIGHLIGHT,
    XSUM_SECTION,
    Format,
    UnsupportedFormatError,
    detect_format,
)
from sumbench.io.streams import InputFile
from sumbench.io.table import TEXT, MarkdownText, Row, RowStream
lazy from sumbench.io.readers.json import parse_values
lazy from sumbench.text.cleaning.markdown import extract_markdown_prose

# The scraper of XSum writes INTRODUCTION, and the authors' archive has FIRST-SENTENCE.
_XSUM_FIELDS = {"RESTBODY": "document", "INTRODUCTION": "summary", "FIRST-SENTENCE": "summary"}


def _extract_speech(subtitles: str) -> str:
    """Return the text of the cues. A sentence may continue from one cue to the next."""
    # Whisper prints a cue's text on the same line as its times.
    subtitles = re.sub(rf"\[({CUE_TIMES})\]", r"\n\n\1\n", subtitles)
    lines = []
    for cue in re.split(rf"(?m)^(?:\d+ *\n)?{CUE_TIMES}.*\n", subtitles)[1:]:
        text = re.sub(r"</?[a-z][^<>]*>|<\d[\d:.]*>|\{\\[^{}]*\}", "", cue.partition("\n\n")[0])
        lines += html.unescape(text).split("\n")
    # Rolling captions show each line twice.
    return " ".join(line for line, _ in groupby(filter(None, map(str.strip, lines))))


def _parse_story(text: str) -> Row:
    """Parse a `.story` file of CNN/DailyMail, or a file in XSum's own format."""
    _, *sections = re.split(XSUM_SECTION, text)
    if sections:
        pairs = zip(sections[::2], sections[1::2], strict=True)
        row = {_XSUM_FIELDS.get(name, name.lower()): body.strip() for name, body in pairs}
        return {"document": "", "summary": ""} | row
    document, *highlights = re.split(HIGHLIGHT, text)
    summary = "\n".join(" ".join(highlight.split()) for highlight in highlights)
    return {"document": document.strip(), "summary": summary}


def read_single_example(file: InputFile, file_format: Format) -> RowStream:
    content = read_content(file, file_format)
    row = content if file_format is Format.STORY else {TEXT: (content,)}
    return RowStream(str(file.path), file_format.value, [(1, row)])


def read_content(file: InputFile, file_format: Format) -> Any:
    """Return the text, a story's fields, or the JSON value of one example's file."""
    match file_format:
        case Format.TEXT | Format.MARKUP:
            return file.read_text()
        case Format.MARKDOWN:
            return MarkdownText(file.read_text())
        case Format.SUBTITLES:
            return _extract_speech(text := file.read_text()) or text.removeprefix("WEBVTT")
        case Format.STORY:
            return _parse_story(file.read_text())
        case Format.JSON | Format.JSONL:
            if len(values := parse_values(file, file.read_utf8(limits.MAX_ROW_BYTES))) == 1:
                return values[0]
    raise SumbenchError(
        f"{file.path} is {file_format.value}, not one example's text: pass it on its own, or move "
        "it out of the directory."
    )


def read_document(path: Path, reading: Reading = Reading()) -> str:
    """Return the text of a file to summarize. Tables and JSON are rejected."""
    file = InputFile(path, reading)
    file_format = detect_format(file, is_document=True)
    if file_format not in (
        Format.TEXT,
        Format.MARKDOWN,
        Format.MARKUP,
        Format.SUBTITLES,
        Format.STORY,
    ):
        raise UnsupportedFormatError(
            f"{path} is {file_format.value}, not one text: summarize each row with sumbench run "
            f"--data, or pass {file.format_option('--input-format', 'text')}."
        )
    content = read_content(file, file_format)
    if file_format is Format.MARKDOWN:
        return extract_markdown_prose(content)
    return str(content["document"] if file_format is Format.STORY else content)
