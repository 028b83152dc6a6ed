"""All Numba code. Kernels release the GIL, allocate nothing and do bounded work."""
