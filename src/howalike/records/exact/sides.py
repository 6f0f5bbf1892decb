"""What is compared of a table: its text or its numbers, and the keys that rows must share."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from howalike.backends.base import Workload
from howalike.documents.corpus import are_documents
from howalike.inputs.collection import Collection, read
from howalike.inputs.text import ignored_names
from howalike.inputs.tokens import tokenizer_named
from howalike.metrics.base import Metric
from howalike.metrics.blanks import Gower, NanEuclidean
from howalike.metrics.names import class_named, takes
from howalike.records.exact.typed_items import typed_items, usual_metric
from howalike.records.explanation import PairExplanation
from howalike.records.options import DEFAULT_IGNORE, Options
from howalike.records.partition_keys import resolve_columns
from howalike.tables.table import VECTOR, Table
from howalike.wording import plural, some_of


def _named(table: Table, on: list[str] | None, same: list[str] | None, side: int = 0) -> tuple[list[str], list[str]]:
    """The columns that the user named, and the keys, which are not compared unless they are named too."""
    return list(map(table.column, on or ())), resolve_columns(table, same, side)


def _columns_of_numbers(table: Table, named: list[str], besides: list[str], metric: str | None) -> list[str]:
    """The columns to compare as vectors, or none if the rows are to be compared as text."""
    if table.vectors is not None:
        return [VECTOR]
    if metric and not takes(class_named(metric), "ignore"):  # it has no use for text
        if not (names := named or table.measure_columns(besides)):
            raise ValueError(f"{metric} compares numbers, and {table.name} has no column of them.")
        return names
    if (metric and not takes(class_named(metric), "tokens") and metric.lower() != "hamming") or table.subject:
        return []
    if named:
        names = named if set(named) <= set(table.number_columns) else []
    else:
        names = [] if set(table.text_columns) - set(besides) else table.measure_columns(besides)
    if table.long_numbers(names):  # Those are ids, of which every digit counts.
        return []
    # One column of digits is as likely to be telephone numbers or bar codes, which are near only as text.
    return names if len(names) > 1 or any(table.cells[name].dtype.is_nested() for name in names) else []


def document_column(table: Table, options: Options) -> str | None:
    """The one compared column, if it holds documents."""
    named, besides = _named(table, options.on, options.same)
    if table.subject and named in ([], [table.subject]):
        return table.subject if table.files else None
    if _columns_of_numbers(table, named, besides, None):
        return None
    texts = named or [name for name in table.text_columns if name not in besides]
    return texts[0] if len(texts) == 1 and are_documents(table.values(texts[0])) else None


def holds_records(table: Table, options: Options, includes_numbers: bool) -> bool:
    """Whether the compared cells are records, and not vectors, sequences or documents.

    If `includes_numbers`, so are rows of numbers, unless they are an array or a column of lists.
    """
    named, besides = _named(table, options.on, options.same)
    if table.subject and named in ([], [table.subject]):
        return False
    if numeric := _columns_of_numbers(table, named, besides, None):
        return (
            includes_numbers
            and table.vectors is None
            and not any(table.cells[name].dtype.is_nested() for name in numeric)
        )
    return document_column(table, options) is None


@dataclass(frozen=True)
class Side:
    """What is compared of one table."""

    table: Table
    columns: list[str]
    items: Collection
    coded: pl.Series | None  # the texts, if their numbers, letters and places tell them apart
    chosen_for_user: bool

    @classmethod
    def of(cls, table: Table, options: Options) -> Side:
        named, besides = _named(table, options.on, options.same)
        if typed := typed_items(table, named, besides, options):
            return cls(table, *typed, None, not named)
        if names := _columns_of_numbers(table, named, besides, options.metric_name):
            return cls._of_numbers(table, names, not named, options)
        names = named or [table.obvious_column("`on`", besides)]
        return cls._of_text(table, names, not named, options.allow_different_numbers)

    @classmethod
    def _of_numbers(cls, table: Table, names: list[str], chosen: bool, options: Options) -> Side:
        rows = table.numbers(names) if table.vectors is None else table.vectors
        if long := table.long_numbers(names):
            raise ValueError(
                f"column {long[0]!r} of {table.name} has numbers of too many digits to measure exactly. "
                "If they are ids, give the column to `same`, or compare it as text."
            )
        takes_blanks = options.metric_name and issubclass(class_named(options.metric_name), NanEuclidean | Gower)
        gaps = int(np.isnan(rows).any(axis=1).sum()) - len(table.set_aside) if rows.dtype.kind == "f" else 0
        if gaps and not takes_blanks:
            remark = f"A number is missing from {plural(gaps, 'row')} of {table.name}. Such a row matches nothing."
            table.source.remarks.append(remark)
        return cls(table, names, read(rows, table.name), None, chosen)

    @classmethod
    def _of_text(cls, table: Table, names: list[str], chosen: bool, any_numbers: bool) -> Side:
        joined = pl.concat_str([table.values(name) for name in names], separator=" ", ignore_nulls=True)
        texts = pl.select(joined.replace("", None)).to_series()
        coded = None if any_numbers or table.subject or are_documents(texts) else texts
        return cls(table, names, read(texts, table.name), coded, chosen)

    @property
    def numeric(self) -> bool:
        return self.items.kind in ("array", "lists", "table")

    @property
    def shown_columns(self) -> list[str]:
        """Those that tell a reader which row this is. Vectors and documents are too long to."""
        if self.table.subject and self.columns == [self.table.subject]:
            return self.table.cells.columns[:1]
        cells = self.table.cells
        return [name for name in self.columns if name in cells and not cells[name].dtype.is_nested()]

    def facing(self, table: Table, options: Options) -> Side:
        """The second table's side: the same columns, if it has them and no others are named."""
        alike = self.columns if all(map(table.find, self.columns)) else None
        named, besides = _named(table, options.right_on or alike, options.same, -1)
        if self.numeric and (typed := typed_items(table, named, besides, options)):
            return Side(table, *typed, None, not named)
        if self.numeric:
            return Side._of_numbers(table, named or table.measure_columns(besides), not named, options)
        if table.vectors is not None:
            raise ValueError(f"{table.name} holds numbers, and cannot be compared with the text of {self.table.name}.")
        names = named or [table.obvious_column("`right_on`", besides)]
        return Side._of_text(table, names, not named, self.coded is None)

    def metric_for(self, options: Options) -> Metric:
        usual = "levenshtein" if self.table.subject == "sequence" else "cosine"
        if self.numeric and not options.metric_name:
            usual = usual_metric(self.items, len(self.columns) == 1, options)
        name = options.metric_name or usual
        cls = class_named(name)
        numbers = {"p": options.p, "window": options.window}
        for option, given in {"tokens": options.tokens, "ignore": options.ignore, **numbers}.items():
            if given is not None and not takes(cls, option):
                raise ValueError(f"`{option}` does not apply to {name}.")
            if given and self.numeric and option not in numbers:
                raise ValueError(f"`{option}` is for text, and these are {self}.")
        keywords: dict[str, Any] = {option: given for option, given in numbers.items() if given is not None}
        if "hamming" in cls.names and not (self.numeric or options.tokens):  # Letters must keep their places.
            keywords["ignore"] = ignored_names(options.ignore or ["case", "width"])
        elif not self.numeric:
            keywords["tokens"] = tokenizer_named(options.tokens or "chars")
            keywords["idf"] = "cosine" in cls.names
            keywords["ignore"] = ignored_names(options.ignore) if options.ignore else DEFAULT_IGNORE
        return cls(**{keyword: value for keyword, value in keywords.items() if takes(cls, keyword)})

    def describe(self, metric: Metric) -> str:
        if self.numeric:
            given = [(name, value) for name in ("p", "window") if (value := getattr(metric, name, None)) is not None]
            return metric.name + "".join(f" with {name} = {value:g}" for name, value in given)
        tokens, ignore = metric.arguments.get("tokens"), getattr(metric, "ignore", ())
        name = f"TF-IDF {metric.name}" if getattr(metric, "idf", False) else metric.name
        return name + (f" on {tokens}" if tokens else "") + (f", ignoring {', '.join(ignore)}" if ignore else "")

    def compared(self, other: Side, metric: Metric) -> str:
        """The start of a summary."""
        return f"Compared {self}{'' if other is self else f' with {other}'} by {self.describe(metric)}"

    @property
    def described(self) -> pl.DataFrame:
        kind, count = "number" if self.numeric else "text", len(self.columns)
        return pl.DataFrame({"column": self.columns, "kind": [kind] * count, "weight": [1 / count] * count})

    def explained(self, row: int, other: Side, other_row: int, metric: Metric) -> PairExplanation:
        """One row against one of the `other` side, from which the metric learns."""
        items = metric.prepare(other.items, Workload.of(other.items, self.items))
        similarity = items.score(items.encode(self.items), np.array([row]), np.array([other_row])).similarity.item()
        left, right = str(self.items.values[row]), str(other.items.values[other_row])
        line = {"column": " + ".join(self.columns), "left": left, "right": right, "similarity": similarity}
        return PairExplanation(None, similarity, f"by {self.describe(metric)}", pl.DataFrame([line]))

    def __str__(self) -> str:
        if self.table.vectors is not None:
            return f"the rows of {self.table.name}"
        if self.items.kind == "table":
            rows = self.items.values
            coded = [name for n, name in enumerate(self.columns) if any(type(row[n]) is str for row in rows)]
            remark = f" (as categories: {some_of(coded, 10)})" if coded else ""
            return f"the columns {some_of(self.columns, 10)} of {self.table.name}{remark}"
        if self.items.kind == "lists":
            return f"the lists in {self.columns[0]!r} of {self.table.name}"
        if self.numeric:
            return f"the numbers in {some_of(self.columns, 10)} of {self.table.name}"
        guessed = self.chosen_for_user and len(self.columns) == 1 < self.table.cells.width and not self.table.subject
        how = " (its one column of text)" if guessed else ""
        return f"column {some_of(self.columns, 10, ' + ')} of {self.table.name}{how}"
