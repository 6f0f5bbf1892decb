"""Near-duplicates by the exact Jaccard similarity of runs of words, without ever holding the runs.

1. Hashes of the runs are tallied, which puts all runs in one order, the rarest first. A tally of 1 proves that a run
   is in no other text, and most texts have so many of those that they are done with.
2. Take the first run that two texts share. If x and y are the runs before it in each, over the runs from it on, their
   similarity is at most 1 / (1 + x + y). So a text is listed only under its first few runs.
3. Texts are settled in order. Each run has a heap of the kept texts that are listed under it, the least x on top, so
   a search visits only those that could beat its best. Under boilerplate, which comes last, those are few.
   The runs of one passage list the same texts, so only the first of them keeps its heap.
4. Each run flips one bit of its text's sketch, so two texts differ in at least as many runs as bits.
5. A candidate's runs are compared word by word. So a collision of hashes costs time, and never changes the answer.
"""

from typing import NamedTuple

import numpy as np

from howalike.kernels.documents.runs import RUN, Texts, hash_run, hash_runs, same_run
from howalike.runtime import threads
from howalike.runtime.compiling import inline, kernel
from howalike.runtime.lanes import peek, poke, popcount, prefetch
from howalike.runtime.machine import require_memory

_BLOCK, _AHEAD = 2**17, 128  # words
_LOW = 2**32 - 1
_SKETCH = 8  # words of 64 bits
_CROWD, _NEAR = 8, 32  # a heap worth sparing, and how many entries back a text may have the one that covers it


class _Listed(NamedTuple):
    sizes: np.ndarray  # each listed text's number of distinct runs
    skipped: np.ndarray  # how many of its first runs are surely its own
    sketches: np.ndarray
    starts: np.ndarray  # where its entries start; they stand for the runs after those
    heap_of: np.ndarray  # for each entry, where its heap starts, or 0 if no other entry shares it
    heaps: np.ndarray  # each has its size, or -1 if it is spared, and then a (text, place) for each member


@inline
def _counter(tally: np.ndarray, value: np.uint64) -> np.int64:
    return np.int64((value >> np.uint64(32)) * np.uint64(len(tally)) >> np.uint64(32))


@kernel
def _count(hashes: np.ndarray, tally: np.ndarray, chance: int) -> None:
    """Past 8, a counter goes up ever more seldom, so that one byte tells hundreds from millions."""
    for n in range(len(hashes)):
        prefetch(tally, _counter(tally, peek(hashes, min(n + _AHEAD, len(hashes) - 1))))
        at = _counter(tally, peek(hashes, n))
        count, chance = int(peek(tally, at)), chance * 6364136223846793005 + 1  # the next random number
        lucky = (chance >> 32) & ((1 << (count >> 3)) - 1) == 0  # once in 2 ** (count // 8) times
        poke(tally, at, count + ((count < 255) & lucky))


@inline
def _clear(slots: np.ndarray, runs: int) -> int:
    """Make an empty set with room for so many runs, and give its mask."""
    size = 4
    while size < 2 * runs:
        size *= 2
    slots[:size] = 0
    return size - 1


@inline
def _slot(slots: np.ndarray, mask: int, words: np.ndarray, first: int, at: int) -> np.int64:
    """Where the run at `at` is, or belongs, in the set of the text that starts at `first`. Places count from 1."""
    slot = np.int64(hash_run(words, at)) & mask
    while peek(slots, slot) and not same_run(words, first + peek(slots, slot) - 1, words, at, RUN):
        slot = (slot + 1) & mask
    return slot


@kernel
def _rank(texts: Texts, hashes: np.ndarray, tally: np.ndarray, least: float, wanted: np.ndarray, out: tuple) -> int:
    """A key of (text, tally, hash) for each distinct run of the texts that may have a duplicate."""
    (words, starts), (keys, sizes, sketches, rarity, slots), count = texts, out, 0
    for n in range(len(hashes)):
        prefetch(tally, _counter(tally, peek(hashes, min(n + _AHEAD, len(hashes) - 1))))
        poke(rarity, n, peek(tally, _counter(tally, peek(hashes, n))))
    for text in range(len(sizes)):
        first, runs, common = starts[text], starts[text + 1] - starts[text] - RUN + 1, 0
        for at in range(first, first + runs):
            common += peek(rarity, at) > 1
        if not (wanted[text] and common and common / runs >= least):
            continue
        mask = _clear(slots, runs)
        for at in range(first, first + runs):
            slot = _slot(slots, mask, words, first, at)
            if not slots[slot]:
                keys[count] = text << 40 | np.int64(rarity[at]) << 32 | np.int64(hashes[at]) & _LOW
                slots[slot], count = at - first + 1, count + 1
                sizes[text] += 1
                bit = np.int64(hashes[at]) >> 32 & 64 * _SKETCH - 1
                sketches[text, bit >> 6] ^= 1 << (bit & 63)
    return count


@kernel
def _place_heaps(entries: np.ndarray, heap_of: np.ndarray) -> int:
    """`entries` are (hash, entry), sorted. Gives the room that the heaps need."""
    first, room = 0, 1
    for end in range(1, len(entries) + 1):
        if end == len(entries) or entries[end] >> 32 != entries[first] >> 32:
            shared = end - first > 1
            for n in range(first, end):
                heap_of[entries[n] & _LOW] = room * shared
            room, first = room + (end - first + 1) * shared, end
    return room


@inline
def _covers(heap: int, members: np.ndarray, heap_of: np.ndarray, before: np.ndarray) -> bool:
    """Whether the text of each member has an earlier entry in that heap."""
    for member in members:
        entry, back = member & _LOW, 1
        while back <= before[entry] and heap_of[entry - back] != heap:
            back += 1
        if back > before[entry]:
            return False
    return True


@kernel
def _spare_heaps(entries: np.ndarray, heap_of: np.ndarray, before: np.ndarray, heaps: np.ndarray) -> None:
    """`before` counts the entries of the same text that come before each, up to a limit."""
    first = 0
    for end in range(1, len(entries) + 1):
        if end == len(entries) or entries[end] >> 32 != entries[first] >> 32:
            entry, members, first = entries[first] & _LOW, entries[first:end], end
            for back in range(1, 1 + before[entry] if len(members) >= _CROWD else 0):
                if heap_of[entry - back] and _covers(heap_of[entry - back], members, heap_of, before):
                    heaps[heap_of[entry]] = -1
                    break


def _first_runs(texts: Texts, wanted: np.ndarray, least: float, blocks: list, sketches: np.ndarray) -> list[np.ndarray]:
    """Each text's size, skipped runs and number of entries, and then every entry's hash and place among those."""
    tally = np.zeros(min(len(texts.words) + 2**16, _LOW), np.uint8)

    def hashed(start: int, stop: int) -> np.ndarray:
        words = texts.words[texts.starts[start] : texts.starts[stop]]
        hash_runs(words, hashes := np.empty(max(len(words) - RUN + 1, 0), np.uint64))
        return hashes

    def first_runs(start: int, stop: int) -> list[np.ndarray]:
        hashes, starts = hashed(start, stop), texts.starts[start : stop + 1]
        keys, sizes = np.empty(len(hashes), np.int64), np.zeros(stop - start, np.int64)
        slots = np.empty(4 * np.diff(starts).max() + 4, np.int32)
        out = keys, sizes, sketches[start:stop], np.empty(len(hashes), np.uint8), slots
        own = Texts(texts.words[starts[0] :], starts - starts[0])
        keys = np.sort(keys[: _rank(own, hashes, tally, least, wanted[start:stop], out)])
        owner, common = keys >> 40, keys >> 32 & 255 > 1
        listed = common & ((sizes.cumsum()[owner] - np.arange(len(keys))) / sizes[owner] >= least)
        skipped, counts = (np.bincount(owner[which], minlength=len(sizes)) for which in (~common, listed))
        before = np.arange(counts.sum()) - np.repeat(counts.cumsum() - counts, counts)
        return [sizes, skipped, counts, keys[listed].astype(np.uint32), before.clip(max=_NEAR).astype(np.uint8)]

    for number, hashes in enumerate(threads.stream(hashed, blocks, "Counting")):
        _count(hashes, tally, number)
    return [np.concatenate(parts) for parts in zip(*threads.run(first_runs, blocks, "Indexing"))]


def _listed(texts: Texts, wanted: np.ndarray, least: float, blocks: list) -> _Listed:
    sketches = np.zeros((len(wanted), _SKETCH), np.int64)
    sizes, skipped, counts, heap_of, before = _first_runs(texts, wanted, least, blocks, sketches)
    if len(heap_of) >= 2**31:
        raise ValueError("too much of this text is repeated for one search. Clean it a part at a time first.")
    require_memory(12 * len(heap_of), "the index of the texts", "Clean a part at a time, or raise `min_similarity`.")
    entries = np.arange(len(heap_of), dtype=np.int64)
    entries.view(np.uint32)[1::2] = heap_of
    threads.aside(entries.sort)
    heaps = np.zeros(_place_heaps(entries, heap_of), np.int64)
    _spare_heaps(entries, heap_of, before, heaps)
    return _Listed(sizes, skipped, sketches, np.append(0, counts.cumsum()), heap_of, heaps)


@inline
def _jaccard(shared: int, size: int, other_size: int) -> float:
    return shared / (size + other_size - shared)


@inline
def _beats(similarity: float, text: int, best: float, leader: int) -> bool:
    return similarity > best or (similarity == best and text < leader)


@inline
def _similarity(texts: Texts, sizes: np.ndarray, a: int, b: int, best: float, scratch: tuple, mask: int) -> float:
    """Text a is in the set. Gives 0 as soon as text b cannot reach `best`."""
    (words, starts), (slots, met, _, _) = texts, scratch
    shared, hope = 0, starts[b + 1] - starts[b] - RUN + 1
    for at in range(starts[b], starts[b + 1] - RUN + 1):
        slot = _slot(slots, mask, words, starts[a], at)
        if slots[slot] and met[slot] != b + 1:
            met[slot], shared = b + 1, shared + 1
        else:
            hope -= 1
            if hope < sizes[b] and _jaccard(hope, sizes[a], sizes[b]) < best:
                return 0.0
    return _jaccard(shared, sizes[a], sizes[b])


@inline
def _push(listed: _Listed, heap: int, text: int, place: int) -> None:
    heaps, sizes = listed.heaps, listed.sizes
    node = heaps[heap] = heaps[heap] + 1
    while node > 1:
        above = heaps[heap + node // 2]
        if (above & _LOW) * sizes[text] <= place * sizes[above >> 32]:
            break
        heaps[heap + node], node = above, node // 2
    heaps[heap + node] = text << 32 | place


@kernel
def _settle(texts: Texts, listed: _Listed, least: float, scratch: tuple, out: tuple, start: int, stop: int) -> None:
    (words, starts), (slots, met, compared, stack), (group, similarity) = texts, scratch, out
    sizes, skipped, sketches, entries, heap_of, heaps = listed
    for a in range(start, stop):
        best, leader, mask = least, a, 0
        for entry in range(entries[a], entries[a + 1]):
            heap, place = np.int64(heap_of[entry]), skipped[a] + entry - entries[a]
            stack[0], depth = 1, 1
            while depth:
                node, depth = stack[depth - 1], depth - 1
                if node > heaps[heap]:
                    continue
                b, other_place = heaps[heap + node] >> 32, heaps[heap + node] & _LOW
                rest, other_rest = sizes[a] - place, sizes[b] - other_place
                # Each figure is one division of whole numbers, so rounding keeps them in order, and ties stay ties.
                if not _beats(rest * other_rest / (sizes[a] * other_rest + other_place * rest), b, best, leader):
                    continue
                stack[depth], stack[depth + 1], depth = 2 * node + 1, 2 * node, depth + 2
                unlike = 0
                for word in range(_SKETCH):
                    unlike += popcount(peek(sketches, a * _SKETCH + word) ^ peek(sketches, b * _SKETCH + word))
                most = min(rest, other_rest, (sizes[a] + sizes[b] - unlike) // 2)
                if not _beats(_jaccard(most, sizes[a], sizes[b]), b, best, leader) or compared[b] == a:
                    continue
                if not mask:
                    mask = _clear(slots, starts[a + 1] - starts[a])
                    met[: mask + 1] = 0
                    for at in range(starts[a], starts[a + 1] - RUN + 1):
                        slots[_slot(slots, mask, words, starts[a], at)] = at - starts[a] + 1
                compared[b], value = a, _similarity(texts, sizes, a, b, best, scratch, mask)
                if _beats(value, b, best, leader):
                    best, leader = value, b
        if leader != a:
            group[a], similarity[a] = leader, best
            continue
        for entry in range(entries[a], entries[a + 1]):
            if heap_of[entry] and heaps[heap_of[entry]] >= 0:
                _push(listed, np.int64(heap_of[entry]), a, skipped[a] + entry - entries[a])


def find_duplicates(texts: Texts, wanted: np.ndarray, least: float) -> tuple[np.ndarray, np.ndarray]:
    """In order, each wanted text joins the most similar earlier kept one. Gives each text's group and similarity."""
    lengths = np.diff(texts.starts)
    out = np.arange(len(lengths)), np.where(lengths > 0, 1.0, np.nan)
    if blocks := threads.blocks_by_cost(lengths + 1, _BLOCK):
        listed, sets = _listed(texts, wanted, least, blocks), np.empty((2, 4 * lengths.max() + 4), np.int32)
        scratch = *sets, np.full(len(lengths), -1), np.empty(64, np.int64)
        for block in blocks:
            _settle(texts, listed, least, scratch, out, *block)
    return out
