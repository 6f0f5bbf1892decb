"""Dynamic time warping, Gower, and places on the globe.

aeon needs an older Numba than the newest that we take.
To race it, install it elsewhere and name that Python in HOWALIKE_AEON_PYTHON.
"""

import functools
import os
import pickle
import subprocess
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np

import howalike as ha
from benchmarks.harness import CORES, LazyRace, row

AEON = """
import pickle, sys
from aeon.distances import dtw_pairwise_distance
while sys.stdin.buffer.peek():
    sides, keywords = pickle.load(sys.stdin.buffer)
    pickle.dump(dtw_pairwise_distance(*sides, **keywords), sys.stdout.buffer)
    sys.stdout.flush()
"""


def walks(count, steps, seed=0):
    """Each has mean 0 and variance 1, as in the usual archives. That leaves a bound less to go by."""
    rows = np.random.default_rng(seed).standard_normal((count, steps)).cumsum(axis=1)
    return (rows - rows.mean(axis=1, keepdims=True)) / rows.std(axis=1, keepdims=True)


@functools.cache
def aeon_process():
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    return subprocess.Popen([os.environ["HOWALIKE_AEON_PYTHON"], "-c", AEON], **pipes)


def by_aeon(window, *sides):
    """The pipe adds about a millisecond."""
    share, process = None if window is None else (window + 0.5) / sides[0].shape[1], aeon_process()
    pickle.dump((sides, {"window": share, "n_jobs": CORES}), process.stdin)
    process.stdin.flush()
    return np.sqrt(pickle.load(process.stdout))


def with_aeon(peers, finish, window, *sides):
    if "HOWALIKE_AEON_PYTHON" not in os.environ:
        return peers
    by_aeon(window, *(side[:2] for side in sides))  # so that it has compiled
    return peers | {"aeon": lambda: finish(by_aeon(window, *sides))}


def warped_matrix(count, steps, window):
    from dtaidistance import dtw

    rows, options = walks(count, steps), {"window": window and window + 1, "compact": True}
    peers = {"dtaidistance": partial(dtw.distance_matrix_fast, rows, **options)}
    peers = with_aeon(peers, lambda square: square[np.triu_indices(count, 1)], window, rows)
    return partial(ha.pdist, rows, "dtw", window=window), peers


def warped_search(count, steps, window):
    from dtaidistance import dtw
    from dtaidistance.subsequence.subsequencesearch import subsequence_search

    queries, items, options = (
        walks(max(count // 25, 4), steps, 1),
        walks(count, steps),
        {"window": window and window + 1},
    )

    def by_matrix():
        block = (0, len(queries)), (len(queries), len(queries) + count)
        values = dtw.distance_matrix_fast(np.vstack([queries, items]), block=block, compact=True, **options)
        return np.reshape(values, (len(queries), count)).min(axis=1)

    def by_search():
        searches = (subsequence_search(query, items, dict(options), use_lb=True, use_c=True) for query in queries)
        return [search.best_match().distance for search in searches]

    peers = {"dtaidistance": by_matrix, "its pruned search": by_search}
    peers = with_aeon(peers, lambda matrix: matrix.min(axis=1), window, queries, items)
    return lambda: ha.nearest(queries, items, "dtw", window=window).distance[:, 0], peers


@row("W1")
def warping():
    for steps, window, count in (100, None, 250), (100, 10, 500), (1000, None, 24), (1000, 100, 50):
        what = f"{steps:,} steps, " + (f"window {window}" if window else "no window")
        agree, items = np.testing.assert_allclose, count * 3
        yield LazyRace(f"`pdist` dtw, {count} series of {what}", partial(warped_matrix, count, steps, window), agree, 8)
        job = f"`nearest` dtw, {max(items // 25, 4)} in {items:,} series of {what}"
        yield LazyRace(job, partial(warped_search, items, steps, window), agree, 8)


def mixed_frame(count):
    """Six columns of numbers and four of categories. There are no blanks, which the gower package does not take."""
    import pandas as pd

    random = np.random.default_rng(0)
    numbers = {f"n{n}": random.lognormal(size=count) if n % 2 else random.integers(18, 90, count) for n in range(6)}
    words = {f"c{n}": random.choice([f"kind {m}" for m in range(n)], count) for n in (2, 5, 20, 200)}
    return pd.DataFrame(numbers).join(pd.DataFrame(words, dtype=object))


def by_numpy(frame, count, finish):
    """The first `count` rows against all, in float32, in blocks that stay in the cache and on every core."""
    numbers = frame.select_dtypes("number").to_numpy(np.float32)
    numbers = np.ascontiguousarray((numbers / np.ptp(numbers, axis=0)).T)
    codes = [frame[name].factorize()[0].astype(np.int16) for name in frame.select_dtypes(exclude="number")]

    def block(start):
        total, gaps = np.zeros((2, 4, len(frame)), np.float32)
        for column in numbers:
            total += np.abs(np.subtract(column[start : start + 4, None], column, out=gaps), out=gaps)
        total += sum((column[start : start + 4, None] != column).view(np.int8) for column in codes)
        return finish(np.divide(total, frame.shape[1], out=total))

    with ThreadPoolExecutor(CORES) as pool:
        return np.concatenate(list(pool.map(block, range(0, count, 4))))


def ten_least(matrix):
    return np.sort(np.partition(matrix, 9, axis=1)[:, :10], axis=1)


def by_gower(frame, count):
    """It is far quicker on one array of numbers than on the frame."""
    import gower

    is_category = np.array([kind == "object" for kind in frame.dtypes])
    columns = [cells.factorize()[0] if coded else cells for (_, cells), coded in zip(frame.items(), is_category)]
    table = np.column_stack(columns)
    return gower.gower_matrix(table[:count], table, cat_features=is_category)


def gower_matrix():
    frame = mixed_frame(20_000)
    peers = {"NumPy": partial(by_numpy, frame, 2000, np.asarray), "gower": partial(by_gower, frame, 2000)}
    return partial(ha.cdist, frame[:2000], frame, "gower", dtype=np.float32), peers


def gower_search():
    frame = mixed_frame(20_000)
    peers = {"NumPy": partial(by_numpy, frame, len(frame), ten_least)}
    return lambda: ha.nearest(frame, frame, "gower", k=10).distance, peers


@row("G1")
def mixed_rows():
    def agree(ours, theirs):
        np.testing.assert_allclose(ours[::37], theirs[::37], atol=1e-5)

    yield LazyRace("`cdist` gower, float32, 2,000 × 20,000 rows of 10 columns", gower_matrix, agree, 10)
    yield LazyRace("`nearest` gower, k = 10, 20,000 in 20,000 rows", gower_search, agree, 10)


def globe_race():
    from pykdtree.kdtree import KDTree
    from scipy.spatial import cKDTree
    from sklearn.neighbors import BallTree

    random, radius = np.random.default_rng(0), ha.GreatCircle.radius
    towns = random.uniform((-55, -175), (65, 175), (3000, 2))
    queries, items = towns[random.integers(3000, size=(2, 300_000))] + random.normal(0, 0.5, (2, 300_000, 2))

    def in_space(places):
        north, east = np.radians(places.T)
        ring = np.cos(north)
        return np.column_stack([ring * np.cos(east), ring * np.sin(east), np.sin(north)])

    def by_chords(tree, **options):
        return 2 * radius * np.arcsin(tree(in_space(items)).query(in_space(queries), 10, **options)[0] / 2)

    def by_ball_tree():
        tree = BallTree(np.radians(items), metric="haversine")
        with ThreadPoolExecutor(CORES) as pool:
            parts = pool.map(lambda part: tree.query(part, 10)[0], np.array_split(np.radians(queries), CORES))
            return radius * np.concatenate(list(parts))

    peers = {
        "pykdtree": partial(by_chords, KDTree),
        "cKDTree": partial(by_chords, partial(cKDTree, balanced_tree=False, compact_nodes=False), workers=CORES),
        "BallTree": by_ball_tree,
    }
    return lambda: ha.nearest(queries, items, "great_circle", k=10).distance, peers


@row("V8 globe")
def globe():
    agree = partial(np.testing.assert_allclose, atol=1e-8)
    yield LazyRace("`nearest` great_circle, k = 10, 300,000 in 300,000 places", globe_race, agree, 2)
