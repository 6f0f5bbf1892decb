"""Numbers, with an optional currency or unit."""

import numpy as np
import polars as pl
from numpy.typing import NDArray

from howalike.records.normalization import units
from howalike.records.normalization.lexicons import map_variants
from howalike.records.normalization.text import fold_text
from howalike.tables.numbers import as_numbers

_CURRENCIES = map_variants("units", "currencies")
_CURRENCY_CODES = "|".join([*_CURRENCIES, "chf", "cad", "aud"])
_UNIT = rf"(?:{units.SYMBOL}|^(?:{_CURRENCY_CODES})|(?:{_CURRENCY_CODES}|{'|'.join(units.MEASURES)})$)"
_BEYOND_FLOAT_PRECISION = r"^\D*(?:\d[, ']?){16,}(?:\.|\D*$)"


def _split_unit(texts: pl.Series) -> tuple[pl.Series, pl.Series]:
    """Return the text of each number, and its unit or null."""
    texts = units.mark_feet_and_inches(fold_text(texts))
    return texts.str.replace(rf"\s*{_UNIT}\s*", ""), texts.str.extract(_UNIT, 0).replace(_CURRENCIES)


def has_decimal_comma(texts: pl.Series) -> bool:
    """Return whether more of `texts` are numbers with a decimal comma than with a decimal point."""
    if not texts.str.contains(",", literal=True).any():
        return False
    numbers, _ = _split_unit(texts)
    return as_numbers(numbers, ",").count() > as_numbers(numbers, ".").count()


def parse_quantities(texts: pl.Series, decimal_comma: bool = False) -> pl.Series:
    """Return each number in its shortest form, followed by its canonical unit if it has one, or null."""
    number_texts, unit_texts = _split_unit(texts)
    marks = ",." if decimal_comma else ".,"
    numbers = as_numbers(number_texts, marks[0])
    if numbers.has_nulls():
        numbers = numbers.fill_null(as_numbers(number_texts, marks[1]))
    is_inexact = number_texts.str.contains(_BEYOND_FLOAT_PRECISION) | ~numbers.is_finite().fill_null(True)
    shortest = numbers.set(is_inexact, None).cast(pl.String).str.strip_suffix(".0")
    if unit_texts.null_count() == len(unit_texts):
        return shortest
    return units.convert_measures(shortest + (" " + unit_texts).fill_null(""))


def to_magnitudes(quantities: pl.Series) -> NDArray[np.float64]:
    """Return the number in each result of `parse_quantities`, or NaN."""
    return quantities.str.replace(r" [^\d]+$", "").cast(pl.Float64, strict=False).to_numpy()
