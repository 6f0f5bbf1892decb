"""Rows for the GPU, wherever the user holds them. If they do not fit there, a part at a time is sent."""

from dataclasses import dataclass, replace
from typing import Any, Self

import cupy as cp
import numpy as np

from howalike.kernels.copies import first_if_many_copies
from howalike.kernels.cuda.rows import Measurer, Placed, hash_of, words_that_differ
from howalike.runtime import threads
from howalike.runtime.cuda.memory import download, free_bytes, upload


def _on_gpu(rows: Any, dtype: np.dtype) -> cp.ndarray:
    return cp.ascontiguousarray(rows, dtype) if isinstance(rows, cp.ndarray) else upload(rows)


@dataclass(eq=False)
class Rows:
    given: Any  # an array of NumPy, in `dtype`, or any of CuPy
    dtype: np.dtype  # that the kernels read
    whole: cp.ndarray | None  # all that was given, contiguous and in `dtype`, if there is room
    chosen: np.ndarray | None = None  # the numbers of these rows in `given`, unless they are all of it

    @classmethod
    def of(cls, given: Any, dtype: np.dtype) -> Self:
        ready = isinstance(given, cp.ndarray) and given.dtype == dtype and given.flags.c_contiguous
        fits = ready or given.size * dtype.itemsize <= free_bytes() / 2
        return cls(given, dtype, _on_gpu(given, dtype) if fits else None)

    def __len__(self) -> int:
        return len(self.given if self.chosen is None else self.chosen)

    def __getitem__(self, chosen: Any) -> Self:
        return replace(self, chosen=(np.arange(len(self)) if self.chosen is None else self.chosen)[chosen])

    @property
    def given_on_gpu(self) -> bool:
        return isinstance(self.given, cp.ndarray)

    @property
    def width(self) -> int:
        return self.given.shape[1]

    @property
    def row_bytes(self) -> int:
        return self.width * self.dtype.itemsize

    def numbers(self, rows: np.ndarray) -> np.ndarray:
        return rows if self.chosen is None else self.chosen[rows]

    def parts(self) -> list[threads.Block]:
        """Stretches of rows that can each be `placed`. The next is sent while the last is still held."""
        return threads.blocks(len(self), len(self) if self.whole is not None else free_bytes() / 6 / self.row_bytes)

    def placed(self, start: int, stop: int) -> Placed:
        chosen = slice(start, stop) if self.chosen is None else self.chosen[start:stop]
        if self.whole is None:
            return Placed(_on_gpu(self.given[chosen], self.dtype), cp.arange(stop - start))
        return Placed(self.whole, cp.arange(start, stop) if self.chosen is None else cp.asarray(chosen))

    def fetched(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Of rows that were given on the GPU: a copy of each different one, and the place there of each."""
        different, places = cp.unique(cp.asarray(self.numbers(rows)), return_inverse=True)
        return download(cp.ascontiguousarray(self.given[different], self.dtype)), places.get()

    def first_copies(self) -> np.ndarray:
        """Rows with one hash are then compared, word for word. Rows that do not fit go without."""
        if self.whole is None:
            is_here = not self.given_on_gpu and self.chosen is None
            return first_if_many_copies(self.given) if is_here else np.arange(len(self))
        words = Placed(self.whole.view(f"u{self.dtype.itemsize}"), self.placed(0, len(self)).numbers)
        plain = Measurer(cp.empty(0), 0.0)
        first = first_if_many_copies(download(plain.each(hash_of, words)[0])[:, None])
        if len(later := np.flatnonzero(first != np.arange(len(self)))):
            wrong = later[plain.pairs(words_that_differ, words.take(later), words.take(first[later]))[0].get() > 0]
            first[wrong] = wrong
        return first
