"""--cluster, and what it listens on."""

import os
import socket
import time
from pathlib import Path

import polars as pl
import psutil
import pytest
from distributed import Client, Event
from families import texts

from howalike import cluster as on_cluster
from howalike.cluster import commands


@pytest.fixture
def folder(tmp_path):
    names = [name and f"{name} {n % 2 or ''} {'long ' * 30 * (n % 9 == 0)}" for n, name in enumerate(texts(240, 0))]
    table = pl.DataFrame({"name": names, "town": [[None, "a", "b", "b"][n % 4] for n in range(240)]})
    (tmp_path / "parts").mkdir()
    for n, part in enumerate(table.iter_slices(20)):
        part.write_parquet(tmp_path / "parts" / f"part.{n}.parquet")
    return Path("parts")


@pytest.mark.parametrize(
    "arguments", [("dedupe",), ("dedupe", "--same", "town"), ("pairs",), ("match", "parts", "--same", "town")]
)
def test_a_running_scheduler_gives_the_local_output(howalike, cluster, folder, arguments):
    arguments = arguments[0], folder, *arguments[1:], "--column", "name"
    found, local = howalike(*arguments, "--cluster", cluster.scheduler_address), howalike(*arguments)
    assert found.rows == local.rows and len(local.rows) > 20
    assert found.err.splitlines()[-2:] == local.err.splitlines()[-2:]


def test_a_local_cluster_gives_the_local_output(howalike, folder):
    arguments = "dedupe", folder, "--column", "name", "--workers", 1
    assert howalike(*arguments, "--cluster", "local").rows == howalike(*arguments).rows


def test_a_busy_worker_that_is_slow_to_die_is_gone_with_its_cluster():
    def work():
        held = b"x" * 2**29  # which takes the system a while to free
        Event("busy").set()
        time.sleep(len(held))

    with commands.local_cluster(1) as cluster, Client(cluster) as client:
        [worker] = client.run(os.getpid).values()
        task = client.submit(work)
        assert Event("busy").wait(60) and not task.done()
    assert not psutil.pid_exists(worker)


@pytest.mark.usefixtures("cluster")
def test_what_we_start_listens_on_loopback_only():
    family = psutil.Process(), *psutil.Process().children(recursive=True)
    connections = getattr(psutil.Process, "net_connections", None) or psutil.Process.connections  # before psutil 6
    sockets = [own for process in family for own in connections(process) if own.status == psutil.CONN_LISTEN]
    assert {own.laddr.ip for own in sockets} == {"127.0.0.1"}


def test_an_unreachable_scheduler(howalike, file, monkeypatch):
    monkeypatch.setattr(commands, "_PATIENCE", 0.3)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))  # held, so that no other program takes it, but not listening
        address = f"tcp://127.0.0.1:{closed.getsockname()[1]}"
        run = howalike("dedupe", file("a.txt", "a"), "--cluster", address)
    assert run.code == 2 and f"no Dask scheduler answers at {address}" in run.err


def test_without_a_client():
    with pytest.raises(ValueError, match="no Dask client"):
        on_cluster.nearest(["a", "b"])
