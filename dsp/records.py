"""Records: named fields in one block of memory, in which a kernel keeps its state."""

from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

Record = Any  # inside a kernel, which reads a field as `state.name`
Box = NDArray[Any]  # an array of one record: Python takes ten times as long to pass a bare one
_CACHE_LINE = 64  # bytes


def floats(*shape: int) -> np.dtype:
    """The type of a field that is a float32 array."""
    return np.dtype((np.float32, shape))


def layout(**fields: DTypeLike) -> np.dtype:
    """The type of a record. Put arrays first, so that they start on a register's boundary."""
    return np.dtype(list(fields.items()), align=True)


def aligned_zeros(count: int, dtype: np.dtype) -> NDArray[Any]:
    """`count` items that start on a cache line, so that no vector straddles two."""
    memory = np.zeros(count * dtype.itemsize + _CACHE_LINE, np.uint8)
    return np.frombuffer(memory, dtype, count, -memory.ctypes.data % _CACHE_LINE)


def new_box(dtype: np.dtype) -> Box:
    """It holds a record full of zeros."""
    return aligned_zeros(1, dtype)
