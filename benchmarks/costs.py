"""Start-up, first compile, memory, growth and threads: python -m benchmarks.costs (on Linux or macOS)."""

import os
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np

import howalike as ha
from benchmarks import inputs
from benchmarks.harness import best_time, show

SMALL = ["-m", "howalike", "dedupe", str(Path(__file__).parents[1] / "examples/companies.csv"), "--column", "name"]


def process(*arguments, repeats=3, **environment):
    """The best time of a Python process, and its peak memory, which never reads lower than this process's own."""
    times = []
    for _ in range(repeats):
        start, quiet = time.perf_counter(), {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        child = subprocess.Popen([sys.executable, *arguments], env=os.environ | environment, **quiet)
        _, status, usage = os.wait4(child.pid, 0)
        assert status == 0, arguments
        times.append(time.perf_counter() - start)
    return f"{min(times):.2f} s, {usage.ru_maxrss / (1e9 if sys.platform == 'darwin' else 1e6):.2f} GB"


def gain_of_two_threads(job):
    times = []
    for workers in 1, 2:
        with ha.options(workers):
            times.append(best_time(job, warm=True)[1])
    return f"{times[0] / times[1]:.2f} times one thread"


def fixed_costs():
    """Jobs so small that no peer is raced: a call may take 0.5 ms, and one pair of numbers or words 5 µs."""
    words, sets, rows = ["cat", "cut", "dog"], [{1, 2}, {2, 3}, {4}], np.eye(3)
    for kind, items in ("words", words), ("sets", sets), ("vectors", rows), ("bits", rows > 0):
        calls = {
            "distance": partial(ha.distance, items[0], items[1]),
            "cdist": partial(ha.cdist, items, items),
            "nearest": partial(ha.nearest, items, items),
            "dedupe": partial(ha.dedupe, items, min_similarity=0.5),
        }
        yield (
            f"Three {kind}",
            ", ".join(f"`{name}` {show(best_time(call, True, 0.4)[1])}" for name, call in calls.items()),
        )


def costs(folder):
    yield from fixed_costs()
    yield "`import howalike`", process("-c", "import howalike")
    yield "`howalike --help`", process("-m", "howalike", "--help")
    yield "`import numpy, typer`", process("-c", "import numpy, typer")
    yield "`import sklearn.metrics`", process("-c", "import sklearn.metrics")
    yield "A small `howalike dedupe`", process(*SMALL)
    yield "The same, the first time ever", process(*SMALL, repeats=1, NUMBA_CACHE_DIR=folder)
    names, path = inputs.names(1_000_000), Path(folder, "names.txt")
    for count in 100_000, 1_000_000:
        path.write_text("\n".join(names[:count]))
        yield f"`howalike dedupe`, {count:,} names", process("-m", "howalike", "dedupe", str(path), repeats=2)
    vectors = np.random.default_rng(0).standard_normal((100_000, 128), np.float32)
    for label, job in {
        "`nearest`, vectors": partial(ha.nearest, vectors[:8192], vectors, k=10),
        "`cdist`, Levenshtein": partial(ha.cdist, names[:4096], names[:4096]),
        "`dedupe`, TF-IDF cosine": partial(ha.dedupe, names, ha.Cosine(ha.Chars(), idf=True), min_similarity=0.8),
    }.items():
        yield f"Two threads: {label}", gain_of_two_threads(job)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        for label, figure in costs(folder):
            print(f"| {label} | {figure} |", flush=True)
