"""Sequences as Python strings, for RapidFuzz to compare. It is given a block at a time, on our threads."""

import functools
import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from howalike.backends.base import Candidates, Filler, Prepared, Scores, Workload
from howalike.backends.strings.scorer import LONGEST_PAIR, StringScorer, rapidfuzz
from howalike.inputs.alphabet import Alphabet, spelt
from howalike.inputs.collection import Collection
from howalike.inputs.sequences import form_of, require_same_form, surveyed, usual_length
from howalike.kernels.goal import Goal
from howalike.runtime import threads

_CELLS = 2**29  # of the edit tables of one block
_ROWS = 2**11  # of a block of pairs, which then stays in the cache from being cut to being compared
_CHUNK = 2**14  # items that are searched together
_FEW_CELLS = 2**25  # of all the edit tables of a job, which RapidFuzz fills sooner than anything is prepared
_CELLS_PER_LETTER = 200  # that RapidFuzz fills in the time that our kernels take to number and place a letter


def suits_rapidfuzz(scorer: StringScorer, items: Collection, workload: Workload) -> bool:
    """Whether it would finish an edit job before our kernels had repaid numbering the letters."""
    queries = items if workload.queries is None else workload.queries
    if not (scorer.available and items.kind == queries.kind in ("text", "bytes")):
        return False
    if workload.strategy:
        return workload.strategy == "rapidfuzz"
    m, n = usual_length(queries.values), usual_length(items.values)
    if workload.paired:
        return m * n < LONGEST_PAIR
    down, across = m * len(queries), n * len(items)
    return down * across * scorer.cell_cost < _FEW_CELLS + _CELLS_PER_LETTER * (down + across)


def _read(items: Collection, ignore: tuple[str, ...]) -> tuple[list, int]:
    if items.kind == "nothing":
        return [""] * len(items), 0
    return surveyed(items.values, ignore if items.kind == "text" else None)


@dataclass(eq=False, repr=False)
class Rapid(Prepared):
    rows: list
    scorer: StringScorer
    ignore: tuple[str, ...]
    source: Collection  # the items' name and kind, for messages
    alphabet: Alphabet | None  # which spells lists as strings
    outsize: int  # the greatest length, if it is very great

    few_queries = 32

    @classmethod
    def of(cls, scorer: StringScorer, ignore: tuple[str, ...], items: Collection, workload: Workload) -> Self:
        alphabet = Alphabet(items, ignore) if form_of(items, ignore) == "lists" else None
        rows, outsize = surveyed(spelt(alphabet.items), None) if alphabet else _read(items, ignore)
        return cls(rows, workload, scorer, ignore, items.described(), alphabet, outsize)

    def encode(self, queries: Collection) -> Self:
        if self.alphabet:
            return replace(self, rows=spelt(self.alphabet.encode(queries)))
        require_same_form(queries, self.source, self.ignore)
        return replace(self, rows=_read(queries, self.ignore)[0])

    @property
    def _pairs_in_a_block(self) -> float:
        return _CELLS / (max(usual_length(self.rows) + 8, self.outsize) ** 2 * self.scorer.cell_cost)

    def _row_by_row(self, count: int, sides: Callable[[slice], tuple[list, list]], *kinds: bool) -> list[np.ndarray]:
        """Distances or similarities, for each of `kinds`, of the pairs that `sides` gives for each span."""

        def block(start: int, stop: int) -> list[np.ndarray]:
            a, b = sides(slice(start, stop))
            values = rapidfuzz().process.cpdist(a, b, dtype=np.float64, **self.scorer.keywords())
            return [self.scorer.finish(values, a, b, kind) for kind in kinds]

        parts = threads.run(
            block, threads.blocks(count, min(_ROWS, self._pairs_in_a_block / 8)) or [(0, 0)], "Comparing"
        )
        return parts[0] if len(parts) == 1 else list(map(np.concatenate, zip(*parts)))

    def score(self, queries: Self, left: np.ndarray, right: np.ndarray) -> Scores:
        return Scores(
            *self._row_by_row(len(left), lambda at: (queries[left[at]].rows, self[right[at]].rows), False, True)
        )

    def paired(self, queries: Self, similarity: bool) -> np.ndarray:
        return self._row_by_row(len(self), lambda span: (queries.rows[span], self.rows[span]), similarity)[0]

    def fill(self, queries: Self, similarity: bool) -> Filler:
        def tile(row: int, column: int, out: np.ndarray) -> None:
            down, across = queries.rows[row : row + len(out)], self.rows[column : column + out.shape[1]]
            rapidfuzz().process.cdist(down, across, out=out, **self.scorer.keywords())
            out[:] = self.scorer.finish(out, down, across, similarity)

        size = int(min(2**19, max(2**6, self._pairs_in_a_block)))
        return Filler(tile, min(128, size // 64), size)

    def candidates(self, queries: Self | None, goal: Goal) -> Iterator[Candidates]:
        """RapidFuzz's matchers take blocks of queries against chunks of items. A user's function meets every pair."""
        if not isinstance(self.scorer.source, str):
            return super().candidates(queries, goal)
        asking, count = self.rows if queries is None else queries.rows, len(self)
        function, cutoff, ranked = self.scorer.search_by(goal)
        k = goal.k if ranked else 0
        keep = self.workload.reused and len(asking) <= self.few_queries and 64 * k <= _CHUNK
        height, width = self._tile(None if queries is None else len(queries), k, keep)
        matcher_of = self._kept_matchers if keep else self._matcher
        bars: dict[int, float] = {}  # for a block of queries, a distance within which each already has k

        def search(top: int, bottom: int, start: int, stop: int) -> Candidates:
            matcher, block = (
                matcher_of(function, start, stop),
                None if queries is None and top == start else asking[top:bottom],
            )
            if k:
                best, values = matcher.topk(block, k, score_cutoff=bars.get(top, cutoff))
                if width < count and function == "distance" and np.count_nonzero(best >= 0) == len(best) * k:
                    farthest = values.max().item()
                    bars[top] = min(cutoff, farthest if isinstance(farthest, int) else farthest + 1e-9)
                left, place = (best >= 0).nonzero()
                return left + top, best[left, place] + np.int64(start)
            found = matcher.within(block, score_cutoff=cutoff)
            left, right = found.query_indices + np.int64(top), found.indices + np.int64(start)
            return (left[left > right], right[left > right]) if block is None else (left, right)

        rows = threads.blocks(len(asking), height)
        pieces = [(*row, *part) for row in rows for part in threads.blocks(row[1] if queries is None else count, width)]
        return threads.stream(search, threads.Slow(pieces) if isinstance(rows, threads.Slow) else pieces, "Searching")

    def _matcher(self, function: str, start: int, stop: int) -> Any:
        return rapidfuzz().process.Matcher(self.rows[start:stop], **self.scorer.keywords(function))

    @functools.cached_property
    def _kept_matchers(self) -> Callable[[str, int, int], Any]:
        return functools.cache(self._matcher)

    def _tile(self, queries: int | None, k: int, keep: bool) -> tuple[float, float]:
        """The queries and the items of a block. Chunks that are kept have one width, whatever the queries."""
        pairs = min(2**20, self._pairs_in_a_block)
        if pairs <= 1:
            return pairs, pairs
        if queries is None:
            return math.sqrt(pairs), math.sqrt(pairs)
        width = min(_CHUNK, pairs if keep else max(pairs / min(queries, 64), math.sqrt(pairs)))
        width = min(max(width, min(64 * k, pairs)), len(self))  # each chunk gives its own best k
        return min(max(pairs / width, min(k, 32)), max(64, queries / threads.workers()), 2 * _ROWS), width

    def __getitem__(self, chosen: np.ndarray) -> Self:
        return replace(self, rows=list(map(self.rows.__getitem__, chosen.tolist())))

    @property
    def usable(self) -> np.ndarray:
        return super().usable if all(self.rows) else np.fromiter(map(bool, self.rows), bool, len(self))

    @property
    def first_copies(self) -> np.ndarray:
        first: dict[Any, int] = {}
        keys = map(bytes, self.rows) if self.source.kind == "bytes" else self.rows  # A bytearray has no hash.
        return np.fromiter(map(first.setdefault, keys, range(len(self))), np.int64, len(self))

    @property
    def dtype(self) -> type:
        return self.scorer.dtype
