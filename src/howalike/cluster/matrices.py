"""`cdist` as a Dask array, each chunk of which is the local `cdist` of two blocks."""

import math
from functools import partial
from typing import Any

import dask.array as da
import numpy as np
from numpy.typing import DTypeLike

from howalike.cluster import tasks
from howalike.cluster.blocks import Blocks
from howalike.cluster.job import Job, block_bytes
from howalike.metrics.names import MetricLike
from howalike.operations import matrices


def cdist(
    XA: Any,
    XB: Any,
    metric: MetricLike = None,
    *,
    similarity: bool = False,
    dtype: DTypeLike | None = None,
    out: Any = None,
    **keywords: Any,
) -> da.Array | np.ndarray:
    """`howalike.cdist` on the current Dask client.

    Parameters
    ----------
    XA, XB : collection
        Dask arrays, frames, series or bags, or anything local.
    metric, similarity, dtype, out, **keywords
        As for `howalike.cdist`.

    Returns
    -------
    Dask array
        Its chunks are worked out when they are used. With `out`, that array instead.

    Examples
    --------
    >>> ha.cluster.cdist([(0, 0)], [(3, 4)]).compute()
    array([[5.]])
    """
    job = Job(Blocks.of(XA, "XA"), Blocks.of(XB, "XB"), metric, keywords)
    shape, values = (len(job.queries), len(job.items)), block_bytes() / 2
    job.spread(most_items=max(math.sqrt(values), values / max(1, min(shape))), matrix=True)
    # A missing item is refused by this call, and not later by a chunk.
    tasks.gather_each(lambda block: len(block.complete()), [*job.queries.futures, *job.items.futures])

    asked = dtype if out is None else getattr(out, "dtype", None)
    work = partial(matrices.matrix, schema=job.schema, similarity=similarity, dtype=asked, out=None)
    dtype = tasks.result(tasks.submit(work, job.fitted, job.queries.sample, job.items.sample)).dtype
    rows, columns = (list(zip(side.futures, np.diff(side.edges).tolist())) for side in (job.queries, job.items))
    chunk = tasks.delayed(work, "cdist")
    chunks = [[da.from_delayed(chunk(job.fitted, a, b), (m, n), dtype) for b, n in columns] for a, m in rows]
    matrix = da.block(chunks)
    if out is None:
        return matrix
    if not isinstance(out, np.ndarray) or out.shape != shape:
        raise ValueError(f"out must be a NumPy array or memory map of shape {shape}.")
    places = da.core.slices_from_chunks(matrix.chunks)
    for place, values in zip(places, tasks.stream(map(tasks.client().compute, matrix.to_delayed().ravel()))):
        out[place] = values
    return out
