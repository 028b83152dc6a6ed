"""glibc keeps freed blocks of up to 32 MB for later use, which adds a fifth to the peak."""

import ctypes
import platform

M_TRIM_THRESHOLD, M_MMAP_THRESHOLD = -1, -3  # as in malloc.h


def _is_glibc() -> bool:
    return platform.libc_ver()[0] == "glibc"


def return_freed_memory() -> None:
    if _is_glibc():
        ctypes.CDLL(None).malloc_trim(0)


def keep_returning_freed_memory() -> None:
    """From now on, at some cost in speed."""
    if _is_glibc():
        ctypes.CDLL(None).mallopt(M_MMAP_THRESHOLD, 2**22)
        ctypes.CDLL(None).mallopt(M_TRIM_THRESHOLD, 2**25)
