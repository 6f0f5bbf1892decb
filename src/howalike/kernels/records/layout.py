"""Records as arrays. A record has a value in each field, a value is a sequence of tokens, and a token of characters."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from howalike.runtime.lanes.views import make_ragged_accessor

# Token classes. From LETTER on, two different tokens are never a typo of each other.
STOP_WORD, TITLE, SYMBOL, LEGAL_FORM, DESIGNATOR, WORD, IDEOGRAPH, LETTER, PLACE, IDENTIFIER, CODE, NUMBER = range(12)

# The kinds of difference between two values. Equivalent values have none.
TYPO = 1 << 0  # one edit, in a text that is long enough to rule out another word
POSSIBLE_TYPO = 1 << 1  # few edits, which may also make another word
ABBREVIATION = 1 << 2  # a prefix, dropped vowels or an acronym
TRUNCATED = 1 << 3  # an initial for a word, or a year for a date
NICKNAME = 1 << 4
SHORT_NAME = 1 << 5  # a Chinese company name without its place, trade or legal form
OTHER_LEGAL_FORM = 1 << 6
OTHER_DIACRITIC = 1 << 7  # both words have diacritics, and they differ
EXTRA_WORD = 1 << 8
EXTRA_NUMBER = 1 << 9  # one value has an additional number, code or single letter
OTHER_WORD = 1 << 10  # each value has a word that the other lacks
OTHER_NUMBER = 1 << 11  # each value has a number, letter, unit or place that the other lacks
MOVED = 1 << 12  # words of one value are in another field of the other record
TRANSPOSED = 1 << 13  # two parts are exchanged around a third, which changes the meaning
REORDERED = 1 << 14
MISSING = 1 << 15  # one or both values are missing
DIFFERENCE_NAMES = (
    "typo", "possible_typo", "abbreviation", "truncated", "nickname", "short_name", "other_legal_form",
    "other_diacritic", "extra_word", "extra_number", "other_word", "other_number", "moved", "transposed", "reordered",
)  # fmt: skip

# Comparison methods. From AS_CODE on, a value is compared as a whole.
AS_TEXT, AS_NAME, AS_CODE, AS_PHONE, AS_DATE, AS_NUMBER, AS_LATITUDE, AS_LONGITUDE = range(8)


class Tokens(NamedTuple):
    characters: NDArray[np.uint16]  # UTF-16
    spans: NDArray[np.int64]  # per token, its start in `characters` << 24 | its length
    romanized_spans: NDArray[np.int64]  # the same for its transliteration to ASCII
    classes: NDArray[np.uint8]
    hashes: NDArray[np.int64]  # Unlike a token's id, its hash is the same in every partition of a table.
    weights: NDArray[np.float32]  # inverse document frequency
    is_common: NDArray[np.bool_]  # occurs in enough distinct values to be a word and not a typo
    related_pairs: NDArray[np.int64]  # the sorted sums of two related tokens' hashes
    relations: NDArray[np.int64]  # for each of those, NICKNAME, or 0 for a synonym


class Values(NamedTuple):
    """Value 0 is the missing value."""

    offsets: NDArray[np.int64]  # into `tokens`
    tokens: NDArray[np.int32]  # canonical
    written_tokens: NDArray[np.int32]  # with their abbreviations and diacritics
    hashes: NDArray[np.int64]  # of the text and the field
    spellings: NDArray[np.int64]  # hashes that ignore diacritics, and spaces except between digits
    signatures: NDArray[np.int64]  # one bit for each character bigram
    numbers: NDArray[np.float64]  # the magnitude or day number, or NaN
    frequencies: NDArray[np.int32]  # the number of records with the value
    information: NDArray[np.float32]  # self-information within the field, in nats


class Records(NamedTuple):
    value_ids: NDArray[np.int32]  # per record and field. Field 0 names the entity.
    methods: NDArray[np.int64]  # per field
    values: Values
    tokens: Tokens


get_tokens = make_ragged_accessor("tokens", "offsets", is_packed=False)
get_written_tokens = make_ragged_accessor("written_tokens", "offsets", is_packed=False)
get_characters = make_ragged_accessor("characters", "spans", is_packed=True)
get_romanized = make_ragged_accessor("characters", "romanized_spans", is_packed=True)
