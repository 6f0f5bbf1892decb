"""Blocks of work on a thread pool. Short blocks are what give progress and a prompt Ctrl-C."""

import contextlib
import functools
import itertools
import numbers
import os
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextvars import ContextVar, copy_context
from typing import Literal, NamedTuple

import numpy as np

from howalike.runtime.gpu import require_gpu
from howalike.runtime.machine import cores

Block = tuple[int, int]
Device = Literal["cpu", "cuda"]


class _Options(NamedTuple):
    workers: int | None = None
    progress: bool = False
    device: Device = "cpu"


_options = ContextVar("howalike.options", default=_Options())  # noqa: B039 (a tuple cannot change)
_IN_A_BLOCK = _Options(workers=1)  # blocks of a block run in place; waiting on its own pool could deadlock
_AHEAD = 4  # results that may wait, for each worker


@contextlib.contextmanager
def options(workers: int | None = None, progress: bool = False, device: Device | None = None) -> Iterator[None]:
    """Set the threads, the progress bar and the device, for the calls within a `with` block.

    Parameters
    ----------
    workers : int, optional
        How many threads. By default, every core that the process may use.
    progress : bool
        Show a bar for long work.
    device : {"cpu", "cuda"}, optional
        With "cuda", matrices and searches of dense numbers and bits run on an NVIDIA GPU. By default, the device of
        the block around this one, or else the CPU.

    Returns
    -------
    context manager

    Examples
    --------
    >>> with ha.options(workers=1):
    ...     ha.cdist(["cat"], ["cut"]).tolist()
    [[1]]
    """
    if workers is not None and (not isinstance(workers, numbers.Integral) or workers < 1):
        raise ValueError(f"workers must be a whole number from 1 up, or None for every core; got {workers!r}.")
    if device not in (None, "cpu", "cuda"):
        raise ValueError(f"`device` must be cpu or cuda, not {device!r}. To pick a GPU, set CUDA_VISIBLE_DEVICES.")
    if device == "cuda":
        require_gpu()
    token = _options.set(_Options(workers, progress, device or _options.get().device))
    try:
        yield
    finally:
        _options.reset(token)


def workers() -> int:
    return _options.get().workers or cores()


def wants_gpu() -> bool:
    return _options.get().device == "cuda"


@functools.lru_cache(maxsize=4)
def _pool(size: int) -> ThreadPoolExecutor:
    return ThreadPoolExecutor(size, "howalike", initializer=_options.set, initargs=(_IN_A_BLOCK,))


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_pool.cache_clear)  # the child has the pool, but not its threads


class Slow(list):
    """Pieces of which one is too long for Ctrl-C to wait on, so none runs on the main thread."""


class Lazy(list):
    """Pieces that are made only as threads ask for them. The progress bar gets a guess at their number."""

    def __init__(self, pieces: Iterator[tuple], guess: int) -> None:
        self.pieces, self.guess = pieces, guess

    def __iter__(self) -> Iterator[tuple]:
        return self.pieces

    def __len__(self) -> int:
        return self.guess


def blocks(count: int, size: float) -> list[Block]:
    """range(count) in pieces of `size`, which is below 1 where even one item is more than a block's worth."""
    if 0 < count <= size:
        return [(0, count)]
    step = max(1, int(size))
    pieces = [(start, min(start + step, count)) for start in range(0, count, step)]
    return Slow(pieces) if size < 1 / 8 else pieces


def blocks_by_cost(costs: np.ndarray, budget: float) -> list[Block]:
    """range(len(costs)) in pieces that cost at most `budget` and one item more."""
    running = np.cumsum(costs)
    if not len(running) or running[-1] <= budget:
        return blocks(len(running), len(running))
    if running[-1] > budget * len(running):  # more multiples of the budget than items
        cuts = np.flatnonzero(np.diff((running - 1) // int(budget))) + 1
    else:
        cuts = np.searchsorted(running, np.arange(int(budget), running[-1], int(budget)), "right")
    pieces = itertools.pairwise(sorted({0, *cuts.tolist(), len(running)}))
    return Slow(pieces) if costs.max() > 8 * budget else list(pieces)


def stream[T](work: Callable[..., T], pieces: Sequence[tuple], label: str = "Working") -> Iterator[T]:
    """work(*piece) for each piece, on every worker. Results come in order, and few wait at a time."""
    results: Iterator[T]
    if len(pieces) > 1 and workers() > 1:
        results = _on_pool(work, pieces, workers())
    else:
        results = itertools.starmap(functools.partial(aside, work) if isinstance(pieces, Slow) else work, pieces)
    return tracked(results, len(pieces), label)


def tracked[T](results: Iterator[T], total: int, label: str) -> Iterator[T]:
    """With a bar for their progress, if one was asked for."""
    return _with_bar(results, total, label) if _options.get().progress else results


def run[T](work: Callable[..., T], pieces: Sequence[tuple], label: str = "Working") -> list[T]:
    """Likewise, but all the results at once."""
    return list(stream(work, pieces, label))


def aside[T](work: Callable[..., T], *arguments: object, finish: bool = False) -> T:
    """work(*arguments), for a long call that frees the GIL but cannot be cut into blocks.

    Ctrl-C ends the wait, and the call runs out unheeded. Unless it must `finish`, it does not delay Python's exit.
    """
    if threading.current_thread() is not threading.main_thread():  # which alone hears Ctrl-C
        return work(*arguments)
    outcome = Future[T]()

    def call() -> None:
        try:
            outcome.set_result(work(*arguments))
        except BaseException as error:
            outcome.set_exception(error)

    try:
        threading.Thread(target=copy_context().run, args=(call,), name="howalike", daemon=not finish).start()
    except RuntimeError:  # Python is exiting, or may have no more threads
        return work(*arguments)
    return _result(outcome)


def _result[T](future: Future[T]) -> T:
    """Wake now and then: on Windows, or when another thread takes the signal, Ctrl-C does not end a wait."""
    while True:
        with contextlib.suppress(TimeoutError):
            future.exception(0.1)
            break
    return future.result()


def per_thread[T](make: Callable[[], T]) -> Callable[[], T]:
    """Scratch space that each thread makes once and uses for all its blocks."""
    made: dict[int, T] = {}

    def own() -> T:
        thread = threading.get_ident()
        if thread not in made:
            made[thread] = make()
        return made[thread]

    return own


def _submit[T](pool: ThreadPoolExecutor, work: Callable[..., T], piece: tuple) -> Future[T]:
    try:
        return pool.submit(work, *piece)
    except RuntimeError as error:
        if "shutdown" not in str(error):
            raise
    done = Future[T]()  # pools close when the main thread ends, though a user's other threads go on
    done.set_result(work(*piece))
    return done


def _on_pool[T](work: Callable[..., T], pieces: Sequence[tuple], size: int) -> Iterator[T]:
    """The caller only waits, and is free for Ctrl-C, a bar and the results so far."""
    pool, waiting = _pool(size), deque[Future[T]]()
    try:
        for piece in pieces:
            waiting.append(_submit(pool, work, piece))
            if len(waiting) > _AHEAD * size:
                yield _result(waiting.popleft())
        while waiting:
            yield _result(waiting.popleft())
    finally:
        for future in waiting:
            future.cancel()


_bar_in_use = threading.Lock()


def _with_bar[T](results: Iterator[T], total: int, label: str) -> Iterator[T]:
    """The bar appears only once work has proved long, and only the outermost work has one."""
    if not _bar_in_use.acquire(blocking=False):
        yield from results
        return
    try:
        started, done = time.monotonic(), 0
        for done, result in enumerate(results, 1):
            yield result
            if time.monotonic() - started > 0.5 and done < total:
                break
        if done < total:
            from rich.console import Console
            from rich.progress import Progress

            with Progress(console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
                yield from bar.track(results, total, completed=done, description=label)
    finally:
        _bar_in_use.release()
