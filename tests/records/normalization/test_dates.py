import datetime

import polars as pl
import pytest
from value_comparison import list_differences

from howalike.records.normalization.dates import is_day_first, parse_dates, to_day_numbers


@pytest.mark.parametrize(
    "text",
    [
        *("1987-12-04", "04.12.1987", "4/12/87", "19871204", "Dec 4, 1987", "Friday, 4th December 1987", "04-Dec-87"),
        *(
            "4. Dezember 1987",
            "4 de diciembre de 1987",
            "4 décembre 1987",
            "4 de dezembro de 1987",
            "4 декабря 1987 г.",
        ),
        *("1987年12月4日", "1987년 12월 4일", "٠٤/١٢/١٩٨٧", "1987-12-04T00:00:00Z"),
    ],
)
def test_spellings_of_one_date(text):
    assert parse_dates(pl.Series([text])).item() == "19871204"


def test_day_numbers_equal_those_of_datetime():
    moments = [datetime.datetime(1650, 1, 1) + datetime.timedelta(hours=7919 * index) for index in range(500)]
    days = to_day_numbers(parse_dates(pl.Series([f"{moment:%d %B %Y %I:%M %p}" for moment in moments])))
    assert days == pytest.approx(
        [(moment - datetime.datetime(1970, 1, 1)) / datetime.timedelta(1) for moment in moments]
    )


def test_column_decides_order_of_day_and_month():
    assert is_day_first(pl.Series(["03/04/2020", "25/04/2020"]))
    assert not is_day_first(pl.Series(["03/04/2020", "04/25/2020"]))


@pytest.mark.parametrize(
    ("second", "expected"),
    [("1991", ["truncated"]), ("May 1991", ["truncated"]), ("1991-08-05", ["reordered"]), ("1993", ["other_number"])],
)
def test_partial_and_swapped_dates(second, expected):
    assert list_differences("1991-05-08", second, "date") == expected
