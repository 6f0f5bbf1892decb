"""Timing, checking and printing. A row is a generator of `Race`s, marked with @row."""

import argparse
import functools
import gc
import importlib
import os
import pkgutil
import re
import time
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass

from howalike.runtime import lanes, machine

ROWS = defaultdict(dict)  # by package, then by name
CORES = machine.cores()


@dataclass
class Race:
    """`agree(ours, theirs)` raises if the answers differ. It may return a remark, such as a recall."""

    job: str
    ours: Callable
    peers: dict[str, Callable]
    agree: Callable
    target: float = 1


class LazyRace(Race):
    """Its inputs are made only if it is run."""

    def __init__(self, job, make, agree, target=0.8):
        self.job, self._make, self.agree, self.target = job, functools.cache(make), agree, target

    ours = property(lambda self: self._make()[0])
    peers = property(lambda self: self._make()[1])


def row(name):
    return lambda races: ROWS[races.__module__.rpartition(".")[0]].setdefault(name, races)


def best_time(call, warm=False, budget=4):
    """The answer, and the best of 7 or more timings, or of as many as `budget` seconds allow.

    Quick calls are timed in bulk, and for a quarter of the budget: the last peer's idle threads spin for a while.
    """
    if warm:
        call()
    times, spent, repeats = [], 0, 1
    gc.collect()
    while spent < (budget if len(times) < 7 else budget / 4):
        answer = None
        if times and times[-1] > 0.1:
            gc.collect()
        start = time.perf_counter()
        for _ in range(repeats):
            answer = call()
        elapsed = time.perf_counter() - start
        if elapsed < budget / 400:
            repeats *= 10
        else:
            times.append(elapsed / repeats)
            spent += elapsed
    return answer, min(times)


def show(seconds):
    unit, scale = ("s", 1) if seconds >= 1 else ("ms", 1e3) if seconds >= 1e-3 else ("µs", 1e6)
    return f"{seconds * scale:.3g} {unit}"


def _timed(name, race, budget, target_for):
    """The ratio, and a line of the table."""
    ours, our_time = best_time(race.ours, True, budget)
    results = []
    for peer, call in race.peers.items():
        theirs, their_time = best_time(call, False, budget)
        remark = race.agree(ours, theirs)
        results.append((their_time, f"{peer} {show(their_time)}" + (f" ({remark})" if remark else "")))
    ratio, peers = min(results)[0] / our_time, ", ".join(text for _, text in sorted(results))
    wanted = target_for(race, min(results)[0])
    target = f"{wanted:g}" + (" (missed)" if ratio < wanted else "") if wanted else "none"
    return ratio, f"| {name} | {race.job} | {show(our_time)} | {peers} | {ratio:.3g} | {target} |"


def run(package, description, budget, target_for=lambda race, seconds: race.target):
    """Time the rows of every module in `package` that the command line asks for. Gives each ratio and line."""
    parser = argparse.ArgumentParser(f"python -m {package.__name__.removesuffix('.rows')}", description=description)
    parser.add_argument("rows", nargs="*", help="the starts of the rows' names; all, if none")
    parser.add_argument("--job", default="", help="a regular expression that the job must contain")
    wanted = parser.parse_args()
    for module in pkgutil.iter_modules(package.__path__):
        if not module.name.startswith("_"):
            importlib.import_module(f"{package.__name__}.{module.name}")
    blas = os.environ.get("OPENBLAS_CORETYPE", "unset")
    print(f"{CORES} cores, {lanes.BYTES * 8}-bit registers, OPENBLAS_CORETYPE {blas}\n")
    print("| Row | Job | howalike | Peers, fastest first | Ratio | Target |\n|---|---|---|---|---|---|")
    results = []
    for name, races in sorted(ROWS[package.__name__].items()):
        if name.lower().startswith(tuple(word.lower() for word in wanted.rows) or ""):
            for race in races():
                if re.search(wanted.job, race.job):
                    results.append(_timed(name, race, budget, target_for))
                    print(results[-1][1], flush=True)
    return results
