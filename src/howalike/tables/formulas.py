"""Text that a spreadsheet would run as a formula, and the apostrophe that keeps it text."""

import polars as pl

from howalike.wording import plural

_SIGNS, _FIGURE = r"[-+][-+\s($\"'\[{]*", r"[\d.,]+(?:[eE][-+]?\d+)?[\s)%]*"
_CELL = r"\$?[A-Za-z]{1,3}\$?\d+[\s%]*"
_FORMULAS = [
    r"=.",
    r"[-+@].*(?:\p{L}[\w.]*\(|\|.*!|![$A-Za-z]+\$?\d)",  # a function, another program, or another sheet
    rf"{_SIGNS}(?:{_FIGURE}[-+*/^&=<>][-+=>\s(]*)+(?:{_FIGURE}$|[$A-Za-z\"])",  # a sum
    rf"(?:{_SIGNS}|@)(?:{_CELL})+(?:$|[-+*/^&=<>:)])",  # a cell
    rf"{_SIGNS}(?:[^\"]*\"|(?i:true|false))\s*[-+*/^&=<>]",  # text or a truth value in a formula
]
_RUNS = rf"[\t\r\n]*(?:{'|'.join(_FORMULAS)})"


def would_run(cells: pl.Series) -> pl.Series:
    """The places of such cells: =1+1, -2+3, +A1 and @SUM(A1), but not -5, +44 20 or @name."""
    return cells.str.contains(rf"(?s)^{_RUNS}").arg_true()


def unguarded(cells: pl.Series) -> pl.Series:
    """As they were before a guard was put on them."""
    return cells.str.replace(rf"(?s)^'({_RUNS})", "$1") if cells.str.starts_with("'").any() else cells


def formula_remarks(formulas: int, guarded: bool) -> list[str]:
    cells = plural(formulas, "cell")
    if guarded:
        return [f"Put ' before {cells} that a spreadsheet would run as a formula."] if formulas else []
    return [f"A spreadsheet would run {cells} as a formula; -o with .csv or .xlsx prevents that."] if formulas else []
