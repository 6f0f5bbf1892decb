"""What a backend gives the operations.

    Prepared.encode(queries)             other items, in the same numbering and units
    Prepared.score(queries, ...)         the exact values of some pairs, the only source of reported figures
    Prepared.fill(queries, ...)          a matrix, a tile at a time
    Prepared.candidates(queries, goal)   the pairs that may meet a goal: never too few, and any number too many

A backend must write the first two. The others score every pair, until it replaces them for speed.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np

from howalike.inputs.collection import DESCRIPTIONS, Collection
from howalike.inputs.schema import Schema
from howalike.kernels.goal import Goal
from howalike.runtime import threads

Candidates = tuple[np.ndarray, np.ndarray]  # the rows of queries, and of items
FEW_PAIRS = 2048  # Scoring so few takes less time than setting up any search.
_DENSE = frozenset(["array", "lists", "table", "bits"])


class Scores(NamedTuple):
    distance: np.ndarray
    similarity: np.ndarray


class Workload(NamedTuple):
    """What the items are being prepared for, which tells a backend how much preparing will pay."""

    schema: Schema
    queries: Collection | None = None  # if they are known, and are not the items themselves
    paired: bool = False  # each query meets one item alone, so there is nothing to learn from
    reused: bool = False  # any number of searches will follow
    strategy: str | None = None  # tests name one to overrule `choose`, or say "large" for that of a large job

    @classmethod
    def of(cls, items: Collection, queries: Collection | None = None, paired: bool = False) -> Workload:
        return cls(Schema.of(items, queries), queries, paired)

    @property
    def wants_gpu(self) -> bool:
        """Single pairs are scored on the CPU, whatever the device."""
        return not self.paired and threads.wants_gpu()


class NotOnGpu(ValueError):
    def __init__(self, what: str) -> None:
        super().__init__(
            f"`device` cuda does not cover {what}. It takes dense rows of numbers or bits, by any metric for those but "
            "mahalanobis, dtw, haversine, great_circle and your own VectorMetric or function."
        )


def refuse_gpu(what: str) -> None:
    """For a search that needs no backend, or whose backends are in other processes."""
    if threads.wants_gpu():
        raise NotOnGpu(what)


class Filler(NamedTuple):
    """tile(row, column, out) puts queries[row:] against items[column:] in a contiguous matrix. Threads share it."""

    tile: Callable[[int, int, np.ndarray], None]
    height: int = 1  # the fewest rows to ask for at once, if there are so many
    size: int = 2**19  # the values in a good tile


@dataclass(eq=False, repr=False)
class Prepared(ABC):
    """Items in a backend's own layout. Indexing gives some of them, without whatever was built to search all."""

    rows: Any
    workload: Workload

    # For so few queries, `candidates` scans the items as they stand, copies and unusable ones included.
    few_queries: ClassVar[int] = 0
    runs_on_gpu: ClassVar[bool] = False

    def __post_init__(self) -> None:
        """Whoever asks for the GPU gets it or an error, and never the CPU unawares."""
        if self.workload.wants_gpu and not self.runs_on_gpu and self.workload.schema.kinds:
            others = sorted(DESCRIPTIONS[kind] for kind in self.workload.schema.kinds - _DENSE)
            what = others[0] if others else "this metric on these rows"
            raise NotOnGpu(what + ", or an Index that was built for the CPU" * self.workload.reused)

    @abstractmethod
    def encode(self, queries: Collection) -> Self: ...

    @abstractmethod
    def score(self, queries: Self, left: np.ndarray, right: np.ndarray) -> Scores:
        """queries[left] against self[right], pair by pair. A pair's values depend on nothing but the pair."""

    def paired(self, queries: Self, similarity: bool) -> np.ndarray:
        """One of the scores of each query against the item in the same place."""
        each = np.arange(len(self))
        return self.score(queries, each, each)[similarity]

    def fill(self, queries: Self, similarity: bool) -> Filler:
        def tile(row: int, column: int, out: np.ndarray) -> None:
            left, right = np.indices(out.shape).reshape(2, -1)
            out[:] = self.score(queries, left + row, right + column)[similarity].reshape(out.shape)

        return Filler(tile)

    @np.errstate(over="ignore")  # A value may be too large for float32.
    def mend(self, queries: Self, similarity: bool, top: int, left: int, tile: np.ndarray) -> None:
        """Put the exact value wherever a tile of estimates is in doubt, and so holds NaN."""
        i, j = np.divmod(np.flatnonzero(np.isnan(tile)), tile.shape[1])
        tile[i, j] = self.score(queries, top + i, left + j)[similarity]

    def candidates(self, queries: Self | None, goal: Goal) -> Iterator[Candidates]:
        """Batches of pairs, of bounded size and without repeats, that hold all that `goal` wants.

        Of items tied for the last of k places, the lowest are wanted. Without queries this is a self-join: the metric
        is symmetric, there is no k, and each pair of different items comes once, in either order.
        """
        items = np.arange(len(self))
        return every_pair(items if queries is None else np.arange(len(queries)), items, self_join=queries is None)

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, chosen: Any) -> Self:
        return replace(self, rows=self.rows[chosen])

    @property
    def usable(self) -> np.ndarray:
        """Which items can match anything in a search."""
        return np.ones(len(self), bool)

    @property
    def first_copies(self) -> np.ndarray:
        """For each item, the first one that is known to score the same as it against everything."""
        return np.arange(len(self))

    @property
    def dtype(self) -> type:
        """The type of a matrix of distances."""
        return np.float64


def every_pair(left: np.ndarray, right: np.ndarray, self_join: bool = False) -> Iterator[Candidates]:
    def pairs(start: int, stop: int) -> Candidates:
        queries, items = left[start:stop].repeat(len(right)), np.tile(right, stop - start)
        wanted = queries < items if self_join else slice(None)
        return queries[wanted], items[wanted]

    return threads.stream(pairs, threads.blocks(len(left), 2**18 / len(right)) if len(right) else [], "Searching")
