import itertools
import random
from fractions import Fraction

import polars as pl
import pytest
from value_comparison import list_differences

from howalike.records.normalization.field_types import FIELD_TYPES

# Each unit's dimension and size, independently of the product's lexicon.
UNITS = {
    "µg": ("mass", Fraction(1, 10**6)),
    "mcg": ("mass", Fraction(1, 10**6)),
    "mg": ("mass", Fraction(1, 1000)),
    "g": ("mass", 1),
    "kg": ("mass", 1000),
    "ml": ("volume", 1),
    "l": ("volume", 1000),
    "mm": ("length", 1),
    "cm": ("length", 10),
    "km": ("length", 10**6),
    **{symbol: (symbol, 1) for symbol in ["$", "€", "£", "%", "'", '"', "Ω", "mΩ", "kΩ", "MΩ", "mW", "MW", "GB", "MB"]},
}


@pytest.mark.parametrize(("kind", "prefix"), [("quantity", ""), ("text", "Sample ")])
def test_quantities_normalize_alike_only_if_they_are_equal(kind, prefix):
    generator = random.Random(0)
    numbers = [
        "5",
        "50",
        "500",
        "5000",
        "0.5",
        "0.05",
        "-5",
        *(str(generator.randrange(10**5) / 100) for _ in range(30)),
    ]
    quantities = list(itertools.product(numbers, UNITS))
    texts = [prefix + number + generator.choice(["", " "]) * (unit != "'") + unit for number, unit in quantities]
    meanings = [(UNITS[unit][0], Fraction(number) * UNITS[unit][1]) for number, unit in quantities]
    normalized = FIELD_TYPES[kind].parse_values(pl.Series(texts)).to_list()
    assert len(set(normalized)) == len(set(meanings)) == len(set(zip(normalized, meanings)))


@pytest.mark.parametrize(
    ("first", "second"),
    [("$1,250.50", "1250.5"), ("(5)", "-5"), ("1.250,50 €", "EUR 1250.50"), ("0,75 l", "750ml"), ("12元", "¥12")],
)
def test_equivalent_amounts(first, second):
    assert list_differences(first, second, "number") == []


@pytest.mark.parametrize(("first", "second"), [("£7", "€7"), ("7%", "$7"), ("-7", "7"), ("1" * 18, "1" * 17 + "2")])
def test_different_amounts(first, second):
    assert list_differences(first, second, "number") == ["other_number"]
