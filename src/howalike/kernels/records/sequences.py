"""Measures of two short character sequences."""

import numpy as np
from numpy.typing import NDArray

from howalike.kernels.records.interning import to_int64
from howalike.kernels.records.layout import Tokens, get_characters, get_romanized
from howalike.runtime.compiling import inline, kernel
from howalike.runtime.lanes import popcount

Characters = NDArray[np.uint16]
_WORD_BITS = 62
_C, _H, _P, _X, _K, _S, _F = b"chpxksf"
_SOFTENING = tuple(b"ehiy")
# Consonants that transliterations confuse share a class. Vowels, h, w and y have none.
_CONSONANT_CLASSES = np.zeros(128, np.uint16)
for _group in b"bp", b"fv", b"kcgjq", b"szx", b"td", b"l", b"m", b"n", b"r":
    _CONSONANT_CLASSES[list(_group)] = _group[0]
_CONSONANT_CLASSES[48:58] = np.arange(48, 58)


@inline
def count_common_prefix(left: Characters, right: Characters) -> int:
    count = 0
    while count < min(len(left), len(right)) and left[count] == right[count]:
        count += 1
    return count


@inline
def count_common_suffix(left: Characters, right: Characters) -> int:
    count = 0
    while count < min(len(left), len(right)) and left[len(left) - 1 - count] == right[len(right) - 1 - count]:
        count += 1
    return count


@kernel
def count_edits(left: Characters, right: Characters, masks: NDArray[np.int64]) -> int:
    """Return the optimal string alignment distance (Hyyrö 2003). `masks` is all zero before and after.

    If the differing part of `left` is over 62 characters, all of it counts as edited.
    """
    prefix = count_common_prefix(left, right)
    suffix = count_common_suffix(left[prefix:], right[prefix:])
    left = left[prefix : len(left) - suffix]
    right = right[prefix : len(right) - suffix]
    if not 0 < len(left) <= _WORD_BITS:
        return max(len(left), len(right))
    for index in range(len(left)):
        masks[left[index]] |= 1 << index
    distance = len(left)
    last_bit = 1 << (len(left) - 1)
    vertical_up = -1
    vertical_down = diagonal = previous_matches = 0
    for character in right:
        matches = masks[character]
        transposed = ((~diagonal & matches) << 1) & previous_matches
        diagonal = (((matches & vertical_up) + vertical_up) ^ vertical_up) | matches | vertical_down | transposed
        horizontal_up = vertical_down | ~(diagonal | vertical_up)
        horizontal_down = diagonal & vertical_up
        distance += ((horizontal_up & last_bit) != 0) - ((horizontal_down & last_bit) != 0)
        horizontal_up = (horizontal_up << 1) | 1
        vertical_up = (horizontal_down << 1) | ~(diagonal | horizontal_up)
        vertical_down = horizontal_up & diagonal
        previous_matches = matches
    for character in left:
        masks[character] = 0
    return distance


@kernel
def count_common_subsequence(left: Characters, right: Characters, masks: NDArray[np.int64]) -> int:
    """Return the length of the longest common subsequence of `right` and the first 62 characters of `left`."""
    left = left[:_WORD_BITS]
    for index in range(len(left)):
        masks[left[index]] |= 1 << index
    all_bits = (1 << len(left)) - 1
    unmatched = all_bits
    for character in right:
        matches = unmatched & masks[character]
        unmatched = ((unmatched + matches) | (unmatched - matches)) & all_bits
    for character in left:
        masks[character] = 0
    return len(left) - popcount(unmatched)


@kernel
def find_longest_prefix(pattern: Characters, text: Characters) -> int:
    """Return the length of the longest prefix of `pattern` that occurs in `text`."""
    longest = 0
    first = pattern[0]
    for start in range(len(text)):
        if text[start] == first:
            longest = max(longest, count_common_prefix(pattern, text[start:]))
    return longest


@inline
def concatenate_tokens(tokens: Tokens, sequence: NDArray[np.int32], output: Characters) -> int:
    """Copy as many characters of `sequence` to `output` as fit, and return their count."""
    length = 0
    for token in sequence:
        for character in get_characters(tokens, token)[: len(output) - length]:
            output[length] = character
            length += 1
    return length


@kernel
def write_skeleton(tokens: Tokens, sequence: NDArray[np.int32], keep_vowels: bool, output: Characters) -> int:
    """Write the consonant skeleton of the transliterated `sequence` to `output`, and return its length."""
    length = 0
    for token in sequence:
        characters = get_romanized(tokens, token)
        for index in range(len(characters)):
            character = to_int64(characters[index] & 127)
            following = to_int64(characters[index + 1]) if index + 1 < len(characters) else 0
            symbol = to_int64(_CONSONANT_CLASSES[character])
            if character == _C and following in _SOFTENING:
                symbol = _S
            elif character == _P and following == _H:
                symbol = _F
            elif character == _X and index and length < len(output):
                output[length] = _K
                length += 1
            if keep_vowels and not symbol and character > 96:
                symbol = character
            if symbol and length < len(output) and (length == 0 or output[length - 1] != symbol):
                output[length] = symbol
                length += 1
    return length
