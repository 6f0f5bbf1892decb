"""Telephone numbers."""

import polars as pl

from howalike.records.normalization.strings import evaluate_expression, transform_matching
from howalike.records.normalization.text import fold_text

DIALING_FORMAT = r"^\+\d|^\(\d+\)|^0\d+[ -]\d|\d{3}[ .-]\d{4}$|^1[3-9]\d{9}$"
_SEPARATOR = r"\s*[;,|、]\s*| / | or "
# One repeated digit, or too few digits to call.
_PLACEHOLDER = rf"^(?:\d{{0,3}}|{'|'.join(f'{digit}{{7,}}' for digit in range(1, 10))})$"


def _parse_number(text: pl.Expr) -> pl.Expr:
    text = text.str.replace(r"\.0$|\s*(?:ext|x|转)\D*\d+$|\(0\)", "")
    digits = text.str.replace_all(r"\D", "").str.strip_chars_start("0").str.replace(_PLACEHOLDER, "")
    return pl.when(text.str.contains(r"^(?:\D{0,7}[\d\s()+./-]{5,}|[\d\s()+-]*)$")).then(digits)


def _parse_lists(texts: pl.Series) -> pl.Series:
    numbers = texts.str.replace_all(_SEPARATOR, ";").str.split(";").list.eval(_parse_number(pl.element()))
    return numbers.list.unique().list.sort().list.join(" ", ignore_nulls=False).str.strip_chars()


def _parse_formatted(texts: pl.Series) -> pl.Series:
    texts = fold_text(texts)
    numbers = evaluate_expression(texts, _parse_number(pl.first()))
    list_indices = texts.str.contains(_SEPARATOR).arg_true()
    return numbers.scatter(list_indices, _parse_lists(texts.gather(list_indices))) if len(list_indices) else numbers


def parse_phones(texts: pl.Series) -> pl.Series:
    """Return the digits of each number without extension or leading zeros, sorted if there are several, or null."""
    return transform_matching(texts, rf"[^0-9]|^0|{_PLACEHOLDER}", _parse_formatted)
