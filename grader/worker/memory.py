"""Lays out a warm process's memory so that the kernel forks it, and tears the copy down, quickly.

The kernel pays for each mapping, and for each page that is not part of a huge one. All of this is only advice: where
the system refuses it, a fork is slower and nothing else changes.
"""

import contextlib
import ctypes
import itertools
import mmap
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from grader.worker.libc import libc

_Allocator = ctypes.c_void_p * 3  # PyObjectArenaAllocator: a context, alloc(context, size), free(context, arena, size).
_ALIGNMENT = 1 << 16
_COLLAPSE = 25  # MADV_COLLAPSE, from Linux 6.1.


class _Mapping(NamedTuple):
    start: int
    end: int
    rights: str
    name: str

    @property
    def span(self) -> tuple[ctypes.c_size_t, ctypes.c_size_t]:
        return ctypes.c_size_t(self.start), ctypes.c_size_t(self.end - self.start)


@contextlib.contextmanager
def arenas_in_one_piece() -> Iterator[None]:
    """Python maps each 1 MB arena by itself, among the shared libraries, where no 2 MB page fits.

    In this block, arenas come from malloc's heap, which `launch.py` asks glibc to back with huge pages.
    """
    usual = _Allocator()
    ctypes.pythonapi.PyObject_GetArenaAllocator(usual)
    # The context stands in for aligned_alloc's first argument. The few blocks that are freed would leave holes in the
    # heap, so a call that does nothing frees them.
    allocate, keep = (ctypes.cast(function, ctypes.c_void_p) for function in (libc.aligned_alloc, libc.getpid))
    ctypes.pythonapi.PyObject_SetArenaAllocator(_Allocator(_ALIGNMENT, allocate, keep))
    try:
        yield
    finally:
        ctypes.pythonapi.PyObject_SetArenaAllocator(usual)


def join_mappings() -> None:
    """Makes two mappings of each library's five, by giving the read-only ones the rights of a neighbour.

    They are private copies, in a process whose children run whatever code they like, so the rights protected nothing.
    """
    for name, parts in itertools.groupby(_mappings(), lambda mapping: mapping.name):
        for part, following in itertools.pairwise(parts) if ".so" in name else ():
            if part.rights == "r--p":
                extra = mmap.PROT_WRITE if following.rights == "rw-p" else mmap.PROT_EXEC
                libc.mprotect(*part.span, mmap.PROT_READ | extra)


def gather_heap() -> None:
    """Copies the heap into huge pages of this process's own, in place of the small ones that its writes have left."""
    for mapping in _mappings():
        if mapping.name == "[heap]":
            libc.madvise(*mapping.span, _COLLAPSE)


def _mappings() -> Iterator[_Mapping]:
    for line in Path("/proc/self/maps").read_text(errors="replace").splitlines():
        addresses, rights, *_, name = line.split(maxsplit=5)
        start, end = (int(address, 16) for address in addresses.split("-"))
        yield _Mapping(start, end, rights, name)
