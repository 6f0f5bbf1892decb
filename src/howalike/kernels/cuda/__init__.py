"""Kernels for the GPU. They call the same formulas as those for the CPU."""
