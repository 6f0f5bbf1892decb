"""Legal forms of organizations."""

import functools
import re

import polars as pl

from howalike.records.normalization.lexicons import list_words, map_variants
from howalike.records.normalization.scripts import fold_character
from howalike.records.normalization.strings import replace_phrases, transform_matching

UNSPACED_LEGAL_FORMS = list_words("legal_forms", "unspaced")
LEADING_LEGAL_FORMS = list_words("legal_forms", "leading")


@functools.cache
def _list_cleanco_forms() -> list[str]:
    from cleanco.termdata import terms_by_country, terms_by_type

    terms = {term for table in (terms_by_type, terms_by_country) for terms in table.values() for term in terms}
    return sorted({" ".join(re.findall(r"\w+", term.replace(".", ""))) for term in terms})


@functools.cache
def _map_phrases() -> dict[str, str]:
    """Map each legal form of several words, with and without diacritics, to a single token."""
    phrases = {form: form.replace(" ", "") for form in _list_cleanco_forms() if " " in form and len(form) > 5}
    phrases |= map_variants("legal_forms", "phrases")
    return {
        "".join(fold_character(character, keep_diacritics) for character in phrase): token
        for phrase, token in phrases.items()
        for keep_diacritics in (False, True)
    }


@functools.cache
def list_legal_forms() -> list[str]:
    """Return the tokens that are legal forms at the end of a name."""
    abbreviations = map_variants("words", "abbreviations")
    forms = [*_list_cleanco_forms(), *_map_phrases().values(), *list_words("legal_forms", "trailing")]
    words = {abbreviations.get(form, form) for form in forms if re.fullmatch("[a-z]{2,}", form)}
    words -= set(list_words("legal_forms", "excluded"))
    return sorted(words | {*UNSPACED_LEGAL_FORMS, *LEADING_LEGAL_FORMS})


def expand_parenthesized_forms(texts: pl.Series) -> pl.Series:
    """Expand the Japanese and Korean short forms, such as (株)."""
    return texts.str.replace_many(map_variants("legal_forms", "parenthesized"))


def contract_legal_forms(texts: pl.Series) -> pl.Series:
    """Replace each legal form of several words in tokenized `texts` with one token."""
    phrases = _map_phrases()
    return transform_matching(texts, "|".join(phrases), lambda subset: replace_phrases(subset, phrases))
