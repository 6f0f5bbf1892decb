"""Units of measurement and currencies, wherever they occur in a value."""

import functools
import re
from decimal import Decimal

import polars as pl

from howalike.records.normalization.lexicons import list_words, load_lexicon
from howalike.records.normalization.strings import map_matching, replace_patterns, transform_matching

FOOT = "′"
INCH = "″"
SYMBOL = rf"[\p{{Sc}}%{FOOT}{INCH}]"
_CONVERSIONS: dict[str, str] = load_lexicon("units")["conversions"]
MEASURES = [*list_words("units", "plain"), *_CONVERSIONS]
_SPACED_UNITS = "|".join(unit for unit in MEASURES if unit.isascii())
_SCALED_UNITS = "|".join(" ?".join(unit) if not unit.isascii() else unit for unit in _CONVERSIONS)
_CANONICAL_UNITS = "|".join(sorted({size.split()[1] for size in _CONVERSIONS.values()}))


def spell_out_prefixes(texts: pl.Series) -> pl.Series:
    """Spell out the unit symbols that case folding or transliteration would confuse: µg with mg, MΩ with mΩ."""
    replacements = [
        (r"[µμ]([a-zA-Z]|[\u03a9\u2126])", "u$1"),
        (r"(\d\s?)M([WV]\b|[\u03a9\u2126])", "${1}mega$2"),
        (r"(\d\s?(?:mega|[kKmu])?)[\u03a9\u2126]", "${1}ohm"),
        (r"^\s*m([WV\u03a9\u2126])\s*$", "milli$1"),
        (INCH, '"'),
    ]
    pattern = rf"[µμ\u03a9\u2126{INCH}]|\d ?M[WV]|m[WV]"
    return transform_matching(texts, pattern, lambda subset: replace_patterns(subset, replacements))


def mark_feet_and_inches(texts: pl.Series) -> pl.Series:
    """Replace the quotation marks and words for feet and inches after a number with the prime symbols."""
    replacements = [
        (r"""(\d)(?:\s?(?:"|'')|[\s-]?inch(?:es)?\b)""", f"$1 {INCH} "),
        (r"(\d)(?:'(\d\d? )|'([^a-z0-9]|$)|[\s-]?(?:ft|feet|foot)\b)", f"$1 {FOOT} $2$3"),
    ]
    pattern = r"""\d[ -]?(?:["']|inch|f(?:ee|oo)?t)"""
    return transform_matching(texts, pattern, lambda subset: replace_patterns(subset, replacements))


def _convert_measure(match: re.Match[str]) -> str:
    factor, unit = _CONVERSIONS[match[2].replace(" ", "")].split()
    return f"{(Decimal(match[1]) * Decimal(factor)).normalize():f} {unit}"


def convert_measures(texts: pl.Series) -> pl.Series:
    """Express each quantity in tokenized `texts` as a number and a canonical unit: 0.5l becomes 500 ml."""

    def convert(subset: pl.Series) -> pl.Series:
        subset = subset.str.replace_all(rf"((?:^| )-?[0-9.]+)({_SPACED_UNITS})\b", "$1 $2")
        pattern = rf"(?<!\S)(-?[0-9]{{1,15}}(?:\.[0-9]{{1,10}})?) (?!(?:{_CANONICAL_UNITS})\b)({_SCALED_UNITS})(?!\S)"
        return map_matching(subset, rf"\d (?:{_SCALED_UNITS})\b", functools.partial(re.sub, pattern, _convert_measure))

    return transform_matching(texts, rf"[0-9] ?(?:{_SPACED_UNITS}|{_SCALED_UNITS})(?: |$)", convert)
