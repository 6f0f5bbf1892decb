"""The training tasks, built in parallel and stored in a directory."""

import multiprocessing
import os
import pickle
import zlib
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from pathlib import Path
from random import Random

import howalike as ha
from training import datasets
from training.generators.sources import remove_duplicates
from training.mixture import draw_table
from training.tasks import Task, make_tasks

TABLES_PER_FILE = 50
MAX_TASKS_PER_TABLE = 30
TASKS_PER_WHOLE_SET = 60


def _write_tasks(path: Path, tasks: list[Task]) -> None:
    temporary = path.with_suffix(".partial")
    temporary.write_bytes(pickle.dumps(tasks))
    temporary.replace(path)


def _build_drawn_tasks(path: Path, first_seed: int) -> None:
    tasks = []
    for seed in range(first_seed, first_seed + TABLES_PER_FILE):
        table = draw_table(seed)
        tasks += make_tasks(table, seed, min(1 + len(table.rows) // 1500, MAX_TASKS_PER_TABLE))
    _write_tasks(path, tasks)


def _build_whole_set_tasks(path: Path, data_set: datasets.DataSet) -> None:
    """Sample a labelled set whose features are computed on the whole of it, and a linkage set's sides alone."""
    directories = datasets.list_directories(data_set.name)
    seed = zlib.crc32(data_set.name.encode())
    tasks = []
    for directory in directories:
        table = datasets.load_labelled_table(directory, data_set.family)
        count = max(TASKS_PER_WHOLE_SET // len(directories), 4)
        samples = make_tasks(table, seed, count)
        tasks += samples * max(count // (2 * len(samples)), 1)
        if table.is_linkage:
            tasks += make_tasks(remove_duplicates(Random(seed), table, 0), seed, count // 8 + 1)
    _write_tasks(path, tasks)


def _run_on_one_thread(build: Callable[..., None], *arguments: object) -> None:
    """On the main thread the product would start a thread for each step, in which Polars compiles its patterns anew."""

    def run() -> None:
        with ha.options(workers=1):
            build(*arguments)

    with ThreadPoolExecutor(1) as executor:
        executor.submit(run).result()


def build_corpus(directory: Path, table_count: int, seed: int) -> None:
    """Build the files of tasks that `directory` lacks."""
    os.environ["POLARS_MAX_THREADS"] = "1"  # in the worker processes
    directory.mkdir(parents=True, exist_ok=True)
    jobs = [(_build_whole_set_tasks, directory / f"set-{own.name}.pickle", own) for own in datasets.list_data_sets()]
    first_seeds = range(seed * 10**7, seed * 10**7 + table_count, TABLES_PER_FILE)
    jobs += [
        (_build_drawn_tasks, directory / f"drawn-{first_seed:09}.pickle", first_seed) for first_seed in first_seeds
    ]
    with ProcessPoolExecutor(mp_context=multiprocessing.get_context("spawn")) as executor:
        for future in [executor.submit(_run_on_one_thread, *job) for job in jobs if not job[1].exists()]:
            future.result()


def load_corpus(directory: Path) -> Iterator[Task]:
    for path in sorted(directory.glob("*.pickle")):
        yield from pickle.loads(path.read_bytes())
