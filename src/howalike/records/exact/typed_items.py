"""Items of a table that are neither text nor a plain array: lists, mixed rows, and places on the globe."""

import polars as pl

from howalike.inputs.collection import Collection, read
from howalike.inputs.coordinates import named_coordinates
from howalike.inputs.schema import Schema
from howalike.metrics.bags import SetMetric
from howalike.metrics.blanks import Gower
from howalike.metrics.globe import Haversine
from howalike.metrics.names import class_named, takes
from howalike.metrics.series import DTW
from howalike.records.options import Options
from howalike.tables.table import Table

_DATE = r"^\d{4}[-/]\d\d?[-/]\d\d?($|[ T]\d)"  # Only with the year first is the order of day and month sure.


def _typed(table: Table, name: str) -> pl.Series:
    """A column as numbers, dates or text."""
    if table.cells[name].dtype.is_nested():
        raise ValueError(f"column {name!r} of {table.name} holds lists, which gower cannot compare. Choose with `on`.")
    if name in table.number_columns and not table.long_numbers([name]):
        return pl.Series(name, table.numbers([name])[:, 0], nan_to_null=True)
    if table.cells[name].dtype.is_temporal():
        return table.cells[name]
    cells = table.values(name).str.strip_chars()
    if not (cells.count() and cells.str.contains(_DATE).all()):
        return cells
    try:
        return cells.str.to_datetime(time_zone="UTC")
    except pl.exceptions.PolarsError:
        raise ValueError(
            f"column {name!r} of {table.name} has a date that is wrong, or written unlike the rest."
        ) from None


def _mixed_rows(table: Table, named: list[str], besides: list[str]) -> tuple[list[str], Collection]:
    """Unless some are named, all the columns but ids and lists."""
    wanted = {*table.measure_columns(besides), *table.text_columns}
    lists = [own.name for own in table.cells if own.dtype.is_nested()]
    others = {*besides, *lists} | (set(table.number_columns) - wanted)
    columns = [_typed(table, name) for name in named or [name for name in table.cells.columns if name not in others]]
    if not named:
        columns = [own for own in columns if own.name in wanted or own.dtype != pl.String or not own.is_unique().all()]
    if not columns:
        raise ValueError(f"{table.name} has no column to compare but ids. Choose with `on`.")
    rows = Collection(table.name, "table", pl.DataFrame(columns).rows())
    return [own.name for own in columns], rows


def _column_of_lists(table: Table, named: list[str], besides: list[str], options: Options) -> str | None:
    """The compared column, if it holds lists that an array would misread or could not hold."""
    names = named or ([] if table.subject else table.measure_columns(besides) or table.cells.columns)
    if len(names) != 1 or not isinstance(kind := table.cells[names[0]].dtype, pl.List | pl.Array):
        return None
    cls = options.metric_name and class_named(options.metric_name)
    if kind.inner == pl.String:
        return names[0] if cls and not (options.tokens or options.ignore) and takes(cls, "ignore") else None
    if not named and (not cls or takes(cls, "ignore")) and set(table.text_columns) - set(besides):
        return None
    as_given = cls and issubclass(cls, SetMetric | DTW)
    return names[0] if kind.inner.is_integer() or (kind.inner.is_float() and as_given) else None


def typed_items(
    table: Table, named: list[str], besides: list[str], options: Options
) -> tuple[list[str], Collection] | None:
    """The columns and their items, or None if the table is to be compared as text or as an array."""
    if table.vectors is not None:
        return None
    cls = class_named(options.metric_name) if options.metric_name else object
    if issubclass(cls, Gower):
        return _mixed_rows(table, named, besides)
    if issubclass(cls, Haversine) and (places := named_coordinates(names := named or table.cells.columns)):
        names = [names[place] for place in places]
        return names, read(table.numbers(names), table.name)
    if name := _column_of_lists(table, named, besides, options):
        return [name], read(table.cells[name], table.name)
    return None


def usual_metric(items: Collection, are_vectors: bool, options: Options) -> str:
    """For numbers. Where one cell or a .npy row holds a whole vector, a similarity is meant as a cosine."""
    schema = Schema.of(items)
    if items.kind == "lists" and not (schema.doubtful or schema.flags) and len(schema.lengths) == 1:
        raise ValueError(
            f"the lists in {items.name} could be ids or vectors. "
            "Give `metric='jaccard'` for ids, and cosine or euclidean for vectors."
        )
    if are_vectors and options.min_similarity is not None and schema.default_metric == "euclidean":
        return "cosine"
    return schema.default_metric
