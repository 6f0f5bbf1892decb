"""Handing work to the current Dask client."""

import functools
import uuid
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

from howalike.backends.base import refuse_gpu
from howalike.runtime.futures import in_order, result
from howalike.runtime.threads import options, tracked

try:
    import dask
    from distributed import Client, Future, get_client
except ModuleNotFoundError:
    raise ModuleNotFoundError("howalike.cluster needs Dask. Install it with: pip install 'dask[complete]'") from None


def client() -> Client:
    refuse_gpu("clusters")
    try:
        return get_client()
    except ValueError:
        raise ValueError("there is no Dask client. Start one first: dask.distributed.Client(address).") from None


def capacity() -> tuple[int, float]:
    """How many tasks can run at once, and the least memory that one may count on."""
    workers = client().scheduler_info(n_workers=-1)["workers"].values()
    shares = [worker["memory_limit"] / worker["nthreads"] for worker in workers if worker["memory_limit"]]
    return max(1, sum(worker["nthreads"] for worker in workers)), min(shares, default=2**32)


def _on_one_thread(work: Callable[..., Any], *arguments: Any) -> Any:
    with options(workers=1):  # Dask already runs a task on each of a worker's threads
        return work(*arguments)


def submit(work: Callable[..., Any], *arguments: Any) -> Future:
    """work(*arguments) on a worker, where each future among the arguments has become its value."""
    name = getattr(work, "func", work).__name__.strip("_<>").replace("_", "-")
    # Local data goes in its task, and is not scattered, so that it outlives the worker that holds it.
    with dask.config.set({"distributed.admin.large-graph-warning-threshold": "1TB"}):
        task = functools.partial(_on_one_thread, work)
        return client().submit(task, *arguments, key=f"howalike-{name}-{uuid.uuid4().hex}")


def delayed(work: Callable[..., Any], name: str) -> Callable[..., Any]:
    """Likewise, but that a call runs only when its result is used."""
    return dask.delayed(functools.partial(_on_one_thread, work), name=f"howalike-{name}", pure=False)


def fold(combine: Callable[[Any, Any], Any], futures: Sequence[Future]) -> Future:
    """All combined in order, two at a time."""
    if len(futures) == 1:
        return futures[0]
    half = len(futures) // 2
    return submit(combine, fold(combine, futures[:half]), fold(combine, futures[half:]))


def gather_each(work: Callable[[Any], Any], futures: Sequence[Future]) -> list:
    return gather([submit(work, future) for future in futures])


def gather(futures: Sequence[Future], label: str = "") -> list:
    """With a `label`, they get a bar for their progress."""
    results = map(result, futures)
    return list(tracked(results, len(futures), label) if label else results)


def _itself(value: Any) -> Any:
    return value


def shared(value: Any) -> Future:
    """Sent once, for many tasks to use."""
    return submit(functools.partial(_itself, value))


def stream(futures: Iterable[Future]) -> Iterator[Any]:
    """The results in order, with few submitted ahead, so that a caller who stops early wastes little."""
    return in_order(futures, 8 * capacity()[0])
