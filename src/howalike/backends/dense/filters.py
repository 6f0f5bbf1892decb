"""Two sweeps that pass over most pairs without scoring them: the int8 filter, and tiles of estimates."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from howalike.backends.dense.matrices import goes_pair_by_pair, middle
from howalike.backends.dense.scorer import KernelSpec, Scorer
from howalike.backends.tiles import Shortlist, Sweep, shuffled_starts
from howalike.inputs.vectors import Vectors
from howalike.kernels.candidates import LANES
from howalike.kernels.dense import int8_filter
from howalike.kernels.dense.int8_filter import ALONG, LENGTH, LOST, OWN, SCALE, SLACK, SPARE, SUM
from howalike.runtime import threads
from howalike.runtime.lanes.arrays import aligned_zeros

_PADDING = max(4, LANES)


@np.errstate(all="ignore")
def frame_of(scorer: Scorer, sample: Vectors, centred: bool) -> tuple[np.ndarray, np.ndarray, float]:
    """The centre of some points, the roots of the weights, and a power of two that brings typical points near 1."""
    points = np.nan_to_num(scorer.points(sample))
    centre, roots = middle(points) * centred, np.ones(sample.width) if scorer.w is None else np.sqrt(scorer.w)
    size = np.median(np.abs((points - centre) * roots).max(axis=1))
    return centre, roots, 2.0 ** -math.frexp(min(max(size, 1e-100), 1e100) if size > 0 else 1.0)[1]


class Int8Filter:
    """The items as bytes, about their centre and scaled to suit float32."""

    @staticmethod
    def suits(scorer: Scorer, items: Vectors, queries: Vectors) -> bool:
        dense = items.is_dense and queries.is_dense
        return (
            int8_filter.AVAILABLE and dense and bool(scorer.spec.geometry) and items.width <= 2**15 <= items.values.size
        )

    def __init__(self, scorer: Scorer, items: Vectors) -> None:
        self.scorer, self.geometry = scorer, scorer.spec.geometry
        centre, roots, scale = frame_of(scorer, items[:: len(items) // 256 + 1], centred=self.geometry != "tanimoto")
        self.frame = np.zeros((3, -(-items.width // _PADDING) * _PADDING))
        self.frame[:, : items.width] = centre, roots * scale, centre * roots * scale
        how = {"length": int8_filter.ROOT, "tanimoto": int8_filter.TANIMOTO}.get(str(self.geometry), int8_filter.LINEAR)
        margin = SLACK if self.geometry in ("angle", "tanimoto") else 1e-150 if how == int8_filter.ROOT else 1e-300
        unit = (2 if self.geometry in ("length", "square") else 1) / scale**2
        self.scaling = how, unit, 1 / unit, margin

        firsts = shuffled_starts(len(items), int8_filter.WIDE)
        panels, facts = self._quantised(items, self.frame, int8_filter.ITEM_CODE, firsts, int8_filter.WIDE)
        if self.geometry == "dot":
            facts[:, OWN] = np.minimum(facts[:, OWN], 0)
        quick = aligned_zeros((5, len(facts)), np.float32)
        quick[0], quick[1] = facts[:, SCALE], -int8_filter.below(facts[:, OWN])
        quick[2], quick[3], quick[4] = facts[:, LENGTH], facts[:, LOST], facts[:, SUM]
        self.items = panels, firsts, facts, quick, len(items)

    def _quantised(self, rows: Vectors, frame: np.ndarray, largest: int, firsts: np.ndarray, wide: int) -> tuple:
        spec = self.scorer.spec
        standard = np.empty((2, 0)) if spec.standard is None else self.scorer.each(spec.standard, rows)
        panels = aligned_zeros((len(firsts), -(-rows.width // 4), wide), np.int32)
        facts = np.zeros((len(firsts) * wide, int8_filter.FACTS))

        def block(start: int, stop: int) -> None:
            scratch = np.empty(frame.shape[1]), np.empty(frame.shape[1], np.int8)
            int8_filter.quantise(rows.values, standard, frame, largest, (firsts, panels, facts), scratch, start, stop)

        threads.run(block, threads.blocks(len(firsts), 2**18 / wide / rows.width))
        return panels, facts

    def sweeper(self, queries: Vectors) -> Sweep:
        frame = self.frame * [[0], [1], [1]] if self.geometry == "dot" else self.frame
        codes, facts = self._quantised(queries, frame, int8_filter.QUERY_CODE, np.arange(0, len(queries), 4), 4)
        codes.view(np.uint8)[:] ^= 128  # dot4 wants one side unsigned
        if self.geometry == "dot":  # x·y = x·(y - centre) + x·centre
            with np.errstate(all="ignore"):
                spare = SLACK * np.sqrt(2 * facts[:, OWN] * frame[2].dot(frame[2]))
            known = np.isfinite(spare)
            facts[:, OWN], facts[:, SPARE] = np.where(known, -facts[:, ALONG], -np.inf), np.where(known, spare, 0)
        panels = len(self.items[0])

        def sweep(found: Shortlist, part: int, parts: int, first_item: int) -> Iterator[bool]:
            at, stop = panels * part // parts, panels * (part + 1) // parts
            rows = len(found.limits) + 6
            products = aligned_zeros((rows, int8_filter.WIDE), np.int32)
            scratch = np.empty(2 * rows, np.float32), products, np.empty(rows, np.int64)
            while at < stop:
                span = found.top, at, stop, first_item
                at, found.count = int8_filter.filter_panels(
                    (codes, facts), self.items, self.scaling, span, scratch, found.arrays, found.count
                )
                yield at == stop

        return sweep


def rounding(spec: KernelSpec, width: int, dtype: Any) -> tuple[float, float]:
    """An estimate in a tile of `cdist` is right to this share of itself, and this margin.

    For `dot`, the same share of its terms must be added to the margin.
    """
    share = 2e-5 if dtype == np.float32 else SLACK * max(1, width / 2**16) / min(spec.p, 1)
    margin = 1e-37 if dtype == np.float32 else 1e-300
    if spec.geometry == "angle" and dtype == np.float64:  # in a tight cluster, all cosines are near 1
        return share, margin + 8 * (width + 16) * 2.0**-53
    return share, margin if spec.relative or spec.geometry == "dot" else margin + 4 * share


def tile_error(scorer: Scorer, queries: Vectors, items: Vectors, dtype: Any) -> tuple[float, np.ndarray]:
    """The `rounding`, with a margin for each query."""
    spec, dense = scorer.spec, queries.is_dense and items.is_dense
    share, margin = rounding(spec, queries.width, dtype)
    margins = np.full(len(queries), margin)
    if spec.geometry == "dot" and not (dense and goes_pair_by_pair(spec, queries, items)):
        weight = queries.width if scorer.w is None else scorer.w.sum()
        peaks = scorer.peaks(items)
        peak = peaks.max(initial=0, where=np.isfinite(peaks))  # Items that are scanned may hold NaN.
        with np.errstate(all="ignore"):
            margins += np.nan_to_num(share * weight * scorer.peaks(queries) * peak)
    return share, margins
