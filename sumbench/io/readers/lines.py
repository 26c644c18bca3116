"""Plain text with one text on each line, and the log of `fairseq-generate`."""

import re
from collections.abc import Iterator
from itertools import chain

from sumbench.errors import SumbenchError
from sumbench.io.readers.detection import FAIRSEQ_SCORE
from sumbench.io.streams import InputFile
from sumbench.io.table import INDEX, LINES, TEXT, Row, RowStream


def _iter_row_batches(file: InputFile) -> Iterator[list[Row]]:
    for line_number, lines in file.iter_line_batches():
        if line_number == 1 and lines and b"\n" not in lines[0] and b"\r" in lines[0].strip():
            raise SumbenchError(f"{file.path}: its lines end in CR alone: save it with LF or CRLF.")
        try:
            yield [{TEXT: line.rstrip(b"\r\n").decode()} for line in lines]
        except UnicodeDecodeError:
            file.decode(b"".join(lines), line_number)  # raises the error that names the line
            raise


def read_lines(file: InputFile) -> RowStream:
    """An empty line is an empty text, and keeps its position."""
    rows = chain.from_iterable(_iter_row_batches(file))
    return RowStream(str(file.path), LINES, enumerate(rows, 1), "line")


def read_fairseq(file: InputFile) -> RowStream:
    """Rows are sorted by example number. Of an n-best list, the first hypothesis is read."""
    examples: dict[int, dict[str, str]] = {}
    for row in chain.from_iterable(_iter_row_batches(file)):
        if match := re.match(r"([STHD])-(\d{1,9})\t(.*)", row[TEXT]):
            letter, number, text = match.groups()
            if letter in "HD":
                text = re.sub(rf"^{FAIRSEQ_SCORE}(\t|$)", "", text)
            examples.setdefault(int(number), {}).setdefault(letter, text)
    # D is H after detokenization, so it comes last and overrides H.
    names = {"S": "source", "T": "target", "H": "prediction", "D": "prediction"}
    rows = (
        (number, {INDEX: number} | {names[key]: texts[key] for key in names if key in texts})
        for number, texts in sorted(examples.items())
    )
    return RowStream(str(file.path), "a fairseq log", rows, "example")
