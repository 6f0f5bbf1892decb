"""A user's table: a cleaned view to compare, and the original rows to write."""

import functools
import re
import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import polars as pl

from howalike.runtime import threads
from howalike.tables import numbers
from howalike.tables.cells import MIXED, as_text
from howalike.tables.encodings import DetectedEncoding
from howalike.tables.formulas import unguarded
from howalike.tables.original import Original
from howalike.tables.sampling import SAMPLED_ROWS, drawn_rows
from howalike.tables.sources import Source
from howalike.wording import did_you_mean

VECTOR = "vector"
_WORDY = r"\p{Han}|(?:^|\s)[^\s\d]*\p{L}[^\s\d]*(?:\s|$)"
_WHOLE = re.compile(r"-?[0-9]{1,18}").fullmatch
_LONG_NUMBER = r"^[^\d.,]{0,4}(?:9\d{15}|[1-9]\d{16}|\d{1,3}(?:\D\d{3}){5})"  # past what a float holds exactly
_NO_MEASURE = re.compile(
    r"(?i:(?:.*[ _])?(?:id|no\.?|(?<!to.)date|zip|postcode|phone)|row|index|#|unnamed: 0)|.*[a-z]I[Dd]"
    r"|.*(?:编号|序号|日期|邮编|电话)"
)


def _folded(name: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


@dataclass(frozen=True)
class Table:
    """Compare `values`, `numbers` or `cells`, and write `beside` or `kept`. All of them have the same rows.

    A row that is `set_aside`, such as one of totals, is blank in what is compared and whole in what is written.
    """

    source: Source
    frame: pl.DataFrame  # every cell as it came
    subject: str | None = None  # the column to compare, where the format tells
    vectors: np.ndarray | None = None  # an array's rows, which go by the name VECTOR and are not among the cells
    set_aside: Sequence[int] = ()
    separator: str = ","
    lines: pl.Series | None = None  # each row's own JSON
    metadata: dict[str, str] | None = None  # of a Parquet file
    files: Sequence[Path] | None = None  # each row's, in a folder of text files
    headers: Sequence[Sequence[str]] = ()  # the distinct lists of column names, if it was stacked from shards
    encoding: DetectedEncoding | None = None  # None if it was given, or is Unicode

    def __post_init__(self) -> None:
        # Polars takes such a name for a pattern. With a space it does not, and a user's name for it still finds it.
        names = self.frame.columns
        for place, name in enumerate(names):
            if re.fullmatch(r"(?s)\*|\^.*\$", name):
                while name in names:
                    name += " "
                names[place] = name
        self.frame.columns = names

    @classmethod
    def of(cls, frame: pl.DataFrame, name: str = "the table") -> Table:
        """From a frame in memory, which messages call by `name`. No row is set aside."""
        return cls(Source(Path(name)), frame.clone())

    @property
    def name(self) -> str:
        return str(self.source)

    def __len__(self) -> int:
        return self.frame.height

    @functools.cached_property
    def original(self) -> Original:
        comma = numbers.has_decimal_comma(self.source, self.cells, self.separator)
        return Original(self.frame, self.separator, comma, self.lines, metadata=self.metadata, encoding=self.encoding)

    def beside(self, *added: Original | pl.DataFrame) -> Original:
        """Every row as it came, and then the added columns."""
        return self.original.beside(*added)

    def kept(self, rows: np.ndarray) -> Original:
        """The rows that a mask or some places pick, as they came."""
        return (self.original if self.vectors is None else Original(pl.DataFrame({VECTOR: self.vectors}))).take(rows)

    def taken(self, rows: pl.Series) -> Original:
        """The rows at some places, as they came. A null place gives a blank row."""
        return self.original.take(rows)

    def only(self, rows: np.ndarray | slice) -> Table:
        """Some rows, to compare."""
        return Table(self.source, self._compared[rows], self.subject, separator=self.separator, headers=self.headers)

    @property
    def sample(self) -> Table:
        """All of a small table, or else rows enough to tell what its columns are."""
        return self if len(self) <= SAMPLED_ROWS or self.vectors is not None else self._drawn

    @functools.cached_property
    def _drawn(self) -> Table:
        return self.only(threads.aside(drawn_rows, self.cells))

    def in_parts[T](self, work: Callable[[Table, int], T], label: str) -> list[T]:
        """`work` on some rows at a time, and the place of the first of them."""
        blocks = threads.blocks(len(self), SAMPLED_ROWS)
        return threads.run(work, [(self.only(slice(start, stop)), start) for start, stop in blocks], label)

    def without_set_aside(self) -> Table:
        """For work that gives no row back, and cannot do with blank ones."""
        rows = np.delete(np.arange(len(self)), self.set_aside)
        return replace(self, frame=self.frame[rows], set_aside=()) if self.set_aside else self

    @functools.cached_property
    def _compared(self) -> pl.DataFrame:
        """Blank in the rows that are set aside, and for formulas that have no value."""
        frame = self.frame
        if self.set_aside:
            frame = frame.select(pl.all().gather(pl.int_range(len(self), eager=True).scatter(self.set_aside, None)))
        mixed = (cells for cells in frame if cells.dtype == MIXED)
        return frame.with_columns(pl.when(cells.struct["kind"] != "formula").then(cells) for cells in mixed)

    @functools.cached_property
    def cells(self) -> pl.DataFrame:
        """Each column with one type: text, unless the format has types and one of them holds all its cells."""
        frame = Original(self._compared).to_frame()
        return frame.with_columns(as_text(cells) for cells in frame if isinstance(cells.dtype, pl.BaseExtension))

    @functools.cached_property
    def _spellings(self) -> dict[str, list[str]]:
        spellings: dict[str, list[str]] = {}
        for name in self.cells.columns if self.vectors is None else [VECTOR]:
            spellings.setdefault(_folded(name), []).append(name)
        return spellings

    def find(self, wanted: str) -> str | None:
        """The column of that name, or the only one that differs just in letter case, width or stray spaces."""
        alike = self._spellings.get(_folded(wanted), [])
        return wanted if wanted in alike else alike[0] if len(alike) == 1 else None

    def column(self, wanted: str) -> str:
        if (name := self.find(wanted)) is None:
            several = all(map(self.find, re.split("[,，]", wanted)))
            hint = "For several, repeat the option." if several else did_you_mean(wanted, self.cells.columns)
            if any(_folded(str(cell)) == _folded(wanted) for row in self.cells.head(10).rows() for cell in row):
                hint += " If the names are in a later row, give `header_row`."
            raise ValueError(f"{self.name} has no column {wanted!r}. {hint}")
        return name

    def values(self, column: str) -> pl.Series:
        """A column's cells as text, with null for the blank ones, NaN and a spreadsheet's errors, such as #N/A."""
        cells = self._compared[column]
        cells = unguarded(as_text(cells.fill_nan(None) if cells.dtype.is_float() else cells))
        return cells.set(cells.str.strip_chars().is_in(["", *numbers.SHEET_ERRORS]).fill_null(False), None)

    def numbers(self, columns: list[str]) -> np.ndarray:
        """A row of floats for each row, with NaN for what is missing. A column of vectors is spread out."""
        if self.vectors is not None:
            return self.vectors.astype(float, copy=False)
        return numbers.matrix(self.source, self._for_numbers, columns, self.separator == ";")

    @functools.cached_property
    def _for_numbers(self) -> pl.DataFrame:
        pairs = zip(self._compared, self.cells)
        untyped = (own for own, view in pairs if own.dtype == MIXED and view.dtype == pl.String)
        return self.cells.with_columns(map(numbers.without_points, untyped))

    def long_numbers(self, columns: list[str]) -> list[str]:
        """Those of some columns that have a whole number which `numbers` may round, as an id of 18 digits."""
        chosen = map(self.cells.get_column, columns if self.vectors is None else [])
        flat = (cells.explode() if cells.dtype in (pl.List, pl.Array) else cells for cells in chosen)
        text = [as_text(cells) for cells in flat if not cells.dtype.is_float()]
        if not numbers.end_to_end(text).str.contains(_LONG_NUMBER).any():  # One search is quick for a wide table.
            return []
        return [cells.name for cells in text if cells.str.contains(_LONG_NUMBER).any()]

    @functools.cached_property
    def number_columns(self) -> list[str]:
        """Those that are mostly numbers."""
        return numbers.columns_of_numbers(self.cells) if self.vectors is None else [VECTOR]

    def number_labels(self, names: list[str], width: int) -> list[str]:
        """A name for each of the `width` numbers that these columns give a row. Those of a vector count from 1."""
        widths = [1] * width if len(names) == width else [self.numbers([name]).shape[1] for name in names]
        return [f"{name}[{n + 1}]" if count > 1 else name for name, count in zip(names, widths) for n in range(count)]

    def measure_columns(self, besides: Sequence[str] = ()) -> list[str]:
        """The columns of numbers, less ids, dates and the like. A lone column of vectors comes alone."""
        names = [name for name in self.number_columns if name not in besides]
        if self.vectors is not None:
            return names
        types = self.cells.schema
        if len(vectors := [name for name in names if types[name].is_nested()]) == 1:
            return vectors
        counting = self.without_set_aside()._counting_columns()
        return [name for name in names if name not in counting and not _NO_MEASURE.fullmatch(name)]

    def _counting_columns(self) -> set[str]:
        """Those that go up by one from row to row."""
        if len(self) < 10:
            return set()
        starts = zip(self.cells.columns, *(map(str, self.cells.row(n)) for n in (0, 1)))
        likely = (name for name, a, b in starts if _WHOLE(a) and _WHOLE(b) and int(b) == int(a) + 1)
        steps = {name: self.values(name).cast(pl.Int64, strict=False).diff()[1:] for name in likely}
        return {name for name, step in steps.items() if step.eq_missing(1).all()}

    @functools.cached_property
    def text_columns(self) -> list[str]:
        """Those that are mostly words, and not numbers, dates or ids."""
        numeric, kinds = set(self.number_columns), (pl.String, pl.Categorical, pl.Enum)
        text = [cells.cast(pl.String) for cells in self.cells if cells.name not in numeric and cells.dtype in kinds]
        sample = numbers.sample_of(text)
        wordy = numbers.mostly(sample, sample["cell"].str.contains(_WORDY))
        return [name for name in self.cells.columns if name in wordy]

    def obvious_column(self, option: str, besides: list[str]) -> str:
        others = [self.subject] if self.subject else [name for name in self.cells.columns if name not in besides]
        choices = others if len(others) == 1 else [name for name in self.text_columns if name in others]
        if len(choices) != 1:
            listed = ", ".join(map(repr, choices or self.cells.columns))
            raise ValueError(f"which column of {self.name} should be compared? Give {option} with one of: {listed}.")
        return choices[0]
