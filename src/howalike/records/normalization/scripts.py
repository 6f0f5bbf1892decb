"""Character-level normalization across writing systems."""

import functools
import re
import unicodedata
from collections.abc import Callable

import polars as pl

from howalike.records.normalization.lexicons import load_lexicon, map_variants
from howalike.records.normalization.strings import map_matching
from howalike.tables.hashing import split_chunks

NON_ASCII = r"[^\x00-\x7f]"
# Scripts in which each character is a token, because they have no spaces or a character is a syllable.
IDEOGRAPH = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]"
_MIXED_SCRIPTS = r"\p{Cyrillic}[a-zA-Z]|[a-zA-Z]\p{Cyrillic}"
_ARABIC_TATWEEL = "\u0640"


@functools.cache
def _load_converter(configuration: str) -> Callable[[str], str]:
    from opencc import OpenCC

    return OpenCC(configuration).convert


@functools.cache
def _load_variants() -> dict[str, str]:
    return map_variants("characters", "variants")


def _simplify_ideograph(character: str) -> str:
    # A Japanese form that is also a simplified Chinese character has a meaning of its own in Chinese.
    if not character.encode("gb2312", "ignore"):
        character = _load_converter("jp2t")(character)
    return _load_converter("t2s")(character)


def romanize_text(text: str) -> str:
    """Transliterate `text` to lower-case ASCII. Chinese becomes pinyin."""
    from anyascii import anyascii

    return anyascii(text).lower()


@functools.cache
def fold_character(character: str, keep_diacritics: bool = False) -> str:
    """Return the canonical form of a lower-case NFKC `character`."""
    if character in _load_variants():
        return _load_variants()[character]
    name = unicodedata.name(character, "")
    category = unicodedata.category(character)
    if name.startswith("CJK"):
        return _simplify_ideograph(character)
    is_vowel_point = category == "Mn" and name.startswith(("ARABIC", "HEBREW"))
    is_modifier = name.startswith(("COMBINING", "VARIATION", "MODIFIER"))
    if category == "Cf" or is_modifier or is_vowel_point or character == _ARABIC_TATWEEL:
        return ""
    if name.startswith("LATIN") and keep_diacritics and unicodedata.decomposition(character):
        return character
    is_sign = category in ("Nd", "Pd", "Pi", "Pf") or name == "MINUS SIGN"
    if is_sign or name.startswith(("LATIN", "GREEK", "CYRILLIC")):
        return romanize_text(character)
    return character


def _unify_word_script(match: re.Match[str]) -> str:
    """Rewrite a word that mixes Latin and Cyrillic letters in the script of its unambiguous letters."""
    word = match[0]
    latin = load_lexicon("characters")["latin_homoglyphs"]
    cyrillic = load_lexicon("characters")["cyrillic_homoglyphs"]
    if not re.search("[а-яА-Я]", word):
        return word
    if any(character.isascii() and character not in latin for character in word):
        return word.translate(str.maketrans(cyrillic, latin))
    return word.translate(str.maketrans(latin, cyrillic))


def fold_characters(texts: pl.Series, keep_diacritics: bool) -> pl.Series:
    """Fold case, width, variant forms and invisible characters, and transliterate Greek and Cyrillic."""
    texts = texts.str.replace_all("[™®©]", "").str.normalize("NFKC")
    texts = map_matching(texts, _MIXED_SCRIPTS, functools.partial(re.sub, r"[^\W\d_]+", _unify_word_script))
    texts = texts.str.to_lowercase()
    characters = set[str]().union(*(chunk.str.join().item() for chunk in split_chunks(texts)))
    folded = {character: fold_character(character, keep_diacritics) for character in characters if character > "\x7f"}
    changes = {character: replacement for character, replacement in folded.items() if replacement != character}
    return texts.str.replace_many(changes) if changes else texts
