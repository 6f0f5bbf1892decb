"""Splitting of normalized values into tokens, and hashes of whole values."""

import numpy as np
from numpy.typing import NDArray

from howalike.kernels.records.interning import MULTIPLIER, mix_hash, to_int64
from howalike.kernels.records.layout import (
    CODE,
    IDENTIFIER,
    LETTER,
    NUMBER,
    WORD,
    Tokens,
    Values,
    get_characters,
    get_tokens,
    get_written_tokens,
)
from howalike.runtime.compiling import inline, kernel

NON_ASCII = 255  # in place of the class of a token that has a character beyond ASCII
_SPACE, _NEWLINE, _ZERO, _NINE = b" \n09"
_MINUS, _POINT, _SLASH, _AT = b"-./@"
_SUFFIXES = tuple(b"#+~")
_MAX_TOKEN_LENGTH = 2**24 - 1


@inline
def is_digit(character: int) -> bool:
    return _ZERO <= character <= _NINE


@kernel
def split_tokens(
    characters: NDArray[np.uint16],
    spans: NDArray[np.int64],
    hashes: NDArray[np.int64],
    classes: NDArray[np.uint8],
    token_counts: NDArray[np.int32],
) -> int:
    """Split newline-terminated values at spaces, and return the token count."""
    count = value = start = state = digit_count = sign_count = union = 0
    has_at = False
    for index in range(len(characters)):
        character = to_int64(characters[index])
        if character != _SPACE and character != _NEWLINE:
            state = mix_hash(state + 1, character)
            digit_count += is_digit(character)
            sign_count += character == _POINT or (character == _MINUS and index == start)
            has_at |= character == _AT
            union |= character
            continue
        length = index - start
        if length:
            if has_at or characters[start] == _SLASH:
                classes[count] = IDENTIFIER
            elif digit_count:
                classes[count] = NUMBER if digit_count + sign_count == length else CODE
            elif length <= 4 and characters[index - 1] in _SUFFIXES:
                classes[count] = LETTER
            else:
                classes[count] = NON_ASCII if union > 127 else LETTER if length == 1 else WORD
            spans[count] = start << 24 | min(length, _MAX_TOKEN_LENGTH)
            hashes[count] = state
            count += 1
            token_counts[value] += 1
        value += character == _NEWLINE
        start = index + 1
        state = digit_count = sign_count = union = 0
        has_at = False
    return count


@inline
def has_diacritics(tokens: Tokens, token: int) -> bool:
    return tokens.spans[token] != tokens.romanized_spans[token] and get_characters(tokens, token)[0] < 0x2000


@kernel
def hash_values(values: Values, tokens: Tokens, start: int, stop: int) -> None:
    """Fill `values.spellings` and `values.signatures` from `start` to `stop`."""
    for value in range(start, stop):
        spelling = signature = previous = 0
        canonical = get_tokens(values, value)
        for index, token in enumerate(get_written_tokens(values, value)):
            is_folded = token != canonical[index] and has_diacritics(tokens, token)
            characters = get_characters(tokens, canonical[index] if is_folded else token)
            if is_digit(previous) and is_digit(characters[0]):
                spelling = mix_hash(spelling, _SPACE)
            previous = 0
            for character in characters:
                spelling = mix_hash(spelling + 1, character)
                signature |= 1 << ((previous << 16 | character) * MULTIPLIER >> 40 & 63)
                previous = to_int64(character)
        values.spellings[value] = spelling
        values.signatures[value] = signature


@kernel
def hash_digits(values: Values, tokens: Tokens, hashes: NDArray[np.int64]) -> None:
    """Hash each value's sequences of non-zero digits, in any order. A space does not end a sequence."""
    for value in range(len(hashes)):
        total = state = 0
        for token in get_tokens(values, value):
            for character in get_characters(tokens, token):
                if not is_digit(character):
                    total += state
                    state = 0
                elif character != _ZERO:
                    state = mix_hash(state, character)
        hashes[value] = total + state


@kernel
def count_tokens(values: Values, frequencies: NDArray[np.int32], value_counts: NDArray[np.int32]) -> None:
    """Count, for each token, its occurrences in records and in distinct values."""
    for value in range(len(values.frequencies)):
        for token in get_tokens(values, value):
            frequencies[token] += values.frequencies[value]
            value_counts[token] += 1
