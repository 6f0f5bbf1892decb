"""BLAS on one thread. On small matrices more gain nothing, and on a busy machine they wait long for each other."""

import contextlib
import threading
from collections.abc import Iterator

from threadpoolctl import threadpool_limits

_lock, _users, _limit = threading.Lock(), list[None](), contextlib.ExitStack()


@contextlib.contextmanager
def on_one_thread() -> Iterator[None]:
    """The limit is the whole process's, so the last thread to leave lifts it."""
    with _lock:
        if not _users:
            _limit.enter_context(threadpool_limits(1, "blas"))
        _users.append(None)
    try:
        yield
    finally:
        with _lock:
            _users.pop()
            if not _users:
                _limit.close()
