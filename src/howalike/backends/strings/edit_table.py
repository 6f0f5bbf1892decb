"""An edit metric as our kernels take it: the costs of one alphabet's letters, for pairs and for matrices."""

import functools
from collections.abc import Callable, Iterator

import numpy as np

from howalike.backends.strings.prices import Prices
from howalike.inputs.alphabet import Alphabet
from howalike.inputs.collection import Collection
from howalike.kernels.strings import alignment, matrix, pairs, weighted
from howalike.kernels.strings.recurrences import Rule
from howalike.kernels.strings.rows import Sequences


class EditTable:
    def __init__(self, items: Collection, ignore: tuple[str, ...], rule: Rule, prices: Prices) -> None:
        self.prices, self.alphabet = prices, Alphabet(items, ignore, prices.letters)
        self.costs = prices.costs(self.alphabet.number) if prices.letters else prices.unlisted
        self.rule, self.unit_costs = prices.narrowed(rule), prices.are_usual
        self.measure = pairs.counter(self.rule) if self.unit_costs else weighted.measure
        length = len(self.alphabet.items.letters) / max(1, len(items))
        self.pair_cost = (length + 1) ** 2 * (1 if self.unit_costs else 64)  # in cells

    def score(self, a: Sequences, b: Sequences, left: np.ndarray, right: np.ndarray) -> np.ndarray:
        """A row of costs and a row of similarities."""
        return pairs.measure_pairs(self.measure, self.costs, len(self.alphabet), a, b, left, right)

    def moves(self, a: Sequences, b: Sequences, directly: alignment.Direct) -> Iterator[alignment.Move]:
        """A cheapest way from the first of `a` to the first of `b`."""
        first, aligner = np.zeros(1, np.int64), alignment.Aligner(self.costs, self.rule, self.unit_costs, directly)
        return aligner.align(a.row(0), b.row(0), self.score(a, b, first, first)[0, 0])

    def cost_filler(self) -> Callable[[Sequences, Sequences, np.ndarray, np.ndarray], None]:
        """fill(a, b, limits, out): the matrix of costs, exact up to each row's limit and above it beyond."""
        if self.unit_costs:
            letters = len(self.alphabet)
            in_lanes, longest = matrix.filler(self.rule, letters), matrix.longest_in_a_lane(letters)
        else:
            in_lanes, longest = functools.partial(weighted.fill, self.costs), weighted.longest_in_a_lane(self.costs)

        def fill(a: Sequences, b: Sequences, limits: np.ndarray, out: np.ndarray) -> None:
            too_long = b.lengths > longest  # These stand in as empty, and are then measured one by one.
            in_lanes(a, b._replace(ends=np.where(too_long, b.starts, b.ends)), limits, out)
            for n in too_long.nonzero()[0].tolist():
                out[:, n] = self.score(a, b, np.arange(len(out)), np.full(len(out), n))[0]

        return fill
