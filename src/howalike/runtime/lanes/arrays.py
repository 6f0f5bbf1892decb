"""Arrays in the form that kernels want."""

import math
from typing import Any

import numpy as np
from numpy.typing import DTypeLike


def aligned_zeros(shape: tuple[int, ...], dtype: DTypeLike) -> np.ndarray:
    """They start on a cache line. NumPy's start 16 bytes in, so that each register's load touches two lines."""
    size = math.prod(shape) * np.dtype(dtype).itemsize
    raw = np.zeros(size + 64, np.uint8)
    return raw[-raw.ctypes.data % 64 :][:size].view(dtype).reshape(shape)


def frozen(values: Any, dtype: Any = None) -> np.ndarray:
    """Contiguous, and read-only like a memory map, so that one compiled kernel serves both."""
    view = np.ascontiguousarray(values, dtype).view()
    view.setflags(write=False)
    return view
