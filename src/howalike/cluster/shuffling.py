"""Moving pieces of frames and arrays from worker to worker. None passes through the caller."""

import io
import operator
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np
import polars as pl
from distributed import Future

from howalike.cluster import tasks
from howalike.kernels.sorting import order_of


def packed(frame: pl.DataFrame) -> bytes:
    """Dask knows the size of bytes, and so when to spill them to disk."""
    frame.write_ipc(held := io.BytesIO(), compression="lz4")
    return held.getvalue()


def unpacked(pieces: Iterable[bytes]) -> pl.DataFrame:
    return pl.concat([pl.read_ipc(piece) for piece in pieces if piece], how="diagonal_relaxed")


def dealt(rows: np.ndarray | pl.DataFrame, owners: np.ndarray, count: int) -> list:
    """A piece for each of `count` owners, with its rows in order."""
    owners = owners.astype(np.int64)
    places = np.split(order_of(owners), np.bincount(owners, minlength=count).cumsum()[:-1])
    return [rows[own] if isinstance(rows, np.ndarray) else packed(rows[own]) for own in places]


def shuffled(dealers: Sequence[Future], count: int) -> list[list[Future]]:
    """Each dealer gives a list of `count` pieces. Each owner gets its piece from every dealer."""
    return [tasks.client().map(operator.itemgetter(owner), dealers, pure=False) for owner in range(count)]


def _asks(rows: np.ndarray, starts: np.ndarray) -> list[np.ndarray]:
    return [own - start for own, start in zip(np.split(rows, np.searchsorted(rows, starts[1:])), starts)]


def fetched(
    read: Callable[[Any], pl.DataFrame], holders: Sequence[Any], starts: np.ndarray, wanted: Sequence[Any]
) -> list[list[Future]]:
    """The packed pieces of each of some `wanted` lists of rows, which must be in order.

    The `holders` have the rows from these `starts`. Each is `read` once, whatever the number of lists.
    """

    def answer(holder: Any, asks: list[np.ndarray]) -> list[bytes]:
        frame = read(holder)
        return [packed(frame[rows]) for rows in asks]

    asks = shuffled([tasks.submit(_asks, rows, starts) for rows in wanted], len(holders))
    return shuffled([tasks.submit(answer, *each) for each in zip(holders, asks)], len(wanted))
