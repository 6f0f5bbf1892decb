"""The user's own answers on pairs of rows, and all that follows from them."""

import functools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl
import scipy

from howalike.records.clustering import find_components
from howalike.records.options import Options
from howalike.records.review.ids import ids_of, rows_with
from howalike.tables.table import Table
from howalike.wording import plural, some_of

COLUMNS = "left", "right", "decision"


def _read(table: Table | None) -> pl.DataFrame:
    """The answered rows. The user's other columns, such as notes, come last."""
    if table is None:
        return pl.DataFrame(schema=dict.fromkeys(COLUMNS, pl.String))
    names = [table.column(name) for name in COLUMNS]
    left, right, decision = (table.values(own).str.strip_chars().alias(name) for own, name in zip(names, COLUMNS))
    decision = decision.str.normalize("NFKC").str.to_lowercase()
    for row in (~decision.is_in(["same", "different"])).arg_true():
        raise ValueError(f"{table.name}, row {row + 1}: the decision is {decision[row]!r:.60}, not same or different.")
    for row in (decision.is_not_null() & (left.is_null() | right.is_null())).arg_true():
        raise ValueError(f"{table.name}, row {row + 1}: a decision needs an id in both left and right.")
    others = [table.values(name) for name in table.cells.columns if name not in names]
    return pl.DataFrame([left, right, decision, *others]).drop_nulls("decision")


@dataclass(frozen=True)
class Decisions:
    """Here the rows of a second table are numbered after those of the first."""

    tables: Sequence[Table]
    id: str | None
    given: pl.DataFrame  # as in the file
    found: np.ndarray  # which of those still have both their rows
    left: np.ndarray  # the rows of the found ones
    right: np.ndarray
    same: np.ndarray

    @classmethod
    def of(cls, tables: Sequence[Table], options: Options) -> Decisions:
        given, source = _read(options.decisions), options.decisions.name if options.decisions else ""
        left = right = pl.Series(dtype=pl.Int64)
        if options.id or len(given):
            ids = [ids_of(table, options.id, -side) for side, table in enumerate(tables)]
            left, right = rows_with(given["left"], ids[0], source), rows_with(given["right"], ids[-1], source)
        if not options.id and not given.select((pl.col("left", "right").str.contains(r"^R\w{12}$")).all()).row(0)[0]:
            raise ValueError(f"{source} names rows by their ids. Say which column holds them with `id`.")
        found = left.is_not_null() & right.is_not_null()
        rows = left.filter(found).to_numpy(writable=True), right.filter(found).to_numpy() + sum(map(len, tables[:-1]))
        same = (given["decision"].filter(found) == "same").to_numpy()
        decisions = cls(tables, options.id, given, found.to_numpy(), *rows, same)
        decisions._refuse_contradictions(source)
        return decisions

    def __len__(self) -> int:
        return len(self.same)

    @functools.cached_property
    def chain(self) -> np.ndarray:
        """For each row, the first of those that were decided to be the same as it, directly or through others."""
        return find_components(self.left[self.same], self.right[self.same], sum(map(len, self.tables)))

    def _refuse_contradictions(self, source: str) -> None:
        if not len(self) or not len(wrong := np.flatnonzero(~self.same & self.joins(self.left, self.right))):
            return
        given, ends = self.given.filter(self.found), (self.left[self.same], self.right[self.same])
        names = dict(zip([*self.left, *self.right], [*given["left"], *given["right"]]))
        links = scipy.sparse.csr_array((np.ones(len(ends[0])), ends), (len(self.chain),) * 2)
        start, path = self.right[wrong[0]], [self.left[wrong[0]]]
        towards = scipy.sparse.csgraph.breadth_first_order(links, start, directed=False)[1]
        while path[-1] != start:
            path.append(towards[path[-1]])
        chain = " = ".join(repr(names[row]) for row in path) if path[1:] else "they are one row"
        more = f" It has {plural(len(wrong) - 1, 'more contradiction')}." * (len(wrong) > 1)
        raise ValueError(
            f"{source} contradicts itself: {names[path[0]]!r} and {names[start]!r} are different, but {chain}. "
            f"Change or remove one of those decisions.{more}"
        )

    def joins(self, left: np.ndarray, right: np.ndarray) -> np.ndarray:
        return self.chain[left] == self.chain[right] if len(self) else np.zeros(len(left), bool)

    def parts(self, left: np.ndarray, right: np.ndarray, groups: np.ndarray | None = None) -> np.ndarray:
        """Whether some decision keeps apart the chains of each pair of rows, or else their `groups`."""
        if self.same.all():
            return np.zeros(len(left), bool)
        labels = self.chain if groups is None else groups

        def coded(left: np.ndarray, right: np.ndarray) -> np.ndarray:
            return np.minimum(labels[left], labels[right]) << 32 | np.maximum(labels[left], labels[right])

        return np.isin(coded(left, right), coded(self.left[~self.same], self.right[~self.same]))

    def implied(self) -> pl.DataFrame:
        """Between two tables: each `left` and `right` row that is settled, and whether they are the `same`."""
        rows, count = np.union1d(self.left, self.right), len(self.tables[0])
        members = pl.DataFrame({"row": rows, "chain": self.chain[rows]})
        lefts = members.filter(pl.col("row") < count).select(left="row", ours="chain")
        rights = members.filter(pl.col("row") >= count).select(right=pl.col("row") - count, theirs="chain")
        ends = self.chain[self.left], self.chain[self.right]
        chains = pl.DataFrame({"ours": np.append(*ends), "theirs": np.append(*ends[::-1])}).unique()
        pairs = chains.join(lefts, on="ours").join(rights, on="theirs")
        return pairs.select("left", "right", same=pl.col("ours") == pl.col("theirs")).sort("left", "right")

    def sentences(self) -> Iterator[str]:
        if len(self):
            yield f"Obeyed {plural(len(self), 'decision')}: {self.same.sum():,} same, {(~self.same).sum():,} different."
        if gone := [f"{left} and {right}" for left, right in self.given.filter(~self.found)[:, :2].rows()]:
            yield f"Passed over {plural(len(gone), 'decision')} on rows that are gone: {some_of(gone, 3)}."
