"""Stages 1 to 3: from tables to a store of records with candidate pairs."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from howalike.inputs.keys import Keys
from howalike.records.config import RecordConfig
from howalike.records.lookup import is_lookup, shortlist_rows
from howalike.records.options import Engine
from howalike.records.record_store import RecordIds, RecordStore, build_local_store
from howalike.records.schema.fields import Schema
from howalike.records.schema.inference import infer_schema
from howalike.tables.table import Table


class PreparedTables(NamedTuple):
    tables: Sequence[Table]
    store: RecordStore
    partition_keys: Keys  # per table and row, the hash of its `same` columns
    record_ids: RecordIds  # per table and row; -1 for a row that a lookup did not shortlist

    @property
    def schema(self) -> Schema:
        return self.store.schema


def prepare_shortlist(schema: Schema, tables: Sequence[Table], right_rows: NDArray[np.int64]) -> PreparedTables:
    """Prepare the first table and only the `right_rows` of the second."""
    store, keys = build_local_store(schema, [tables[0].sample, tables[1].only(right_rows)])
    right_ids = np.full(len(tables[1]), -1)
    right_ids[right_rows] = store.record_ids[1]
    return PreparedTables(tables, store, keys, [store.record_ids[0], right_ids])


def prepare_tables(
    tables: Sequence[Table], config: RecordConfig, engine: Engine, required_rows: NDArray[np.int64] | None = None
) -> PreparedTables:
    """A lookup's shortlist always includes the `required_rows` of the second table."""
    schema = infer_schema([table.sample for table in tables], list(map(len, tables)), config)
    if len(tables) == 2 and is_lookup(*tables):
        rows = shortlist_rows(schema, *tables)
        return prepare_shortlist(schema, tables, rows if required_rows is None else np.union1d(rows, required_rows))
    store, keys = (engine.build_store or build_local_store)(schema, tables)
    return PreparedTables(tables, store, keys, store.record_ids)
