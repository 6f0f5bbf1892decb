"""The types of field: how each is parsed and compared."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np
import polars as pl
from numpy.typing import NDArray

from howalike.kernels.records.layout import (
    AS_CODE,
    AS_DATE,
    AS_LATITUDE,
    AS_LONGITUDE,
    AS_NAME,
    AS_NUMBER,
    AS_PHONE,
    AS_TEXT,
)
from howalike.records.normalization import dates, identifiers, phones, quantities
from howalike.records.normalization.text import fold_text, tokenize_text

KindName = Literal[
    "text", "person", "company", "address", "phone", "email", "url", "date", "number", "quantity",
    "latitude", "longitude", "code", "category",
]  # fmt: skip


def parse_text(texts: pl.Series) -> pl.Series:
    """Tokenize `texts`. E-mail addresses, URLs and ISBNs are parsed as such."""
    tokens = tokenize_text(fold_text(texts, keep_diacritics=True))
    indices = texts.str.contains(identifiers.SELF_DESCRIBING).arg_true()
    if len(indices) == 0:
        return tokens
    parsed = identifiers.parse_self_describing(texts.gather(indices))
    return tokens.scatter(indices, parsed.fill_null(tokens.gather(indices)))


@dataclass(frozen=True)
class FieldType:
    kind: KindName  # the public name
    method: int = AS_TEXT
    parser: Callable[..., pl.Series] = parse_text
    # Infers the second argument of `parser` from a column, such as the order of day and month.
    infer_format: Callable[[pl.Series], bool] | None = None
    to_numbers: Callable[[pl.Series], NDArray[np.float64]] | None = None

    def parse_values(self, texts: pl.Series, *column_format: bool) -> pl.Series:
        """Return the tokens of each value. A value that `parser` rejects is treated as text."""
        tokens = self.parser(texts, *column_format)
        rejected = tokens.is_null().arg_true()
        return tokens.scatter(rejected, parse_text(texts.gather(rejected))) if len(rejected) else tokens


def _make_numeric_type(kind: KindName, method: int) -> FieldType:
    return FieldType(kind, method, quantities.parse_quantities, quantities.has_decimal_comma, quantities.to_magnitudes)


# The keys that are not a `KindName` are subtypes that only inference assigns.
FIELD_TYPES = {
    "text": FieldType("text"),
    "person": FieldType("person", AS_NAME),
    "given_name": FieldType("person", AS_NAME),
    "family_name": FieldType("person", AS_NAME),
    "company": FieldType("company"),
    "address": FieldType("address"),
    "area": FieldType("address"),
    "postcode": FieldType("address", AS_CODE, identifiers.parse_codes),
    "phone": FieldType("phone", AS_PHONE, phones.parse_phones),
    "email": FieldType("email", AS_CODE, identifiers.parse_emails),
    "url": FieldType("url", AS_CODE, identifiers.parse_urls),
    "date": FieldType("date", AS_DATE, dates.parse_dates, dates.is_day_first, dates.to_day_numbers),
    "number": _make_numeric_type("number", AS_NUMBER),
    "quantity": _make_numeric_type("quantity", AS_NUMBER),
    "latitude": _make_numeric_type("latitude", AS_LATITUDE),
    "longitude": _make_numeric_type("longitude", AS_LONGITUDE),
    "code": FieldType("code", AS_CODE, identifiers.parse_codes, to_numbers=quantities.to_magnitudes),
    "category": FieldType("category"),
}
PERSON_TYPES = ("person", "given_name", "family_name")
NAMING_TYPES = (*PERSON_TYPES, "text", "company")
