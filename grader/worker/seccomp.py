"""System calls: what computing needs is allowed, and everything else fails with "operation not permitted"."""

import contextlib
import ctypes
import errno
import fcntl
import mmap
import os
import socket
import struct
import termios
from typing import Any

from grader.worker.libc import SET_SECCOMP, prctl

_ALLOWED = """
    read write readv writev pread64 pwrite64 lseek close fstat stat lstat newfstatat statx statfs fstatfs access
    faccessat faccessat2 readlink readlinkat getdents64 getcwd chdir fchdir mkdir mkdirat rmdir unlink unlinkat rename
    renameat renameat2 ftruncate fsync fdatasync dup dup2 dup3 pipe pipe2 poll ppoll select pselect6 umask
    brk munmap mremap mprotect madvise futex set_robust_list rseq set_tid_address sched_yield sched_getaffinity
    rt_sigaction rt_sigprocmask rt_sigreturn sigaltstack restart_syscall pause alarm setitimer getitimer exit exit_group
    clock_gettime clock_getres clock_nanosleep nanosleep gettimeofday time times getrusage getrandom getcpu
    getpid gettid getppid getuid geteuid getgid getegid getrlimit uname sysinfo
    epoll_create1 epoll_ctl epoll_wait epoll_pwait eventfd2 getsockname recvfrom
"""
_THREAD = 0x10000 | 0x400  # CLONE_THREAD, and CLONE_FILES so that all its open files can be counted.
# Not F_SETOWN, which sends signals.
_FCNTL = (fcntl.F_DUPFD, fcntl.F_DUPFD_CLOEXEC, fcntl.F_GETFD, fcntl.F_SETFD, fcntl.F_GETFL, fcntl.F_SETFL,
          fcntl.F_GETLK, fcntl.F_SETLK)  # fmt: skip
_IOCTL = (termios.TCGETS, termios.TIOCGWINSZ, termios.FIOCLEX, termios.FIONCLEX, termios.FIONBIO)
_FILTER_MODE, _OPTIMISE = 2, 8


class Filter:
    """Compiled once by libseccomp, so that each child only has to load it."""

    def __init__(self, maps_files: bool = False) -> None:
        program = _compile(maps_files)
        self._instructions = ctypes.create_string_buffer(program)
        header = struct.pack("HP", len(program) // 8, ctypes.addressof(self._instructions))
        self._header = ctypes.create_string_buffer(header)

    def load(self) -> None:
        prctl(SET_SECCOMP, _FILTER_MODE, ctypes.addressof(self._header))


def _compile(maps_files: bool) -> bytes:
    import pyseccomp as seccomp

    def masked(argument: int, mask: int, value: int) -> object:
        return seccomp.Arg(argument, seccomp.MASKED_EQ, mask, value)

    rules = seccomp.SyscallFilter(seccomp.ERRNO(errno.EPERM))
    with contextlib.suppress(OSError):  # A binary tree of calls, from libseccomp 2.5, is quicker to load and to run.
        rules.set_attr(_OPTIMISE, 2)
    allowed: list[tuple[Any, ...]] = [(name,) for name in _ALLOWED.split()]
    allowed += [("fcntl", seccomp.Arg(1, seccomp.EQ, command)) for command in _FCNTL]
    allowed += [("ioctl", seccomp.Arg(1, seccomp.EQ, request)) for request in _IOCTL]
    allowed += [("clone", masked(0, _THREAD, _THREAD))]
    # An event loop wakes itself through a connected pair of streams, which can reach nothing else.
    allowed += [("socketpair", seccomp.Arg(0, seccomp.EQ, socket.AF_UNIX), masked(1, 0xF, socket.SOCK_STREAM))]
    allowed += [("sendto", seccomp.Arg(4, seccomp.EQ, 0))]
    # Reading only: with a CPU limit of its own, code could be sent the SIGKILL that stands for a fault of ours.
    allowed += [("prlimit64", seccomp.Arg(0, seccomp.EQ, 0), seccomp.Arg(2, seccomp.EQ, 0))]
    # A shared mapping could change a file without moving its time, by which the folder is known to be clean.
    allowed += [("mmap", masked(3, mmap.MAP_SHARED, 0)), ("mmap", masked(3, mmap.MAP_ANONYMOUS, mmap.MAP_ANONYMOUS))]
    # polars and Arrow read by such a mapping. Their folder is made anew for each submission, changed or not.
    allowed += [("mmap", seccomp.Arg(2, seccomp.EQ, mmap.PROT_READ))] * maps_files
    # Before its ABI 3, Landlock lets O_RDONLY | O_TRUNC empty any readable file.
    for name, flags in (("open", 1), ("openat", 2)):
        allowed += [(name, masked(flags, os.O_TRUNC, 0))]
        allowed += [(name, masked(flags, os.O_ACCMODE, mode)) for mode in (os.O_WRONLY, os.O_RDWR)]
    for name, *conditions in allowed:
        rules.add_rule(seccomp.ALLOW, name, *conditions)
    rules.add_rule(seccomp.ERRNO(errno.ENOSYS), "clone3")  # Its flags cannot be read; libc then falls back to clone.
    with os.fdopen(os.memfd_create("filter"), "w+b") as file:
        rules.export_bpf(file)
        file.seek(0)
        return file.read()
