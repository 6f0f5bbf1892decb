"""A table whose parts the workers read: the shards of a folder, or the partitions of a Dask frame."""

import functools
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import dask
import numpy as np
import polars as pl

from howalike.cluster import tasks
from howalike.cluster.shuffling import fetched, packed, shuffled, unpacked
from howalike.records.frames import as_table
from howalike.runtime import threads
from howalike.tables.original import Original
from howalike.tables.sampling import drawn_rows
from howalike.tables.shards import Shards
from howalike.tables.sources import Source
from howalike.tables.table import Table


def _drawn(*pieces: bytes) -> bytes:
    rows = unpacked(pieces)
    return packed(rows[drawn_rows(rows)])


class SpreadTable(Table):
    """Its `frame` is read here only if some option needs all of it at once."""

    def __init__(
        self, source: Source, parts: Sequence[Any], read: Callable[[Any], Table], whole: Callable[[], Table]
    ) -> None:
        """A worker can `read` any of the `parts`."""

        def glanced(part: Any) -> list:
            rows = read(part).frame
            return [(len(rows), tuple(rows.columns)), packed(rows[drawn_rows(rows)])]

        glances = [tasks.submit(glanced, part) for part in parts]
        shapes, draws = shuffled(glances, 2)
        drawn = tasks.fold(_drawn, draws)
        del glances, draws  # The workers can then let go of them.
        heights, headers = map(list, zip(*tasks.gather(shapes, "Reading")))
        sample = Table(source, unpacked([tasks.result(drawn)]), headers=list(dict.fromkeys(filter(None, headers))))
        vars(self).update(source=source, parts=parts, read=read, whole=whole, heights=heights)
        vars(self).update(starts=np.cumsum([0, *heights[:-1]]), _drawn=sample)

    parts: Sequence[Any]
    read: Callable[[Any], Table]
    whole: Callable[[], Table]
    heights: list[int]
    starts: np.ndarray

    def __len__(self) -> int:
        return sum(self.heights)

    @functools.cached_property
    def _here(self) -> Table:
        return self.whole()

    @property
    def frame(self) -> pl.DataFrame:
        return self._here.frame

    @property
    def original(self) -> Original:
        return self._here.original

    def submit(self, work: Callable[[Table, int], Any]) -> list:
        """Futures of `in_parts`."""
        read, starts = self.read, self.starts.tolist()

        def on_a_part(part: Any, start: int) -> Any:
            return work(read(part), start)

        return [tasks.submit(on_a_part, part, start) for part, start, n in zip(self.parts, starts, self.heights) if n]

    def in_parts[T](self, work: Callable[[Table, int], T], label: str) -> list[T]:
        return tasks.gather(self.submit(work), label)

    def only(self, rows: np.ndarray | slice) -> Table:
        if isinstance(rows, slice):  # One row of a report. It will read the table anyway.
            return self._here.only(rows)
        read, (distinct, places) = self.read, np.unique(rows, return_inverse=True)
        (pieces,) = fetched(lambda part: read(part).frame, self.parts, self.starts, [distinct])
        return Table(self.source, unpacked(tasks.gather(pieces, "Reading"))[places])

    def taken(self, rows: pl.Series) -> Original:
        places = rows.to_frame("row").select(pl.when(pl.col("row").is_not_null()).then(pl.col("row").cum_count() - 1))
        return Original(self.only(rows.drop_nulls().to_numpy()).frame).take(places.to_series())


def _read_shard(folder: Source, shard: Source) -> Table:
    empty = not shard.path.stat().st_size
    return Table(folder, pl.DataFrame()) if empty else Shards(folder, {shard.path: shard}).table()


def opened(given: Any, name: str) -> Table | None:
    """None for what the caller had better read, as it must if the workers cannot see it."""
    if dask.is_dask_collection(given):
        parts, source = tasks.client().compute(given.to_delayed()), Source(Path(name))
        return SpreadTable(source, parts, lambda part: as_table(part, name), lambda: as_table(given.compute(), name))
    shards = Shards.in_folder(given) if isinstance(given, Source) and given.path.is_dir() else given
    if not isinstance(shards, Shards) or shards.format == "json" or shards.alone:
        return None
    if not shards.seen_by(tasks.client()):
        return None
    read = functools.partial(_read_shard, shards.source.absolute())
    return SpreadTable(shards.source, [file.absolute() for file in shards.files.values()], read, shards.table)


def spread(table: Table, most: int) -> SpreadTable:
    """A table that is here goes to the workers in parts of at `most` so many rows."""
    if isinstance(table, SpreadTable):
        return table
    source, blocks = table.source.absolute(), threads.blocks(max(len(table), 1), most)
    parts = [tasks.shared(packed(table.only(slice(*block)).frame)) for block in blocks]
    return SpreadTable(source, parts, lambda part: Table(source, unpacked([part])), lambda: table)
