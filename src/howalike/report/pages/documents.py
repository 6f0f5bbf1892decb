"""The report of dedupe on documents."""

import numpy as np

from howalike.documents.searching import Findings
from howalike.report.blocks import MOST_ROWS, Block, Figures, Marked, Page, cases
from howalike.report.differences import KEY, differences, unmarked
from howalike.report.pages.rows import MOST_GROUPS, largest_groups, lowest
from howalike.report.pictures import charts
from howalike.report.pictures.canvas import GREEN


def page_of(found: Findings) -> Page:
    dropped, sizes = ~found.keep & ~found.quoting, np.bincount(found.group, minlength=len(found.group))
    doubtful, largest = lowest(found.similarity, dropped), lowest(-sizes, sizes > 2, MOST_GROUPS)
    quoting = np.flatnonzero(found.quoting)[:MOST_ROWS].tolist()
    texts = found.corpus.texts(found.column, [*doubtful, *found.group[doubtful].tolist(), *largest, *quoting])

    def alone(row: int) -> Marked:
        return unmarked(texts[row], found.corpus.place(row))

    def beside(row: int, other: int) -> list[Marked]:
        return list(map(Marked, differences(texts[row], texts[other]), map(found.corpus.place, (row, other))))

    figures = {"rows": len(dropped), "kept": found.keep.sum()}
    figures |= {} if found.least is None else {"duplicates": dropped.sum()}
    blocks: list[Block] = [Figures(figures | ({"with an item": found.quoting.sum()} if found.quotes else {}))]
    if found.quotes:
        rows = [[*found.quotes.columns.row(row), alone(row)] for row in quoting]
        header = ["item", "shared words", "row"]
        blocks += cases("Rows that hold an item", header, rows, found.quoting.sum(), "row", "the first")
    if doubtful and found.least:
        caption, parts = "Each duplicate's similarity to the row kept for it.", (found.similarity[dropped], GREEN)
        blocks.append(charts.spread(caption, {"duplicates": parts}, "similarity", "rows", found.least))
    rows = [[found.similarity[row], *beside(row, int(found.group[row]))] for row in doubtful]
    heading, header = "Duplicates, the least alike first", ["similarity", "row", "earlier row"]
    blocks += cases(heading, header, rows, dropped.sum(), "duplicate", "the least alike", KEY)
    blocks += largest_groups(sizes, alone)
    return Page(f"Duplicates in {found.corpus.rows.source.path.name}", blocks)
