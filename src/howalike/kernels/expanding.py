"""From close pairs of distinct entries to the pairs of all their copies, sorted, without a comparison sort."""

import numpy as np

from howalike.kernels.sorting import first_from
from howalike.runtime import threads
from howalike.runtime.compiling import kernel
from howalike.runtime.lanes import peek, poke

_LOW = 2**32 - 1  # A hit's number is in these bits, and above them is its left entry, or a partner's right item.


@kernel
def _deal(keys: np.ndarray, values: np.ndarray, places: np.ndarray, out: np.ndarray) -> None:
    for hit in range(len(keys)):
        place = peek(places, keys[hit])
        poke(places, keys[hit], place + 1)
        poke(out, place, values[hit] << 32 | hit)


@kernel
def _list_partners(
    entry_of: np.ndarray, offsets: np.ndarray, hits: np.ndarray, floors: np.ndarray, places: np.ndarray, out: np.ndarray
) -> None:
    """Each right item in turn joins the list of each left entry that it is close to. An empty `out` only counts."""
    for right in range(len(entry_of)):
        if entry_of[right] >= 0:
            for at in range(offsets[entry_of[right]], offsets[entry_of[right] + 1]):
                left = peek(hits, at) >> 32
                if right > peek(floors, left):
                    if len(out):
                        poke(out, peek(places, left), right << 32 | peek(hits, at) & _LOW)
                    poke(places, left, peek(places, left) + 1)


@kernel
def _skip_to_later(partners: np.ndarray, starts: np.ndarray, ends: np.ndarray) -> None:
    for left in range(len(starts)):
        starts[left] = first_from(partners, starts[left], ends[left], (left + 1) << 32)


@kernel
def _copy_out(partners: np.ndarray, spans: tuple, scores: tuple, out: tuple, start: int, stop: int) -> None:
    distances, similarities = scores
    starts, ends, places = spans
    lefts, rights, out_distances, out_similarities = out
    for left in range(start, stop):
        shift = places[left] - starts[left]
        for at in range(starts[left], ends[left]):
            hit = peek(partners, at) & _LOW
            hit -= len(distances) * (hit >= len(distances))
            poke(lefts, at + shift, left)
            poke(rights, at + shift, peek(partners, at) >> 32)
            poke(out_distances, at + shift, peek(distances, hit))
            poke(out_similarities, at + shift, peek(similarities, hit))


def expand(
    left: np.ndarray,
    right: np.ndarray,
    scores: tuple[np.ndarray, np.ndarray],
    left_entry_of: np.ndarray,
    right_entry_of: np.ndarray,
    firsts: np.ndarray | None,
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Items' (left, right, distance, similarity) from entries' `left` and `right`, over which `scores` may repeat once.

    With `firsts`, each entry's first item, the two sides are one collection and only left < right is wanted.
    """
    sizes = np.bincount(right, minlength=right_entry_of.max(initial=0) + 1)
    offsets, by_right = np.append(0, np.cumsum(sizes)), np.empty(len(right), np.int64)
    _deal(right, left, offsets[:-1].copy(), by_right)

    ends = np.zeros(left_entry_of.max(initial=0) + 2, np.int64)  # the last list stays empty, for the entry -1
    floors = np.full(len(ends), -1) if firsts is None else firsts
    _list_partners(right_entry_of, offsets, by_right, floors, ends, np.empty(0, np.int64))
    partners, starts = np.empty(ends.sum(), np.int64), np.cumsum(ends) - ends
    _list_partners(right_entry_of, offsets, by_right, floors, ends := starts.copy(), partners)

    starts, ends = starts[left_entry_of], ends[left_entry_of]
    if firsts is not None:
        _skip_to_later(partners, starts, ends)
    sizes = ends - starts
    total = sizes.sum()
    out = np.empty(total, np.int64), np.empty(total, np.int64), np.empty(total, scores[0].dtype), np.empty(total)
    spans = starts, ends, np.cumsum(sizes) - sizes
    threads.run(
        lambda *block: _copy_out(partners, spans, tuple(scores), out, *block), threads.blocks_by_cost(sizes, 2**19)
    )
    return out
