"""Rows as they came, on their way to the writer."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from howalike.runtime.machine import require_memory
from howalike.tables.cells import MIXED, typed
from howalike.tables.encodings import DetectedEncoding
from howalike.wording import plural

_PIECE_ROWS, _PIECE_BYTES = 50_000, 2**24


@dataclass(frozen=True)
class Original:
    """A user's rows, with what it takes to write them as they came. Pick among them, and add columns beside them."""

    frame: pl.DataFrame
    separator: str = ","  # of a .csv file
    decimal_comma: bool = False
    lines: pl.Series | None = None  # each row's own JSON
    added: int = 0  # how many of the last columns are not in those lines
    metadata: dict[str, str] | None = None  # of a Parquet file
    encoding: DetectedEncoding | None = None  # None if it was given, or is Unicode

    @classmethod
    def of(cls, rows: Original | pl.DataFrame) -> Original:
        """In a frame of results, NaN means that there is no value."""
        if isinstance(rows, Original):
            return rows
        return cls(rows.with_columns(pl.col(pl.Float32, pl.Float64).fill_nan(None)))

    def take(self, rows: np.ndarray | pl.Series) -> Original:
        """The rows that a mask or some places pick. A place may repeat, and a null one gives a blank row."""
        places = pl.Series(rows)
        places = places.arg_true() if places.dtype == pl.Boolean else places
        size = len(places) * sum(map(_bytes_a_row, self.frame))
        require_memory(size, f"a table of {plural(len(places), 'row')}", "Ask for fewer rows.")
        lines = None if self.lines is None else self.lines.gather(places)
        return replace(self, frame=self.frame.select(pl.all().gather(places)), lines=lines)

    def prefixed(self, prefix: str, columns: list[str] | None = None) -> Original:
        """All the columns or some, renamed to stand beside another table's."""
        chosen = self.frame if columns is None else map(self.frame.get_column, columns)
        return Original(pl.DataFrame([cells.alias(prefix + cells.name) for cells in chosen]), encoding=self.encoding)

    def beside(self, *others: Original | pl.DataFrame) -> Original:
        """These columns and then the others', which take the prefix howalike_ where a name is taken."""
        for other in others:
            if isinstance(other, Original) and other.encoding and other.encoding != self.encoding:
                other.encoding.require_unambiguous()
        theirs, added = {name.casefold() for name in self.frame.columns}, dict[str, pl.Series]()
        for cells in (cells for other in others for cells in Original.of(other).frame):
            name = cells.name
            while name.casefold() in theirs or name in added:
                name = f"howalike_{name}"
            added[name] = cells.alias(name)
        return replace(self, frame=pl.DataFrame([*self.frame, *added.values()]), added=self.added + len(added))

    def to_frame(self) -> pl.DataFrame:
        """With one type for each column."""
        return self.frame.with_columns(typed(cells) for cells in self.frame if cells.dtype == MIXED)


def _bytes_a_row(cells: pl.Series) -> float:
    """What a copy of a cell costs. The letters of a text are shared, not copied."""
    return (
        16 if cells.dtype == pl.String else 64 if cells.dtype == MIXED else cells.estimated_size() / max(len(cells), 1)
    )


Parts = Original | pl.DataFrame | Iterable[Original | pl.DataFrame]  # a table, or at least one part of it


def pieces(table: Parts, transcodes: bool = True) -> Iterator[Original]:
    """At least one, and each small enough to be spelt out at once.

    If the writer `transcodes` the text, an ambiguous source encoding raises ValueError.
    """
    for part in map(Original.of, [table] if isinstance(table, Original | pl.DataFrame) else table):
        if transcodes and part.encoding:
            part.encoding.require_unambiguous()
        height = max(part.frame.height, 1)
        step = max(min(_PIECE_ROWS, int(_PIECE_BYTES * height / (part.frame.estimated_size() + 1))), 1)
        for start in range(0, height, step):
            lines = None if part.lines is None else part.lines.slice(start, step)
            yield replace(part, frame=part.frame.slice(start, step), lines=lines)
