"""The Linux calls that Python does not wrap."""

import ctypes
import os
from collections.abc import Callable

libc = ctypes.CDLL(None, use_errno=True)
SET_PARENT_DEATH_SIGNAL, SET_SECCOMP, SET_CHILD_SUBREAPER, SET_NO_NEW_PRIVILEGES = 1, 22, 36, 38
libc.prctl.argtypes = (ctypes.c_int, *[ctypes.c_ulong] * 4)


# Without Python's at-fork handlers, which are for processes with threads and make a child copy 250 more pages.
fork = ctypes.PyDLL(None, use_errno=True).fork


def call(function: Callable[..., int], *arguments: object) -> int:
    result = function(*arguments)
    if result < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return result


def prctl(option: int, first: int, second: int = 0) -> None:
    call(libc.prctl, option, first, second, 0, 0)
