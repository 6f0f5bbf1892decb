"""A Parquet file, or a folder of its parts, which may lie in folders such as year=2023."""

import contextlib
import functools
import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import polars as pl

from howalike.tables import limits
from howalike.tables.sources import Source
from howalike.tables.table import Table

os.environ.setdefault("POLARS_IGNORE_TIMEZONE_PARSE_ERROR", "1")  # Polars would refuse the time zone +05:30.
_is_integer = re.compile(r"0|-?[1-9]\d{0,17}").fullmatch


def in_order(parts: Iterable[Path]) -> list[Path]:
    """In the order part.0, part.1 and so on to part.10."""
    return sorted(parts, key=lambda part: (re.sub(r"\d+", lambda number: number[0].zfill(20), str(part)), part))


@contextlib.contextmanager
def naming_damage(source: Source, way_out: str = "") -> Iterator[None]:
    try:
        yield
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
        raise ValueError(f"{source} cannot be read as Parquet ({str(error).splitlines()[0]:.200}).{way_out}") from None


def parts_in(folder: Path) -> list[Path]:
    parts = folder.rglob("[!._]*.parquet")
    return in_order(part for part in parts if all("=" in name for name in part.relative_to(folder).parts[:-1]))


def _replace_nanoseconds(dtype: Any) -> Any:
    """Return `dtype` with microseconds in place of nanoseconds, at any depth."""
    if isinstance(dtype, pl.Struct):
        return pl.Struct({field.name: _replace_nanoseconds(field.dtype) for field in dtype.fields})
    if isinstance(dtype, pl.List):
        return pl.List(_replace_nanoseconds(dtype.inner))
    return pl.Datetime("us", dtype.time_zone) if dtype == pl.Datetime("ns") else dtype


def scan_parquet(file: Path | bytes) -> pl.LazyFrame:
    """Scan one file. INT96 timestamps, which Spark and Hive write, are read as microseconds unless that truncates them.

    Polars reads INT96 as nanoseconds by default, which clamps dates outside the years 1677 to 2262.
    """
    scan = functools.partial(pl.scan_parquet, file, glob=False, hive_partitioning=False)
    schema = dict(scan().collect_schema())
    for name, dtype in list(schema.items()):
        microsecond_dtype = _replace_nanoseconds(dtype)
        if microsecond_dtype == dtype:
            continue
        try:
            microseconds = scan(schema=schema | {name: microsecond_dtype}).select(name).collect().to_series()
        except pl.exceptions.SchemaError:  # Only an INT96 column can be read in another unit.
            continue
        nanoseconds = scan().select(name).collect().to_series()
        overflows = not nanoseconds.cast(microsecond_dtype).equals(microseconds)
        if overflows or microseconds.cast(dtype).equals(nanoseconds):
            schema[name] = microsecond_dtype
    return scan(schema=schema)


def _read_partition_keys(part: Path, directory: Path) -> dict[str, str | None]:
    """Parse the `key=value` directories between `directory` and `part`."""
    names = part.parent.relative_to(directory).parts if directory.is_dir() else ()
    pairs = (name.split("=", 1) for name in names if "=" in name)
    return {unquote(key): None if value == "__HIVE_DEFAULT_PARTITION__" else unquote(value) for key, value in pairs}


def _scan_parts(parts: list[Path], folder: Path) -> pl.LazyFrame:
    """The keys in the folders' names are columns. They are text unless all are plain numbers, so 007 stays 007."""
    keys_by_part = [_read_partition_keys(part, folder) for part in parts]
    text_keys = {
        key for keys in keys_by_part for key, value in keys.items() if value is not None and not _is_integer(value)
    }
    scans = []
    for part, keys in zip(parts, keys_by_part):
        scan = scan_parquet(part)
        stored_columns = scan.collect_schema()
        added_columns = [
            pl.lit(value, pl.String).cast(pl.String if key in text_keys else pl.Int64).alias(key)
            for key, value in keys.items()
            if key not in stored_columns
        ]
        scans.append(scan.with_columns(added_columns))
    return pl.concat(scans, how="vertical_relaxed")


def read_parquet(content: bytes | list[Path], source: Source) -> Table:
    if isinstance(content, bytes) and not content.endswith(b"PAR1"):
        raise ValueError(f"{source} is a damaged or unfinished Parquet file.")
    size = len(content) if isinstance(content, bytes) else sum(part.stat().st_size for part in content)
    with naming_damage(source, "" if isinstance(content, bytes) else " Its parts must all have the same columns."):
        scan = scan_parquet(content) if isinstance(content, bytes) else _scan_parts(content, source.path)
        limits.check_extent(source, scan.select(pl.len()).collect().item(), len(scan.collect_schema()), 200 * size)
        stored = pl.read_parquet_metadata(content if isinstance(content, bytes) else content[0].read_bytes())
        # pandas needs its own note to give a column the type that it had.
        return Table(source, scan.collect(), metadata={"pandas": stored["pandas"]} if "pandas" in stored else None)
