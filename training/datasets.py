"""The public data that training reads, from the directory in HOWALIKE_DATA."""

import functools
import gzip
import os
import zlib
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl
import scipy

from howalike.records.config import RecordConfig
from howalike.records.options import Options
from howalike.records.schema.inference import infer_schema
from howalike.tables.table import Table
from training.tables import LabelledTable, Row

MAX_COMPONENT_SIZE = 4  # right rows that count as one entity because left rows link them


class DataSet(NamedTuple):
    name: str
    family: str  # Sets of one family share a source, and are held out together.
    fold: int
    min_f1: float


def get_data_directory() -> Path:
    if not (directory := os.environ.get("HOWALIKE_DATA")):
        raise SystemExit("Set HOWALIKE_DATA to the directory of the data sets, which docs/training.md lists.")
    return Path(directory)


@functools.cache
def list_data_sets() -> list[DataSet]:
    listed = pl.read_csv(get_data_directory() / "records" / "baseline.csv", schema_overrides={"floor": pl.Float64})
    return [DataSet(*row) for row in listed.select("set", "family", "fold", "floor").rows()]


def list_directories(name: str) -> list[Path]:
    """Return the directory of each task of a data set. Most sets are one task."""
    directory = get_data_directory() / "records" / name
    return sorted(path for path in directory.iterdir() if path.is_dir()) or [directory]


def read_frames(directory: Path) -> dict[str, pl.DataFrame]:
    """Return `table` and `clusters`, or `left`, `right` and `matches`."""
    return {path.name.partition(".")[0]: pl.read_csv(path, infer_schema=False) for path in directory.glob("*.csv*")}


def list_true_pairs(frames: dict[str, pl.DataFrame]) -> list[tuple[int, int]]:
    left, right = ({key: row for row, key in enumerate(frames[side]["id"])} for side in ("left", "right"))
    return [(left[left_id], right[right_id]) for left_id, right_id in frames["matches"].rows()]


def get_entities(frames: dict[str, pl.DataFrame]) -> np.ndarray:
    """Return the entity of each row of `table`, or of `left` followed by `right`."""
    if "table" in frames:
        return np.unique(frames["table"]["id"].replace_strict(*frames["clusters"]), return_inverse=True)[1]
    left_count = len(frames["left"])
    row_count = left_count + len(frames["right"])
    left, right = np.array(list_true_pairs(frames)).T + np.array([[0], [left_count]])
    links = scipy.sparse.coo_array((np.ones(len(left)), (left, right)), (row_count, row_count))
    components = scipy.sparse.csgraph.connected_components(links, directed=False)[1]
    # A left row with several true matches can chain unrelated right rows. It then follows one of them.
    is_chained = np.bincount(components[left_count:], minlength=row_count)[components] > MAX_COMPONENT_SIZE
    partners = np.arange(row_count)
    partners[left] = right
    return np.where(is_chained, row_count + partners, components)


@functools.cache
def load_labelled_table(directory: Path, family: str) -> LabelledTable:
    """Load a task, with the columns of two tables aligned as the product aligns them."""
    frames = read_frames(directory)
    tables = [Table.of(frames[name].drop("id")) for name in ("table", "left", "right") if name in frames]
    schema = infer_schema(tables, list(map(len, tables)), RecordConfig.from_options(tables, Options()))
    entities = iter(get_entities(frames).tolist())
    rows = []
    for index, table in enumerate(tables):
        columns = [field.read_values(table, index).fill_null("").to_list() for field in schema.fields]
        rows += [Row(values, next(entities), index) for values in zip(*columns)]
    names = ["full name" if field.hint == "person" else next(filter(None, field.names)) for field in schema.fields]
    return LabelledTable(names, rows, family)


def is_held_out(path: Path) -> bool:
    return zlib.crc32(path.name.encode()) % 7 == 0


@functools.cache
def list_published_tables(held_out: bool) -> list[Path]:
    """Return the unlabelled tables, whose rows are taken to be distinct entities."""
    return [path for path in sorted((get_data_directory() / "published").iterdir()) if is_held_out(path) == held_out]


def load_published_table(path: Path) -> LabelledTable:
    frame = pl.read_csv(path, infer_schema=False).fill_null("")
    return LabelledTable(frame.columns, [Row(values, entity) for entity, values in enumerate(frame.rows())])


def read_lines(name: str) -> list[str]:
    path = get_data_directory() / name
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8") as file:
        return file.read().splitlines()
