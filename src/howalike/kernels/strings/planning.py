"""Length buckets, and for each two of them how far a search must reach and how long it may take."""

import math
from typing import NamedTuple

import numpy as np

from howalike.kernels.goal import Goal
from howalike.kernels.sorting import order_of
from howalike.kernels.strings.rows import Costs, worst
from howalike.runtime.compiling import inline, kernel
from howalike.runtime.lanes.building import BYTES

BLOCK = 8 * BYTES  # items in the bits of a register
FEWEST = 12  # items that repay a bucket's planes
_LEEWAY = 1 + 1e-9  # bounds lean towards keeping a pair

# Rough times in nanoseconds. A cell is of one pair's edit table, but in the planes it is of a whole block's.
_PLANE_CELL, _LANE_CELL, _LONE_CELL = 1.0, 0.45 / BYTES, 0.03
_WEIGHTED = 50  # times as long for a cell, if edits differ in cost
_PLANE_BLOCK, _LANE_PAIR, _LONE_PAIR, _LANE_LETTER = 20.0, 2.0, 60.0, 4.0


class LengthBuckets(NamedTuple):
    """Bucket s is order[edges[s] : edges[s + 1]], ascending. Long items share a bucket with those nearly as long."""

    order: np.ndarray
    edges: np.ndarray
    shortest: np.ndarray
    longest: np.ndarray

    @classmethod
    def of(cls, lengths: np.ndarray) -> LengthBuckets:
        keys = lengths
        if len(long := np.flatnonzero(lengths > 64)):
            keys = lengths.copy()
            keys[long] = 65 + 32 * np.log(lengths[long] / 64)
        order, sizes = order_of(keys), np.bincount(keys)
        edges, lengths = np.append(0, np.cumsum(sizes[sizes > 0])), lengths[order]
        return cls(order, edges, *(end.reduceat(lengths, edges[:-1]) for end in (np.minimum, np.maximum)))

    @property
    def sizes(self) -> np.ndarray:
        return self.edges[1:] - self.edges[:-1]


@inline
def allowance(goal: Goal, costs: Costs, most: float, bar: float) -> float:
    """The highest cost that can meet the thresholds and rank no worse than `bar`, if the worst possible is `most`."""
    share = min(1 - goal.min_similarity, 1 + bar if goal.by_similarity else 1.0, 1.0) + 1e-12
    return min(goal.max_distance * costs.scale, share * most, np.inf if goal.by_similarity else bar) * _LEEWAY


@inline
def radius(costs: Costs, allowed: float, gap: int, both: int) -> int:
    """The most edits within a cost, or -1, for two sequences with `both` letters whose lengths differ by `gap`."""
    spare = allowed - gap * costs.cheapest_gap
    if spare < 0:
        return -1
    return both if spare >= both * costs.cheapest else min(both, gap + int(spare / costs.cheapest))


class Plan(NamedTuple):
    """A row for each bucket of queries, and a column for each of items. Times are for one query."""

    radii: np.ndarray  # the most edits between two that qualify, or -1
    in_planes: np.ndarray
    at_worst: np.ndarray  # in the planes, if a loose radius lets all the items through
    in_lanes: np.ndarray


@kernel
def _estimate(
    goal: Goal, k: int, costs: Costs, unit_costs: bool, asking: LengthBuckets, buckets: LengthBuckets, out: Plan
) -> None:
    dearer, count = 1 if unit_costs else _WEIGHTED, len(buckets.order)
    for row in range(len(asking.shortest)):
        m, m_most = asking.shortest[row], asking.longest[row]
        offered = min(1.0, (16 + m + k * (1 + math.log(count / k))) / count) if k else 0.0  # before the bar is tight
        for bucket in range(len(buckets.shortest)):
            n, n_most = buckets.shortest[bucket], buckets.longest[bucket]
            most = worst(costs.dearest, m, n) + (n_most - n) * costs.dearest[0] + (m_most - m) * costs.dearest[1]
            reach = radius(costs, allowance(goal, costs, most, np.inf), max(0, n - m_most, m - n_most), m_most + n_most)
            size = buckets.edges[bucket + 1] - buckets.edges[bucket] if reach >= 0 else 0
            share = min(1.0, 2 * (reach + 1) / max(m, n))  # most items are left after twice the radius
            cells, band = m * n * share * share, min(n, reach + 64) if unit_costs else n
            alone = size * (_LONE_PAIR + cells * _LONE_CELL * dearer)
            swept = -(-size // BLOCK) * (_PLANE_BLOCK + cells * _PLANE_CELL) + offered * alone
            out.radii[row, bucket], out.in_planes[row, bucket] = reach, swept if size >= FEWEST else alone
            out.at_worst[row, bucket] = max(swept, alone if m * n > 2**13 and 4 * reach > n else 0.0)
            marking = n * _LANE_LETTER / min(len(asking.order), 128)
            out.in_lanes[row, bucket] = size * (_LANE_PAIR + marking + m * band * _LANE_CELL * dearer)


def plan(goal: Goal, costs: Costs, unit_costs: bool, asking: LengthBuckets, buckets: LengthBuckets) -> Plan:
    shape = len(asking.shortest), len(buckets.shortest)
    out = Plan(np.empty(shape, np.int64), np.empty(shape), np.empty(shape), np.empty(shape))
    _estimate(goal, min(goal.k, len(buckets.order)), costs, unit_costs, asking, buckets, out)
    return out
