"""Conversion of normalized values to the arrays that the kernels compare."""

import functools
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from howalike.kernels.records import layout
from howalike.kernels.records.interning import intern_hashes
from howalike.kernels.records.layout import Records, Tokens, Values
from howalike.kernels.records.tokenization import NON_ASCII, hash_values, split_tokens
from howalike.records.normalization import units
from howalike.records.normalization.field_types import FieldType
from howalike.records.normalization.lexicons import list_words, map_variants
from howalike.records.normalization.organizations import LEADING_LEGAL_FORMS, UNSPACED_LEGAL_FORMS, list_legal_forms
from howalike.records.normalization.people import list_nickname_pairs
from howalike.records.normalization.scripts import IDEOGRAPH, fold_character, romanize_text
from howalike.records.normalization.strings import DictionaryColumn
from howalike.records.normalization.text import CHINESE_DIGITS
from howalike.runtime import threads
from howalike.tables.hashing import split_chunks

_MAX_TRAILING_LEGAL_FORMS = 3  # as in "Co Pty Ltd"


class _SplitTexts(NamedTuple):
    characters: NDArray[np.uint16]
    spans: NDArray[np.int64]  # per token
    hashes: NDArray[np.int64]
    classes: NDArray[np.uint8]
    token_counts: NDArray[np.int32]  # per text

    def select_tokens(self, indices: NDArray[np.integer]) -> _SplitTexts:
        return self._replace(spans=self.spans[indices], hashes=self.hashes[indices], classes=self.classes[indices])


def _split_chunk(texts: pl.Series) -> _SplitTexts:
    characters = np.frombuffer((texts.str.join("\n").item() + "\n").encode("utf-16-le"), np.uint16)
    capacity = len(texts) + np.count_nonzero(characters == ord(" "))
    spans, hashes = np.empty((2, capacity), np.int64)
    classes = np.empty(capacity, np.uint8)
    token_counts = np.zeros(len(texts), np.int32)
    count = split_tokens(characters, spans, hashes, classes, token_counts)
    return _SplitTexts(characters, spans[:count], hashes[:count], classes[:count], token_counts)


def _concatenate(parts: Sequence[_SplitTexts]) -> _SplitTexts:
    bases = np.cumsum([0, *(len(part.characters) for part in parts)])
    shifted = [part._replace(spans=part.spans + (base << 24)) for part, base in zip(parts, bases)]
    return _SplitTexts(*map(np.concatenate, zip(*shifted)))


def _split_words(words: Sequence[str]) -> _SplitTexts:
    return _split_chunk(pl.Series(words, dtype=pl.String))


def hash_words(words: Sequence[str]) -> NDArray[np.int64]:
    """Return the hash that each of `words` has as a token."""
    return _split_words(words).hashes


class _WordSet:
    """Words to look up by their token hashes."""

    def __init__(self, words: Sequence[str]) -> None:
        hashes = hash_words(words)
        self.order = np.argsort(hashes)
        self.hashes = hashes[self.order]
        self.filter = np.zeros(2**16, bool)
        self.filter[hashes & 0xFFFF] = True

    def find(self, hashes: NDArray[np.int64]) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        """Return the indices of the `hashes` that are in the set, and the index of each one's word."""
        indices = np.flatnonzero(self.filter[hashes & 0xFFFF])
        positions = np.searchsorted(self.hashes, hashes[indices]).clip(max=len(self.hashes) - 1)
        is_found = self.hashes[positions] == hashes[indices]
        return indices[is_found], self.order[positions[is_found]]

    def contains(self, hashes: NDArray[np.int64]) -> NDArray[np.bool_]:
        is_member = np.zeros(len(hashes), bool)
        is_member[self.find(hashes)[0]] = True
        return is_member


def _format_chinese_number(number: int) -> str:
    tens, ones = divmod(number, 10)
    if tens == 0:
        return CHINESE_DIGITS[ones]
    return (CHINESE_DIGITS[tens] if tens > 1 else "") + "十" + (CHINESE_DIGITS[ones] if ones else "")


class _Lexicon:
    """The lexicons that apply to single tokens, indexed by hash."""

    def __init__(self) -> None:
        self.expansions = map_variants("words", "abbreviations")
        self.expansions |= {_format_chinese_number(number): str(number) for number in range(100)}
        self.abbreviations = _WordSet(list(self.expansions))
        words_by_class = {
            layout.STOP_WORD: list_words("words", "stop_words"),
            layout.TITLE: list_words("words", "titles"),
            layout.DESIGNATOR: list_words("words", "designators"),
            layout.LETTER: list_words("words", "letter_words") + [unit for unit in units.MEASURES if unit.isascii()],
            layout.SYMBOL: ["$", "%"],
            layout.LEGAL_FORM: UNSPACED_LEGAL_FORMS,
        }
        self.classified = _WordSet([word for words in words_by_class.values() for word in words])
        self.classes = np.repeat(list(words_by_class), list(map(len, words_by_class.values())))
        self.legal_forms = _WordSet(list_legal_forms())
        self.leading_legal_forms = _WordSet(LEADING_LEGAL_FORMS)
        self.measures = _WordSet(units.MEASURES)
        self.nickname_pairs = _hash_pairs(list_nickname_pairs())


_load_lexicon = functools.cache(_Lexicon)


def _hash_pairs(pairs: Sequence[tuple[str, str]]) -> NDArray[np.int64]:
    return hash_words([word.replace(" ", "") for pair in pairs for word in pair]).reshape(-1, 2).sum(1)


def _decode_tokens(characters: NDArray[np.uint16], spans: NDArray[np.int64]) -> list[str]:
    return [characters[span >> 24 :][: span & 0xFFFFFF].tobytes().decode("utf-16-le") for span in spans.tolist()]


def _classify_non_ascii(words: Sequence[str]) -> NDArray[np.uint8]:
    word = pl.first()
    token_class = (
        pl.when(word.str.contains(f"^{IDEOGRAPH}$"))
        .then(layout.IDEOGRAPH)
        .when(word.str.contains(IDEOGRAPH))
        .then(layout.PLACE)
        .when(word.str.contains(f"^{units.SYMBOL}$"))
        .then(layout.SYMBOL)
        .when(word.str.len_chars() == 1)
        .then(layout.LETTER)
        .otherwise(layout.WORD)
    )
    return pl.Series(words, dtype=pl.String).to_frame().select(token_class.cast(pl.UInt8)).to_series().to_numpy()


def _build_vocabulary(split: _SplitTexts) -> tuple[Tokens, NDArray[np.int32], NDArray[np.int32]]:
    """Return the distinct tokens, each token's id as written, and the canonical id of each id."""
    lexicon = _load_lexicon()
    first_indices, written_ids = intern_hashes(split.hashes)
    written = split.select_tokens(first_indices)
    non_ascii = np.flatnonzero(written.classes == NON_ASCII)
    rewritten = np.union1d(non_ascii, lexicon.abbreviations.find(written.hashes)[0])
    words = _decode_tokens(written.characters, written.spans[rewritten])
    folded = [word if word.isascii() else "".join(map(fold_character, word)) or word for word in words]
    canonical = [lexicon.expansions.get(word, word) for word in folded]
    romanized = ["".join(romanize_text(word).split()) or word if not word.isascii() else word for word in words]

    # The canonical and romanized forms are appended, and the canonical ones are interned with the written ones.
    extended = _concatenate([written, _split_words(canonical), _split_words(romanized)])
    written_count = len(first_indices)
    first_indices, ids = intern_hashes(extended.hashes[: written_count + len(words)])
    canonical_ids = np.arange(len(first_indices), dtype=np.int32)
    canonical_ids[rewritten] = ids[written_count:]
    _, spans, hashes, classes, _ = extended.select_tokens(first_indices)
    is_non_ascii = classes[rewritten] == NON_ASCII
    romanized_spans = spans.copy()
    for token_ids in canonical_ids[rewritten], rewritten:
        is_romanized = is_non_ascii & (classes[token_ids] == NON_ASCII)
        romanized_spans[token_ids[is_romanized]] = extended.spans[written_count + len(words) :][is_romanized]
    if len(non_ascii := np.flatnonzero(classes == NON_ASCII)):
        classes[non_ascii] = _classify_non_ascii(_decode_tokens(extended.characters, spans[non_ascii]))
    classified, word_indices = lexicon.classified.find(hashes)
    classes[classified] = lexicon.classes[word_indices]
    unset: Any = np.empty(0)  # filled in by `_add_relations` and `apply_counts`
    return (
        Tokens(extended.characters, spans, romanized_spans, classes, hashes, *[unset] * 4),
        written_ids,
        canonical_ids,
    )


def _mark_legal_forms(tokens: Tokens, token_ids: NDArray[np.int32], offsets: NDArray[np.int64]) -> Tokens:
    """Give new ids of class LEGAL_FORM to the legal forms at either end of a value, in place in `token_ids`."""
    lexicon = _load_lexicon()
    is_long = np.diff(offsets) > 1
    firsts = offsets[:-1][is_long]
    positions = [firsts[lexicon.leading_legal_forms.contains(tokens.hashes[token_ids[firsts]])]]
    lasts = offsets[1:][is_long] - 1
    for _ in range(_MAX_TRAILING_LEGAL_FORMS):
        is_legal = lexicon.legal_forms.contains(tokens.hashes[token_ids[lasts]]) & (lasts > firsts)
        firsts = firsts[is_legal]
        lasts = lasts[is_legal]
        follows_number = tokens.classes[token_ids[lasts - 1]] == layout.NUMBER
        is_measure = lexicon.measures.contains(tokens.hashes[token_ids[lasts]]) & follows_number  # as in "5 kg"
        positions.append(lasts[~is_measure & (tokens.classes[token_ids[lasts]] != layout.LEGAL_FORM)])
        lasts = lasts - 1
    indices = np.concatenate(positions)
    originals, new_ids = np.unique(token_ids[indices], return_inverse=True)
    token_ids[indices] = len(tokens.classes) + new_ids
    return tokens._replace(
        spans=np.append(tokens.spans, tokens.spans[originals]),
        romanized_spans=np.append(tokens.romanized_spans, tokens.romanized_spans[originals]),
        classes=np.append(tokens.classes, np.full(len(originals), layout.LEGAL_FORM, np.uint8)),
        hashes=np.append(tokens.hashes, tokens.hashes[originals] + 1),
    )


def _add_relations(tokens: Tokens, synonym_pairs: Sequence[tuple[str, str]]) -> Tokens:
    codes = np.append(_hash_pairs(synonym_pairs), _load_lexicon().nickname_pairs)
    related_pairs, first_indices = np.unique(codes, return_index=True)
    relations = np.where(first_indices < len(synonym_pairs), 0, layout.NICKNAME)
    return tokens._replace(related_pairs=related_pairs, relations=relations)


def encode_records(
    columns: Sequence[DictionaryColumn], types: Sequence[FieldType], synonym_pairs: Sequence[tuple[str, str]] = ()
) -> Records:
    """Encode one record per row of `columns`. `frequencies.apply_counts` fills in the frequencies and weights."""
    distinct_values = [column.values[1:] for column in columns]
    value_offsets = np.cumsum([0, *map(len, distinct_values)]).tolist()
    value_ids = np.empty((len(columns[0].indices), len(columns)), np.int32)
    numbers = np.full(value_offsets[-1] + 1, np.nan)
    for field, (column, field_type) in enumerate(zip(columns, types)):
        value_ids[:, field] = column.indices + (column.indices > 0) * np.int32(value_offsets[field])
        if field_type.to_numbers:
            numbers[value_offsets[field] + 1 : value_offsets[field + 1] + 1] = field_type.to_numbers(column.values[1:])
    hashes = np.concatenate([[0], *(column.hashes[1:] + field for field, column in enumerate(columns, 1))])

    chunks = split_chunks(pl.concat([pl.Series([""]), *distinct_values]))
    split = _concatenate(threads.run(_split_chunk, list(zip(chunks)), "Reading"))
    offsets = np.append(0, np.cumsum(split.token_counts, dtype=np.int64))
    tokens, written_ids, canonical_ids = threads.aside(_build_vocabulary, split)
    token_ids = canonical_ids[written_ids]
    tokens = _add_relations(_mark_legal_forms(tokens, token_ids, offsets), synonym_pairs)
    tokens = tokens._replace(weights=np.empty(0, np.float32), is_common=np.empty(0, bool))

    spellings, signatures = np.empty((2, len(hashes)), np.int64)
    uncounted = np.empty(0, np.int32), np.empty(0, np.float32)
    values = Values(offsets, token_ids, written_ids, hashes, spellings, signatures, numbers, *uncounted)
    threads.run(functools.partial(hash_values, values, tokens), threads.blocks(len(hashes), 2**16), "Reading")
    return Records(value_ids, np.array([field_type.method for field_type in types]), values, tokens)
