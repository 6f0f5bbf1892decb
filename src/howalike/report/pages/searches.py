"""The reports of dedupe, match, pairs and index."""

import math
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from howalike.kernels.goal import Goal
from howalike.records.exact.close_pairs import ClosePairs
from howalike.records.exact.duplicates import Duplicates
from howalike.records.exact.indexes import Indexed
from howalike.records.exact.matches import CLEAR_MARGIN, Matches
from howalike.report.blocks import MOST_ROWS, Badge, Block, Figures, Page, cases
from howalike.report.differences import KEY
from howalike.report.pages.rows import Rows, largest_groups, lowest
from howalike.report.pictures import charts
from howalike.report.pictures.canvas import BLUE, GREEN, GREY, ORANGE, Picture
from howalike.wording import number, plural


class _Scale(NamedTuple):
    """The figure that a goal decides by."""

    name: str
    threshold: float

    @classmethod
    def of(cls, goal: Goal) -> _Scale:
        by_similarity = math.isfinite(goal.min_similarity)
        return cls("similarity", goal.min_similarity) if by_similarity else cls("distance", goal.max_distance)

    def values(self, scores: Any) -> np.ndarray:
        return getattr(scores, self.name)

    def lead(self, values: np.ndarray) -> np.ndarray:
        """How far each value is on the good side of the threshold."""
        return values - self.threshold if self.name == "similarity" else self.threshold - values

    def spread(self, caption: str, counted: str, parts: dict[str, tuple[np.ndarray, str]]) -> Picture:
        return charts.spread(caption, parts, self.name, counted, self.threshold)


def dedupe(found: Duplicates) -> Page:
    (rows,), goals, scale = Rows.of_sides(found.side), found.goals, _Scale.of(found.goals[1])
    loose, groups, regardless = found.search.groups(goals[0], found.chain), found.groups, found.regardless()
    dropped = ~groups.keep
    missed = groups.keep & ~loose.keep & goals[0].met_by(loose) & ~goals[1].met_by(loose)
    values = np.where(dropped, scale.values(groups), scale.values(loose))
    partner, lead = np.where(dropped, groups.group, loose.group), scale.lead(values)
    verdicts = Badge("near miss", "doubtful"), Badge("duplicate", "good")
    decisions = [
        [verdicts[int(dropped[n])], values[n], *rows.beside(n, rows, partner[n])]
        for n in lowest(np.where(dropped, lead, abs(lead)), dropped | missed)
    ]
    apart, closeness = groups.keep & ~regardless.keep, scale.values(regardless)
    figures = {"rows": len(groups), "kept": groups.keep.sum(), "duplicates": dropped.sum(), "near misses": missed.sum()}
    caption = (
        f"Each duplicate's {scale.name} to the row kept for it. A near miss is a kept row that a threshold of "
        f"{number(_Scale.of(goals[0]).threshold)} would have marked."
    )
    parts = {"duplicates": (values[dropped], GREEN), "near misses": (values[missed], ORANGE)}
    blocks: list[Block] = [
        Figures(figures | ({"kept apart": apart.sum()} if apart.any() else {})),
        scale.spread(caption, "rows", parts) if decisions else "There are no duplicates, and no near misses.",
    ]
    heading, header = "Decisions, the least certain first", ["decision", scale.name, "row", "earlier row"]
    blocks += cases(heading, header, decisions, (dropped | missed).sum(), "decision", "the least certain", KEY)

    heading = "Kept apart by their numbers, letters or places, the most alike first"
    spared = [[closeness[n], *rows.beside(n, rows, regardless.group[n])] for n in lowest(-scale.lead(closeness), apart)]
    remark = "--allow-different-numbers would mark these as duplicates."
    blocks += cases(heading, header[1:], spared, apart.sum(), "row", "the most alike", remark)
    blocks += largest_groups(np.bincount(groups.group, minlength=len(groups)), rows.alone)
    return Page(f"Duplicates in {rows.name}", blocks)


def match(matches: Matches) -> Page:
    left, right = Rows.of_sides(matches.left, matches.right)
    candidates, statuses, sure = matches.best, matches.statuses, matches.sure
    scale, margins = _Scale.of(sure), candidates.margins[:, 0]
    values, found, status = scale.values(candidates.scores), candidates.index >= 0, statuses[:, 0]
    lead, enough = np.where(found[:, 0], scale.lead(values[:, 0]), -np.inf), sure.met_by(candidates.scores)[:, 0]

    def row(n: int) -> list:
        if not found[n, 0] or (status[n] == "none" and not candidates.scores.similarity[n, 0]):
            return [Badge("none", "plain"), "", "", left.alone(n), "", ""]
        tone = {"match": "good", "ambiguous": "doubtful", "none": "plain"}[status[n]]
        why = "different numbers or places" if candidates.conflicts[n, 0] else "close rival" if enough[n] else "weak"
        badge = Badge(status[n], tone, why if tone == "doubtful" else "")
        rival = left.beside(n, right, candidates.index[n, 1])[1] if (statuses[n, 1:2] != "none").any() else ""
        return [badge, values[n, 0], margins[n], *left.beside(n, right, candidates.index[n, 0]), rival]

    def section(kind: str, heading: str, remark: str, certainty: np.ndarray, count: int) -> list[Block]:
        shown = list(map(row, lowest(certainty, status == kind, count)))
        header = ["status", scale.name, "margin", "row", "best", "next best"]
        return cases(heading, header, shown, (status == kind).sum(), "row", "the least certain", remark)

    colours = {"match": GREEN, "ambiguous": ORANGE, "none": GREY}
    parts = {kind: (values[(status == kind) & found[:, 0], 0], colour) for kind, colour in colours.items()}
    slack = np.minimum(lead, abs(margins - CLEAR_MARGIN)) if scale.name == "similarity" else lead
    blocks = [
        Figures({"rows": len(status)} | {kind: (status == kind).sum() for kind in colours}),
        scale.spread(f"Each row's {scale.name} to its best candidate.", "rows", parts),
        *section("ambiguous", "Ambiguous, the closest calls first", KEY, abs(lead), MOST_ROWS),
        *section("match", "Matches, the least certain first", "", slack, MOST_ROWS),
        *section("none", "No match, the nearest misses first", "", -lead, 100),
    ]
    return Page(f"Matches for {left.name} in {right.name}", blocks)


def pairs(close: ClosePairs) -> Page:
    left, right = Rows.of_sides(close.left, close.right)
    found, different, scale = close.pairs, close.different_numbers, _Scale.of(close.goals[1])
    values = scale.values(found)
    marked = np.zeros(len(values), bool) if different is None else different
    badge, header = Badge("different numbers", "doubtful"), [scale.name, "left", "right", ""]
    shown = [
        [values[n], *left.beside(found.left[n], right, found.right[n]), badge if marked[n] else ""]
        for n in lowest(scale.lead(values))
    ]
    parts = {"pairs": (values[~marked], BLUE), "with different numbers": (values[marked], ORANGE)}
    blocks: list[Block] = [
        Figures({"pairs": len(values)} | ({} if different is None else {"with different numbers": marked.sum()})),
        scale.spread(f"The {scale.name} of each pair.", "pairs", parts) if shown else "No pair meets the threshold.",
        *cases("Pairs, the least alike first", header, shown, len(values), "pair", "the least alike", KEY),
    ]
    return Page(f"Close pairs in {left.name}" + ("" if right is left else f" and {right.name}"), blocks)


def index(saved: Indexed) -> Page:
    """What `match` will have trouble with: blank rows, which it cannot find, and copies, which it cannot tell apart."""
    (rows,), items, added = Rows.of_sides(saved.everything), saved.everything.items, len(saved.new.table)
    figures = {"rows": len(rows), "added": added, "blank": len(items.missing)}
    blocks: list[Block] = []
    if items.kind == "text":
        texts = pl.DataFrame({"text": pl.Series(items.values, dtype=pl.String)}).with_row_index("row")
        texts = texts.filter(items.present())
        copies = texts.group_by("text").agg(pl.len(), pl.min("row")).filter(pl.col("len") > 1)
        figures["copies of an earlier row"] = int(copies["len"].sum()) - len(copies)
        most = copies.sort("len", "row", descending=[True, False]).head(MOST_ROWS)
        lengths = {"rows": (texts["text"].str.len_chars().to_numpy(), BLUE)}
        blocks.append(charts.spread("The length of what is compared.", lengths, "characters", "rows"))
        shown = [[count, rows.alone(n)] for _, count, n in most.iter_rows()]
        remark = "A match with one of these is ambiguous, unless --same tells them apart."
        blocks += cases("Repeated values", ["rows", "the first"], shown, len(copies), "value", "the commonest", remark)
    new = [[rows.alone(n)] for n in range(len(rows) - added, len(rows))[:100]]
    blocks += cases(f"{plural(added, 'row')} added", ["row"], new, added, "row", "the first")
    return Page(f"The index {saved.path.name}", [Figures(figures), *blocks])
