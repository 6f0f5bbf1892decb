"""Alignment of the columns of two tables: by name, and then by content."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import polars as pl
import scipy
from numpy.typing import NDArray

from howalike.kernels.records.interning import intern_hashes
from howalike.operations.searches import nearest
from howalike.records.normalization.field_types import FIELD_TYPES, NAMING_TYPES
from howalike.records.schema.type_inference import fold_column_name, infer_hint, infer_types
from howalike.tables.hashing import hash_texts

Columns = Mapping[str, pl.Series]
Alignment = list[tuple[tuple[str, ...], tuple[str, ...]]]
type Matrix = Any  # a scipy.sparse.csr_array
_MAX_ROWS = 2000, 20_000  # of the smaller and of the larger table
_MAX_VALUE_LENGTH = 100
_MAX_SEED_PAIRS = 300
_MIN_SCORE = 0.25
_MIN_JOINED_COVERAGE = 0.3
_SMALL_PRODUCT = 100_000  # pairs of rows, up to which a dense product finds the nearest
_UNSPECIFIC_TYPES = ("number", "code", "category", "blank")


class _Content:
    """The TF-IDF token matrices of two tables' columns, and the pairs of rows that most resemble each other."""

    def __init__(self, tables: Sequence[Columns]) -> None:
        row_counts = [len(next(iter(table.values()))) for table in tables]
        self.types = [dict(zip(table, infer_types([*table.values()], [*map(infer_hint, table)]))) for table in tables]
        token_lists = {}
        for index, table in enumerate(tables):
            max_rows = _MAX_ROWS[row_counts[index] > row_counts[1 - index]]
            # Rows are selected and ordered by hash, so that their order in the table has no effect.
            rows = np.argsort(sum(map(hash_texts, table.values())))[:max_rows]
            for name, texts in table.items():
                field_type = FIELD_TYPES.get(self.types[index][name], FIELD_TYPES["text"])
                tokens = field_type.parse_values(texts[rows].fill_null("").str.head(_MAX_VALUE_LENGTH))
                token_lists[index, name] = tokens.str.extract_all(r"\S+")
        self.matrices = self._vectorize(token_lists)
        row_vectors = [sum(self.matrices[index, name] for name in table) for index, table in enumerate(tables)]
        self.seeds = self._find_seeds(*map(self._normalize_rows, row_vectors))

    @staticmethod
    def _vectorize(token_lists: Mapping[tuple[int, str], pl.Series]) -> dict[tuple[int, str], Matrix]:
        all_lists = pl.concat(token_lists.values())
        token_ids = intern_hashes(hash_texts(all_lists.explode().drop_nulls()))[1]
        offsets = np.append(0, all_lists.list.len().cast(pl.Int64).cum_sum())
        frequencies = np.bincount(token_ids, minlength=1)
        weights = np.log(1 + len(all_lists) / len(token_lists) / frequencies.clip(1))
        matrix = scipy.sparse.csr_array((weights[token_ids], token_ids, offsets), (len(all_lists), len(frequencies)))
        matrix.sum_duplicates()
        stops = np.cumsum([len(lists) for lists in token_lists.values()])
        return {key: matrix[stop - len(lists) : stop] for (key, lists), stop in zip(token_lists.items(), stops)}

    @staticmethod
    def _normalize_rows(matrix: Matrix) -> Matrix:
        return scipy.sparse.csr_array(matrix.multiply(1 / np.sqrt(matrix.power(2).sum(1) + 1e-9)[:, None]))

    @staticmethod
    def _find_seeds(left: Matrix, right: Matrix) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        if 0 in (left.shape[0], right.shape[0]):
            return np.empty(0, np.int64), np.empty(0, np.int64)
        if left.shape[0] * right.shape[0] <= _SMALL_PRODUCT:
            best = (left @ right.T).toarray().argmax(1)
        else:
            best = nearest(left.astype(np.float32), right.astype(np.float32), "cosine", k=1).index[:, 0].clip(0)
        similarities = left.multiply(right[best]).sum(1)
        seed_count = min(_MAX_SEED_PAIRS, max(min(left.shape[0], right.shape[0]) // 4, 5))
        rows = np.argsort(-similarities, kind="stable")[:seed_count]
        return rows, best[rows]

    def compute_coverage(self, table_index: int, name: str, other_name: str) -> float:
        """Return how much more of a column's tokens the other column has in the seed pairs than in unrelated pairs."""
        vectors = self._normalize_rows(self.matrices[table_index, name][self.seeds[table_index]]).power(2)
        others = self.matrices[1 - table_index, other_name][self.seeds[1 - table_index]] > 0
        unrelated = others[np.roll(np.arange(others.shape[0]), others.shape[0] // 2)]
        return float((vectors.multiply(others).sum() - vectors.multiply(unrelated).sum()) / (vectors.sum() + 2))

    def compute_score(self, left_name: str, right_name: str) -> float:
        left, right = (np.log1p((self.matrices[key] > 0).sum(0)) for key in enumerate((left_name, right_name)))
        vocabulary_cosine = left @ right / (np.linalg.norm(left) * np.linalg.norm(right) + 1e-9)
        coverage = self.compute_coverage(0, left_name, right_name) + self.compute_coverage(1, right_name, left_name)
        type_name = self.types[0][left_name]
        is_same_type = type_name == self.types[1][right_name] and type_name not in _UNSPECIFIC_TYPES
        type_bonus = (0.15 if type_name == "text" else _MIN_SCORE) if is_same_type else 0
        is_numeric = type_name in ("number", "code")  # Small numbers occur in any column of numbers.
        return float(coverage + vocabulary_cosine * (0.2 if is_numeric else 1) + type_bonus)


def _pair_by_name(left: Columns, right: Columns) -> dict[str, str]:
    def to_key(name: str) -> str:
        return fold_column_name(name).replace(" ", "") or name

    right_names = {to_key(name): name for name in right}
    return {name: right_names.pop(to_key(name)) for name in left if to_key(name) in right_names}


def _pair_by_content(content: _Content, pairs: dict[str, str]) -> dict[str, str]:
    """Extend `pairs` greedily. If it has no pair of naming columns, the tables' only naming columns are paired."""
    left_names = [name for name in content.types[0] if name not in pairs]
    right_names = [name for name in content.types[1] if name not in pairs.values()]
    naming = [[name for name, type_name in types.items() if type_name in NAMING_TYPES] for types in content.types]
    scored = [
        (content.compute_score(left, right) + _MIN_SCORE * (naming == [[left], [right]]), left, right)
        for left in left_names
        for right in right_names
    ]
    pairs = dict(pairs)
    for score, left, right in sorted(scored, reverse=True):
        if score >= _MIN_SCORE and left not in pairs and right not in pairs.values():
            pairs[left] = right
    return pairs


def _find_container(content: _Content, table_index: int, name: str, pairs: Sequence[tuple[str, str]]) -> int | None:
    """Return the index of the pair whose column in the other table includes the column `name`, as a full name does."""
    # A column that only repeats part of another, as a brand repeats a title, adds nothing to a field.
    tokens = content.matrices[table_index, name] > 0
    repeated_counts = (tokens.multiply(content.matrices[table_index, pair[table_index]] > 0).sum() for pair in pairs)
    is_redundant = max(repeated_counts, default=0) >= 0.3 * tokens.sum()
    coverages = []
    for pair in pairs:
        other_type = content.types[1 - table_index][pair[1 - table_index]]
        is_name_part = {infer_hint(name), infer_hint(pair[table_index])} == {"given_name", "family_name"}
        if is_name_part and other_type not in ("given_name", "family_name"):
            coverages.append(1.0)
        elif other_type in (*NAMING_TYPES, "address") and not is_redundant:
            coverages.append(content.compute_coverage(table_index, name, pair[1 - table_index]))
        else:
            coverages.append(0.0)
    return int(np.argmax(coverages)) if max(coverages, default=0) >= _MIN_JOINED_COVERAGE else None


def align_columns(left: Columns, right: Columns) -> Alignment:
    """Return the left and the right columns of each field. A column without a counterpart is a field of its own."""
    tables = left, right
    pairs = dict(zip(left, right)) if len(left) == len(right) == 1 else _pair_by_name(left, right)
    if len(pairs) == len(left) == len(right):
        return [((left_name,), (right_name,)) for left_name, right_name in pairs.items()]
    content = _Content(tables)
    paired = list(_pair_by_content(content, pairs).items())
    fields = [([left_name], [right_name]) for left_name, right_name in paired]
    for index, table in enumerate(tables):
        for name in [name for name in table if name not in (pair[index] for pair in paired)]:
            container = _find_container(content, index, name, paired)
            if container is None:
                fields.append(([], [name]) if index else ([name], []))
            else:
                fields[container][index].append(name)
    return [
        (tuple(name for name in left if name in field[0]), tuple(name for name in right if name in field[1]))
        for field in fields
    ]
