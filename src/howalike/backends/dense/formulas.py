"""What the definitions of vector metrics are written with.

A *term* is what one column adds. It is given registers of columns, so it uses `where` in place of `if`. Sums over whole
rows apply the weights. Where a sum leaves the range in which floats keep their digits, it is taken again, rescaled.
"""

import math
from typing import Any

from howalike.kernels.dense.exact import (
    LARGE,
    SMALL,
    UNSCALED,
    Row,
    fold,
    in_order,
    peak,
    products,
    shrinking,
    three_products,
)
from howalike.runtime.compiling import inline
from howalike.runtime.lanes.floats import exp2, fma, larger, log2, minus, weight, where

_LN2 = math.log(2)

# Parts of terms


@inline
def times(x: Any, y: Any) -> tuple:
    """x * y, left as two factors for the sum's fused multiply-add."""
    return in_order(x, y)


@inline
def squared(x: Any) -> tuple:
    return x, x


@inline
def gap(x: Any, y: Any) -> Any:
    """|x − y|."""
    return abs(minus(x, y))


@inline
def ratio_or_zero(top: Any, bottom: Any) -> Any:
    """top / bottom, in which 0 / 0 is 0. It is NaN where `bottom` has overflowed, which calls for a rescaled sum."""
    return where(bottom == 0, 0.0, top / bottom + (bottom - bottom))


@inline
def power(base: Any, p: float) -> Any:
    return where((base > 0) & (base < math.inf), exp2(min(max(log2(base) * p, -1023.0), 1024.0)), base)


@inline
def divergence(x: Any, y: Any) -> Any:
    """x ln(x / m) + y ln(y / m) for the mean m. Its terms cancel where x is near y, so there it is a series."""
    mean = (x + y) * 0.5
    inverse = 1 / max(mean, 1e-300)
    logs = (x * log2(x * inverse) + y * log2(y * inverse)) * _LN2  # An fma would round x and y unequally.
    share = (x - y) * 0.5 * inverse
    square = share * share
    series = fma(fma(fma(square, 1 / 91, 1 / 66), square, 1 / 45), square, 1 / 28)
    series = fma(fma(fma(series, square, 1 / 15), square, 1 / 6), square, 1.0)
    return where(square < 0.01, series * square * mean, logs)


# Sums over whole rows


@inline
def _first(total: Any, x: Any, y: Any, w: Any, p: float) -> Any:
    return fma(x, w, total)


@inline
def widen_gap(total: Any, x: Any, y: Any, w: Any, p: float) -> Any:
    return larger(total, abs(where(w > 0, x - y, 0.0)))


@inline
def _powered_share(total: Any, x: Any, y: Any, w: Any, terms: tuple[float, float]) -> Any:
    p, largest = terms
    return fma(power(min(abs(x - y) / largest, 1.0), p), w, total)


@inline
def differs(total: Any, x: Any, y: Any, w: Any, p: float) -> Any:
    return where(x == y, total, fma(min(1.0, abs(x - y) + 1), w, total))  # `min` keeps a NaN on its right.


@inline
def _scaled_gap(total: Any, x: Any, y: Any, w: Any, scales: tuple[float, float]) -> Any:
    apart = x * scales[0] - y * scales[1]
    return fma(apart * w, apart, total)


_scaled_gaps = fold(_scaled_gap)
_sums, _powered_shares, _differences = fold(_first), fold(_powered_share), fold(differs)
_largest_gaps = fold(widen_gap, largest=True)


@inline
def total_weight(x: Row, w: Row | None) -> float:
    return float(len(x)) if w is None else _sums(w, w, None, 0.0, UNSCALED)


@inline
def differing_weight(x: Row, y: Row, w: Row | None) -> float:
    return _differences(x, y, w, 0.0, UNSCALED)


@inline
def largest_gap(x: Row, y: Row, w: Row | None) -> float:
    """Among the columns with a weight."""
    return _largest_gaps(x, y, w, 0.0, UNSCALED)


@inline
def sum_of_powers(x: Row, y: Row, w: Row | None, p: float, unit: float) -> float:
    """Σ w (|x − y| / unit)^p."""
    return _powered_shares(x, y, w, (p, unit), UNSCALED)


@inline
def dot_product(x: Row, y: Row, w: Row | None) -> float:
    total = products(x, y, w, 0.0, UNSCALED)
    if math.isfinite(total):
        return total
    return products(x, y, w, 0.0, (2.0**-540, 0.0, 2.0**-540, 0.0)) * 2.0**540 * 2.0**540  # Huge terms may cancel.


@inline
def _cosine(x: Row, y: Row, w: Row | None, view: tuple, sums: tuple[float, float, float]) -> float:
    """Near 1 it comes from the gap between the unit vectors, so that parallel rows have a cosine of just 1."""
    both, own_x, own_y = sums
    cosine = both / math.sqrt(own_x * own_y)
    if not cosine > 1 - 1e-12:
        return cosine
    a, b = 1 / math.sqrt(own_x), 1 / math.sqrt(own_y)
    return 1 - _scaled_gaps(x, y, w, (a, b), view) / 2


@inline
def cosine_of(x: Row, y: Row, w: Row | None) -> float:
    """x·y / √(x·x y·y), with each row scaled if need be."""
    view, sums = UNSCALED, three_products(x, y, w, UNSCALED)
    if not (SMALL < sums[1] < LARGE and SMALL < sums[2] < LARGE):
        view = shrinking(peak(x)), 0.0, shrinking(peak(y)), 0.0
        sums = three_products(x, y, w, view)
    return _cosine(x, y, w, view, sums)


@inline
def mean(x: Row, w: Row | None, scale: float) -> float:
    """Of x * scale. It is summed from the first value that has a weight, so that a constant row's is exact."""
    first = 0
    while weight(w, first) == 0 and first < len(x) - 1:
        first += 1
    start = x[first] * scale
    return start + _sums(x, x, w, 0.0, (scale, start, scale, start)) / total_weight(x, w)


@inline
def centred_cosine(x: Row, y: Row, w: Row | None) -> float:
    """The cosine, once each row has lost its mean."""
    a, b = shrinking(peak(x)), shrinking(peak(y))
    view = a, mean(x, w, a), b, mean(y, w, b)
    return _cosine(x, y, w, view, three_products(x, y, w, view))


@inline
def to_shares(x: Row, y: Row, w: Row | None, p: float) -> tuple[float, float]:
    """The standard form in which a row sums to 1."""
    return 1 / _sums(x, x, w, p, (2.0**-20, 0.0, 1.0, 0.0)) * 2.0**-20, 0.0


# From sums to a distance and a similarity


@inline
def from_cosine(cosine: float) -> tuple[float, float]:
    cosine = 1.0 if cosine > 1 else -1.0 if cosine < -1 else cosine
    return 1 - cosine, cosine


@inline
def shares_of(whole: float, apart: float, shared: float) -> tuple[float, float]:
    return (0.0, 1.0) if apart == 0 else (apart / whole, shared / whole)
