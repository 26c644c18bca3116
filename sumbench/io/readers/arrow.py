"""Parquet, Arrow and Feather."""

from collections.abc import Iterator
from contextlib import suppress
from typing import IO, Any

lazy import pyarrow
lazy import pyarrow.parquet

from sumbench.errors import SumbenchError, format_exception
from sumbench.io import limits
from sumbench.io.readers.detection import Format
from sumbench.io.streams import InputFile, import_reader
from sumbench.io.table import INDEX, Row, RowStream


def _get_target_type(source: Any, in_list: bool = False, in_struct: bool = False) -> Any:
    """Return the type to read a column as, or None to skip it, as for images and embeddings."""
    types = pyarrow.types
    if types.is_dictionary(source):
        return _get_target_type(source.value_type, in_list, in_struct)
    if types.is_string(source) or types.is_large_string(source) or types.is_string_view(source):
        return source
    if types.is_binary(source) or types.is_large_binary(source):
        return None if in_struct else pyarrow.large_string()
    if types.is_list(source) or types.is_large_list(source) or types.is_fixed_size_list(source):
        item_type = _get_target_type(source.value_type, True, in_struct)
        return None if item_type is None else pyarrow.large_list(item_type)
    if types.is_struct(source):
        members = [(field.name, _get_target_type(field.type, in_list, True)) for field in source]
        members = [member for member in members if member[1] is not None]
        return pyarrow.struct(members) if members else None
    if types.is_timestamp(source) or types.is_date(source) or types.is_decimal(source):
        return pyarrow.string()
    is_scalar = types.is_integer(source) or types.is_floating(source) or types.is_boolean(source)
    return source if types.is_null(source) or (is_scalar and not in_list) else None


def _open_parquet(file: InputFile, stream: IO[bytes]) -> Any:
    parquet = pyarrow.parquet.ParquetFile(stream, buffer_size=1 << 20, pre_buffer=False)
    if parquet.metadata.num_rows > limits.MAX_ROW_COUNT:
        raise limits.build_row_count_error(file.path)
    for index in range(parquet.num_row_groups):
        group = parquet.metadata.row_group(index)
        if group.total_byte_size > limits.MAX_ROW_BYTES * max(group.num_rows, 1):
            raise limits.build_row_size_error(f"{file.path}, row group {index + 1}")
    return parquet


def _decode_rows(file: InputFile, stream: IO[bytes], file_format: Format) -> Iterator[Row]:
    if file_format is Format.PARQUET:
        reader = _open_parquet(file, stream)
        schema = reader.schema_arrow
    elif file.head.startswith(b"ARROW1"):
        reader = pyarrow.ipc.open_file(stream)
        schema, batches = reader.schema, map(reader.get_batch, range(reader.num_record_batches))
    else:
        batches = pyarrow.ipc.open_stream(stream)
        schema = batches.schema
    types = {field.name: _get_target_type(field.type) for field in schema}
    types = {name: target for name, target in types.items() if target is not None}
    if file_format is Format.PARQUET:
        batches = reader.iter_batches(256, columns=list(types), use_threads=False)
    # pandas saves an evenly spaced index as metadata, not as a column.
    ranges = {
        index["name"] or INDEX: iter(range(index["start"], index["stop"], index["step"]))
        for index in (schema.pandas_metadata or {}).get("index_columns", ())
        if isinstance(index, dict) and index.get("kind") == "range"
    }
    for batch in batches:
        columns = {}
        for name, target in types.items():
            with suppress(pyarrow.ArrowInvalid):  # binary data that is not UTF-8
                columns[INDEX if name == "__index_level_0__" else name] = (
                    batch.column(name).cast(target).to_pylist()
                )
        for name, keys in ranges.items():
            columns.setdefault(name, [next(keys, None) for _ in range(len(batch))])
        for cells in zip(*columns.values(), strict=True):
            yield dict(zip(columns, cells, strict=True))


def _iter_rows(file: InputFile, file_format: Format) -> Iterator[tuple[int, Row]]:
    number = 0
    with file.open_seekable() as stream:
        try:
            for number, row in enumerate(_decode_rows(file, stream, file_format), 1):
                yield number, row
        except (pyarrow.ArrowException, OSError, ValueError, KeyError) as error:
            raise SumbenchError(
                f"{file.path}, row {number + 1}: not readable as {file_format.value} "
                f"({format_exception(error)}): download a truncated file again."
            ) from None


def read_arrow(file: InputFile, file_format: Format) -> RowStream:
    import_reader("pyarrow", "parquet", f"{file.path} is {file_format.value}")
    return RowStream(str(file.path), file_format.value, _iter_rows(file, file_format))
