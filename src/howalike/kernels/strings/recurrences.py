"""The edit table, a column of bits at a time (Myers 1999; swaps by Hyyrö 2003).

Neighbouring cells differ by at most 1, so a column is two masks: the cells that are one more than the cell
above (`up`), and those that are one less (`down`). A column taller than a word is cut into strips, and each strip
tells the next whether its last row rose or fell. Every step works on one word or on a register of them.
"""

from typing import Any, NamedTuple

from howalike.runtime.compiling import inline
from howalike.runtime.lanes.bitwise import flip, gate, top_bit

any_of = gate(lambda a, b, c: a | b | c)
_odd = gate(lambda a, b, c: a ^ b ^ c)
_and_either = gate(lambda a, b, c: a & (b | c))
_or_both = gate(lambda a, b, c: a | b & c)
_or_without = gate(lambda a, b, c: a | b & ~c)
_either_without = gate(lambda a, b, c: (a | b) & ~c)


class Rule(NamedTuple):
    """Which edits there are, besides inserting and deleting."""

    substitutes: bool
    swaps: bool


@inline
def advance(substitutes: bool, swaps: bool, match: Any, column: Any, carry: Any) -> Any:
    """The next column of a strip and its carry, given the rows that `match` the next letter.

    A column is (up, down, same, match), where `same` marks the cells that equal the one above and to the left.
    A carry is (rise, fall, swap), each 0 or 1.
    """
    up, down, was_same, matched = column
    rise_in, fall_in, swap_in = carry
    taken = up & match
    total = up + taken + fall_in
    fell = _odd(total, up, taken)  # the sum's carries are the cells under one that is less than its left neighbour
    fall_out = top_bit(_and_either(up, match, fell))
    one = top_bit(flip(up ^ up))
    if not substitutes:
        up = _or_without(total, up, match)
        return (up, flip(up), was_same, matched), (one ^ fall_out, fall_out, swap_in)
    same = any_of(fell, match, down)
    if swaps:
        half = flip(was_same) & match
        same, swap_in = _or_both(same, (half + half) | swap_in, matched), top_bit(half)
    flat = _either_without(same, up, down)  # no more than the left neighbour; kept this way up, 0 is shifted in
    carry = one ^ top_bit(flat), fall_out, swap_in
    flat = (flat + flat) | (one ^ rise_in)
    return (_or_without(fell, flat, same), same & flip(flat), same, match), carry
