"""What the result of `match` is, whichever way it was found."""

from collections.abc import Sequence
from typing import Any

import polars as pl

from howalike.tables.original import Original
from howalike.tables.table import Table


class Matched:
    verdicts: Any  # a frame with the `left` and `right` row of each line, and the columns that are added

    @property
    def tables(self) -> Sequence[Table]:
        raise NotImplementedError

    @property
    def added(self) -> Original:
        """For each line, the matched row and the verdict on it."""
        verdicts = self.verdicts
        return self.tables[1].taken(verdicts["right"]).prefixed("match_").beside(verdicts.drop("left", "right"))

    @property
    def table(self) -> Original:
        return self.tables[0].original.take(self.verdicts["left"]).beside(self.added)

    @property
    def pairs(self) -> pl.DataFrame:
        """The rows of each `match`."""
        return self.verdicts.filter(status="match").select("left", "right")
