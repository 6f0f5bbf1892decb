"""The metrics on bags, for packed bits and for dense rows that say only what is present."""

import functools
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from howalike.backends.base import Candidates, Filler, Prepared, Scores, Workload
from howalike.backends.sparse.encoder import BagRules
from howalike.backends.tiles import search_exact_tiles
from howalike.inputs.collection import Collection, mismatch, require_equal_widths
from howalike.inputs.columns import aligned
from howalike.inputs.schema import Schema
from howalike.inputs.vectors import as_array
from howalike.kernels.bits import scan
from howalike.kernels.bits.rows import BitRows, as_words, filler, score
from howalike.kernels.copies import first_if_many_copies
from howalike.kernels.goal import Goal
from howalike.runtime import threads

_DEEP = 400  # items for each of the k places, below which a bound skips little
_CACHED_BYTES = 2**22  # of items, which one query reads as quickly whole


@dataclass(eq=False, repr=False)
class PackedBits(Prepared):
    """A `weighted` metric refuses numbers other than 0 and 1. For any other, non-zero is present."""

    rows: BitRows
    rules: BagRules
    width: int
    source: Collection  # the items' name and kind, for messages

    few_queries = 24

    @classmethod
    def of(cls, rules: BagRules, items: Collection, workload: Workload) -> Self:
        source, items = items.described(), as_array(items)
        return cls(BitRows(np.empty((0, 0))), workload, rules, items.values.shape[1], source).encode(items)

    def encode(self, queries: Collection) -> Self:
        if queries.kind == "nothing":
            return replace(self, rows=BitRows(as_words(np.zeros((len(queries), -(-self.width // 8)), np.uint8))))
        if self.workload.reused and queries.kind == self.source.kind == "lists" and not Schema.of(queries).flags:
            raise ValueError(
                f"the lists of {self.source.name} were read as rows of flags, but {queries.name} holds other values "
                "than 0 and 1. Pass sets on both sides for members, or arrays for rows."
            )
        queries = as_array(aligned(queries, self.source))
        if queries.kind not in ("bits", "array", "sparse"):
            raise mismatch(queries, self.source)
        require_equal_widths(queries, queries.values.shape[1], self.source, self.width)
        rows = BitRows(as_words(queries.values.packed)) if queries.kind == "bits" else self._pack(queries)
        return replace(self, rows=rows)

    def _pack(self, rows: Collection) -> BitRows:
        packed, undefined = np.zeros((len(rows), -(-self.width // 64) * 8), np.uint8), np.zeros(len(rows), bool)

        def pack(start: int, stop: int) -> None:
            part = rows.values[start:stop].toarray() if rows.kind == "sparse" else rows.values[start:stop]
            packed[start:stop, : -(-self.width // 8)] = np.packbits(part if part.dtype == bool else part != 0, axis=1)
            if part.dtype.kind == "f":
                undefined[start:stop] = np.isnan(part).any(axis=1)
            if self.rules.weighted and part.dtype != bool:
                weighty = ((part != 0) & (part != 1)).any(axis=1) & ~undefined[start:stop]
                if weighty.any():
                    raise ValueError(
                        f"{rows.place(start + weighty.argmax())} holds numbers other than 0 and 1, but "
                        f"{self.source.name} holds bits. To compare weights, give {self.source.name} as numbers too."
                    )

        threads.run(pack, threads.blocks(len(rows), 2**21 / (self.width + 1)))
        return BitRows(as_words(packed), undefined if np.count_nonzero(undefined) else None)

    def score(self, queries: Self, left: np.ndarray, right: np.ndarray) -> Scores:
        return Scores(*score(self.rules.formula, self.width, queries.rows, self.rows, left, right))

    def _repays_slicing(self, queries: int) -> bool:
        return bool(self.width) and queries > self.few_queries and len(self) > 64 and queries * len(self) > 2**16

    def fill(self, queries: Self, similarity: bool) -> Filler:
        make = scan.filler if self._repays_slicing(len(queries)) else filler
        return Filler(make(self.rules.formula, self.width, queries.rows, self.rows, similarity))

    def choose(self, queries: Self, goal: Goal) -> str:
        """The strategy for a search.

        "tiles" counts the bits of every pair, and builds nothing. The "sliced" search turns the items on their side,
        reads only the columns that a query has set, and skips the items whose sizes rule them out. That takes more
        than a few queries to repay, and a k small enough to skip by. A lone query gains from it only if it is sparse.
        """
        if self.workload.strategy:
            return "tiles" if self.workload.strategy == "tiles" else "sliced"
        if goal.k * _DEEP > len(self) or not (self.workload.reused or self._repays_slicing(len(queries))):
            return "tiles"
        gains = len(queries) > 1 or (
            8 * queries.rows.sizes[0] <= self.width and self.rows.words.nbytes >= _CACHED_BYTES
        )
        return "sliced" if gains else "tiles"

    @functools.cached_property
    def _sliced(self) -> scan.Sorted:
        return scan.prepare(self.rows)

    def candidates(self, queries: Self | None, goal: Goal) -> Iterator[Candidates]:
        asking = self if queries is None else queries
        if self.choose(asking, goal) == "tiles":
            return search_exact_tiles(self, queries, goal, cost=self.width / 6)
        search = scan.Search(goal, goal.farthest("complement"), float(self.width), self.rules.monotone, queries is None)
        return scan.scan(self.rules.formula, asking.rows, self._sliced, search)

    @property
    def usable(self) -> np.ndarray:
        return self.rows.sizes > 0

    @property
    def first_copies(self) -> np.ndarray:
        return first_if_many_copies(self.rows.words)
