"""The report of standardize."""

from pathlib import PurePath

import polars as pl

from howalike.records.standardization import Standardized
from howalike.report.blocks import MOST_ROWS, Figures, Marked, Page, cases
from howalike.report.differences import KEY, differences


def page_of(found: Standardized) -> Page:
    mapping = found.mapping.select("value", "standard", pl.col("count").fill_null(0))
    changed = mapping.filter(pl.col("value") != pl.col("standard")).sort("count", descending=True, maintain_order=True)
    rows = [[*map(Marked, differences(old, new)), count] for old, new, count in changed.head(MOST_ROWS).rows()]
    heading, header = "Changed spellings, the commonest first", ["value", "standard", "rows"]
    blocks = [
        Figures({"spellings": len(mapping), "standards": mapping["standard"].n_unique(), "changed": len(changed)}),
        *cases(heading, header, rows, len(changed), "spelling", "the commonest", KEY),
    ]
    return Page(f"Spellings of {found.column} in {PurePath(found.source.name).name}", blocks)
