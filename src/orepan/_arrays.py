"""What all kernels share: the types of their arrays, a hash multiplier, and new arrays."""

from typing import Annotated

import numpy as np

from orepan._jit import allocating

# Each is in C order, and writable. A kernel is compiled ahead for the types that it is annotated with.
Floats = Annotated[np.ndarray, np.float64, 1]
Floats2D = Annotated[np.ndarray, np.float64, 2]
Floats3D = Annotated[np.ndarray, np.float64, 3]
Floats4D = Annotated[np.ndarray, np.float64, 4]
Singles = Annotated[np.ndarray, np.float32, 1]
Singles2D = Annotated[np.ndarray, np.float32, 2]
Singles3D = Annotated[np.ndarray, np.float32, 3]
Integers = Annotated[np.ndarray, np.int64, 1]
Integers2D = Annotated[np.ndarray, np.int64, 2]
Integers3D = Annotated[np.ndarray, np.int64, 3]
Indices = Annotated[np.ndarray, np.uint32, 1]
Hashes = Annotated[np.ndarray, np.uint64, 1]
Shorts2D = Annotated[np.ndarray, np.uint16, 2]
Bytes = Annotated[np.ndarray, np.uint8, 1]
Bytes2D = Annotated[np.ndarray, np.uint8, 2]
Flags = Annotated[np.ndarray, np.bool_, 1]

FIBONACCI = np.uint64(0x9E3779B97F4A7C15)  # 2^64 over the golden ratio, a multiplier that spreads keys well


# Each spelling of `np.zeros` costs compile time, so kernels share these.


@allocating
def floats(n: int) -> np.ndarray:
    return np.zeros(n, np.float64)


@allocating
def integers(n: int) -> np.ndarray:
    return np.zeros(n, np.int64)
