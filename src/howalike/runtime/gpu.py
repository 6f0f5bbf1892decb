"""Whether a GPU can be used. Nothing imports the `cuda` folders until this has said so."""

import importlib.util


def has_gpu_packages() -> bool:
    return all(map(importlib.util.find_spec, ["cupy", "numba_cuda"]))


def require_gpu() -> None:
    if not has_gpu_packages():
        raise ValueError(
            "`device` cuda needs an NVIDIA GPU, CuPy and Numba-CUDA. "
            "Install those two with: pip install 'cupy-cuda13x[ctk]' 'numba-cuda[cu13]'"
        )
    import cupy

    try:
        current = cupy.cuda.runtime.getDevice()
    except RuntimeError as error:
        raise ValueError(f"`device` cuda found no NVIDIA GPU that it can use ({error}).") from None
    require_first_gpu(current, "the current device is")


def require_first_gpu(number: int, what: str) -> None:
    """Threads of our own start on the first GPU, whichever the caller has chosen."""
    if number:
        raise ValueError(
            f"howalike runs on GPU 0, but {what} GPU {number}. For that one, set CUDA_VISIBLE_DEVICES={number}."
        )
