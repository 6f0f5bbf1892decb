"""Compiled code on disk. A file appears whole, is checked when read, and goes once many newer ones have come.

Numba's own disk cache overlooks changes to helpers in other files, and lets closures and signatures race for one
file. Here each compiled function has a file to itself, named after its signature, the CPU and the source of all that
it calls. Where the cache cannot be written, kernels are just compiled.
"""

import contextlib
import functools
import hashlib
import logging
import sys
import uuid
from collections.abc import Callable, Iterator
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numba
import numpy as np

from howalike.runtime import lanes, numba_internals
from howalike.runtime.numba_internals import user_cache_dir

log = logging.getLogger("howalike.compiling")
MOST_BYTES = 2**28  # several times what all the kernels of one release take


def _folders() -> list[Path]:
    """In order of choice. One that cannot be written, as in a container's image, is still read."""
    if numba.config.CACHE_DIR:
        return [Path(numba.config.CACHE_DIR, "howalike")]
    own = Path(user_cache_dir("howalike"))  # which is relative for a user without a home
    return [Path(__file__).parent / "__pycache__", *([own] if own.is_absolute() else [])]


def load(name: str) -> bytes | None:
    for folder in _folders():
        with contextlib.suppress(OSError):
            data = (folder / f"{name}.kernel").read_bytes()
            if data[:32] == hashlib.sha256(data[32:]).digest():  # damaged machine code would be run
                return data[32:]
    return None


def save(name: str, data: bytes) -> None:
    """Where nothing can be written, nothing is."""
    for folder in _folders():
        temporary = folder / f"{uuid.uuid4().hex}.kernel"
        try:
            folder.mkdir(parents=True, exist_ok=True)
            temporary.write_bytes(hashlib.sha256(data).digest() + data)
            temporary.replace(folder / f"{name}.kernel")
        except OSError:
            with contextlib.suppress(OSError):
                temporary.unlink()
        else:
            return _drop_oldest(folder)


def _drop_oldest(folder: Path) -> None:
    with contextlib.suppress(OSError):  # another process is at it too
        total, files = 0, {path: path.stat() for path in folder.glob("*.kernel")}
        for path in sorted(files, key=lambda path: -files[path].st_mtime):
            if (total := total + files[path].st_size) > MOST_BYTES:
                path.unlink()


def _captured(function: Any) -> list[Any]:
    return [cell.cell_contents for cell in function.__closure__ or ()]


def _identity(value: Any) -> str:
    if isinstance(value, tuple):
        return str([_identity(part) for part in value])
    return f"{value.__module__}.{value.__qualname__}" if hasattr(value, "__qualname__") else repr(value)


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:20]


@functools.cache
def _source_digest(module: str) -> str:
    return hashlib.sha256(Path(str(sys.modules[module].__file__)).read_bytes()).hexdigest()


def _names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names(constant)


class _UsersCode(Exception):
    """We cannot tell when a user's function has changed, so what calls one is never stored."""


def _ingredients(value: Any, seen: dict[int, int]) -> Iterator[str]:
    """The sources, functions and constants that compiling `value` reads."""
    value = numba_internals.python_function(value)
    if isinstance(value, tuple):
        for part in value:
            yield from _ingredients(part, seen)
    elif isinstance(value, int | float | str | np.generic):
        yield repr(value)
    elif isinstance(value, np.ndarray):
        yield value.tobytes().hex()
    elif isinstance(value, ModuleType) and value.__name__.startswith("howalike."):
        yield _source_digest(value.__name__)
    elif isinstance(value, FunctionType) and id(value) in seen:
        yield f"function {seen[id(value)]}"
    elif isinstance(value, FunctionType):
        seen[id(value)] = len(seen)
        if (value.__module__ or "").startswith("numba."):
            return
        if not (value.__module__ or "").startswith("howalike."):
            raise _UsersCode
        yield _source_digest(value.__module__) + value.__qualname__
        used = [value.__globals__.get(name) for name in _names(value.__code__)]
        yield from _ingredients((*used, *_captured(value)), seen)


def identify(function: Any) -> None:
    """Pin down what a function is, at the time that it is marked for compiling."""
    if (function.__module__ or "").startswith("howalike."):
        with contextlib.suppress(OSError):  # An upgrade may later change the file under a running process.
            _source_digest(function.__module__)
    # Closures of one factory would share a symbol, and a process could link one in place of another.
    if captured := _captured(function):
        function.__qualname__ = f"{function.__name__}_{_digest(_identity((function, *captured)))}"


class KernelStore:
    """The stored machine code of one function. A `key` tells the chip and the signature."""

    def __init__(self, function: Any, *compilers: ModuleType) -> None:
        self.function, self.compilers = function, compilers

    def _file_name(self, key: tuple) -> str:
        compilers = lanes, lanes.building, numba_internals, sys.modules["howalike.runtime.compiling"], *self.compilers
        sources = _ingredients((self.function, *compilers), {})
        tools = sys.version, numba.__version__, np.__version__, numba.config.BOUNDSCHECK, numba.config.OPT
        return f"{self.function.__name__}_{_digest(_identity((self.function, *sources, *tools, *key)))}"

    def load(self, key: tuple) -> bytes | None:
        with contextlib.suppress(_UsersCode, OSError):  # An OSError means that the source cannot be read.
            if stored := load(self._file_name(key)):
                return stored
        log.info("compiling %s", self.function.__name__)
        return None

    def save(self, key: tuple, make_data: Callable[[], bytes]) -> None:
        with contextlib.suppress(_UsersCode, OSError):
            save(self._file_name(key), make_data())
