"""Folding and tokenization of free text. What they remove does not distinguish two entities."""

import html

import polars as pl

from howalike.records.normalization import units
from howalike.records.normalization.addresses import normalize_address_forms
from howalike.records.normalization.lexicons import list_words, load_lexicon
from howalike.records.normalization.organizations import (
    UNSPACED_LEGAL_FORMS,
    contract_legal_forms,
    expand_parenthesized_forms,
)
from howalike.records.normalization.scripts import IDEOGRAPH, NON_ASCII, fold_characters
from howalike.records.normalization.strings import map_matching, replace_patterns, transform_matching

CHINESE_DIGITS = "零一二三四五六七八九"
_PLACEHOLDER = rf"^[(\[<]?(?:{load_lexicon('words')['placeholders'].replace('\n', '')})[)\]>]?$"
_LETTER = rf"[\p{{L}}\p{{M}}\p{{N}}--{IDEOGRAPH}]"
_ASCII_TOKEN = r"-?[a-z0-9]+(?:\.[0-9][a-z0-9]*)*[#+~]*|[$%]"
_TOKEN = "|".join(
    [
        *UNSPACED_LEGAL_FORMS,
        f"(?:{'|'.join(sorted(list_words('chinese', 'places'), key=len, reverse=True))})[省市]?",
        f"[{CHINESE_DIGITS}十]+",
        IDEOGRAPH,
        rf"-?{_LETTER}+(?:\.[0-9]{_LETTER}*)*[#+~]*",
        r"\p{Emoji_Presentation}",
        units.SYMBOL,
    ]
)
# PS-LX350 becomes pslx350; 1,50 becomes 1.5; 2nd and 02 become 2.
_NUMBER_REPLACEMENTS = [
    (r"(\d),(\d{3}),(\d{3})\b", "$1$2$3"),
    (r"([1-9]\d*),(\d{3})(\D|$)", "$1$2$3"),
    (r"(\d),(\d)", "$1.$2"),
    (r"(\d\.\d*[1-9])0+(\D|$)|(\d)\.0+([^\d.]|$)", "$1$2$3$4"),
    (r"(^|\s)\.(\d)", "${1}0.$2"),
    (r"(^|[^a-z0-9.])0+(\d)", "$1$2"),
    (r"(\d)(?:st|nd|rd|th)(?-u:\b)", "$1"),
    (r"([a-z])[-/]([a-z]*\d)", "$1$2"),
    (r"(\d[a-z]*)[-/]([a-z]{1,4}(?-u:\b)|[a-z]+\d)", "$1$2"),
    (r"(^|[^0-9])\.(\d)", "$1 $2"),
]
# A sign stays on a number, and a suffix on a short token (C#, and A- as a~). <5 becomes "under 5".
_PUNCTUATION_REPLACEMENTS = [
    (r"['`]", ""),
    (r"(</?[a-z][^<>]*)>|[-=]>", "$1 "),  # the end of an HTML tag, or an arrow
    (r"(?:<=?|≤)\s*(-?\d)", " under $1"),
    (r"(?:>=?|≥)\s*(-?\d)", " over $1"),
    (r"~", " "),
    (r"(?-u:\b)([a-z])\.([a-z])\.?(?:([a-z])\.?)?(?:([a-z])\.?)?(?-u:\b)", "$1$2$3$4"),
    (r"((?:^|[\s(])[a-z]{1,2})-(\s*$|[,;)]|\s)", "$1~$2"),
    (r"([a-z0-9]{4}|\d)#|[#+]+([a-z0-9])", "$1 $2"),
    (r"([^\s(:=])-+|-+(\D|$)", "$1 $2"),
]


def fold_text(texts: pl.Series, keep_diacritics: bool = False) -> pl.Series:
    """Fold case, width, invisible characters and variant forms. A null or a placeholder becomes the empty string."""
    texts = map_matching(texts.fill_null(""), r"&#?\w+;", html.unescape)
    texts = units.spell_out_prefixes(texts)
    texts = transform_matching(texts, NON_ASCII, lambda subset: fold_characters(subset, keep_diacritics))
    return texts.str.to_lowercase().str.strip_chars().str.replace(_PLACEHOLDER, "")


def _normalize_numbers(texts: pl.Series) -> pl.Series:
    texts = units.mark_feet_and_inches(texts)
    return transform_matching(
        texts, r"[,./-]|\b0|\d[snrt]", lambda subset: replace_patterns(subset, _NUMBER_REPLACEMENTS)
    )


def _split_ascii(texts: pl.Series) -> pl.Series:
    return texts.str.extract_all(_ASCII_TOKEN).list.join(" ")


def _split_unicode(texts: pl.Series) -> pl.Series:
    tokens = expand_parenthesized_forms(texts).str.extract_all(_TOKEN).list.join(" ")
    return tokens.str.replace_all(r"(\S{2})[省市]", "$1")


def tokenize_text(texts: pl.Series) -> pl.Series:
    """Return the tokens of each folded text, separated by single spaces."""
    texts = normalize_address_forms(texts)
    texts = transform_matching(texts, r"\d", _normalize_numbers)
    texts = transform_matching(
        texts, r"['`~.#+<>≤≥-]", lambda subset: replace_patterns(subset, _PUNCTUATION_REPLACEMENTS)
    )
    needs_split = r"^[\x00-\x7f]*(?:[\x00-\x7f--[a-z0-9 ]]|  |^ | $)[\x00-\x7f]*$"
    texts = transform_matching(texts, needs_split, _split_ascii)
    texts = transform_matching(texts, NON_ASCII, _split_unicode)
    return contract_legal_forms(units.convert_measures(texts))
