"""The reports of dedupe and match, by the model of records."""

from pathlib import Path

import numpy as np
import polars as pl

from howalike.records.api import Result
from howalike.records.duplicates import Duplicates
from howalike.records.exact import duplicates as exact
from howalike.records.exact.documents import Duplicates as DocumentDuplicates
from howalike.records.explanation import PairExplanation
from howalike.records.matches import Matches
from howalike.records.scoring.competition import to_probabilities
from howalike.records.searching import AnyDuplicates, AnyMatches
from howalike.records.standardization_api import Standards
from howalike.report import html
from howalike.report.blocks import MOST_ROWS, Badge, Block, Figures, Heading, Page, Share, Table, cases
from howalike.report.differences import KEY
from howalike.report.pages import documents, searches, standards
from howalike.report.pages.review import review
from howalike.report.pages.rows import Rows, largest_groups, lowest
from howalike.report.pictures import charts
from howalike.report.pictures.canvas import GREEN, GREY, ORANGE


def _rows(found: Duplicates | Matches) -> list[Rows]:
    """Each table's compared columns, in the first table's order."""
    order = found.tables[0].cells.columns
    fields = sorted(found.prepared.schema.fields, key=lambda field: min(map(order.index, field.columns[0]), default=-1))
    return [
        Rows.of(table, [name for field in fields for name in field.columns[index]])
        for index, table in enumerate(found.tables)
    ]


def _columns(found: Duplicates | Matches) -> list[Block]:
    listed = found.columns.sort("weight", descending=True, maintain_order=True)
    rows = [[*(cell or "" for cell in row[:-1]), Share(row[-1])] for row in listed.rows()]
    return [Heading("How each column was read, and how much it counts"), Table(listed.columns, rows)]


def _dedupe(found: Duplicates) -> Page:
    (rows,), verdicts, cut = _rows(found), found.verdicts, float(to_probabilities(np.array(found.config.threshold)))
    dropped, probability = ~found.keep, verdicts["probability"].to_numpy()
    partner, places = np.where(dropped, found.group, found.maybe), np.arange(len(dropped))
    # Two rows that name each other are one doubt.
    doubtful = (found.maybe >= 0) & ((found.maybe < places) | (found.maybe[found.maybe] != places))
    badges = Badge("maybe", "doubtful"), Badge("duplicate", "good")
    decisions = [
        [badges[int(dropped[n])], probability[n], *rows.beside(n, rows, partner[n]), verdicts["reason"][n]]
        for n in lowest(abs(probability - cut), dropped | doubtful)
    ]
    sizes = np.bincount(found.group, minlength=len(dropped))
    parts = {"duplicates": (probability[dropped], GREEN), "maybe": (probability[doubtful], ORANGE)}
    parts["alone (under 0.1, drawn at 0)"] = np.zeros((found.keep & (found.maybe < 0) & (sizes == 1)).sum()), GREY
    caption = "The probability that each row duplicates the one kept for it, or the one that it may be."
    heading, header = "Decisions, the least certain first", ["decision", "probability", "row", "other row", "reason"]
    blocks: list[Block] = [
        *review(found),
        Figures({"rows": len(dropped), "kept": found.keep.sum(), "duplicates": dropped.sum(), "maybe": doubtful.sum()}),
        *([] if decisions else ["There are no duplicates."]),
        charts.spread(caption, parts, "probability", "rows", cut),
        *_columns(found),
        *cases(heading, header, decisions, (dropped | doubtful).sum(), "decision", "the least certain", KEY),
        *largest_groups(sizes, rows.alone),
    ]
    return Page(f"Duplicates in {rows.name}", blocks)


def _match(found: Matches) -> Page:
    (left, right), cut = _rows(found), float(to_probabilities(np.array(found.config.threshold)))
    best = found.verdicts.unique("left", keep="first", maintain_order=True)
    by_status = {status: best.filter(status=status) for status in ("match", "ambiguous", "none")}

    def section(status: str, heading: str, remark: str, tone: str) -> list[Block]:
        own = by_status[status].sort((pl.col("probability") - cut).abs(), maintain_order=True).head(MOST_ROWS)
        shown = [
            [Badge(status, tone), probability, *left.beside(n, right, m), reason]
            for n, m, probability, reason in own.select("left", "right", "probability", "reason").rows()
        ]
        header = ["status", "probability", "row", "best", "reason"]
        return cases(heading, header, shown, len(by_status[status]), "row", "the least certain", remark)

    parts = {"match": GREEN, "ambiguous": ORANGE}
    spread = {status: (by_status[status]["probability"].to_numpy(), colour) for status, colour in parts.items()}
    unlikely = by_status["none"].select("left").join(found.best, on="left", how="left")["logit"].fill_null(-np.inf)
    spread["none"] = to_probabilities(unlikely.to_numpy()), GREY
    unmatched = [[left.alone(n)] for n in by_status["none"]["left"].head(100)]
    blocks = [
        *review(found),
        Figures({"rows": len(best)} | {status: len(own) for status, own in by_status.items()}),
        charts.spread("The probability of each row's best candidate.", spread, "probability", "rows", cut),
        *_columns(found),
        *section("ambiguous", "Ambiguous, the closest calls first", KEY, "doubtful"),
        *section("match", "Matches, the least certain first", "", "good"),
        *cases("No match", ["row"], unmatched, len(by_status["none"]), "row", "the first"),
    ]
    return Page(f"Matches for {left.name} in {right.name}", blocks)


def explanation_page(pair: PairExplanation) -> Page:
    figures = {"probability": pair.probability, "similarity": pair.similarity}
    rows = [["" if cell is None else cell for cell in row] for row in pair.columns.rows()]
    known = {name: value for name, value in figures.items() if value is not None}
    return Page("Two rows", [Figures(known), pair.reason, Table(pair.columns.columns, rows)])


def page_of(found: AnyDuplicates | AnyMatches) -> Page:
    if isinstance(found, Duplicates):
        return _dedupe(found)
    if isinstance(found, DocumentDuplicates):
        return documents.page_of(found.found)
    if isinstance(found, Matches):
        return _match(found)
    return searches.dedupe(found) if isinstance(found, exact.Duplicates) else searches.match(found)


def write_report(found: Result | Standards, path: str | Path) -> None:
    """Save the web page that `--report` writes. It is one file, and works offline.

    Parameters
    ----------
    found : records.Result or records.Standards
        Of `records.dedupe`, `records.match` or `records.standardize`.
    path : str or Path
        Its name ends in .html.

    Returns
    -------
    None

    Examples
    --------
    >>> import tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     ha.write_report(ha.records.dedupe(["Okuda Ltd", "Okuda Limited"]), f"{folder}/page.html")
    """
    if not isinstance(found, Result | Standards):
        raise TypeError(
            f"write_report takes the result of records.dedupe or records.match, not {type(found).__name__}."
        )
    page = standards.page_of(found.found) if isinstance(found, Standards) else page_of(found.found)
    html.save(Page(page.title, page.blocks, found.summary().splitlines()), path)
