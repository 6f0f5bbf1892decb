"""The part of a report in which the user answers doubtful pairs."""

import hashlib
from pathlib import PurePath

import polars as pl

from howalike.records.duplicates import Duplicates
from howalike.records.matches import Matches
from howalike.records.questions import select_questions
from howalike.records.review.ids import ids_of
from howalike.report.blocks import Block, Compared, Heading, Marked, Question, Review
from howalike.report.differences import differences, unmarked
from howalike.tables.formulas import would_run
from howalike.tables.writing import csv_pieces

_FULL_BAR = 8  # log odds


def _guarded(ids: pl.Series) -> pl.Series:
    runs = would_run(ids)
    return ids.clone().scatter(runs, "'" + ids[runs])


def _question(found: Duplicates | Matches, rows: tuple[int, int], ids: list[pl.Series]) -> Question:
    pair, tables = found.explain(*rows), (found.tables[0], found.tables[-1])
    lines = []
    for column, left, right, _, verdict, evidence in pair.columns.rows():
        both = bool(left and right) and verdict != "is blank"  # as a placeholder is too
        ours, theirs = map(Marked, differences(left, right)) if both else (unmarked(left or ""), unmarked(right or ""))
        lines.append(Compared(column, ours, theirs, verdict, evidence / _FULL_BAR))
    titles = [f"{PurePath(table.name).name}, row {row + 1}" for table, row in zip(tables, rows)]
    own = [side[row] for side, row in zip(ids, rows)]
    shown = [Marked([(title, "")], f"id {name}" if found.decisions.id else "") for title, name in zip(titles, own)]
    return Question(_guarded(pl.Series(own)).to_list(), shown, pair.probability or 0, lines)


def review(found: Duplicates | Matches) -> list[Block]:
    decisions = found.decisions
    if not (pairs := select_questions(found)):
        return []
    ids = [ids_of(table, decisions.id, -side) for side, table in enumerate(found.tables)]
    # A row of totals has no id.
    asked = [_question(found, (a, b), [ids[0], ids[-1]]) for a, b in pairs if ids[0][a] and ids[-1][b]]
    earlier = b"".join(piece for piece, _ in csv_pieces(decisions.given, ".csv")).decode()
    key = hashlib.sha256(repr((earlier, asked)).encode()).hexdigest()
    remark = "The answers that help most come first. Save them, and run again with --decisions decisions.csv."
    return [Heading("Are these the same?", remark), Review(asked, earlier, decisions.given.width, key)]
