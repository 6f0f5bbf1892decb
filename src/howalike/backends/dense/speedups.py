"""Quicker ways to the same distances: for each built-in metric, its tiles, and the traits that searches rely on.

A tile's finish gives NaN wherever it is in doubt, and the exact measure then mends that value.
"""

import math
from typing import Any

import numpy as np

from howalike.backends.dense.formulas import differs, mean, power, to_shares
from howalike.backends.dense.scorer import KernelSpec
from howalike.backends.dense.specs import whole_weight
from howalike.kernels.dense.exact import Row, peak, product, products, square, sum_if_positive
from howalike.kernels.dense.tiles import Tiling, trusted, unless_near_one
from howalike.runtime.compiling import inline
from howalike.runtime.lanes.floats import fma, larger, larger_magnitude, minus, where


@inline
def _largest_known_gap(total: Any, x: Any, y: Any, w: Any, p: float) -> Any:
    return larger_magnitude(total, where(w > 0, minus(x, y), 0.0))


@inline
def _powered_gap(total: Any, x: Any, y: Any, w: Any, p: float) -> Any:
    return fma(power(abs(x - y), p), w, total)


@inline
def _as_distance(total: Any, own_x: float, own_y: Any, p: float) -> tuple:
    total = where(total < math.inf, total, math.nan)  # the exact value may yet fit
    return total, 1 / (1 + total)


@inline
def _nan_unless_finite(x: Row, y: Row, w: Row | None, p: float) -> tuple[float, float]:
    return peak(x) * 0, 0.0


@inline
def _if_finite(total: Any, own_x: float, own_y: Any, p: float) -> tuple:
    return _as_distance(total + (own_y + own_x), own_x, own_y, p)


@inline
def _square_by_product(total: Any, own_x: float, own_y: Any, share: float) -> tuple:
    """|x|² + |y|² − 2 x·y, unless less than a `share` of the squares is left."""
    squares = own_y + own_x
    total = fma(total, -2.0, squares)
    total = trusted(fma(squares, -share, total), total)
    return total, 1 / (1 + total)


@inline
def _root_by_product(total: Any, own_x: float, own_y: Any, share: float) -> tuple:
    distance = math.sqrt(_square_by_product(total, own_x, own_y, share)[0])
    return distance, 1 / (1 + distance)


@inline
def _root(total: Any, own_x: float, own_y: Any, p: float) -> tuple:
    return _as_distance(trusted(total, power(total, 1 / p)), own_x, own_y, p)


@inline
def _to_unit(x: Row, w: Row | None, shift: float) -> tuple[float, float]:
    own = products(x, x, w, 0.0, (1.0, shift, 1.0, shift))
    return 1 / math.sqrt(own) if 1e-280 < own < 1e280 else math.nan, shift


@inline
def _unit(x: Row, y: Row, w: Row | None, p: float) -> tuple[float, float]:
    return _to_unit(x, w, 0.0)


@inline
def _centred_unit(x: Row, y: Row, w: Row | None, p: float) -> tuple[float, float]:
    return _to_unit(x, w, mean(x, w, 1.0))


@inline
def _nan_if_too_fine(x: Row, y: Row, w: Row | None, p: float) -> tuple[float, float]:
    """Columns that span 0 to 1 lose next to nothing in float32. A row far outside them may, and is put in doubt."""
    lost = False
    for at in range(len(x)):
        lost |= abs(x[at] - np.float32(x[at])) > 2.0**-19
    return math.nan if lost else 1.0, 0.0


@inline
def _finish_angle(total: Any, own_x: float, own_y: Any, p: float) -> tuple:
    return unless_near_one(where(total < -1, -1.0, total))


@inline
def _less_means(total: Any, own_x: float, own_y: Any, p: float) -> tuple:
    """In doubt where a mean is large beside its row's spread, since the terms then cancel."""
    return _finish_angle(where(max(abs(own_y), abs(own_x)) < 1, total - own_y * own_x, math.nan), own_x, own_y, p)


@inline
def _finish_dot(total: Any, own_x: float, own_y: Any, p: float) -> tuple:
    total = where(abs(total) < math.inf, total, math.nan)
    return 0 - total, total


@inline
def _over_union(total: Any, own_x: float, own_y: Any, p: float) -> tuple:
    union = (own_y + own_x) - total
    return unless_near_one(trusted(union, total / union))


@inline
def _share(total: Any, own_x: float, own_y: Any, p: float) -> tuple:
    return total / own_x, (own_x - total) / own_x


@inline
def _share_of_sums(total: Any, own_x: float, own_y: Any, p: float) -> tuple:
    size = own_y + own_x
    return trusted(size, total / size), trusted(size, (size - total) / size)


_NORM = KernelSpec(of_gaps=True, minkowski=True)
MANHATTAN = _NORM._replace(p=1.0)
EUCLIDEAN = _NORM._replace(geometry="length", by_product=Tiling(product, _root_by_product, square))
SQEUCLIDEAN = _NORM._replace(geometry="square", by_product=Tiling(product, _square_by_product, square))
CHEBYSHEV = _NORM._replace(p=math.inf, tiling=Tiling(_largest_known_gap, _if_finite, _nan_unless_finite, larger))
MINKOWSKI = _NORM._replace(tiling=Tiling(_powered_gap, _root), double=True)

_SIMILARITY = KernelSpec(relative=False, conversion="complement")
COSINE = _SIMILARITY._replace(tiling=Tiling(product, _finish_angle), standard=_unit, geometry="angle")
CORRELATION = COSINE._replace(standard=_centred_unit, sparse_tiling=Tiling(product, _less_means))
TANIMOTO = _SIMILARITY._replace(tiling=Tiling(product, _over_union, square), geometry="tanimoto", needs_members=True)
WEIGHTED_JACCARD = TANIMOTO._replace(tiling=Tiling(None, _over_union, sum_if_positive), geometry=None, signed=False)

DOT = KernelSpec(tiling=Tiling(product, _finish_dot), geometry="dot", relative=False, conversion="negative")
BRAYCURTIS = KernelSpec(tiling=Tiling(None, _share_of_sums, sum_if_positive), conversion="complement")
HAMMING = KernelSpec(tiling=Tiling(differs, _share, whole_weight), of_gaps=True, conversion="complement")
NAN_EUCLIDEAN = KernelSpec(of_gaps=True, sees_nan=True)
GOWER = _SIMILARITY._replace(sees_nan=True, standard=_nan_if_too_fine)
JENSENSHANNON = KernelSpec(standard=to_shares, relative=False, double=True, signed=False)
