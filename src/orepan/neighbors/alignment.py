"""Arrays that start on a cache line, so that no vector load spans two."""

import math

import numpy as np

_CACHE_LINE_BYTES = 64


def aligned(shape: tuple[int, ...], value: float, dtype: type = np.float32) -> np.ndarray:
    size = math.prod(shape)
    item_bytes = np.dtype(dtype).itemsize
    padded: np.ndarray = np.full(size + _CACHE_LINE_BYTES // item_bytes, value, dtype)
    bytes_to_next_line = -padded.ctypes.data % _CACHE_LINE_BYTES
    start = bytes_to_next_line // item_bytes
    return padded[start : start + size].reshape(shape)
