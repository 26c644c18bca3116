"""The model file: a NumPy archive of plain numbers, which runs no code when it is read."""

import io
import zipfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sumbench.errors import SumbenchError, format_exception

FORMAT_VERSION = 2
MAX_FILE_BYTES = 64_000_000  # compressed or uncompressed

_REFIT_ADVICE = "fit it again with sumbench fit."


class Archive(dict[str, NDArray[Any]]):
    """Arrays by name."""

    def get_array(self, name: str, dtype: type, shape: tuple[int | None, ...]) -> NDArray[Any]:
        """Return the array `name` after validating it. `None` in `shape` matches any size."""
        if name not in self:
            raise ValueError(f"the array {name} is missing")
        array = self[name]
        shape_matches = array.ndim == len(shape) and all(
            expected in (None, size) for expected, size in zip(shape, array.shape, strict=True)
        )
        if array.dtype != dtype or not shape_matches:
            raise ValueError(
                f"the array {name} has dtype {array.dtype} and shape {array.shape}, "
                f"expected {np.dtype(dtype)} and {shape}"
            )
        return array

    def get_int(self, name: str) -> int:
        return int(self.get_array(name, np.int64, ()))

    def get_text(self, name: str) -> str:
        return self.get_array(name, np.uint8, (None,)).tobytes().decode()


def encode_text(text: str) -> NDArray[np.uint8]:
    return np.frombuffer(text.encode(), np.uint8)


def serialize_archive(arrays: Mapping[str, Any], compress: bool = True) -> bytes:
    file = io.BytesIO()
    save = np.savez_compressed if compress else np.savez
    save(file, **{"format": np.int64(FORMAT_VERSION), **arrays})
    return file.getvalue()


def parse_archive(data: bytes) -> Archive:
    size_error = SumbenchError(
        f"the model exceeds the size limit of {MAX_FILE_BYTES:,} bytes: {_REFIT_ADVICE}"
    )
    if len(data) > MAX_FILE_BYTES:
        raise size_error
    arrays = Archive()
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        if sum(member.file_size for member in archive.infolist()) > MAX_FILE_BYTES:
            raise size_error
        for member in archive.infolist():
            with archive.open(member) as file:
                array = np.lib.format.read_array(file, allow_pickle=False)
            arrays[member.filename.removesuffix(".npy")] = array
    if not 1 <= (version := arrays.get_int("format")) <= FORMAT_VERSION:
        raise SumbenchError(
            f"the model has format version {version}, and this sumbench reads 1 to "
            f"{FORMAT_VERSION}: upgrade sumbench, or {_REFIT_ADVICE}"
        )
    return arrays


def read_model_file(path: Path) -> bytes:
    """Read the file, or one byte more than `MAX_FILE_BYTES` of it."""
    if path.exists() and not path.is_file():
        raise SumbenchError("not a file: give the path of a model that sumbench fit wrote.")
    try:
        with path.open("rb") as file:
            return file.read(min(path.stat().st_size, MAX_FILE_BYTES + 1))
    except OSError as error:
        raise SumbenchError(f"{error.strerror}: check the model's path.") from None


@contextmanager
def translate_file_errors(path: Path) -> Iterator[None]:
    """Turn any error in reading `path` into a one-line `SumbenchError` that names it."""
    try:
        yield
    except SumbenchError as error:
        raise SumbenchError(f"{path}: {error}") from None
    except Exception as error:  # zipfile, zlib and NumPy's header parser raise different types
        raise SumbenchError(
            f"{path}: not a sumbench model, or corrupt ({format_exception(error)}): {_REFIT_ADVICE}"
        ) from None
