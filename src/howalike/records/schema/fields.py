"""The schema, and its application to any rows of the tables."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
import polars as pl
from numpy.typing import NDArray

from howalike.kernels.records.layout import AS_NAME, Records
from howalike.records.normalization.encoding import encode_records
from howalike.records.normalization.field_types import FIELD_TYPES, FieldType
from howalike.records.normalization.strings import DictionaryColumn, join_columns, replace_phrases
from howalike.records.normalization.synonyms import Synonyms
from howalike.records.partition_keys import hash_partition_keys
from howalike.runtime import threads
from howalike.tables.table import Table

Exclusion = Literal["id", "blank", "unpaired", "surplus"]


@dataclass(frozen=True)
class Field:
    """One attribute of the records. In each table it is made of no column, one column or several joined ones."""

    columns: tuple[tuple[str, ...], ...]
    type_name: str = "text"  # a key of FIELD_TYPES
    hint: str | None = None  # the type that its name suggests
    formats: tuple[bool, ...] = ()  # per table, from `FieldType.infer_format`
    exclusion: Exclusion | None = None  # why it is not compared

    @property
    def type(self) -> FieldType:
        return FIELD_TYPES[self.type_name]

    @property
    def names(self) -> list[str]:
        """Its name in each table, or the empty string."""
        return [" + ".join(columns) for columns in self.columns]

    @property
    def label(self) -> str:
        return " = ".join(dict.fromkeys(filter(None, self.names)))

    def read_values(self, table: Table, table_index: int) -> pl.Series:
        """Return its text in each row of `table`, which may be a shard that lacks some of its columns."""
        columns = [table.values(name) for name in self.columns[table_index] if name in table.frame]
        if not columns:
            return pl.repeat(None, len(table), dtype=pl.String, eager=True)
        return columns[0] if len(columns) == 1 else join_columns(columns).replace("", None)


@dataclass(frozen=True)
class Schema:
    """It holds no rows, and suffices to normalize any part of a table as the rest is."""

    table_names: list[str]
    fields: list[Field]  # the one that names the entity first
    excluded_fields: list[Field]
    has_row_key: bool  # whether the rows have an id that is not compared
    partition_columns: list[list[str]]
    synonyms: Synonyms
    allow_different_numbers: bool

    def _normalize_field(self, field: Field, table: Table, table_index: int) -> DictionaryColumn:
        def parse_values(texts: pl.Series) -> pl.Series:
            tokens = field.type.parse_values(texts, *field.formats[table_index : table_index + 1])
            if self.synonyms.replacements and field.type.method <= AS_NAME:
                return replace_phrases(tokens, self.synonyms.replacements)
            return tokens

        return DictionaryColumn.from_texts(field.read_values(table, table_index)).map_values(parse_values)

    def normalize_tables(self, tables: dict[int, Table]) -> list[DictionaryColumn]:
        """Return the normalized values of each field, for `tables` one after another. They are keyed by table index."""

        def normalize_field(field: Field) -> DictionaryColumn:
            parts = [self._normalize_field(field, table, index) for index, table in tables.items()]
            return DictionaryColumn.concatenate(parts)

        return threads.run(normalize_field, threads.Slow(zip(self.fields)), "Reading")

    def encode_columns(self, columns: Sequence[DictionaryColumn]) -> Records:
        return encode_records(columns, [field.type for field in self.fields], self.synonyms.token_pairs)

    def hash_keys(self, table: Table, table_index: int) -> NDArray[np.int64] | None:
        """Return each row's partition key, or None without `same`."""
        columns = self.partition_columns[table_index]
        return hash_partition_keys(table, columns) if columns else None
