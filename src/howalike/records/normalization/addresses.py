"""Address conventions that tokenization alone does not unify."""

import polars as pl

from howalike.records.normalization.strings import replace_patterns, transform_matching

_REPLACEMENTS = [
    (r"(\p{L}{3})(strasse\b|str\.|str\s+\d)", "$1 $2"),  # German compounds
    (r"(^|, ?)c/\s*(\p{L}{3})", "${1}calle $2"),
    (r"(\d+)丁目(\d+)(?:番地?|-)?(?:(\d+)号?)?", "$1 $2 $3 "),  # Japanese block numbers
]


def normalize_address_forms(texts: pl.Series) -> pl.Series:
    """Separate the street type from the street name, and reduce Japanese block numbers to digits."""
    pattern = r"\Sstr(?:asse|\.| \d)|c/|丁目"
    return transform_matching(texts, pattern, lambda subset: replace_patterns(subset, _REPLACEMENTS))
