"""Blocks of work, and calls from users' own threads and processes."""

import multiprocessing
import signal
import threading
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import numpy as np
import pytest

import howalike as ha
from howalike.runtime import threads

RANDOM = np.random.default_rng(0)
NAMES = ["".join(letters) for letters in RANDOM.choice(list("abcdefgh "), (3000, 9))]
FAMILIES = {
    "edits": (NAMES, "levenshtein"),
    "text": (NAMES, ha.Cosine(tokens=ha.Chars(), idf=True)),
    "vectors": (RANDOM.random((3000, 40), np.float32), "cosine"),
    "bits": (RANDOM.random((3000, 200)) < 0.3, "jaccard"),
}


@pytest.mark.parametrize("scale", [1, 30, 10**4, 10**15])
def test_blocks_cost_the_budget_and_one_item_more(scale):
    costs = RANDOM.integers(0, 10 * scale, 200) * (RANDOM.random(200) < 0.6)
    blocks = threads.blocks_by_cost(costs, 100)
    assert [n for start, stop in blocks for n in range(start, stop)] == list(range(200))
    assert all(costs[start:stop].sum() - costs[start:stop].max() <= 100 for start, stop in blocks)


@pytest.mark.skipif(not hasattr(signal, "pthread_kill"), reason="needs signals to threads")
def test_an_interrupt_does_not_wait_for_one_long_block():
    release, finished = threading.Event(), []

    def work(start, stop):
        signal.pthread_kill(threading.get_ident(), signal.SIGINT)
        finished.append(release.wait(60))

    assert threads.run(lambda *block: threading.get_ident(), threads.blocks_by_cost(np.array([99]), 1)) != [
        threading.get_ident()
    ]
    with pytest.raises(KeyboardInterrupt):
        threads.run(work, threads.blocks_by_cost(np.array([99]), 1))
    assert not finished
    release.set()


@pytest.mark.parametrize("family", FAMILIES)
def test_threads_share_a_new_index(family):
    items, metric = FAMILIES[family]
    index, start = ha.Index(items, metric), threading.Barrier(8)

    def ask(n):
        start.wait()
        with ha.options(workers=1 + n % 3):
            return [index.nearest(items[n::size], k=1 + n).index.tolist() for size in (1000, 30, 8)]

    with ThreadPoolExecutor(8) as pool:
        answers = list(pool.map(ask, range(8)))
    best = ha.nearest(items, items, metric, k=8).index
    assert answers == [[best[n::size, : 1 + n].tolist() for size in (1000, 30, 8)] for n in range(8)]


def test_an_index_goes_to_a_spawned_process_and_its_answer_comes_back():
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        for items, metric in FAMILIES.values():
            index = ha.Index(items[:50], metric)
            here = index.nearest(items[50:60])
            assert pool.submit(index.nearest, items[50:60]).result().index.tolist() == here.index.tolist()
