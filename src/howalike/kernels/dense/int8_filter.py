"""The int8 filter: a product of bytes that proves most pairs too far apart. docs/methods.md derives its bound.

A point is z = s (c + r), with whole codes c and roundings r. With C = |c| and E >= |r|,

    z·z' <= s s' (c·c' + E C' + (C + E) E').

A pair's cost, h + h' - z·z', rises with its distance; each point has its own h.
"""

import math
from typing import Any

import numpy as np

from howalike.kernels.candidates import note
from howalike.runtime.compiling import inline, kernel
from howalike.runtime.lanes import dot4, load, lowest_bit, peek, poke, prefetch, splat, store, to_float
from howalike.runtime.lanes.building import BYTES
from howalike.runtime.lanes.floats import DOUBLES, doubles, fma, larger, largest_across, store_bytes, sum_across
from howalike.runtime.numba_internals import CPU_FEATURES

AVAILABLE = BYTES > 16  # the portable dot4 is slower than a product of floats
HALF = BYTES // 4
WIDE = 2 * HALF  # items in a panel
QUERY_CODE = 127
ITEM_CODE = 127 if BYTES == 64 and "+avx512vnni" in CPU_FEATURES else 63  # without VNNI, pairs of products saturate
SCALE, LOST, LENGTH, OWN, SUM, ALONG, SPARE = range(7)  # s, E, C, h, the sum of c, z·centre, and doubt about h
FACTS = 7
LINEAR, ROOT, TANIMOTO = range(3)  # how a cost gives a distance
SLACK = 1e-11  # over the relative rounding of any float64 sum here, and of the exact measure
_LANES = DOUBLES.count
_ROUNDER = 1.5 * 2.0**52


@kernel
def quantise(
    rows: Any, standard: Any, frame: Any, largest: int, out: tuple, scratch: tuple, start: int, stop: int
) -> None:
    """Fill panels of [group of four codes, row] with the rows from each of `firsts` on, and note their facts.

    The point is ((row - shift) * scale - frame[0]) * frame[1]; `standard` has the scales and shifts, if any.
    """
    (firsts, panels, facts), (point, codes) = out, scratch
    (_, groups, wide), width, padded, words = panels.shape, rows.shape[1], frame.shape[1], codes.view(np.int32)
    zero = splat(point, 0.0)
    for panel in range(start, stop):
        for n in range(min(wide, len(rows) - firsts[panel])):
            row, slot = firsts[panel] + n, panel * wide + n
            scale, shift = (standard[0, row], standard[1, row]) if standard.size else (1.0, 0.0)
            top = square = along = lost = length = total = zero
            for at in range(0, padded, _LANES):
                values = doubles(rows, row * width + at, width - at) if at < width else zero
                z = ((values - shift) * scale - load(frame, at)) * load(frame, padded + at)
                store(point, at, z)
                top, square, along = larger(top, abs(z)), fma(z, z, square), fma(z, load(frame, 2 * padded + at), along)
            own = sum_across(square) / 2
            if not own < 1e30:  # float32 cannot bound it, so it passes every test
                facts[slot, OWN] = -math.inf
                continue
            step = np.float32(max(largest_across(top) / largest, 1e-15))
            inverse = 1 / np.float64(step)
            for at in range(0, padded, _LANES):
                z = load(point, at) * inverse
                code = (z + _ROUNDER) - _ROUNDER
                store_bytes(codes, at, code)
                lost, length, total = fma(z - code, z - code, lost), fma(code, code, length), total + code
            for group in range(groups):
                poke(panels, (panel * groups + group) * wide + n, peek(words, group))
            facts[slot, SCALE], facts[slot, LENGTH] = step, math.sqrt(sum_across(length))
            facts[slot, LOST] = math.sqrt(sum_across(lost)) + 2e-4 * math.sqrt(width)  # for rounding in float32
            facts[slot, OWN], facts[slot, SUM] = own, sum_across(total)
            facts[slot, ALONG] = sum_across(along)


@inline
def below(value: Any) -> Any:
    """A little less, so that rounding to float32 leaves it no higher than it was."""
    return value - abs(value) * 2.0**-22 - 1e-35


@inline
def _distance(product: float, own: float, scaling: tuple, side: float) -> float:
    """A lower bound (side -1) or an upper bound (side 1), from a bound on the product and the sum of the two h."""
    how, unit, _, margin = scaling
    own += side * SLACK * abs(own)
    if how == TANIMOTO:
        if product <= 0:
            return 1 - margin if side < 0 else 2.0
        return 1 - product / max(2 * own - product, 1e-300) + side * margin
    cost = (own - product) * unit
    return (math.sqrt(max(cost, 0.0)) if how == ROOT else cost) + side * margin


@inline
def _set_test(limit: float, query: np.ndarray, x: int, scaling: tuple, tests: np.ndarray, at: int) -> None:
    """An item passes if gain * s' * (c·c' + slack) - h' >= floor."""
    how, _, per_unit, margin = scaling
    limit = max(limit, -1e308) + margin
    scale, own = peek(query, x + SCALE), peek(query, x + OWN) - peek(query, x + SPARE)
    if how == TANIMOTO:
        scale, floor = (scale * (2 - limit) / (2 - 2 * limit), own) if limit < 0.999 else (0.0, -math.inf)
    else:
        cost = (limit * limit if how == ROOT else limit) * per_unit
        floor = (own - SLACK * abs(own)) - (cost + SLACK * min(abs(cost), 1e300))
    poke(tests, at, scale)
    poke(tests, at + 1, below(min(floor, 1e38)))


@inline
def _tested(totals: tuple, scales: tuple, owns: tuple, tests: np.ndarray, row: int) -> tuple:
    """For each half of a panel, what must reach a query's floor; and that floor."""
    gain = peek(tests, 2 * row)
    first = fma(to_float(totals[0]) * scales[0], gain, owns[0])
    return first, fma(to_float(totals[1]) * scales[1], gain, owns[1]), peek(tests, 2 * row + 1)


@inline
def _passing(totals: tuple, scales: tuple, owns: tuple, tests: np.ndarray, row: int) -> int:
    first, second, floor = _tested(totals, scales, owns, tests, row)
    return max(first, second) >= floor


@inline
def _hold(totals: tuple, passing: int, scratch: tuple, row: int, held: int) -> int:
    """Keep a query's totals if any item of the panel passes its test."""
    _, products, rows = scratch
    store(products, held * WIDE, totals[0])
    store(products, held * WIDE + HALF, totals[1])
    poke(rows, held, row)
    return held + (passing != 0)


@inline
def _bounds(product: float, query: np.ndarray, x: int, item: np.ndarray, y: int, scaling: tuple) -> tuple[float, float]:
    """On a pair's distance, from the product of its codes and its own facts, which start at x and y."""
    scale, own = peek(query, x + SCALE) * peek(item, y + SCALE), peek(query, x + OWN) + peek(item, y + OWN)
    if own == -math.inf:
        return -math.inf, math.inf
    lost = peek(query, x + LOST)
    slack = lost * peek(item, y + LENGTH) + (peek(query, x + LENGTH) + lost) * peek(item, y + LOST)
    product, slack = scale * product, scale * slack + peek(query, x + SPARE)
    return _distance(product + slack, own, scaling, -1.0), _distance(product - slack, own, scaling, 1.0)


@kernel
def filter_panels(
    queries: tuple, items: tuple, scaling: tuple, span: tuple, scratch: tuple, found: tuple, count: int
) -> tuple[int, int]:
    """Note the candidates of the queries from `top` on, until `stop` or until the next panel's might not fit.

    Gives the next panel and the count of candidates. Panels wholly before `first_item` are passed over.
    """
    (codes, own), (panels, firsts, facts, quick, total) = queries, items
    (top, panel, stop, first_item), (tests, products, rows), limits = span, scratch, found[2]
    height, groups, slots = len(limits), panels.shape[1], quick.shape[1]
    most_lost = longest = np.float32(0)
    for i in range(height):
        _set_test(limits[i], own, (top + i) * FACTS, scaling, tests, 2 * i)
        most_lost = max(most_lost, np.float32(own[top + i, LOST]))
        longest = max(longest, np.float32(own[top + i, LENGTH] + own[top + i, LOST]))
    for i in range(height, (height + 3) & -4):
        tests[2 * i], tests[2 * i + 1] = 0.0, math.nan
    while panel < stop and count + height * WIDE < len(found[0]):
        slot, first = panel * WIDE, firsts[panel]
        panel += 1
        if first + WIDE <= first_item:
            continue
        for at in range(0, WIDE * FACTS * (height > 16), 8):
            prefetch(facts, slot * FACTS + at)
        # The totals start from the slack, less what the queries' 128s will add. Those take two rows of `products`.
        for n in range(slot, slot + WIDE):
            slack = np.int32(peek(quick, 2 * slots + n) * most_lost + peek(quick, 3 * slots + n) * longest) + 1
            poke(products, n - slot, slack)
            poke(products, WIDE + n - slot, slack - 128 * np.int32(peek(quick, 4 * slots + n)))
        start0, start1, held = load(products, WIDE), load(products, WIDE + HALF), 2
        scales = load(quick, slot), load(quick, slot + HALF)
        owns = load(quick, slots + slot), load(quick, slots + slot + HALF)
        for i in range(0, height, 4):
            a0 = b0 = c0 = d0 = start0
            a1 = b1 = c1 = d1 = start1
            for group in range(groups):
                at, to = slot * groups + group * WIDE, (top + i) * groups + 4 * group
                y0, y1 = load(panels, at), load(panels, at + HALF)
                v = splat(panels, peek(codes, to))
                a0, a1 = dot4(a0, v, y0), dot4(a1, v, y1)
                v = splat(panels, peek(codes, to + 1))
                b0, b1 = dot4(b0, v, y0), dot4(b1, v, y1)
                v = splat(panels, peek(codes, to + 2))
                c0, c1 = dot4(c0, v, y0), dot4(c1, v, y1)
                v = splat(panels, peek(codes, to + 3))
                d0, d1 = dot4(d0, v, y0), dot4(d1, v, y1)
            a, b = _passing((a0, a1), scales, owns, tests, i), _passing((b0, b1), scales, owns, tests, i + 1)
            c, d = _passing((c0, c1), scales, owns, tests, i + 2), _passing((d0, d1), scales, owns, tests, i + 3)
            if a | b | c | d:
                held = _hold((b0, b1), b, scratch, i + 1, _hold((a0, a1), a, scratch, i, held))
                held = _hold((d0, d1), d, scratch, i + 3, _hold((c0, c1), c, scratch, i + 2, held))
        for place in range(2, held):
            row, totals = peek(rows, place), (load(products, place * WIDE), load(products, place * WIDE + HALF))
            left, right, floor = _tested(totals, scales, owns, tests, row)
            x, bits = (top + row) * FACTS, (left >= floor) | (right >= floor) << HALF
            bits &= (1 << min(total - first, WIDE)) - 1
            while bits:
                n, bits = lowest_bit(bits), bits & (bits - 1)
                product = peek(products, place * WIDE + n) - peek(products, n)
                low, high = _bounds(float(product), own, x, facts, (slot + n) * FACTS, scaling)
                count = note(found, count, row, first + n, low, high)
            _set_test(peek(limits, row), own, x, scaling, tests, 2 * row)
    return panel, count
