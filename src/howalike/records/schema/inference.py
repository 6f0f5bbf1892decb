"""Inference of the schema from a sample of each table."""

from collections.abc import Sequence
from dataclasses import replace

import polars as pl

from howalike.kernels.records.overlap import MAX_FIELDS
from howalike.records.config import RecordConfig
from howalike.records.normalization.field_types import FIELD_TYPES, NAMING_TYPES, PERSON_TYPES
from howalike.records.schema.alignment import Alignment, Columns, align_columns
from howalike.records.schema.fields import Field, Schema
from howalike.records.schema.row_keys import is_row_number, is_surrogate_key
from howalike.records.schema.type_inference import METADATA_HINTS, infer_hint, infer_types, sample_values
from howalike.tables.table import Table
from howalike.wording import some_of

Samples = list[pl.Series]  # of one field, from each table
_MAX_NAME_LENGTH = 60


def _read_columns(table: Table, table_index: int, config: RecordConfig) -> dict[str, pl.Series]:
    default_names = [name for name in table.cells.columns if name not in config.reserved_columns[table_index]]
    names = config.selected_columns[table_index] or default_names
    if not names:
        raise ValueError(f"{table.name} has no column left to compare.")
    return {name: table.values(name) for name in names}


def _align_shards(columns: Columns, headers: Sequence[Sequence[str]]) -> list[tuple[str, ...]]:
    """Group the columns of a table that was stacked from files with different `headers`."""

    def select_rows(header: Sequence[str], other_header: Sequence[str]) -> Columns:
        """Select the rows in which no column that only `other_header` has is filled."""
        foreign = [columns[name].is_null() for name in other_header if name in columns and name not in header]
        is_own = pl.select(pl.all_horizontal(foreign)).to_series()
        return {name: columns[name].filter(is_own) for name in header if name in columns}

    groups = {name: [name] for name in columns}
    for header in headers[1:]:
        if all(
            set(first) & set(columns) - set(second) for first, second in [(headers[0], header), (header, headers[0])]
        ):
            for left, right in align_columns(select_rows(headers[0], header), select_rows(header, headers[0])):
                if left and right and set(left).isdisjoint(header) and set(right).isdisjoint(headers[0]):
                    leader = next(name for name, group in groups.items() if left[0] in group)
                    for name in (*left, *right):
                        groups[leader] += groups.pop(name, []) if name != leader else []
    return [tuple(group) for group in groups.values()]


def _align_tables(columns: Sequence[Columns], config: RecordConfig) -> Alignment:
    left, right = columns
    if not any(config.selected_columns):
        return align_columns(left, right)
    if all(config.selected_columns) and len(left) == len(right):
        return [((left_name,), (right_name,)) for left_name, right_name in zip(left, right)]
    if all(config.selected_columns):
        return [(tuple(left), tuple(right))]
    selecting_index = 0 if config.selected_columns[0] else 1
    return [field for field in align_columns(left, right) if field[selecting_index]]


def _get_hint(field: Field) -> str | None:
    hints = [infer_hint(name) for names in field.columns for name in names]
    if max(map(len, field.columns)) > 1 and {"given_name", "family_name"} & set(hints):
        return "person"
    return next(filter(None, hints), None)


def _assign_type(field: Field, inferred_type: str, samples: Samples, config: RecordConfig) -> Field:
    if inferred_type == "blank":
        return replace(field, exclusion="blank")
    kind = next((config.kinds[name] for names in field.columns for name in names if name in config.kinds), None)
    type_name = inferred_type if kind in (None, FIELD_TYPES[inferred_type].kind) else str(kind)
    if kind is None and type_name == "number" and field.hint == "id":
        texts = pl.concat(samples)
        type_name = "code" if texts.n_unique() > 0.3 * len(texts) else type_name  # a customer's number, not a page's
    infer_format = FIELD_TYPES[type_name].infer_format
    formats = tuple(infer_format(sample.drop_nulls().unique()) for sample in samples) if infer_format else ()
    return replace(field, type_name=type_name, formats=formats)


def _is_row_key(field: Field, samples: dict[Field, Samples], row_counts: Sequence[int]) -> bool:
    present = [(sample, count) for sample, count, names in zip(samples[field], row_counts, field.columns) if names]
    if all(is_row_number(sample, row_count) for sample, row_count in present):
        return True
    is_named_id = field.hint == "id" and field.type_name in ("code", "number", "text")
    others = [pl.concat(other_samples) for other, other_samples in samples.items() if other != field]
    return is_surrogate_key(samples[field], is_named_id, others)


def _exclude_field(
    field: Field, samples: dict[Field, Samples], row_counts: Sequence[int], config: RecordConfig
) -> Field:
    if field.exclusion:
        return field
    is_chosen = any(config.selected_columns) or any(name in config.kinds for name in field.names)
    has_others = sum(not other.exclusion for other in samples) > 1
    if not is_chosen and has_others and _is_row_key(field, samples, row_counts):
        return replace(field, exclusion="id")
    # Words that only one table has in a column of their own may occur in another column of the other table.
    if not all(field.columns) and field.type_name not in NAMING_TYPES:
        return replace(field, exclusion="unpaired")
    return field


def _compute_naming_power(field: Field, samples: Samples) -> float:
    """Return a score that is high for a name or title: many distinct values, mostly letters, and no long text."""
    texts = pl.concat(samples)
    sample = sample_values(texts)
    length = max(int(sample.str.len_chars().sum()), 1)
    letter_fraction = int(sample.str.count_matches(r"\p{L}").sum()) / length
    power = texts.n_unique() * (letter_fraction + 0.01) * min(1, _MAX_NAME_LENGTH * len(sample) / length)
    if field.hint in METADATA_HINTS:
        return 0
    is_name = field.type_name in (*PERSON_TYPES, "company") or field.hint in ("name", "title")
    return all(field.columns) * power * (4 if is_name else 1 if field.type_name in NAMING_TYPES else 0.1)


def _infer_coordinates(samples: dict[Field, Samples]) -> dict[Field, Samples]:
    """Type two adjacent unnamed columns of precise numbers in the range of coordinates as latitude and longitude."""

    def is_coordinate(field: Field, limit: int) -> bool:
        if field.type_name != "number" or field.hint or field.exclusion:
            return False
        texts = pl.concat(samples[field]).drop_nulls()
        magnitudes = texts.cast(pl.Float64, strict=False).abs()
        is_precise = texts.str.contains(r"\.\d{4}").sum() > 0.8 * len(texts)
        return is_precise and bool((magnitudes <= limit).all()) and (magnitudes > 3).sum() > 0.4 * len(texts)

    fields = list(samples)
    numeric_count = sum(is_coordinate(field, 180) for field in fields)
    for index in range(len(fields) - 1 if numeric_count == 2 else 0):
        if is_coordinate(fields[index], 90) and is_coordinate(fields[index + 1], 180):
            fields[index] = replace(fields[index], type_name="latitude")
            fields[index + 1] = replace(fields[index + 1], type_name="longitude")
    return dict(zip(fields, samples.values()))


def _order_fields(samples: dict[Field, Samples]) -> list[Field]:
    """Put the field that names the entity first, and a longitude directly after its latitude."""
    powers = {field: _compute_naming_power(field, samples[field]) for field in samples} if len(samples) > 1 else {}
    fields = sorted(samples, key=lambda field: -powers.get(field, 0))
    return sorted(fields, key=lambda field: {"latitude": 1, "longitude": 2}.get(field.type_name, 0))


def infer_schema(samples: Sequence[Table], row_counts: Sequence[int], config: RecordConfig) -> Schema:
    """Infer the schema of one or two tables of `row_counts` rows from their `samples`."""
    columns = [_read_columns(table, index, config) for index, table in enumerate(samples)]
    if len(samples) == 2:
        fields = list(map(Field, _align_tables(columns, config)))
    else:
        fields = [Field((names,)) for names in _align_shards(columns[0], samples[0].headers)]
    fields = [replace(field, hint=_get_hint(field)) for field in fields]
    values = [[field.read_values(table, index) for index, table in enumerate(samples)] for field in fields]
    inferred_types = infer_types(list(map(pl.concat, values)), [field.hint for field in fields])
    typed = {_assign_type(*arguments, config): arguments[2] for arguments in zip(fields, inferred_types, values)}
    typed = _infer_coordinates(typed)
    typed = {_exclude_field(field, typed, row_counts, config): typed[field] for field in typed}

    compared = _order_fields({field: typed[field] for field in typed if not field.exclusion})
    excluded = [field for field in typed if field.exclusion]
    has_shared_field = any(all(field.columns) and field.exclusion in (None, "blank") for field in typed)
    if len(samples) == 2 and all(row_counts) and not has_shared_field:
        left, right = (f"{table.name} ({some_of(table.cells.columns, 10)})" for table in samples)
        raise ValueError(f"{left} and {right} have no column in common. Name one of each with `on` and `right_on`.")
    compared = compared or [replace(excluded.pop(0), exclusion=None)]
    has_id = any(field.exclusion == "id" for field in excluded) or (config.has_id and not any(config.selected_columns))
    return Schema(
        [table.name for table in samples],
        compared[:MAX_FIELDS],
        [*(replace(field, exclusion="surplus") for field in compared[MAX_FIELDS:]), *excluded],
        has_id and len(samples) == 1,
        config.partition_columns,
        config.synonyms,
        config.allow_different_numbers,
    )
