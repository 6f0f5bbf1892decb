"""Dask pauses a worker that is nearly out of memory. No call may wait on one for ever."""

import time

import numpy as np
import pytest
from distributed import Event, get_worker

import howalike as ha
from howalike.runtime import futures


def pause_at(share, dask_worker):
    dask_worker.memory_manager.memory_pause_fraction = share


def wait_until(condition):
    while not condition():
        time.sleep(0.01)


def wait_for_paused(client, count):
    wait_until(lambda: [own["status"] for own in client.scheduler_info()["workers"].values()].count("paused") == count)


@pytest.fixture(autouse=True)
def impatient(client, monkeypatch):
    monkeypatch.setattr(futures, "_PATIENCE", 0.2)
    yield
    client.run(pause_at, 0.8)
    wait_for_paused(client, 0)


def left_with_a_task(client, **restrictions):
    """A worker, and a task that it was given while it was busy with the one that made it pause."""
    address, finished = next(iter(client.nthreads())), Event()
    busy = client.submit(finished.wait, workers=[address], pure=False)
    wait_until(lambda: client.run(lambda dask_worker: dask_worker.state.executing_count)[address])
    task = client.submit(lambda: get_worker().address, workers=[address], pure=False, **restrictions)
    wait_until(lambda: task.done() or task.key in client.processing()[address])
    client.run(pause_at, 1e-9, workers=[address])
    wait_for_paused(client, 1)
    finished.set()
    busy.result()
    return address, task


def test_another_worker_takes_over_the_last_task_of_a_paused_one(client):
    address, task = left_with_a_task(client, allow_other_workers=True)
    assert futures.result(task) != address


def test_a_task_that_is_tied_to_a_paused_worker_is_left_there(client):
    address, task = left_with_a_task(client)
    futures.result(client.submit(time.sleep, 1.5, pure=False))
    client.run(pause_at, 0.8)
    assert task.result() == address


@pytest.mark.parametrize(
    "call",
    [
        lambda: ha.cluster.pairs(np.eye(3), max_distance=1),
        lambda: ha.cluster.confusion([0, 1], [1, 1]),
        lambda: ha.cluster.records.dedupe(["Okuda Ltd", "Okuda Limited"]),
    ],
    ids=["pairs", "confusion", "records"],
)
def test_it_is_an_error_if_all_stay_paused(client, call):
    client.run(pause_at, 1e-9)
    wait_for_paused(client, 2)
    with pytest.raises(ValueError, match="out of memory"):
        call()
