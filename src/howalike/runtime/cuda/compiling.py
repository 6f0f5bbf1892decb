"""The one way to compile for a GPU. Numba-CUDA makes the code, our own cache keeps it, and CuPy launches it.

Numba-CUDA's own launcher would compile a closure anew in every process.
"""

import functools
import re
import sys
import threading
from collections.abc import Callable
from types import CellType, FunctionType
from typing import Any

import cupy as cp
import numba
import numba_cuda
import numpy as np
from numba import cuda

from howalike.runtime import cache, threads
from howalike.runtime.cuda import warps

_compiling = threading.Lock()
vars(np).setdefault("row_stack", np.vstack)  # NumPy 2.5 dropped this alias, which Numba-CUDA cannot start without.


@functools.cache
def _twin(function: FunctionType) -> FunctionType:
    """The same code, among names that mean what they must on a GPU."""
    named = function.__globals__ | (warps.BY_NAME if function.__module__.startswith("howalike.") else {})
    used = {name: _for_gpu(named[name]) for name in function.__code__.co_names if name in named}
    cells = tuple(CellType(_for_gpu(cell.cell_contents)) for cell in function.__closure__ or ())
    return FunctionType(function.__code__, named | used, function.__name__, function.__defaults__, cells)


@functools.cache
def _device_function(function: FunctionType) -> Any:
    return cuda.jit(_twin(function), device=True)


def _for_gpu(value: Any) -> Any:
    """A kernel may call any plain function, which is then compiled with it."""
    value = warps.INSTEAD.get(value, value) if callable(value) else value
    is_plain = isinstance(value, FunctionType) and value not in warps.OVERLOADED
    return _device_function(value) if is_plain else value


def _flatten(value: Any, words: list, kinds: list) -> None:
    """Arguments as Numba's calling convention has them, and what tells one signature from another."""
    if isinstance(value, cp.ndarray):
        assert value.flags.c_contiguous
        words += 0, 0, value.size, value.itemsize, value.data.ptr, *value.shape, *value.strides
        kinds += value.dtype, value.ndim
    elif isinstance(value, tuple):
        for part in value:
            _flatten(part, words, kinds)
    else:
        words.append(value)
        kinds.append(type(value))


def _type_of(value: Any) -> Any:
    if isinstance(value, tuple):
        return numba.types.BaseTuple.from_types(list(map(_type_of, value)), type(value))
    return numba.typeof(np.empty((1,) * value.ndim, value.dtype) if isinstance(value, cp.ndarray) else value)


class Kernel:
    """kernel(blocks, *arguments) starts so many blocks on the current stream, and does not wait for them."""

    def __init__(self, block: int, function: FunctionType) -> None:
        cache.identify(function)
        self.block, self.function = block, function
        self._loaded: dict[tuple, Any] = {}

    def __call__(self, blocks: tuple[int, ...], *arguments: Any) -> None:
        words: list = []
        kinds: list = []
        _flatten(arguments, words, kinds)
        with _compiling:
            if (key := tuple(kinds)) not in self._loaded:
                self._loaded[key] = self._load(tuple(map(_type_of, arguments)))
        self._loaded[key](blocks, (self.block,), words)

    def over(self, count: int, *arguments: Any) -> None:
        """With at least `count` threads."""
        self((-(-count // self.block),), *arguments)

    def _load(self, signature: tuple) -> Any:
        chip = cp.cuda.Device().compute_capability
        store, key = cache.KernelStore(self.function, warps, sys.modules[__name__]), (numba_cuda.__version__, chip)
        if not (stored := store.load((*key, self.block, *map(str, signature)))):
            stored = threads.aside(self._compile, signature, chip, finish=True)
            store.save((*key, self.block, *map(str, signature)), lambda: stored)
        name, code = stored.split(b"\n", 1)
        module = cp.cuda.Module()
        module.load(code)
        return module.get_function(name.decode())

    def _compile(self, signature: tuple, chip: str) -> bytes:
        """The kernel's name, and its machine code. An older driver would refuse PTX from a newer compiler."""
        from cuda.core import Program, ProgramOptions

        how = {"device": False, "abi": "numba", "cc": divmod(int(chip), 10), "launch_bounds": self.block}
        ptx = cuda.compile(_twin(self.function), signature, **how)[0]
        code = Program(ptx, "ptx", ProgramOptions(arch=f"sm_{chip}")).compile("cubin").code
        return re.findall(r"\.entry (\w+)", ptx)[0].encode() + b"\n" + code


def gpu_kernel(block: int = 256) -> Callable[[Any], Kernel]:
    """For blocks of so many threads. It takes contiguous CuPy arrays, numbers, and tuples of those."""
    return functools.partial(Kernel, block)
