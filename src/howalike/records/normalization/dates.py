"""Dates and times. A parsed date is YYYYMMDD, YYYYMM or YYYY, followed by a token for any time of day."""

import numpy as np
import polars as pl
from numpy.typing import NDArray

from howalike.records.normalization.lexicons import map_variants
from howalike.records.normalization.strings import evaluate_expression, transform_matching
from howalike.records.normalization.text import fold_text

_MONTHS = map_variants("months", "prefixes")
_MONTH = rf"\b({'|'.join(_MONTHS)})[a-z]{{0,7}}\.?"
_SEPARATOR = r"[-/. 年月년월]+"
_DATE = (
    rf"^(?<first>\d{{1,4}})(?:{_SEPARATOR}(?<second>\d{{1,2}})(?:{_SEPARATOR}(?<third>\d{{1,4}}))?)?[年月日년월일.]?"
    r"(?:[ t,]+(?<hour>\d{1,2}):(?<minute>\d\d)(?::(?<seconds>\d\d(?:\.\d+)?))? ?(?<half>[ap]m)?(?<zone>.*))?$"
)
_SECONDS_PER_DAY = 86_400


def _number_months(texts: pl.Series) -> pl.Series:
    """Rewrite dates that name their month with the year first, or with the day first if the year has two digits."""
    text = pl.first().str.replace(r"^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? ", "")
    text = text.str.replace(r"(\d)(?:st|nd|rd|th|er)\b", "$1").str.replace_all(r" (?:de|of) | g\.?$", " ")
    text = text.str.replace(rf"^{_MONTH}[ -]*(\d{{1,2}}),?[ -]+", "$2 $1 ").str.strip_chars()
    month = text.str.extract(_MONTH).replace_strict(_MONTHS, default=None)
    text = text.str.replace(rf"{_MONTH},?", "#")
    text = text.str.replace(r"^(\d{1,2})[-/. ]*#[-/. ]*([0-3]\d)\b", "20$2-#-$1")
    text = text.str.replace(r"^(\d{1,2})[-/. ]*#[-/. ]*(\d\d)\b", "19$2-#-$1")
    text = text.str.replace(r"^(\d{1,2})[-/. ]*#[-/. ]*(\d{4})", "$2-#-$1").str.replace(r"^#[-/. ]*(\d{4})$", "$1-#")
    return evaluate_expression(texts, text.str.splitn("#", 2).struct[0] + month + text.str.splitn("#", 2).struct[1])


def _split_dates(texts: pl.Series) -> pl.DataFrame:
    """Return the parts of each date, and its values as YYYYMMDD: `unambiguous`, `day_first` and `month_first`."""
    texts = fold_text(texts).str.replace(r"^([12]\d{3})(?:(\d\d)(\d\d))?(?:\.0)?$", "$1-$2-$3").str.strip_suffix("--")
    texts = transform_matching(texts, _MONTH, _number_months)
    parts = texts.str.extract_groups(_DATE).struct.unnest()
    parts = parts.with_columns(pl.col("first", "second", "third", "hour").cast(pl.Int32, strict=False))
    first, second, third = pl.col("first"), pl.col("second"), pl.col("third")
    year = pl.when(third >= 100).then(third).when(third < 40).then(third + 2000).otherwise(third + 1900)
    day_first = year * 10000 + second * 100 + first
    month_first = year * 10000 + first * 100 + second
    year_first = first * 10000 + second.fill_null(0) * 100 + third.fill_null(0)
    unambiguous = (
        pl.when(first.is_between(1000, 2999) | (first > 2999) & third.is_not_null())
        .then(pl.when(third.fill_null(0) < 100).then(year_first))
        .when(first > 12)
        .then(day_first)
        .when(second > 12)
        .then(month_first)
    )
    return parts.with_columns(unambiguous=unambiguous, day_first=day_first, month_first=month_first)


def is_day_first(texts: pl.Series) -> bool:
    """Infer the order of day and month.

    A number over 12 is a vote for its order, and so is a reading that equals an unambiguous date in `texts`.
    """
    if not texts.str.contains(r"^\s*\d\d?\D").any():
        return True
    unambiguous = pl.col("unambiguous")

    def count_votes(order: str, day: str) -> pl.Expr:
        is_evident = (pl.col(day) > 12) & (pl.col("first") <= 31)
        is_confirmed = unambiguous.is_null() & pl.col(order).is_in(unambiguous.drop_nulls().implode())
        return (is_evident | is_confirmed).sum()

    return _split_dates(texts).select(count_votes("day_first", "first") >= count_votes("month_first", "second")).item()


def parse_dates(texts: pl.Series, day_first: bool = True) -> pl.Series:
    """Return each date in canonical form, or null."""
    date = pl.coalesce("unambiguous", "day_first" if day_first else "month_first").cast(pl.String)
    date = date.str.replace(r"^(\d{4})0000$|^(\d{6})00$", "$1$2")
    hour = pl.coalesce(pl.col("hour") % 12 + 12 * (pl.col("half") == "pm").cast(pl.Int32), "hour")
    time = hour.cast(pl.String).str.zfill(2) + pl.col("minute") + pl.col("seconds").fill_null("00")
    zone = pl.col("zone").str.replace_all(r"[\s:]|z|utc|\+00:?00", "")
    time = (" " + time.str.replace(r"\.0*$|(\.\d*[1-9])0+$", "$1") + zone).replace(" 000000", "")
    return _split_dates(texts).select(date + time.fill_null("")).to_series()


def to_day_numbers(dates: pl.Series) -> NDArray[np.float64]:
    """Return the days since 1970 of each result of `parse_dates`, or NaN. A partial date counts as its first day."""
    pattern = r"^(\d{4})(\d\d)?(\d\d)?(?: (\d\d)(\d\d)(\d\d(?:\.\d+)?)\S*)?$"
    parts = dates.str.extract_groups(pattern).struct.unnest().cast(pl.Float64, strict=False).to_numpy()
    is_date = ~np.isnan(parts[:, 0])
    year, month, day, hour, minute, second = np.nan_to_num(parts).T
    months = ((year - 1970) * 12 + np.maximum(month, 1) - 1).astype(np.int64).astype("datetime64[M]")
    days = months.astype("datetime64[D]").astype(np.float64) + np.maximum(day, 1) - 1
    return np.where(is_date, days + (hour * 3600 + minute * 60 + second) / _SECONDS_PER_DAY, np.nan)
