"""What every family's working starts from, and the parts that several share."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from howalike.inputs.collection import Collection
from howalike.report.blocks import Block, Share, Table, Working
from howalike.report.formulas import ratio_working
from howalike.report.pictures import geometry
from howalike.wording import left_out, number

MOST_TERMS = 30


@dataclass(frozen=True)
class Pair:
    a: Collection
    b: Collection
    metric: Any
    prepared: Any  # with b as its one item
    distance: float
    similarity: float
    columns: Sequence[str] | None
    population: Any

    def column(self, n: int) -> str:
        return self.columns[n] if self.columns and n < len(self.columns) else str(n + 1)

    def title(self, n: int) -> str:
        return self.column(n) if self.columns else f"column {n + 1}"

    def from_distance(self, *lines: str) -> Working:
        """Lines that have found the distance, and then the similarity, by whichever rule gives it."""
        rules = {"1 / (1 + {})": 1 / (1 + abs(self.distance)), "1 − {}": 1 - self.distance, "−({})": -self.distance}
        fitting = (rule for rule, value in rules.items() if math.isclose(value, self.similarity, rel_tol=1e-12))
        way = next((f"{rule.format(number(self.distance))} = " for rule in fitting), "")
        return Working([*lines, f"similarity = {way}{number(self.similarity)}"])

    def from_squares(self, name: str, terms: np.ndarray) -> Working:
        total = number(terms.sum())
        return self.from_distance(f"{name} = {total}", f"distance = √{total} = {number(self.distance)}")

    def from_similarity(self, *lines: str) -> Working:
        """Lines that have found the similarity, and then the distance."""
        return Working([*lines, f"distance = 1 − similarity = {number(self.distance)}"])

    def of_ratio(self, ratio: Any, values: dict[str, float], choices: bool = True) -> str:
        working = ratio_working(ratio, values, choices)
        link = ", which is taken as" if working.endswith(" / 0") and not math.isnan(self.similarity) else " ="
        return f"similarity = {working}{link} {number(self.similarity)}"


def table_of_terms(noun: str, name_of: Any, columns: dict[str, np.ndarray], shares: bool = True) -> Table:
    """A row for each place, or for those whose term, in the last of `columns`, is largest."""
    terms = [*columns.values()][-1]
    sizes = np.abs(list(columns.values())).sum(axis=0)
    shown = np.sort(np.lexsort((-sizes, -np.nan_to_num(abs(terms), nan=np.inf)))[:MOST_TERMS])
    rows: list[list] = [[name_of(n), *(values[n] for values in columns.values())] for n in shown]
    header, total = [noun, *columns], terms.sum()
    if shares and 0 < total < math.inf and terms.min() >= 0:
        header, rows = [*header, "share"], [[*row, Share(row[-1] / total)] for row in rows]
    return Table(header, rows, left_out(len(shown), len(terms), noun, "the largest"))


def weighted_ratio(pair: Pair, formula: Any, shared: float, total_a: float, total_b: float) -> Iterator[Block]:
    """For a metric that is a `Formula` on weights, be they of tokens or of columns."""
    names = ("a·b", "a·a", "b·b") if formula.squared else ("Σmin", "Σa", "Σb")
    values = dict(zip(names, (shared, total_a, total_b)))
    totals = ",  ".join(f"{name} = {number(value)}" for name, value in values.items())
    line = pair.of_ratio(formula.ratio, values | {"universe": 0.0}, choices=False)
    if not math.isfinite(total_a * total_b) or (pair.similarity and not total_a * total_b and shared != total_a):
        line = f"similarity = {number(pair.similarity)}"  # the totals are beyond the range of a float
    lines = [*pair.from_similarity(totals, line).lines]
    if formula.unit and not math.isnan(pair.similarity):
        lines.append(f"angle = {math.degrees(math.acos(pair.similarity)):.2f}°")
    yield Working(lines)
    if formula.unit:
        yield from angle(pair.similarity, math.sqrt(total_a), math.sqrt(total_b))


def angle(cosine: float, length_a: float, length_b: float) -> Iterator[Block]:
    if abs(cosine) <= 1 and 0 < length_a < math.inf and 0 < length_b < math.inf:
        caption = "The angle between the two vectors. Their lengths do not count."
        yield geometry.angle(caption, cosine, length_a, length_b)
