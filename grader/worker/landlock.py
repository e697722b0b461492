"""File access: the interpreter and libraries may be read, the private folder written, and nothing else opened."""

import ctypes
import os
import struct
import sys
from collections.abc import Iterator
from pathlib import Path

from grader.resources import COURSE, PACKAGE
from grader.worker.libc import call, libc

_CREATE_RULESET, _ADD_RULE, _RESTRICT_SELF = 444, 445, 446  # The same on every architecture.
_WRITE_FILE, _READ_FILE, _READ_DIR, _REMOVE_DIR, _REMOVE_FILE = 1 << 1, 1 << 2, 1 << 3, 1 << 4, 1 << 5
_MAKE_DIR, _MAKE_FILE, _REFER, _TRUNCATE = 1 << 7, 1 << 8, 1 << 13, 1 << 14
_RIGHTS_BY_ABI = {1: 13, 2: 14, 3: 15, 4: 15}  # How many rights the kernel knows; 16 from ABI 5.
_OWN = _WRITE_FILE | _READ_FILE | _READ_DIR | _REMOVE_DIR | _REMOVE_FILE | _MAKE_DIR | _MAKE_FILE | _REFER | _TRUNCATE
_LIBRARIES = ("/lib", "/lib64", "/usr/lib", "/usr/lib64", "/usr/local/lib", f"{sys.base_prefix}/lib")
_SYSTEM_DATA = (
    "/usr/share/zoneinfo", "/usr/share/fonts", "/usr/local/share/fonts", f"{sys.base_prefix}/share/zoneinfo",
    "/etc/ld.so.cache", "/etc/localtime", "/etc/mime.types", "/dev/urandom", "/dev/zero",
)  # fmt: skip


def abi() -> int:
    """The kernel's Landlock version, or 0."""
    return max(int(libc.syscall(_CREATE_RULESET, None, ctypes.c_size_t(0), 1)), 0)


def make_ruleset(folder: Path, secret: Path | None) -> int:
    known = (1 << _RIGHTS_BY_ABI.get(abi(), 16)) - 1
    ruleset = call(libc.syscall, _CREATE_RULESET, struct.pack("Q", known), ctypes.c_size_t(8), 0)
    rules = [*_readable(secret), (str(folder), _OWN), (os.devnull, _READ_FILE | _WRITE_FILE | _TRUNCATE)]
    for path, rights in rules:
        descriptor = os.open(path, os.O_PATH)
        call(libc.syscall, _ADD_RULE, ruleset, 1, struct.pack("=Qi", rights & known, descriptor), 0)
        os.close(descriptor)
    return ruleset


def restrict(ruleset: int) -> None:
    call(libc.syscall, _RESTRICT_SELF, ruleset, 0)
    os.close(ruleset)


def _readable(secret: Path | None) -> Iterator[tuple[str, int]]:
    """Solutions can lie among the libraries: our own course does, in every installed copy."""
    roots = {os.path.realpath(path) for path in (*sys.path, str(PACKAGE), *_LIBRARIES, *_SYSTEM_DATA)}
    courses = [COURSE, *(Path(path, "grader/exercises") for path in sys.path)]
    courses += [course for root in _LIBRARIES for course in Path(root).glob("python3*/*-packages/grader/exercises")]
    hidden = {os.path.realpath(path) for path in courses + ([secret, secret.parent] if secret else []) if path.exists()}
    for root in sorted(roots):
        yield from _without(root, hidden - roots)


def _without(path: str, hidden: set[str]) -> Iterator[tuple[str, int]]:
    """Landlock can only allow, so a folder that holds something hidden is allowed entry by entry."""
    if path in hidden or not os.access(path, os.R_OK):
        return
    if not any(secret.startswith(path + os.sep) for secret in hidden):
        yield path, _READ_FILE | _READ_DIR if os.path.isdir(path) else _READ_FILE  # noqa: PTH112
        return
    yield path, _READ_DIR
    for entry in os.scandir(path):
        if not entry.is_symlink():  # A link gives what its target's own rule gives, as it does in any other folder.
            yield from _without(entry.path, hidden)
