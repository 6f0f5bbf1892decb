"""The character n-grams of a record, for blocking and for TF-IDF similarity."""

import string

import numpy as np
from numpy.typing import NDArray

from howalike.kernels.records.interning import MULTIPLIER, to_int64
from howalike.kernels.records.layout import IDEOGRAPH, PLACE, Records, get_characters, get_tokens
from howalike.kernels.records.sequences import write_skeleton
from howalike.runtime.compiling import inline, kernel

GRAM_COUNT = 2**16 + 2**18  # Trigrams of ASCII letters and digits have an id each. The others are hashed.
MAX_VALUE_GRAMS = 1024
_ROW_TOKENS = 25  # of a value that count toward the whole record, so that one long text does not dominate it
_SYMBOLS = np.array([0, *((string.ascii_lowercase + string.digits).find(chr(n)) + 1 or 37 for n in range(1, 128))])


@inline
def get_row_token_limit(field: int) -> int:
    return _ROW_TOKENS if field else 3 * _ROW_TOKENS


@inline
def _to_gram(first: int, second: int, third: int) -> int:
    if first | second | third < 128:
        return (_SYMBOLS[first] * 38 + _SYMBOLS[second]) * 38 + _SYMBOLS[third]
    return 2**16 + (((first << 32 | second << 16 | third) * MULTIPLIER >> 40) & (2**18 - 1))


@inline
def list_grams(records: Records, value: int, field: int, grams: NDArray[np.int32]) -> tuple[int, int]:
    """Write the trigrams of words, and the unigrams and bigrams of ideographs.

    Return their count, and how many of the first ones count toward the whole record.
    """
    count = row_count = previous = 0
    word_count = 0.0
    for token in get_tokens(records.values, value):
        characters = get_characters(records.tokens, token)
        token_class = records.tokens.classes[token]
        if token_class in (IDEOGRAPH, PLACE):
            for index in range(min(len(characters), (MAX_VALUE_GRAMS - count) // 2)):
                character = to_int64(characters[index])
                grams[count] = _to_gram(0, character, 0)
                grams[count + 1] = _to_gram(previous, character, 1)
                count += 1 + (previous > 0)
                previous = character
        else:
            previous = 0
            for index in range(min(len(characters), MAX_VALUE_GRAMS - 1 - count)):
                character = to_int64(characters[index])
                following = to_int64(characters[index + 1]) if index + 1 < len(characters) else 0
                grams[count] = _to_gram(previous, character, following)
                count += 1
                previous = character
            previous = 0
        if count + 2 > MAX_VALUE_GRAMS:
            break
        word_count += 0.5 if token_class == IDEOGRAPH else 1
        if word_count <= get_row_token_limit(field):
            row_count = count
    return count, row_count


@kernel
def list_record_grams(
    records: Records,
    record_ids: NDArray[np.int64],
    field_count: int,
    is_seen: NDArray[np.bool_],
    grams: NDArray[np.int32],
    output: NDArray[np.int32],
) -> int:
    """Write the distinct n-grams of each record's first `field_count` fields, then -1. Return the total length."""
    total = 0
    for record in record_ids:
        start = total
        for field in range(field_count):
            _, count = list_grams(records, records.value_ids[record, field], field, grams)
            for gram in grams[:count]:
                output[total] = gram
                total += not is_seen[gram]
                is_seen[gram] = True
        for gram in output[start:total]:
            is_seen[gram] = False
        output[total] = -1
        total += 1
    return total


@kernel
def list_phonetic_grams(records: Records, skeleton: NDArray[np.uint16], output: NDArray[np.int32]) -> int:
    """Likewise for the first field of all records: trigrams of the transliteration, and n-grams of its skeleton."""
    total = 0
    for value in records.value_ids[:, 0]:
        sequence = get_tokens(records.values, value)[:_ROW_TOKENS]
        for index in range(len(sequence)):
            for keep_vowels in False, True:
                length = write_skeleton(records.tokens, sequence[index : index + 1], keep_vowels, skeleton)
                previous = 0
                for position in range(length):
                    symbol = to_int64(skeleton[position])
                    following = to_int64(skeleton[position + 1]) if position + 1 < length else 0
                    output[total] = _to_gram(previous, symbol, following) + keep_vowels * 2**16
                    output[total + 1] = _to_gram(previous, symbol, 1)
                    total += 1 if keep_vowels else 2
                    previous = symbol
        output[total] = -1
        total += 1
    return total
