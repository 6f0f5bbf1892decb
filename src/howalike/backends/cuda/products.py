"""The sweep on tensor cores, for metrics whose distance follows from a product.

A point is a length times a direction. Products of directions in float16 give each cosine to within a known error, and
so a bound on x·y. For every `Geometry`, a pair is within a limit only if x·y ≥ slope (|x|² + |y|²) − reach.
"""

import cupy as cp
import numpy as np

from howalike.backends.cuda.search import Error, Sweep
from howalike.backends.dense.filters import frame_of
from howalike.backends.dense.scorer import Scorer
from howalike.inputs.vectors import Vectors
from howalike.kernels.cuda import products
from howalike.kernels.cuda.rows import Measurer, Placed
from howalike.kernels.cuda.shortlist import Shortlist
from howalike.kernels.dense.tiles import unchanged
from howalike.runtime.cuda.blas import half_products

WIDEST = 2**15  # columns, past which the error of a cosine lets too much through
_SLACK, _TINY = 2.0**-19, 1e-30  # over all that the test loses in float32, by rounding and by underflow


def cosine_error(width: int) -> float:
    """Rounding the two directions costs 2^-11 each, and their product 2^-10 if it is cut short.

    Tensor cores may also cut each sum short in float32, and are allowed twice that. The rest covers what is smaller.
    """
    return 2.0**-9 + width * 2.0**-22 + 2.0**-12


class Products:
    def __init__(self, scorer: Scorer, measurer: Measurer, sample: Vectors) -> None:
        self.geometry, self.measurer, self.width = scorer.spec.geometry, measurer, sample.width
        self.director = products.director(scorer.spec.standard or unchanged)
        centre, roots, self.scale = frame_of(scorer, sample, centred=self.geometry not in ("dot", "tanimoto"))
        self.frame = cp.asarray(np.array([centre, roots * self.scale]))

    def _split(self, rows: Placed) -> tuple[cp.ndarray, cp.ndarray]:
        """Directions and lengths. Tensor cores want sizes that 8 divides, and what the spare rows give goes unread."""
        directions = cp.empty((-(-rows.size // 8) * 8, -(-self.width // 8) * 8), np.int16)
        lengths = cp.empty(rows.size, np.float32)
        self.director.over(32 * rows.size, rows, *self.measurer, self.frame, directions, lengths)
        return directions, lengths

    def _slope_and_reach(self, limits: cp.ndarray) -> tuple[cp.ndarray, cp.ndarray]:
        if self.geometry == "tanimoto":
            least = cp.maximum(1 - limits, -0.5)
            return least / (1 + least), cp.zeros_like(limits)
        if self.geometry == "length":
            return cp.full_like(limits, 0.5), (limits * self.scale) ** 2 / 2
        halved = self.geometry == "square"  # The chord of an angle, squared, is twice the distance.
        return cp.full_like(limits, 0.0 if self.geometry == "dot" else 0.5), limits * (self.scale**2 / (1 + halved))

    def sweeper(self, queries: Placed, error: Error) -> Sweep:
        directions, lengths = self._split(queries)
        directions, squares, unit = directions[: queries.size], lengths.astype(float) ** 2, products.LENGTH**2
        needs, allowance = cp.empty((3, queries.size), np.float32), np.float32(cosine_error(self.width) * unit)
        needs[0] = lengths / unit

        def sweep(items: Placed, limits: cp.ndarray, found: Shortlist) -> None:
            slope, reach = self._slope_and_reach(error.widened(limits))
            needs[2] = slope = slope - _SLACK * abs(slope)
            needs[1] = slope * squares - (reach + _SLACK * abs(reach) + _TINY)
            others, item_lengths = self._split(items)
            words = half_products(directions, others).view(np.uint64)
            blocks = -(-words.shape[1] // products.filter_cosines.block), -(-queries.size // products.ROWS)
            products.filter_cosines(blocks, words, needs, item_lengths, allowance, found)

        return sweep
