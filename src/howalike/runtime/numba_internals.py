"""Every use of Numba's private parts. If a new Numba fails, this is the file to mend."""

import functools
import os
import pickle
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

import numba

TESTED = "0.68"


try:
    from numba.core import cgutils as cgutils
    from numba.core.caching import NullCache
    from numba.core.codegen import JITCodeLibrary, get_host_cpu_features
    from numba.core.compiler import Compiler, CompileResult
    from numba.core.compiler_lock import global_compiler_lock
    from numba.core.dispatcher import Dispatcher
    from numba.core.runtime import rtsys
    from numba.core.serialize import dumps
    from numba.misc.appdirs import user_cache_dir as user_cache_dir

    _reduce, _rebuild = CompileResult._reduce, CompileResult._rebuild
    _compile_for_args = Dispatcher._compile_for_args  # type: ignore[attr-defined]
except (ImportError, AttributeError) as error:
    raise ImportError(
        f"howalike needs a part of Numba that version {numba.__version__} lacks ({error}). "
        f"Install the tested version with: pip install 'numba=={TESTED}.*'"
    ) from error

CPU_FEATURES = get_host_cpu_features() if numba.config.CPU_FEATURES is None else numba.config.CPU_FEATURES

if hasattr(os, "register_at_fork"):  # A child must not inherit a compilation that only its parent can finish.
    _release = global_compiler_lock.release
    os.register_at_fork(before=global_compiler_lock.acquire, after_in_parent=_release, after_in_child=_release)


class _HelperLibrary(JITCodeLibrary):
    """Code that is only ever inlined. Making machine code of it too would add a fifth to the time of compiling."""

    codegen = SimpleNamespace(set_env=lambda name, environment: None)  # So a helper cannot use Python's objects.

    def _optimize_final_module(self) -> None:
        """That is done within the kernel."""

    def _finalize_final_module(self) -> None:
        self._finalized = True

    def get_pointer_to_function(self, name: str) -> int:
        self._ensure_finalized()
        return 0


class _HelperCompiler(Compiler):
    def define_pipelines(self) -> list:
        if (self.state.func_id.func.__module__ or "").startswith("howalike."):  # A user's function may print.
            self.state.library = _HelperLibrary(self.state.targetctx.codegen(), self.state.func_id.func_qualname)
        return super().define_pipelines()


# The options of a helper that only kernels call.
INLINED = {"forceinline": True, "no_cfunc_wrapper": True, "pipeline_class": _HelperCompiler}


def python_function(value: Any) -> Any:
    """The function behind a kernel or an intrinsic. Any other value is given back as it is."""
    return getattr(value, "py_func", None) or getattr(value, "_defn", value)


class _Cache(NullCache):
    """Hands a kernel's machine code to and from a `store`, which has `load(key)` and `save(key, make_data)`."""

    def __init__(self, store: Any) -> None:
        self.store = store

    def load_overload(self, signature: Any, context: Any) -> Any:
        if stored := self.store.load((*context.codegen().magic_tuple(), *map(str, signature))):
            rtsys.initialize(context)  # Stored code needs no more. Numba would also load its compiler and SciPy.
            return _rebuild(context, *pickle.loads(stored))
        return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        if not compiled.library.has_dynamic_globals:  # Those are addresses, which hold in this process alone.
            key = *compiled.target_context.codegen().magic_tuple(), *map(str, signature)
            self.store.save(key, lambda: dumps(_reduce(compiled)))


def jit(function: Any, store: Any, run_compiler: Callable[..., Any], allocates: bool, **options: Any) -> Any:
    """`numba.njit`, with its machine code kept in `store`, and compiled through `run_compiler(work, *arguments)`."""
    compiled = numba.njit(function, _nrt=allocates, no_cfunc_wrapper=True, **options)
    compiled._cache = _Cache(store)
    compiled._compile_for_args = functools.partial(run_compiler, _compile_for_args, compiled)
    return compiled
