"""`standardize` for Python, and its result."""

import os
from pathlib import Path
from typing import Any

import polars as pl

from howalike.records import frames
from howalike.records.options import Options
from howalike.records.review.mappings import require_lossless_rewrite
from howalike.records.standardization import Standardized
from howalike.tables.targets import check_output
from howalike.tables.writing import write_table


class Standards[Frame]:
    """What `standardize` found. Its frames are of the kind that was given, or of Polars for a list or a path.

    Attributes
    ----------
    table : DataFrame
        Every row as it came, and then `<column>_standard`.
    mapping : DataFrame
        Each `value`, with its `standard` and its `count`. If a value might be a spelling of another, the column
        `suggestion` has that one. A suggestion changes nothing until it is made the `standard`.

    Examples
    --------
    >>> ha.records.standardize(["Oxcombe", "OXCOMBE", "Oxcombe"]).mapping.rows()
    [('Oxcombe', 'Oxcombe', 2), ('OXCOMBE', 'Oxcombe', 1)]
    """

    def __init__(self, found: Standardized, given: Any) -> None:
        self.found = found
        self.table: Frame = frames.like(given, found.table, pl.int_range(len(found.source), eager=True))
        self.mapping: Frame = frames.of_the_kind(given, found.mapping)

    def summary(self) -> str:
        """What was changed, as the command says it."""
        return "\n".join([*self.found.sentences(), *dict.fromkeys(self.found.source.source.remarks)])

    def __repr__(self) -> str:
        return self.summary()


def standardize[Frame](table: Frame, on: str | None = None, *, mapping: Any = None) -> Standards[Frame]:
    """Give each value of a column its commonest spelling. Only differences of form and evident typos are joined.

    Parameters
    ----------
    table : DataFrame, column, list or path
    on : str, optional
        The column, or `"name:kind"`. By default, the only column of text.
    mapping : DataFrame, dict or path, optional
        Each `value` with its `standard`, which is obeyed. A file is made if it is missing, and gains any new values.

    Returns
    -------
    Standards

    Examples
    --------
    >>> ha.records.standardize(["Mill Road", "mill rd", "Mill Road"]).table["text_standard"].to_list()
    ['Mill Road', 'Mill Road', 'Mill Road']
    """
    path = Path(mapping) if isinstance(mapping, str | os.PathLike) else None
    check_output(path, Path(table) if isinstance(table, str | os.PathLike) else None)
    if isinstance(mapping, dict) and all(isinstance(standard, str) for standard in mapping.values()):
        mapping = {"value": list(mapping), "standard": list(mapping.values())}
    stored = None if mapping is None or (path and not path.exists()) else frames.as_table(mapping, "`mapping`")
    found = Standardized(frames.as_table(table, "the table"), Options(on=None if on is None else [str(on)]), stored)
    if path and (found.new_count or stored is None):
        if stored is not None:
            require_lossless_rewrite(path, stored)
        write_table(found.mapping, path)
    return Standards(found, table)
