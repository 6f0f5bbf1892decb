"""`records.dedupe` and `records.match` on the cluster."""

from typing import Any

from howalike.cluster.commands import engine
from howalike.records import api

__all__ = ["dedupe", "match"]


def dedupe(table: Any, on: api.Names = None, **keywords: Any) -> api.Result:
    """Find the rows of a table that stand for the same thing, with the answer of `records.dedupe`.

    Parameters
    ----------
    table : path, Dask frame, or any table
        The workers read a folder of Parquet or CSV shards, or a Dask frame, themselves.
    on, **keywords
        As for `records.dedupe`.

    Returns
    -------
    records.Result
        Use it while the client is open. Its `added` and `write` leave the table on the workers; `table` brings it here.

    Examples
    --------
    >>> ha.cluster.records.dedupe(["Okuda Ltd", "Birch & Vane", "Okuda Limited"]).added["group"].to_list()
    [1, 2, 1]
    """
    with engine().in_use():
        return api.dedupe(table, on, **keywords)


def match(left: Any, right: Any, on: api.Names = None, **keywords: Any) -> api.Result:
    """Find each row's match in a second table, with the answer of `records.match`.

    Parameters
    ----------
    left, right : path, Dask frame, or any table
        The workers read a folder of Parquet or CSV shards, or a Dask frame, themselves.
    on, **keywords
        As for `records.match`.

    Returns
    -------
    records.Result
        Use it while the client is open. Of the right table, only the matched rows come here.

    Examples
    --------
    >>> ha.cluster.records.match(["61 Harrow Street"], ["63 Harrow Street", "61 Harrow St"]).added["status"].item()
    'match'
    """
    with engine().in_use():
        return api.match(left, right, on, **keywords)
