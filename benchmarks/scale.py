"""Made-up people at a growing scale, and on a small cluster: python -m benchmarks.scale [ROWS...] [--worker-gb GB]

With --awkward, it times awkward tables and lookups instead.
With --worker-gb, a folder of Parquet files also goes through two workers that Dask kills if they pass that much memory.
"""

import argparse
import sys
import tempfile
import threading
import time
from pathlib import Path

import polars as pl
import psutil

from benchmarks.beside_splink import timed
from benchmarks.people import AWKWARD, awkward, from_a_template, people
from benchmarks.records import score_of

_SHARD = 250_000  # rows


def watch_peaks(processes, peaks):
    while all(process.is_running() for process in processes):
        peaks.append(max(process.memory_info().rss for process in processes) / 1e9)
        time.sleep(0.1)


def on_a_cluster(shards, output, limit):
    """The seconds, and the peak memory of the command and of a worker."""
    from distributed import Client

    from howalike.cluster.commands import local_cluster

    with local_cluster(2, memory_limit=int(limit * 1e9)) as cluster, Client(cluster) as client:
        workers, peaks = [psutil.Process(pid) for pid in client.run(lambda: psutil.Process().pid).values()], []
        threading.Thread(target=watch_peaks, args=(workers, peaks), daemon=True).start()
        seconds, memory = timed(
            "howalike", "dedupe", shards, "-o", f"{output}/", "--cluster", cluster.scheduler_address
        )
        assert all(worker.is_running() for worker in workers), "a worker was killed"
    return seconds, memory, max(peaks)


def measure(folder, rows, chinese, limit):
    table = people(rows, chinese)
    truth, table = table["person"].to_numpy(), table.drop("person")
    table.write_csv(file := folder / "people.csv")
    (shards := folder / "shards").mkdir()
    for number, part in enumerate(table.iter_slices(_SHARD) if limit else ()):
        part.write_parquet(shards / f"{number:04}.parquet")
    del table
    seconds, memory = timed("howalike", "dedupe", file, "-o", folder / "marked.csv")
    groups = pl.read_csv(folder / "marked.csv", columns=["group"]).to_series()
    f1 = 100 * score_of(groups.to_numpy(), truth).f1
    print(
        f"| {rows:,} | {file.stat().st_size / 1e9:.2g} GB | {seconds:.1f} s | {memory:.1f} GB | {f1:.1f} |", flush=True
    )
    if limit:
        seconds, memory, peak = on_a_cluster(shards, folder / "marked", limit)
        assert pl.read_parquet(folder / "marked", columns=["group"]).to_series().equals(groups)
        print(
            f"| {rows:,} on the cluster | | {seconds:.0f} s | {memory:.1f} GB, and {peak:.2f} in a worker | the same |"
        )


def awkward_tables(folder):
    def show(job, *arguments):
        seconds, memory = timed("howalike", *arguments, "-o", folder / "out.csv")
        print(f"| {job} | {seconds:.1f} s | {memory:.1f} GB |", flush=True)

    file, few, index = folder / "table.csv", folder / "few.csv", folder / "table.howalike"
    for name in AWKWARD:
        awkward(name, 10**5).drop("person").write_csv(file)
        show(name, "dedupe", file)
    from_a_template(10**5).to_frame("text").write_csv(file)
    show("one template", "dedupe", file)
    show("one template, within 2 edits", "dedupe", file, "-m", "levenshtein", "--max-distance", 2)
    (table := people(10**6).drop("person")).write_csv(file)
    timed("howalike", "index", file, "-o", index)
    for count, right in (1, file), (1, index), (256, file):
        table[:count].write_csv(few)
        show(f"{count} in a million, from {right.suffix}", "match", few, right)


if __name__ == "__main__":
    parser = argparse.ArgumentParser("python -m benchmarks.scale", description=__doc__.partition(":")[0])
    parser.add_argument("rows", type=int, nargs="*", default=[10**5, 10**6, 10**7])
    parser.add_argument("--chinese", action="store_true")
    parser.add_argument("--worker-gb", type=float)
    parser.add_argument("--awkward", action="store_true")
    wanted = parser.parse_args()
    if wanted.awkward:
        with tempfile.TemporaryDirectory() as name:
            sys.exit(awkward_tables(Path(name)))
    print("| People | CSV | Time | Memory | F1 |\n|---|---|---|---|---|")
    for count in wanted.rows:
        with tempfile.TemporaryDirectory() as name:
            measure(Path(name), count, wanted.chinese, wanted.worker_gb)
