"""A k-d tree that a register of neighbouring queries walks together, so that they share each box and each branch.

It works in totals: the sum of the gaps' pth powers, or the largest gap if p is infinite. A query's best are a sorted
list of such totals, whose lowest bits are given up to hold the point's place. So ranking takes only `min` and `max`.
"""

import functools
import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from howalike.kernels.sorting import order_of
from howalike.runtime import threads
from howalike.runtime.compiling import inline, kernel
from howalike.runtime.lanes import load, lowest_bit, peek, poke, prefetch, splat, store
from howalike.runtime.lanes.arrays import aligned_zeros
from howalike.runtime.lanes.floats import DOUBLES

LANES = DOUBLES.count
_LEAF = 24  # points, at most
_SAMPLED = 16  # points, by which a node is cut
_NEAR = 256  # places, within which queries walk together
_START, _STOP, _CHILD, _AXIS = range(4)  # A node's second child follows its first, and a leaf's child is 0.


class KdTree(NamedTuple):
    columns: np.ndarray  # [axis, place], with each node's points side by side, and then some padding
    rows: np.ndarray  # the row that each place holds
    nodes: np.ndarray
    cuts: np.ndarray  # where each node is cut, along its axis
    boxes: np.ndarray  # [node, axis, least or greatest]
    height: int


@inline
def _widest_axis(columns: np.ndarray, start: int, stop: int) -> tuple[int, float]:
    """Of a sample of the points, and their mean along it."""
    step, best, widest, cut = (stop - start) // _SAMPLED, 0, -1.0, 0.0
    for axis in range(len(columns)):
        low, high, total = math.inf, -math.inf, 0.0
        for n in range(_SAMPLED):
            value = peek(columns[axis], start + n * step)
            low, high, total = min(low, value), max(high, value), total + value
        if high - low > widest:
            best, widest, cut = axis, high - low, total / _SAMPLED
    return best, cut


@inline
def _partition(values: np.ndarray, by: np.ndarray, cut: float, start: int, stop: int) -> int:
    """Put first the values whose `by` is below the cut, without a branch. Gives where the others start."""
    for at in range(start, stop):
        below, value = peek(by, at) < cut, peek(values, at)
        poke(values, at, peek(values, start))
        poke(values, start, value)
        start += below
    return start


@kernel
def _split(columns: np.ndarray, rows: np.ndarray, nodes: Any, cuts: Any, children: Any, first: int, last: int) -> None:
    for node in range(first, last):
        start, stop, child = nodes[node, _START], nodes[node, _STOP], nodes[node, _CHILD]
        if stop - start > _LEAF:
            axis, cut = _widest_axis(columns, start, stop)
            middle = _partition(rows, columns[axis], cut, start, stop)
            for turn in range(1, len(columns) + 1):  # Its own axis moves last.
                _partition(columns[(axis + turn) % len(columns)], columns[axis], cut, start, stop)
            middle = middle if start < middle < stop else (start + stop) // 2  # Equal points are just halved.
            children[child, _START], children[child, _STOP] = start, middle
            children[child + 1, _START], children[child + 1, _STOP] = middle, stop
            nodes[node, _AXIS], cuts[node] = axis, cut


@kernel
def _bound(tree: KdTree) -> None:
    for node in range(len(tree.nodes) - 1, -1, -1):
        child = tree.nodes[node, _CHILD]
        for axis in range(len(tree.columns)):
            low, high = math.inf, -math.inf
            for part in range(child, child + 2 if child else 0):
                low, high = min(low, tree.boxes[part, axis, 0]), max(high, tree.boxes[part, axis, 1])
            for at in range(tree.nodes[node, _START], 0 if child else tree.nodes[node, _STOP]):
                low, high = min(low, peek(tree.columns[axis], at)), max(high, peek(tree.columns[axis], at))
            tree.boxes[node, axis, 0], tree.boxes[node, axis, 1] = low, high


def build(points: np.ndarray) -> KdTree:
    """A level at a time, so that threads can share its nodes."""
    count, width = points.shape
    columns, rows = np.zeros((width, count + 3)), np.arange(count, dtype=np.int32)
    columns[:, :count] = points.T
    levels, cuts, made = [np.array([[0, count, 0, 0]], np.int32)], [], 0
    while len(nodes := levels[-1]):
        sizes = nodes[:, _STOP] - nodes[:, _START]
        parents, made = np.flatnonzero(sizes > _LEAF), made + len(nodes)
        nodes[parents, _CHILD] = 2 * np.arange(len(parents))
        cuts.append(np.zeros(len(nodes)))
        levels.append(np.zeros((2 * len(parents), 4), np.int32))
        split = functools.partial(_split, columns, rows, nodes, cuts[-1], levels[-1])
        threads.run(split, threads.blocks_by_cost(sizes, max(2**16, count // 8)), "Indexing")
        nodes[parents, _CHILD] += made
    tree = KdTree(columns, rows, np.concatenate(levels), np.concatenate(cuts), np.empty((made, width, 2)), len(levels))
    _bound(tree)
    return tree


@kernel
def _descend(tree: KdTree, points: np.ndarray, homes: np.ndarray, start: int, stop: int) -> None:
    """Many points go down a level at a time, so that none waits on memory."""
    moved = True
    while moved:
        moved = False
        for row in range(start, stop):
            node = peek(homes, row)
            child, axis = peek(tree.nodes, 4 * node + _CHILD), peek(tree.nodes, 4 * node + _AXIS)
            beyond = peek(points, row * points.shape[1] + axis) >= peek(tree.cuts, node)
            poke(homes, row, max(node, child + beyond * (child > 0)))
            moved |= child > 0


def homes_of(tree: KdTree, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The rows of `points` in the order of the leaves that they fall in, and the first place of each one's leaf."""
    leaves = np.zeros(len(points), np.int32)
    threads.run(functools.partial(_descend, tree, points, leaves), threads.blocks(len(points), 2**14))
    homes = tree.nodes[:, _START][leaves]
    order = order_of(homes)
    return order, homes[order]


class Walk(NamedTuple):
    """What a search wants, and a thread's room for it."""

    k: int  # or 0, for all that are within the bound
    bound: float  # on totals, and not itself within it
    slack: float  # a distance by which the caller's own may differ, besides `SHARE` of it
    self_join: bool
    queries: np.ndarray  # [axis, lane]
    best: np.ndarray  # [rank, lane], after a row of zeros. It has more than k ranks, to show ties for the kth.
    totals: np.ndarray  # [point, lane], for the points of a leaf that some query wants
    places: np.ndarray  # of those
    stack: np.ndarray

    @classmethod
    def of(cls, tree: KdTree, k: int, depth: int, bound: float, slack: float, self_join: bool) -> Walk:
        queries, best, totals = (aligned_zeros((n, LANES), float) for n in (len(tree.columns), depth + 1, _LEAF + 4))
        places, stack = np.empty(len(totals), int), np.empty(tree.height + 2, int)
        return cls(k, bound, slack, self_join, queries, best, totals, places, stack)


@inline
def rounding(tree: KdTree) -> float:
    """The share by which a total may be out, for the bits that it gives up and for its own sums."""
    return max(len(tree.rows) * 2.0**-48, 1e-8)


@functools.cache
def searcher(p: float, step: Callable[..., Any]) -> Callable[..., tuple[int, int]]:
    """step(total, gap, p) adds a register of gaps to their totals."""
    exponent = 1.0 if p == math.inf else p

    @inline
    def wanting_box(tree: KdTree, node: int, queries: np.ndarray, limits: Any) -> int:
        """A bit for each query that the node's box is near enough to."""
        total, width = splat(queries, 0), len(queries)
        for axis in range(width):
            at, own = 2 * (node * width + axis), load(queries, axis * LANES)
            total = step(total, own - min(max(own, peek(tree.boxes, at)), peek(tree.boxes, at + 1)), p)
        return total < limits

    @inline
    def hold(total: Any, place: int, wanted: bool, walk: Walk, held: int) -> int:
        store(walk.totals, held * LANES, total)
        poke(walk.places, held, place)
        return held + wanted

    @inline
    def sift_leaf(tree: KdTree, start: int, stop: int, limits: Any, walk: Walk) -> int:
        """Hold the points that any query wants, and give how many they are."""
        held, columns = 0, tree.columns
        for at in range(start, stop, 4):
            a = b = c = d = splat(columns, 0)
            for axis in range(len(columns)):
                own, to = load(walk.queries, axis * LANES), axis * columns.shape[1] + at
                a, b = step(a, own - peek(columns, to), p), step(b, own - peek(columns, to + 1), p)
                c, d = step(c, own - peek(columns, to + 2), p), step(d, own - peek(columns, to + 3), p)
            held = hold(a, at, (a < limits) != 0, walk, held)
            held = hold(b, at + 1, ((b < limits) != 0) & (at + 1 < stop), walk, held)
            held = hold(c, at + 2, ((c < limits) != 0) & (at + 2 < stop), walk, held)
            held = hold(d, at + 3, ((d < limits) != 0) & (at + 3 < stop), walk, held)
        return held

    @inline
    def list_best(tree: KdTree, walk: Walk, mask: int, lane: int, row: int, out: np.ndarray, found: int) -> int:
        """Up to the kth and all that may tie with it. If those are more than `best` holds, it lists none."""
        best, keys = walk.best, walk.best.view(np.int64)
        reach = (best[walk.k, lane] ** (1 / exponent) + walk.slack) ** exponent * (1 + rounding(tree))
        reach, rank = min(reach, walk.bound), 1
        while best[-1, lane] >= reach > peek(best, rank * LANES + lane):
            out[0, found], out[1, found] = row, peek(tree.rows, peek(keys, rank * LANES + lane) & mask)
            found, rank = found + 1, rank + 1
        return found if best[-1, lane] >= reach else -1

    @kernel
    def search(tree: KdTree, points: Any, rows: Any, homes: Any, walk: Walk, out: Any, tied: Any) -> tuple[int, int]:
        """Put pairs of rows in `out`, and in `tied` the queries that need more depth. Gives how many there are of
        each. Pairs that `out` has no room for are only counted."""
        nodes, queries, best, stack, depth = tree.nodes, walk.queries, walk.best, walk.stack, len(walk.best) - 1
        keys, bits, found, ties, first, mask = best.view(np.int64), walk.totals.view(np.int64), 0, 0, 0, 1
        while mask < len(tree.rows):
            mask = 2 * mask + 1
        while first < len(rows):
            count = 1
            while count < min(LANES, len(rows) - first) and homes[first + count] - homes[first] < _NEAR:
                count += 1
            for lane in range(LANES):
                prefetch(points, rows[min(first + count + lane, len(rows) - 1)] * len(queries))
                for axis in range(len(queries)):
                    queries[axis, lane] = points[rows[first + min(lane, count - 1)], axis]
            limits, stack[0], waiting = splat(best, walk.bound), 0, 1
            for rank in range(1, depth + 1):
                store(best, rank * LANES, limits)
            while waiting:
                waiting -= 1
                node = peek(stack, waiting)
                child, wanting = peek(nodes, 4 * node + _CHILD), wanting_box(tree, node, queries, limits)
                if not wanting:
                    continue
                if child:
                    own = peek(queries, peek(nodes, 4 * node + _AXIS) * LANES + lowest_bit(wanting))
                    beyond = own >= peek(tree.cuts, node)
                    stack[waiting], stack[waiting + 1], waiting = child + 1 - beyond, child + beyond, waiting + 2
                    continue
                for n in range(sift_leaf(tree, nodes[node, _START], nodes[node, _STOP], limits, walk)):
                    if walk.k:
                        _insert(keys, depth, load(bits, n * LANES) & ~mask | peek(walk.places, n))
                        continue
                    item, close = tree.rows[walk.places[n]], (load(walk.totals, n * LANES) < limits) & (1 << count) - 1
                    while close:
                        row, at = rows[first + lowest_bit(close)], min(found, out.shape[1] - 1)
                        out[0, at], out[1, at] = row, item
                        close, found = close & (close - 1), found + (row < item or not walk.self_join)
                limits = load(best, depth * LANES) if walk.k else limits
            for lane in range(count if walk.k else 0):
                listed, tied[ties] = list_best(tree, walk, mask, lane, rows[first + lane], out, found), first + lane
                found, ties = max(found, listed), ties + (listed < 0)
            first += count
        return found, ties

    return search


@inline
def _insert(keys: np.ndarray, depth: int, key: Any) -> None:
    """Into each lane's sorted list, from the back. Floats from 0 up are in the order of their bits."""
    later = load(keys, depth * LANES)
    for rank in range(depth, 0, -1):
        earlier = load(keys, (rank - 1) * LANES)
        store(keys, rank * LANES, min(max(earlier, key), later))
        later = earlier
        if rank & 31 == 0 and not earlier > key:
            break
