"""The differences that the record model sees between two values of one type."""

import numpy as np
import polars as pl

from howalike.kernels.records.layout import DIFFERENCE_NAMES
from howalike.records.comparison import Pairs
from howalike.records.config import RecordConfig
from howalike.records.options import Options
from howalike.records.record_store import build_local_store
from howalike.records.schema.inference import infer_schema
from howalike.tables.table import Table


def build_store(columns, **options):
    tables = [Table.of(pl.DataFrame(columns))]
    schema = infer_schema(tables, [len(tables[0])], RecordConfig.from_options(tables, Options(**options)))
    return build_local_store(schema, tables)[0]


def list_differences(first, second, kind="text"):
    store = build_store({"value": [first, second]}, kinds={"value": kind})
    records = np.sort(store.record_ids[0]).astype(np.int32)
    flags = int(store.compare_pairs(Pairs(records[:1], records[1:])).differences.item())
    return [name for bit, name in enumerate([*DIFFERENCE_NAMES, "missing"]) if flags >> bit & 1]
