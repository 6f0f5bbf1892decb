"""Alignment of the tokens of two values, and the kinds of difference that remain.

Equal tokens are paired first, then those that are split or joined, then typos, abbreviations and nicknames.
"""

import numpy as np
from numpy.typing import NDArray

from howalike.kernels.records.interning import to_int64
from howalike.kernels.records.layout import (
    ABBREVIATION,
    AS_NAME,
    CODE,
    DESIGNATOR,
    EXTRA_NUMBER,
    EXTRA_WORD,
    IDENTIFIER,
    IDEOGRAPH,
    LEGAL_FORM,
    LETTER,
    MOVED,
    NUMBER,
    OTHER_DIACRITIC,
    OTHER_LEGAL_FORM,
    OTHER_NUMBER,
    OTHER_WORD,
    PLACE,
    POSSIBLE_TYPO,
    REORDERED,
    SHORT_NAME,
    STOP_WORD,
    SYMBOL,
    TITLE,
    TRANSPOSED,
    TRUNCATED,
    TYPO,
    WORD,
    Tokens,
    Values,
    get_characters,
    get_romanized,
    get_tokens,
    get_written_tokens,
)
from howalike.kernels.records.sequences import Characters, count_common_prefix, count_edits
from howalike.kernels.records.tokenization import has_diacritics
from howalike.runtime.compiling import inline, kernel

Indices = NDArray[np.int32]
MAX_TOKENS = 512  # of a value that are aligned. Any difference beyond them counts as another word.
UNPAIRED = -1
_JOINED = -2  # a later part of a sequence that is paired with one token
_MOVED_CLASS = NUMBER + 1
PARTNER_CAPACITY = MAX_TOKENS + _MOVED_CLASS + 1  # the partners, then the counts of unpaired tokens by class
_UNRELATED = -1
_MAX_FUZZY_PAIRS = 400
_MIN_TYPO_VALUE_LENGTH = 9
_MIN_TYPO_SINGLE_WORD_LENGTH = 12
_A, _O = b"ao"
_VOWELS = tuple(b"aeiou")
_Y_TO_IES = tuple(b"yies")


@inline
def _pair_equal(left: Indices, right: Indices, left_partners: Indices, right_partners: Indices) -> None:
    """Each search resumes after the last match, so that repeated tokens keep their order."""
    cursor = 0
    for i in range(len(left)):
        for _ in range(len(right)):
            j = cursor
            cursor = cursor + 1 if cursor + 1 < len(right) else 0
            if right_partners[j] == UNPAIRED and left[i] == right[j]:
                left_partners[i] = j
                right_partners[j] = i
                break


@kernel
def _pair_joined(tokens: Tokens, left: Indices, right: Indices, left_partners: Indices, right_partners: Indices) -> int:
    """Pair a token of `left` with a sequence in `right` that spells it, or whose initials do."""
    flags = 0
    for i in range(len(left)):
        whole = get_characters(tokens, left[i])
        if left_partners[i] != UNPAIRED or len(whole) < 2 or (tokens.classes[left[i]] == NUMBER and len(whole) < 6):
            continue
        for start in range(len(right)):
            if right_partners[start] != UNPAIRED or get_characters(tokens, right[start])[0] != whole[0]:
                continue
            for use_initials in range(2):
                matched = 0
                stop = start
                while stop < len(right) and right_partners[stop] == UNPAIRED and matched < len(whole):
                    part = get_characters(tokens, right[stop])
                    length = 1 if use_initials else len(part)
                    if count_common_prefix(part[:length], whole[matched:]) == length:
                        matched += length
                    elif not (use_initials and tokens.classes[right[stop]] == STOP_WORD):
                        break
                    stop += 1
                if matched == len(whole) and left_partners[i] == UNPAIRED:
                    left_partners[i] = start
                    right_partners[start] = i
                    for j in range(start + 1, stop):
                        right_partners[j] = _JOINED
                    flags |= ABBREVIATION * use_initials
    return flags


@inline
def _to_letter_set(characters: Characters) -> int:
    bits = 0
    for character in characters:
        bits |= 1 << (character & 31)
    return bits


@inline
def _has_dropped_vowels(short: Characters, long: Characters) -> bool:
    """Return whether `short` is a subsequence of `long` with the same first letter and no later vowel."""
    matched = 0
    for character in long:
        if matched < len(short) and character == short[matched] and (matched == 0 or character not in _VOWELS):
            matched += 1
    return matched == len(short) >= 3 and short[0] == long[0]


@inline
def _find_relation(tokens: Tokens, left: int, right: int) -> int:
    code = tokens.hashes[left] + tokens.hashes[right]
    low = 0
    high = len(tokens.related_pairs)
    while low < high:
        middle = (low + high) // 2
        if tokens.related_pairs[middle] < code:
            low = middle + 1
        else:
            high = middle
    return tokens.relations[low] if low < len(tokens.relations) and tokens.related_pairs[low] == code else _UNRELATED


@inline
def _relate_tokens(
    tokens: Tokens, short: int, long: int, value_length: int, method: int, masks: NDArray[np.int64]
) -> int:
    """Return the difference if one token may stand for the other in a value of `value_length`, or _UNRELATED."""
    if tokens.classes[short] == IDEOGRAPH or tokens.classes[long] == IDEOGRAPH:
        sound = get_romanized(tokens, short)
        other_sound = get_romanized(tokens, long)
        is_homophone = 0 < len(sound) == len(other_sound) == count_common_prefix(sound, other_sound)
        return POSSIBLE_TYPO if is_homophone else _UNRELATED
    if len(get_characters(tokens, short)) > len(get_characters(tokens, long)):
        short, long = long, short
    a = get_characters(tokens, short)
    b = get_characters(tokens, long)
    short_class = tokens.classes[short]
    long_class = tokens.classes[long]
    if short_class == LETTER and long_class == WORD:
        return TRUNCATED if len(a) == 1 and a[0] == b[0] else _UNRELATED
    if NUMBER in (short_class, long_class) or TITLE in (short_class, long_class):
        return _UNRELATED
    relation = _find_relation(tokens, short, long)
    if relation == 0:
        return relation
    if (short_class > WORD and long_class > WORD) or len(a) < 2:
        return _UNRELATED
    prefix = count_common_prefix(a, b)
    edit_count = count_edits(a, b, masks) if len(b) - len(a) <= 2 else 3
    if method != AS_NAME and prefix == len(a) - 1 == len(b) - 3 and (a[-1], b[-3], b[-2], b[-1]) == _Y_TO_IES:
        edit_count = 1  # like any other plural
    if edit_count == 1 and len(b) >= 3:
        is_ending = prefix == len(b) - 1
        if is_ending and _A in (a[-1], b[-1]) and (len(a) < len(b) or a[-1] + b[-1] == _A + _O):
            return _UNRELATED  # a masculine and a feminine form
        if prefix == 0 and len(a) == len(b) and count_common_prefix(a[1:], b[1:]) == len(a) - 1:
            return POSSIBLE_TYPO | OTHER_WORD  # Few people replace a first letter by mistake.
        is_doubtful = (
            prefix == 0
            or (is_ending and method == AS_NAME)
            or (tokens.is_common[short] and tokens.is_common[long])
            or len(b) < 4
            or value_length < _MIN_TYPO_VALUE_LENGTH
        )
        # A transposed or doubled letter keeps the set of letters, and seldom makes another word.
        is_single_word = value_length <= len(b) < _MIN_TYPO_SINGLE_WORD_LENGTH and method != AS_NAME
        if not is_doubtful and not (is_single_word and _to_letter_set(a) != _to_letter_set(b)):
            return TYPO
        return POSSIBLE_TYPO | max(relation, 0)
    if relation != _UNRELATED:
        return relation
    if prefix == len(a) >= 3 or (len(b) > len(a) + 1 and _has_dropped_vowels(a, b)):
        return ABBREVIATION
    return POSSIBLE_TYPO if edit_count == 2 and len(b) >= 7 else _UNRELATED


@inline
def _is_short_name(tokens: Tokens, short: Indices, full: Indices) -> bool:
    """A Chinese company name consists of a place, a proper name, a trade and a legal form."""
    if tokens.classes[full[-1]] != LEGAL_FORM or len(short) < 2:
        return False
    start = 0
    while tokens.classes[full[start]] == PLACE and full[start] != short[0]:
        start += 1
    for index in range(len(short)):
        if start + index >= len(full) - 1 or short[index] != full[start + index]:
            return False
    return tokens.classes[short[-1]] == IDEOGRAPH and tokens.classes[short[-2]] == IDEOGRAPH


@inline
def _compare_order(tokens: Tokens, left: Indices, partners: Indices) -> int:
    """One part may move, as in "Pryce, Ann". Numbers in another order are other numbers."""
    flags = 0
    highest = highest_skipped = last_number = -1
    for i in range(len(left)):
        j = partners[i]
        token_class = tokens.classes[left[i]]
        if j < 0 or token_class <= LEGAL_FORM:
            continue
        if token_class == NUMBER:
            flags |= OTHER_NUMBER * (j < last_number)
            last_number = j
            continue
        if j < highest_skipped or (j < highest and token_class == IDEOGRAPH and len(left) <= 3):
            flags |= TRANSPOSED
        if j < highest:
            flags |= REORDERED
            highest_skipped = max(highest_skipped, j)
        highest = max(highest, j)
    return flags


@inline
def get_effective_class(tokens: Tokens, sequence: Indices, index: int) -> int:
    """A designator such as "suite" is optional in front of a number or letter, and a word elsewhere."""
    token_class = to_int64(tokens.classes[sequence[index]])
    if token_class == DESIGNATOR and not (index + 1 < len(sequence) and tokens.classes[sequence[index + 1]] >= LETTER):
        return WORD
    return token_class


@inline
def _count_unpaired(
    tokens: Tokens, sequence: Indices, partners: Indices, other_fields: NDArray[np.int64], field: int, method: int
) -> None:
    """Count the unpaired tokens by class, at the end of `partners`.

    `other_fields` has, per token, a bit for each field of the other record.
    """
    counts = partners[MAX_TOKENS:]
    for token_class in range(len(counts)):
        counts[token_class] = 0
    for index in range(len(sequence)):
        if partners[index] == UNPAIRED:
            token = sequence[index]
            token_class = get_effective_class(tokens, sequence, index)
            is_movable = token_class in (WORD, IDEOGRAPH, IDENTIFIER)
            if is_movable and other_fields[token] and not other_fields[token] >> field & 1:
                token_class = _MOVED_CLASS
            elif token_class == LETTER and method == AS_NAME and len(get_characters(tokens, token)) == 1:
                token_class = WORD  # an initial
            counts[token_class] += 1


@inline
def _classify_unpaired(left: Indices, right: Indices) -> int:
    flags = OTHER_LEGAL_FORM * (left[LEGAL_FORM] * right[LEGAL_FORM] > 0)
    flags |= MOVED * (left[_MOVED_CLASS] + right[_MOVED_CLASS] > 0)
    flags |= OTHER_WORD * (left[TITLE] * right[TITLE] > 0)
    flags |= OTHER_NUMBER * (left[PLACE] * right[PLACE] + left[SYMBOL] * right[SYMBOL] > 0)
    left_words = left[WORD] + left[IDEOGRAPH] + left[PLACE]
    right_words = right[WORD] + right[IDEOGRAPH] + right[PLACE]
    left_numbers = left[LETTER] + left[IDENTIFIER] + left[CODE] + left[NUMBER]
    right_numbers = right[LETTER] + right[IDENTIFIER] + right[CODE] + right[NUMBER]
    if left_words + right_words:
        flags |= OTHER_WORD if left_words + left_numbers and right_words + right_numbers else EXTRA_WORD
    if left_numbers + right_numbers:
        flags |= OTHER_NUMBER if left_numbers and right_numbers else EXTRA_NUMBER
    return flags


@inline
def align_tokens(
    values: Values,
    tokens: Tokens,
    left_value: int,
    right_value: int,
    method: int,
    field: int,
    token_fields: NDArray[np.int64],
    partners: Indices,
    masks: NDArray[np.int64],
) -> int:
    """Fill a row of `partners` for each of two non-missing values, and return their differences.

    `token_fields` has, for each of the two records and each token, a bit for each field that contains the token.
    """
    left = get_tokens(values, left_value)
    right = get_tokens(values, right_value)
    flags = OTHER_WORD * (max(len(left), len(right)) > MAX_TOKENS)
    is_short_name = _is_short_name(tokens, left, right) or _is_short_name(tokens, right, left)
    left = left[:MAX_TOKENS]
    right = right[:MAX_TOKENS]
    left_partners = partners[0]
    right_partners = partners[1]
    for index in range(max(len(left), len(right))):
        left_partners[index] = right_partners[index] = UNPAIRED
    _pair_equal(left, right, left_partners, right_partners)

    left_written = get_written_tokens(values, left_value)
    right_written = get_written_tokens(values, right_value)
    value_length = left_unpaired = 0
    for i in range(len(left)):
        value_length += len(get_characters(tokens, left[i])) * (3 if tokens.classes[left[i]] == IDEOGRAPH else 1)
        j = left_partners[i]
        left_unpaired += j == UNPAIRED
        if j != UNPAIRED and left_written[i] != right_written[j]:
            flags |= OTHER_DIACRITIC * (
                has_diacritics(tokens, left_written[i]) & has_diacritics(tokens, right_written[j])
            )
    right_unpaired = len(right) - len(left) + left_unpaired
    if 0 < left_unpaired * right_unpaired <= _MAX_FUZZY_PAIRS:
        flags |= _pair_joined(tokens, left, right, left_partners, right_partners)
        flags |= _pair_joined(tokens, right, left, right_partners, left_partners)
        for i in range(len(left)):
            for j in range(len(right)):
                if left_partners[i] == UNPAIRED and right_partners[j] == UNPAIRED:
                    difference = _relate_tokens(tokens, left[i], right[j], value_length, method, masks)
                    if difference != _UNRELATED:
                        left_partners[i] = j
                        right_partners[j] = i
                        flags |= difference
    if values.spellings[left_value] == values.spellings[right_value]:
        return flags & OTHER_DIACRITIC
    _count_unpaired(tokens, left, left_partners, token_fields[1], field, method)
    _count_unpaired(tokens, right, right_partners, token_fields[0], field, method)
    flags |= _classify_unpaired(left_partners[MAX_TOKENS:], right_partners[MAX_TOKENS:])
    flags |= _compare_order(tokens, left, left_partners)
    return SHORT_NAME if is_short_name and flags else flags


@kernel
def align_values(
    values: Values,
    tokens: Tokens,
    left: Indices,
    right: Indices,
    partners: Indices,
    masks: NDArray[np.int64],
    token_fields: NDArray[np.int64],
    differences: NDArray[np.uint16],
) -> None:
    """Fill `differences` for pairs of non-missing values, outside any record."""
    zero = to_int64(0)
    for pair in range(len(left)):
        left_value = to_int64(left[pair])
        right_value = to_int64(right[pair])
        differences[pair] = align_tokens(
            values, tokens, left_value, right_value, zero, zero, token_fields, partners, masks
        )
