"""Numbers as people and spreadsheets write them: 1,234.5 or 1.234,5 or 1 234,5 or (12) or 5%."""

import numpy as np
import polars as pl

from howalike.tables.sources import Source

SHEET_ERRORS = ["#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!", "#SPILL!", "#CALC!"]
_MISSING = ["", "na", "n/a", "#n/a", "n.a.", "nan", "null", "none", "nil", "\\n", "-", "--", "–", "—", "?", "."]
_MARKS = {"point": ".", ".": ".", "dot": ".", "comma": ",", ",": ","}
_NAMES = {".": "point", ",": "comma"}
_MONEY = r"^(-?)(?:[A-Z]{0,2}\p{Sc}|USD|EUR|GBP|CHF|CNY|RMB)\s*|\s*(?:\p{Sc}|USD|EUR|GBP|CHF|CNY|RMB|元)$"
_NARROW = {chr(code + 0xFEE0): chr(code) for code in range(33, 127)} | dict.fromkeys("\xa0\u2009\u202f", " ")
_SAMPLE = 1000


def _tidied(cells: pl.Series) -> pl.Series:
    """Without spaces, currency and the other ways to write a sign. What stands for no value is null."""
    text = cells.str.replace_many(_NARROW).str.replace_all(r"\p{Cf}", "").str.strip_chars().str.strip_prefix("'")
    text = text.set(text.str.to_lowercase().is_in(_MISSING).fill_null(False), None)
    return text.str.replace(r"^[−–](.*)|^\((.*)\)$|^(\d.*)-$", "-$1$2$3").str.replace(_MONEY, "$1")


def _parsed(text: pl.Series, mark: str) -> pl.Series:
    """Null where a cell is no number under this decimal mark."""
    gap = "[, '’]" if mark == "." else "[. '’]"
    whole = rf"(?:\d*|[1-9]\d{{0,2}}(?:{gap}\d\d)*(?:{gap}\d{{3}})+)"  # pairs of digits too, as in India
    valid = text.str.contains(rf"(?i)^[-+]?(?:{whole}(?:[{mark}]\d*)?(?:e[-+]?\d+| ?%)?|inf|infinity)$")
    bare = text.str.replace_all(gap, "").str.replace(",", ".", literal=True).str.replace("%", "e-2", literal=True)
    return pl.select(pl.when(valid).then(bare.cast(pl.Float64, strict=False))).to_series()


def as_numbers(cells: pl.Series, mark: str) -> pl.Series:
    return _parsed(_tidied(cells), mark)


def without_points(cells: pl.Series) -> pl.Series:
    """A mixed column as text, with the number 1.234 spelt 1234e-3, which no decimal comma beside it can change."""
    text = cells.struct["text"].alias(cells.name)
    parts = text.str.extract_groups(r"^(-?\d+)\.(\d+)(?:[eE]([-+]?\d+))?$").struct.unnest()
    power = pl.col("3").cast(int, strict=False).fill_null(0) - pl.col("2").str.len_bytes()
    spelt = parts.select(pl.format("{}{}e{}", "1", "2", power)).to_series()
    return text.zip_with((cells.struct["kind"] != "number") | spelt.is_null(), spelt)


def sample_of(text: list[pl.Series]) -> pl.DataFrame:
    """The first filled cells of each column of text, as rows of (column, cell). So a wide table costs no more."""
    text = [column.filter(column != "").head(_SAMPLE) if len(column) > _SAMPLE else column for column in text]
    names = pl.Series([column.name for column in text], dtype=pl.String)
    places = np.arange(len(text)).repeat([len(column) for column in text])
    return pl.DataFrame({"column": names[places], "cell": end_to_end(text)}).filter(pl.col("cell") != "")


def end_to_end(columns: list[pl.Series]) -> pl.Series:
    return pl.concat(columns, rechunk=True) if columns else pl.Series(dtype=pl.String)


def mostly(sample: pl.DataFrame, found: pl.Series) -> set[str]:
    """The columns of a sample in which `found` is more often true than false."""
    shares = sample.select("column", found=found).group_by("column").mean()
    return set(shares.filter(pl.col("found") > 0.5)["column"])


def columns_of_numbers(cells: pl.DataFrame) -> list[str]:
    """Those that are mostly numbers, or lists of them."""
    columns = cells.get_columns()
    sample = sample_of([column for column in columns if column.dtype == pl.String])
    found = mostly(sample, sample["cell"].cast(pl.Float64, strict=False).is_not_null())
    sample = sample.filter(~pl.col("column").is_in(found))
    if sample["cell"].str.contains(r"\d").any():
        sample = sample.with_columns(_tidied(sample["cell"])).drop_nulls()
        found.update(*(mostly(sample, _parsed(sample["cell"], mark).is_not_null()) for mark in ".,"))

    def typed(column: pl.Series) -> bool:
        dtype = column.dtype.inner if isinstance(column.dtype, pl.List | pl.Array) else column.dtype
        return dtype.is_numeric() and column.null_count() < len(column)

    return [column.name for column in columns if column.name in found or typed(column)]


def _marks_in(cells: pl.DataFrame) -> set[str]:
    """The decimal marks under which alone some cell is a number."""
    corner = cells[:_SAMPLE, :100]
    text = _tidied(
        sample_of([corner[name] for name in columns_of_numbers(corner) if corner[name].dtype == pl.String])["cell"]
    )
    point, comma = (_parsed(text, mark).is_not_null() for mark in ".,")
    return {mark for mark, only in ((".", point & ~comma), (",", comma & ~point)) if only.any()}


def _given_mark(given: str | None) -> str | None:
    if given is not None and given.lower() not in _MARKS:
        raise ValueError(f"--decimal must be point or comma, not {given!r}.")
    return given and _MARKS[given.lower()]


def has_decimal_comma(source: Source, cells: pl.DataFrame, separator: str) -> bool:
    """Whether numbers that are added to a file should have one. Semicolons between cells are a sign of it."""
    if (given := _given_mark(source.reading.decimal)) or separator == ",":
        return given == ","
    marks = _marks_in(cells)
    return marks == {","} or (separator == ";" and marks != {"."})


def _unambiguous(columns: list[pl.Series]) -> dict[str, np.ndarray]:
    """Of some columns of text, those that hold only numbers as programs write them, which leave no doubt."""
    cells, start = end_to_end(columns), end_to_end([column.head(_SAMPLE) for column in columns])
    values = cells.cast(pl.Float64, strict=False)

    def any_by_column(found: pl.Series) -> np.ndarray:
        return np.logical_or.reduce(found.fill_null(False).to_numpy().reshape(len(columns), -1), axis=1)

    fractions = start.str.contains(".", literal=True) & ~start.str.contains(r"^[-+]?[1-9]\d?\d?\.\d{3}$")
    sure = any_by_column(fractions)  # 1.5 cannot be a thousand and a half, as 1.500 can
    sure |= sure.all() or ~any_by_column(cells.str.contains(".", literal=True))
    sure &= ~any_by_column(values.is_null() & (cells != ""))
    rows = values.to_numpy().reshape(len(columns), -1)
    return {columns[n].name: rows[n] for n in np.flatnonzero(sure)}


def _column(source: Source, table: pl.DataFrame, column: str, comma_likely: bool) -> pl.Series:
    """The decimal mark is the one that the column shows, or else the user's, or else the one that the file shows."""
    cells, given = table[column].cast(pl.String), _given_mark(source.reading.decimal)

    def place(wrong: pl.Series) -> tuple[int, str]:
        row = int(wrong.arg_true()[0])
        return row, f"{source}, row {row + 1}, column {column!r}: {cells[row]!r:.60}"

    text = _tidied(cells)
    point, comma = _parsed(text, "."), _parsed(text, ",")
    mark = "," if comma.count() > point.count() else "."
    if point.count() == comma.count() and (differ := point != comma).any():
        marks = {given} if given else _marks_in(table)
        if not marks and not comma_likely and not text.str.contains(",", literal=True).any():
            marks = {"."}
        if (len(marks) != 1 and text.str.contains(",", literal=True).any()) or not marks:
            row, cell = place(differ)
            raise ValueError(
                f"{cell} is ambiguous. Give `decimal='point'` if it means {point[row]:g}, "
                f"or `decimal='comma'` if it means {comma[row]:g}."
            )
        mark = "," if marks == {","} else "."
    values = comma if mark == "," else point
    if (wrong := values.is_null() & text.is_not_null()).any():
        row, cell = place(wrong)
        if point[row] is None and comma[row] is None:
            way = "If that row holds units, delete it. Else correct" if row == 0 and values.count() else "Correct"
            raise ValueError(f"{cell} is not a number. {way} or empty the cell, or choose columns with `on`.")
        raise ValueError(f"{cell} does not fit the decimal {_NAMES[mark]} of the column's other cells. Correct it.")
    return values


def _vectors(source: Source, cells: pl.Series) -> np.ndarray:
    if isinstance(cells.dtype, pl.List):
        lengths = cells.list.len()
        width = next(iter(lengths.drop_nulls()), 1)
        if len(others := (lengths != width).arg_true()):
            row = others[0]
            raise ValueError(f"{source}, row {row + 1}, column {cells.name!r}: {lengths[row]} numbers, not {width}.")
        cells = cells.list.to_array(width)
    return cells.to_numpy()


def matrix(source: Source, table: pl.DataFrame, columns: list[str], comma_likely: bool) -> np.ndarray:
    if not columns:
        raise ValueError(f"{source} has no column of numbers.")
    chosen = list(map(table.get_column, columns))
    text = [cells for cells in chosen if cells.dtype == pl.String]
    known = _unambiguous(text) if text else {}

    def values(cells: pl.Series) -> np.ndarray:
        if cells.name in known:
            return known[cells.name]
        if cells.dtype.is_numeric() or cells.dtype == pl.Boolean:
            return cells.cast(pl.Float64).to_numpy()
        if not cells.dtype.is_nested():
            return _column(source, table, cells.name, comma_likely).to_numpy()
        if not columns_of_numbers(cells.to_frame()):
            raise ValueError(f"column {cells.name!r} of {source} does not hold numbers. Choose columns with `on`.")
        return _vectors(source, cells)

    return np.column_stack(list(map(values, chosen))).astype(float, copy=False)
