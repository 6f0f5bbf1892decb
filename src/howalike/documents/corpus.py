"""A column of texts, in shards or in a table, and where the shards are read and written."""

import functools
import itertools
import shutil
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from howalike.documents.words import UNSPACED, Piece, cut
from howalike.runtime import futures, threads
from howalike.runtime.atomic import atomic_write
from howalike.runtime.warning_filters import suppress_user_warnings
from howalike.tables import targets
from howalike.tables.original import Original
from howalike.tables.reading import read_table
from howalike.tables.shard_writing import copy_rows, count_rows, new_folder
from howalike.tables.shards import FORMATS, PIECE, Shards, text_pieces
from howalike.tables.sources import Source
from howalike.tables.table import Table
from howalike.tables.writing import write_table

_DOCUMENT_WORDS = 50


def are_documents(texts: pl.Series) -> bool:
    """Whether the usual text has many words. In a script without spaces, two characters count as one."""
    sample = texts.drop_nulls().gather_every(len(texts) // 1000 + 1).str.head(5000)
    counts = sample.str.count_matches(rf"{UNSPACED}{{2}}|[\w--{UNSPACED}]+").to_numpy()
    return bool(len(counts) and np.median(counts) >= _DOCUMENT_WORDS)


def slices(texts: pl.Series) -> list[pl.Series]:
    blocks = threads.blocks_by_cost(texts.str.len_bytes().fill_null(0).to_numpy().astype(int) + 16, PIECE)
    return [texts[start:stop] for start, stop in blocks]


def _cut_shard(shard: Source, column: str) -> list[Piece]:
    with threads.options(workers=1):
        return [cut(texts) for read in text_pieces(shard, column) for texts in slices(read())]


@dataclass
class Corpus:
    rows: Shards | Table
    client: Any = None  # of a Dask cluster
    counts: list[int] | None = None  # the rows of each shard, once they have been read

    @classmethod
    def of(cls, sources: Sequence[Source], to_folder: bool = False) -> Corpus:
        """A lone file is a shard too, unless it needs the full reader, as CSV from a spreadsheet may."""
        shards, first = Shards.of(sources), sources[0]
        if shards and shards.alone and not to_folder:
            try:
                shards = shards if shards.format != "csv" and len(shards.sample) else None
            except ValueError:
                shards = None
        return cls(shards or read_table(first))

    @property
    def sample(self) -> Table:
        return self.rows.sample if isinstance(self.rows, Shards) else self.rows

    @functools.cached_property
    def table(self) -> Table:
        """All of it at once."""
        if not isinstance(self.rows, Shards):
            return self.rows
        return read_table(self.rows.source) if self.rows.alone and self.rows.format != "csv" else self.rows.table()

    @property
    def size(self) -> int:
        if isinstance(self.rows, Shards):
            return sum(file.path.stat().st_size for file in self.rows.files.values())
        return int(self.rows.frame.estimated_size())

    def _on_workers(self, work: Callable[..., Any], pieces: list[tuple], label: str) -> Iterator[Any]:
        def submit(piece: tuple) -> Any:
            with suppress_user_warnings():  # Dask remarks on tasks that carry much data.
                return self.client.submit(functools.partial(work, *piece), pure=False)

        results = futures.in_order(map(submit, pieces), 2 * sum(self.client.nthreads().values()))
        return threads.tracked(results, len(pieces), label)

    def pieces(self, column: str) -> Iterator[Piece]:
        if not isinstance(self.rows, Shards):
            yield from threads.stream(cut, [(texts,) for texts in slices(self.rows.values(column))], "Reading")
            return
        files, counts = list(self.rows.files.values()), [0] * len(self.rows.files)
        if self.rows.seen_by(self.client):
            shards = [(file.absolute(), column) for file in files]
            done: Iterator = enumerate(self._on_workers(_cut_shard, shards, "Reading"))
        else:
            reads = ((number, read) for number, file in enumerate(files) for read in text_pieces(file, column))
            lazy = threads.Lazy(reads, self.size // PIECE + len(files) + 1)
            done = threads.stream(lambda number, read: (number, list(map(cut, slices(read())))), lazy, "Reading")
        for number, pieces in done:
            counts[number] += sum(len(piece.texts.starts) - 1 for piece in pieces)
            yield from pieces
        self.counts = counts

    def texts(self, column: str, rows: list[int]) -> dict[int, str]:
        """Some rows' texts. Shards are read again for them."""
        if isinstance(self.rows, Shards):
            parts = (read() for file in self.rows.files.values() for read in text_pieces(file, column))
        else:
            parts = (texts for texts in [self.rows.values(column)])
        found, start = dict[int, str](), 0
        for texts in parts:
            found |= {row: texts[row - start] for row in rows if 0 <= row - start < len(texts)}
            start += len(texts)
        return found

    def _shares(self, shards: Shards, keep: np.ndarray, added: pl.DataFrame | None) -> list[tuple]:
        """For each shard, the rows to write and the columns to add."""
        files = list(shards.files.values())
        ends = itertools.pairwise([0, *itertools.accumulate(self.counts or map(count_rows, files))])
        if added is None:
            return [(file, keep[start:stop], pl.DataFrame()) for file, (start, stop) in zip(files, ends)]
        theirs = shards.sample.frame.columns
        # Beside blank columns of the shards' names, an added column whose name is taken gets another.
        named = Original(pl.DataFrame({name: pl.repeat(None, len(keep), eager=True) for name in theirs})).beside(added)
        added = named.frame[:, len(theirs) :]
        return [(file, np.ones(b - a, bool), added[a:b]) for file, (a, b) in zip(files, ends)]

    def place(self, row: int) -> str:
        """Where a reader finds a row."""
        if not isinstance(self.rows, Shards):
            return self.rows.frame["file"][row] if self.rows.files else f"row {row + 1}"
        ends = np.cumsum([0, *(self.counts or ())])
        shard = int(np.searchsorted(ends, row, "right")) - 1
        return f"{list(self.rows.files)[shard]}, row {row - ends[shard] + 1}"

    def check_output(self, output: Path | None, folder: bool) -> None:
        """A file among the shards would be taken for one of them by the next run."""
        if output and output != Path("-") and isinstance(self.rows, Shards):
            targets.check_outside(output, self.rows.source.path)
        if folder and not isinstance(self.rows, Shards) and self.rows.files is None:
            raise ValueError(f"{self.rows.name} is not shards or a folder of text files, so the output must be a file.")

    def _write_shards(self, shards: Shards, folder: Path, keep: np.ndarray, added: pl.DataFrame | None) -> None:
        shares = zip(shards.files, self._shares(shards, keep, added))
        pieces = [(folder / name, (file.absolute(), *share)) for name, (file, *share) in shares]
        for target, _ in pieces:
            target.parent.mkdir(parents=True, exist_ok=True)
        spread = shards.seen_by(self.client, folder)
        list(self._on_workers(copy_rows, pieces, "Writing") if spread else threads.stream(copy_rows, pieces, "Writing"))

    def write_folder(self, output: Path, keep: np.ndarray, added: pl.DataFrame | None) -> list[str]:
        """The kept rows, or else all with columns `added`. Of a folder of text files, the kept files. Gives remarks."""
        self.check_output(output, True)
        with new_folder(output) as folder:
            if isinstance(self.rows, Shards):
                self._write_shards(self.rows, folder, keep, added)
                return [f"Wrote {output}."]
            for path in itertools.compress(self.rows.files or (), keep):
                target = folder / path.relative_to(self.rows.source.path)
                target.parent.mkdir(parents=True, exist_ok=True)
                shutil.copy2(path, target)
        return [f"Copied the kept files to {output}."]

    def parts(self, keep: np.ndarray, added: pl.DataFrame | None, for_csv: bool = True) -> Iterator[Original]:
        """The kept rows, or else all with columns `added`."""
        if not (for_csv and isinstance(self.rows, Shards) and self.rows.format == "json"):
            yield self.table.kept(keep) if added is None else self.table.beside(added)
            return
        done = 0
        for frame in self.rows.json_frames():
            own, done = slice(done, done + len(frame)), done + len(frame)
            yield Original(frame).take(keep[own]) if added is None else Original(frame).beside(added[own])

    def write_file(self, output: Path, keep: np.ndarray, added: pl.DataFrame | None) -> list[str]:
        """The table is not held if its rows can be copied: as lines of JSON, or from one Parquet file."""
        self.check_output(output, False)
        rows, kind = self.rows, FORMATS.get(output.suffix.lower())
        alike = isinstance(rows, Shards) and rows.format == kind and not rows.source.reading.encoding
        if not (isinstance(rows, Shards) and alike and (kind == "json" or (kind == "parquet" and rows.alone))):
            return write_table(self.parts(keep, added, kind == "csv"), output)
        with targets.naming_faults(output), atomic_write(output) as temporary:
            copy_rows(temporary, *self._shares(rows, keep, added))
        return [f"Wrote {output}."]
