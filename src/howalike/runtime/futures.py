"""Waiting on the futures of a Dask cluster.

Dask pauses a worker that is nearly out of memory. If it has no task to finish, it stays so for ever, and so does
Dask's own waiting. So every wait goes through `result`.
"""

import contextlib
from collections import deque
from collections.abc import Iterable, Iterator
from typing import Any

_PATIENCE, _LOOKS = 10.0, 3  # seconds between looks at the workers, and looks in a row that must find one stuck


def _hand_over(stuck: list[str], dask_scheduler: Any) -> bool:
    """Whether their tasks can go to other workers. Dask's work stealing would leave each its last one."""
    stealing, running = dask_scheduler.extensions.get("stealing"), dask_scheduler.running
    held = [task for address, own in dask_scheduler.workers.items() if address in stuck for task in own.processing]
    if not stealing:
        return not held
    for task in held:
        allowed = None if task.loose_restrictions else dask_scheduler.valid_workers(task)
        if thieves := running if allowed is None else allowed:
            stealing.move_task_request(task, task.processing_on, min(thieves, key=lambda own: own.occupancy))
    return True


def _is_done_soon(future: Any) -> bool:
    if not future.done():
        with contextlib.suppress(TimeoutError):
            future.exception(_PATIENCE)
    return future.done()


def _is_stuck(worker: dict[str, Any]) -> bool:
    return worker["status"] == "paused" and not worker["metrics"]["task_counts"].get("executing")


def result(future: Any) -> Any:
    looks = dict[str, int]()
    while not _is_done_soon(future):
        workers = future.client.scheduler_info(n_workers=-1)["workers"]
        looks = {address: looks.get(address, 0) + 1 for address, own in workers.items() if _is_stuck(own)}
        stuck = [address for address, count in looks.items() if count >= _LOOKS]
        if stuck and (len(stuck) == len(workers) or not future.client.run_on_scheduler(_hand_over, stuck)):
            raise ValueError("the workers are out of memory, and have paused. Give them more, or use smaller files.")
    return future.result()


def in_order(futures: Iterable[Any], ahead: int) -> Iterator[Any]:
    """The results, with few futures made ahead. A worker cannot spill what a waiting task carries."""
    waiting = deque[Any]()
    for future in futures:
        waiting.append(future)
        if len(waiting) > ahead:
            yield result(waiting.popleft())
    while waiting:
        yield result(waiting.popleft())
