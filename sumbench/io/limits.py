"""The limits on an input, which `docs/data.md` lists."""

from sumbench.errors import SumbenchError

# Multi-News's largest cluster has under 3 million characters, and its train split 45,000 rows.
MAX_ROW_CHARACTERS = 20_000_000
MAX_ROW_BYTES = 4 * MAX_ROW_CHARACTERS
MAX_ROW_COUNT = 2_000_000
# For input that cannot be streamed: a pipe, a JSON document, a compressed Parquet file.
MAX_BUFFER_BYTES = 2_000_000_000
# Text compresses about 3 to 1. Beyond the allowance, a file may not expand past this ratio.
MAX_EXPANSION_RATIO, EXPANSION_ALLOWANCE_BYTES = 30, 40_000_000


def build_row_size_error(location: str) -> SumbenchError:
    return SumbenchError(
        f"{location}: the row is past the limit of {MAX_ROW_CHARACTERS:,} characters: "
        "check the file's line endings and quotes, or shorten the row."
    )


def build_row_count_error(name: object) -> SumbenchError:
    return SumbenchError(f"{name}: past the limit of {MAX_ROW_COUNT:,} rows: split the file.")


def build_expansion_error(name: object) -> SumbenchError:
    return SumbenchError(
        f"{name}: the content expands past the limit of {MAX_EXPANSION_RATIO} times the file "
        "size: decompress the file first."
    )
