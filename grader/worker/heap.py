"""Keeps the libraries' objects in huge pages, which the kernel forks and tears down in batches.

Python maps each 1 MB arena by itself, among the shared libraries, where no 2 MB page fits. So while pandas is imported,
arenas come from malloc's heap, which `launch.py` asks glibc to back with huge pages.
"""

import contextlib
import ctypes
from collections.abc import Iterator

from grader.worker.libc import libc

_Allocator = ctypes.c_void_p * 3  # PyObjectArenaAllocator: a context, alloc(context, size), free(context, arena, size).
_ALIGNMENT = 1 << 16


@contextlib.contextmanager
def arenas_in_one_piece() -> Iterator[None]:
    usual = _Allocator()
    ctypes.pythonapi.PyObject_GetArenaAllocator(usual)
    # The context stands in for aligned_alloc's first argument. An arena that falls empty is unmapped, as usual.
    ctypes.pythonapi.PyObject_SetArenaAllocator(
        _Allocator(_ALIGNMENT, ctypes.cast(libc.aligned_alloc, ctypes.c_void_p), usual[2])
    )
    try:
        yield
    finally:
        ctypes.pythonapi.PyObject_SetArenaAllocator(usual)
