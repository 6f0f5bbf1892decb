"""From users' items to bags: tokens numbered by the searched items alone, sorted, and weighted."""

import functools
import math
from typing import Any, Protocol

import numpy as np

from howalike.backends.base import Workload
from howalike.inputs.bags import Cutter, RawBags, distinct_texts, to_bags
from howalike.inputs.collection import Collection, mismatch, require_equal_widths
from howalike.inputs.columns import aligned
from howalike.inputs.vectors import as_array, is_boolean
from howalike.inputs.vocabulary import Columns
from howalike.kernels.sorting import order_of
from howalike.kernels.sparse.postings import frequencies
from howalike.kernels.sparse.rows import Bags, sort_rows, tally
from howalike.kernels.sparse.scoring import Formula, weigh
from howalike.learning.frequencies import Frequencies

FEW_QUERIES = 3  # So few are scored against every item sooner than the items are indexed.


class BagRules(Protocol):
    """What the backends for bags and for bits need to know of a metric."""

    tokens: Cutter
    ignore: tuple[str, ...]
    weighted: bool
    monotone: bool
    numbers_are_vectors: bool
    counts_neither: bool

    @property
    def name(self) -> str: ...

    @property
    def formula(self) -> Formula: ...

    def least_dice(self, similarity: float) -> float: ...


class Encoder:
    """The rarest tokens come first, unless the job is too `brief` to be searched by them.

    `idf` is the frequencies to weigh tokens by, or True for those of the items.
    """

    def __init__(self, rules: BagRules, items: Collection, workload: Workload, idf: Frequencies | bool) -> None:
        self.rules, self.source, self.present = rules, items.described(), len(items) - len(items.missing)
        self.are_rows = workload.schema.are_rows(rules.numbers_are_vectors)
        self.brief = workload.paired or (workload.queries is not None and len(workload.queries) <= FEW_QUERIES)
        items, row_of = distinct_texts(items, rules.tokens)
        raw = self.read(items)
        self.vocabulary, self.ranks = raw.vocabulary, np.arange(len(raw.vocabulary), dtype=np.int32)
        if not self.brief:
            counts = np.zeros(len(raw.vocabulary), np.int64)
            tally(raw.tokens, raw.offsets[:1], raw.offsets[-1:], counts)
            self.ranks[order_of(counts)] = self.ranks.copy()
        self.longest = int(np.diff(raw.offsets).max(initial=0))
        distinct = self._sorted(items, raw, self.ranks, bool(idf))
        self.items = distinct if row_of is None else distinct.take(row_of)
        self.idf = idf if isinstance(idf, Frequencies) else self.frequencies() if idf else None
        self._weigh(items, raw, distinct, self.ranks, np.arange(len(self.ranks)))
        self.items = distinct if row_of is None else distinct.take(row_of)

    def frequencies(self) -> Frequencies:
        counts = np.append(frequencies(self.items, len(self.ranks))[self.ranks], 0)
        return Frequencies(self.source, self.vocabulary, counts, self.present)

    def is_positive(self, queries: Bags) -> bool:
        """Whether a query's similarity is 0 to the items with which it has nothing in common, and above 0 to others."""
        signed = self._signed or (queries.weights is not self.items.weights and _has_negative(queries))
        return not (signed or self.rules.counts_neither)

    @functools.cached_property
    def _signed(self) -> bool:
        return _has_negative(self.items)

    def read(self, items: Collection) -> RawBags:
        items = as_array(items.unpacked()) if self.are_rows or items.kind == "table" else items.unpacked()
        return to_bags(items, self.rules.tokens, self.rules.ignore, self.brief)

    def encode(self, queries: Collection) -> Bags:
        raw = self.read(aligned(queries, self.source) if self.are_rows else queries)
        found = look_up(self.vocabulary, self.source, raw, queries)
        numbers, known = np.arange(-len(found), 0, dtype=np.int32), np.flatnonzero(found >= 0)
        numbers[known] = self.ranks[found[known]]
        rows = self._sorted(queries, raw, numbers, self.idf is not None)
        self._weigh(queries, raw, rows, numbers, found)
        return rows

    def _sorted(self, items: Collection, raw: RawBags, numbers: np.ndarray, idf: bool) -> Bags:
        """With token t renumbered to numbers[t], and with the weights that were given or counted."""
        weighted, given = self.rules.weighted, raw.weights
        if weighted and given is not None:
            weights = given.copy()
            if not self.rules.formula.squared and len(negative := np.flatnonzero(given < 0)):
                place = items.place(raw.row_of(negative)[0])
                raise ValueError(f"{place} has a negative weight, which {self.rules.name} cannot take. Use tanimoto.")
        else:
            weights = np.zeros(len(raw.tokens) if weighted and (raw.counted or idf) else 0)
        starts, ends = raw.offsets[:-1], raw.offsets[1:]
        if not (self.brief and raw.ordered and np.array_equal(numbers, np.arange(len(numbers)))):
            ends = sort_rows(raw.tokens, weights, weighted and raw.counted, numbers, raw.offsets)
        if given is None and not raw.counted:
            weights[:] = 1  # Members that `ignore` made equal are still one member.
        return Bags(starts, ends, raw.tokens, weights, (ends - starts).astype(float), np.zeros(len(ends), np.int64))

    def _weigh(self, items: Collection, raw: RawBags, rows: Bags, numbers: np.ndarray, found: np.ndarray) -> None:
        """Apply any IDF, and fill in the totals. Token t of `raw` is token found[t] of the searched items."""
        factors, lowest, formula = np.empty(0), int(numbers.min(initial=0)), self.rules.formula
        if self.idf is not None:
            if self.idf.vocabulary is not self.vocabulary:
                found = look_up(self.idf.vocabulary, self.idf.source, raw, items)
            factors = np.empty(len(self.ranks) - lowest)
            factors[numbers - lowest] = self.idf.weights(found)
        if len(rows.weights):
            weigh(rows, factors, lowest, formula.squared)
        elif raw.weights is not None:
            rows.totals[raw.row_of(np.flatnonzero(np.isnan(raw.weights)))] = math.nan
        if formula.unit and isinstance(raw.vocabulary, Columns) and not is_boolean(items):
            rows.totals[rows.totals == 0] = math.nan  # A zero vector has no direction.


def _has_negative(rows: Bags) -> bool:
    return bool(np.fmin.reduce(rows.weights, initial=0.0) < 0)


def look_up(known: Any, source: Collection, raw: RawBags, items: Collection) -> np.ndarray:
    """The number in `known`, which came from `source`, of each token of `raw`; or -1."""
    if "nothing" in (source.kind, items.kind):
        return np.full(len(raw.vocabulary), -1)
    if type(known) is not type(raw.vocabulary):
        raise mismatch(items, source)
    found = known.find(raw.vocabulary)  # type: ignore[arg-type]
    if isinstance(known, Columns) and isinstance(raw.vocabulary, Columns):
        require_equal_widths(items, raw.vocabulary.width, source, known.width)
    return found
