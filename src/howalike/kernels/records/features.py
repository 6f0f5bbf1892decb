"""The comparison features of pairs of records. Each feature is in [0, 1], and is stored in one byte."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from howalike.kernels.records.alignment import MAX_TOKENS, UNPAIRED, align_tokens, get_effective_class
from howalike.kernels.records.grams import get_row_token_limit
from howalike.kernels.records.interning import to_int64
from howalike.kernels.records.layout import (
    AS_CODE,
    AS_DATE,
    AS_LATITUDE,
    AS_NAME,
    AS_NUMBER,
    AS_PHONE,
    CODE,
    DIFFERENCE_NAMES,
    EXTRA_NUMBER,
    IDENTIFIER,
    IDEOGRAPH,
    LETTER,
    MISSING,
    MOVED,
    NUMBER,
    OTHER_NUMBER,
    PLACE,
    POSSIBLE_TYPO,
    REORDERED,
    TRUNCATED,
    WORD,
    Records,
    get_characters,
    get_tokens,
    get_written_tokens,
)
from howalike.kernels.records.overlap import (
    WHOLE_RECORD,
    Workspace,
    compute_containment,
    compute_cosine,
    mark_record,
    unmark_record,
)
from howalike.kernels.records.sequences import (
    Characters,
    concatenate_tokens,
    count_common_prefix,
    count_common_subsequence,
    count_common_suffix,
    count_edits,
    find_longest_prefix,
    write_skeleton,
)
from howalike.runtime.compiling import inline, kernel
from howalike.runtime.lanes import prefetch

Features = NDArray[np.uint8]

# What each of two values has that the other lacks. A field gets the minimum and the maximum of each.
SUMMARY_NAMES = (
    "coverage",  # the fraction of the token weight that is paired
    "balanced_coverage",  # the same, discounting tokens that only one of two tables uses
    "record_coverage",  # the same, counting tokens found anywhere in the other record
    "phonetic_coverage",  # the same, with partial credit for a similar consonant skeleton
    "unpaired_max_weight",
    "unpaired_balanced_weight",
    "unpaired_words",
    "unpaired_numbers",
    "unpaired_letters",
    "first_paired",
    "last_paired",
    "absent_code",  # the length of a code that the other record lacks
    "found_code",  # the length of a code that the other record has
    "code_prefix",  # the longest fraction of a code that the other record has
)
(
    _COVERAGE, _BALANCED_COVERAGE, _RECORD_COVERAGE, _PHONETIC_COVERAGE, _UNPAIRED_MAX_WEIGHT,
    _UNPAIRED_BALANCED_WEIGHT, _UNPAIRED_WORDS, _UNPAIRED_NUMBERS, _UNPAIRED_LETTERS, _FIRST_PAIRED, _LAST_PAIRED,
    _ABSENT_CODE, _FOUND_CODE, _CODE_PREFIX, _PAIRED_WEIGHT, _TOTAL_WEIGHT, _RECORD_WEIGHT,
) = range(len(SUMMARY_NAMES) + 3)  # fmt: skip
_SUMMARY_COUNT = len(SUMMARY_NAMES)
_VALUE_FEATURE_NAMES = (
    "both_present", "one_missing", "equivalent", "identical", "equal_information", "equal_uniqueness",
    "min_log_frequency", "max_log_frequency", "gram_cosine", "gram_containment", "edit_similarity", "inverse_edits",
    "written_inverse_edits", "common_prefix", "common_suffix", "common_subsequence", "skeleton_similarity",
    "min_length", "max_length", "min_token_count", "paired_weight", "relative_closeness", "absolute_closeness",
    "rank_closeness", "negated", "numeric_fraction", "ideograph_fraction", "is_identifier", "left_contained",
    "right_contained", "left_unpaired", "right_unpaired",
)  # fmt: skip
(
    BOTH_PRESENT, _ONE_MISSING, EQUIVALENT, _IDENTICAL, _EQUAL_INFORMATION, _EQUAL_UNIQUENESS,
    _MIN_LOG_FREQUENCY, _MAX_LOG_FREQUENCY, GRAM_COSINE, _GRAM_CONTAINMENT, EDIT_SIMILARITY, _INVERSE_EDITS,
    _WRITTEN_INVERSE_EDITS, _COMMON_PREFIX, _COMMON_SUFFIX, _COMMON_SUBSEQUENCE, _SKELETON_SIMILARITY,
    _MIN_LENGTH, _MAX_LENGTH, _MIN_TOKEN_COUNT, _LOG_PAIRED_WEIGHT, _RELATIVE_CLOSENESS, _ABSOLUTE_CLOSENESS,
    _RANK_CLOSENESS, _NEGATED, _NUMERIC_FRACTION, _IDEOGRAPH_FRACTION, _IS_IDENTIFIER, _LEFT_CONTAINED,
    _RIGHT_CONTAINED, _LEFT_UNPAIRED, _RIGHT_UNPAIRED,
) = range(len(_VALUE_FEATURE_NAMES))  # fmt: skip
_FIRST_SUMMARY = len(_VALUE_FEATURE_NAMES)
_FIRST_DIFFERENCE = _FIRST_SUMMARY + 2 * _SUMMARY_COUNT
_DIFFERENCE_COUNT = len(DIFFERENCE_NAMES)
FIELD_FEATURE_NAMES = (
    *_VALUE_FEATURE_NAMES,
    *(f"{extreme}_{name}" for name in SUMMARY_NAMES for extreme in ("min", "max")),
    *DIFFERENCE_NAMES,
)
RECORD_FEATURE_NAMES = (
    "similarity", "gram_cosine", "min_gram_containment", "max_gram_containment", "left_contained", "right_contained",
    "min_token_coverage", "max_token_coverage", "shared_token_weight", "equal_information", "unequal_information",
    "equivalent_fraction", "present_fraction", "one_missing_fraction", "one_conflict", "two_conflicts", "is_copy",
)  # fmt: skip
SIMILARITY = 0
BALANCE_SLOTS = 2**18
_CONFLICTS = 0xF << 8  # extra or other words and numbers
_MAX_PHONETIC_TOKENS = 6
_KILOMETERS_PER_DEGREE = 111.2
_PREFETCHED_PAIRS = 16


class Statistics(NamedTuple):
    """What the features need to know of the whole table. All of it is estimated on a sample of the records."""

    gram_weights: NDArray[np.float32]  # inverse document frequency
    token_balance: NDArray[np.float32]  # by hash: 1 if both tables use a token equally often, near 0 if only one does
    quantiles: NDArray[np.float64]  # per field, of its numbers
    field_weights: NDArray[np.float64]  # mean self-information
    is_linkage: bool


@inline
def _to_byte(value: float) -> int:
    return int(min(max(value, 0.0), 1.0) * 255 + 0.5)


@inline
def _compare_sequences(left: Characters, right: Characters, masks: NDArray[np.int64]) -> float:
    return 1 - count_edits(left, right, masks) / max(len(left), len(right), 1) if len(left) else 0.0


@inline
def _find_best_skeleton(
    records: Records, token: NDArray[np.int32], others: NDArray[np.int32], side: int, workspace: Workspace
) -> float:
    """Return the highest similarity between `token` and an unpaired word of `others`, by their transliterations."""
    best = 0.0
    first = workspace.skeletons[0]
    second = workspace.skeletons[1]
    for index in range(len(others)):
        if workspace.partners[1 - side, index] == UNPAIRED and records.tokens.classes[others[index]] == WORD:
            similarity = 0.0
            for keep_vowels in False, True:
                length = write_skeleton(records.tokens, token, keep_vowels, first)
                other_length = write_skeleton(records.tokens, others[index : index + 1], keep_vowels, second)
                similarity += _compare_sequences(first[:length], second[:other_length], workspace.masks) / 2
            best = max(best, similarity)
    return best * best


@inline
def _summarize_value(
    records: Records, statistics: Statistics, value: int, other_value: int, field: int, side: int, workspace: Workspace
) -> None:
    """Fill `workspace.summaries[side]` from the alignment in `workspace.partners`."""
    tokens = records.tokens
    sequence = get_tokens(records.values, value)[:MAX_TOKENS]
    others = get_tokens(records.values, other_value)
    summary = workspace.summaries[side]
    for index in range(len(summary)):
        summary[index] = 0
    other_characters = workspace.record_characters[1 - side, : workspace.lengths[1 - side, 1]]
    total = balanced_total = 1e-9
    for index, token in enumerate(sequence):
        token_class = get_effective_class(tokens, sequence, index)
        characters = get_characters(tokens, token)
        weight = tokens.weights[token]
        balanced_weight = weight * statistics.token_balance[tokens.hashes[token] & BALANCE_SLOTS - 1]
        is_paired = other_value != 0 and workspace.partners[side, index] != UNPAIRED
        found = 1.0 if is_paired or workspace.token_fields[1 - side, token] else 0.0
        is_searched = index < get_row_token_limit(field) and len(characters) >= 3
        if is_searched and token_class >= CODE:
            prefix = len(characters) if found else find_longest_prefix(characters, other_characters)
            found = (prefix / len(characters)) ** 3
            slot = _FOUND_CODE if prefix == len(characters) else _ABSENT_CODE
            summary[slot] = max(summary[slot], len(characters) / (8 if token_class == CODE else 16))
            summary[_CODE_PREFIX] = max(summary[_CODE_PREFIX], (prefix >= 4) * prefix / max(len(characters), 7))
        elif is_searched and not found and len(sequence) <= _MAX_PHONETIC_TOKENS and len(characters) > 3:
            found = 0.9 * (find_longest_prefix(characters, other_characters) == len(characters))
        total += weight
        balanced_total += balanced_weight
        summary[_RECORD_WEIGHT] += found * weight
        summary[_LAST_PAIRED] = is_paired
        if is_paired:
            summary[_FIRST_PAIRED] += index == 0
            summary[_PAIRED_WEIGHT] += weight
            summary[_BALANCED_COVERAGE] += balanced_weight
        elif other_value != 0 and token_class >= WORD:
            summary[_UNPAIRED_MAX_WEIGHT] = max(summary[_UNPAIRED_MAX_WEIGHT], weight / 10)
            summary[_UNPAIRED_BALANCED_WEIGHT] += balanced_weight * (1 - found)
            summary[_UNPAIRED_WORDS] += 0.25 * (token_class <= IDEOGRAPH)
            summary[_UNPAIRED_NUMBERS] += 0.5 * (token_class >= IDENTIFIER)
            summary[_UNPAIRED_LETTERS] += 0.5 * (token_class == LETTER) + (token_class == PLACE)
            if token_class == WORD and max(len(sequence), len(others)) <= _MAX_PHONETIC_TOKENS:
                best = _find_best_skeleton(records, sequence[index : index + 1], others, side, workspace)
                summary[_PHONETIC_COVERAGE] += weight * best
    summary[_TOTAL_WEIGHT] = total
    summary[_COVERAGE] = summary[_PAIRED_WEIGHT] / total
    summary[_BALANCED_COVERAGE] /= balanced_total
    summary[_RECORD_COVERAGE] = summary[_RECORD_WEIGHT] / total
    summary[_PHONETIC_COVERAGE] = (summary[_PHONETIC_COVERAGE] + summary[_PAIRED_WEIGHT]) / total
    summary[_UNPAIRED_BALANCED_WEIGHT] /= summary[_UNPAIRED_BALANCED_WEIGHT] + 8


@inline
def _find_rank(quantiles: NDArray[np.float64], number: float) -> float:
    """Return the position of `number` among `quantiles`, from 0 to 1, by linear interpolation."""
    low = 0
    high = len(quantiles) - 1
    while high - low > 1:
        middle = (low + high) // 2
        if quantiles[middle] <= number:
            low = middle
        else:
            high = middle
    fraction = (number - quantiles[low]) / (quantiles[high] - quantiles[low] + 1e-12)
    return (low + min(max(fraction, 0.0), 1.0)) / (len(quantiles) - 1)


@inline
def _compare_numbers(
    records: Records, statistics: Statistics, left: int, right: int, field: int, features: Features
) -> None:
    numbers = records.values.numbers
    x = numbers[records.value_ids[left, field]]
    y = numbers[records.value_ids[right, field]]
    gap = abs(x - y)
    if not math.isfinite(gap):
        return
    scale = 36_500.0 if records.methods[field] == AS_DATE else abs(x) + abs(y) + 1e-9
    if records.methods[field] == AS_LATITUDE and field + 1 < len(records.methods):
        # The longitude is the next field. The gap is in units of 10 meters.
        eastward = numbers[records.value_ids[left, field + 1]] - numbers[records.value_ids[right, field + 1]]
        if records.methods[field + 1] > AS_LATITUDE and math.isfinite(eastward):
            gap = math.hypot(gap, ((eastward + 180) % 360 - 180) * math.cos(math.radians((x + y) / 2)))
        gap *= 100 * _KILOMETERS_PER_DEGREE
        scale = 100_000.0
    features[_RELATIVE_CLOSENESS] = _to_byte(-math.log(gap / scale + 1e-5) / 12)
    features[_ABSOLUTE_CLOSENESS] = _to_byte(1 / (1 + math.log1p(gap)))
    rank_gap = abs(_find_rank(statistics.quantiles[field], x) - _find_rank(statistics.quantiles[field], y))
    features[_RANK_CLOSENESS] = _to_byte(-math.log(rank_gap + 1e-4) / 9)
    features[_NEGATED] = 255 * (x == -y != 0)
    if statistics.is_linkage:
        features[_LEFT_CONTAINED] = 255 * (x <= y)
        features[_RIGHT_CONTAINED] = 255 * (x >= y)


@inline
def _compare_whole(left: Characters, right: Characters, method: int, edit_count: int, aligned: int) -> int:
    """Return the differences of two values that have no optional parts. `aligned` are those of their tokens."""
    shorter = min(len(left), len(right))
    if aligned & ~REORDERED == 0 or (method == AS_CODE and edit_count == 0 and shorter >= 6):
        return 0
    if method == AS_PHONE and count_common_suffix(left, right) == shorter >= 7:
        return 0  # One lacks its country or area code.
    if method == AS_DATE and count_common_prefix(left, right) == shorter and shorter in (4, 6, 8):
        return TRUNCATED
    if method == AS_DATE and len(left) == len(right) == 8 and count_common_prefix(left, right) >= 4:
        month_moved = count_common_prefix(left[4:6], right[6:])
        day_moved = count_common_prefix(left[6:], right[4:6])
        if month_moved + day_moved == 4:
            return REORDERED
    if aligned in (EXTRA_NUMBER, MOVED):
        return aligned
    return POSSIBLE_TYPO if edit_count <= 1 and shorter >= 4 and method < AS_NUMBER else OTHER_NUMBER


@inline
def _compare_unequal(
    records: Records, left: int, right: int, field: int, workspace: Workspace, features: Features
) -> int:
    """Fill the string features of two distinct non-missing values, align them, and return their differences."""
    values = records.values
    tokens = records.tokens
    masks = workspace.masks
    left_buffer = workspace.value_characters[0]
    right_buffer = workspace.value_characters[1]
    method = records.methods[field]
    left_tokens = get_tokens(values, left)
    right_tokens = get_tokens(values, right)
    flags = align_tokens(values, tokens, left, right, method, field, workspace.token_fields, workspace.partners, masks)
    a = left_buffer[: concatenate_tokens(tokens, left_tokens, left_buffer)]
    b = right_buffer[: concatenate_tokens(tokens, right_tokens, right_buffer)]
    if len(a) > len(b):
        a, b = b, a
    edit_count = count_edits(a, b, masks)
    if method > AS_NAME:
        flags = _compare_whole(a, b, method, edit_count, flags)
    features[EDIT_SIMILARITY] = _to_byte(1 - edit_count / len(b))
    features[_INVERSE_EDITS] = features[_WRITTEN_INVERSE_EDITS] = _to_byte(1 / (1 + edit_count))
    features[_COMMON_PREFIX] = _to_byte(count_common_prefix(a, b) / len(a))
    features[_COMMON_SUFFIX] = _to_byte(count_common_suffix(a, b) / len(a))
    features[_COMMON_SUBSEQUENCE] = _to_byte(count_common_subsequence(a, b, masks) / min(len(a), 62))
    features[_MIN_LENGTH] = _to_byte(math.log(len(a)) / 6)
    features[_MAX_LENGTH] = _to_byte(math.log(len(b)) / 6)
    if method <= AS_NAME:
        # "Ld" is one edit from "Ltd", though far from "Limited".
        a = left_buffer[: concatenate_tokens(tokens, get_written_tokens(values, left), left_buffer)]
        b = right_buffer[: concatenate_tokens(tokens, get_written_tokens(values, right), right_buffer)]
        features[_WRITTEN_INVERSE_EDITS] = _to_byte(1 / (1 + count_edits(a, b, masks)))
        has_ideographs = IDEOGRAPH in (tokens.classes[left_tokens[0]], tokens.classes[right_tokens[0]])
        a = workspace.skeletons[0]
        b = workspace.skeletons[1]
        a = a[: write_skeleton(tokens, left_tokens[:16], has_ideographs, a)]
        b = b[: write_skeleton(tokens, right_tokens[:16], has_ideographs, b)]
        features[_SKELETON_SIMILARITY] = _to_byte(_compare_sequences(a, b, masks))
    return flags


@inline
def _describe_identical(records: Records, value: int, workspace: Workspace, features: Features) -> None:
    length = 0
    for index, token in enumerate(get_tokens(records.values, value)[:MAX_TOKENS]):
        workspace.partners[0, index] = workspace.partners[1, index] = index
        length += len(get_characters(records.tokens, token))
    features[_IDENTICAL] = 255
    for feature in range(EDIT_SIMILARITY, _SKELETON_SIMILARITY + 1):
        features[feature] = 255
    features[_MIN_LENGTH] = features[_MAX_LENGTH] = _to_byte(math.log(length) / 6)


@inline
def _describe_tokens(records: Records, left: int, right: int, features: Features) -> None:
    numeric_count = ideograph_count = identifier_count = 0
    left_tokens = get_tokens(records.values, left)
    right_tokens = get_tokens(records.values, right)
    for sequence in left_tokens, right_tokens:
        for token in sequence:
            token_class = records.tokens.classes[token]
            numeric_count += token_class in (CODE, NUMBER)
            ideograph_count += token_class in (IDEOGRAPH, PLACE)
            identifier_count += token_class == IDENTIFIER
    token_count = len(left_tokens) + len(right_tokens)
    features[_NUMERIC_FRACTION] = _to_byte(numeric_count / token_count)
    features[_IDEOGRAPH_FRACTION] = _to_byte(ideograph_count / token_count)
    features[_IS_IDENTIFIER] = _to_byte(identifier_count / 2)
    features[_MIN_TOKEN_COUNT] = _to_byte(math.log(min(len(left_tokens), len(right_tokens))) / 3)


@inline
def _compare_field(
    records: Records,
    statistics: Statistics,
    left: int,
    right: int,
    field: int,
    workspace: Workspace,
    features: Features,
) -> int:
    """Fill the features of one field of the records `left` and `right`, and return its differences."""
    values = records.values
    x = to_int64(records.value_ids[left, field])
    y = to_int64(records.value_ids[right, field])
    flags = MISSING
    if x and y:
        flags = 0
        if x == y:
            _describe_identical(records, x, workspace, features)
        else:
            flags = _compare_unequal(records, x, y, field, workspace, features)
        _describe_tokens(records, x, y, features)
        min_frequency = min(values.frequencies[x], values.frequencies[y])
        max_frequency = max(values.frequencies[x], values.frequencies[y])
        features[BOTH_PRESENT] = 255
        features[_MIN_LOG_FREQUENCY] = _to_byte(math.log(min_frequency) / 7)
        features[_MAX_LOG_FREQUENCY] = _to_byte(math.log(max_frequency) / 7)
        if flags == 0:
            features[EQUIVALENT] = 255
            features[_EQUAL_INFORMATION] = _to_byte(min(values.information[x], values.information[y]) / 12)
            features[_EQUAL_UNIQUENESS] = _to_byte(1 / max(max_frequency - 1, 1))
        left_contained = compute_containment(workspace.sums, field, 0)
        right_contained = compute_containment(workspace.sums, field, 1)
        features[GRAM_COSINE] = _to_byte(compute_cosine(workspace.sums, field))
        features[_GRAM_CONTAINMENT] = _to_byte(max(left_contained, right_contained))
        features[_LEFT_CONTAINED] = _to_byte(left_contained * statistics.is_linkage)
        features[_RIGHT_CONTAINED] = _to_byte(right_contained * statistics.is_linkage)
        if not (flags & OTHER_NUMBER and values.numbers[x] == values.numbers[y]):  # Their units differ.
            _compare_numbers(records, statistics, left, right, field, features)
        for bit in range(_DIFFERENCE_COUNT):
            features[_FIRST_DIFFERENCE + bit] = 255 * (flags >> bit & 1)
    elif x or y:
        features[_ONE_MISSING] = 255

    summaries = workspace.summaries
    for side in range(1 if x == y else 2):
        _summarize_value(records, statistics, y if side else x, x if side else y, field, side, workspace)
    if x == y:
        for index in range(summaries.shape[1]):
            summaries[1, index] = summaries[0, index]
    for index in range(_SUMMARY_COUNT):
        features[_FIRST_SUMMARY + 2 * index] = _to_byte(min(summaries[0, index], summaries[1, index]))
        features[_FIRST_SUMMARY + 2 * index + 1] = _to_byte(max(summaries[0, index], summaries[1, index]))
    features[_LEFT_UNPAIRED] = _to_byte(summaries[0, _UNPAIRED_BALANCED_WEIGHT] * statistics.is_linkage)
    features[_RIGHT_UNPAIRED] = _to_byte(summaries[1, _UNPAIRED_BALANCED_WEIGHT] * statistics.is_linkage)
    paired_weight = min(summaries[0, _PAIRED_WEIGHT], summaries[1, _PAIRED_WEIGHT])
    features[_LOG_PAIRED_WEIGHT] = _to_byte(math.log1p(paired_weight) / 6)
    return flags


@inline
def compute_similarity(features: Features, flags: int, method: int) -> float:
    """Return how similar two values look, from their features. It is shown to the user."""
    if flags & ~REORDERED == 0:
        return 1.0
    similarity = max(features[GRAM_COSINE] / 255, (features[EDIT_SIMILARITY] / 255 - 0.3) / 0.7)
    if method > AS_NAME:
        return 0.6 if flags & (POSSIBLE_TYPO | TRUNCATED) else similarity / 2
    return max(similarity, 0.9 * (features[_FIRST_SUMMARY] / 255) ** 2)


@inline
def _prefetch_records(records: Records, record_ids: NDArray[np.int32], token_fields: NDArray[np.int64]) -> None:
    """Prefetch one level of indirection at a time, so that the cache misses overlap."""
    values = records.values
    tokens = records.tokens
    for level in range(4):
        for record in record_ids:
            for value in records.value_ids[record]:
                if level == 0:
                    prefetch(values.offsets, value)
                    prefetch(values.spellings, value)
                    prefetch(values.frequencies, value)
                    prefetch(values.information, value)
                    prefetch(values.numbers, value)
                elif level == 1:
                    prefetch(values.tokens, values.offsets[value])
                    prefetch(values.written_tokens, values.offsets[value])
                else:
                    for token in get_tokens(values, value)[:25]:
                        if level == 2:
                            prefetch(tokens.spans, token)
                            prefetch(tokens.classes, token)
                            prefetch(tokens.weights, token)
                            prefetch(tokens.hashes, token)
                            prefetch(token_fields, token)
                            prefetch(token_fields, token + token_fields.shape[1])
                        else:
                            prefetch(tokens.characters, tokens.spans[token] >> 24)


@kernel
def compare_records(
    records: Records,
    statistics: Statistics,
    left_ids: NDArray[np.int32],
    right_ids: NDArray[np.int32],
    workspace: Workspace,
    field_features: Features,
    record_features: Features,
    differences: NDArray[np.uint16],
) -> None:
    """Fill the zeroed output arrays for each pair. Consecutive pairs with one left record share its marks."""
    field_count = len(records.methods)
    summaries = workspace.summaries
    left_side = to_int64(0)
    for pair in range(len(left_ids)):
        if pair % _PREFETCHED_PAIRS == 0:
            for record_ids in left_ids[pair : pair + _PREFETCHED_PAIRS], right_ids[pair : pair + _PREFETCHED_PAIRS]:
                _prefetch_records(records, record_ids, workspace.token_fields)
        left = to_int64(left_ids[pair])
        right = to_int64(right_ids[pair])
        if pair == 0 or left != left_ids[pair - 1]:
            mark_record(records, statistics.gram_weights, left, left_side, workspace)
        mark_record(records, statistics.gram_weights, right, left_side + 1, workspace)

        similarity = left_found = right_found = equal_information = unequal_information = 0.0
        compared_weight = left_total = right_total = 1e-9
        equivalent_count = present_count = one_missing_count = conflict_count = 0
        for field in range(field_count):
            features = field_features[pair, field]
            flags = _compare_field(records, statistics, left, right, field, workspace, features)
            differences[pair, field] = flags
            left_found += summaries[0, _RECORD_WEIGHT]
            left_total += summaries[0, _TOTAL_WEIGHT]
            right_found += summaries[1, _RECORD_WEIGHT]
            right_total += summaries[1, _TOTAL_WEIGHT]
            one_missing_count += features[_ONE_MISSING] > 0
            if flags != MISSING:
                weight = statistics.field_weights[field]
                similarity += weight * compute_similarity(features, flags, records.methods[field])
                compared_weight += weight
                equal_information += features[_EQUAL_INFORMATION] * 12 / 255
                unequal_information += weight * (flags & _CONFLICTS > 0)
                equivalent_count += flags == 0
                present_count += 1
                conflict_count += flags & _CONFLICTS > 0

        cosine = compute_cosine(workspace.sums, WHOLE_RECORD)
        left_contained = compute_containment(workspace.sums, WHOLE_RECORD, 0)
        right_contained = compute_containment(workspace.sums, WHOLE_RECORD, 1)
        outputs = (
            max(cosine, similarity / compared_weight),
            cosine,
            min(left_contained, right_contained),
            max(left_contained, right_contained),
            left_contained * statistics.is_linkage,
            right_contained * statistics.is_linkage,
            min(left_found / left_total, right_found / right_total),
            max(left_found / left_total, right_found / right_total),
            math.log1p(min(left_found, right_found)) / 6,
            equal_information / (equal_information + 15),
            unequal_information / (unequal_information + 15),
            equivalent_count / max(present_count, 1),
            present_count / field_count,
            one_missing_count / field_count,
            1.0 * (conflict_count >= 1),
            1.0 * (conflict_count >= 2),
            1.0 * (left == right),
        )
        for index in range(len(outputs)):
            record_features[pair, index] = _to_byte(outputs[index])
        unmark_record(records, right, left_side + 1, workspace)
        if pair + 1 == len(left_ids) or left != left_ids[pair + 1]:
            unmark_record(records, left, left_side, workspace)
