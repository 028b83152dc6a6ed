"""All Numba code, and what stands in for it on small files.

Compiled kernels release the GIL, allocate nothing and do bounded work.
"""
