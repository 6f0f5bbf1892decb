"""What --cluster needs: a connection, and the searches in the form in which commands ask for them."""

import asyncio
import contextlib
import logging
import signal
import tempfile
from collections.abc import Iterator
from concurrent.futures import CancelledError
from multiprocessing import resource_tracker
from typing import Any

import numpy as np
from distributed import Client, KilledWorker, LocalCluster

from howalike.backends.base import Workload, refuse_gpu
from howalike.cluster import record_store, searching, tables, tasks
from howalike.cluster.blocks import Blocks
from howalike.cluster.grouping import SpreadDeduplicator
from howalike.cluster.job import Job
from howalike.inputs.collection import Collection
from howalike.inputs.keys import Keys
from howalike.kernels.goal import Goal
from howalike.metrics.base import Metric
from howalike.operations.dedupe import Veto
from howalike.records.options import Engine
from howalike.runtime import threads
from howalike.runtime.machine import cores

_PATIENCE = 5  # seconds
_LOOPBACK = "127.0.0.1"


def _start(workers: int, scratch: str, options: dict[str, Any]) -> LocalCluster:
    """A terminal sends Ctrl-C to the workers too. They take after this thread, and do not hear it."""
    if hasattr(signal, "pthread_sigmask"):
        resource_tracker.ensure_running()  # which would otherwise undo the mask
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    return LocalCluster(
        n_workers=workers,
        threads_per_worker=1,
        host=_LOOPBACK,
        dashboard_address=f"{_LOOPBACK}:0",
        scheduler_kwargs={"dashboard": False},
        local_directory=scratch,
        silence_logs=logging.CRITICAL,
        **options,
    )


async def _stop(cluster: LocalCluster) -> None:
    """Kill the workers, without waiting for their tasks. In some releases, a `close` that times out never ends."""
    for nanny in cluster.workers.values():
        nanny.close_gracefully()  # or it would start another worker
    await asyncio.gather(*(nanny.kill(timeout=0.05) for nanny in cluster.workers.values()), return_exceptions=True)


@contextlib.contextmanager
def local_cluster(workers: int, **options: Any) -> Iterator[LocalCluster]:
    """A process of one thread for each worker, reachable from this machine alone."""
    with (
        tempfile.TemporaryDirectory(prefix="howalike-") as scratch,
        threads.aside(_start, workers, scratch, options) as cluster,
    ):
        try:
            yield cluster
        finally:
            cluster.sync(_stop, cluster)


@contextlib.contextmanager
def connected(address: str, workers: int | None) -> Iterator[None]:
    refuse_gpu("clusters")
    with contextlib.ExitStack() as stack:
        target = stack.enter_context(local_cluster(workers or cores())) if address.lower() == "local" else address
        try:
            client = stack.enter_context(Client(target, timeout=_PATIENCE if target is address else 60))
        except OSError, ValueError:
            raise ValueError(
                f"no Dask scheduler answers at {address}. Start one with `dask scheduler` and give its address, "
                "as in tcp://HOST:8786, or use --cluster local."
            ) from None
        try:
            client.wait_for_workers(1, timeout=2 * _PATIENCE)
        except TimeoutError:
            raise ValueError(f"the scheduler has no workers. Start some with `dask worker {address}`.") from None
        try:
            with engine().in_use():
                yield
        except (KilledWorker, CancelledError) as error:
            raise ValueError(f"the cluster could not finish the work: {error}") from None


def _job(queries: Collection | None, items: Collection, metric: Metric, keys: Keys) -> Job:
    job = Job(None if queries is None else Blocks.of(queries, queries.name), Blocks.of(items, items.name), metric, {})
    lists = [np.where(side < 0, None, side) for side in keys or ()]  # type: ignore[call-overload]
    job.spread(None if keys is None else lists[0] if queries is None else lists)
    return job


class SpreadSegment:
    """Stands in for a `Segment`."""

    def __init__(self, items: Collection, metric: Metric, workload: Workload) -> None:
        self.items, self.metric = items, metric

    def search(self, queries: Collection | None, goal: Goal, keys: Keys = None) -> Any:
        return searching.search(_job(queries, self.items, self.metric, keys), goal).compute()


def deduplicator(items: Collection, metric: Metric, keys: np.ndarray | None, veto: Veto | None) -> Any:
    return SpreadDeduplicator(_job(None, items, metric, None if keys is None else [keys]), veto)


def engine() -> Engine:
    """That of the current client."""
    return Engine(SpreadSegment, deduplicator, record_store.build_distributed_store, tables.opened, tasks.client())
