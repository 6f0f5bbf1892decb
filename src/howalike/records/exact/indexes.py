"""A saved index as one side of a comparison, with the table that it came from."""

import io
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import polars as pl

from howalike.backends.base import Workload
from howalike.inputs.collection import DESCRIPTIONS
from howalike.inputs.joining import joined
from howalike.metrics.base import Metric
from howalike.operations import storage
from howalike.records.exact.sides import Side
from howalike.records.options import Options
from howalike.tables.cells import as_text
from howalike.tables.sources import INDEX, Source
from howalike.tables.table import VECTOR, Table
from howalike.wording import plural

_NOT_CHOSEN = "howalike.any_column"  # a key in the stored table's metadata, if the user named no column


def is_index(path: Path) -> bool:
    return path.suffix.lower() == INDEX


def _stacked(upper: pl.DataFrame, lower: pl.DataFrame) -> pl.DataFrame:
    """A column that one lacks is blank there, and one whose types differ becomes text."""
    clashing = [name for name, dtype in upper.schema.items() if lower.schema.get(name, dtype) != dtype]
    frames = [cells.with_columns(as_text(cells[name]) for name in clashing) for cells in (upper, lower) if cells.width]
    return pl.concat(frames, how="diagonal")


def _cells(path: Path, source: storage.SourceTable | None, count: int) -> pl.DataFrame:
    try:
        cells = pl.read_parquet(io.BytesIO(source.parquet)) if source else pl.DataFrame()
        if cells.height <= count:
            return cells
    except pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError:
        pass
    raise ValueError(f"{path} is not a valid howalike index (bad table). Rebuild it.")


def load(path: Path, any_numbers: bool) -> tuple[Side, Metric]:
    items, metric, source = storage.read(path)
    if items.kind not in ("text", "array", "nothing") and not source:
        raise ValueError(f"{path} holds {DESCRIPTIONS[items.kind]}, which no table does. Open it with Index.load.")
    numeric, cells = items.kind not in ("text", "nothing"), _cells(path, source, len(items))
    columns, subject = source[1:] if source else ([VECTOR if numeric else "text"], None)
    vectors = items.values if columns == [VECTOR] and VECTOR not in cells and numeric else None
    texts = [] if numeric else [text or None for text in items.values]
    if vectors is not None:
        cells = pl.select(row=pl.int_range(1, len(items) + 1))
    elif cells.height < len(items) or not source:  # added from Python, so known only by what is compared
        rest = [None] * (len(items) - cells.height) if numeric else texts[cells.height :]
        dtype = cells.schema[columns[0]] if numeric else pl.String
        cells = _stacked(cells, pl.Series(columns[0], rest, dtype).to_frame())
    unchosen = source is not None and _NOT_CHOSEN in pl.read_parquet_metadata(io.BytesIO(source.parquet))
    coded = None if numeric or any_numbers or subject == "sequence" else pl.Series(texts, dtype=pl.String)
    return Side(Table(Source(path), cells, subject=subject, vectors=vectors), columns, items, coded, unchosen), metric


def as_table(path: Path, table: Table, options: Options) -> tuple[Table, Options] | None:
    """The index's table and the options that compare `table` with it as records, unless it has a metric of its own."""
    saved, metric = load(path, any_numbers=True)
    if saved.numeric or saved.table.subject or repr(metric) != repr(saved.metric_for(Options())):
        return None
    if saved.chosen_for_user or options.right_on:
        return saved.table, options
    on = options.on or (saved.columns if all(map(table.find, saved.columns)) else None)
    return saved.table, replace(options, on=on, right_on=saved.columns)


def save(path: Path, side: Side, metric: Metric) -> None:
    parquet = io.BytesIO()
    side.table.frame.write_parquet(parquet, metadata={_NOT_CHOSEN: ""} if side.chosen_for_user else None)
    source = storage.SourceTable(parquet.getvalue(), side.columns, side.table.subject)
    storage.write(path, storage.Stored(side.items, metric, source))


def alike(saved: Side, metric: Metric, table: Table, options: Options) -> Side:
    """The side of a new table that can be compared with a saved one: the same columns, unless others are named."""
    columns = saved.columns if not options.on and all(map(table.find, saved.columns)) else options.on
    name = metric.name if saved.numeric else "levenshtein"
    side = Side.of(table, Options(columns, same=options.same, metric=name, allow_different_numbers=saved.coded is None))
    if side.numeric != saved.numeric:
        holds = "numbers" if saved.numeric else "text"
        raise ValueError(f"{saved.table.name} holds {holds}, unlike {side}. Choose with `on`.")
    return side


def extended(saved: Side, new: Side) -> Side:
    """A new column goes under the saved one whose name differs just in letter case, width or spaces."""
    added = new.table.frame
    names = {own: name for name in saved.table.frame.columns if (own := new.table.find(name)) and name not in added}
    added = added.rename({own: name for own, name in names.items() if own not in saved.table.frame})
    table = Table(saved.table.source, _stacked(saved.table.frame, added), subject=saved.table.subject)
    return Side(table, saved.columns, joined([saved.items, new.items]), None, saved.chosen_for_user)


def check_metric(saved: Side, metric: Metric, options: Options) -> None:
    """An index has its metric, so options may only repeat it."""
    asked = saved.metric_for(replace(options, metric=options.metric_name or metric.name))
    given: dict[str, Any] = {"name": options.metric_name, "tokens": options.tokens, "ignore": options.ignore}
    given |= {"p": options.p, "window": options.window}
    if any(value is not None and getattr(asked, key) != getattr(metric, key, None) for key, value in given.items()):
        raise ValueError(
            f"{saved.table.name} compares by {saved.describe(metric)}. "
            "Leave out `metric`, `tokens`, `ignore`, `p` and `window`, or make a new index with them."
        )


@dataclass(frozen=True)
class Indexed:
    path: Path
    everything: Side
    new: Side
    metric: Metric
    replaced: bool

    def sentences(self) -> Iterator[str]:
        yield f"Indexed {self.new} by {self.new.describe(self.metric)}."
        added, total = (plural(len(side.table), "row") for side in (self.new, self.everything))
        yield f"{added} added; {self.path} now has {total}."
        if self.replaced:
            yield "It replaced the earlier index; `add` would have kept those rows."


def index(table: Table, path: Path, options: Options, add: bool) -> Indexed:
    """Save a table's rows as an index, or `add` them to those that it has."""
    from filelock import FileLock

    options, target = replace(options, allow_different_numbers=True), path.resolve()
    with FileLock(target.with_name(f".{target.name}.lock"), mode=0o666):  # Every user must be able to take it.
        replaced = path.exists() and not add
        if add and path.exists():
            earlier, metric = load(path, any_numbers=True)
            check_metric(earlier, metric, options)
            new = alike(earlier, metric, table, options)
            everything = extended(earlier, new)
        else:
            open_choice = not (options.on or table.subject or options.ask_for_exact_search)
            several = open_choice and len(table.text_columns) > 1  # The model of records will then use them all.
            new = Side.of(table, replace(options, on=table.text_columns) if several else options)
            everything = new = replace(new, chosen_for_user=not options.on)
            metric = new.metric_for(options)
        metric.prepare(everything.items, Workload.of(everything.items))  # Bad rows are refused now, and not by match.
        save(path, everything, metric)
    return Indexed(path, everything, new, metric, replaced)
