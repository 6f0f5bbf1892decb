"""The occupied cells of a confusion table, which is all that any score needs of the rows."""

import functools
import math
import operator
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from howalike.inputs.labels import Labels, require_one_kind, require_same_shape
from howalike.kernels.labels.crosstab import crosstab, is_narrow
from howalike.kernels.labels.distinct import distinct
from howalike.kernels.labels.margins import one_against_rest
from howalike.kernels.sorting import order_of, sort_by_high_bits
from howalike.runtime import threads


def _starts_of_runs(keys: np.ndarray) -> np.ndarray:
    is_first = np.ones(len(keys), bool)
    is_first[1:] = keys[1:] != keys[:-1]
    return is_first.nonzero()[0]


class Tally(NamedTuple):
    labels: np.ndarray  # sorted
    rows: np.ndarray  # for each cell, the place of its true label
    columns: np.ndarray  # and of its predicted label
    counts: np.ndarray
    squares: np.ndarray | None = None  # of the weights, if any; intervals need them

    def by_class(self) -> np.ndarray:
        """(both, only true, only predicted, neither) by one table by class."""
        return one_against_rest(self.rows, self.columns, self.counts[None], len(self.labels))

    def places(self, labels: Iterable) -> np.ndarray:
        return places_of(labels, self.labels)

    def cells(self, chosen: np.ndarray) -> Tally:
        squares = None if self.squares is None else self.squares[chosen]
        return Tally(self.labels, self.rows[chosen], self.columns[chosen], self.counts[chosen], squares)

    def trimmed(self) -> Tally:
        """Without the labels that no cell has."""
        used = np.zeros(len(self.labels), bool)
        used[self.rows] = used[self.columns] = True
        if used.all():
            return self
        place = np.cumsum(used) - 1
        return Tally(self.labels[used], place[self.rows], place[self.columns], self.counts, self.squares)

    def summed(self) -> Tally:
        """With each cell once, in order."""
        keys = self.rows * len(self.labels) + self.columns
        order = order_of(keys) if len(self.labels) ** 2 <= 2**31 else np.argsort(keys, kind="stable")
        starts = _starts_of_runs(keys[order])
        counts = self.counts.astype(float) if self.counts.sum(dtype=float) >= 2**62 else self.counts
        squares = None if self.squares is None else np.add.reduceat(self.squares[order], starts)
        firsts, counts = order[starts], np.add.reduceat(counts[order], starts)
        return Tally(self.labels, self.rows[firsts], self.columns[firsts], counts, squares)


EMPTY = Tally(*np.empty((4, 0), np.int64))


def places_of(wanted: Iterable, labels: np.ndarray) -> np.ndarray:
    """The place of each wanted label among `labels`, or -1."""
    place = {label: n for n, label in enumerate(labels.tolist())}
    return np.array([place.get(label, -1) for label in wanted], np.int64)


def label_array(labels: Sequence) -> np.ndarray:
    """Numbers as numbers, where NumPy holds them exactly, and anything else as objects."""
    if all(isinstance(label, int | float) and abs(label) < 2**53 for label in labels):
        return np.array(labels)
    return np.fromiter(labels, object, len(labels))


def _unite(lists: list[list]) -> tuple[np.ndarray, list[np.ndarray]]:
    """All the labels in order, and for each list the places of its own."""
    every = set().union(*lists)
    try:
        labels = sorted(every)
    except TypeError:  # such as the members of an Enum
        labels = sorted(every, key=repr)
    place = {label: n for n, label in enumerate(labels)}
    return label_array(labels), [np.fromiter(map(place.get, own), np.int64, len(own)) for own in lists]


def merge(parts: Sequence[Tally]) -> Tally:
    parts = [part for part in parts if len(part.labels)]
    if len(parts) < 2:
        return parts[0] if parts else EMPTY
    if any(part.labels.dtype == object for part in parts):
        labels, places = _unite([part.labels.tolist() for part in parts])
    else:
        labels = np.unique(np.concatenate([part.labels for part in parts]))
        places = [np.searchsorted(labels, part.labels) for part in parts]
    rows = np.concatenate([place[part.rows] for place, part in zip(places, parts)])
    columns = np.concatenate([place[part.columns] for place, part in zip(places, parts)])
    squares = None
    if any(part.squares is not None for part in parts):
        squares = np.concatenate([part.counts if part.squares is None else part.squares for part in parts])
    return Tally(labels, rows, columns, np.concatenate([part.counts for part in parts]), squares).summed()


def numbered(*sides: Labels) -> tuple[np.ndarray, list[np.ndarray]]:
    """Labels in order, some perhaps of no row, and each side as places among them. There must be rows."""
    first, *others = sides
    for other in others:
        require_same_shape(first, other)
        require_one_kind(first.place(0), first.label(0), other.place(0), other.label(0))
    if any(side.names is not None for side in sides):
        sides = tuple(side.named() for side in sides)
        labels, places = _unite([side.names or [] for side in sides])
        return labels, [place.take(side.values) for place, side in zip(places, sides)]
    arrays = [side.whole().values for side in sides]
    ends = [(end, own) for own in arrays for end in (np.ndarray.min, np.ndarray.max)]
    extents = threads.run(operator.call, ends) if len(first.values) > 2**17 else [end(own) for end, own in ends]
    low, high = int(min(extents)), int(max(extents))
    if high - low > 2**10 + len(first.values) or max(high, -low) >= 2**53:
        labels, codes = distinct(np.concatenate(arrays))
        return labels, np.split(codes, len(arrays))
    labels = np.arange(low, high + 1).astype(np.result_type(*arrays))
    if low:
        return labels, [np.subtract(own, low, dtype=np.int64, casting="unsafe") for own in arrays]
    return labels, [own.astype(np.int64, copy=False) for own in arrays]


def _of_far_numbers(truth: Labels, predicted: Labels, weights: np.ndarray | None, ignore: float, chosen: Any) -> Tally:
    """The `chosen` rows, whose numbers are too far apart to be places in a square table."""
    if not math.isnan(ignore):
        chosen = np.r_[chosen][truth.values[chosen] != np.float64(ignore)]
    sides = [side.whole(chosen) for side in (truth, predicted)]
    if not len(sides[0].values):
        return EMPTY
    labels, (rows, columns) = numbered(*sides)
    weights = None if weights is None else weights[chosen]
    if found := crosstab(rows, columns, weights, math.nan):  # few classes after all, and so seldom a stray
        (places, *cells), strays = found
        if not len(strays):
            return Tally(labels[places], *cells)
    if weights is not None:
        with np.errstate(over="ignore"):
            return Tally(labels, rows, columns, weights, weights * weights).summed().trimmed()
    bits = len(labels).bit_length()
    keys = sort_by_high_bits(rows << bits | columns, 0)
    starts = _starts_of_runs(keys)
    keys, counts = keys[starts], np.diff(starts, append=len(keys))
    return Tally(labels, keys >> bits, keys & (1 << bits) - 1, counts).trimmed()


def _of_numbers(truth: Labels, predicted: Labels, weights: np.ndarray | None, ignore: float) -> Tally:
    if found := crosstab(truth.values, predicted.values, weights, ignore):
        cells, strays = found
        if not len(strays):
            return Tally(*cells)
        return merge([Tally(*cells), _of_far_numbers(truth, predicted, weights, ignore, strays)])
    blocks = [(slice(*block),) for block in threads.blocks(len(truth.values), 2**22)]
    return merge(threads.run(functools.partial(_of_far_numbers, truth, predicted, weights, ignore), blocks, "Counting"))


def count(truth: Labels, predicted: Labels, weights: np.ndarray | None = None, ignore: Sequence = ()) -> Tally:
    """Count the rows whose truth is not in `ignore`."""
    require_same_shape(truth, predicted)
    if truth.names is None and predicted.names is None:
        skipped = float(ignore[0]) if ignore and isinstance(ignore[0], int | float) else math.nan
        tally = _of_numbers(truth, predicted, weights, skipped if abs(skipped) < 2**53 else math.nan)
        if tally.labels.dtype != (given := np.promote_types(truth.values.dtype, predicted.values.dtype)):
            tally = Tally(tally.labels.astype(given), *tally[1:])
    elif not len(truth.values):
        return EMPTY
    else:
        require_one_kind(truth.place(0), truth.label(0), predicted.place(0), predicted.label(0))
        truth, predicted = truth.named(), predicted.named()
        codes, rows, columns, counts, squares = _of_numbers(truth, predicted, weights, math.nan)
        labels, (true_place, predicted_place) = _unite([truth.names or [], predicted.names or []])
        tally = Tally(labels, true_place[codes[rows]], predicted_place[codes[columns]], counts, squares)
        tally = tally.summed().trimmed()
    if ignore and (places := places_of(ignore, tally.labels)).max() >= 0:
        return tally.cells(~np.isin(tally.rows, places)).trimmed()
    return tally


def count_by_class(truth: Labels, predicted: Labels, weights: np.ndarray | None) -> tuple[np.ndarray, np.ndarray]:
    """The labels and the `by_class` of `count`. Among many classes the rows are added straight to those."""
    if is_narrow(truth.values, predicted.values):
        tally = count(truth, predicted, weights)
        return tally.labels, tally.by_class()
    labels, (rows, columns) = numbered(truth, predicted)

    def add(start: int, stop: int) -> np.ndarray:
        own = np.ones(stop - start) if weights is None else weights[start:stop]
        return one_against_rest(rows[start:stop], columns[start:stop], own[None], len(labels))

    counts = functools.reduce(np.add, threads.stream(add, threads.blocks(len(rows), 2**18 + 4 * len(labels))))
    used: Any = counts[:3, 0].any(axis=0)
    if weights is not None and not used.all():  # a row of no weight still has its classes
        used[rows] = used[columns] = True
    return (labels, counts) if used.all() else (labels[used], counts.compress(used, axis=2))
