"""Matrix products on tensor cores, by cuBLAS."""

import cupy as cp
import numpy as np
from cupy.cuda import cublas, runtime

_ONE, _ZERO = np.ones(1, np.float32), np.zeros(1, np.float32)
_NO_SUMS_IN_HALF = 16  # CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION


def half_products(a: cp.ndarray, b: cp.ndarray) -> cp.ndarray:
    """a @ b.T in float16, whose bits all three hold as int16. Every sum is taken in float32, and rounded once.

    `cupy.matmul` would let cuBLAS round partial sums too, any number of times.
    """
    out, half, width = cp.empty((len(a), len(b)), np.int16), runtime.CUDA_R_16F, a.shape[1]
    handle = cp.cuda.get_cublas_handle()
    cublas.setMathMode(handle, _NO_SUMS_IN_HALF)
    try:
        cublas.gemmEx(
            *(handle, cublas.CUBLAS_OP_T, cublas.CUBLAS_OP_N, len(b), len(a), width),
            *(_ONE.ctypes.data, b.data.ptr, half, width, a.data.ptr, half, width),
            *(_ZERO.ctypes.data, out.data.ptr, half, len(b), cublas.CUBLAS_COMPUTE_32F, cublas.CUBLAS_GEMM_DEFAULT),
        )
    finally:
        cublas.setMathMode(handle, cublas.CUBLAS_DEFAULT_MATH)
    return out
