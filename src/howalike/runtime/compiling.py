"""The one way to compile: `kernel` for a loop that Python calls, `inline` for a helper that kernels call."""

import functools
from typing import Any

from numba import config
from numba.extending import register_jitable

from howalike.runtime import cache, threads
from howalike.runtime.numba_internals import INLINED, jit


def _refuse_to_run(*arguments: Any) -> None:
    raise ValueError(
        "NUMBA_DISABLE_JIT is set, but howalike's loops use SIMD registers and run only when compiled. Unset it."
    )


def kernel(function: Any = None, *, allocates: bool = False, fastmath: bool | set[str] = False) -> Any:
    """Compile on first call, without the GIL. Division by zero gives inf or NaN, as in NumPy.

    Scratch arrays come from the caller unless `allocates`: without reference counts a kernel
    compiles sooner and passes arrays to its helpers for nothing.
    """
    if function is None:
        return functools.partial(kernel, allocates=allocates, fastmath=fastmath)
    if config.DISABLE_JIT:
        return _refuse_to_run
    cache.identify(function)
    # Ctrl-C on the compiler's own thread is lost if it comes while LLVM calls back into Python.
    run_compiler = functools.partial(threads.aside, finish=True)
    options = {"nogil": True, "error_model": "numpy", "fastmath": fastmath}
    return jit(function, cache.KernelStore(function), run_compiler, allocates, **options)


@functools.cache
def inline(function: Any) -> Any:
    """Let kernels call `function`. It stays an ordinary Python function too."""
    cache.identify(function)
    register_jitable(error_model="numpy", **INLINED)(function)
    return function
