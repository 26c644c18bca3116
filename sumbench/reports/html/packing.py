"""Compresses the data that unpacking.js decompresses on demand."""

import base64
import zlib

import msgspec
import numpy as np

from sumbench.utils.arrays import Floats

FLOAT32_MANTISSA_BITS = 23


def pack_json(data: object) -> str:
    return base64.b64encode(zlib.compress(msgspec.json.encode(data), level=4)).decode()


def pack_floats(values: Floats, mantissa_bits: int) -> str:
    """Pack `values` as 32-bit floats, rounded to `mantissa_bits`.

    The bytes are stored in planes (all first bytes, then all second bytes), which compress better.
    """
    with np.errstate(over="ignore"):
        words = np.ascontiguousarray(values, "<f4").ravel().view("<u4")
    if dropped_bits := FLOAT32_MANTISSA_BITS - mantissa_bits:
        words = (words + (1 << dropped_bits - 1)) >> dropped_bits << dropped_bits
    compressor = zlib.compressobj(strategy=zlib.Z_RLE)
    compressed = compressor.compress(words.view(np.uint8).reshape(-1, 4).T.tobytes())
    return base64.b64encode(compressed + compressor.flush()).decode()
