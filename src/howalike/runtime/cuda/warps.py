"""What the operations of `runtime/lanes` are on a GPU, where each lane is a thread and a warp is the register.

With these in their place, a formula that was written for the CPU runs as it stands.
"""

import math
from typing import Any

import numpy as np
from numba import cuda, types
from numba.cuda.extending import overload

from howalike.runtime import lanes
from howalike.runtime.lanes import floats

WARP = 32
_EVERY_LANE = 0xFFFFFFFF


def lane() -> int:
    return cuda.threadIdx.x & (WARP - 1)


def beside(value: Any, other: Any) -> Any:
    """`value`, as float32 if the `other` is. Numba would widen the other, and most GPUs are slow at float64."""
    raise NotImplementedError


@overload(beside)
def _beside(value, other):  # type: ignore[no-untyped-def]  # Numba wants the very signature of the lambdas.
    return (lambda value, other: np.float32(value)) if other == types.float32 else (lambda value, other: value)


def add_term(total: Any, term: Any, w: Any) -> Any:
    raise NotImplementedError


@overload(add_term)
def _add_term(total, term, w):  # type: ignore[no-untyped-def]
    if isinstance(term, types.BaseTuple):
        return lambda total, term, w: beside(term[0], total) * w * beside(term[1], total) + total
    return lambda total, term, w: beside(term, total) * w + total


def _doubles(array: Any, index: int, count: int | None) -> float:
    if count is not None and lane() >= count:
        return 0.0
    if array is None:
        return 1.0
    return np.float64(array[np.uint32(index + lane())])


def _weight(weights: Any, index: int) -> float:
    return weights[index]


def _splat(like: Any, value: Any) -> Any:
    return type(like)(value)


def _is_single(a: Any) -> bool:
    return beside(1e-60, a) == 0


def _where(condition: bool, a: Any, b: Any) -> Any:
    return beside(a, b) if condition else beside(b, a)


def _min(a: Any, b: Any) -> Any:
    return _where(a < b, a, b)


def _max(a: Any, b: Any) -> Any:
    return _where(a > b, a, b)


def _fma(a: Any, b: Any, c: Any) -> Any:
    return beside(a, c) * beside(b, c) + c


def _minus(a: Any, b: Any) -> Any:
    return a - b


def _larger(a: Any, b: Any) -> Any:
    return a if (a > b) | (a != a) else b


def _larger_magnitude(total: Any, a: Any) -> Any:
    return _max(abs(a), total)


def _log2(a: float) -> float:
    return math.log2(_max(a, 5e-324))  # As on the CPU, that of 0 is finite.


def _exp2(a: float) -> float:
    return cuda.libdevice.exp2(a)


def sum_across(a: Any) -> Any:
    for half in 16, 8, 4, 2, 1:
        a += cuda.shfl_xor_sync(_EVERY_LANE, a, half)
    return a


def _largest_across(a: Any) -> Any:
    for half in 16, 8, 4, 2, 1:
        a = _larger(a, cuda.shfl_xor_sync(_EVERY_LANE, a, half))
    return a


OVERLOADED = beside, add_term
BY_NAME = {"_LANES": WARP, "min": _min, "max": _max}
INSTEAD = {
    lanes.splat: _splat,
    floats.add_term: add_term,
    floats.doubles: _doubles,
    floats.exp2: _exp2,
    floats.fma: _fma,
    floats.is_single: _is_single,
    floats.larger: _larger,
    floats.larger_magnitude: _larger_magnitude,
    floats.largest_across: _largest_across,
    floats.log2: _log2,
    floats.minus: _minus,
    floats.sum_across: sum_across,
    floats.weight: _weight,
    floats.where: _where,
}
