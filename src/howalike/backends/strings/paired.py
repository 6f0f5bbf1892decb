"""Many texts, each against one other. A block at a time is read, and compared by code point while in the cache."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from howalike.backends.base import Prepared, Scores
from howalike.backends.strings.prices import Prices
from howalike.inputs.alphabet import code_points, from_text
from howalike.inputs.collection import Collection
from howalike.inputs.sequences import usual_length
from howalike.inputs.text import clean_all, compose
from howalike.kernels.strings import pairs
from howalike.kernels.strings.recurrences import Rule
from howalike.runtime import threads

_CELLS = 2**24  # of the edit tables of a block
_POINTS = 0x110000  # in Unicode


@dataclass(eq=False, repr=False)
class PairedTexts(Prepared):
    rows: list[str]
    rule: Rule
    prices: Prices  # which must be the usual ones, as the letters are not numbered
    ignore: tuple[str, ...]

    def encode(self, queries: Collection) -> Self:
        return replace(self, rows=queries.values)

    def _in_turn(self, left: list[str], right: list[str]) -> Scores:
        out, measure, costs = np.empty((2, len(left))), pairs.counter(self.rule), self.prices.unlisted
        matches = threads.per_thread(lambda: np.zeros(_POINTS, np.uint64))
        plain = not self.ignore  # until a block shows otherwise

        def measured(sides: Iterable[list[str]], tidy: Callable[[str], str], start: int, stop: int) -> bool:
            """All that needs the GIL comes first, so that one thread reads while another compares."""
            a, b = (code_points(tidy("\0".join([*texts, ""]))) for texts in sides)
            work = pairs.Work(matches(), np.empty(len(a) + len(b), np.uint8), np.empty((0, 0)))
            return pairs.measurer_in_turn(measure)(costs, work, a, b, tidy is str, out, start, stop)

        def block(start: int, stop: int) -> None:
            nonlocal plain
            sides = [left[start:stop], right[start:stop]]
            if plain and measured(sides, str, start, stop):
                return
            plain, sides = False, [clean_all(texts, self.ignore) for texts in sides] if self.ignore else sides
            if not measured(sides, compose, start, stop):  # Some text holds a NUL.
                (a, b), each = (from_text(texts, ()) for texts in sides), np.arange(stop - start)
                out[:, start:stop] = pairs.measure_pairs(measure, costs, _POINTS, a, b, each, each)

        size = _CELLS / (usual_length(left) + 64) / (usual_length(right) + 16)
        threads.run(block, threads.Slow(threads.blocks(len(left), size)), "Comparing")
        return Scores(self.prices.distances(out[0]), out[1])

    def score(self, queries: Self, left: np.ndarray, right: np.ndarray) -> Scores:
        return self._in_turn([queries.rows[n] for n in left], [self.rows[n] for n in right])

    def paired(self, queries: Self, similarity: bool) -> np.ndarray:
        return self._in_turn(queries.rows, self.rows)[similarity]
