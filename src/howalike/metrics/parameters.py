"""A method of a user's metric as a plain function that Numba can compile, with what it reads of `self` built in."""

import collections
import functools
import inspect
import numbers
import pickle
from collections.abc import Callable
from typing import Any

import numpy as np

from howalike.runtime.compiling import inline


def with_parameters(method: Any) -> Callable[..., Any]:
    """A static method is given back as it is. Equal parameters give one function, which is compiled once."""
    if not inspect.ismethod(method):
        return method
    names = (name for name in method.__code__.co_names if not name.startswith("_"))
    read = {name: inspect.getattr_static(method.__self__, name, ...) for name in names}
    values = {
        name: np.array(value) if isinstance(value, list) else value
        for name, value in read.items()
        if isinstance(value, numbers.Number | np.generic | np.ndarray | list | tuple | str | None)
    }
    return _bound(method.__func__, pickle.dumps(values))


@functools.cache
def _bound(function: Callable[..., Any], pickled: bytes) -> Callable[..., Any]:
    values, method = pickle.loads(pickled), inline(function)
    own = collections.namedtuple("Parameters", values)(**values)

    def bound(*arguments: Any) -> Any:
        return method(own, *arguments)

    return bound
