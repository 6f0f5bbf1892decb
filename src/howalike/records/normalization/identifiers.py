"""E-mail addresses, URLs, DOIs, ISBNs and other codes. Each parser returns null for a value of another type."""

import polars as pl

from howalike.records.normalization.strings import evaluate_expression, map_matching, transform_matching
from howalike.records.normalization.text import fold_text

EMAIL = r"[^@\s<>,;:]+@[^@\s<>,;]+\.[^@\s<>,;]+"
URL = r"(?i)^\s*(?:https?://|www\.|(?:doi:? ?)?10\.\d{4,9}/)\S+\s*$"
ISBN = r"^(?:97[89][ -]?(?:\d[ -]?){9}\d|\d{1,5}-\d{1,7}-\d{1,7}-[\dxX])$"
# Values that have a parser of their own in a column of any type.
SELF_DESCRIBING = rf"^\s*(?:mailto:)?{EMAIL}\s*$|{ISBN}|{URL}"


def _extract_emails(texts: pl.Series) -> pl.Series:
    addresses = texts.str.replace_all(r"\s*@\s*", "@").str.extract_all(EMAIL)
    return addresses.list.unique().list.sort().list.join(" ").replace("", None)


def parse_emails(texts: pl.Series) -> pl.Series:
    """Return the addresses in each value, in lower case and sorted."""
    return transform_matching(fold_text(texts), r"[\s<>,;:]", _extract_emails)


def parse_urls(texts: pl.Series) -> pl.Series:
    """Return the labels of the host name, then the path as one token with its case. A DOI becomes a path alone."""
    text = pl.first().str.strip_chars()
    doi = text.str.to_lowercase().str.extract(r"^(?:(?:https?://)?(?:dx\.|www\.)?doi\.org/|doi:? ?)?(10\.\d{4,9}/\S+)$")
    pattern = r"(?i)^(?:https?://)?(?:www\.)?([\w-]+(?:[.:][\w-]+)+)/?(\S*?)/?$"
    host = text.str.extract(pattern, 1).str.to_lowercase().str.replace_all(r"[.:]", " ")
    path = text.str.extract(pattern, 2)
    return evaluate_expression(texts, pl.coalesce("/" + doi, (host + " /" + path).str.strip_suffix(" /")))


def _shorten_isbn(digits: str) -> str:
    """Convert a valid ISBN-13 with the prefix 978 to its ISBN-10."""
    if sum(int(digit) * (1, 3)[index % 2] for index, digit in enumerate(digits)) % 10:
        return digits
    body = digits[3:12]
    return body + "0123456789x"[sum(index * int(digit) for index, digit in enumerate(body, 1)) % 11]


def parse_codes(texts: pl.Series) -> pl.Series:
    """Keep letters, digits and the boundaries between groups of digits. 060614 and 60614.0 both become 60614."""
    text = pl.first()
    text = pl.when(text.str.contains(ISBN)).then(text.str.replace_all("[ -]", "")).otherwise(text)
    text = text.str.replace(r"^(\d+)\.0+$", "$1").str.replace_all(r"[^\p{L}\p{N}.+#]+", " ")
    text = text.str.replace_all(r"(\D)\.|\.$", "$1").str.replace_all(r" *([^\d ]) *|^ +| +$", "$1")
    codes = map_matching(evaluate_expression(fold_text(texts), text), r"^978[0-9]{10}$", _shorten_isbn)
    return codes.str.replace(r"^0+(\d)", "$1")


def parse_self_describing(texts: pl.Series) -> pl.Series:
    """Parse values that match `SELF_DESCRIBING`."""
    others = parse_codes(texts).zip_with(texts.str.contains(ISBN), parse_emails(texts))
    return parse_urls(texts).zip_with(texts.str.contains(URL), others)
