"""Whole processes beside Splink: python -m benchmarks.beside_splink [--rows N]

Splink is set up by hand for each table, and gets its best threshold of five.
Each time is the best of three, taken in turns.
"""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.inputs import public_file
from benchmarks.people import people
from benchmarks.records import load, score_of
from howalike.records.evaluation import Score

THRESHOLDS = 0.5, 0.9, 0.99, 0.999, 0.9999
_TIMER = """
import os, subprocess, sys, time
start = time.perf_counter()
_, status, usage = os.wait4(subprocess.Popen(sys.argv[1:], stdout=subprocess.DEVNULL).pid, 0)
print(time.perf_counter() - start, usage.ru_maxrss / (1e9 if sys.platform == "darwin" else 1e6))
sys.exit(status != 0)
"""


def timed(*arguments):
    """The seconds and the peak memory, in GB, of a Python module. A child of this process would inherit its peak."""
    command = sys.executable, "-c", _TIMER, sys.executable, "-m", *map(str, arguments)
    timer = subprocess.run(command, capture_output=True, text=True)
    assert timer.returncode == 0, timer.stderr
    return tuple(map(float, timer.stdout.split()))


def race(job, setup, folder, files, our_score, their_score):
    output = folder / "ours.csv"
    timed(*(ours := ("howalike", "match" if files[1:] else "dedupe", *files, "-o", output)))
    score = our_score(pl.read_csv(output, infer_schema=False))
    timed("benchmarks._splink", setup, ",".join(map(str, THRESHOLDS)), folder / "splink", *files)
    f1, best = max((their_score(pl.read_csv(folder / f"splink-{cut}.csv")).f1, cut) for cut in THRESHOLDS)
    runs = [(timed(*ours), timed("benchmarks._splink", setup, best, folder / "splink", *files)) for _ in range(3)]
    (seconds, memory), (theirs, their_memory) = map(min, zip(*runs))
    print(
        f"| {job} | {100 * score.f1:.1f} | {seconds:.1f} s, {memory:.1f} GB "
        f"| {100 * f1:.1f} | {theirs:.1f} s, {their_memory:.1f} GB | {theirs / seconds:.2f} |",
        flush=True,
    )


def race_dedupe(job, setup, folder, file, truth):
    def ours(rows):
        return score_of(rows["group"].cast(int).to_numpy(), truth)

    def theirs(rows):
        return score_of(rows.sort("unique_id")["cluster_id"].to_numpy(), truth)

    race(job, setup, folder, [file], ours, theirs)


def race_match(folder, count):
    """The right table has each person once. Half of the left rows are some of them again, and half are others."""
    table = people(int(count * 1.1), duplicates=0.05 / 1.1)
    again = table.filter(~pl.col("person").is_first_distinct())
    once = table.filter(pl.col("person").is_first_distinct())
    lone = once.filter(~pl.col("person").is_in(again["person"].implode()))[: count // 20]
    left = pl.concat([again, lone]).sample(fraction=1, shuffle=True, seed=0)
    right = once.filter(~pl.col("person").is_in(lone["person"].implode()))
    files = folder / "left.csv", folder / "right.csv"
    for side, file in zip((left, right), files):
        side.drop("person").with_row_index("id").write_csv(file)

    def score(lefts, rights):
        right_ones = left["person"].gather(lefts) == right["person"].gather(rights)
        return Score(right_ones.sum(), len(right_ones), len(again))

    def ours(rows):
        return score(*rows.filter(status="match").select("id", "match_id").cast(int))

    race(f"R2 `match`, {len(left):,} in {len(right):,}", "people", folder, files, ours, lambda rows: score(*rows))


if __name__ == "__main__":
    parser = argparse.ArgumentParser("python -m benchmarks.beside_splink", description=__doc__.partition(":")[0])
    parser.add_argument("--rows", type=int, default=10**6)
    wanted = parser.parse_args()
    print("| Job | Our F1 | Our process | Splink's F1 | Splink's process | Ratio |\n|---|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for setup in "febrl3", "splink-historical-50k":
            race_dedupe(setup, setup, folder, public_file(f"records/{setup}/table.csv.gz"), load(setup).groups)
        table = people(wanted.rows)
        table.drop("person").write_csv(file := folder / "people.csv")
        truth, table = np.asarray(table["person"]), None
        race_dedupe(f"R1 `dedupe`, {wanted.rows:,} people", "people", folder, file, truth)
        race_match(folder, wanted.rows)
