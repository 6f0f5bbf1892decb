"""Results that stay on the workers, a local result for each block of queries. Their fields are Dask arrays."""

import itertools
from functools import partial
from typing import Any

import dask
import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
from distributed import Future
from scipy.sparse import csr_array

from howalike.cluster import tasks
from howalike.operations.results import Neighbors, Pairs


def _field(result: Any, name: str, dtype: Any) -> np.ndarray:
    return getattr(result, name).astype(dtype, copy=False)


def _extent(result: Any) -> tuple[int, np.dtype]:
    return len(result), result.distance.dtype


def _frame(start: int, dtype: np.dtype, result: Any) -> Any:
    frame = pd.DataFrame({column.name: column.to_numpy() for column in result.to_frame()}).astype({"distance": dtype})
    return frame.assign(query=frame["query"] + start) if isinstance(result, Neighbors) else frame


class _Spread:
    _width: tuple[int, ...] = ()

    def __init__(self, futures: list[Future]) -> None:
        """Waits for the search, so that its faults are raised by the call."""
        self._futures = futures
        self._lengths, dtypes = zip(*tasks.gather_each(_extent, futures))
        self._dtype = next(itertools.compress(dtypes, self._lengths), dtypes[0])

    def __len__(self) -> int:
        return sum(self._lengths)

    def _array(self, name: str, dtype: Any) -> da.Array:
        parts = (dask.delayed(partial(_field, name=name, dtype=dtype))(future) for future in self._futures)
        return da.concatenate([da.from_delayed(p, (n, *self._width), dtype) for p, n in zip(parts, self._lengths)])

    def _gathered(self, **dtypes: Any) -> list[np.ndarray]:
        results = tasks.gather(self._futures)
        dtypes |= {"distance": self._dtype, "similarity": float}
        return [np.concatenate([_field(own, name, dtype) for own in results]) for name, dtype in dtypes.items()]

    @property
    def distance(self) -> da.Array:
        return self._array("distance", self._dtype)

    @property
    def similarity(self) -> da.Array:
        return self._array("similarity", float)

    def compute(self) -> Neighbors | Pairs:
        """The local result, in this process's memory."""
        raise NotImplementedError

    def to_frame(self) -> dd.DataFrame:
        """A Dask frame with the local frame's columns, as for `.to_parquet(folder)`."""
        starts = itertools.accumulate(self._lengths, initial=0)
        frames = (dask.delayed(partial(_frame, start, self._dtype))(own) for start, own in zip(starts, self._futures))
        return dd.from_delayed(list(frames))

    def to_sparse(self, similarity: bool = False) -> csr_array:
        return self.compute().to_sparse(similarity)


class SpreadNeighbors(_Spread):
    def __init__(self, futures: list[Future], k: int, item_count: int) -> None:
        super().__init__(futures)
        self._width, self.item_count = (k,), item_count

    def __repr__(self) -> str:
        return f"<SpreadNeighbors: {len(self):,} queries, k={self._width[0]}>"

    @property
    def index(self) -> da.Array:
        return self._array("index", np.int64)

    @property
    def found(self) -> da.Array:
        return self.index >= 0

    def compute(self) -> Neighbors:
        index, distance, similarity = self._gathered(index=np.int64)
        return Neighbors(index, distance, similarity, self.item_count)


class SpreadPairs(_Spread):
    def __init__(self, futures: list[Future], shape: tuple[int, int]) -> None:
        super().__init__(futures)
        self.shape = shape

    def __repr__(self) -> str:
        return f"<SpreadPairs: {len(self):,} among {self.shape[0]:,} x {self.shape[1]:,} items>"

    @property
    def left(self) -> da.Array:
        return self._array("left", np.int64)

    @property
    def right(self) -> da.Array:
        return self._array("right", np.int64)

    def compute(self) -> Pairs:
        left, right, distance, similarity = self._gathered(left=np.int64, right=np.int64)
        return Pairs(left, right, distance, similarity, self.shape)
