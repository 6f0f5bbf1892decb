"""An id for each group, which it keeps from one run to the next."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import polars as pl

from howalike.records.review.ids import digests, rows_with
from howalike.tables.table import Table
from howalike.wording import plural, some_of

BETWEEN = "; "  # the items of a list in one cell


def _added(table: Table, name: str) -> str | None:
    """The column that an earlier run added, which took a prefix if its name was in use."""
    found = None
    while own := table.find(name):
        found, name = own, f"howalike_{name}"
    return found


def _earlier(previous: Table, column: str, ids: pl.Series) -> pl.DataFrame:
    """Each earlier `entity` with each of its rows as they are numbered now, or null for one that is gone."""
    if (entity := _added(previous, "entity")) is None:
        raise ValueError(f"{previous.name} has no column 'entity'. `previous` takes the output of dedupe with `id`.")
    own = previous.values(previous.column(column))
    rows = pl.DataFrame({"entity": previous.values(entity).str.strip_chars(), "id": own})
    if members := _added(previous, "merged_ids"):
        listed = rows.with_columns(id=previous.values(members).str.split(BETWEEN)).explode("id")
        rows = pl.concat([rows, listed])
    rows = rows.drop_nulls().unique(maintain_order=True)
    rows = rows.with_columns(row=rows_with(rows["id"], ids, previous.name))
    if len(rows) and len(ids) and rows["row"].is_null().all():
        previous.source.remarks.append(f"No id in {previous.name} is in this table, so every entity is new.")
    return rows


@dataclass(frozen=True)
class Entities:
    names: pl.Series  # for each row
    shared: pl.DataFrame | None  # each `group` and earlier `entity` that have rows in common

    @classmethod
    def of(cls, group: np.ndarray, ids: pl.Series, previous: Table | None) -> Entities:
        """An earlier entity goes to the group that has most of its rows. Nothing depends on the rows' order."""
        rows = pl.DataFrame({"group": group, "id": ids}).with_row_index("row").cast({"row": pl.Int64})
        groups = rows.drop_nulls().group_by("group").agg(least=pl.min("id")).sort("least")
        names: dict[int, str] = {}
        shared, taken = None, set[str]()
        if previous is not None:
            earlier = _earlier(previous, ids.name, ids)
            shared = earlier.join(rows, on="row").group_by("group", "entity").len().join(groups, on="group")
            shared = shared.sort("len", "entity", "least", descending=[True, False, False]).select("group", "entity")
            for own, entity in shared.iter_rows():
                if own not in names and entity not in taken:
                    names[own] = entity
                    taken.add(entity)
            taken.update(earlier["entity"])
        new = groups.filter(~pl.col("group").is_in(list(names)))
        for own, entity in zip(new["group"], digests(new["least"], "E")):
            while entity in taken:
                entity = digests([entity], "E").item()
            names[own] = entity
            taken.add(entity)
        return cls(pl.Series("entity", map(names.get, group.tolist()), pl.String), shared)

    def sentences(self) -> Iterator[str]:
        if self.shared is None:
            return
        shared = self.shared.with_columns(now=self.names.gather(self.shared["group"]))
        kept = len(shared.filter(pl.col("entity") == pl.col("now")))
        new = self.names.drop_nulls().n_unique() - kept
        yield f"{plural(kept, 'group')} kept an entity, and {new:,} got a new one."
        for whole, part, words in ("now", "entity", "Joined {1} into {0}"), ("entity", "now", "Split {0} into {1}"):
            changes = shared.filter(pl.col(whole).is_duplicated()).group_by(whole).agg(part).sort(whole)
            for name, parts in changes.head(3).rows():
                yield words.format(repr(name), some_of(sorted(parts), 4)) + "."
            if len(changes) > 3:
                yield f"{words.split()[0]} {plural(len(changes), 'group')} in all."
