"""The GPU's memory, and the way in and out of it, which is several times quicker through pinned memory."""

import cupy as cp
import cupyx
import numpy as np

from howalike.runtime import threads

_PIECE = 2**23  # bytes


def free_bytes() -> int:
    """CuPy keeps freed memory for reuse, and CUPY_GPU_MEMORY_LIMIT may cap what it takes."""
    pool = cp.get_default_memory_pool()
    free = cp.cuda.runtime.memGetInfo()[0] + pool.free_bytes()
    return min(free, pool.get_limit() - pool.used_bytes()) if pool.get_limit() else free


def upload(rows: np.ndarray) -> cp.ndarray:
    """One thread cannot fill pinned memory as quickly as the GPU empties it."""
    if rows.nbytes <= _PIECE:
        return cp.asarray(rows, order="C")
    placed = cp.empty(rows.shape, rows.dtype)
    finish_queued_work()

    def send(start: int, stop: int) -> None:
        pinned = cupyx.empty_pinned(rows[start:stop].shape, rows.dtype)
        np.copyto(pinned, rows[start:stop])
        placed[start:stop].set(pinned)
        cp.cuda.get_current_stream().synchronize()  # Until then, another thread must not be given this memory.

    threads.run(send, threads.blocks(len(rows), _PIECE / rows[0].nbytes))
    return placed


def download(array: cp.ndarray) -> np.ndarray:
    """Into pinned memory, which is scarce, so the copy is not one to keep."""
    return array.get(out=cupyx.empty_pinned(array.shape, array.dtype))


def finish_queued_work() -> None:
    """Our threads use the default stream, which need not wait for the caller's."""
    cp.cuda.runtime.deviceSynchronize()
