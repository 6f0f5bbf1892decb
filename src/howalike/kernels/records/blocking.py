"""Blocking keys: records that share a key which few others have are candidates.

A key is a value, a pair of values or a sequence of tokens that is rare enough for chance to seldom repeat it. Its hash
fills the upper bits of an integer whose lower bits are the record id, so one sort groups each block. In a large block
a record is paired with two others only, so the number of pairs is linear in the number of records.
"""

import numpy as np
from numpy.typing import NDArray

from howalike.kernels.records.interning import mix_hash
from howalike.kernels.records.layout import AS_NAME, AS_PHONE, LEGAL_FORM, WORD, Records, get_characters, get_tokens
from howalike.kernels.records.sequences import Characters, concatenate_tokens, write_skeleton
from howalike.runtime.compiling import inline, kernel

Keys = NDArray[np.int64]
RECORD_BITS = 26
MAX_KEYS = 96  # per record
MAX_BLOCK_SIZE = 8  # up to which all pairs of a block are candidates
_MAX_PAIRED_FIELDS = 10
_MAX_SEQUENCE_KEYS = 12  # per value
_MAX_DELETION_LENGTH = 32


@inline
def _add_token_keys(records: Records, value: int, min_information: float, keys: Keys, count: int) -> int:
    """Add the shortest rare sequence from each of the first tokens, and the set of all tokens."""
    tokens = records.tokens
    sequence = get_tokens(records.values, value)
    set_hash = 0
    for start in range(len(sequence)):
        set_hash += mix_hash(1, tokens.hashes[sequence[start]]) * (tokens.classes[sequence[start]] > LEGAL_FORM)
        key = 2
        information = 3.0  # A single token may be more common than a longer sequence.
        stop = start
        while start < _MAX_SEQUENCE_KEYS and stop < len(sequence) and information < min_information:
            key = mix_hash(key, tokens.hashes[sequence[stop]])
            information += tokens.weights[sequence[stop]] - 3 * (stop == start + 1)
            stop += 1
        if information >= min_information and 0 < stop - start < len(sequence):
            keys[count] = key
            count += 1
    keys[count] = mix_hash(3, set_hash)
    return count + 1


@inline
def _hash_characters(seed: int, characters: Characters, skipped_index: int) -> int:
    for index in range(len(characters)):
        if index != skipped_index:
            seed = mix_hash(seed, characters[index])
    return seed


@inline
def _hash_skeletons(records: Records, value: int, buffer: Characters) -> int:
    """Hash the consonant skeletons of the words of `value`, in any order."""
    sequence = get_tokens(records.values, value)
    total = 0
    for index in range(len(sequence)):
        length = write_skeleton(records.tokens, sequence[index : index + 1], index < 0, buffer)
        total += _hash_characters(8, buffer[:length], -1) * (records.tokens.classes[sequence[index]] >= WORD)
    return total


@kernel
def list_keys(
    records: Records,
    partition_keys: Keys,
    first_record: int,
    record_count: int,
    is_multiscript: bool,
    keys: Keys,
    buffer: Characters,
    output: Keys,
) -> int:
    """Write the keys of `records` to `output`, and return their count.

    The ids of `records` start at `first_record` in a table of `record_count`. Only records with an equal,
    non-negative entry in `partition_keys` can share a key.
    """
    values = records.values
    field_count = len(records.methods)
    min_information = np.log(record_count) + 1
    total = 0
    for record in range(len(records.value_ids)):
        value_ids = records.value_ids[record]
        count = 0
        for field in range(field_count):
            value = value_ids[field]
            method = records.methods[field]
            if value == 0 or count > MAX_KEYS:
                continue
            sequence = get_tokens(values, value)
            is_rare = values.frequencies[value] <= MAX_BLOCK_SIZE
            if method == AS_PHONE:
                for token in sequence[:3]:  # The last digits are the same with or without a country code.
                    keys[count] = _hash_characters(5, get_characters(records.tokens, token)[-8:], -1)
                    count += 1
            elif is_rare or (field == 0 and field_count <= 4):
                keys[count] = mix_hash(6, values.spellings[value])
                count += 1
            if method <= AS_NAME and len(sequence) > 1:
                count = _add_token_keys(records, value, min_information, keys, count)
            if field == 0 and is_multiscript:
                keys[count] = _hash_skeletons(records, value, buffer)
                count += 1
            if field == 0 and field_count <= 2:
                # Two names that are one edit apart are equal after at most one deletion from each.
                characters = buffer[: concatenate_tokens(records.tokens, sequence, buffer)]
                for index in range(len(characters) + 1 if 4 <= len(characters) <= _MAX_DELETION_LENGTH else 0):
                    keys[count] = _hash_characters(4, characters, index)
                    count += 1
            for other in value_ids[: 0 if is_rare or field >= _MAX_PAIRED_FIELDS else field]:
                is_rare_pair = values.information[other] + values.information[value] >= min_information
                if other and is_rare_pair and values.frequencies[other] > MAX_BLOCK_SIZE:
                    # The sum is the same if the two fields are exchanged.
                    keys[count] = mix_hash(7, values.spellings[other]) + mix_hash(7, values.spellings[value])
                    count += 1
        for key in keys[: min(count, MAX_KEYS) * (partition_keys[record] >= 0)]:
            output[total] = mix_hash(key, partition_keys[record]) >> RECORD_BITS << RECORD_BITS | first_record + record
            total += 1
    return total


@kernel
def list_block_pairs(keys: Keys, left_count: int, output: Keys) -> int:
    """Write the pairs in each block of the sorted `keys` to `output`, as far as it goes, and return their count.

    If `left_count` is not 0, only pairs of a record below it and one from it on are listed.
    """
    start = total = 0
    mask = 2**RECORD_BITS - 1
    max_size = 2 * MAX_BLOCK_SIZE if left_count else MAX_BLOCK_SIZE
    for stop in range(1, len(keys) + 1):
        if stop < len(keys) and keys[stop] >> RECORD_BITS == keys[start] >> RECORD_BITS:
            continue
        for i in range(start, stop):
            for j in range(i + 1, stop if stop - start <= max_size else min(i + 3, stop)):
                left = keys[i] & mask
                right = keys[j] & mask
                if left < left_count <= right or (left != right and not left_count):
                    if total < len(output):
                        output[total] = left << RECORD_BITS | right
                    total += 1
        start = stop
    return total
