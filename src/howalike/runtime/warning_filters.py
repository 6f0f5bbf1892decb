"""Suppression of a library's warnings from any thread."""

import contextlib
import threading
import warnings
from collections.abc import Iterator

_lock = threading.RLock()


@contextlib.contextmanager
def suppress_user_warnings() -> Iterator[None]:
    """`catch_warnings` saves and restores global state, so overlapping uses would leave the filter in place."""
    with _lock, warnings.catch_warnings(action="ignore", category=UserWarning):
        yield
