"""A folder of shards like the one that was read. They are for programs, so they get no guard or byte-order mark."""

import contextlib
import csv
import io
import itertools
import os
from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from xopen import xopen

from howalike.runtime.atomic import create_scratch_directory
from howalike.tables.cells import as_text
from howalike.tables.original import Original
from howalike.tables.shards import FORMATS, PARQUET_ROWS, csv_rows, filled, line_pieces, parquet_of, scan
from howalike.tables.sources import Source
from howalike.tables.targets import filled_in_place, naming_faults
from howalike.tables.writing import write_json_lines

_COMPRESSIONS: dict[str, Any] = {f".{name}": name for name in ("gz", "bz2", "xz", "zst")}
_EMPTY_ZSTD = bytes.fromhex("28b52ffd2000010000")  # The library writes nothing for no rows, which readers refuse.


@contextlib.contextmanager
def new_folder(output: Path) -> Iterator[Path]:
    """A folder to fill, which takes the name `output` only if all goes well."""
    target, inside = output.resolve(), filled_in_place(output)
    place = target if inside else target.parent
    with naming_faults(output), create_scratch_directory(place) as scratch:
        (folder := scratch / "new").mkdir()
        yield folder
        if inside:
            for entry in list(folder.iterdir()):
                entry.rename(target / entry.name)
            return
        if target.exists():
            folder.chmod(target.stat().st_mode)
            target.rmdir()  # It fails unless the folder is still empty.
        folder.rename(target)


def _copy_json(shard: Source, file: Any, keep: np.ndarray, added: pl.DataFrame) -> int:
    done = 0
    for piece, _ in line_pieces(shard):
        lines = filled(piece)
        own, done = slice(done, done + len(lines)), done + len(lines)
        if not added.width:
            kept = b"".join(itertools.compress(lines, keep[own]))
            file.writelines([kept, b"\n" if kept and not kept.endswith(b"\n") else b""])
        elif lines and done <= len(keep):
            texts = pl.Series([line.decode(shard.reading.encoding or "utf-8") for line in lines])
            write_json_lines(Original(added[own], lines=texts, added=added.width), file)
    return done


def _copy_csv(shard: Source, file: Any, keep: np.ndarray, added: pl.DataFrame) -> int:
    more = itertools.chain([added.columns], pl.DataFrame([as_text(cells) for cells in added]).iter_rows())
    done = 0
    for done, (_, own, separator) in enumerate(csv_rows(shard)):
        if added.width:
            row = own.rstrip(b"\r\n")
            csv.writer(text := io.StringIO(), delimiter=separator).writerow(["", *next(more, ())])
            own = row + text.getvalue()[:-2].encode(shard.reading.encoding or "utf-8", "replace") + own[len(row) :]
        if not done or (done <= len(keep) and keep[done - 1]):
            file.write(own)
    return done


def _has_int96_column(shard: Source) -> bool:
    import pyarrow.parquet

    schema = pyarrow.parquet.read_metadata(parquet_of(shard)).schema
    return any(column.physical_type == "INT96" for column in schema)


def _copy_parquet(shard: Source, file: Any, keep: np.ndarray, added: pl.DataFrame) -> int:
    if (count := count_rows(shard)) != len(keep):
        return count
    # Polars keeps the values, but not pandas' note or the exact types of Arrow. PyArrow overflows on INT96.
    if not find_spec("pyarrow") or _has_int96_column(shard):
        rows = pl.concat([scan(shard), added.lazy()], how="horizontal") if added.width else scan(shard)
        marked = pl.concat([rows, pl.LazyFrame({"\0": keep})], how="horizontal")
        marked.filter("\0").drop("\0").sink_parquet(file, row_group_size=PARQUET_ROWS)
        return count
    import pyarrow.parquet

    source, done, more = pyarrow.parquet.ParquetFile(parquet_of(shard), buffer_size=2**20), 0, added.to_arrow()
    schema = pyarrow.schema([*source.schema_arrow, *more.schema], source.schema_arrow.metadata)
    with pyarrow.parquet.ParquetWriter(file, schema, compression="zstd") as writer:
        for batch in source.iter_batches(PARQUET_ROWS, use_threads=False):
            own, done = slice(done, done + len(batch)), done + len(batch)
            writer.write(pyarrow.table([*batch.columns, *more[own].columns], schema=schema).filter(keep[own]))
    return count


def copy_rows(target: Path, *shares: tuple[Source, np.ndarray, pl.DataFrame]) -> None:
    """Of each shard, the rows to keep, or all with columns added. The target's name tells how it is packed."""
    compression = _COMPRESSIONS.get(target.suffix.lower())
    with xopen(target, "wb", threads=0, format=compression) as file:
        for shard, keep, columns in shares:
            copy = {"json": _copy_json, "csv": _copy_csv, "parquet": _copy_parquet}[FORMATS[shard.suffix]]
            if copy(shard, file, keep, columns) != len(keep):
                raise ValueError(f"{shard} changed while it was being read. Run again.")
    with target.open("r+b") as written:
        if compression == "zst" and not written.read(1):
            written.write(_EMPTY_ZSTD)
        written.flush()
        os.fsync(written.fileno())


def count_rows(shard: Source) -> int:
    if FORMATS[shard.suffix] == "json":
        return sum(len(filled(lines)) for lines, _ in line_pieces(shard))
    if FORMATS[shard.suffix] == "csv":
        return sum(1 for _ in itertools.islice(csv_rows(shard), 1, None))
    return scan(shard).select(pl.len()).collect().item()
