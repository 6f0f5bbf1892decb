"""What searches give back."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import scipy

if TYPE_CHECKING:
    import polars


def _frame(**columns: Any) -> polars.DataFrame:
    import polars as pl

    return pl.DataFrame(columns)


def _sparse(values: np.ndarray, rows: Any, columns: Any, shape: tuple[int, int]) -> scipy.sparse.csr_array:
    offsets = np.searchsorted(rows, np.arange(shape[0] + 1))
    return scipy.sparse.csr_array((values, columns, offsets), shape=shape, copy=True)


@dataclass(frozen=True, repr=False, eq=False)
class Neighbors:
    """A row for each query, best first. An unfilled place holds -1, inf and NaN.

    Attributes
    ----------
    index, distance, similarity : array of shape (queries, k)
    item_count : int
        How many items were searched.

    Examples
    --------
    >>> ha.nearest(["aple"], ["pear", "apple"], k=2, max_distance=1).found
    array([[ True, False]])
    """

    index: np.ndarray
    distance: np.ndarray
    similarity: np.ndarray
    item_count: int

    @property
    def found(self) -> np.ndarray:
        """Which places are filled."""
        return self.index >= 0

    def __len__(self) -> int:
        return len(self.index)

    def __repr__(self) -> str:
        queries = "query" if len(self) == 1 else "queries"
        return f"<Neighbors: {len(self):,} {queries}, k={self.index.shape[1]}, {self.found.sum():,} found>"

    def to_frame(self) -> polars.DataFrame:
        """A row for each neighbour found; the best has rank 1."""
        query, place = found = np.nonzero(self.found)
        values = {"distance": self.distance[found], "similarity": self.similarity[found]}
        return _frame(query=query, rank=place + 1, index=self.index[found], **values)

    def to_sparse(self, similarity: bool = False) -> scipy.sparse.csr_array:
        """Queries by items. A distance of 0 is stored, so it differs from no neighbour."""
        found = np.nonzero(self.found)
        values = (self.similarity if similarity else self.distance)[found]
        return _sparse(values, found[0], self.index[found], (len(self), self.item_count))


@dataclass(frozen=True, repr=False, eq=False)
class Pairs:
    """The close pairs, sorted by (left, right).

    Attributes
    ----------
    left, right, distance, similarity : array
        A value for each pair.
    shape : tuple
        The sizes of the two collections.

    Examples
    --------
    >>> ha.pairs(["cat", "dog", "cut"], max_distance=1).to_frame().columns
    ['left', 'right', 'distance', 'similarity']
    """

    left: np.ndarray
    right: np.ndarray
    distance: np.ndarray
    similarity: np.ndarray
    shape: tuple[int, int]  # the sizes of the two collections

    def __len__(self) -> int:
        return len(self.left)

    def __repr__(self) -> str:
        return f"<Pairs: {len(self):,} among {self.shape[0]:,} x {self.shape[1]:,} items>"

    def to_frame(self) -> polars.DataFrame:
        """A row for each pair."""
        return _frame(left=self.left, right=self.right, distance=self.distance, similarity=self.similarity)

    def to_sparse(self, similarity: bool = False) -> scipy.sparse.csr_array:
        """Left by right. A distance of 0 is stored, so it differs from no pair."""
        return _sparse(self.similarity if similarity else self.distance, self.left, self.right, self.shape)


@dataclass(frozen=True, repr=False, eq=False)
class Groups:
    """What `dedupe` gives: for each item, the kept item that stands for it.

    Attributes
    ----------
    group : array
        The position of that kept item.
    similarity, distance : array
        To that item; NaN for an item that can match nothing.

    Examples
    --------
    >>> ha.dedupe(["cat", "dog", "cut"], max_distance=1).keep
    array([ True,  True, False])
    """

    group: np.ndarray
    similarity: np.ndarray
    distance: np.ndarray

    @property
    def keep(self) -> np.ndarray:
        """Which items stand for themselves."""
        return self.group == np.arange(len(self.group))

    def __len__(self) -> int:
        return len(self.group)

    def __repr__(self) -> str:
        return f"<Groups: {self.keep.sum():,} kept of {len(self):,} items>"

    def to_frame(self) -> polars.DataFrame:
        """A row for each item."""
        return _frame(group=self.group, similarity=self.similarity, keep=self.keep)
