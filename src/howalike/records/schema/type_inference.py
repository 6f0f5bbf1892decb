"""Inference of a column's type from its values, with its name as a hint."""

import functools
import re
import unicodedata

import numpy as np
import polars as pl

from howalike.records.normalization import dates, identifiers, phones, quantities
from howalike.records.normalization.lexicons import list_words, load_lexicon, map_variants
from howalike.records.normalization.organizations import LEADING_LEGAL_FORMS, UNSPACED_LEGAL_FORMS, list_legal_forms
from howalike.records.normalization.people import list_given_names
from howalike.records.normalization.scripts import fold_character
from howalike.records.normalization.text import fold_text
from howalike.tables.hashing import hash_texts

HINTS = tuple(load_lexicon("column_names"))
METADATA_HINTS = ("timestamp", "source", "balance", "note")  # of columns that describe a record, and not its entity
_SAMPLE_SIZE = 300
_MAX_CATEGORIES = 300
_DATE_HINTS = ("date", "birth_date", "timestamp")
_CONTACT_TYPES = ("email", "phone", "address", "birth_date")
_PERSON_NAME = r"[^\W\d_]+(?:[ ,.'-]+[^\W\d_]+){1,3}\.?|[\u4e00-\u9fff](?: ?[\u4e00-\u9fff]){1,2}"
_DIGIT_GROUPS = re.compile(r"\d+")


@functools.cache
def _compile_hint(hint: str) -> re.Pattern[str]:
    return re.compile(rf"(?<![a-z])(?:{load_lexicon('column_names')[hint].replace('\n', '')})(?![a-z])")


@functools.lru_cache(maxsize=1024)
def fold_column_name(name: str) -> str:
    """Return the words of a column's name in folded form. camelCase and digits start a new word."""
    spaced = re.sub(r"[\W_]+|(?<=[a-z])(?=[A-Z\d])", " ", unicodedata.normalize("NFKC", name)).lower().strip()
    return spaced if spaced.isascii() else "".join(map(fold_character, spaced))


@functools.lru_cache(maxsize=1024)
def infer_hint(name: str) -> str | None:
    """Return the entry of HINTS that a column's `name` suggests."""
    return next((hint for hint in HINTS if _compile_hint(hint).search(fold_column_name(name))), None)


def sample_values(texts: pl.Series) -> pl.Series:
    """Return up to 300 distinct non-null values of `texts`, independently of their order."""
    distinct = texts.drop_nulls().unique()
    return distinct.gather(np.argsort(hash_texts(distinct))[:_SAMPLE_SIZE])


class _Sample:
    """Some distinct values of a column, without placeholders."""

    def __init__(self, texts: pl.Series) -> None:
        raw = sample_values(texts)
        folded = fold_text(raw)
        self.raw = raw.filter(folded != "")
        self.texts: list[str] = folded.filter(folded != "").to_list()

    def compute_fraction(self, pattern: str) -> float:
        """Return the fraction of the folded values in which the regular expression `pattern` occurs."""
        return sum(map(bool, map(re.compile(pattern).search, self.texts))) / len(self.texts)

    def compute_parsed_fraction(self, parsed: pl.Series) -> float:
        return parsed.count() / len(self.texts)


def _is_date(sample: _Sample, hint: str | None) -> bool:
    if hint in ("phone", "id", "code") or sample.compute_fraction(r"\d\d.*\d\d") < 0.6:
        return False
    if sample.compute_fraction(r"^\d{4}(?:\.0)?$") > 0.5:  # A bare year is a date only by its column's name.
        return hint in _DATE_HINTS and sample.compute_fraction(r"^(?:1[0-9]|20)\d\d\b") > 0.9
    if sample.compute_fraction(r"^-?[\d,]+(?:\.\d+)?$") > 0.5:
        return sample.compute_fraction(r"^(?:1[5-9]|20)\d\d[01]\d[0-3]\d(?:\.0)?$") > 0.7
    parsed = dates.parse_dates(sample.raw)
    return parsed.str.contains(r"^[12]\d{3}(?:[01]\d|$)").sum() > 0.6 * len(parsed)


def _infer_number_type(sample: _Sample, hint: str | None) -> str | None:
    if sample.compute_fraction(r"^\D{0,5}\d[^a-z]*(?:e[-+]?\d+)?\D{0,8}$") < 0.9:
        return None
    if sample.compute_fraction(r"^-?\d+(?:\.\d+)?$") < 0.9:
        parsed = quantities.parse_quantities(sample.raw)
        if sample.compute_parsed_fraction(parsed) < 0.9:
            return None
        if parsed.str.contains("[a-z]$").sum() > len(parsed) / 2:
            return "quantity"
    if hint in ("latitude", "longitude"):
        return hint
    has_fixed_length = sample.compute_fraction(r"^\d{5,}$") > 0.8 and len(set(map(len, sample.texts))) <= 3
    return "code" if has_fixed_length or hint == "code" else "number"


def _infer_structured_type(sample: _Sample, hint: str | None) -> str | None:
    if sample.compute_fraction(identifiers.EMAIL) > (0.2 if hint == "email" else 0.6):
        return "email" if sample.compute_fraction(r"\s\S+\s\S+\s") < 0.5 else None
    if sample.compute_fraction(identifiers.URL) > (0.2 if hint == "url" else 0.6):
        return "url"
    if sample.compute_fraction(r"\d") < 0.5:
        return None
    if _is_date(sample, hint):
        return "date"
    min_dialing_fraction = 0.2 if len(sample.texts) >= 20 else 0.5
    if hint == "phone" or (hint is None and sample.compute_fraction(phones.DIALING_FORMAT) > min_dialing_fraction):
        parsed = phones.parse_phones(sample.raw)
        if parsed.str.contains(r"^\d{7,15}\b").sum() > len(parsed) / 2:
            return "phone"
    code_fraction = sample.compute_fraction(r"^(?!.*[a-z]{3}.*\s|.*\s.*[a-z]{3})[ -~]*\d[ -~]*$")
    if code_fraction > 0.6 and hint in ("area", "address"):
        return "postcode" if hint == "area" else "area"
    if number_type := _infer_number_type(sample, hint):
        return number_type
    short_fraction = sample.compute_fraction(r"^(?!.*\s.*\s)[^,;|*<>]{4,40}$")
    is_code = (code_fraction > 0.8 and short_fraction > 0.8) or (hint == "code" and code_fraction > 0.5)
    return "code" if is_code and hint not in ("name", "title") else None


@functools.cache
def _load_word_sets() -> dict[str, set[str]]:
    """Return the legal forms, street types and given names, with their abbreviations."""
    abbreviations = map_variants("words", "abbreviations")
    word_sets = {
        "legal_forms": set(list_legal_forms()),
        "street_types": set(list_words("words", "street_types")),
        "given_names": set(list_given_names()),
    }
    for words in word_sets.values():
        words.update([short for short, full in abbreviations.items() if full in words])
    return word_sets


def _infer_text_type(sample: _Sample, hint: str | None, is_repetitive: bool) -> str:
    word_sets = _load_word_sets()
    word_lists = [re.findall(r"\w+", text.replace(".", "")) or [""] for text in sample.texts]
    count = len(word_lists)
    if hint in ("area", "address", "company"):
        return hint
    legal_count = sum(
        len(words) > 1 and (words[-1] in word_sets["legal_forms"] or words[0] in LEADING_LEGAL_FORMS)
        for words in word_lists
    )
    if legal_count / count + sample.compute_fraction("|".join(UNSPACED_LEGAL_FORMS)) > 0.3:
        return "company"
    if hint in ("given_name", "family_name", "person") and sum(len(words) <= 5 for words in word_lists) > 0.8 * count:
        return hint
    street_count = sum(
        len(words) <= 12 and not word_sets["street_types"].isdisjoint(words) and bool(_DIGIT_GROUPS.search(text))
        for words, text in zip(word_lists, sample.texts)
    )
    if street_count / count + sample.compute_fraction(r"[路街道巷村].*\d+ ?号|丁目|strasse \d") > 0.6:
        return "address"
    if is_repetitive and hint not in ("name", "title"):
        return "category"
    if hint in (None, "name") and sample.compute_fraction(rf"^(?!.*\b(?:the|and|of)\b)(?:{_PERSON_NAME})$") > 0.85:
        family_names = "".join(list_words("chinese", "family_names"))
        given_name_count = sum(not word_sets["given_names"].isdisjoint(words) for words in word_lists)
        # The values of a second table may be in pinyin, and then do not count against the Chinese ones.
        chinese_fraction = max(sample.compute_fraction(r"^[\u4e00-\u9fff]"), 0.5)
        has_family_names = sample.compute_fraction(f"^[{family_names}]") > 0.6 * chinese_fraction
        is_evident = given_name_count > 0.25 * count or has_family_names
        return "person" if is_evident else "person_or_text"
    return "text"


def _infer_type(texts: pl.Series, hint: str | None) -> str:
    sample = _Sample(texts)
    if not sample.texts:
        return "blank"
    present_count = texts.count()
    max_categories = min(max(present_count / 20, present_count**0.5 + 1), _MAX_CATEGORIES)
    is_repetitive = present_count >= 12 and texts.drop_nulls().n_unique() <= max_categories
    type_name = _infer_structured_type(sample, hint)
    if type_name in ("code", "phone") and is_repetitive and hint is None:  # such as 3_poor or 1990-1994
        return "category"
    return type_name or _infer_text_type(sample, hint, is_repetitive)


def infer_types(columns: list[pl.Series], hints: list[str | None]) -> list[str]:
    """Return a key of FIELD_TYPES for each of a table's `columns`, or "blank" for one without values.

    Values that have only the shape of personal names are taken for such if the table has contact details.
    """
    type_names = list(map(_infer_type, columns, hints))
    has_contacts = not set(_CONTACT_TYPES).isdisjoint([*type_names, *hints])
    ambiguous_type = "person" if has_contacts else "text"
    return [ambiguous_type if type_name == "person_or_text" else type_name for type_name in type_names]
