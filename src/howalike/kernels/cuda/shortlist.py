"""The list in which every sweep notes the pairs that it cannot rule out."""

from typing import Any, NamedTuple

from numba import cuda


class Shortlist(NamedTuple):
    pairs: Any  # a row of queries and a row of items
    length: Any  # one number, which passes the room in `pairs` if some did not fit
    first_item: int  # the number of the first one that is being swept
    diagonal: int  # a pair is wanted only if its item's number exceeds its query's by more than this


def note(found: Shortlist, query: int, item: int) -> None:
    item, room = item + found.first_item, found.pairs.shape[1]
    if item - query > found.diagonal and found.length[0] <= room:
        at = cuda.atomic.add(found.length, 0, 1)
        if at < room:
            found.pairs[0, at], found.pairs[1, at] = query, item
