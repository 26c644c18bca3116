"""One reader for each format. A reader turns an input into a `RowStream`."""

from sumbench.errors import SumbenchError
from sumbench.io.readers.detection import MARKDOWN_EXTENSIONS, Format, detect_format
from sumbench.io.streams import InputFile
from sumbench.io.table import RowStream
lazy from sumbench.io.readers.arrow import read_arrow
lazy from sumbench.io.readers.delimited import read_delimited
lazy from sumbench.io.readers.document import read_single_example
lazy from sumbench.io.readers.excel import read_excel
lazy from sumbench.io.readers.json import read_json, read_json_lines
lazy from sumbench.io.readers.lines import read_fairseq, read_lines


def read_file(file: InputFile, is_source: bool = False) -> RowStream:
    """As a source, a Markdown file or a web page is one example."""
    is_document = is_source and file.suffix in (*MARKDOWN_EXTENSIONS, ".html", ".htm")
    match file_format := detect_format(file, is_document):
        case Format.TEXT:
            stream = read_lines(file)
        case Format.JSONL:
            stream = read_json_lines(file)
        case Format.JSON:
            stream = read_json(file)
        case Format.CSV | Format.TSV:
            stream = read_delimited(file, "," if file_format is Format.CSV else "\t")
        case Format.PARQUET | Format.ARROW:
            stream = read_arrow(file, file_format)
        case Format.XLSX:
            stream = read_excel(file)
        case Format.FAIRSEQ:
            stream = read_fairseq(file)
        case Format.STORY | Format.MARKDOWN | Format.MARKUP if (
            is_document or file_format is Format.STORY
        ):
            stream = read_single_example(file, file_format)
        case _:
            raise SumbenchError(
                f"{file.path} is {file_format.value}, not a table of examples: save its rows as "
                "JSON Lines or CSV or, if it is one example's source, pass its directory."
            )
    if file.compression:
        return stream._replace(format=f"{stream.format} ({file.compression})")
    return stream
